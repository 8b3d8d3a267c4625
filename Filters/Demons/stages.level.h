/* The loops of engine.h, for one vector level. */
#include "determinant.h"
#include "engine.h"
#include "lanes.h"

#include "stages.h"

VP_INLINE void run_along(int kind, int axes, float *to, ptrdiff_t plane,
                         const vp_demons_stage *given, const vp_demons_sources *from,
                         vp_demons_run run)
{
    /* Copies, which the stores cannot change. */
    const vp_demons_stage stage = *given;
    const sources in = {(const float *)from->a, (const float *)from->b, (const float *)from->c,
                        (const float *)from->d};
    site at = site_at(&stage.grid, axes, run.x, run.y, run.z);
    for (int i = 0; i < run.count; i += LANES, at.x += LANES, at.offset += LANES) {
        floats values[4] = {{0}};
        run_stage(kind, &stage, &in, &at, values);
        VP_UNROLL
        for (int channel = 0; channel < 4; channel++)
            if (channel < vp_demons_channels(kind, axes))
                store(to + channel * plane + i, values[channel]);
    }
}

VP_INLINE void run_often(int kind, float *to, ptrdiff_t plane, const vp_demons_stage *stage,
                         const vp_demons_sources *from, vp_demons_run run)
{
    if (stage->axes == 3)
        run_along(kind, 3, to, plane, stage, from, run);
    else
        run_along(kind, 2, to, plane, stage, from, run);
}

/* The stages of every iteration have loops of their own. */
static void stage_row(float *to, ptrdiff_t plane, const vp_demons_stage *stage,
                      const vp_demons_sources *from, vp_demons_run run)
{
    switch (stage->kind) {
    case VP_DEMONS_WARP: run_along(VP_DEMONS_WARP, stage->axes, to, plane, stage, from, run); break;
    case VP_DEMONS_FORCE: run_often(VP_DEMONS_FORCE, to, plane, stage, from, run); break;
    case VP_DEMONS_COMPOSE: run_often(VP_DEMONS_COMPOSE, to, plane, stage, from, run); break;
    default: run_along(stage->kind, stage->axes, to, plane, stage, from, run);
    }
}

VP_INLINE void smooth_vectors(int vectors, float *to, const float *const *rows, ptrdiff_t offset,
                              const float *weights, int radius)
{
    floats sums[4];
    VP_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++)
        sums[v] = weights[0] * load(rows[0] + offset + v * LANES);
    for (int k = 1; k <= radius; k++) {
        const float *back = rows[-k] + offset, *forth = rows[k] + offset;
        VP_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++)
            sums[v] += weights[k] * (load(back + v * LANES) + load(forth + v * LANES));
    }
    VP_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++) store(to + v * LANES, sums[v]);
}

static void smooth_row(float *to, const float *const *rows, ptrdiff_t offset, const float *weights,
                       int radius, int count)
{
    int i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES)
        smooth_vectors(4, to + i, rows, offset + i, weights, radius);
    for (; i < count; i += LANES) smooth_vectors(1, to + i, rows, offset + i, weights, radius);
}

static void widen(float *restrict low, float *restrict high, const float *restrict values,
                  int count)
{
    for (int i = 0; i < count; i++) {
        low[i] = values[i] < low[i] ? values[i] : low[i];
        high[i] = values[i] > high[i] ? values[i] : high[i];
    }
}

const vp_demons_loops VP_LEVEL_NAME(vp_demons_loops) = {stage_row, smooth_row, widen};
