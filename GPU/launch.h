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
    int engine, axis, steps, breadth;
    bool fixes_radius; /* of the separable passes that it makes */
    bool unfinished;   /* a separable pass before the last, which runs no kernel */
    int pass;          /* how many of the y and x passes the source has been through */
    vp_view source, out;

    vp_region region, readable; /* `readable` is of the source */
    int plane_pixels, tile_samples, march;
    size_t local_bytes;
    size_t items[3], group[3]; /* `items` is rounded up to whole groups */
    bool exact_group;          /* otherwise the group shrinks to what the device allows */
} vp_gpu_launch;

/* tables.c: sets `table` and `fused_bytes`. The caller gives *taken back to the device's pool. */
vp_status vp_gpu_send_tables(vp_gpu_launch *launch, vp_buffer *taken);

/* A kernel of the launch's program, which is compiled if need be. */
vp_status vp_gpu_launch_entry(const vp_gpu_launch *launch, const char *name, vp_entry **entry);
/* Whether the program can have groups of the launch's size. */
vp_status vp_gpu_launch_fits(const vp_gpu_launch *launch, bool *fits);
vp_status vp_gpu_launch_start(const vp_gpu_launch *launch);

/* shape.c */

/* Sets the work-items for a launch's region. */
typedef void vp_gpu_shape(vp_gpu_launch *launch);

/* Whether vp_device_specialises() for the task's whole image. */
bool vp_gpu_is_large(const vp_gpu_launch *launch);
/* `width` by `height` work-items for each of `depth` slices. */
void vp_gpu_set_grid(vp_gpu_launch *launch, int64_t width, int64_t height, int64_t depth);
/* How much of `length` each of `abreast` work-items should march through: `longest`, unless the
 * device would then have too few. */
int vp_gpu_march_length(const vp_gpu_launch *launch, int64_t abreast, int64_t length, int longest,
                        int shortest);
/* Whether the region's rows are made of whole vectors of four, in the source and the output. */
bool vp_gpu_has_quads(const vp_gpu_launch *launch);
/* For work-items that march along z with `breadth` columns of `steps` rows. */
void vp_gpu_shape_columns(vp_gpu_launch *launch);
/* The most pixels for one launch. */
int64_t vp_gpu_pixels_a_launch(const vp_gpu_launch *launch);
/* Starts a launch of at most that many, once the device is not far behind. */
vp_status vp_gpu_start_paced(const vp_gpu_launch *launch);
vp_status vp_gpu_start_in_parts(vp_gpu_launch launch, vp_gpu_shape *shape);

/* separable.c and reduce.c */
vp_status vp_gpu_run_separable(vp_gpu_launch launch);
vp_status vp_gpu_run_reduce(vp_gpu_launch launch);

#endif
