/* Mending what a killed write has left. commit.c says why this gives all old files or all new. */
#ifndef VP_CORE_OUTPUT_RECOVER_H
#define VP_CORE_OUTPUT_RECOVER_H

#include "Core/Files/file.h"

/* The files that a reader is after. */
typedef struct vp_need {
    const vp_pipeline *pipeline; /* whose cancelling ends a wait; may be NULL */
    bool only_looks;             /* nothing may be changed */
    bool (*matches)(const char *name, const char *wanted); /* NULL for any name */
    const char *wanted;
} vp_need;

/* On VP_OK, none of the needed files of `folder` is out of its place for a write, of any user. This
 * waits for a live one and mends a dead one. It reads the whole folder. */
vp_status vp_recover_folder(const char *folder, const vp_need *need);
/* The same for the one file that `path` leads to, if that is missing. */
vp_status vp_recover_file(const char *path, const vp_pipeline *pipeline);

/* Mends a dead write of our own user, in the folder that `path` leads to. It takes a few system
 * calls and never waits. What it cannot mend is reported by whatever needs those files. */
void vp_recover_beside(const char *path);

/* For a write. The first also removes what dead ones had not begun to commit. The second returns
 * when our own user's commit in the folder is over. */
void vp_recover_and_sweep(int folder);
vp_status vp_recover_turn(int folder, const vp_pipeline *pipeline);

#endif
