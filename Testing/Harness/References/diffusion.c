/* References for the smoothing that keeps edges. */
#include "Testing/Harness/References/cursor.h"
#include "Testing/Harness/References/field.h"

#include <stdlib.h>

/* The last bits of a 64-bit integer, which a double drops, could give a gradient its direction. */
static void round_to_double(expectation *result)
{
    for (size_t i = 0; i < result->count; i++) result->values[i] = (double)result->values[i];
}

/* What flows into a pixel from the neighbour on one side. The conductance falls with the gradient
 * halfway between the two, whose other components are the mean of both pixels' own. */
static wide inflow(cursor here, int axis, int side, wide edge_scale, bool curvature)
{
    cursor there = moved(here, axis, side);
    wide across = (value_of(there) - value_of(here)) / here.info->spacing[axis];
    wide squared = across * across;
    for (int other = 0; other < 3; other++) {
        wide along = other == axis ? 0 : (slope(here, other) + slope(there, other)) / 2;
        squared += along * along;
    }
    if (isnan(squared)) return NAN;
    if (curvature) across /= sqrtl(squared + 1e-10L);
    return across * (edge_scale > 0 ? exp((double)(-squared / edge_scale)) : 0);
}

/* The gradient's length from one-sided differences, on the sides that a rise or fall comes from. */
static wide upwind_gradient(cursor here, bool rises)
{
    wide squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        for (int side = -1; side <= 1; side += 2) {
            wide step =
                (value_of(moved(here, axis, side)) - value_of(here)) / here.info->spacing[axis];
            if ((step > 0) == rises) squared += step * step;
        }
    }
    return sqrtl(squared);
}

/* One iteration on one time point. */
static void diffuse(const vp_info *volume, wide *values, wide time_step, wide conductance,
                    bool curvature)
{
    size_t count = sample_count(volume), components = (size_t)volume->components;
    wide *change = allocate(count, sizeof *change);
    for (size_t component = 0; component < components; component++) {
        wide energy = 0;
        for (size_t i = component; i < count; i += components) {
            wide squared = squared_gradient(cursor_at(volume, values, i));
            if (isfinite(squared)) energy += squared;
        }
        wide edge_scale = 2 * conductance * conductance * energy * components / count;
        for (size_t i = component; i < count; i += components) {
            cursor here = cursor_at(volume, values, i);
            for (int axis = 0; axis < 3; axis++)
                if (volume->size[axis] > 1)
                    change[i] += time_step * (inflow(here, axis, 1, edge_scale, curvature) +
                                              inflow(here, axis, -1, edge_scale, curvature));
            if (curvature && change[i] != 0) change[i] *= upwind_gradient(here, change[i] > 0);
        }
    }
    for (size_t i = 0; i < count; i++) values[i] += change[i];
    free(change);
}

/* The first iteration may leave NaN or an infinity beside an infinite pixel. Which of them decides
 * how far the damage spreads in the next, and so the mean gradient of that whole channel. */
static void open_infinite_channels(const vp_info *volume, expectation *result)
{
    size_t count = sample_count(volume), components = (size_t)volume->components;
    result->open = allocate(result->count, sizeof *result->open);
    for (size_t i = 0; i < result->count; i++)
        for (size_t k = i % components; k < count && isinf(result->values[i]); k += components)
            result->open[i / count * count + k] = true;
}

void expect_diffusion(const scene *stage, expectation *result)
{
    round_to_double(result);
    vp_info volume = stage->grid;
    volume.size[3] = 1;
    int dimensions = (volume.size[0] > 1) + (volume.size[1] > 1) + (volume.size[2] > 1);
    double stable = least_spacing(&volume) / (2 << dimensions);
    wide time_step = setting_number(stage, "time_step", 0, stable);
    wide conductance = setting_number(stage, "conductance", 0, 3);
    wide peak = peak_of(result->values, result->count);
    int iterations = (int)setting_number(stage, "iterations", 0, 5);
    if (iterations > 1) open_infinite_channels(&volume, result);
    for (int done = 0; done < iterations; done++)
        for (size_t first = 0; first < result->count; first += sample_count(&volume))
            diffuse(&volume, result->values + first, time_step, conductance,
                    setting_is(stage, "method", "curvature"));
    result->any_non_finite = true;
    allow_error(result, 1e-4, peak);
}

/* The Laplacian, less the second derivative along the gradient. */
static wide curvature_speed(cursor here)
{
    wide squared = squared_gradient(here), speed = 0;
    if (squared < 1e-9L) return 0;
    for (int axis = 0; axis < 3; axis++)
        for (int other = 0; other < 3; other++)
            speed += ((axis == other) - slope(here, axis) * slope(here, other) / squared) *
                     bend(here, axis, other);
    return speed;
}

void expect_curvature_flow(const scene *stage, expectation *result)
{
    round_to_double(result);
    wide time_step = setting_number(stage, "time_step", 0, 0.05);
    wide peak = peak_of(result->values, result->count);
    wide *speed = allocate(result->count, sizeof *speed);
    for (int left = (int)setting_number(stage, "iterations", 0, 5); left > 0; left--) {
        for (size_t i = 0; i < result->count; i++)
            speed[i] = curvature_speed(cursor_at(&stage->grid, result->values, i));
        for (size_t i = 0; i < result->count; i++) result->values[i] += time_step * speed[i];
    }
    free(speed);
    result->any_non_finite = true;
    allow_error(result, 1e-4, peak);
}

static wide bilateral_mean(cursor here, const double sigma[3], wide range)
{
    int radius[3];
    for (int axis = 0; axis < 3; axis++) radius[axis] = (int)ceil(2.5 * sigma[axis] - 1e-9);
    wide sum = 0, total = 0;
    for (int z = -radius[2]; z <= radius[2]; z++) {
        for (int y = -radius[1]; y <= radius[1]; y++) {
            for (int x = -radius[0]; x <= radius[0]; x++) {
                cursor there = here;
                double squared = 0;
                for (int axis = 0; axis < 3; axis++) {
                    int offset = (const int[]){x, y, z}[axis];
                    there.at[axis] =
                        seen_at(NEAREST, here.at[axis] + offset, here.info->size[axis]);
                    if (offset) squared += offset * offset / (sigma[axis] * sigma[axis]);
                }
                double apart = (double)((value_of(there) - value_of(here)) / range);
                if (!(fabs(apart) < 4)) continue;
                wide weight = exp(-(squared + apart * apart) / 2);
                sum += weight * value_of(there);
                total += weight;
            }
        }
    }
    return isfinite(value_of(here)) ? sum / total : value_of(here);
}

void expect_bilateral(const scene *stage, expectation *result)
{
    double sigma[3];
    for (int axis = 0; axis < 3; axis++) sigma[axis] = setting_pixels(stage, "sigma", axis, false);
    wide *input = result->values, range = setting_number(stage, "range_sigma", 0, 0);
    result->values = allocate(result->count, sizeof *input);
    for (size_t i = 0; i < result->count; i++)
        result->values[i] = bilateral_mean(cursor_at(&stage->grid, input, i), sigma, range);
    wide peak = peak_of(input, result->count);
    allow_error(result, 1e-5, peak);
    /* Each weight may be 0.3% off. */
    result->tolerance += 3e-3 * fminl(2 * range, peak);
    free(input);
}
