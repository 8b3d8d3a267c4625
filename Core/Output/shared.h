/* The files of a write by several ranks. Rank 0 stages all of them, as it would by itself, and
 * later commits them. In between, each rank opens those that hold its portion. */
#ifndef VP_CORE_OUTPUT_SHARED_H
#define VP_CORE_OUTPUT_SHARED_H

#include "Core/Output/outputs.h"

typedef struct vp_shared_outputs {
    char *paths; /* of the staged files in their order, each ending in a zero; NULL until shared */
    char *next;
    size_t count;
    bool syncs;
    int *open;
    size_t open_count, open_capacity;
} vp_shared_outputs;

/* All ranks call it, from `next_pass`. `outputs` is closed, and is empty on all but rank 0. */
vp_status vp_shared_begin(vp_shared_outputs *shared, const vp_outputs *outputs);
void vp_shared_skip(vp_shared_outputs *shared, size_t count);
/* Opens the next file, with O_RDWR or O_WRONLY. `path` is its final name, and is borrowed. */
vp_status vp_shared_open(vp_shared_outputs *shared, const char *path, int access, vp_file *file);
/* Ends the writing of those that are open. */
vp_status vp_shared_close(vp_shared_outputs *shared);
/* Leaves zeros. */
void vp_shared_free(vp_shared_outputs *shared);

#endif
