/* The third pass of an update, in which data flows down. */
#include "Core/job.h"

#include "Core/geometry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void vp_plan_report(vp_plan *plan, const vp_step *step, double fraction)
{
    const vp_pipeline *pipeline = plan->pipeline;
    if (!pthread_equal(pthread_self(), plan->thread)) return;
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

static const vp_step *last_fused(const vp_step *step)
{
    while (step->fused_before) step = step->fused_before;
    return step;
}

static bool can_write_into(const vp_plan *plan, const vp_step *last)
{
    if (last->filter != plan->into_filter || last->keeps) return false;
    for (size_t i = 0; i < plan->count; i++) {
        vp_image *held = plan->order[i]->filter->result;
        if (held && vp_image_shares_memory(plan->into, held)) return false;
    }
    return true;
}

static vp_status make_output(vp_job *job)
{
    const vp_plan *plan = job->plan;
    const vp_step *last = last_fused(job->step);
    vp_info info = vp_info_crop(&last->filter->info, &job->region);
    if (job->kind == VP_PASS_STEP) info.type = vp_filter_real_type(job->filter);
    memcpy(job->reach, job->kind == VP_PASS_STEP ? job->filter->outline.radius : last->reach,
           sizeof job->reach);
    job->out.region = job->region;
    job->out.image = job->kind == VP_PASS_LAST && can_write_into(plan, last)
                         ? vp_image_retain(plan->into)
                         : vp_image_make(plan->pipeline->context, &info);
    return job->out.image ? VP_OK : VP_ERR_MEMORY;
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

        vp_job job = {plan, step, filter, step->team->devices[0], pass, kind, step->region, first};
        if (kind != VP_PASS_SCAN) status = make_output(&job);
        if (status == VP_OK) status = vp_pass_run(&job, &totals);
        if (status == VP_OK) vp_job_progress(&job, 1);
        if (status == VP_OK && kind == VP_PASS_LAST) {
            last_fused(step)->filter->result = job.out.image;
            last_fused(step)->filter->result_region = step->region;
        } else if (kind != VP_PASS_SCAN) {
            vp_image_release(first.image);
            first = job.out;
        }
    }
    free(totals.values);
    vp_image_release(first.image);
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

/* Runs a step together with those that are fused after it, whose time counts as its own. */
static vp_status run_chain(vp_plan *plan, const vp_step *first)
{
    for (const vp_step *step = first; step; step = step->fused_before) {
        vp_filter *filter = step->filter;
        vp_filter_drop_result(filter);
        filter->done_version = 0;
        filter->number_count = 0;
        filter->ran_on = step->team->label;
        filter->executions++;
    }
    int64_t tiles = first->filter->tiles;
    vp_status status = run_passes(plan, first);
    for (const vp_step *step = first; step; step = step->fused_before) {
        vp_filter *filter = step->filter;
        if (filter->descriptor->finish) filter->descriptor->finish(filter);
        if (step != first) filter->tiles += first->filter->tiles - tiles;
        if (status == VP_OK)
            filter->done_version = filter->version;
        else
            filter->number_count = 0;
    }
    return status;
}

static vp_status run_step(vp_plan *plan, const vp_step *first)
{
    const vp_filter *filter = first->filter;
    bool dry = plan->sinks == VP_SINKS_REHEARSE && filter->descriptor->flags & VP_FILTER_WRITER;
    vp_status status = dry ? vp_image_to_host(filter->producer->result) : run_chain(plan, first);
    for (const vp_step *step = first; step; step = step->fused_before) {
        release_inputs(plan, step->filter);
        plan->progress += step->share;
    }
    return vp_filter_blame(filter, status);
}

/* Waits for the devices, whatever has happened: their work refers to the filters. */
static vp_status finish_devices(const vp_plan *plan, vp_status status)
{
    char reason[VP_MESSAGE_BYTES] = "";
    if (status != VP_OK) snprintf(reason, sizeof reason, "%s", vp_last_error());
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        if (!step->runs) continue;
        vp_status finished = vp_team_finish(step->team);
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
        if (!step->runs || step->fused_before) continue;
        last = step->filter;
        while (step->fused_after) step = step->fused_after;
        status = run_step(plan, step);
    }
    status = finish_devices(plan, status);
    for (size_t i = 0; i < plan->count && status != VP_OK; i++)
        if (!plan->order[i]->keeps) vp_filter_drop_result(plan->order[i]->filter);
    if (status == VP_OK && last && pipeline->on_progress)
        pipeline->on_progress(pipeline->progress_user, last, 1);
    return status;
}
