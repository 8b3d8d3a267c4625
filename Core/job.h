/* A job: one call of a filter's `generate` hook, for one region, pass and device. */
#ifndef VP_CORE_JOB_H
#define VP_CORE_JOB_H

#include "Core/plan.h"

/* A snapshot that the job has taken through the gate; the job holds a reference to the image. */
typedef struct vp_loan {
    vp_image *image;
    vp_snapshot *snapshot;
} vp_loan;

/* What a reduction left for each cell of a region, as in vp_task. */
typedef struct vp_cells {
    vp_buffer buffer;
    int sums, maxima, components;
    vp_region region;
    int64_t blocks;
} vp_cells;

struct vp_job {
    vp_plan *plan;
    const vp_step *step;
    vp_filter *filter;
    vp_device *device;
    int pass;
    vp_pass_kind kind;
    vp_region region;
    vp_piece out;  /* empty in a scan */
    bool made;     /* the hook has asked for the output, or run an engine into it */
    bool launched; /* it has called an engine */
    bool reports;  /* the hook reports its own progress */
    vp_view draft; /* what vp_job_output() gave, if it has yet to be converted */
    vp_device *drafted_on;
    bool keeps_wrap;   /* the hook wants its input as it was requested */
    vp_view unwrapped; /* the first input with its border, if unwrap.c has made that */
    int reach[3];      /* how far around `region` the output's readers will look */
    vp_cells cells;
    vp_loan *loans;
    size_t loan_count;
    int64_t gate_ns; /* spent waiting for pixels to arrive, which is not the filter's own time */
    _Atomic int64_t
        uncounted; /* takes the counts of a host hook's conversions, which are its time */
    vp_stage stage;
    vp_task *joins; /* for a fused step: the task that takes its launch */
};

/* The first step whose kernel is to follow the job's own, or NULL. */
static inline const vp_step *vp_job_fused(const vp_job *job)
{
    return job->kind == VP_PASS_LAST ? job->step->fused_before : NULL;
}

static inline vp_status vp_fail_not_point(void)
{
    return vp_fail(
        VP_ERR_ARGUMENT,
        "a VP_FILTER_POINT must make one call of vp_run_point(), in the default work type");
}

static inline vp_status vp_fail_needs_opencl(void)
{
    return vp_fail(
        VP_ERR_UNSUPPORTED,
        "a kernel that is given as text runs only on OpenCL, so its filter needs VP_FILTER_OPENCL");
}

static inline vp_status vp_job_need_doubles(const vp_job *job)
{
    if (job->device->info->has_f64) return VP_OK;
    return vp_fail(VP_ERR_UNSUPPORTED,
                   "this needs double precision, which %s lacks; use device=cpu",
                   job->device->info->id);
}

static inline vp_status vp_fail_no_output(void)
{
    return vp_fail(VP_ERR_ARGUMENT, "a scan has no output to write");
}

/* Brings the inputs of the job and of its fused steps to its device. */
vp_status vp_job_gather(vp_job *job);
/* Calls `generate`. */
vp_status vp_job_run(vp_job *job);
/* Calls a fused step's `generate`, which adds to the task. */
vp_status vp_job_join(vp_job *job, const vp_step *step, vp_task *task);
/* Returns all that the job has borrowed, its cells too. */
void vp_job_end(vp_job *job);

/* pass.c: runs a job's pass, with its region divided among its step's devices. */
vp_status vp_pass_run(const vp_job *whole, vp_totals *totals);

/* These give views that last as long as the job, in the whole image's coordinates. */
vp_status vp_job_borrow(vp_job *job, const vp_piece *piece, vp_device *device,
                        const vp_region *region, vp_intent intent, vp_view *view);
vp_status vp_job_read(vp_job *job, int input, vp_device *device, vp_view *view, vp_region *needed);
vp_status vp_job_write(vp_job *job, vp_device *device, vp_view *view);
/* The output in the outline's type, before any cast or fused step. */
vp_status vp_job_own_output(vp_job *job, vp_device *device, vp_view *view);
vp_status vp_job_temporary(vp_job *job, vp_device *device, const vp_region *region, vp_type type,
                           int components, vp_view *view);

/* unwrap.c: whether `device` is better served by that than by `needed` of the first input. */
bool vp_job_unwraps(const vp_job *job, const vp_device *device, const vp_region *needed);
vp_status vp_job_unwrap(vp_job *job, const vp_piece *input, vp_device *device);

/* launch.c: fills one view from another on the same device. */
vp_status vp_job_convert(vp_job *job, vp_device *device, const vp_view *to, const vp_view *from);
/* Takes the filter's result from a view on the job's device, through any fused steps, to the
 * output. */
vp_status vp_job_deliver(vp_job *job, const vp_view *result);

/* launch.c: finds memory for the `cells` of a scan. */
vp_status vp_job_start_cells(vp_job *job, int sums, int maxima);
/* totals.c: adds the cells of a finished reduction that lie in one slice of the image, if any do.
 * Start from {0} and free() `values` and `deferred`. */
vp_status vp_totals_add(vp_totals *totals, const vp_cells *cells, int64_t z, int64_t t,
                        const int64_t size[4]);
/* Makes `values`, unless it has them. */
vp_status vp_totals_start(vp_totals *totals, int sums, int maxima, int components, int64_t times);
/* The size of `values`. */
size_t vp_totals_bytes(const vp_totals *totals);
/* Adds the cells that it has deferred. */
void vp_totals_catch_up(vp_totals *totals);

#endif
