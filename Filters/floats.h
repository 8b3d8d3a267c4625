/* Vectors of floats, of the widest kind that a level has, for a file that level.h describes. */
#ifndef VP_FILTERS_FLOATS_H
#define VP_FILTERS_FLOATS_H

#include "Filters/level.h"

#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

enum { LANES = VP_VECTOR_BYTES / sizeof(float) };
typedef float floats __attribute__((vector_size(VP_VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VP_VECTOR_BYTES)));

VP_INLINE floats splat(float value)
{
    return value - (floats){0};
}

VP_INLINE floats load(const float *from)
{
    floats value;
    memcpy(&value, from, sizeof value);
    return value;
}

VP_INLINE void store(float *to, floats value)
{
    memcpy(to, &value, sizeof value);
}

VP_INLINE floats counting_from(float first)
{
    static const float counts[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return first + load(counts);
}

VP_INLINE floats root(floats values)
{
#if VP_VECTOR_BYTES == 64
    return _mm512_sqrt_ps(values);
#elif VP_VECTOR_BYTES == 32
    return _mm256_sqrt_ps(values);
#else
    return (floats){sqrtf(values[0]), sqrtf(values[1]), sqrtf(values[2]), sqrtf(values[3])};
#endif
}

VP_INLINE floats gather(const float *from, ints index)
{
#if VP_VECTOR_BYTES == 64
    return _mm512_i32gather_ps((__m512i)index, from, 4);
#elif VP_VECTOR_BYTES == 32
    return _mm256_i32gather_ps(from, (__m256i)index, 4);
#else
    return (floats){from[index[0]], from[index[1]], from[index[2]], from[index[3]]};
#endif
}

/* What the levels define below:
 *   least(a, b), most(a, b)   b where either is NaN
 *   round_down(a)             for what an int32_t holds
 *   choose(a, b, c, d)        c where a < b, and otherwise d
 * and the wide ones alone:
 *   pick(a, index)            lanes of a, by the low bits of the index
 *   pick2(a, b, index)        the same from a followed by b */
#if VP_VECTOR_BYTES == 64

#define least _mm512_min_ps
#define most _mm512_max_ps
#define round_down _mm512_floor_ps
#define choose(a, b, c, d) _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), d, c)
#define pick(a, index) _mm512_permutexvar_ps((__m512i)(index), a)
#define pick2(a, b, index) _mm512_permutex2var_ps(a, (__m512i)(index), b)

#elif VP_VECTOR_BYTES == 32

#define least _mm256_min_ps
#define most _mm256_max_ps
#define round_down _mm256_floor_ps
#define choose(a, b, c, d) _mm256_blendv_ps(d, c, _mm256_cmp_ps(a, b, _CMP_LT_OQ))
#define pick(a, index) _mm256_permutevar8x32_ps(a, (__m256i)(index))
#define pick2(a, b, index)                                                                         \
    _mm256_blendv_ps(pick(a, index), pick(b, index),                                               \
                     (floats)_mm256_slli_epi32((__m256i)(index), 28))

#else

VP_INLINE floats choose(floats a, floats b, floats c, floats d)
{
    const ints below = a < b;
    return (floats)((below & (ints)c) | (~below & (ints)d));
}

VP_INLINE floats least(floats a, floats b)
{
#ifdef __SSE2__
    return _mm_min_ps(a, b);
#else
    return choose(a, b, a, b);
#endif
}

VP_INLINE floats most(floats a, floats b)
{
#ifdef __SSE2__
    return _mm_max_ps(a, b);
#else
    return choose(b, a, a, b);
#endif
}

VP_INLINE floats round_down(floats a)
{
    const ints cut = __builtin_convertvector(a, ints);
    return __builtin_convertvector(cut + (a < __builtin_convertvector(cut, floats)), floats);
}

#endif

#endif
