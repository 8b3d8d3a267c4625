/* References for derivatives and edges. */
#include "Testing/Harness/References/cursor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

reference expect_gaussian;

void expect_gradient_magnitude(const scene *stage, expectation *result)
{
    wide *input = result->values;
    result->values = allocate(result->count, sizeof *input);
    for (size_t i = 0; i < result->count; i++)
        result->values[i] = sqrtl(squared_gradient(cursor_at(&stage->grid, input, i)));
    allow_error(result, 1e-5, peak_of(input, result->count) / least_spacing(&stage->grid));
    free(input);
}

void expect_laplacian(const scene *stage, expectation *result)
{
    wide *input = result->values, finest = least_spacing(&stage->grid);
    result->values = allocate(result->count, sizeof *input);
    for (size_t i = 0; i < result->count; i++) {
        cursor here = cursor_at(&stage->grid, input, i);
        for (int axis = 0; axis < 3; axis++) {
            wide spacing = stage->grid.spacing[axis];
            wide around = value_of(moved(here, axis, 1)) + value_of(moved(here, axis, -1));
            if (stage->grid.size[axis] > 1)
                result->values[i] += (around - 2 * input[i]) / (spacing * spacing);
        }
    }
    allow_error(result, 1e-5, peak_of(input, result->count) / (finest * finest));
    result->any_non_finite = true;
    free(input);
}

/* Lists the axes that are longer than 1, and returns how many there are. */
static int long_axes(const vp_info *grid, int axes[3])
{
    int count = 0;
    for (int axis = 0; axis < 3; axis++)
        if (grid->size[axis] > 1) axes[count++] = axis;
    return count;
}

void expect_gradient(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    int axes[3] = {0}, count = long_axes(grid, axes), each = count ? count : 1;
    /* The harness turns its grids about z, so an image with only one of x and y is oblique. */
    bool turned = grid->size[0] > 1 && grid->size[1] > 1;
    wide *input = result->values;
    result->values = allocate(result->count * (size_t)each, sizeof *input);
    for (size_t i = 0; i < result->count; i++) {
        wide *vector = result->values + i * (size_t)each;
        for (int row = 0; row < each; row++)
            for (int k = 0; k < each; k++)
                vector[row] += (turned ? grid->direction[3 * axes[row] + axes[k]] : row == k) *
                               slope(cursor_at(grid, input, i), axes[k]);
        if (count == 0) vector[0] = 0 * input[i];
    }
    wide peak = peak_of(input, result->count);
    result->count *= (size_t)each;
    result->info.components *= each;
    result->any_non_finite = true;
    allow_error(result, 1e-5, peak / least_spacing(grid));
    free(input);
}

void expect_sobel(const scene *stage, expectation *result)
{
    /* By the dimensions, and by the number of other axes along which a difference is off centre. */
    static const int weights[4][3] = {{0}, {1}, {2, 1}, {6, 3, 1}};
    int axes[3] = {0}, count = long_axes(&stage->grid, axes), window = (int)pow(3, count);
    wide *input = result->values;
    result->values = allocate(result->count, sizeof *input);
    for (size_t i = 0; i < result->count; i++) {
        wide sums[3] = {0};
        for (int cell = 0; cell < window; cell++) {
            int steps[3] = {0}, moves = 0;
            cursor there = cursor_at(&stage->grid, input, i);
            for (int k = 0, rest = cell; k < count; k++, rest /= 3) {
                steps[k] = rest % 3 - 1;
                moves += steps[k] != 0;
                there = moved(there, axes[k], steps[k]);
            }
            for (int k = 0; k < count; k++)
                if (steps[k]) sums[k] += steps[k] * weights[count][moves - 1] * value_of(there);
        }
        result->values[i] = sqrtl(sums[0] * sums[0] + sums[1] * sums[1] + sums[2] * sums[2]);
    }
    result->any_non_finite = true;
    allow_error(result, 1e-5, peak_of(input, result->count));
    free(input);
}

/* Adds `factor` times a Gaussian of the input. `settings` come before the step's own. */
static void add_gaussian(const scene *stage, const char *settings, wide factor, expectation *result)
{
    scene changed = *stage;
    snprintf(changed.step, sizeof changed.step, "gaussian %.100s %.140s", settings, stage->step);
    expectation term = {result->info, result->work, result->count,
                        allocate(result->count, sizeof(wide))};
    for (size_t i = 0; i < term.count; i++) term.values[i] = picture_at(&stage->input, i);
    expect_gaussian(&changed, &term);
    for (size_t i = 0; i < term.count; i++) result->values[i] += factor * term.values[i];
    result->tolerance += fmaxl(1, fabsl(factor)) * term.tolerance;
    result->any_non_finite = true;
    expectation_free(&term);
}

void expect_unsharp(const scene *stage, expectation *result)
{
    wide amount = setting_number(stage, "amount", 0, 0.5);
    for (size_t i = 0; i < result->count; i++) result->values[i] *= 1 + amount;
    add_gaussian(stage, "", -amount, result);
}

void expect_gaussian_laplace(const scene *stage, expectation *result)
{
    static const char *const orders[] = {"order=2,0,0", "order=0,2,0", "order=0,0,2"};
    memset(result->values, 0, result->count * sizeof *result->values);
    for (int axis = 0; axis < 3; axis++)
        if (setting_pixels(stage, "sigma", axis, false) > 0)
            add_gaussian(stage, orders[axis], 1, result);
}

void expect_dog(const scene *stage, expectation *result)
{
    char second[100];
    snprintf(second, sizeof second, "sigma%s", strstr(stage->step, "sigma2=") + strlen("sigma2"));
    memset(result->values, 0, result->count * sizeof *result->values);
    add_gaussian(stage, "", 1, result);
    add_gaussian(stage, second, -1, result);
}
