/* References for linear smoothing. */
#include "Testing/Harness/References/field.h"

#include <stdlib.h>

void expect_gaussian(const scene *stage, expectation *result)
{
    field input = take_input(stage, result);
    line_kernel kernels[3];
    for (int axis = 0; axis < 3; axis++) {
        kernels[axis] = gaussian_kernel(stage, axis);
        result->any_non_finite |= setting_number(stage, "order", axis, 0) > 0;
    }
    wide gain = filter_separably(&input, kernels, result);
    allow_error(result, 1e-5, field_peak(&input) * gain);
    free(input.values);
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
