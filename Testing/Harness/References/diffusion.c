/* References for the smoothing that keeps edges. */
#include "Testing/Harness/References/cursor.h"

#include <stdlib.h>

/* What flows into a pixel from the neighbour on one side. The conductance falls with the gradient
 * halfway between the two, whose other components are the mean of both pixels' own. */
static wide inflow(cursor here, int axis, int side, wide edge_scale)
{
    cursor there = moved(here, axis, side);
    wide across = (value_of(there) - value_of(here)) / here.info->spacing[axis];
    wide squared = across * across;
    for (int other = 0; other < 3; other++) {
        wide along = other == axis ? 0 : (slope(here, other) + slope(there, other)) / 2;
        squared += along * along;
    }
    if (isnan(squared)) return NAN;
    return across * (edge_scale > 0 ? exp((double)(-squared / edge_scale)) : 0);
}

/* One iteration on one time point. */
static void diffuse(const vp_info *volume, wide *values, wide time_step, wide conductance)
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
                    change[i] += time_step * (inflow(here, axis, 1, edge_scale) +
                                              inflow(here, axis, -1, edge_scale));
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
            diffuse(&volume, result->values + first, time_step, conductance);
    result->any_non_finite = true;
    allow_error(result, 1e-4, peak);
}
