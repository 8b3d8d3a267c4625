/* The ways in which a filter can be run, all of which must give the same result. */
#ifndef VP_TESTING_HARNESS_WAYS_H
#define VP_TESTING_HARNESS_WAYS_H

#include <voxpipe/voxpipe.h>

typedef struct way {
    const char *name;
    const char *devices;
    /* Further options of the context, as names and values. */
    const char *options[4][2];
    /* Whether it is also asked for regions, and to write into the caller's memory. */
    bool parts;
    /* NULL, or the option that each run sets to less than its images need. */
    const char *budget;
    /* Whether the default run gives it only a share of the cases; see takes_way(). */
    bool sampled;
} way;

/* The first is the one with which the others are compared, and every machine has it. */
extern const way ways[];
extern const int way_count;

bool way_uses_opencl(const way *how);

/* The way's context, which lasts at least until close_ways(); NULL if this machine lacks the way.
 * OpenCL does not survive a fork, so only a test may ask, and not add_tests(). */
vp_context *way_context(const way *how);
/* Frees the contexts that split or have a budget, so that what they have learnt of their devices
 * does not reach the next test. The others stay, as a GPU is slow to open. */
void close_ways(void);

/* Whether the lack of this way is a failure, as that of OpenCL is when CI is set. */
bool way_is_required(const way *how);

#endif
