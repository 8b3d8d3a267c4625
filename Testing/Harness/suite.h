/* The parts of the filter suite, and the choice of which of their rows to run. */
#ifndef VP_TESTING_HARNESS_SUITE_H
#define VP_TESTING_HARNESS_SUITE_H

#include "Testing/support.h"

/* Adds one row of a loop test, if the chosen filter and shard include it. Returns whether so. */
bool add_row(TCase *tests, const TTest *test, int row, const char *filter);

void add_combinations(TCase *tests);
void add_large_cases(TCase *tests);
void add_split_cases(TCase *tests);
void add_rounding_tests(TCase *tests);
void add_median_proofs(TCase *tests);
void add_statistical_tests(TCase *tests);
void add_refusals(TCase *tests);

#endif
