/* Sums up an update in a number. Nothing here asserts, so threads and children may use it. */
#ifndef VP_TESTING_RUNS_OUTCOME_H
#define VP_TESTING_RUNS_OUTCOME_H

#include "Testing/Core/fixture.h"

/* A hash of the pixels; 0 on failure, which vp_last_error() explains. */
uint64_t image_hash(vp_image *image);
/* The same for the result of an update. */
uint64_t update_hash(vp_filter *filter);
/* The same for the last of the steps, in a pipeline of their own. Unless `input` is NULL they can
 * name it as @in. */
uint64_t steps_hash(vp_context *where, vp_image *input, const char *format, ...) VP_PRINTF(3, 4);

/* The entries of a folder, such as /proc/self/task. */
int entries_in(const char *folder);
/* Runs a program from the PATH, with its output going to a file; gives its wait status, or -1. */
int run_program(const char *output, char *const arguments[]);

#endif
