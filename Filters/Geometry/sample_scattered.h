/* Interpolation at any positions. */
#ifndef VP_FILTERS_GEOMETRY_SAMPLE_SCATTERED_H
#define VP_FILTERS_GEOMETRY_SAMPLE_SCATTERED_H

#include "sample_linear.h"

/* A position is `regular` if all its taps are at hand at the usual steps from the first. The others
 * that are inside lie at an edge, and their taps are fetched one by one. */
typedef struct places {
    int count, insides, regulars;
    ptrdiff_t steps[3]; /* in bytes; 0 along an axis of size 1 */
    _Alignas(64) int32_t inside[CHUNK], regular[CHUNK];
    int32_t firsts[3][CHUNK]; /* the first tap, counted from the start of the view */
    vp_real fractions[3][CHUNK];
    int64_t offsets[CHUNK]; /* of that, in bytes; 0 if the position is not regular */
} places;

VP_INLINE void locate_along(int method, const vp_sampler *sampler, int axis,
                            const int64_t *restrict terms, int64_t start, places *restrict at)
{
    const int32_t size = (int32_t)sampler->size[axis], flat = size == 1 && axis > 0;
    const int32_t first = flat ? 0 : (int32_t)sampler->in.region.index[axis] + (method == VP_CUBIC);
    const uint32_t room =
        flat ? 1 : (uint32_t)vp_most(0, sampler->in.region.size[axis] - taps_of(method) + 1);
    const int count = at->count;
    at->steps[axis] = flat ? 0 : sampler->in.stride_bytes[axis];
    for (int i = 0; i < count; i++) {
        int64_t position = terms[i] + start;
        int32_t nearest = vp_nearest_to(position), cell = vp_cell_of(position);
        int32_t own = (method == VP_NEAREST || flat ? nearest : cell) - first;
        int32_t inside = (uint32_t)nearest < (uint32_t)size, regular = (uint32_t)own < room;
        at->inside[i] = axis == 0 ? inside : inside & at->inside[i];
        at->regular[i] = axis == 0 ? regular : regular & at->regular[i];
        at->firsts[axis][i] = own;
        if (method != VP_NEAREST) at->fractions[axis][i] = vp_fraction_of(method, position, size);
    }
}

/* Products of 32-bit numbers vectorise. */
VP_INLINE void find_offsets(places *at, bool narrow)
{
    const int64_t x = (int32_t)at->steps[0], y = narrow ? (int32_t)at->steps[1] : at->steps[1],
                  z = narrow ? (int32_t)at->steps[2] : at->steps[2];
    int insides = 0, regulars = 0;
    for (int i = 0, count = at->count; i < count; i++) {
        int32_t mask = -at->regular[i];
        at->offsets[i] = (at->firsts[0][i] & mask) * x + (at->firsts[1][i] & mask) * y +
                         (at->firsts[2][i] & mask) * z;
        insides += at->inside[i];
        regulars -= mask;
    }
    at->insides = insides;
    at->regulars = regulars;
}

VP_INLINE void locate(int method, const vp_sampler *sampler, const int64_t *const terms[3],
                      const int64_t starts[3], places *at)
{
    locate_along(method, sampler, 0, terms[0], starts[0], at);
    for (int axis = 1; axis < 3; axis++)
        locate_along(method, sampler, axis, terms[axis], starts[axis], at);
}

static void locate_any(const vp_sampler *sampler, const int64_t *const terms[3],
                       const int64_t starts[3], places *at)
{
    switch (sampler->method) {
    case VP_NEAREST: locate(VP_NEAREST, sampler, terms, starts, at); break;
    case VP_LINEAR: locate(VP_LINEAR, sampler, terms, starts, at); break;
    default: locate(VP_CUBIC, sampler, terms, starts, at);
    }
    if (at->steps[1] == (int32_t)at->steps[1] && at->steps[2] == (int32_t)at->steps[2])
        find_offsets(at, true);
    else
        find_offsets(at, false);
}

/* Returns whether the two taps of each position along an axis are at hand. */
VP_INLINE bool pair_along(const vp_sampler *sampler, int axis, const int64_t *restrict terms,
                          int64_t start, uint32_t *restrict offsets, places *restrict at)
{
    const uint32_t step = (uint32_t)sampler->in.stride_bytes[axis];
    uint32_t furthest = 0;
    start -= sampler->in.region.index[axis] * (INT64_C(1) << 32);
    at->steps[axis] = step;
    for (int i = 0, count = at->count; i < count; i++) {
        const int64_t position = terms[i] + start;
        const uint32_t cell = (uint32_t)vp_cell_of(position);
        furthest = cell > furthest ? cell : furthest;
        offsets[i] = (axis == 0 ? 0 : offsets[i]) + cell * step;
        at->fractions[axis][i] = vp_fraction_of(VP_LINEAR, (uint32_t)position, 2);
    }
    return furthest < sampler->in.region.size[axis] - 1;
}

/* A quicker way for VP_LINEAR, if every position is regular and the offsets fit 32 bits. */
static bool locate_regular(const vp_sampler *sampler, const int64_t *const terms[3],
                           const int64_t starts[3], places *at)
{
    const vp_view *in = &sampler->in;
    const int axes = sampler->size[2] > 1 ? 3 : 2, count = at->count;
    for (int axis = 0; axis < axes; axis++) {
        if (in->stride_bytes[axis] < 0 ||
            in->stride_bytes[axis] * in->region.size[axis] > INT32_MAX / 2)
            return false;
        /* The first and the last position rule out most rows that touch an edge. */
        for (int i = 0; i < count; i += (int)vp_most(1, count - 1)) {
            const int64_t cell = vp_cell_of(terms[axis][i] + starts[axis]) - in->region.index[axis];
            if (cell < 0 || cell >= in->region.size[axis] - 1) return false;
        }
    }
    uint32_t offsets[CHUNK];
    if (!pair_along(sampler, 0, terms[0], starts[0], offsets, at)) return false;
    for (int axis = 1; axis < axes; axis++)
        if (!pair_along(sampler, axis, terms[axis], starts[axis], offsets, at)) return false;
    if (axes == 2) {
        uint64_t astray = 0;
        for (int i = 0; i < count; i++)
            astray |= (uint64_t)(terms[2][i] + starts[2] + (INT64_C(1) << 31));
        if (astray >> 32) return false;
        at->steps[2] = 0;
    }
    for (int i = 0; i < count; i++) at->offsets[i] = offsets[i], at->inside[i] = 1;
    at->insides = at->regulars = count;
    return true;
}

/* Packs the taps of a position at an edge, with `pitch` bytes from one row of them to the next. */
VP_INLINE void fetch_edge(int method, const vp_sampler *sampler, const places *at, int i,
                          const char *from, char *to, ptrdiff_t pitch, ptrdiff_t bytes)
{
    const int taps = taps_of(method), slices = sampler->size[2] > 1 ? taps : 1;
    ptrdiff_t offsets[3][4];
    for (int axis = 0; axis < 3; axis++) {
        const int64_t start = sampler->in.region.index[axis];
        for (int tap = 0; tap < taps; tap++)
            offsets[axis][tap] =
                (vp_tap(method, start + at->firsts[axis][i] + tap, sampler->size[axis]) - start) *
                at->steps[axis];
    }
    for (int z = 0; z < slices; z++)
        for (int y = 0; y < taps; y++, to += pitch)
            for (int x = 0; x < taps; x++)
                memcpy(to + x * bytes, from + offsets[0][x] + offsets[1][y] + offsets[2][z],
                       (size_t)bytes);
}

/* Fills each row of `taps` with a pair of samples of `bytes` for each position. */
VP_INLINE void fetch_pairs(const vp_sampler *sampler, const places *at, const char *from,
                           vp_real taps[4][2 * CHUNK], int rows, ptrdiff_t bytes)
{
    const ptrdiff_t down = at->steps[1], back = at->steps[2];
    if (at->regulars == 0) {
        memset(taps, 0, 4 * sizeof *taps);
    } else if (rows == 4 && at->steps[0] == bytes) {
        /* In one loop, the rows share the cache's lines. */
        for (ptrdiff_t i = 0, count = at->count; i < count; i++) {
            const char *first = from + at->offsets[i];
            VP_UNROLL
            for (int row = 0; row < 4; row++)
                memcpy((char *)taps[row] + 2 * bytes * i, first + row % 2 * down + row / 2 * back,
                       2 * (size_t)bytes);
        }
    } else if (at->steps[0] == bytes) {
        const ptrdiff_t count = at->count;
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < count; i++) {
            const char *first = from + at->offsets[i];
            memcpy((char *)taps[0] + 2 * bytes * i, first, 2 * (size_t)bytes);
            memcpy((char *)taps[1] + 2 * bytes * i, first + down, 2 * (size_t)bytes);
        }
    } else {
        for (int row = 0; row < rows; row++)
            gather_taps(taps[row], from + row % 2 * down + row / 2 * back, at->offsets, at->count,
                        2, at->steps[0], bytes);
    }
    if (at->regulars == at->insides) return;
    char edges[CHUNK];
    for (int i = 0, count = at->count; i < count; i++)
        edges[i] = (char)(at->inside[i] - at->regular[i]);
    for (const char *edge = edges; (edge = memchr(edge, 1, (size_t)(edges + at->count - edge)));
         edge++)
        fetch_edge(VP_LINEAR, sampler, at, (int)(edge - edges), from,
                   (char *)taps + 2 * bytes * (edge - edges), sizeof *taps, bytes);
}

VP_INLINE void blend(vp_real *restrict values, vp_real taps[4][2 * CHUNK], const places *at,
                     vp_real outside, bool deep)
{
    for (ptrdiff_t i = 0, count = at->count; i < count; i++) {
        vp_real sides[2];
        VP_UNROLL
        for (int x = 0; x < 2; x++) {
            vp_real upper = taps[0][2 * i + x], lower = taps[1][2 * i + x];
            if (deep) upper = vp_lerp(upper, taps[2][2 * i + x], at->fractions[2][i]);
            if (deep) lower = vp_lerp(lower, taps[3][2 * i + x], at->fractions[2][i]);
            sides[x] = vp_lerp(upper, lower, at->fractions[1][i]);
        }
        vp_real value = vp_lerp(sides[0], sides[1], at->fractions[0][i]);
        values[i] = vp_pick(at->inside[i], value, outside);
    }
}

static void scattered_linear(const vp_sampler *sampler, const places *at, char *out)
{
    const vp_type type = sampler->in.type;
    const ptrdiff_t bytes = (ptrdiff_t)vp_type_size(type);
    const int rows = sampler->size[2] > 1 ? 4 : 2;
    _Alignas(64) vp_real taps[4][2 * CHUNK], stored[4][2 * CHUNK], values[CHUNK];
    vp_real(*raw)[2 * CHUNK] = type == REAL ? taps : stored;

    for (int component = 0; component < sampler->in.components; component++) {
        const char *from = (const char *)sampler->in.data + component * bytes;
        switch (bytes) {
        case 1: fetch_pairs(sampler, at, from, raw, rows, 1); break;
        case 2: fetch_pairs(sampler, at, from, raw, rows, 2); break;
        case 4: fetch_pairs(sampler, at, from, raw, rows, 4); break;
        default: fetch_pairs(sampler, at, from, raw, rows, sizeof(vp_real));
        }
        for (int row = 0; row < rows && type != REAL; row++)
            sampler->rows->convert[REAL][type](taps[row], raw[row], 2 * (ptrdiff_t)at->count);
        if (rows == 4)
            blend(values, taps, at, (vp_real)sampler->outside, true);
        else
            blend(values, taps, at, (vp_real)sampler->outside, false);
        emit(sampler, out, component, values, at->count);
    }
}

typedef vp_real quad
    __attribute__((vector_size(4 * sizeof(vp_real)), aligned(sizeof(vp_real)), may_alias));

/* Combines a position's taps along z and y, with its four along x as one vector. */
VP_INLINE void spline_across(vp_real *to, const char *from, const ptrdiff_t steps[3],
                             vp_real weights[3][4][CHUNK], int i, bool packed, bool deep)
{
    const vp_real along_y[4] = {weights[1][0][i], weights[1][1][i], weights[1][2][i],
                                weights[1][3][i]};
    const vp_real along_z[4] = {weights[2][0][i], weights[2][1][i], weights[2][2][i],
                                weights[2][3][i]};
    const ptrdiff_t step = steps[0] / (ptrdiff_t)sizeof(vp_real);
    quad rows[4], slices[4];
    VP_UNROLL
    for (int y = 0; y < 4; y++) {
        VP_UNROLL
        for (int z = 0; z < 4; z++) {
            const vp_real *row = (const vp_real *)(from + y * steps[1] + (deep ? z * steps[2] : 0));
            slices[z] = packed ? *(const quad *)row
                               : (quad){row[0], row[step], row[2 * step], row[3 * step]};
        }
        rows[y] = slices[0];
        if (deep) rows[y] = VP_SPLINE_SUM(along_z, slices[0], slices[1], slices[2], slices[3]);
    }
    *(quad *)to = VP_SPLINE_SUM(along_y, rows[0], rows[1], rows[2], rows[3]);
}

static void fetch_spline_edge(const vp_sampler *sampler, const places *at, int i, const char *from,
                              vp_real block[64])
{
    fetch_edge(VP_CUBIC, sampler, at, i, from, (char *)block, 4 * sizeof *block, sizeof *block);
}

VP_INLINE void splines_across(const vp_sampler *sampler, const places *at, const char *from,
                              vp_real weights[3][4][CHUNK], vp_real *taps, bool packed, bool deep)
{
    static const ptrdiff_t block_steps[3] = {sizeof(vp_real), 4 * sizeof(vp_real),
                                             16 * sizeof(vp_real)};
    const ptrdiff_t steps[3] = {at->steps[0], at->steps[1], at->steps[2]};
    vp_real block[64];
    for (int i = 0; i < at->count; i++, taps += 4) {
        if (at->regular[i]) {
            spline_across(taps, from + at->offsets[i], steps, weights, i, packed, deep);
        } else if (at->inside[i]) {
            fetch_spline_edge(sampler, at, i, from, block);
            spline_across(taps, (const char *)block, block_steps, weights, i, true, deep);
        } else {
            *(quad *)taps = (quad){0};
        }
    }
}

static void scattered_cubic(const vp_sampler *sampler, const places *at, char *out)
{
    const bool deep = sampler->size[2] > 1;
    _Alignas(64) vp_real weights[3][4][CHUNK], taps[4 * CHUNK], values[CHUNK];
    for (int axis = 0; axis < 3; axis++)
        spline_weights(weights[axis], at->fractions[axis], at->count);
    for (int component = 0; component < sampler->in.components; component++) {
        const char *from = (const char *)((const vp_real *)sampler->in.data + component);
        if (sampler->in.components > 1)
            splines_across(sampler, at, from, weights, taps, false, deep);
        else if (deep)
            splines_across(sampler, at, from, weights, taps, true, true);
        else
            splines_across(sampler, at, from, weights, taps, true, false);
        spline_along_x(values, taps, weights[0], at->inside, (vp_real)sampler->outside, at->count);
        emit(sampler, out, component, values, at->count);
    }
}

static void scattered(const vp_sampler *sampler, const int64_t *const terms[3],
                      const int64_t starts[3], int count, char *out)
{
    if (sampler->method == VP_LINEAR && linear_in_vectors(sampler, terms, starts, count, out))
        return;
    places at;
    at.count = count;
    if (sampler->method != VP_LINEAR || !locate_regular(sampler, terms, starts, &at))
        locate_any(sampler, terms, starts, &at);

    for (int i = 0; i < count && at.regulars > 0; i += 4) prefetch_ahead(sampler, at.offsets[i]);

    if (at.insides == 0)
        emit_outside(sampler, out, count);
    else if (sampler->method == VP_NEAREST)
        emit_nearest(sampler, out, sampler->in.data, at.offsets,
                     at.insides < count ? at.inside : NULL, count);
    else
        (sampler->method == VP_LINEAR ? scattered_linear : scattered_cubic)(sampler, &at, out);
}

VP_INLINE void displace_by(const vp_lattice *shared, const void *restrict vectors, vp_type type,
                           int components, int axes, int count, int64_t terms[restrict 3][CHUNK],
                           int64_t displaced[restrict 3][CHUNK])
{
    const vp_lattice lattice = *shared;
    for (ptrdiff_t i = 0; i < count; i++) {
        double vector[3] = {0};
        VP_UNROLL
        for (int k = 0; k < components; k++)
            vector[k] = type == VP_F32 ? ((const float *)vectors)[components * i + k]
                                       : ((const double *)vectors)[components * i + k];
        VP_UNROLL
        for (int axis = 0; axis < axes; axis++)
            displaced[axis][i] =
                terms[axis][i] + vp_lattice_shift(&lattice, axis, vector[0], vector[1], vector[2]);
    }
}

static void displace(const vp_lattice *lattice, const void *vectors, vp_type type, int components,
                     int axes, int count, int64_t terms[3][CHUNK], int64_t displaced[3][CHUNK])
{
#define DISPLACE(components, axes)                                                                 \
    (type == VP_F32                                                                                \
         ? displace_by(lattice, vectors, VP_F32, components, axes, count, terms, displaced)        \
         : displace_by(lattice, vectors, VP_F64, components, axes, count, terms, displaced))
    if (components == 3)
        DISPLACE(3, 3);
    else if (axes == 3)
        DISPLACE(2, 3);
    else
        DISPLACE(2, 2);
}

#endif
