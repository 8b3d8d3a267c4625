/* One function for two compilers: C's, so that a unit test can call it, and OpenCL's. */
#ifndef INTEGRAND_H
#define INTEGRAND_H

#define FOR_BOTH(name, ...) __VA_ARGS__ static const char name[] = #__VA_ARGS__;

/* Strip `i` of those that make up the integral of 4 / (1 + x^2) from 0 to 1, which is pi. */
/* clang-format off */
FOR_BOTH(STRIP_SOURCE,
    static inline double integrand(double x) { return 4 / (1 + x * x); }
    static inline double strip(long i, double width)
    {
        return width * (integrand((double)i * width) + integrand((double)(i + 1) * width)) / 2;
    })
/* clang-format on */

#endif
