/* What a context does differently while vp_test_filter() looks for reads past a radius. */
#ifndef VP_CORE_WATCH_H
#define VP_CORE_WATCH_H

#include "Core/context.h"

/* A hook's input lies within a margin of zeros. A probe puts another value in the margin of one
 * input: if the result changes, the hook has read it. Probes run on one thread. */
typedef struct vp_probe {
    const vp_filter *filter; /* NULL for no probe */
    int input;
    double fill;
    int64_t pixels;   /* how many of `padded` get the fill, in memory order */
    bool reached;     /* the hook has asked for that input */
    vp_region padded; /* what it was then given, with the margin */
} vp_probe;

typedef struct vp_watch {
    bool checks_kernels; /* on one thread, and with no fusion */
    int squeeze;         /* a plan starts as if it had run out of memory this many times */
    unsigned char blank; /* each byte of a hook's output starts as this */
    vp_probe probe;
} vp_watch;

static inline bool vp_context_checks_kernels(const vp_context *context)
{
    return context->watch && context->watch->checks_kernels;
}

/* What a task's kernel starts with, and the verdict on what it has left there. */
vp_reach_check vp_reach_check_start(const vp_task *task);
vp_status vp_reach_check_end(const vp_task *task, const vp_reach_check *check);

/* Whether the inputs that the filter's hook asks for get a margin. */
bool vp_watch_covers(const vp_filter *filter);
/* Replaces the view by a copy within a margin, which lasts as long as the job. */
vp_status vp_watch_input(vp_job *job, int input, vp_view *view);
void vp_watch_output(const vp_job *job, const vp_view *view);

#endif
