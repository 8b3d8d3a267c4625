/* What the references with a window and a border share, after SciPy's ndimage. */
#ifndef VP_TESTING_HARNESS_REFERENCES_FIELD_H
#define VP_TESTING_HARNESS_REFERENCES_FIELD_H

#include "Testing/Harness/reference.h"

typedef enum border { NEAREST, FIXED, REFLECT, MIRROR, WRAP } border;

/* An image that goes on for ever. */
typedef struct field {
    const vp_info *info;
    wide *values;
    border rule;
    wide outside; /* 0 unless the rule is FIXED */
} field;

/* weights[radius + k] is that of the pixel k further on. */
typedef struct line_kernel {
    int64_t radius;
    wide *weights;
} line_kernel;

border border_of(const scene *stage);

/* Takes the input from `result`, and leaves zeros there. The caller frees the field's values. */
field take_input(const scene *stage, expectation *result);
wide field_peak(const field *input);
/* The pixel that is seen at `place` on a line of `size`, or -1 for the constant. */
int64_t seen_at(border rule, int64_t place, int64_t size);
wide field_at(const field *input, const int64_t centre[4], const int64_t offset[3], int component);
/* Compares two `wide` values for qsort(), with -0 before +0 and NaN last. */
int rising(const void *first, const void *second);

line_kernel line_kernel_new(int64_t radius);
/* Applies the product of three kernels, frees them, and returns the sum of its weights' sizes.
 * The constant surrounds the input on all sides at once: so it is taken off first, and what it
 * would have become is put back. */
wide filter_separably(const field *input, line_kernel kernels[3], expectation *result);
line_kernel gaussian_kernel(const scene *stage, int axis);
/* For margin=zero, given how far the window reaches each way. */
void clear_margin(const scene *stage, expectation *result, const int64_t back[3],
                  const int64_t ahead[3]);

#endif
