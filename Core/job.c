/* A job's access to pixels, threads and the progress report. */
#include "Core/job.h"

#include "Core/geometry.h"
#include "Core/watch.h"

#include <stdlib.h>
#include <string.h>

vp_status vp_job_borrow(vp_job *job, const vp_piece *piece, vp_device *device,
                        const vp_region *region, vp_intent intent, vp_view *view)
{
    const int *reach = piece == &job->out ? job->reach : NULL;
    vp_loan *grown = realloc(job->loans, (job->loan_count + 1) * sizeof *grown);
    if (!grown) return vp_fail_memory();
    job->loans = grown;
    vp_region within = vp_piece_within(piece, region);
    vp_snapshot *snapshot = NULL;
    int64_t start = vp_nanoseconds();
    vp_status status = vp_image_enter(piece->image, device, &within, intent, reach, &snapshot);
    job->gate_ns += vp_nanoseconds() - start;
    if (status != VP_OK) return status;
    job->loans[job->loan_count++] = (vp_loan){vp_image_retain(piece->image), snapshot};
    *view = snapshot->view;
    for (int axis = 0; axis < 4; axis++) view->region.index[axis] += piece->region.index[axis];
    return VP_OK;
}

static vp_piece input_piece(const vp_job *job, const vp_filter *filter, int input)
{
    const vp_step *step = job->step;
    if (input == 0 && filter == job->filter && step->stepped.image)
        return step->stepped_window.image ? step->stepped_window : step->stepped;
    const vp_filter *producer = filter->inputs[input].source->producer;
    const vp_piece *window = &vp_plan_step(job->plan, producer)->window;
    return window->image ? *window : (vp_piece){producer->result, producer->result_region};
}

static vp_status read_for(vp_job *job, const vp_filter *filter, int input, vp_device *device,
                          vp_view *view, vp_region *needed)
{
    if (!vp_filter_input_info(filter, input))
        return vp_fail(VP_ERR_ARGUMENT, "input %d is not connected", input);
    if (vp_step_is_past(job->step, input))
        return vp_fail(VP_ERR_ARGUMENT,
                       "after its scans, it can read only inputs on their own grid");
    vp_piece piece = input_piece(job, filter, input);
    if (!piece.image) return vp_fail_not_point();
    vp_status status = vp_filter_request(filter, input, &job->region, needed);
    if (status != VP_OK) return status;
    if (input > 0 || filter != job->filter || !vp_job_unwraps(job, device, needed))
        return vp_job_borrow(job, &piece, device, needed, VP_READ, view);
    if (!job->unwrapped.data) status = vp_job_unwrap(job, &piece, device);
    *view = job->unwrapped;
    return status;
}

vp_status vp_job_read(vp_job *job, int input, vp_device *device, vp_view *view, vp_region *needed)
{
    return read_for(job, job->filter, input, device, view, needed);
}

vp_status vp_job_gather(vp_job *job)
{
    vp_status status = VP_OK;
    for (const vp_step *step = job->step; step;
         step = step == job->step ? vp_job_fused(job) : step->fused_before) {
        const vp_filter *filter = step->filter;
        for (int input = 0; input < filter->input_count && status == VP_OK; input++) {
            const vp_input_port *port = &filter->inputs[input];
            if (!vp_port_producer(port) || vp_step_has_summed_up(step) ||
                vp_port_has_own_grid(port) || port->is_lent ||
                vp_plan_step(job->plan, port->source->producer)->fused_before)
                continue;
            status = read_for(job, filter, input, job->device, &(vp_view){0}, &(vp_region){0});
        }
    }
    return status;
}

vp_status vp_job_write(vp_job *job, vp_device *device, vp_view *view)
{
    if (!job->out.image) return job->joins ? vp_fail_not_point() : vp_fail_no_output();
    job->made = true;
    return vp_job_borrow(job, &job->out, device, &job->region, VP_OVERWRITE, view);
}

vp_status vp_job_temporary(vp_job *job, vp_device *device, const vp_region *region, vp_type type,
                           int components, vp_view *view)
{
    vp_info info = vp_info_make(type, 1, 1, 1);
    info.components = components;
    memcpy(info.size, region->size, sizeof info.size);
    vp_piece piece = {vp_image_make(job->device->context, &info), *region};
    if (!piece.image) return VP_ERR_MEMORY;
    vp_status status = vp_job_borrow(job, &piece, device, region, VP_OVERWRITE, view);
    vp_image_release(piece.image);
    return status;
}

vp_status vp_job_memory(vp_job *job, size_t bytes, void **memory)
{
    *memory = NULL;
    if (bytes > INT64_MAX / 2) return vp_fail_memory();
    const vp_region line = {{0}, {(int64_t)bytes + 1, 1, 1, 1}};
    vp_view view = {0};
    vp_status status = vp_job_temporary(job, &job->device->context->cpu, &line, VP_U8, 1, &view);
    *memory = view.data;
    return status;
}

int vp_job_vector_bytes(const vp_job *job)
{
    return 16 << job->device->context->simd;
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
    vp_region needed = {0};
    vp_status status = vp_job_read(job, input, host, view, &needed);
    if (status != VP_OK) return status;
    narrow(view, &needed);
    if (type && type != view->type) {
        vp_view original = *view;
        status = vp_job_temporary(job, host, &needed, type, view->components, view);
        if (status == VP_OK) status = vp_job_convert(job, host, view, &original);
    }
    if (status != VP_OK || !vp_watch_covers(job->filter)) return status;
    return vp_watch_input(job, input, view);
}

vp_status vp_job_own_output(vp_job *job, vp_device *device, vp_view *view)
{
    const vp_filter *filter = job->filter;
    if (job->kind != VP_PASS_LAST || job->joins ||
        (filter->own_type == filter->info.type && !vp_job_fused(job)))
        return vp_job_write(job, device, view);
    vp_status status = VP_OK;
    if (job->drafted_on != device)
        status = vp_job_temporary(job, device, &job->region, filter->own_type,
                                  filter->info.components, &job->draft);
    if (status == VP_OK) job->drafted_on = device;
    *view = job->draft;
    return status;
}

vp_status vp_job_output(vp_job *job, vp_view *view)
{
    bool untouched = !job->made && !job->draft.data;
    vp_status status = vp_job_own_output(job, &job->device->context->cpu, view);
    if (status != VP_OK) return status;
    narrow(view, &job->region);
    if (untouched && vp_watch_covers(job->filter)) vp_watch_output(job, view);
    return VP_OK;
}

static vp_status generate(vp_job *job)
{
    vp_status status = job->filter->descriptor->generate(job, job->filter, &job->region);
    if (status == VP_OK && job->draft.data) {
        /* The rest is best done where the hook has worked. */
        vp_device *device = job->device;
        job->device = job->drafted_on;
        status = vp_job_deliver(job, &job->draft);
        job->device = device;
    }
    if (status == VP_OK && job->kind != VP_PASS_MEASURE && !job->made)
        return vp_fail(VP_ERR_ARGUMENT, "its generate hook made no output");
    return status;
}

vp_status vp_job_run(vp_job *job)
{
    vp_filter *filter = job->filter;
    if (vp_step_is_dry(job->plan, job->step))
        return vp_job_input(job, 0, VP_TYPE_NONE, &(vp_view){0});
    int64_t start = vp_nanoseconds() - job->gate_ns;
    vp_status status = generate(job);
    /* The engines time themselves; a hook that works on host memory does not. */
    if (!job->launched) {
        filter->nanoseconds += vp_nanoseconds() - job->gate_ns - start;
        filter->tiles++;
    }
    return status;
}

vp_status vp_job_join(vp_job *job, const vp_step *step, vp_task *task)
{
    vp_job joiner = {job->plan,
                     step,
                     step->filter,
                     job->device,
                     0,
                     VP_PASS_LAST,
                     job->region,
                     .loans = job->loans,
                     .loan_count = job->loan_count,
                     .joins = task};
    vp_status status = vp_filter_blame(step->filter, generate(&joiner));
    job->loans = joiner.loans;
    job->loan_count = joiner.loan_count;
    return status;
}

void vp_job_end(vp_job *job)
{
    for (size_t i = 0; i < job->loan_count; i++) {
        vp_image_leave(job->loans[i].image, job->loans[i].snapshot);
        vp_image_release(job->loans[i].image);
    }
    free(job->loans);
    vp_pool_give(&job->device->context->cpu.pool, &job->cells.buffer);
}

int vp_job_pass(const vp_job *job)
{
    return job->pass;
}

static void report(const vp_job *job, double fraction)
{
    if (job->plan->tiled) return;
    vp_plan_report(job->plan, job->step,
                   (job->pass + fraction) / fmax(1, job->filter->outline.passes));
}

vp_status vp_job_progress(vp_job *job, double fraction)
{
    job->reports = true;
    report(job, fraction);
    return vp_job_cancelled(job) ? vp_fail_cancelled() : VP_OK;
}

bool vp_job_cancelled(const vp_job *job)
{
    return vp_pipeline_cancelled(job->plan->pipeline);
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
