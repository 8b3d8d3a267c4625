/* Runs one pass of a filter as a job on each device of its team. */
#include "Core/job.h"

#include "Core/geometry.h"

#include <stdlib.h>

typedef struct crew {
    vp_job *jobs;
    vp_region pieces[VP_MAX_DEVICES];
    double seconds[VP_MAX_DEVICES];
    vp_span spans[VP_MAX_DEVICES][2]; /* of the latest stage: waiting, then computing */
    vp_status (*stage)(vp_job *job);
    atomic_bool
        compiled; /* some drivers go on compiling in the first launch, so the times are void */
} crew;

static vp_status work(void *user, size_t item, int worker)
{
    (void)worker;
    crew *all = user;
    vp_job *job = &all->jobs[item];
    vp_device *device = job->device;
    if (vp_region_pixels(&job->region) == 0) return VP_OK;
    int64_t start = vp_nanoseconds(), compiling = device->compile_ns, waiting = job->gate_ns;
    vp_status status = all->stage(job);
    if (status == VP_OK && !vp_device_is_host(device)) status = device->ops->finish(device);
    int64_t end = vp_nanoseconds(),
            middle = all->stage == vp_job_gather ? end : start + job->gate_ns - waiting;
    /* Only the last stage's time stays: no device computes while another is still gathering. */
    all->seconds[item] = (double)(end - start) / 1e9;
    if (device->compile_ns != compiling) all->compiled = true;
    all->spans[item][0] = (vp_span){job->filter, device->info->id, (int)item, true, start, middle};
    all->spans[item][1] = (vp_span){job->filter, device->info->id, (int)item, false, middle, end};
    return status;
}

static vp_status run_stage(const vp_team *team, crew *all, vp_status (*stage)(vp_job *job))
{
    const vp_pipeline *pipeline = all->jobs->plan->pipeline;
    all->stage = stage;
    vp_status status = vp_threads_run(pipeline->context->device_threads, team->count,
                                      (size_t)team->count, work, all);
    for (int i = 0; i < 2 * team->count && status == VP_OK && pipeline->on_span; i++) {
        const vp_span *span = &all->spans[i / 2][i % 2];
        if (span->end_ns > span->start_ns) pipeline->on_span(pipeline->span_user, span);
    }
    return status;
}

static vp_status run_together(vp_team *team, crew *all)
{
    /* All halos move before any kernel starts, or a device would wait for its neighbour's. */
    vp_status status = team->count > 1 ? run_stage(team, all, vp_job_gather) : VP_OK;
    if (status == VP_OK) status = run_stage(team, all, vp_job_run);
    if (status == VP_OK && !all->compiled) vp_team_learn(team, all->pieces, all->seconds);
    return status;
}

vp_status vp_pass_run(const vp_job *whole, vp_totals *totals)
{
    vp_team *team = whole->step->team;
    crew all = {calloc((size_t)team->count, sizeof *all.jobs)};
    if (!all.jobs) return vp_fail_memory();
    vp_team_divide(team, &whole->region, all.pieces);
    for (int i = 0; i < team->count; i++) {
        all.jobs[i] = *whole;
        all.jobs[i].device = team->devices[i];
        all.jobs[i].region = all.pieces[i];
    }
    /* A device alone need not be waited for, so its next launch can queue behind this one. */
    bool alone = team->count == 1 && !whole->plan->pipeline->on_span;
    vp_status status = alone ? vp_job_run(all.jobs) : run_together(team, &all);
    for (vp_job *job = all.jobs; job < all.jobs + team->count; job++) {
        if (status == VP_OK && job->cells.buffer.memory)
            status = vp_totals_add(totals, &job->cells, job->filter->info.size[3]);
        vp_job_end(job);
    }
    free(all.jobs);
    vp_pipeline_flush_warnings(whole->plan->pipeline);
    return status;
}
