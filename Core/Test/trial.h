/* A trial: a filter and the steps before it, moved to a context in which each way can be set up. */
#ifndef VP_CORE_TEST_TRIAL_H
#define VP_CORE_TEST_TRIAL_H

#include "Core/Test/samples.h"
#include "Core/plan.h"
#include "Core/watch.h"

typedef struct vp_trial_way {
    char devices[64];
    const char *opencl; /* for steps that need OpenCL, if `devices` has none */
    const char *simd;   /* NULL for the highest */
    int threads;
    bool checked;   /* kernels check their reads */
    bool in_blocks; /* each axis is cut in two, and each block is an update */
    int squeeze;    /* as in vp_watch */
} vp_trial_way;

typedef struct vp_trial_step {
    vp_filter *filter;
    double tolerance; /* with those of the steps before it */
    bool steered;     /* it needs OpenCL and has no device of its own */
} vp_trial_step;

typedef struct vp_trial {
    vp_pipeline *pipeline;
    vp_context *home, *context;
    vp_watch watch;
    vp_trial_step *steps; /* each after its inputs, so the tested filter is the last */
    size_t count;
} vp_trial;

typedef struct vp_measured {
    const vp_filter *filter;
    vp_result number;
} vp_measured;

/* What one run gave. Start from {0}, and free it after a failure too. */
typedef struct vp_outcome {
    vp_image *image;
    vp_measured *numbers; /* of all steps */
    size_t number_count;
} vp_outcome;

/* Unequal blocks, whose edges are where no tile's or device's would be. */
static inline void vp_block_shape(const vp_region *whole, int64_t shape[4])
{
    for (int axis = 0; axis < 4; axis++) shape[axis] = (whole->size[axis] * 5 + 8) / 9;
}

/* Starts from {0}. End it after a failure too. */
vp_status vp_trial_start(vp_trial *trial, vp_filter *filter);
void vp_trial_end(vp_trial *trial);

/* Computes one of the steps afresh. With a `region`, the outcome's image is only that. */
vp_status vp_trial_run(vp_trial *trial, const vp_trial_way *way, vp_filter *filter,
                       const vp_region *region, vp_outcome *outcome);
void vp_outcome_free(vp_outcome *outcome);
/* How many numbers agree, from the first on, to within `share` of themselves or of `peak`. */
size_t vp_outcome_numbers_alike(const vp_outcome *found, const vp_outcome *expected, double share,
                                double peak);

/* probe.c: fails if the filter's hook reads outside what vp_job_input() gives it. */
vp_status vp_trial_probe(vp_trial *trial, const vp_trial_way *plain, vp_filter *filter);

#endif
