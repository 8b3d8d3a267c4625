/* References for derivatives and edges. */
#include "Testing/Harness/References/cursor.h"

#include <stdlib.h>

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
