/* References for morphology, which visit every pixel of the shape. */
#include "Testing/Harness/References/field.h"

#include <stdlib.h>
#include <string.h>

typedef struct element {
    int64_t radius[3], (*offsets)[3];
    size_t count;
} element;

static bool is_in_shape(const scene *stage, const int64_t radius[3], const int64_t d[3])
{
    if (setting_is(stage, "shape", "box")) return true;
    if (setting_is(stage, "shape", "cross")) return !d[0] + !d[1] + !d[2] >= 2;
    /* The ellipsoid whose axes are 2 * radius + 1 long, in whole numbers. */
    int64_t a = 2 * radius[0] + 1, b = 2 * radius[1] + 1, c = 2 * radius[2] + 1;
    int64_t x = 2 * d[0] * b * c, y = 2 * d[1] * a * c, z = 2 * d[2] * a * b;
    return x * x + y * y + z * z <= a * b * c * a * b * c;
}

static element element_of(const scene *stage)
{
    element shape = {0};
    int64_t *radius = shape.radius, d[3];
    size_t box = 1;
    for (int axis = 0; axis < 3; axis++) {
        radius[axis] = (int64_t)setting_pixels(stage, "radius", axis, true);
        box *= (size_t)(2 * radius[axis] + 1);
    }
    shape.offsets = allocate(box, sizeof *shape.offsets);
    for (d[2] = -radius[2]; d[2] <= radius[2]; d[2]++)
        for (d[1] = -radius[1]; d[1] <= radius[1]; d[1]++)
            for (d[0] = -radius[0]; d[0] <= radius[0]; d[0]++)
                if (is_in_shape(stage, radius, d))
                    memcpy(shape.offsets[shape.count++], d, sizeof d);
    return shape;
}

static const wide *ordered_values;

static int by_value(const void *a, const void *b)
{
    return rising(&ordered_values[*(const size_t *)a], &ordered_values[*(const size_t *)b]);
}

/* The index of each of the shape's offsets on a grid, from that of its centre. */
static ptrdiff_t *steps_on(const vp_info *grid, const element *shape)
{
    ptrdiff_t *steps = allocate(shape->count, sizeof *steps);
    for (size_t k = 0; k < shape->count; k++) {
        const int64_t *d = shape->offsets[k];
        steps[k] = ((d[2] * grid->size[1] + d[1]) * grid->size[0] + d[0]) * grid->components;
    }
    return steps;
}

static bool is_in_image(const vp_info *grid, const int64_t at[4], const int64_t d[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] + d[axis] < 0 || at[axis] + d[axis] >= grid->size[axis]) return false;
    return true;
}

/* Every sample offers itself to each place of the shape that covers it, outside the image too, and
 * a place keeps the greatest or the least offer. A sample's result is what its own place has kept
 * or, `twice`, the opposite extreme of what all those places have, or without the safe border those
 * in the image. */
static void apply(const scene *stage, expectation *result, bool greatest, bool twice)
{
    element shape = element_of(stage);
    field input = take_input(stage, result);
    size_t count = result->count, *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) order[i] = i;
    ordered_values = input.values;
    qsort(order, count, sizeof *order, by_value);

    vp_info padded = stage->grid;
    size_t places = (size_t)(padded.size[3] * padded.components);
    for (int axis = 0; axis < 3; axis++)
        places *= (size_t)(padded.size[axis] += 2 * shape.radius[axis]);
    size_t *kept = allocate(places, sizeof *kept);
    ptrdiff_t *steps = steps_on(&padded, &shape);
    const bool is_safe = !twice || !setting_is(stage, "safe_border", "false");
    for (int pass = 0; pass < 2; pass++) {
        /* Later offers are stronger, and so replace the earlier. */
        for (size_t strength = 0; strength < count; strength++) {
            size_t i = order[greatest ? strength : count - 1 - strength];
            int64_t at[4];
            int component = sample_place(input.info, i, at);
            const int64_t *by = shape.radius;
            const int64_t moved[4] = {at[0] + by[0], at[1] + by[1], at[2] + by[2], at[3]};
            size_t *centre = kept + sample_index(&padded, moved) + component, found = *centre;
            for (size_t k = 0; k < shape.count && pass == 0; k++) centre[steps[k]] = strength;
            for (size_t k = 0; k < shape.count && pass == 1 && twice; k++)
                if (centre[steps[k]] < found &&
                    (is_safe || is_in_image(input.info, at, shape.offsets[k])))
                    found = centre[steps[k]];
            if (pass == 1)
                result->values[i] = input.values[order[greatest ? found : count - 1 - found]];
        }
    }
    free(steps);
    free(kept);
    free(order);
    free(input.values);
    free(shape.offsets);
}

void expect_dilate(const scene *stage, expectation *result)
{
    apply(stage, result, true, false);
}

void expect_erode(const scene *stage, expectation *result)
{
    apply(stage, result, false, false);
}

void expect_opening(const scene *stage, expectation *result)
{
    apply(stage, result, false, true);
}

void expect_closing(const scene *stage, expectation *result)
{
    apply(stage, result, true, true);
}

void expect_tophat(const scene *stage, expectation *result)
{
    expect_opening(stage, result);
    vp_type type = stage->grid.type;
    for (size_t i = 0; i < result->count; i++) {
        wide input = load_sample(type, stage->input.samples, i), opened = result->values[i];
        if (input == opened)
            result->values[i] = 0;
        else if (type == VP_I64 || type == VP_U64)
            result->values[i] = round_to(type, input - opened);
        else if (result->work == VP_F32)
            result->values[i] = (float)input - (float)opened;
        else
            result->values[i] = (double)input - (double)opened;
    }
}
