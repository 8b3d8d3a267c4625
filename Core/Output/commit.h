/* Putting several files in their places as one. */
#ifndef VP_CORE_OUTPUT_COMMIT_H
#define VP_CORE_OUTPUT_COMMIT_H

#include "Core/Output/outputs.h"
#include "Core/Output/stage.h"

/* A write has several only where symbolic links lead elsewhere. */
typedef struct vp_output_folder {
    char *path;
    struct stat identity;
    int descriptor;
    vp_stage stage; /* made when it is first needed */
} vp_output_folder;

typedef struct vp_output_file {
    char *path, *target; /* the second with symbolic links followed */
    size_t folder;
    int descriptor; /* -1 when closed */
    bool is_staged; /* otherwise it has no name, and must stay open */
    struct stat stamp;
} vp_output_file;

/* The files must be closed and staged. On failure, a stage that still has the name "commit" could
 * not be undone, and is left for recovery. */
vp_status vp_commit_several(const vp_outputs *outputs);

#endif
