/* One launch of an OpenCL engine. */
#ifndef VP_GPU_LAUNCH_H
#define VP_GPU_LAUNCH_H

#include "GPU/Engines/frame.h"
#include "GPU/gpu.h"

typedef struct vp_gpu_launch {
    vp_gpu *gpu;
    const vp_task *task;
    vp_gpu_buffer *table;
    size_t fused_bytes; /* where in it the fused kernels' calls start */

    /* These choose the program. */
    int engine, axis, steps;
    bool unfinished; /* a separable pass before the last, which runs no kernel */
    int pass;        /* how many of the y and x passes the source has been through */
    vp_view source, out;

    vp_region region, readable; /* `readable` is of the source */
    int plane_pixels;
    size_t local_bytes;
    size_t items[3], group[3]; /* `items` is rounded up to whole groups */
    bool exact_group;          /* otherwise the group shrinks to what the device allows */
} vp_gpu_launch;

/* tables.c: sets `table` and `fused_bytes`. The caller gives *taken back to the device's pool. */
vp_status vp_gpu_send_tables(vp_gpu_launch *launch, vp_buffer *taken);

/* Whether the program can have groups of the launch's size. It is compiled if need be. */
vp_status vp_gpu_launch_fits(const vp_gpu_launch *launch, bool *fits);
vp_status vp_gpu_launch_start(const vp_gpu_launch *launch);

#endif
