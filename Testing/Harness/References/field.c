/* Images with a border, and separable kernels over them. */
#include "Testing/Harness/References/field.h"

#include "Testing/support.h"

#include <stdlib.h>

border border_of(const scene *stage)
{
    static const char *const names[] = {"nearest", "constant", "reflect", "mirror", "wrap"};
    for (int rule = 0; rule < ROWS(names); rule++)
        if (setting_is(stage, "border", names[rule])) return (border)rule;
    return NEAREST;
}

field take_input(const scene *stage, expectation *result)
{
    field input = {&stage->grid, result->values, border_of(stage)};
    result->values = allocate(result->count, sizeof *result->values);
    if (input.rule == FIXED) input.outside = setting_number(stage, "border_value", 0, 0);
    return input;
}

wide field_peak(const field *input)
{
    return fmaxl(peak_of(input->values, sample_count(input->info)), fabsl(input->outside));
}

int64_t seen_at(border rule, int64_t place, int64_t size)
{
    while (place < 0 || place >= size) {
        bool before = place < 0;
        if (rule == FIXED) return -1;
        if (rule == NEAREST || size == 1) return before ? 0 : size - 1;
        if (rule == WRAP) place += before ? size : -size;
        if (rule == REFLECT) place = before ? -1 - place : 2 * size - 1 - place;
        if (rule == MIRROR) place = before ? -place : 2 * size - 2 - place;
    }
    return place;
}

wide field_at(const field *input, const int64_t centre[4], const int64_t offset[3], int component)
{
    int64_t at[4] = {[3] = centre[3]};
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = seen_at(input->rule, centre[axis] + offset[axis], input->info->size[axis]);
        if (at[axis] < 0) return input->outside;
    }
    return input->values[sample_index(input->info, at) + (size_t)component];
}

int rising(const void *first, const void *second)
{
    wide a = *(const wide *)first, b = *(const wide *)second;
    if (isnan(a) || isnan(b)) return !!isnan(a) - !!isnan(b);
    if (a == b) return !!signbit(b) - !!signbit(a);
    return a < b ? -1 : 1;
}

line_kernel line_kernel_new(int64_t radius)
{
    return (line_kernel){radius, allocate((size_t)(2 * radius + 1), sizeof(wide))};
}

/* Filters in place along one axis, with 0 for the constant border. */
static void filter_lines(const field *image, int axis, const line_kernel *kernel)
{
    int64_t size = image->info->size[axis], next[4] = {0};
    next[axis] = 1;
    size_t step = sample_index(image->info, next), span = step * (size_t)size;
    size_t lines = sample_count(image->info) / (size_t)size;
    wide *padded = allocate((size_t)(size + 2 * kernel->radius), sizeof *padded);
    for (size_t n = 0; n < lines; n++) {
        wide *line = image->values + n / step * span + n % step;
        for (int64_t i = 0; i < size + 2 * kernel->radius; i++) {
            int64_t seen = seen_at(image->rule, i - kernel->radius, size);
            padded[i] = seen < 0 ? 0 : line[(size_t)seen * step];
        }
        for (int64_t i = 0; i < size; i++) {
            wide sum = 0;
            for (int64_t k = 0; k <= 2 * kernel->radius; k++)
                sum += kernel->weights[k] * padded[i + k];
            line[(size_t)i * step] = sum;
        }
    }
    free(padded);
}

wide filter_separably(const field *input, line_kernel kernels[3], expectation *result)
{
    field image = *input;
    image.values = result->values;
    for (size_t i = 0; i < result->count; i++) image.values[i] = input->values[i] - input->outside;
    wide flat = input->outside, gain = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (kernels[axis].radius > 0) filter_lines(&image, axis, &kernels[axis]);
        wide sum = 0, sizes = 0;
        for (int64_t k = 0; k <= 2 * kernels[axis].radius; k++) {
            sum += kernels[axis].weights[k];
            sizes += fabsl(kernels[axis].weights[k]);
        }
        flat *= sum;
        gain *= sizes;
        free(kernels[axis].weights);
    }
    for (size_t i = 0; i < result->count; i++) image.values[i] += flat;
    return gain;
}

/* The derivative of exp(-x^2 / 2 variance) over that function itself, by Leibniz's rule. */
static wide derivative_factor(int order, wide x, wide variance)
{
    wide previous = 0, current = 1;
    for (int n = 0; n < order; n++) {
        wide next = -(x * current + n * previous) / variance;
        previous = current;
        current = next;
    }
    return current;
}

line_kernel gaussian_kernel(const scene *stage, int axis)
{
    double sigma = setting_pixels(stage, "sigma", axis, false);
    int order = (int)setting_number(stage, "order", axis, 0);
    int64_t radius = (int64_t)(setting_number(stage, "truncate", 0, 4) * sigma + 0.5);
    line_kernel kernel = line_kernel_new(radius);
    kernel.weights[0] = 1;
    if (radius == 0) return kernel;

    wide variance = (wide)sigma * sigma, area = 0, excess = 0;
    wide *bell = kernel.weights + radius;
    for (int64_t k = -radius; k <= radius; k++) area += bell[k] = expl(-k * k / (2 * variance));
    for (int64_t k = -radius; k <= radius && order == 2; k++)
        excess += derivative_factor(order, k, variance) * bell[k] / area;
    /* In a convolution the pixel k further on meets the function at -k. */
    for (int64_t k = -radius; k <= radius; k++)
        bell[k] *= (derivative_factor(order, -k, variance) - excess) / area /
                   powl(stage->grid.spacing[axis], order);
    return kernel;
}

void clear_margin(const scene *stage, expectation *result, const int64_t back[3],
                  const int64_t ahead[3])
{
    if (!setting_is(stage, "margin", "zero")) return;
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4];
        sample_place(&stage->grid, i, at);
        for (int axis = 0; axis < 3; axis++)
            if (at[axis] < back[axis] || at[axis] + ahead[axis] >= stage->grid.size[axis])
                result->values[i] = 0;
    }
}
