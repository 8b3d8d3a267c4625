/* What the targets for texts and for filters' own files share. They have the whole library. */
#ifndef VP_TESTING_FUZZ_STEPS_H
#define VP_TESTING_FUZZ_STEPS_H

#include "Testing/Fuzz/fuzz.h"

/* On the CPU and one thread, with little memory. */
vp_pipeline *new_pipeline(void);

/* A failure must have a reason. Gives whether there was none. */
bool succeeds(vp_status status);

/* Updates the last filter. With `is_finite`, its result is f32 and must have no NaN or infinity. */
void run_steps(const char *steps, bool is_finite);

#endif
