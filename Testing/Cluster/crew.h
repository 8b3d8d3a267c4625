/* Ranks as threads, each with a context of its own. Their exchange has no buffer, so an order of
 * messages that could deadlock under MPI does so here. */
#ifndef VP_TESTING_CLUSTER_CREW_H
#define VP_TESTING_CLUSTER_CREW_H

#include "Testing/support.h"

enum { MOST_RANKS = 8, TEXT_BYTES = 1 << 15 };

typedef struct member {
    /* To give; NULL takes the first member's. */
    const char *steps, *memory, *devices;
    bool cancels; /* at its first progress */

    vp_status status;
    char said[TEXT_BYTES]; /* its measurements to the last bit, or its error */
    size_t received_bytes;
    int64_t peak_bytes;
    int64_t executions, tiles; /* of the first step */
    int alerts;
} member;

/* Runs the pipelines `runs` times. With a count of 0, the first member runs without ranks. */
void crew_run(member *members, int count, int runs);

#endif
