/* How the CPU engine goes over a task. The region is cut into tiles that fit a core's cache. A
 * worker moves through its tile along z with a ring of planes in the work type, so each pixel is
 * converted once and the border is filled in before a kernel looks. */
#ifndef VP_CORE_CPU_SWEEP_H
#define VP_CORE_CPU_SWEEP_H

#include "Core/Cpu/rows.h"
#include "Core/device.h"

/* A separable filter makes this many slices together, while their rows are in the first cache. */
enum { VP_SLICE_BATCH = 4 };

/* What all workers share. Lengths are in samples of the work type unless they say bytes. */
typedef struct vp_sweep {
    const vp_task *task;
    const vp_rows *rows;
    vp_row_function *kernel;                          /* NULL if it would only hand its input on */
    vp_convert_function *load[VP_MAX_INPUTS], *store; /* NULL if the type is the work type */
    vp_row_function *fused[VP_MAX_FUSED];
    vp_reach_check *check;
    bool blocks;                         /* some kernel reads and writes past a row's end */
    bool padded;                         /* the first input goes through planes with a border */
    bool stream;                         /* the output is too large to be worth caching */
    ptrdiff_t sample_bytes, fused_bytes; /* the second is for the fused kernels and their inputs */
    int64_t shape[4];                    /* of a tile */
    /* A padded row has `margin` samples before the tile's first, which keeps that aligned. */
    ptrdiff_t margin, pitch;
    ptrdiff_t padded_bytes, plane_bytes; /* a plane with its border, and one in the ring */
    int ring_size;
    int32_t *pixel, *component; /* as in vp_row */
    char *scratch;
    size_t worker_bytes;
} vp_sweep;

/* What one fused kernel sees. */
typedef struct vp_fused_row {
    vp_row row;
    char *absent, *entries; /* a row each */
} vp_fused_row;

/* One worker at one tile. */
typedef struct vp_worker {
    const vp_sweep *sweep;
    vp_region tile;
    vp_row row;
    char *ring, *outside;         /* `outside` is the plane beyond a constant border */
    int64_t *ring_z;              /* the slice in each place of the ring, or -1 */
    const void **planes, **lines; /* each has room either side for the radius */
    char *padded, *line;          /* a separable filter's input plane and its y pass */
    char *inputs[VP_MAX_INPUTS], *filtered, *entries, *results, *converted; /* a row each */
    int64_t *border_x; /* for each pixel of the two margins, the x that it shows, or -1 */
    double *lanes;
    vp_fused_row fused[VP_MAX_FUSED];
    char *passed[2]; /* the fused kernels write to these rows in turn */
} vp_worker;

/* planes.c */
void vp_repeat(char *to, const char *from, ptrdiff_t bytes, ptrdiff_t times);
/* Repeats one of the task's args. */
void vp_worker_fill(const vp_worker *worker, char *to, int arg, ptrdiff_t count);
void vp_worker_start_planes(vp_worker *worker);
/* Loads the tile's part of slice `z`, with its border, into a padded plane. */
void vp_worker_load_plane(const vp_worker *worker, int64_t z, char *plane);
/* The ring's plane for slice `z`, which may lie outside the image. If it does not hold that slice
 * yet, *missing is the slice to put there; otherwise -1. */
char *vp_worker_ring_plane(vp_worker *worker, int64_t z, int64_t *missing);
/* Asks memory for the rows of slice `z` that fall to the tile's row `y`, ahead of their use. */
void vp_worker_prefetch(const vp_worker *worker, int64_t y, int64_t z);

/* engine.c */
vp_status vp_worker_run(vp_worker *worker);
/* Runs the kernel on one row of the tile and stores the results. */
void vp_worker_emit(vp_worker *worker, int64_t y, int64_t z);

/* separable.c */
vp_status vp_worker_separable(vp_worker *worker);

#endif
