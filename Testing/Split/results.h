/* Comparisons of the fixture's results with those of a plain run. */
#ifndef VP_TESTING_SPLIT_RESULTS_H
#define VP_TESTING_SPLIT_RESULTS_H

#include "Testing/Core/fixture.h"

/* Updates each step of `text` on its own and keeps it, so that nothing is fused,
 * on one CPU thread and without a budget. "@in" is the fixture's ramp. The caller frees it. */
vp_pipeline *run_plainly(const char *text);

/* Asserts that `image` has the bits of the last step of run_plainly(text). */
void assert_plain_result(vp_image *image, const char *text);

#endif
