/* How long the steps that `auto` places would take on the CPU and on a GPU, by their operation
 * counts and bytes alone. That is good to a factor of about two; history.h corrects it. */
#ifndef VP_CORE_ESTIMATE_H
#define VP_CORE_ESTIMATE_H

#include "Core/plan.h"

typedef enum vp_side { VP_ON_CPU, VP_ON_GPU, VP_SIDES } vp_side;

/* Times are in seconds, with the transfers to and from the other steps. */
typedef struct vp_estimate {
    uint64_t kinds;    /* a hash of the steps' kinds and types, and so of their programs */
    uint64_t shape;    /* and one that has their rough costs a sample too */
    double operations; /* 0 if no step is weighed */
    int programs;
    double seconds[VP_SIDES];
    double at_first[VP_SIDES]; /* on top of that, for memory that the process has yet to touch */
    double fetching;           /* the GPU's results, after the update */
    double sending;            /* the part of the GPU's time that uploads kept results */
    uint64_t kept_version;     /* the latest change to those */
} vp_estimate;

/* What the estimates know of a GPU. */
typedef struct vp_card {
    int32_t units, memory_mib;
} vp_card;

static inline vp_card vp_card_of(const vp_device_info *device)
{
    return (vp_card){device->compute_units, (int32_t)(device->memory_bytes >> 20)};
}

/* The fewest samples for which an image gets programs of its own, for each small radius. */
int64_t vp_large_samples(vp_card card);

/* For the steps that are `is_weighed`. */
vp_estimate vp_plan_estimate(const vp_plan *plan, vp_card card);

/* Without transfers. */
double vp_step_cpu_seconds(const vp_context *context, const vp_step *step);
double vp_step_gpu_seconds(const vp_step *step, int units);
/* What tiles would cost the weighed steps on top, if `room` does not hold the images: infinite if
 * they cannot do. */
double vp_plan_tiling_seconds(const vp_plan *plan, const vp_device_info *device, double room);

#endif
