/* convolution_loops.h for one vector level. The file includes itself for each work type. */
#ifndef REAL
#include "convolution_loops.h"

#define TYPED(name) VP_JOIN(name##_, REAL)
#define LOOPS(T)                                                                                   \
    {                                                                                              \
        weigh_##T, multiply_##T, all_finite_##T, combine_##T                                       \
    }

#define REAL f32
#include "convolution.level.h"
#undef REAL
#define REAL f64
#include "convolution.level.h"

const vp_convolution_loop_pair VP_LEVEL_NAME(vp_convolution_loops) = {LOOPS(f32), LOOPS(f64)};
#else

#define real TYPED(vp)
#define vector TYPED(vector)
typedef real vector __attribute__((vector_size(VP_VECTOR_BYTES), aligned(4), may_alias));

/* `width` vectors of sums stay in registers while all the taps go by. */
VP_INLINE void TYPED(weigh_vectors)(vector *sums, const char *const *planes, ptrdiff_t start_bytes,
                                    const vp_tap *tap, const vp_tap *end, int width)
{
    for (bool first = true; first || tap < end; first = false) {
        vector group[8] = {0};
        for (bool ended = tap == end; !ended; ended = tap++->ends_group) {
            const vector *pixels =
                (const vector *)(planes[tap->plane] + start_bytes + tap->offset_bytes);
            VP_UNROLL
            for (int i = 0; i < width; i++) group[i] += tap->weight.REAL * pixels[i];
        }
        VP_UNROLL
        for (int i = 0; i < width; i++) {
            if (!first) group[i] += sums[i];
            sums[i] = group[i];
        }
    }
}

static void TYPED(weigh)(void *sums, const char *const *planes, ptrdiff_t start_bytes,
                         const vp_tap *taps, const vp_tap *end, ptrdiff_t count)
{
    ptrdiff_t vectors = (count * (ptrdiff_t)sizeof(real) + VP_VECTOR_BYTES - 1) / VP_VECTOR_BYTES;
    ptrdiff_t i = 0;
    vector *out = sums;
    for (; i + 8 <= vectors; i += 8)
        TYPED(weigh_vectors)(out + i, planes, start_bytes + i * VP_VECTOR_BYTES, taps, end, 8);
    for (; i + 3 <= vectors; i += 3)
        TYPED(weigh_vectors)(out + i, planes, start_bytes + i * VP_VECTOR_BYTES, taps, end, 3);
    for (; i < vectors; i++)
        TYPED(weigh_vectors)(out + i, planes, start_bytes + i * VP_VECTOR_BYTES, taps, end, 1);
}

static void TYPED(multiply)(void *numbers, const void *spectrum, double scale, bool conjugate,
                            ptrdiff_t count)
{
    real *restrict own = numbers, real_scale = (real)scale;
    real imaginary_scale = conjugate ? -real_scale : real_scale;
    const real *restrict other = spectrum;
    for (ptrdiff_t i = 0; i < 2 * count; i += 2) {
        real a = own[i], b = own[i + 1];
        real c = other[i] * real_scale, d = other[i + 1] * imaginary_scale;
        own[i] = a * c - b * d;
        own[i + 1] = a * d + b * c;
    }
}

static bool TYPED(all_finite)(const void *samples, ptrdiff_t count)
{
    int spoilt = 0;
    for (ptrdiff_t i = 0; i < count; i++) spoilt |= ((const real *)samples)[i] * 0 != 0;
    return !spoilt;
}

static void TYPED(combine)(void *sums, const void *operand, vp_combination combination,
                           ptrdiff_t count)
{
    real *restrict own = sums;
    const real *restrict other = operand;
    if (combination == VP_STORE_PRODUCT) {
        for (ptrdiff_t i = 0; i < count; i++) own[i] *= other[i];
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++) {
        real ratio = other[i] / own[i];
        own[i] = own[i] < VP_LEAST_DIVISOR(real) ? 0 : ratio;
    }
}

#endif
