/* The values with which test images are filled. */
#ifndef VP_TESTING_HARNESS_CONTENT_H
#define VP_TESTING_HARNESS_CONTENT_H

#include "Testing/Harness/picture.h"

typedef enum content {
    CONTENT_NOISE,   /* up to a few hundred either side of 0 */
    CONTENT_EDGES,   /* flat blocks, at a scale of their own in each component and time point */
    CONTENT_TIES,    /* a handful of values, with both zeros */
    CONTENT_WIDE,    /* an integer type's whole range; floating-point values up to 1e12 */
    CONTENT_SPECIAL, /* noise with a few NaNs, infinities and denormals, or the type's two ends */
    CONTENT_BITS,    /* any bit pattern, and values at and beside which rounding changes */
    CONTENT_TINY,    /* denormals and the least normal numbers; for an integer type, near 0 */
    CONTENT_COUNT
} content;

extern const char *const content_names[CONTENT_COUNT];

/* Whether sums and squares of such values may overflow or underflow in the working precision.
 * Then no tolerance is promised for a computed result, though every way must still agree. */
bool content_is_extreme(content kind, vp_type type);

void fill(picture *image, content kind, uint64_t seed);
/* Makes `image` a copy of `model`, on the same grid, with some samples one step away. */
void fill_alike(picture *image, const picture *model, uint64_t seed);
/* Sets about a third of the samples to 0, as suits a mask or a kernel. */
void punch_holes(picture *image, uint64_t seed);

#endif
