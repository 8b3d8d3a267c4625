/* The verdict on a case. */
#ifndef VP_TESTING_HARNESS_JUDGE_H
#define VP_TESTING_HARNESS_JUDGE_H

#include "Testing/Harness/case.h"

/* Ends the test unless the first way matches the reference, and every other way, region and
 * destination matches the first way. */
void check_scene(const scene *stage);
void check_case(const test_case *recipe);

#endif
