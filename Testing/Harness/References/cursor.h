/* Differences between neighbours, after ITK. */
#ifndef VP_TESTING_HARNESS_REFERENCES_CURSOR_H
#define VP_TESTING_HARNESS_REFERENCES_CURSOR_H

#include "Testing/Harness/reference.h"

/* A sample of an image, from which to step to others. */
typedef struct cursor {
    const vp_info *info;
    const wide *values;
    int64_t at[4];
    int component;
} cursor;

static inline cursor cursor_at(const vp_info *info, const wide *values, size_t index)
{
    cursor here = {info, values};
    here.component = sample_place(info, index, here.at);
    return here;
}

/* A step over the edge stays at the edge. */
static inline cursor moved(cursor here, int axis, int step)
{
    int64_t place = here.at[axis] + step;
    if (place >= 0 && place < here.info->size[axis]) here.at[axis] = place;
    return here;
}

static inline wide value_of(cursor here)
{
    return here.values[sample_index(here.info, here.at) + (size_t)here.component];
}

/* The central difference; an axis of size 1 has none. */
static inline wide slope(cursor here, int axis)
{
    if (here.info->size[axis] == 1) return 0;
    return (value_of(moved(here, axis, 1)) - value_of(moved(here, axis, -1))) /
           (2 * here.info->spacing[axis]);
}

/* The second derivative along two axes, or twice along one. */
static inline wide bend(cursor here, int axis, int other)
{
    cursor before = moved(here, axis, -1), after = moved(here, axis, 1);
    wide spacing = here.info->spacing[axis];
    if (axis != other) return (slope(after, other) - slope(before, other)) / (2 * spacing);
    return (value_of(after) - 2 * value_of(here) + value_of(before)) / (spacing * spacing);
}

static inline wide squared_gradient(cursor here)
{
    wide sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        wide along = slope(here, axis);
        sum += along * along;
    }
    return sum;
}

static inline double least_spacing(const vp_info *info)
{
    double least = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (info->size[axis] > 1) least = fmin(least, info->spacing[axis]);
    return least;
}

#endif
