/* Arithmetic on sizes that come from a caller or a file, and small integer helpers. */
#ifndef VP_CORE_CHECKED_H
#define VP_CORE_CHECKED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VP_COUNT(array) (sizeof(array) / sizeof *(array))

/* False on overflow. */
static inline bool vp_size_mul(size_t a, size_t b, size_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

static inline int64_t vp_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t vp_most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t vp_divide_up(int64_t value, int64_t by)
{
    return (value + by - 1) / by;
}

static inline int64_t vp_round_up(int64_t value, int64_t multiple)
{
    return vp_divide_up(value, multiple) * multiple;
}

#endif
