/* A job's access to pixels, threads and the progress report. */
#include "Core/job.h"

#include "Core/geometry.h"

#include <stdlib.h>
#include <string.h>

static vp_status borrow(vp_job *job, const vp_piece *piece, vp_device *device,
                        const vp_region *region, vp_intent intent, vp_view *view)
{
    vp_loan *grown = realloc(job->loans, (job->loan_count + 1) * sizeof *grown);
    if (!grown) return vp_fail_memory();
    job->loans = grown;
    vp_region within = *region;
    for (int axis = 0; axis < 4; axis++) within.index[axis] -= piece->region.index[axis];
    vp_snapshot *snapshot = NULL;
    int64_t start = vp_nanoseconds();
    vp_status status = vp_image_enter(piece->image, device, &within, intent, &snapshot);
    job->plan->gate_ns += vp_nanoseconds() - start;
    if (status != VP_OK) return status;
    job->loans[job->loan_count++] = (vp_loan){vp_image_retain(piece->image), snapshot};
    *view = snapshot->view;
    for (int axis = 0; axis < 4; axis++) view->region.index[axis] += piece->region.index[axis];
    return VP_OK;
}

vp_status vp_job_read(vp_job *job, int input, vp_device *device, vp_view *view, vp_region *needed)
{
    if (!vp_filter_input_info(job->filter, input))
        return vp_fail(VP_ERR_ARGUMENT, "input %d is not connected", input);
    const vp_filter *producer = job->filter->inputs[input].source->producer;
    vp_piece piece =
        input == 0 ? job->first : (vp_piece){producer->result, producer->result_region};
    vp_status status = vp_filter_request(job->filter, input, &job->region, needed);
    return status != VP_OK ? status : borrow(job, &piece, device, needed, VP_READ, view);
}

vp_status vp_job_write(vp_job *job, vp_device *device, vp_view *view)
{
    if (!job->out.image) return vp_fail(VP_ERR_ARGUMENT, "a scan has no output to write");
    job->made = true;
    return borrow(job, &job->out, device, &job->region, VP_OVERWRITE, view);
}

vp_status vp_job_temporary(vp_job *job, vp_device *device, const vp_region *region, vp_type type,
                           int components, vp_view *view)
{
    vp_info info = vp_info_make(type, 1, 1, 1);
    info.components = components;
    memcpy(info.size, region->size, sizeof info.size);
    vp_piece piece = {vp_image_make(job->device->context, &info), *region};
    if (!piece.image) return VP_ERR_MEMORY;
    vp_status status = borrow(job, &piece, device, region, VP_OVERWRITE, view);
    vp_image_release(piece.image);
    return status;
}

static void narrow(vp_view *view, const vp_region *region)
{
    view->data =
        vp_view_at(view, region->index[0], region->index[1], region->index[2], region->index[3]);
    view->region = *region;
}

vp_status vp_job_input(vp_job *job, int input, vp_type type, vp_view *view)
{
    if (type && !vp_type_name(type))
        return vp_fail(VP_ERR_ARGUMENT, "%d is not a pixel type", type);
    vp_device *host = &job->device->context->cpu;
    vp_region needed;
    vp_status status = vp_job_read(job, input, host, view, &needed);
    if (status != VP_OK) return status;
    narrow(view, &needed);
    if (!type || type == view->type) return VP_OK;
    vp_view original = *view;
    status = vp_job_temporary(job, host, &needed, type, view->components, view);
    return status != VP_OK ? status : vp_job_convert(job, host, view, &original, &needed);
}

vp_status vp_job_output(vp_job *job, vp_view *view)
{
    vp_device *host = &job->device->context->cpu;
    const vp_filter *filter = job->filter;
    vp_status status = VP_OK;
    if (job->kind != VP_PASS_LAST || filter->own_type == filter->info.type) {
        status = vp_job_write(job, host, view);
        if (status == VP_OK) narrow(view, &job->region);
        return status;
    }
    if (!job->draft.data)
        status = vp_job_temporary(job, host, &job->region, filter->own_type,
                                  filter->info.components, &job->draft);
    *view = job->draft;
    return status;
}

vp_status vp_job_run(vp_job *job)
{
    vp_status status = job->filter->descriptor->generate(job, job->filter, &job->region);
    if (status == VP_OK && job->draft.data) {
        vp_device *host = &job->device->context->cpu;
        vp_view out;
        status = vp_job_write(job, host, &out);
        if (status == VP_OK) status = vp_job_convert(job, host, &out, &job->draft, &job->region);
    }
    if (status == VP_OK && job->out.image && !job->made)
        status = vp_fail(VP_ERR_ARGUMENT, "its generate hook made no output");
    for (size_t i = 0; i < job->loan_count; i++) {
        vp_image_leave(job->loans[i].image, job->loans[i].snapshot);
        vp_image_release(job->loans[i].image);
    }
    free(job->loans);
    return status;
}

int vp_job_pass(const vp_job *job)
{
    return job->pass;
}

static void report(const vp_job *job, double fraction)
{
    vp_plan_report(job->plan, job->step,
                   (job->pass + fraction) / fmax(1, job->filter->outline.passes));
}

vp_status vp_job_progress(vp_job *job, double fraction)
{
    job->reports = true;
    report(job, fraction);
    return vp_job_cancelled(job) ? vp_fail_cancelled() : VP_OK;
}

int vp_job_workers(const vp_job *job)
{
    return job->device->context->threads;
}

typedef struct watched_work {
    vp_job *job;
    size_t count;
    vp_work_callback *work;
    void *user;
} watched_work;

static vp_status watch(void *user, size_t item, int worker)
{
    const watched_work *all = user;
    /* Worker 0 is the updating thread, on which callbacks must run. */
    if (worker == 0 && !all->job->reports) report(all->job, (double)item / (double)all->count);
    return vp_job_cancelled(all->job) ? vp_fail_cancelled() : all->work(all->user, item, worker);
}

vp_status vp_job_parallel(vp_job *job, size_t count, vp_work_callback *work, void *user)
{
    return vp_threads_run(job->device->context->thread_pool, vp_job_workers(job), count, watch,
                          &(watched_work){job, count, work, user});
}
