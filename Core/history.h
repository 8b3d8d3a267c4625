/* What `auto` has learnt: how long a GPU takes to start, and how far the estimates have been from
 * the times of earlier updates. Long updates' lessons are kept in the cache, for later processes.
 * A context's history is under its lock, which these take unless they say otherwise. */
#ifndef VP_CORE_HISTORY_H
#define VP_CORE_HISTORY_H

#include "Core/estimate.h"

#include <string.h>

typedef struct vp_history vp_history;
/* NULL if there is no memory. free() releases it. */
vp_history *vp_history_new(void);

static inline bool vp_suits_auto(const vp_device_info *device)
{
    return strcmp(device->kind, "gpu") == 0 && device->has_f64 && device->is_exact;
}

/* The caller holds the lock. */
void vp_history_note_survey(vp_context *context, int64_t nanoseconds);
void vp_history_note_opening(vp_context *context, const vp_device_info *device,
                             int64_t nanoseconds);

void vp_history_note_no_gpu(vp_context *context);
/* A GPU was found, but would not open. */
void vp_history_note_failure(vp_context *context);

/* A GPU of so many compute units should take the weighed steps if the margin is above 0. That is
 * how many seconds longer it might take over them, and still be the better choice. */
typedef struct vp_leaning {
    double margin;
    int units;
} vp_leaning;
/* This changes nothing that a later answer depends on, so a plan need not be executed. */
vp_leaning vp_history_consult(const vp_plan *plan);

/* An execution that is being timed. */
typedef struct vp_timing {
    vp_estimate estimate; /* its `operations` are 0 if there is nothing to learn */
    vp_side side;
    int64_t start_ns;
    int sharers;
} vp_timing;
/* These go round the execution of a placed plan; the second only if that has succeeded. */
vp_timing vp_history_begin(vp_plan *plan);
void vp_history_learn(const vp_plan *plan, const vp_timing *timing);

#endif
