/* References for convolution and the Fourier transform, as plain sums. */
#include "Testing/Harness/References/field.h"

#include <stdlib.h>

void expect_convolve(const scene *stage, expectation *result)
{
    field input = take_input(stage, result);
    const picture *kernel = &stage->second;
    int64_t back[3], ahead[3], at[4], offset[4];
    for (int axis = 0; axis < 3; axis++) {
        ahead[axis] = kernel->info.size[axis] / 2;
        back[axis] = kernel->info.size[axis] - 1 - ahead[axis];
    }
    wide gain = 0;
    for (size_t k = 0; k < kernel->count; k++) {
        wide weight = picture_at(kernel, k);
        gain += fabsl(weight);
        sample_place(&kernel->info, k, offset);
        for (int axis = 0; axis < 3; axis++) offset[axis] = ahead[axis] - offset[axis];
        for (size_t i = 0; i < result->count && weight != 0; i++) {
            int component = sample_place(input.info, i, at);
            result->values[i] += weight * field_at(&input, at, offset, component);
        }
    }
    clear_margin(stage, result, back, ahead);
    allow_error(result, 1e-5, field_peak(&input) * gain);
    free(input.values);
}

/* The least size from `size` on with no prime factor above 5. */
static int64_t smooth_size(int64_t size)
{
    for (;; size++) {
        int64_t rest = size;
        for (int prime = 2; prime <= 5; prime++)
            while (rest % prime == 0) rest /= prime;
        if (rest == 1) return size;
    }
}

/* A convolution with `direction` 1, and a correlation with -1. */
static wide weighed_sum(const field *image, size_t index, const picture *kernel, int direction)
{
    int64_t at[4], offset[4];
    int component = sample_place(image->info, index, at);
    wide sum = 0;
    for (size_t k = 0; k < kernel->count; k++) {
        sample_place(&kernel->info, k, offset);
        for (int axis = 0; axis < 3; axis++)
            offset[axis] = direction * (kernel->info.size[axis] / 2 - offset[axis]);
        sum += picture_at(kernel, k) * field_at(image, at, offset, component);
    }
    return sum;
}

void expect_richardson_lucy(const scene *stage, expectation *result)
{
    field input = take_input(stage, result);
    const picture *kernel = &stage->second;
    vp_info padded = stage->grid;
    int64_t before[3], back[3], at[4];
    for (int axis = 0; axis < 3; axis++) {
        padded.size[axis] = smooth_size(padded.size[axis] + kernel->info.size[axis] / 2 * 2);
        before[axis] = (padded.size[axis] - stage->grid.size[axis]) / 2;
        back[axis] = -before[axis];
    }
    size_t count = sample_count(&padded);
    wide *observed = allocate(count, sizeof *observed);
    field estimate = {&padded, allocate(count, sizeof(wide)), WRAP};
    field ratio = {&padded, allocate(count, sizeof(wide)), WRAP};
    for (size_t i = 0; i < count; i++) {
        int component = sample_place(&padded, i, at);
        estimate.values[i] = observed[i] = field_at(&input, at, back, component);
    }
    for (int left = (int)setting_number(stage, "iterations", 0, 0); left > 0; left--) {
        for (size_t i = 0; i < count; i++) {
            wide blurred = weighed_sum(&estimate, i, kernel, 1);
            ratio.values[i] = blurred < 1e-5 ? 0 : observed[i] / blurred;
        }
        for (size_t i = 0; i < count; i++) estimate.values[i] *= weighed_sum(&ratio, i, kernel, -1);
    }
    for (size_t i = 0; i < result->count; i++) {
        int component = sample_place(input.info, i, at);
        result->values[i] = field_at(&estimate, at, before, component);
    }
    allow_error(result, 1e-4, field_peak(&input));
    free(input.values);
    free(observed);
    free(estimate.values);
    free(ratio.values);
}

/* Transforms each line of `length` pixels that are `step` apart, by the defining sum. */
static void transform_lines(expectation *result, size_t length, size_t step, int sign)
{
    wide *turns = allocate(2 * length, sizeof *turns), *from = result->values;
    wide *to = allocate(result->count, sizeof *to), scale = sign > 0 ? 1 / (wide)length : 1;
    for (size_t k = 0; k < length; k++) {
        wide angle = sign * 2 * M_PIl * (wide)k / (wide)length;
        turns[2 * k] = cosl(angle) * scale;
        turns[2 * k + 1] = sinl(angle) * scale;
    }
    for (size_t pixel = 0; pixel < result->count / 2 && length > 0; pixel++) {
        size_t frequency = pixel / step % length, first = pixel - frequency * step;
        for (size_t k = 0; k < length; k++) {
            const wide *sample = from + 2 * (first + k * step);
            const wide *turn = turns + 2 * (k * frequency % length);
            to[2 * pixel] += sample[0] * turn[0] - sample[1] * turn[1];
            to[2 * pixel + 1] += sample[0] * turn[1] + sample[1] * turn[0];
        }
    }
    result->values = to;
    free(from);
    free(turns);
}

static void expect_transform(const scene *stage, expectation *result, int sign)
{
    const int64_t *size = stage->grid.size;
    size_t given = (size_t)stage->grid.components, step = 1;
    result->info.components = 2;
    result->count = sample_count(&result->info);
    free(result->values);
    result->values = allocate(result->count, sizeof *result->values);
    for (size_t i = 0; i < stage->input.count; i++) {
        wide value = picture_at(&stage->input, i);
        result->values[i / given * 2 + i % given] = isfinite(value) ? value : NAN;
    }
    for (int axis = 0; axis < 3; step *= (size_t)size[axis++])
        transform_lines(result, (size_t)size[axis], step, sign);
    allow_error(result, 2e-6, 0);
}

void expect_fft(const scene *stage, expectation *result)
{
    expect_transform(stage, result, -1);
}

void expect_ifft(const scene *stage, expectation *result)
{
    expect_transform(stage, result, 1);
}
