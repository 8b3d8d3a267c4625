/* The third pass of an update, in which data flows down. */
#include "Core/job.h"

#include "Core/geometry.h"

#include <stdio.h>
#include <stdlib.h>

void vp_plan_report(vp_plan *plan, const vp_step *step, double fraction)
{
    const vp_pipeline *pipeline = plan->pipeline;
    /* 1 is kept for the very end. */
    double progress = fmin(0.999, plan->progress + step->share * fmin(1, fraction));
    if (!pipeline->on_progress || progress < plan->reported + 0.001) return;
    plan->reported = progress;
    pipeline->on_progress(pipeline->progress_user, step->filter, progress);
}

static vp_piece result_of(const vp_filter *source)
{
    if (!source) return (vp_piece){0};
    return (vp_piece){vp_image_retain(source->producer->result), source->producer->result_region};
}

static bool can_write_into(const vp_plan *plan, const vp_filter *filter)
{
    if (filter != plan->into_filter || vp_plan_step(plan, filter)->keeps) return false;
    for (int input = 0; input < filter->input_count; input++) {
        const vp_filter *source = filter->inputs[input].source;
        if (source && vp_image_shares_memory(plan->into, source->producer->result)) return false;
    }
    return true;
}

static vp_image *make_output(const vp_plan *plan, const vp_step *step, vp_pass_kind kind)
{
    const vp_filter *filter = step->filter;
    if (kind == VP_PASS_LAST && can_write_into(plan, filter)) return vp_image_retain(plan->into);
    vp_info info = vp_info_crop(&filter->info, &step->region);
    if (kind == VP_PASS_STEP) info.type = vp_filter_real_type(filter);
    return vp_image_make(plan->pipeline->context, &info);
}

static vp_status choose_pass(vp_filter *filter, int pass, const vp_totals *totals,
                             vp_pass_kind *kind)
{
    bool makes_image = !vp_filter_passes_on(filter);
    *kind = pass > 0 ? VP_PASS_DONE : makes_image ? VP_PASS_LAST : VP_PASS_SCAN;
    if (!filter->descriptor->next_pass) return VP_OK;
    vp_status status =
        filter->descriptor->next_pass(filter, pass, totals->values ? totals : NULL, kind);
    if (status == VP_OK && *kind == (makes_image ? VP_PASS_DONE : VP_PASS_LAST))
        return vp_fail(VP_ERR_ARGUMENT,
                       "a filter has a VP_PASS_LAST if, and only if, it makes an image");
    return status;
}

static vp_status run_passes(vp_plan *plan, const vp_step *step)
{
    vp_filter *filter = step->filter;
    vp_piece first = result_of(filter->inputs[0].source);
    vp_totals totals = {0};
    vp_pass_kind kind = VP_PASS_SCAN;
    vp_status status = VP_OK;
    for (int pass = 0; status == VP_OK && kind != VP_PASS_LAST; pass++) {
        status = atomic_load(&plan->pipeline->cancel) ? vp_fail_cancelled()
                                                      : choose_pass(filter, pass, &totals, &kind);
        free(totals.values);
        totals = (vp_totals){0};
        if (status != VP_OK || kind == VP_PASS_DONE) break;

        vp_job job = {plan,
                      step,
                      filter,
                      step->device,
                      pass,
                      kind,
                      step->region,
                      first,
                      .out.region = step->region,
                      .totals = &totals};
        if (kind != VP_PASS_SCAN && !(job.out.image = make_output(plan, step, kind)))
            status = VP_ERR_MEMORY;
        if (status == VP_OK) status = vp_job_run(&job);
        if (status == VP_OK) vp_job_progress(&job, 1);
        if (status == VP_OK && kind == VP_PASS_LAST) {
            filter->result = job.out.image;
            filter->result_region = step->region;
        } else if (kind != VP_PASS_SCAN) {
            vp_image_release(first.image);
            first = job.out;
        }
    }
    free(totals.values);
    vp_image_release(first.image);
    return status;
}

static vp_status run_step(vp_plan *plan, const vp_step *step)
{
    vp_filter *filter = step->filter;
    const vp_filter_class *descriptor = filter->descriptor;
    if (plan->sinks == VP_SINKS_REHEARSE && descriptor->flags & VP_FILTER_WRITER)
        return vp_image_to_host(filter->producer->result, false);

    vp_filter_drop_result(filter);
    filter->done_version = 0;
    filter->number_count = 0;
    filter->ran_on = step->device->info->id;
    filter->executions++;
    int64_t tiles = filter->tiles, before = filter->nanoseconds;
    int64_t start = vp_nanoseconds() - plan->gate_ns;
    vp_status status = run_passes(plan, step);
    if (descriptor->finish) descriptor->finish(filter);
    /* The engines time themselves; a hook that works on host memory does not. */
    if (descriptor->flags & VP_FILTER_HOST || filter->tiles == tiles) {
        filter->nanoseconds = before + vp_nanoseconds() - plan->gate_ns - start;
        filter->tiles = tiles + 1;
    }
    if (status == VP_OK)
        filter->done_version = filter->version;
    else
        filter->number_count = 0;
    return status;
}

static void release_inputs(const vp_plan *plan, const vp_filter *filter)
{
    for (int input = 0; input < filter->input_count; input++) {
        const vp_filter *source = filter->inputs[input].source;
        vp_step *from = source ? vp_plan_step(plan, source->producer) : NULL;
        if (from && --from->readers == 0 && !from->keeps && from->filter != plan->into_filter)
            vp_filter_drop_result(from->filter);
    }
}

/* Waits for the devices, whatever has happened: their work refers to the filters. */
static vp_status finish_devices(const vp_plan *plan, vp_status status)
{
    char reason[VP_MESSAGE_BYTES] = "";
    if (status != VP_OK) snprintf(reason, sizeof reason, "%s", vp_last_error());
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        if (!step->runs) continue;
        vp_status finished =
            vp_device_is_host(step->device) ? VP_OK : step->device->ops->finish(step->device);
        if (finished != VP_OK) vp_filter_drop_result(step->filter);
        if (finished != VP_OK && status == VP_OK) {
            status = finished;
            snprintf(reason, sizeof reason, "%s", vp_last_error());
        }
    }
    return status == VP_OK ? VP_OK : vp_fail(status, "%s", reason);
}

vp_status vp_plan_execute(vp_plan *plan)
{
    vp_pipeline *pipeline = plan->pipeline;
    vp_status status = atomic_load(&pipeline->cancel) ? vp_fail_cancelled() : VP_OK;
    const vp_filter *last = NULL;
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        const vp_step *step = plan->order[i];
        if (!step->runs) continue;
        last = step->filter;
        status = vp_filter_blame(last, run_step(plan, step));
        release_inputs(plan, last);
        plan->progress += step->share;
    }
    status = finish_devices(plan, status);
    for (size_t i = 0; i < plan->count && status != VP_OK; i++)
        if (!plan->order[i]->keeps) vp_filter_drop_result(plan->order[i]->filter);
    if (status == VP_OK && last && pipeline->on_progress)
        pipeline->on_progress(pipeline->progress_user, last, 1);
    return status;
}
