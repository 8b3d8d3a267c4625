/* Runs one pass of a filter as a job on each device of its team. */
#include "Core/job.h"

#include "Core/geometry.h"

#include <stdlib.h>

typedef struct crew {
    vp_job *jobs;
    vp_region pieces[VP_MAX_DEVICES];
    double seconds[VP_MAX_DEVICES];
    vp_status (*stage)(vp_job *job);
} crew;

static vp_status work(void *user, size_t item, int worker)
{
    (void)worker;
    crew *all = user;
    vp_job *job = &all->jobs[item];
    vp_device *device = job->device;
    if (vp_region_pixels(&job->region) == 0) return VP_OK;
    int64_t start = vp_nanoseconds() - device->compile_ns;
    vp_status status = all->stage(job);
    if (status == VP_OK && !vp_device_is_host(device)) status = device->ops->finish(device);
    all->seconds[item] += (double)(vp_nanoseconds() - device->compile_ns - start) / 1e9;
    return status;
}

static vp_status run_together(vp_team *team, crew *all)
{
    vp_threads *threads = team->devices[0]->context->device_threads;
    /* All halos move before any kernel starts, or a device would wait for its neighbour's. */
    all->stage = vp_job_gather;
    vp_status status = vp_threads_run(threads, team->count, (size_t)team->count, work, all);
    all->stage = vp_job_run;
    if (status == VP_OK)
        status = vp_threads_run(threads, team->count, (size_t)team->count, work, all);
    if (status == VP_OK) vp_team_learn(team, all->pieces, all->seconds);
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
    vp_status status = team->count == 1 ? vp_job_run(all.jobs) : run_together(team, &all);
    for (vp_job *job = all.jobs; job < all.jobs + team->count; job++) {
        if (status == VP_OK && job->cells.buffer.memory)
            status = vp_totals_add(totals, &job->cells, job->filter->info.size[3]);
        vp_job_end(job);
    }
    free(all.jobs);
    return status;
}
