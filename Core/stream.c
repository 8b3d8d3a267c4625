/* The third pass of an update, for work that does not fit in memory at once.
 *
 * It is a series of sweeps. A sweep is one pass of each of its drivers: steps that scan, iterate or
 * must leave a whole image, and whose inputs are ready.  Their region is cut into columns of
 * tiles, for which the steps before them make just what is needed, once for all of them. */
#include "Core/budget.h"
#include "Core/chain.h"
#include "Core/column.h"

#include <stdlib.h>
#include <string.h>

static bool is_global(const vp_step *step)
{
    return step->filter->descriptor->flags & VP_FILTER_GLOBAL;
}

/* Whether its lines run along the slowest axis, so that tiles in memory order would each redo them.
 */
static bool has_slow_lines(const vp_step *step)
{
    const vp_filter *filter = step->filter;
    int axis = 3;
    while (axis > 0 && filter->info.size[axis] == 1) axis--;
    return filter->outline.whole_lines[axis] ||
           (axis == 3 && filter->outline.whole_lines[filter->info.size[2] > 1 ? 2 : 1]);
}

static bool can_share_a_sweep(const vp_step *a, const vp_step *b)
{
    if (has_slow_lines(a) || has_slow_lines(b)) return false;
    if (is_global(a) || is_global(b) || vp_step_has_summed_up(a) || vp_step_has_summed_up(b))
        return false;
    vp_region first = vp_step_placed(a), second = vp_step_placed(b);
    return a->root == b->root || vp_region_equal(&first, &second);
}

static bool leads(const vp_step *step)
{
    return step->runs && !step->fused_after;
}

/* A whole image stays in memory only if that leaves most of it for the tiles. */
static bool has_room_for(const vp_plan *plan, const vp_info *info, const vp_region *region)
{
    double bytes = (double)vp_region_pixels(region) * (double)vp_info_pixel_bytes(info);
    return bytes <= ldexp(vp_budget_room(plan).host, -1 - plan->squeeze);
}

bool vp_step_spills(const vp_plan *plan, const vp_step *step)
{
    const vp_filter *filter = step->filter;
    bool whole = step->whole || (filter->outline.passes > 2 && !filter->sums_up);
    return step->runs && whole && filter != plan->into_filter && !vp_filter_passes_on(filter) &&
           !filter->sums_up && !has_room_for(plan, &filter->info, &step->region);
}

/* Whether even the first row needs all of an input's slowest axis, or more than there is room for,
 * as it does for a wrapping border or a kernel image. Tiles of that input would not help. */
static bool reaches_across(const vp_plan *plan, const vp_step *step, int input)
{
    const vp_info *info = vp_filter_input_info(step->filter, input);
    int axis = info->size[2] > 1 ? 2 : 1;
    vp_region needed, row = {{0}, {step->filter->info.size[0], 1, 1, 1}};
    if (vp_filter_request(step->filter, input, &row, &needed) != VP_OK) return false;
    return (info->size[axis] > 1 && needed.size[axis] == info->size[axis]) ||
           (info->size[1] > 1 && needed.size[1] == info->size[1] &&
            !has_room_for(plan, info, &needed));
}

static void place_in_frame(const vp_plan *plan, vp_step *step)
{
    const vp_step *from = vp_step_source(plan, step, 0);
    if (is_global(step) || step->filter->descriptor->request || (from && from->filter->sums_up))
        from = NULL;
    step->root = from ? from->root : step;
    for (int axis = 0; axis < 4 && from; axis++)
        step->shift[axis] = from->shift[axis] + step->filter->outline.offset[axis];
}

static void mark_whole(vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        place_in_frame(plan, step);
        step->whole |= step->filter->sums_up || step->keeps || step->filter == plan->into_filter;
        if (step->runs && (is_global(step) || has_slow_lines(step)))
            vp_chain_last(step)->whole = true;
        for (int input = 0; input < step->filter->input_count && step->runs; input++) {
            vp_step *from = vp_step_source(plan, step, input);
            if (from && (is_global(step) || (input == 0 && has_slow_lines(step)) ||
                         reaches_across(plan, step, input)))
                from->whole = true;
            /* What is timed is the way to an image in host memory. */
            if (from && vp_step_is_dry(plan, step))
                from->whole |= has_room_for(plan, &from->filter->info, &from->region);
        }
    }
}

/* The next step of a chain that takes part in its present pass. */
static vp_step *next_in_pass(const vp_step *first, const vp_step *step)
{
    return first->kind == VP_PASS_LAST ? step->fused_before : NULL;
}

/* Chooses the next sweep's drivers and its region; false if all is done. */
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
    vp_status status =
        !image->context || has_room_for(plan, &image->info, all) ? VP_OK : vp_image_spill(image);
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

static vp_status sweep(vp_column *column, const vp_region *all)
{
    vp_plan *plan = column->plan;
    vp_status status = VP_OK;
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        vp_step *step = plan->order[i];
        if (step->drives) status = vp_chain_make_output(plan, step);
        if (step->drives && step->out.image)
            status = put_away(plan, step->filter, step->out.image, VP_OVERWRITE);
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
    if (status == VP_ERR_MEMORY && !tiling.fits) {
        vp_load least = vp_budget_for(plan, tiling.need);
        vp_fail(status, "%s; the smallest tiles need about memory=%s%s%s", vp_last_error(),
                vp_budget_text(least.host).text, least.device > 0 ? " and device_memory=" : "",
                least.device > 0 ? vp_budget_text(least.device).text : "");
    }
    for (size_t i = 0; i < plan->count && status == VP_OK; i++)
        if (plan->order[i]->drives) status = vp_chain_advance(plan, plan->order[i]);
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
    mark_whole(plan);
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
    while (status == VP_OK && choose_drivers(plan, &region)) status = sweep(&column, &region);
    vp_column_free(&column);

    for (size_t i = 0; i < started; i++) {
        vp_step *step = plan->order[i];
        if (leads(step)) vp_chain_stop(plan, step, status);
        if (!step->keeps && step->filter != plan->into_filter) vp_filter_drop_result(step->filter);
    }
    return status;
}

vp_status vp_plan_preview_sweep(vp_plan *plan, vp_tiling *tiling, vp_region *region)
{
    mark_whole(plan);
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
