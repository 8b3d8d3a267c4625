/* The third pass of an update, for work that does not fit in memory at once.
 *
 * It is a series of sweeps. A sweep is one pass of each of its drivers: steps that scan, iterate or
 * must leave a whole image, and whose inputs are ready. Their region is cut into columns of
 * tiles, for which the steps before them make just what is needed, once for all of them. */
#include "Core/budget.h"
#include "Core/chain.h"
#include "Core/column.h"
#include "Core/ranks.h"

#include <stdlib.h>
#include <string.h>

static bool can_share_a_sweep(const vp_step *a, const vp_step *b)
{
    if (vp_step_has_slow_lines(a) || vp_step_has_slow_lines(b) || a->in_bands != b->in_bands)
        return false;
    if (vp_step_is_global(a) || vp_step_is_global(b) || vp_step_has_summed_up(a) ||
        vp_step_has_summed_up(b))
        return false;
    vp_region first = vp_step_placed(a), second = vp_step_placed(b);
    return a->root == b->root || vp_region_equal(&first, &second);
}

static bool leads(const vp_step *step)
{
    return step->runs && !step->fused_after;
}

bool vp_step_spills(const vp_plan *plan, const vp_step *step)
{
    const vp_filter *filter = step->filter;
    bool whole = step->whole || (filter->outline.passes > 2 && !filter->sums_up);
    return step->runs && whole && filter != plan->into_filter && !vp_filter_passes_on(filter) &&
           !filter->sums_up && !vp_plan_has_room_for(plan, &filter->info, &step->region);
}

/* The next step of a chain that takes part in its present pass. */
static vp_step *next_in_pass(const vp_step *first, const vp_step *step)
{
    return first->kind == VP_PASS_LAST ? step->fused_before : NULL;
}

static bool ends_among_ranks(const vp_step *first)
{
    return first->is_divided && first->kind != VP_PASS_LAST;
}

/* Chooses the next sweep's drivers and its region; false if all is done, or awaits other ranks. */
static bool choose_drivers(vp_plan *plan, vp_region *region)
{
    vp_step *lead = NULL;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i], *first = vp_chain_first(step);
        step->drives = false;
        step->ready = !step->runs || first->kind == VP_PASS_DONE;
        if (step->ready || (step != first && first->kind != VP_PASS_LAST)) continue;
        bool fed = true;
        for (int input = 0; input < step->filter->input_count; input++)
            fed &= !vp_step_source(plan, step, input) || vp_step_source(plan, step, input)->ready;
        /* Within a chain, each step hands on whether the inputs so far are ready. */
        step->ready = fed && (next_in_pass(first, step) || vp_chain_streams(first));
        if (!fed || step->ready) continue;
        first->awaits_ranks |= first->is_idle && ends_among_ranks(first);
        if (first->awaits_ranks) continue;
        if (lead && !can_share_a_sweep(lead, first)) continue;
        vp_region own = vp_step_placed(first);
        *region = lead ? vp_region_hull(region, &own) : own;
        first->drives = true;
        if (!lead) lead = first;
    }
    return lead != NULL;
}

vp_status vp_plan_put_away(vp_plan *plan, vp_image *image, vp_intent intent)
{
    const vp_region *all = &image->host.view.region;
    vp_status status = !image->context || vp_plan_has_room_for(plan, &image->info, all)
                           ? VP_OK
                           : vp_image_spill(image);
    plan->hopeless |= status != VP_OK;
    vp_snapshot *host = NULL;
    if (status == VP_OK) status = vp_image_enter(image, NULL, all, intent, NULL, &host);
    vp_image_leave(image, host);
    vp_image_drop_copies(image);
    return status;
}

static vp_status put_away(vp_plan *plan, const vp_filter *filter, vp_image *image, vp_intent intent)
{
    return vp_filter_blame(filter, vp_plan_put_away(plan, image, intent));
}

static vp_status run_column(vp_column *column, const vp_tiling *tiling, const vp_region *region)
{
    bool slides = false;
    vp_column_place(column, tiling, region);
    vp_status status = vp_column_survey(column, &slides);
    if (status != VP_OK || slides) return status == VP_OK ? vp_column_run(column) : status;
    /* Its requests are unlike those of the column by which the tiling was chosen. */
    vp_tiling apart = {.axis = tiling->axis, .depth = tiling->depth};
    memcpy(apart.column, region->size, sizeof apart.column);
    apart.column[apart.axis] = apart.depth;
    for (size_t i = 0; i < vp_region_tile_count(region, apart.column) && status == VP_OK; i++) {
        vp_region tile = vp_region_tile(region, apart.column, i);
        vp_column_place(column, &apart, &tile);
        status = vp_column_survey(column, &slides);
        if (status == VP_OK) status = vp_column_run(column);
    }
    return status;
}

static void warn_if_slow(vp_plan *plan, const vp_tiling *tiling)
{
    vp_string advice = {0};
    if (!plan->warned) vp_tiling_advise(tiling, &advice);
    plan->warned |= advice.text != NULL;
    if (advice.text) vp_warn(plan->order[plan->count - 1]->filter, "%s", advice.text);
    free(advice.text);
}

/* The estimate leaves out whole images and scratch memory, and one that is below its limit would
 * mislead. */
static void advise_budget(const vp_plan *plan, const vp_tiling *tiling)
{
    const vp_load least = vp_budget_for(plan, tiling->need);
    const bool on_host = least.host > (double)vp_pool_limit(&plan->pipeline->context->cpu.pool);
    const bool on_device = tiling->need.device > vp_budget_room(plan).device;
    if (!on_host && !on_device) return;
    vp_fail(VP_ERR_MEMORY, "%s; the smallest tiles need about %s%s%s%s%s", vp_last_error(),
            on_host ? "memory=" : "", on_host ? vp_budget_text(least.host).text : "",
            on_host && on_device ? " and " : "", on_device ? "device_memory=" : "",
            on_device ? vp_budget_text(least.device).text : "");
}

static vp_status sweep(vp_column *column, const vp_region *all)
{
    vp_plan *plan = column->plan;
    vp_status status = VP_OK;
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        vp_step *step = plan->order[i];
        if (step->drives) status = vp_chain_make_output(plan, step);
        if (step->drives && step->out.image)
            status = put_away(plan, step->filter, step->out.image, VP_OVERWRITE);
        if (step->drives && (step->in_bands || vp_chain_last(step)->is_banded))
            vp_image_page_finely(step->out.image);
        /* The pool does not know of a temporary file's pages, so it would not make room for them.
         */
        if (step->is_banded && step->filter->result && step->filter->result->spilled_bytes)
            vp_pool_empty(&plan->pipeline->context->cpu.pool);
    }
    vp_tiling tiling;
    if (status == VP_OK) status = vp_tiling_choose(column, all, &tiling);
    if (status != VP_OK) return status;
    plan->at_smallest = !tiling.fits;
    if (plan->squeeze == 0) warn_if_slow(plan, &tiling);
    for (size_t i = 0; i < vp_region_tile_count(all, tiling.column) && status == VP_OK; i++) {
        vp_region region = vp_region_tile(all, tiling.column, i);
        status = run_column(column, &tiling, &region);
    }
    if (status == VP_ERR_MEMORY && !tiling.fits) advise_budget(plan, &tiling);
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        vp_step *step = plan->order[i];
        if (!step->drives) continue;
        step->awaits_ranks = ends_among_ranks(step);
        if (!step->awaits_ranks) status = vp_chain_advance(plan, step);
    }
    return status;
}

/* The steps that only stream work whenever a driver does, so the drivers stand for all. */
static void share_among_drivers(vp_plan *plan)
{
    double total = 0;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        if (step->runs && vp_chain_streams(vp_chain_first(step))) step->share = 0;
        total += step->share;
    }
    for (size_t i = 0; i < plan->count && total > 0; i++) plan->order[i]->share /= total;
}

vp_status vp_plan_stream(vp_plan *plan)
{
    vp_plan_choose_cuts(plan);
    vp_column column;
    vp_status status = vp_column_init(&column, plan);
    size_t started = 0;
    for (; started < plan->count && status == VP_OK; started++) {
        vp_step *step = plan->order[started];
        if (leads(step)) status = vp_chain_start(plan, step);
        if (!step->runs && step->wanted)
            status = put_away(plan, step->filter, step->filter->result, VP_READ);
    }
    share_among_drivers(plan);
    vp_region region;
    for (bool goes_on = true; goes_on && status == VP_OK;)
        status =
            choose_drivers(plan, &region) ? sweep(&column, &region) : vp_plan_meet(plan, &goes_on);
    vp_column_free(&column);
    /* A writer that stops removes files which other ranks may still be opening. */
    status = vp_ranks_agree(plan->pipeline, status);

    for (size_t i = 0; i < started; i++) {
        vp_step *step = plan->order[i];
        if (leads(step)) vp_chain_stop(plan, step, status);
        if (!step->keeps && step->filter != plan->into_filter) vp_filter_drop_result(step->filter);
    }
    return status;
}

vp_status vp_plan_preview_sweep(vp_plan *plan, vp_tiling *tiling, vp_region *region)
{
    vp_plan_choose_cuts(plan);
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        bool scans = vp_filter_passes_on(step->filter) || step->filter->descriptor->next_pass;
        if (leads(step)) step->kind = scans ? VP_PASS_MEASURE : VP_PASS_LAST;
    }
    *region = (vp_region){0};
    if (!choose_drivers(plan, region)) return VP_OK;
    vp_column column;
    vp_status status = vp_column_init(&column, plan);
    if (status == VP_OK) status = vp_tiling_choose(&column, region, tiling);
    vp_column_free(&column);
    return status;
}
