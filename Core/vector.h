/* Products of vectors in space. */
#ifndef VP_CORE_VECTOR_H
#define VP_CORE_VECTOR_H

#include <math.h>

static inline double vp_dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double vp_norm(const double a[3])
{
    return sqrt(vp_dot(a, a));
}

static inline void vp_cross(const double a[3], const double b[3], double product[3])
{
    for (int i = 0; i < 3; i++)
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

#endif
