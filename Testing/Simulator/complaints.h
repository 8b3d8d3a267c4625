/* What Oclgrind prints, but for the races that kernels have by design. */
#ifndef VP_TESTING_SIMULATOR_COMPLAINTS_H
#define VP_TESTING_SIMULATOR_COMPLAINTS_H

#include <stdbool.h>

/* Takes over the standard error. False if it cannot. */
bool collect_complaints(void);
/* Those since the last call: one for each line of a kernel. It lasts until the next call. */
const char *new_complaints(void);
/* Prints the allowed races that have not been seen, and returns how many there are. */
int report_unseen_races(void);

#endif
