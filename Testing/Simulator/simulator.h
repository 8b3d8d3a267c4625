/* What the files of the suite share. */
#ifndef VP_TESTING_SIMULATOR_SIMULATOR_H
#define VP_TESTING_SIMULATOR_SIMULATOR_H

#include "Testing/support.h"

extern enum device { CHECKED, SMALL, PLAIN } device;
/* Each test has a new one, on the simulated device. */
extern vp_context *simulator;

/* Oclgrind reads past its own record of an image, and so takes a texel for undefined by chance. A
 * test with images calls this before its first update, and keeps the other checks. */
void allow_undefined_values(void);

/* raw.c */
void add_raw_tests(TCase *tests);

#endif
