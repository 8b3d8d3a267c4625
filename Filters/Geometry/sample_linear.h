/* Linear interpolation in AVX2's vectors, for the commonest images: one component of f32, u8, u16
 * or i16, under 2 GiB. It gives the bits of sample_scattered.h in under half the time.
 *
 * Splitting two vectors of positions into cells and fractions leaves a group's lanes in the order
 * 0 1 4 5 2 3 6 7, which they keep until the end. */
#ifndef VP_FILTERS_GEOMETRY_SAMPLE_LINEAR_H
#define VP_FILTERS_GEOMETRY_SAMPLE_LINEAR_H

#include "sample_stages.h"

#if defined(__AVX2__) && VP_FLOAT_BITS == 32
#include <immintrin.h>

enum { GROUP = 8 };
typedef int32_t ints __attribute__((vector_size(4 * GROUP)));
typedef uint32_t words __attribute__((vector_size(4 * GROUP), may_alias));

typedef struct group {
    __m256 fractions[3];
    /* For each row of taps, in bytes. Only the first is set if the group is WITHIN. */
    _Alignas(words) uint32_t offsets[4][GROUP];
    /* AT_EDGE: a load that would pass the row's end starts `early` by so many bits. */
    ints early, inside;
    enum { WITHIN, AT_EDGE, OUTSIDE } place;
} group;

/* The view along one axis. Positions count from its first pixel. */
typedef struct extent {
    const int64_t *terms;
    __m256i start;
    int32_t first, size, last, step;
    int32_t last_load; /* the last cell at which all that is loaded lies in the view */
} extent;

VP_INLINE void split(const extent *along, int i, ints *cells, words *bits)
{
    const __m256 low =
                     (__m256)(_mm256_loadu_si256((const void *)(along->terms + i)) + along->start),
                 high = (__m256)(_mm256_loadu_si256((const void *)(along->terms + i + 4)) +
                                 along->start);
    *cells = (ints)_mm256_shuffle_ps(low, high, 0xdd);
    *bits = (words)_mm256_shuffle_ps(low, high, 0x88);
}

VP_INLINE ints clamped(ints values, int32_t most)
{
    return (ints)_mm256_max_epi32(_mm256_min_epi32((__m256i)values, _mm256_set1_epi32(most)),
                                  _mm256_setzero_si256());
}

VP_INLINE bool is_none(ints mask)
{
    return _mm256_movemask_ps((__m256)mask) == 0;
}

VP_INLINE void place_at_edge(const extent axes[3], const ints cells[3], const words bits[3],
                             bool deep, group *own)
{
    words offset = {0}, steps[3] = {{0}};
    own->inside = ~(ints){0};
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const extent *along = &axes[axis];
        const words cell = (words)cells[axis] + (uint32_t)along->first;
        own->inside &= cell + (bits[axis] >> 31) < (uint32_t)along->size;
        if (axis == 2 && !deep) break;
        own->fractions[axis] =
            (__m256)((ints)own->fractions[axis] & (cell < (uint32_t)along->size - 1));
        const ints held = clamped(cells[axis], along->last);
        const ints loaded = axis == 0 ? clamped(held, along->last_load) : held;
        if (axis == 0) own->early = (held - loaded) * (8 * along->step);
        offset += (words)(loaded * along->step);
        steps[axis] = (words)((held < along->last) & along->step);
    }
    own->place = is_none(own->inside) ? OUTSIDE : AT_EDGE;
    *(words *)own->offsets[0] = offset;
    *(words *)own->offsets[1] = offset + steps[1];
    *(words *)own->offsets[2] = offset + steps[2];
    *(words *)own->offsets[3] = offset + steps[1] + steps[2];
}

VP_INLINE void place_group(const extent axes[3], int i, bool deep, group *own)
{
    ints cells[3], astray = {0};
    words bits[3], offset = {0};
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        split(&axes[axis], i, &cells[axis], &bits[axis]);
        if (axis == 2 && !deep) {
            astray |= (words)cells[2] + (bits[2] >> 31) != 0;
            break;
        }
        /* The sign bits tell. */
        astray |= cells[axis] | (ints)((uint32_t)axes[axis].last_load - (words)cells[axis]);
        own->fractions[axis] = _mm256_cvtepi32_ps((__m256i)(bits[axis] >> 8)) * 0x1p-24f;
        offset += (words)cells[axis] * (uint32_t)axes[axis].step;
    }
    own->place = WITHIN;
    *(words *)own->offsets[0] = offset;
    if (!is_none(astray)) place_at_edge(axes, cells, bits, deep, own);
}

/* A load that fills a vector needs no shuffle, and a blend can take any port. */
VP_INLINE __m256i everywhere(const char *from, size_t bytes)
{
    int64_t pair;
    int32_t word;
    if (bytes == sizeof pair) return memcpy(&pair, from, bytes), _mm256_set1_epi64x(pair);
    return memcpy(&word, from, sizeof word), _mm256_set1_epi32(word);
}

VP_INLINE __m256 four_pairs(const char *from, const uint32_t *offsets)
{
    return (__m256)_mm256_blend_epi32(_mm256_blend_epi32(everywhere(from + offsets[0], 8),
                                                         everywhere(from + offsets[1], 8), 0x0c),
                                      _mm256_blend_epi32(everywhere(from + offsets[4], 8),
                                                         everywhere(from + offsets[5], 8), 0xc0),
                                      0xf0);
}

VP_INLINE words eight_words(const char *from, const uint32_t *offsets)
{
    __m256i two[4];
    VP_UNROLL
    for (ptrdiff_t k = 0; k < 4; k++)
        two[k] = _mm256_blend_epi32(everywhere(from + offsets[2 * k], 4),
                                    everywhere(from + offsets[2 * k + 1], 4), 0xaa);
    return (words)_mm256_blend_epi32(_mm256_blend_epi32(two[0], two[1], 0x0c),
                                     _mm256_blend_epi32(two[2], two[3], 0xc0), 0xf0);
}

/* The left and the right taps of one row. `early` is NULL if no load is. */
VP_INLINE void load_taps(vp_type type, const char *from, const uint32_t *offsets, const ints *early,
                         __m256 taps[2])
{
    if (type == VP_F32) {
        const __m256 low = four_pairs(from, offsets), high = four_pairs(from, offsets + 2);
        taps[0] = _mm256_shuffle_ps(low, high, 0x88);
        taps[1] = _mm256_shuffle_ps(low, high, 0xdd);
        if (early) taps[0] = _mm256_blendv_ps(taps[0], taps[1], (__m256)(*early > 0));
        return;
    }
    words both = eight_words(from, offsets);
    if (early) both >>= (words)*early;
    VP_UNROLL
    for (int x = 0; x < 2; x++) {
        const int bits = type == VP_U8 ? 8 : 16;
        ints tap = (ints)(both >> x * bits & ((1U << bits) - 1));
        if (type == VP_I16) tap = (ints)(both << (1 - x) * bits) >> bits;
        taps[x] = _mm256_cvtepi32_ps((__m256i)tap);
    }
}

/* vp_lerp(), whose test integers do not need. */
VP_INLINE __m256 lerp_group(vp_type type, __m256 a, __m256 b, __m256 fractions)
{
    const __m256 between = a + fractions * (b - a);
    return type == VP_F32 ? _mm256_blendv_ps(between, a, (__m256)(fractions == 0)) : between;
}

VP_INLINE __m256 blend_group(vp_type type, const char *const rows[4], const group *own, bool deep,
                             bool at_edge)
{
    const int row_count = deep ? 4 : 2;
    __m256 taps[4][2];
    VP_UNROLL
    for (int y = 0; y < 2; y++) {
        VP_UNROLL
        for (int row = y; row < row_count; row += 2)
            load_taps(type, rows[at_edge ? 0 : row], own->offsets[at_edge ? row : 0],
                      at_edge ? &own->early : NULL, taps[row]);
        if (!deep) continue;
        VP_UNROLL
        for (int x = 0; x < 2; x++)
            taps[y][x] = lerp_group(type, taps[y][x], taps[y + 2][x], own->fractions[2]);
    }
    return lerp_group(type, lerp_group(type, taps[0][0], taps[1][0], own->fractions[1]),
                      lerp_group(type, taps[0][1], taps[1][1], own->fractions[1]),
                      own->fractions[0]);
}

/* The last group may overlap the one before it. */
VP_INLINE void blend_groups(vp_type type, const vp_sampler *sampler, const extent axes[3],
                            const group *own, int count, bool deep, float *values)
{
    const char *data = sampler->in.data;
    const ptrdiff_t down = axes[1].step, back = axes[2].step;
    const char *const rows[4] = {data, data + down, data + back, data + down + back};
    const __m256 outside = _mm256_set1_ps((float)sampler->outside);
    for (int i = 0; i < count; i += GROUP, own++) {
        __m256 found = outside;
        if (own->place == WITHIN) {
            prefetch_ahead(sampler, own->offsets[0][0]);
            found = blend_group(type, rows, own, deep, false);
        } else if (own->place == AT_EDGE) {
            found = _mm256_blendv_ps(outside, blend_group(type, rows, own, deep, true),
                                     (__m256)own->inside);
        }
        _mm256_storeu_ps(values + vp_least(i, count - GROUP),
                         (__m256)_mm256_permute4x64_pd((__m256d)found, 0xd8));
    }
}

VP_INLINE void interpolate_groups(const vp_sampler *sampler, const extent axes[3], int count,
                                  bool deep, float *values)
{
    group groups[CHUNK / GROUP];
    for (int i = 0; i < count; i += GROUP)
        place_group(axes, (int)vp_least(i, count - GROUP), deep, &groups[i / GROUP]);
    switch (sampler->in.type) {
    case VP_U8: blend_groups(VP_U8, sampler, axes, groups, count, deep, values); break;
    case VP_U16: blend_groups(VP_U16, sampler, axes, groups, count, deep, values); break;
    case VP_I16: blend_groups(VP_I16, sampler, axes, groups, count, deep, values); break;
    default: blend_groups(VP_F32, sampler, axes, groups, count, deep, values);
    }
}

/* False, with nothing done, if the image does not suit. */
static bool linear_in_vectors(const vp_sampler *sampler, const int64_t *const terms[3],
                              const int64_t starts[3], int count, char *out)
{
    const vp_view *in = &sampler->in;
    const vp_type type = in->type;
    if (in->components > 1 || count < GROUP ||
        (type != VP_F32 && type != VP_U8 && type != VP_U16 && type != VP_I16))
        return false;
    extent axes[3];
    int64_t reach = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = in->region.index[axis], last = in->region.size[axis] - 1;
        const int64_t step = axis == 0 || last > 0 ? in->stride_bytes[axis] : 0;
        reach += last * step;
        if (step < 0 || reach > INT32_MAX) return false;
        axes[axis] = (extent){terms[axis],
                              _mm256_set1_epi64x(starts[axis] - first * (INT64_C(1) << 32)),
                              (int32_t)first,
                              (int32_t)sampler->size[axis],
                              (int32_t)last,
                              (int32_t)step,
                              (int32_t)last - (axis == 0 && type == VP_U8 ? 3 : 1)};
    }
    if (axes[0].last_load < 0) return false;
    _Alignas(64) float values[CHUNK];
    const bool direct = sampler->type == VP_F32 && !sampler->streams;
    if (sampler->size[2] > 1)
        interpolate_groups(sampler, axes, count, true, direct ? (float *)out : values);
    else
        interpolate_groups(sampler, axes, count, false, direct ? (float *)out : values);
    if (!direct) emit(sampler, out, 0, values, count);
    return true;
}
#else
#define linear_in_vectors(...) false
#endif

#endif
