/* Vectors of keys, for code that is compiled for each vector level. */
#ifndef VP_FILTERS_RANK_LANES_H
#define VP_FILTERS_RANK_LANES_H

#include "Filters/level.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef vp_u8 vp_lanes __attribute__((vector_size(VP_VECTOR_BYTES), aligned(1), may_alias));

/* For a vector that is used twice, which the compiler would otherwise load twice. */
VP_INLINE vp_lanes vp_lanes_load(const void *from)
{
    vp_lanes loaded = *(const vp_lanes *)from;
#ifdef __x86_64__
    __asm__("" : "+v"(loaded));
#endif
    return loaded;
}

/* C has no minimum of vectors, and compilers do not always find the instruction in a blend. */
#define VP_PICK_BY_BLEND(T)                                                                        \
    {                                                                                              \
        typedef vp_##T keys __attribute__((vector_size(VP_VECTOR_BYTES)));                         \
        vp_lanes swap = (a ^ b) & (vp_lanes)((keys)a > (keys)b);                                   \
        return swap ^ (greater ? b : a);                                                           \
    }
#define VP_PICK_BY(prefix, vector, bits)                                                           \
    return (vp_lanes)(greater ? prefix##_max_epu##bits((vector)a, (vector)b)                       \
                              : prefix##_min_epu##bits((vector)a, (vector)b))

/* The greater or the lesser of each pair of keys. `bytes` and `greater` must be constants. */
VP_INLINE vp_lanes vp_lanes_pick(vp_lanes a, vp_lanes b, int bytes, bool greater)
{
    /* NOLINTBEGIN(portability-simd-intrinsics) */
#if defined(__AVX512F__)
    if (bytes == 1) VP_PICK_BY(_mm512, __m512i, 8);
    if (bytes == 2) VP_PICK_BY(_mm512, __m512i, 16);
    if (bytes == 4) VP_PICK_BY(_mm512, __m512i, 32);
    VP_PICK_BY(_mm512, __m512i, 64);
#elif defined(__AVX2__)
    if (bytes == 1) VP_PICK_BY(_mm256, __m256i, 8);
    if (bytes == 2) VP_PICK_BY(_mm256, __m256i, 16);
    if (bytes == 4) VP_PICK_BY(_mm256, __m256i, 32);
    VP_PICK_BY_BLEND(u64)
#else
#ifdef __x86_64__
    if (bytes == 1) VP_PICK_BY(_mm, __m128i, 8);
#else
    if (bytes == 1) VP_PICK_BY_BLEND(u8)
#endif
    if (bytes == 2) VP_PICK_BY_BLEND(u16)
    if (bytes == 4) VP_PICK_BY_BLEND(u32)
    VP_PICK_BY_BLEND(u64)
#endif
    /* NOLINTEND(portability-simd-intrinsics) */
}

#endif
