/* The vector operations that backproject.level.h is written in, for each level. */
#ifndef VP_FILTERS_TOMOGRAPHY_BACKPROJECT_LANES_H
#define VP_FILTERS_TOMOGRAPHY_BACKPROJECT_LANES_H

#include "Filters/level.h"

#include <string.h>

enum { LANES = VP_VECTOR_BYTES / 4 };
typedef float floats __attribute__((vector_size(VP_VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VP_VECTOR_BYTES)));

/* Core/machine.c allows a wide level only where the processor has these too. */
#if VP_VECTOR_BYTES > 16
#include <immintrin.h>
#define LOOP __attribute__((target("fma,f16c"))) static
#else
#define LOOP static
#endif
#define INLINE LOOP inline __attribute__((always_inline))

INLINE floats splat(float value)
{
    return value - (floats){0};
}

INLINE floats load(const float *from)
{
    floats loaded;
    memcpy(&loaded, from, sizeof loaded);
#if VP_VECTOR_BYTES > 16
    __asm__("" : "+v"(loaded)); /* or each permute loads it again, across two cache lines */
#endif
    return loaded;
}

/* What the levels define below:
 *   mad(a, b, c)          a * b + c, which the wide levels round once
 *   any_above(a, b)       whether a > b in some lane
 *   choose(a, b, c, d)    c where a < b, and otherwise d
 *   pick(a, index)        lanes of a, by the low bits of the index
 *   pick2(a, b, index)    the same from a followed by b
 *   gather(from, index)   from[index] */
#if VP_VECTOR_BYTES == 64

#define mad _mm512_fmadd_ps
#define least _mm512_min_ps
#define most _mm512_max_ps
#define round_down _mm512_floor_ps
#define any_above(a, b) (_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ) != 0)
#define choose(a, b, c, d) _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), d, c)
#define pick(a, index) _mm512_permutexvar_ps((__m512i)(index), a)
#define pick2(a, b, index) _mm512_permutex2var_ps(a, (__m512i)(index), b)
#define gather(from, index) _mm512_i32gather_ps((__m512i)(index), from, 4)

#elif VP_VECTOR_BYTES == 32

#define mad _mm256_fmadd_ps
#define least _mm256_min_ps
#define most _mm256_max_ps
#define round_down _mm256_floor_ps
#define any_above(a, b) (_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ)) != 0)
#define choose(a, b, c, d) _mm256_blendv_ps(d, c, _mm256_cmp_ps(a, b, _CMP_LT_OQ))
#define pick(a, index) _mm256_permutevar8x32_ps(a, (__m256i)(index))
#define pick2(a, b, index)                                                                         \
    _mm256_blendv_ps(pick(a, index), pick(b, index),                                               \
                     (floats)_mm256_slli_epi32((__m256i)(index), 28))
#define gather(from, index) _mm256_i32gather_ps(from, (__m256i)(index), 4)

#else

INLINE floats mad(floats a, floats b, floats c)
{
    return a * b + c;
}

INLINE floats choose(floats a, floats b, floats c, floats d)
{
    const ints below = a < b;
    return (floats)((below & (ints)c) | (~below & (ints)d));
}

INLINE floats least(floats a, floats b)
{
    return choose(a, b, a, b);
}

INLINE floats most(floats a, floats b)
{
    return choose(b, a, a, b);
}

/* For what an int32_t holds. */
INLINE floats round_down(floats a)
{
    const ints cut = __builtin_convertvector(a, ints);
    return __builtin_convertvector(cut + (a < __builtin_convertvector(cut, floats)), floats);
}

INLINE floats gather(const float *from, ints index)
{
    return (floats){from[index[0]], from[index[1]], from[index[2]], from[index[3]]};
}

#endif

#endif
