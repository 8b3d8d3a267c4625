/* The vector operations that sheet.level.h needs besides those of floats.h. */
#ifndef VP_FILTERS_ITERATIVE_LANES_H
#define VP_FILTERS_ITERATIVE_LANES_H

#include "Filters/floats.h"

VP_INLINE void store_whole(int *to, floats values)
{
    const ints whole = __builtin_convertvector(values, ints);
    memcpy(to, &whole, sizeof whole);
}

/* NaN gives `low`. */
VP_INLINE floats at_least(floats values, float low)
{
    return most(values, splat(low));
}

VP_INLINE floats clamped(floats values, float low, float high)
{
    return least(at_least(values, low), splat(high));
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

/* Unlike gather(), it loads lane by lane on every level. */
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
#if VP_VECTOR_BYTES > 16
    return pick2(low, high, places);
#else
    const floats both[] = {low, high};
    return gathered((const float *)both, places);
#endif
}

#endif
