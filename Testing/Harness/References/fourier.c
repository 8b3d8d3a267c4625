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
