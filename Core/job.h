/* A job: one call of a filter's `generate` hook, for one region, pass and device. */
#ifndef VP_CORE_JOB_H
#define VP_CORE_JOB_H

#include "Core/plan.h"

/* An image that stands for `region` of a larger one. */
typedef struct vp_piece {
    vp_image *image;
    vp_region region;
} vp_piece;

/* A snapshot that the job has taken through the gate; the job holds a reference to the image. */
typedef struct vp_loan {
    vp_image *image;
    vp_snapshot *snapshot;
} vp_loan;

struct vp_totals {
    int sums, maxima, components;
    int64_t times;
    /* [time][slot][component], each a value and the rounding error that it has not taken up. */
    double (*values)[2];
};

struct vp_job {
    vp_plan *plan;
    const vp_step *step;
    vp_filter *filter;
    vp_device *device;
    int pass;
    vp_pass_kind kind;
    vp_region region;
    vp_piece first; /* the first input, or the latest step's image in its place */
    vp_piece out;   /* empty in a scan */
    bool made;      /* the hook has asked for the output, or run an engine into it */
    bool reports;   /* the hook reports its own progress */
    vp_view draft;  /* what vp_job_output() gave, if it has yet to be converted */
    vp_totals *totals;
    vp_loan *loans;
    size_t loan_count;
};

static inline bool vp_job_cancelled(const vp_job *job)
{
    return atomic_load_explicit(&job->plan->pipeline->cancel, memory_order_relaxed);
}

/* Calls `generate`, and returns what it borrowed. */
vp_status vp_job_run(vp_job *job);

/* These give views that last as long as the job, in the whole image's coordinates. */
vp_status vp_job_read(vp_job *job, int input, vp_device *device, vp_view *view, vp_region *needed);
vp_status vp_job_write(vp_job *job, vp_device *device, vp_view *view);
vp_status vp_job_temporary(vp_job *job, vp_device *device, const vp_region *region, vp_type type,
                           int components, vp_view *view);

/* launch.c: converts `region` between two views on one device. */
vp_status vp_job_convert(vp_job *job, vp_device *device, const vp_view *to, const vp_view *from,
                         const vp_region *region);
/* The floating-point type that holds the job's inputs and the filter's result well enough. */
vp_type vp_filter_real_type(const vp_filter *filter);

/* totals.c: adds a finished reduction's cells. Start from {0} and free() `values`. */
vp_status vp_totals_add(vp_totals *totals, const vp_task *task);

#endif
