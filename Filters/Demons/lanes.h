/* What stages.h is written in, for a vector of pixels along x. lane.cl has the same for one. */
#ifndef VP_FILTERS_DEMONS_LANES_H
#define VP_FILTERS_DEMONS_LANES_H

#include "Filters/floats.h"

#define VP_BUFFER const float *

/* Each lane's x, if the first one's is `x`. */
VP_INLINE floats columns(int x)
{
    return counting_from((float)x);
}

VP_INLINE ints whole(floats value)
{
    return __builtin_convertvector(value, ints);
}

/* The samples at `index` and after it, fetched together, which halves the loads. */
VP_INLINE void gather_pair(const float *from, ints index, floats *first, floats *second)
{
#if VP_VECTOR_BYTES == 64
    const ints even = whole(columns(0)) * 2;
    const floats low = (floats)_mm512_i32gather_pd(_mm512_castsi512_si256((__m512i)index), from, 4);
    const floats high =
        (floats)_mm512_i32gather_pd(_mm512_extracti64x4_epi64((__m512i)index, 1), from, 4);
    *first = pick2(low, high, even);
    *second = pick2(low, high, even + 1);
#elif VP_VECTOR_BYTES == 32
    /* The shuffles stay within halves, so the indices are dealt to suit them. */
    const __m256i dealt = _mm256_permute4x64_epi64((__m256i)index, 0xd8);
    const double *pairs = (const void *)from;
    const floats low = (floats)_mm256_i32gather_pd(pairs, _mm256_castsi256_si128(dealt), 4);
    const floats high = (floats)_mm256_i32gather_pd(pairs, _mm256_extracti128_si256(dealt, 1), 4);
    *first = _mm256_shuffle_ps(low, high, 0x88);
    *second = _mm256_shuffle_ps(low, high, 0xdd);
#else
    *first = gather(from, index);
    *second = gather(from + 1, index);
#endif
}

/* The neighbours along x; at an edge, the pixel itself. Buffers have a margin for what is read
 * and dropped. */
VP_INLINE floats load_left(const float *from, int x)
{
    if (x > 0) return load(from - 1);
    return choose(splat(0), columns(0), load(from - 1), load(from));
}

VP_INLINE floats load_right(const float *from, int x, int width)
{
    if (x + LANES < width) return load(from + 1);
    return choose(columns(x), splat((float)(width - 1)), load(from + 1), load(from));
}

#endif
