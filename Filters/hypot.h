/* The C library's hypot() rounds differently on processors that always have fused multiply-add. */
#ifndef VP_FILTERS_HYPOT_H
#define VP_FILTERS_HYPOT_H

#include <math.h>

static inline double vp_hypot(double a, double b)
{
    if (!isfinite(a) || !isfinite(b)) return fabs(a) + fabs(b);
    int exponent;
    frexp(fmax(fabs(a), fabs(b)), &exponent);
    a = ldexp(a, -exponent);
    b = ldexp(b, -exponent);
    return ldexp(sqrt(a * a + b * b), exponent);
}

#endif
