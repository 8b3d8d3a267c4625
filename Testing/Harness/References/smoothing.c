/* References for linear smoothing. */
#include "Testing/Harness/References/field.h"

#include <stdlib.h>

/* Running sums of waves turn an infinity into NaN. */
static void expect_smoothed(const scene *stage, expectation *result,
                            line_kernel (*make)(const scene *stage, int axis), wide share)
{
    field input = take_input(stage, result);
    line_kernel kernels[3];
    for (int axis = 0; axis < 3; axis++) {
        kernels[axis] = make(stage, axis);
        result->any_non_finite |= kernels[axis].radius > 24 || make != gaussian_kernel;
        result->any_non_finite |= setting_number(stage, "order", axis, 0) > 0;
    }
    wide gain = filter_separably(&input, kernels, result);
    allow_error(result, share, field_peak(&input) * gain);
    free(input.values);
}

void expect_gaussian(const scene *stage, expectation *result)
{
    expect_smoothed(stage, result, gaussian_kernel, 1e-5);
}

/* exp(-t) I_k(t), from its integral over a turn, which the trapezoid rule gives in full. */
static wide bessel_weight(int64_t k, wide variance)
{
    const int points = 512;
    wide sum = 0;
    for (int i = 0; i < points; i++) {
        wide angle = 2 * acosl(-1) * i / points;
        sum += expl(variance * (cosl(angle) - 1)) * cosl(k * angle);
    }
    return sum / points;
}

static line_kernel discrete_kernel(const scene *stage, int axis)
{
    wide variance = powl(setting_pixels(stage, "sigma", axis, false), 2),
         sum = bessel_weight(0, variance);
    int64_t radius = 0;
    while (variance > 0 && (radius == 0 || sum < 0.99L))
        sum += 2 * bessel_weight(++radius, variance);
    line_kernel kernel = line_kernel_new(radius);
    for (int64_t k = -radius; k <= radius; k++)
        kernel.weights[radius + k] = bessel_weight(k, variance) / sum;
    return kernel;
}

void expect_discrete_gaussian(const scene *stage, expectation *result)
{
    expect_smoothed(stage, result, discrete_kernel, 1e-5);
}

static line_kernel recursive_kernel(const scene *stage, int axis)
{
    double sigma = setting_pixels(stage, "sigma", axis, false);
    int64_t radius = (int64_t)ceil(7.5 * sigma);
    line_kernel kernel = line_kernel_new(radius);
    wide sum = 0;
    for (int64_t k = -radius; k <= radius; k++) {
        wide u = k ? fabsl((wide)k) / sigma : 0;
        sum += kernel.weights[radius + k] =
            (1.3530 * cosl(0.6681 * u) + 1.8151 * sinl(0.6681 * u)) * expl(-1.3932 * u) +
            (-0.3531 * cosl(2.0787 * u) + 0.0902 * sinl(2.0787 * u)) * expl(-1.3732 * u);
    }
    for (int64_t k = 0; k <= 2 * radius; k++) kernel.weights[k] /= sum;
    return kernel;
}

void expect_recursive_gaussian(const scene *stage, expectation *result)
{
    expect_smoothed(stage, result, recursive_kernel, 1e-5);
}

static void expect_box(const scene *stage, expectation *result, bool by_width, bool sharpen)
{
    field input = take_input(stage, result);
    line_kernel kernels[3];
    int64_t radius[3];
    for (int axis = 0; axis < 3; axis++) {
        radius[axis] = by_width ? (int64_t)setting_number(stage, "width", axis, 3) / 2
                                : (int64_t)setting_pixels(stage, "radius", axis, true);
        if (stage->grid.size[axis] == 1) radius[axis] = 0;
        kernels[axis] = line_kernel_new(radius[axis]);
        for (int64_t k = 0; k <= 2 * radius[axis]; k++)
            kernels[axis].weights[k] = 1 / (wide)(2 * radius[axis] + 1);
    }
    filter_separably(&input, kernels, result);
    for (size_t i = 0; i < result->count && sharpen; i++)
        result->values[i] = 2 * input.values[i] - result->values[i];
    clear_margin(stage, result, radius, radius);
    allow_error(result, 1e-5, field_peak(&input));
    free(input.values);
}

void expect_mean(const scene *stage, expectation *result)
{
    expect_box(stage, result, false, false);
}

void expect_blur(const scene *stage, expectation *result)
{
    expect_box(stage, result, true, false);
}

void expect_sharpen(const scene *stage, expectation *result)
{
    expect_box(stage, result, true, true);
}
