/* How the CPU engine goes over a task. The region is cut into tiles that fit a core's cache. A
 * worker moves through its tile along z with a ring of planes in the work type, so each pixel is
 * converted once and the border is filled in before a kernel looks.
 *
 * Short rows are taken a band at a time, which spreads the cost of each call and fills the vectors.
 * Outside the padded planes, a band's rows follow one another without a gap. */
#ifndef VP_CORE_CPU_SWEEP_H
#define VP_CORE_CPU_SWEEP_H

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/device.h"
#include "Core/samples.h"

#include <string.h>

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
    bool prefetches;                     /* a point kernel's only input comes from memory */
    bool sips;                           /* and is read a little at a time; see engine.c */
    ptrdiff_t sample_bytes, fused_bytes; /* the second is for the fused kernels and their inputs */
    int64_t shape[4];                    /* of a tile */
    int64_t stretch;                     /* the most pixels of a row that a kernel takes at once */
    int64_t band;                        /* the most rows in one */
    /* A padded plane has `margin` samples before the tile's first, which keeps that aligned. */
    ptrdiff_t margin, pitch;
    /* The padded rows have no gaps either, so a band of them passes for one long row. The results
     * that fall on its margins are dropped. */
    bool flat;
    /* A separable filter loads whole rows of the image without margins, and fills those in after
     * the y pass. */
    bool is_bare;
    ptrdiff_t line_margin, line_pitch, ring_pitch; /* of that pass's results, and of its ring */
    int64_t batch;                                 /* the most rows in one such pass */
    int64_t abreast;                     /* how many of a reduction's cells share the lanes */
    ptrdiff_t padded_bytes, plane_bytes; /* a plane with its border, and one in the ring */
    int ring_size;
    int32_t *pixel, *component;         /* as in vp_row */
    bool takes_bands[1 + VP_MAX_FUSED]; /* that kernel may see a band as one long row */
    char *absent[1 + VP_MAX_FUSED];     /* a band of that value, for each kernel */
    char *scratch;
    size_t worker_bytes;
} vp_sweep;

/* What one fused kernel sees. */
typedef struct vp_fused_row {
    vp_row row;
    char *entries; /* a band */
} vp_fused_row;

/* One worker at one tile. */
typedef struct vp_worker {
    const vp_sweep *sweep;
    vp_region tile;
    int64_t pixels, rows; /* the size of the band that `row` describes */
    ptrdiff_t width;      /* the first, in samples */
    vp_row row;
    char *ring, *outside;         /* `outside` is the plane beyond a constant border */
    int64_t *ring_z;              /* the slice in each place of the ring, or -1 */
    const void **planes, **lines; /* each has room either side for the radius */
    char *padded, *bare, *line;   /* a separable filter's input plane, and its y pass twice */
    char *inputs[VP_MAX_INPUTS], *entries, *results, *converted, *gathered; /* a band each */
    char *filtered;              /* VP_WEIGHED_ROWS bands; `row` points at one of them */
    char *beside[VP_MAX_INPUTS]; /* the inputs of cells that are abreast */
    int64_t *border_x;           /* for each pixel of the two margins, the x that it shows, or -1 */
    double *lanes;
    vp_fused_row fused[VP_MAX_FUSED];
    char *passed[2]; /* the fused kernels write to these rows in turn */
} vp_worker;

/* Room for a band, in samples. */
static inline ptrdiff_t vp_sweep_band_room(const vp_sweep *sweep)
{
    ptrdiff_t row = sweep->flat ? sweep->line_pitch : sweep->stretch * sweep->task->components;
    return vp_round_up(sweep->band * row + VP_BLOCK_BYTES, VP_CACHE_LINE / sizeof(float));
}

/* layout.c: for a sweep whose kernels and converters are known. A worker's ring keeps within the
 * allowance if it can. */
void vp_sweep_choose_layout(vp_sweep *sweep, int threads, int64_t allowance_bytes);

/* A call to memcpy() for each pixel would cost more than the rest of the row. */
static inline void vp_copy_small(char *to, const char *from, ptrdiff_t bytes)
{
    switch (bytes) {
    case 1: *to = *from; break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 12: memcpy(to, from, 12); break;
    default: memcpy(to, from, (size_t)bytes);
    }
}

/* planes.c */
void vp_repeat(char *to, const char *from, ptrdiff_t bytes, ptrdiff_t times);
/* Fills in the margins of some rows of the image's whole width, with `arg` for a constant border.
 */
void vp_worker_fill_margins(const vp_worker *worker, char *row, ptrdiff_t pitch_bytes, int64_t rows,
                            int arg);
void vp_worker_start_planes(vp_worker *worker);
/* Loads the tile's part of slice `z`, with its border, into a padded plane. */
void vp_worker_load_plane(const vp_worker *worker, int64_t z, char *plane);
/* The ring's plane for slice `z`, which may lie outside the image. If it does not hold that slice
 * yet, *missing is the slice to put there; otherwise -1. */
char *vp_worker_ring_plane(vp_worker *worker, int64_t z, int64_t *missing);
/* Asks memory for the rows of slice `z` that fall to the band at `y`, ahead of their use. */
void vp_worker_prefetch(const vp_worker *worker, int64_t y, int64_t z);

/* engine.c */
vp_status vp_worker_run(vp_worker *worker);
/* Makes `row` describe that many rows from `y` on, and loads their inputs. */
void vp_worker_point_at(vp_worker *worker, int64_t y, int64_t z, int64_t rows);
/* Calls the task's own kernel for each of those rows. `out` moves on by `step_bytes`. */
void vp_worker_each_row(const vp_worker *worker, char *out, ptrdiff_t step_bytes);
/* Runs the kernels on the band at `y` and stores the results. */
void vp_worker_emit(vp_worker *worker, int64_t y, int64_t z);

static inline int64_t vp_worker_band(const vp_worker *worker, int64_t y)
{
    return vp_least(worker->sweep->band, worker->tile.index[1] + worker->tile.size[1] - y);
}

/* integers.c: makes a point task work in its pixels' own type, if that gives the same results. */
void vp_task_skip_floats(vp_task *task, vp_simd level);

/* reduce.c */
vp_status vp_worker_reduce_slice(vp_worker *worker, int64_t z);

/* separable.c */
vp_status vp_worker_separable(vp_worker *worker);

#endif
