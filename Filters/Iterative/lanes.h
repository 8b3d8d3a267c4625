/* Vectors of the widest kind that a level has, for sheet.level.h. */
#ifndef VP_FILTERS_ITERATIVE_LANES_H
#define VP_FILTERS_ITERATIVE_LANES_H

#include "Filters/level.h"

#include <string.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

enum { LANES = VP_VECTOR_BYTES / sizeof(float) };

typedef float floats __attribute__((vector_size(VP_VECTOR_BYTES)));
typedef int ints __attribute__((vector_size(VP_VECTOR_BYTES)));

VP_INLINE floats load(const float *from)
{
    floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

VP_INLINE void store(float *to, floats values)
{
    memcpy(to, &values, sizeof values);
}

VP_INLINE void store_whole(int *to, floats values)
{
    const ints whole = __builtin_convertvector(values, ints);
    memcpy(to, &whole, sizeof whole);
}

VP_INLINE floats counting_from(float first)
{
    static const float counts[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return first + load(counts);
}

/* NaN gives `low`. */
VP_INLINE floats at_least(floats values, float low)
{
#if VP_VECTOR_BYTES == 64
    return _mm512_max_ps(values, _mm512_set1_ps(low));
#elif VP_VECTOR_BYTES == 32
    return _mm256_max_ps(values, _mm256_set1_ps(low));
#elif defined(__SSE2__)
    return _mm_max_ps(values, _mm_set1_ps(low));
#else
    for (int i = 0; i < LANES; i++) values[i] = values[i] > low ? values[i] : low;
    return values;
#endif
}

VP_INLINE floats clamped(floats values, float low, float high)
{
    values = at_least(values, low);
#if VP_VECTOR_BYTES == 64
    return _mm512_min_ps(values, _mm512_set1_ps(high));
#elif VP_VECTOR_BYTES == 32
    return _mm256_min_ps(values, _mm256_set1_ps(high));
#else
    return -at_least(-values, -high);
#endif
}

VP_INLINE floats floored(floats values)
{
#if VP_VECTOR_BYTES == 64
    return _mm512_floor_ps(values);
#elif VP_VECTOR_BYTES == 32
    return _mm256_floor_ps(values);
#else
    const floats whole = __builtin_convertvector(__builtin_convertvector(values, ints), floats);
    return whole + __builtin_convertvector(whole > values, floats);
#endif
}

VP_INLINE floats magnitudes(floats values)
{
    return (floats)((ints)values & 0x7fffffff);
}

/* As vp_ray_weight(). */
VP_INLINE floats weights(floats places, floats voxels)
{
    return at_least(1 - magnitudes(places - voxels), 0);
}

VP_INLINE floats gathered(const float *line, ints places)
{
    floats values;
    for (int i = 0; i < LANES; i++) values[i] = line[places[i]];
    return values;
}

/* Places that change by no more than this from lane to lane fit in two vectors, and so do the next
 * ones. Without such permutes, none do. */
#if VP_VECTOR_BYTES > 16
#define WIDEST_STEP 1.8F
#else
#define WIDEST_STEP 0.0F
#endif

VP_INLINE floats picked(floats low, floats high, ints places)
{
#if VP_VECTOR_BYTES == 64
    return _mm512_permutex2var_ps(low, (__m512i)places, high);
#elif VP_VECTOR_BYTES == 32
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, (__m256i)places),
                            _mm256_permutevar8x32_ps(high, (__m256i)places),
                            (__m256)((__m256i)_mm256_slli_epi32((__m256i)places, 28)));
#else
    const floats both[] = {low, high};
    return gathered((const float *)both, places);
#endif
}

#endif
