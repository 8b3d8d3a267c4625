/* The vector operations that backproject.level.h needs besides those of floats.h. */
#ifndef VP_FILTERS_TOMOGRAPHY_BACKPROJECT_LANES_H
#define VP_FILTERS_TOMOGRAPHY_BACKPROJECT_LANES_H

#include "Filters/floats.h"

#include <string.h>

/* Core/machine.c allows a wide level only where the processor has these too. */
#if VP_VECTOR_BYTES > 16
#define LOOP __attribute__((target("fma,f16c"))) static
#else
#define LOOP static
#endif
#define INLINE LOOP inline __attribute__((always_inline))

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
 *   gather(from, index)   from[index] */
#if VP_VECTOR_BYTES == 64

#define mad _mm512_fmadd_ps
#define any_above(a, b) (_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ) != 0)
#define gather(from, index) _mm512_i32gather_ps((__m512i)(index), from, 4)

#elif VP_VECTOR_BYTES == 32

#define mad _mm256_fmadd_ps
#define any_above(a, b) (_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ)) != 0)
#define gather(from, index) _mm256_i32gather_ps(from, (__m256i)(index), 4)

#else

INLINE floats mad(floats a, floats b, floats c)
{
    return a * b + c;
}

INLINE floats gather(const float *from, ints index)
{
    return (floats){from[index[0]], from[index[1]], from[index[2]], from[index[3]]};
}

#endif

#endif
