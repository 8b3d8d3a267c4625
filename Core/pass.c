/* Runs one pass of a filter as a job on each device of its team. */
#include "Core/job.h"

#include "Core/geometry.h"

#include <stdlib.h>

typedef struct crew {
    vp_job *jobs;
    vp_region pieces[VP_MAX_DEVICES];
    double seconds[VP_MAX_DEVICES];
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
    vp_pipeline *pipeline = job->plan->pipeline;
    /* The host has usually had nothing to wait for. */
    if (!vp_device_is_host(device) || middle - start > 20000)
        vp_pipeline_add_span(pipeline, (vp_span){job->filter, device->info->id, (int)item, true,
                                                 start, middle, job->stage});
    vp_pipeline_add_span(pipeline, (vp_span){job->filter, device->info->id, (int)item, false,
                                             middle, end, job->stage});
    return status;
}

static vp_status run_stage(const vp_team *team, crew *all, vp_status (*stage)(vp_job *job))
{
    all->stage = stage;
    return vp_threads_run(all->jobs->plan->pipeline->context->device_threads, team->count,
                          (size_t)team->count, work, all);
}

static vp_status run_together(vp_team *team, crew *all)
{
    /* All halos move before any kernel starts, or a device would wait for its neighbour's. */
    vp_status status = team->count > 1 ? run_stage(team, all, vp_job_gather) : VP_OK;
    if (status == VP_OK) status = run_stage(team, all, vp_job_run);
    if (status == VP_OK && !all->compiled) vp_team_learn(team, all->pieces, all->seconds);
    return status;
}

/* In memory order, however the region was divided. */
static vp_status add_totals(const vp_job *whole, const vp_job *jobs, int count, vp_totals *totals)
{
    const vp_region *region = &whole->region;
    vp_status status = VP_OK;
    totals->defers = whole->step->is_divided;
    /* Blocks stand for all the slices of their time point. */
    const int64_t stride = count == 1 && jobs->cells.blocks > 0 ? region->size[2] : 1;
    for (int64_t slice = 0; slice < region->size[2] * region->size[3]; slice += stride)
        for (const vp_job *job = jobs; job < jobs + count && status == VP_OK; job++)
            if (job->cells.buffer.memory)
                status = vp_totals_add(
                    totals, &job->cells, region->index[2] + slice % region->size[2],
                    region->index[3] + slice / region->size[2], job->filter->info.size);
    return status;
}

vp_status vp_pass_run(const vp_job *whole, vp_totals *totals)
{
    vp_team *team = whole->step->team;
    crew all = {calloc((size_t)team->count, sizeof *all.jobs)};
    if (!all.jobs) return vp_fail_memory();
    vp_team_divide(team, &whole->region, whole->plan->splits_rows,
                   whole->kind == VP_PASS_MEASURE ? NULL : whole->filter->outline.whole_lines,
                   all.pieces);
    vp_job *alone = NULL;
    for (int i = 0; i < team->count; i++) {
        all.jobs[i] = *whole;
        all.jobs[i].device = team->devices[i];
        all.jobs[i].region = all.pieces[i];
        if (vp_region_equal(&all.pieces[i], &whole->region)) alone = &all.jobs[i];
    }
    /* A device alone need not be waited for, so its next launch can queue behind this one. */
    vp_status status =
        alone && !whole->plan->pipeline->on_span ? vp_job_run(alone) : run_together(team, &all);
    if (status == VP_OK && whole->kind == VP_PASS_MEASURE)
        status = add_totals(whole, all.jobs, team->count, totals);
    for (int i = 0; i < team->count; i++) vp_job_end(&all.jobs[i]);
    free(all.jobs);
    vp_pipeline_flush(whole->plan->pipeline);
    return status;
}
