/* The two engines that carry out the stages of `demons`, with the same bits: host.c and device.c.
 */
#ifndef VP_FILTERS_DEMONS_ENGINE_H
#define VP_FILTERS_DEMONS_ENGINE_H

#include "Filters/level.h"

#include "stage.h"

/* Host memory or a vp_scratch, as the engine has it. It lasts as long as the job. */
typedef struct vp_demons_buffer vp_demons_buffer;

/* A stage's sources; NULL for those that it does not read. */
typedef struct vp_demons_sources {
    vp_demons_buffer *a, *b, *c, *d;
} vp_demons_sources;

/* A Gaussian, applied along y, then x, then z. Beyond an edge lies the nearest pixel. */
typedef struct vp_demons_blur {
    int radius[3];
    float weights[3][VP_DEMONS_REACH + 1];
    vp_demons_buffer *copy; /* of the weights */
} vp_demons_blur;

typedef struct vp_demons_extremes {
    float least[VP_DEMONS_STRANDS], most[VP_DEMONS_STRANDS]; /* infinite for a strand of NaNs */
} vp_demons_extremes;

typedef struct vp_demons_engine vp_demons_engine;

typedef struct vp_demons_calls {
    vp_status (*allocate)(vp_demons_engine *engine, size_t floats, vp_demons_buffer **buffer);
    vp_status (*write)(vp_demons_engine *engine, vp_demons_buffer *to, const float *from,
                       size_t count);
    /* A time point of an f32 input. What is not finite, and the padding, becomes NaN. */
    vp_status (*take_in)(vp_demons_engine *engine, vp_demons_buffer *to, vp_demons_grid grid,
                         int input, int64_t time);
    /* Makes a time point of the job's result from the channels of `from`. */
    vp_status (*hand_out)(vp_demons_engine *engine, vp_demons_buffer *from, vp_demons_grid grid,
                          int64_t time);
    /* Runs a stage and, unless `blur` is NULL, smooths what it gives. Only a stage that reads no
     * neighbours, and is not smoothed, may have `to` among its sources. */
    vp_status (*make)(vp_demons_engine *engine, vp_demons_buffer *to, const vp_demons_stage *stage,
                      vp_demons_sources from, const vp_demons_blur *blur);
    /* Sums up a VP_DEMONS_PROBE. */
    vp_status (*tally)(vp_demons_engine *engine, vp_demons_tally *to, const vp_demons_stage *stage,
                       vp_demons_sources from);
    vp_status (*extremes)(vp_demons_engine *engine, vp_demons_extremes *to, vp_demons_buffer *from,
                          vp_demons_grid grid);
} vp_demons_calls;

struct vp_demons_engine {
    const vp_demons_calls *calls;
    vp_job *job;
    size_t widest; /* the floats of the largest stage that is smoothed */
    /* The engine's own, which it allocates when it needs them. */
    void *spare, *totals;
    size_t spare_bytes;
};

extern const vp_demons_calls vp_demons_on_host, vp_demons_on_device;

/* ---- The host's loops, in stages.level.h ---- */

/* The samples from x up to x + count of a row, both multiples of VP_DEMONS_PITCH. */
typedef struct vp_demons_run {
    int x, count, y, z;
} vp_demons_run;

typedef struct vp_demons_loops {
    /* Channel c of the run goes to `to + c * plane`. */
    void (*stage)(float *to, ptrdiff_t plane, const vp_demons_stage *stage,
                  const vp_demons_sources *from, vp_demons_run run);
    /* The weighted sum of rows[-radius] to rows[radius], each from `offset` on. */
    void (*smooth)(float *to, const float *const *rows, ptrdiff_t offset, const float *weights,
                   int radius, int count);
    /* Widens each of `count` ranges to hold a value. */
    void (*widen)(float *least, float *most, const float *values, int count);
} vp_demons_loops;

VP_DECLARE_LEVELS(vp_demons_loops, vp_demons_loops);

/* tiles.c: the host's `make` with a blur. */
vp_status vp_demons_make_smooth(vp_demons_engine *engine, float *to, const vp_demons_stage *stage,
                                const vp_demons_sources *from, const vp_demons_blur *blur);

#endif
