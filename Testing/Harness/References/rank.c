/* References for rank filters, which look at each window on its own. */
#include "Testing/Harness/References/field.h"

#include <stdlib.h>

/* Keeps those that lie on the right side of one of them, until that one is the result. */
static wide value_of_rank(wide *values, size_t count, size_t rank)
{
    for (;;) {
        wide trial = values[count / 2];
        size_t below = 0, equal = 0, kept = 0;
        for (size_t i = 0; i < count; i++) {
            int order = rising(&values[i], &trial);
            below += order < 0;
            equal += order == 0;
        }
        if (rank >= below && rank < below + equal) return trial;
        int side = rank < below ? -1 : 1;
        if (side > 0) rank -= below + equal;
        for (size_t i = 0; i < count; i++)
            if (rising(&values[i], &trial) == side) values[kept++] = values[i];
        count = kept;
    }
}

void expect_rank(const scene *stage, expectation *result)
{
    field input = take_input(stage, result);
    input.outside = round_to(stage->grid.type, input.outside);
    int64_t radius[3], at[4], offset[3];
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        radius[axis] = (int64_t)setting_pixels(stage, "radius", axis, true);
        count *= (size_t)(2 * radius[axis] + 1);
    }
    /* A median has no percentile among its settings. */
    double percentile = setting_number(stage, "percentile", 0, 50);
    if (percentile < 0) percentile += 100;
    size_t rank = percentile == 100 ? count - 1 : (size_t)((double)count * percentile / 100);
    wide *window = allocate(count, sizeof *window);
    for (size_t i = 0; i < result->count; i++) {
        int component = sample_place(input.info, i, at);
        wide *next = window;
        for (offset[2] = -radius[2]; offset[2] <= radius[2]; offset[2]++)
            for (offset[1] = -radius[1]; offset[1] <= radius[1]; offset[1]++)
                for (offset[0] = -radius[0]; offset[0] <= radius[0]; offset[0]++)
                    *next++ = field_at(&input, at, offset, component);
        result->values[i] = value_of_rank(window, count, rank);
    }
    free(window);
    free(input.values);
}
