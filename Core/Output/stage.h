/* A stage is the hidden folder in which one write keeps files on their way in and out:
 *
 *     FOLDER/.voxpipe-UID/NAME/lock      held for as long as the writer lives; it holds the record
 *                              new/      the files that have yet to take their places in FOLDER
 *                              old/      those that have made way
 *                              decided   made once all have made way
 *
 * While it replaces files, its NAME is "commit". So a user's writes take turns in a folder, and one
 * look tells whether any is under way. The folder around the stages, the nest, goes with the last.
 *
 * A stage may have come out of a stranger's archive, so no link in one is ever followed.
 * What returns an int gives 0 or an errno value. */
#ifndef VP_CORE_OUTPUT_STAGE_H
#define VP_CORE_OUTPUT_STAGE_H

#include "Core/Files/folder.h"

#include <stdbool.h>
#include <stddef.h>

#define VP_NEST_PREFIX ".voxpipe-"
#define VP_STAGE_COMMIT "commit"
#define VP_STAGE_FRESH "new"

typedef struct vp_stage_name {
    char text[64];
} vp_stage_name;

typedef struct vp_stage {
    int folder;                      /* borrowed */
    int nest, own, lock, fresh, old; /* descriptors, or -1 */
    vp_stage_name nest_name, name;
} vp_stage;

vp_stage_name vp_own_nest(void);
/* One that is not open, which vp_stage_close() and vp_stage_remove() accept. */
vp_stage vp_stage_none(int folder);

/* Makes a stage in our own nest, and locks it. */
int vp_stage_make(vp_stage *stage, int folder);
/* Opens somebody else's. */
int vp_stage_open(vp_stage *stage, int folder, const char *nest, const char *name);
/* Locks that if its writer is dead, and else gives EWOULDBLOCK. A lock of another machine may not
 * show here, so its stage must also have been idle for `patience_seconds`. */
int vp_stage_claim(vp_stage *stage, double patience_seconds);
double vp_stage_idle_seconds(const vp_stage *stage);

/* The record is a series of texts: a name for the write, then its other folders that matter. The
 * caller frees what is read, which ends with an empty text. */
int vp_stage_write_record(const vp_stage *stage, const char *texts, size_t bytes);
int vp_stage_read_record(const vp_stage *stage, char **texts);

/* Takes the name "commit", or gives EEXIST; and gives it up. */
int vp_stage_enter(vp_stage *stage);
int vp_stage_leave(vp_stage *stage);

int vp_stage_decide(const vp_stage *stage);
int vp_stage_undecide(const vp_stage *stage);
int vp_stage_is_decided(const vp_stage *stage, bool *decided);

/* Both close it. The second first removes a stage that is locked, unless its name is "commit". */
void vp_stage_close(vp_stage *stage);
void vp_stage_remove(vp_stage *stage);

#endif
