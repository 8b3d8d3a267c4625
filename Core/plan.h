/* One update's plan: which filters run, on what regions and where. It lasts for that update. */
#ifndef VP_CORE_PLAN_H
#define VP_CORE_PLAN_H

#include "Core/pipeline.h"
#include "Core/team.h"

typedef struct vp_step {
    vp_filter *filter;
    bool wanted; /* someone needs `region` of its image */
    bool runs;
    bool keeps;  /* its result outlasts the update */
    int readers; /* the running steps that have yet to read its result */
    vp_region region;
    int reach[3]; /* the largest radius with which its result is read */
    vp_team *team;
    /* A chain of fused steps runs as one, when its last step's turn comes. */
    struct vp_step *fused_after, *fused_before;
    double share; /* of the update's work, for the progress report */

    /* For the search that orders the steps. */
    bool ordered;
    int inputs_seen;
    struct vp_step *reached_from;
} vp_step;

/* When writers and measuring steps run. */
typedef enum vp_sink_rule {
    VP_SINKS_IF_STALE,
    VP_SINKS_NEVER,
    VP_SINKS_REHEARSE /* always, but a writer only fetches its input */
} vp_sink_rule;

typedef struct vp_plan {
    vp_pipeline *pipeline;
    vp_step *steps;  /* by the filter's place; `filter` is NULL for one outside the plan */
    vp_step **order; /* each after its inputs */
    size_t count;
    /* For vp_output_into(): who makes its result straight in the caller's image, if it can. */
    vp_filter *into_filter;
    vp_image *into;
    vp_sink_rule sinks;
    pthread_t thread;          /* the one that is updating */
    double progress, reported; /* the shares of the finished steps; the last fraction given out */
} vp_plan;

static inline vp_step *vp_plan_step(const vp_plan *plan, const vp_filter *filter)
{
    return &plan->steps[filter->place];
}

/* Free the plan even if this fails. */
vp_status vp_plan_start(vp_plan *plan, vp_pipeline *pipeline);
void vp_plan_free(vp_plan *plan);
/* Adds the filter and all that it depends on, and makes the information pass over them. */
vp_status vp_plan_add(vp_plan *plan, vp_filter *filter);
/* Asks for a region of the filter's image. */
void vp_plan_want(vp_plan *plan, const vp_filter *filter, const vp_region *region);
/* The second pass: decides what runs, and hands the requests up to the sources. */
vp_status vp_plan_request(vp_plan *plan);
/* The pixels of the first input that a stencil reads to make `region`. */
vp_region vp_filter_halo(const vp_filter *filter, const vp_region *region);
/* What `filter` needs of an input to make `region`. */
vp_status vp_filter_request(const vp_filter *filter, int input, const vp_region *region,
                            vp_region *needed);

/* placement.c: chooses a device for each step that runs. */
vp_status vp_plan_place(vp_plan *plan);

/* fusion.c: joins point filters to the steps before them. */
void vp_plan_fuse(vp_plan *plan);

/* execute.c: the third pass. */
vp_status vp_plan_execute(vp_plan *plan);
/* Tells the pipeline's callback that `fraction` of the step is done. */
void vp_plan_report(vp_plan *plan, const vp_step *step, double fraction);

#endif
