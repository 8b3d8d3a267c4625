/* Running a case through the library, once. */
#ifndef VP_TESTING_HARNESS_RUN_H
#define VP_TESTING_HARNESS_RUN_H

#include "Testing/Harness/reference.h"
#include "Testing/Harness/ways.h"

typedef struct request {
    const way *how;
    const vp_region *region; /* NULL: the whole */
    /* With a filter between each input and the step, only what the step requests exists. */
    bool upstream;
    /* Unless NULL, the result goes by vp_output_into() to strided memory shaped like this. */
    const vp_info *into;
} request;

typedef struct outcome {
    picture image;
    number numbers[MAX_NUMBERS];
    int number_count;
    int64_t tiles; /* the step's counter */
    size_t budget; /* the bytes within which it ran, if the way has a budget */
} outcome;

/* Whether the case takes this way on this machine. The lack of a required way ends the test. */
bool takes_way(const test_case *recipe, const way *how);

/* Uses a new pipeline, so nothing is left from an earlier run. The caller frees the image.
 * A budget starts at a small share of the result, and doubles while the update fails for want of
 * memory. So the tiles are about the smallest that there can be. */
outcome run(const scene *stage, const request *asked);

/* Ends the test with a message that names the case and the request. */
void fail_case(const scene *stage, const request *asked, const char *format, ...) VP_PRINTF(3, 4);

#endif
