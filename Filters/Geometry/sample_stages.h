/* The stages that both kinds of interpolation loop have. Each is a simple loop over a chunk of
 * positions. Only the gathers are scalar, and they move all of a row's taps at once, by size. */
#ifndef VP_FILTERS_GEOMETRY_SAMPLE_STAGES_H
#define VP_FILTERS_GEOMETRY_SAMPLE_STAGES_H

#include "Core/Cpu/sweep.h"
#include "sample.h"

#include <string.h>
#include <voxpipe/kernel/maths.h>

#include "interpolate.h"

enum { CHUNK = VP_SAMPLE_CHUNK };
static const vp_type REAL = VP_BY_WIDTH(VP_F32, VP_F64);

VP_INLINE int taps_of(int method)
{
    return method == VP_NEAREST ? 1 : method == VP_LINEAR ? 2 : 4;
}

VP_INLINE void gather_sized(char *restrict to, ptrdiff_t to_step, const char *from,
                            const int64_t *offsets, int count, size_t bytes)
{
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) memcpy(to + i * to_step, from + offsets[i], bytes);
}

/* Packs the `bytes` at each offset. */
static void gather(void *to, const char *from, const int64_t *offsets, int count, size_t bytes)
{
    switch (bytes) {
    case 1: gather_sized(to, 1, from, offsets, count, 1); break;
    case 2: gather_sized(to, 2, from, offsets, count, 2); break;
    case 3: gather_sized(to, 3, from, offsets, count, 3); break;
    case 4: gather_sized(to, 4, from, offsets, count, 4); break;
    case 8: gather_sized(to, 8, from, offsets, count, 8); break;
    case 16: gather_sized(to, 16, from, offsets, count, 16); break;
    default: gather_sized(to, (ptrdiff_t)bytes, from, offsets, count, bytes);
    }
}

/* Packs `taps` samples of `bytes`, which lie `step` apart, for each offset. */
static void gather_taps(void *to, const char *from, const int64_t *offsets, int count, int taps,
                        ptrdiff_t step, ptrdiff_t bytes)
{
    if (step == bytes) gather(to, from, offsets, count, (size_t)(taps * bytes));
    for (int tap = 0; tap < taps && step != bytes; tap++) {
        char *own = (char *)to + tap * bytes;
        switch (bytes) {
        case 1: gather_sized(own, taps * bytes, from + tap * step, offsets, count, 1); break;
        case 2: gather_sized(own, taps * bytes, from + tap * step, offsets, count, 2); break;
        case 4: gather_sized(own, taps * bytes, from + tap * step, offsets, count, 4); break;
        default: gather_sized(own, taps * bytes, from + tap * step, offsets, count, 8);
        }
    }
}

/* The processor does not foresee a path that crosses the rows. */
VP_INLINE void prefetch_ahead(const vp_sampler *sampler, int64_t offset)
{
    vp_prefetch(sampler->in.data, offset + sampler->ahead);
}

static void put(const vp_sampler *sampler, char *out, const void *from, size_t bytes)
{
    if (sampler->streams)
        sampler->rows->stream(out, from, bytes);
    else
        memcpy(out, from, bytes);
}

/* Stores one component of `count` pixels. */
static void emit(const vp_sampler *sampler, char *out, int component, const vp_real *values,
                 int count)
{
    uint64_t samples[CHUNK];
    const ptrdiff_t bytes = (ptrdiff_t)vp_type_size(sampler->type);
    const void *from = sampler->type == REAL ? (const void *)values : samples;
    if (sampler->type != REAL) sampler->rows->convert[sampler->type][REAL](samples, values, count);
    if (sampler->in.components == 1)
        put(sampler, out, from, (size_t)(count * bytes));
    else
        vp_copy_rows(out + component * bytes, sampler->in.components * bytes, from, bytes, bytes,
                     count);
}

static void emit_outside(const vp_sampler *sampler, char *out, int count)
{
    const uint64_t sample = sampler->outside_bits;
    const size_t bytes = vp_type_size(sampler->type);
    const int64_t samples = (int64_t)count * sampler->in.components;
    if (sample == 0)
        memset(out, 0, (size_t)samples * bytes);
    else
        vp_repeat(out, (const char *)&sample, (ptrdiff_t)bytes, samples);
}

/* Copies the pixel at each offset from `from`. `inside` is NULL if they all are. */
static void emit_nearest(const vp_sampler *sampler, char *out, const char *from,
                         const int64_t *offsets, const int32_t *inside, int count)
{
    uint64_t pixels[CHUNK];
    const ptrdiff_t bytes = sampler->in.stride_bytes[0],
                    sample_bytes = bytes / sampler->in.components;
    char *to = sampler->streams && bytes <= 8 ? (char *)pixels : out;
    gather(to, from, offsets, count, (size_t)bytes);
    for (int64_t i = 0; inside && i < count; i++) {
        const int64_t first = i;
        while (i < count && !inside[i]) i++;
        if (i > first)
            vp_repeat(to + first * bytes, (const char *)&sampler->outside_bits, sample_bytes,
                      (i - first) * sampler->in.components);
    }
    if (to != out) put(sampler, out, to, (size_t)(count * bytes));
}

static void spline_weights(vp_real weights[restrict 4][CHUNK], const vp_real *restrict fractions,
                           int count)
{
    for (int i = 0; i < count; i++) {
        VP_UNROLL
        for (int tap = 0; tap < 4; tap++) weights[tap][i] = vp_spline_weight(tap, fractions[i]);
    }
}

/* The last stage of a spline: `taps` has the four along x for each position. */
static void spline_along_x(vp_real *restrict values, const vp_real *taps, vp_real weights[4][CHUNK],
                           const int32_t *inside, vp_real outside, int count)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        const vp_real own[4] = {weights[0][i], weights[1][i], weights[2][i], weights[3][i]};
        vp_real sum =
            VP_SPLINE_SUM(own, taps[4 * i], taps[4 * i + 1], taps[4 * i + 2], taps[4 * i + 3]);
        values[i] = vp_pick(inside[i], sum, outside);
    }
}

#endif
