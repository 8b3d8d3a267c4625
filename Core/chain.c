/* Takes a chain of fused steps, or a step alone, through its passes. */
#include "Core/chain.h"

#include "Core/geometry.h"
#include "Core/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static vp_status choose_pass(const vp_plan *plan, vp_step *step)
{
    vp_filter *filter = step->filter;
    bool makes_image = !vp_filter_passes_on(filter);
    if (vp_pipeline_cancelled_in_time(plan->pipeline)) return vp_fail_cancelled();
    step->kind = step->pass > 0 ? VP_PASS_DONE : makes_image ? VP_PASS_LAST : VP_PASS_MEASURE;
    if (!filter->descriptor->next_pass || vp_step_is_dry(plan, step)) return VP_OK;
    vp_status status = filter->descriptor->next_pass(
        filter, step->pass, step->totals.values ? &step->totals : NULL, &step->kind);
    if (status == VP_OK && step->kind == (makes_image ? VP_PASS_DONE : VP_PASS_LAST))
        status = vp_fail(VP_ERR_ARGUMENT,
                         "a filter has a VP_PASS_LAST if, and only if, it makes an image");
    if (vp_step_has_summed_up(step)) step->region = vp_info_region(&filter->info);
    if (step->is_divided)
        step->region = step->kind == VP_PASS_LAST ? step->last_region : step->portion;
    return vp_filter_blame(filter, status);
}

static void mark_started(const vp_plan *plan, const vp_step *first)
{
    const vp_step *step = first;
    do {
        vp_filter *filter = step->filter;
        vp_filter_drop_result(filter);
        filter->done_version = 0;
        vp_filter_drop_measurements(filter);
        filter->ran_on = step->team->label;
        filter->in_one_piece = !plan->tiled && step->team->count == 1;
        filter->executions++;
    } while ((step = step->fused_before));
}

vp_status vp_chain_start(const vp_plan *plan, vp_step *first)
{
    if (!vp_step_is_dry(plan, first)) mark_started(plan, first);
    return choose_pass(plan, first);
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

vp_info vp_chain_step_info(const vp_filter *filter)
{
    vp_info info = filter->info;
    info.type = filter->step_type ? filter->step_type : vp_filter_real_type(filter);
    if (filter->step_type) info.components = filter->step_components;
    return info;
}

vp_status vp_chain_make_output(const vp_plan *plan, vp_step *first)
{
    const vp_region *region = &first->region;
    if (first->kind == VP_PASS_MEASURE) return VP_OK;
    vp_region with_halo;
    if (first->is_divided && first->kind == VP_PASS_STEP) {
        vp_status status = vp_filter_request(first->filter, 0, region, &with_halo);
        if (status != VP_OK) return vp_filter_blame(first->filter, status);
        with_halo = vp_region_hull(&with_halo, region);
        region = &with_halo;
    }
    const vp_step *last = vp_chain_last(first);
    vp_info info =
        first->kind == VP_PASS_STEP ? vp_chain_step_info(first->filter) : last->filter->info;
    info = vp_info_crop(&info, region);
    bool into = first->kind == VP_PASS_LAST && can_write_into(plan, last);
    first->out = (vp_piece){into ? vp_image_retain(plan->into)
                                 : vp_image_make(plan->pipeline->context, &info),
                            *region};
    return first->out.image ? VP_OK : VP_ERR_MEMORY;
}

vp_status vp_chain_run(vp_plan *plan, vp_step *first, const vp_region *region, const vp_piece *out,
                       vp_stage stage)
{
    vp_filter *filter = first->filter;
    vp_job job = {plan,        first,   filter, first->team->devices[0], first->pass,
                  first->kind, *region, *out,   .stage = stage};
    memcpy(job.reach,
           first->kind == VP_PASS_STEP ? filter->outline.radius : vp_chain_last(first)->reach,
           sizeof job.reach);
    int64_t tiles = filter->tiles;
    vp_status status = vp_pass_run(&job, &first->totals);
    /* The time of the steps that are fused after it counts as its own. */
    for (const vp_step *step = vp_job_fused(&job); step; step = step->fused_before)
        step->filter->tiles += filter->tiles - tiles;
    if (status == VP_OK) vp_job_progress(&job, 1);
    return vp_filter_blame(filter, status);
}

static void publish(vp_step *first)
{
    vp_filter *filter = vp_chain_last(first)->filter;
    filter->result = first->out.image;
    filter->result_region = first->out.region;
    first->out.image = NULL;
}

static void clear_totals(vp_step *step)
{
    free(step->totals.values);
    free(step->totals.deferred);
    step->totals = (vp_totals){0};
}

vp_status vp_chain_advance(const vp_plan *plan, vp_step *first)
{
    if (first->filter->descriptor->flags & VP_FILTER_WRITER) {
        first->waits = true;
        first->kind = VP_PASS_DONE;
        return VP_OK;
    }
    if (first->kind == VP_PASS_LAST) {
        publish(first);
        first->kind = VP_PASS_DONE;
        return VP_OK;
    }
    if (first->kind == VP_PASS_STEP) {
        vp_image_release(first->stepped.image);
        first->stepped = first->out;
        first->out.image = NULL;
    }
    first->pass++;
    vp_status status = choose_pass(plan, first);
    clear_totals(first);
    return status;
}

static vp_status commit(vp_plan *plan, vp_step *writer, vp_status status)
{
    writer->waits = false;
    writer->pass++;
    if (status == VP_OK) status = choose_pass(plan, writer);
    if (status == VP_OK && writer->kind != VP_PASS_DONE)
        status = vp_filter_blame(writer->filter,
                                 vp_fail(VP_ERR_ARGUMENT, "a VP_FILTER_WRITER makes one scan"));
    plan->hopeless |= status == VP_OK;
    plan->pipeline->has_committed |= status == VP_OK;
    vp_chain_stop(plan, writer, status);
    return status;
}

vp_status vp_chain_commit_all(vp_plan *plan, vp_status status)
{
    enum { MOST_NAMED = 8 };
    char names[VP_MESSAGE_BYTES / 2] = "";
    size_t done = 0;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *writer = plan->order[i];
        if (!writer->waits) continue;
        status = commit(plan, writer, status);
        if (status != VP_OK || vp_step_is_dry(plan, writer)) continue;
        const char *path = vp_get_text(writer->filter, "path");
        const size_t used = strlen(names);
        if (done++ < MOST_NAMED)
            snprintf(names + used, sizeof names - used, "%s%s\"%s\"", used ? ", " : "",
                     path ? "" : "the output of ",
                     path ? path : vp_filter_kind(vp_filter_outermost(writer->filter)));
    }
    plan->pipeline->has_committed = false;
    if (status == VP_OK || done == 0) return status;
    vp_fail(status, "%s; already written: %s", vp_last_error(), names);
    return done > MOST_NAMED
               ? vp_fail(status, "%s and %zu more", vp_last_error(), done - MOST_NAMED)
               : status;
}

void vp_chain_finish_last(const vp_filter *filter)
{
    vp_plan_step(filter->pipeline->plan, filter)->waits = true;
}

bool vp_chain_rehearses(const vp_filter *filter)
{
    return filter->pipeline->plan->sinks == VP_SINKS_REHEARSE;
}

void vp_chain_stop(const vp_plan *plan, vp_step *first, vp_status status)
{
    if (first->waits) return;
    clear_totals(first);
    vp_image_release(first->stepped.image);
    vp_image_release(first->out.image);
    first->stepped.image = first->out.image = NULL;
    first->kind = VP_PASS_DONE;
    for (const vp_step *step = first; step && !vp_step_is_dry(plan, step);
         step = step->fused_before) {
        vp_filter *filter = step->filter;
        if (filter->descriptor->finish) filter->descriptor->finish(filter);
        if (status == VP_OK)
            filter->done_version = filter->version;
        else
            vp_filter_drop_measurements(filter);
    }
}
