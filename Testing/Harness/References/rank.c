/* References for rank filters, by sorting each window. */
#include "Testing/Harness/References/field.h"

#include <stdlib.h>

int rising(const void *first, const void *second)
{
    wide a = *(const wide *)first, b = *(const wide *)second;
    if (isnan(a) || isnan(b)) return !!isnan(a) - !!isnan(b);
    if (a == b) return !!signbit(b) - !!signbit(a);
    return a < b ? -1 : 1;
}

void expect_median(const scene *stage, expectation *result)
{
    field input = take_input(stage, result);
    input.outside = round_to(stage->grid.type, input.outside);
    int64_t radius[3], at[4], offset[3];
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        radius[axis] = (int64_t)setting_pixels(stage, "radius", axis, true);
        count *= (size_t)(2 * radius[axis] + 1);
    }
    wide *window = allocate(count, sizeof *window);
    for (size_t i = 0; i < result->count; i++) {
        int component = sample_place(input.info, i, at);
        wide *next = window;
        for (offset[2] = -radius[2]; offset[2] <= radius[2]; offset[2]++)
            for (offset[1] = -radius[1]; offset[1] <= radius[1]; offset[1]++)
                for (offset[0] = -radius[0]; offset[0] <= radius[0]; offset[0]++)
                    *next++ = field_at(&input, at, offset, component);
        qsort(window, count, sizeof *window, rising);
        result->values[i] = window[count / 2];
    }
    free(window);
    free(input.values);
}
