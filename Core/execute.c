/* The third pass of an update, in which data flows down. */
#include "Core/chain.h"

#include "Core/history.h"
#include "Core/ranks.h"

#include <stdio.h>

void vp_plan_report(vp_plan *plan, const vp_step *step, double fraction)
{
    const vp_pipeline *pipeline = plan->pipeline;
    if (!pthread_equal(pthread_self(), pipeline->thread)) return;
    /* A stage takes half of what is left, and 1 is kept for the very end. */
    const double span = (1 - plan->staged) * (plan->is_stage ? 0.5 : 1);
    const double progress =
        fmin(0.999, plan->staged + span * (plan->progress + step->share * fmin(1, fraction)));
    if (!pipeline->on_progress || progress < plan->reported + 0.001) return;
    plan->reported = progress;
    pipeline->on_progress(pipeline->progress_user, vp_filter_outermost(step->filter), progress);
}

static void release_inputs(const vp_plan *plan, const vp_filter *filter)
{
    for (int input = 0; input < filter->input_count; input++) {
        const vp_filter *producer = vp_port_producer(&filter->inputs[input]);
        vp_step *from = producer ? vp_plan_step(plan, producer) : NULL;
        if (from && --from->readers == 0 && !from->keeps && from->filter != plan->into_filter)
            vp_filter_drop_result(from->filter);
    }
}

static vp_status run_chain(vp_plan *plan, vp_step *first)
{
    vp_status status = vp_chain_start(plan, first);
    while (status == VP_OK && first->kind != VP_PASS_DONE) {
        status = vp_chain_make_output(plan, first);
        if (status == VP_OK)
            status = vp_chain_run(plan, first, &first->region, &first->out, VP_STAGE_COMPUTE);
        if (status == VP_OK) status = vp_chain_advance(plan, first);
    }
    vp_chain_stop(plan, first, status);
    for (const vp_step *step = first; step; step = step->fused_before) {
        release_inputs(plan, step->filter);
        plan->progress += step->share;
    }
    return status;
}

static vp_status run_whole(vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        vp_status status =
            step->runs && !step->fused_before ? run_chain(plan, vp_chain_first(step)) : VP_OK;
        if (status != VP_OK) return status;
    }
    return VP_OK;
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
    vp_status status = vp_pipeline_cancelled(pipeline) ? vp_fail_cancelled() : VP_OK;
    const vp_filter *last = NULL;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->order[i]->runs) last = plan->order[i]->filter;
    const vp_timing timing = vp_history_begin(plan);
    if (status == VP_OK && last) status = plan->tiled ? vp_plan_stream(plan) : run_whole(plan);
    status = vp_ranks_agree(pipeline, finish_devices(plan, status));
    if (status == VP_OK) vp_history_learn(plan, &timing);
    /* Rank 0 puts all files in place, so from here on only it can be cancelled. */
    pipeline->has_committed = pipeline->company && pipeline->company->ranks.rank > 0;
    status = vp_chain_commit_all(plan, status);
    for (size_t i = 0; i < plan->count && status != VP_OK; i++)
        if (!plan->order[i]->keeps) vp_filter_drop_result(plan->order[i]->filter);
    if (status == VP_OK && last && pipeline->on_progress && !plan->is_stage)
        pipeline->on_progress(pipeline->progress_user, vp_filter_outermost(last), 1);
    return status;
}
