/* The vector operations that backproject.level.h needs besides those of floats.h. */
#ifndef VP_FILTERS_TOMOGRAPHY_BACKPROJECT_LANES_H
#define VP_FILTERS_TOMOGRAPHY_BACKPROJECT_LANES_H

#include "Filters/floats.h"

/* Core/machine.c allows a wide level only where the processor has these too. */
#if VP_VECTOR_BYTES > 16
#define LOOP __attribute__((target("fma,f16c"))) static
#else
#define LOOP static
#endif
#define INLINE LOOP inline __attribute__((always_inline))

INLINE floats load_once(const float *from)
{
    floats loaded = load(from);
#if VP_VECTOR_BYTES > 16
    __asm__("" : "+v"(loaded)); /* or each permute loads it again, across two cache lines */
#endif
    return loaded;
}

/* What the levels define below:
 *   mad(a, b, c)          a * b + c, which the wide levels round once
 *   any_above(a, b)       whether a > b in some lane */
#if VP_VECTOR_BYTES == 64

#define mad _mm512_fmadd_ps
#define any_above(a, b) (_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ) != 0)

#elif VP_VECTOR_BYTES == 32

#define mad _mm256_fmadd_ps
#define any_above(a, b) (_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ)) != 0)

#else

INLINE floats mad(floats a, floats b, floats c)
{
    return a * b + c;
}

#endif

#endif
