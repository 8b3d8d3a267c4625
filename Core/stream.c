/* The third pass of an update, for work that does not fit in memory at once.
 *
 * It is a series of sweeps. A sweep is one pass of each of its drivers: steps that scan, iterate or
 * must leave a whole image, and whose inputs are ready. For each tile of the drivers' region, the
 * steps before them make just what that needs, once for all of them, and drop it again. */
#include "Core/budget.h"
#include "Core/chain.h"
#include "Core/checked.h"
#include "Core/geometry.h"

#include <string.h>

/* A tile that is larger than both of these saves next to nothing, and fresh memory is slow. */
static const double ENOUGH_BYTES = 1 << 30, ENOUGH_HALOS = 8;

static bool is_global(const vp_step *step)
{
    return step->filter->descriptor->flags & VP_FILTER_GLOBAL;
}

static bool leads(const vp_step *step)
{
    return step->runs && !step->fused_after;
}

/* Whether a chain is at its last pass, and can make any tile of its result on demand. */
static bool streams(vp_step *first)
{
    return first->kind == VP_PASS_LAST && !vp_chain_last(first)->whole;
}

/* Whether even the first pixel needs all of an input's slowest axis, as it does for a wrapping
 * border or a kernel image. Tiles of that input would then save nothing. */
static bool reaches_across(const vp_step *step, int input)
{
    const int64_t *size = vp_filter_input_info(step->filter, input)->size;
    int axis = size[2] > 1 ? 2 : 1;
    vp_region needed;
    return size[axis] > 1 &&
           vp_filter_request(step->filter, input, &(vp_region){{0}, {1, 1, 1, 1}}, &needed) ==
               VP_OK &&
           needed.size[axis] == size[axis];
}

static void mark_whole(vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        step->whole |= step->keeps || step->filter == plan->into_filter;
        if (step->runs && is_global(step)) vp_chain_last(step)->whole = true;
        for (int input = 0; input < step->filter->input_count && step->runs; input++) {
            vp_step *from = vp_step_source(plan, step, input);
            if (from && (is_global(step) || reaches_across(step, input))) from->whole = true;
        }
    }
}

/* The next step of a chain that takes part in its present pass. */
static vp_step *next_in_pass(const vp_step *first, const vp_step *step)
{
    return first->kind == VP_PASS_LAST ? step->fused_before : NULL;
}

/* Chooses the next sweep's drivers, and returns the first, or NULL if all is done. */
static vp_step *choose_drivers(vp_plan *plan)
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
        step->ready = fed && (next_in_pass(first, step) || streams(first));
        if (!fed || step->ready) continue;
        if (lead && (is_global(lead) || is_global(first) ||
                     !vp_region_equal(&lead->region, &first->region)))
            continue;
        first->drives = true;
        if (!lead) lead = first;
    }
    return lead;
}

/* Works out which steps a tile needs, and what of each. */
static vp_status request_tile(vp_plan *plan, const vp_region *tile)
{
    for (size_t i = 0; i < plan->count; i++)
        plan->order[i]->in_tile = plan->order[i]->tile_wanted = false;
    for (size_t i = plan->count; i-- > 0;) {
        vp_step *step = plan->order[i], *first = vp_chain_first(step);
        if (first->drives && (step == first || first->kind == VP_PASS_LAST)) {
            step->in_tile = true;
            step->tile = *tile;
        } else {
            step->in_tile = step->tile_wanted && step->runs && streams(first);
        }
        for (int input = 0; input < step->filter->input_count && step->in_tile; input++) {
            vp_step *from = vp_step_source(plan, step, input);
            vp_region needed;
            if (!from) continue;
            vp_status status = vp_filter_request(step->filter, input, &step->tile, &needed);
            if (status != VP_OK) return vp_filter_blame(step->filter, status);
            from->tile = from->tile_wanted ? vp_region_hull(&from->tile, &needed) : needed;
            from->tile_wanted = true;
        }
    }
    vp_plan_find_last_readers(plan);
    return VP_OK;
}

/* Makes tiles a little smaller; false if they can be no smaller. */
static bool shrink(int64_t shape[4], bool in_order, bool whole_rows)
{
    int axis = 3;
    while (axis > 0 && shape[axis] <= vp_cell_shape[axis]) axis--;
    /* Where the order is free, tiles that are thick both ways have less halo. */
    if (!in_order && axis == 2 && shape[1] > 2 * vp_most(shape[2], VP_CELL_HEIGHT)) axis = 1;
    int64_t grain = vp_cell_shape[axis], grains = vp_divide_up(shape[axis], grain);
    if (grains == 1 || (axis == 0 && whole_rows)) return false;
    shape[axis] = (grains - vp_divide_up(grains, 8)) * grain;
    return true;
}

static vp_status estimate(vp_plan *plan, const vp_region *region, const int64_t shape[4],
                          vp_load *need)
{
    /* One in the middle has a halo on every side. */
    vp_region tile = *region;
    for (int axis = 0; axis < 4; axis++) {
        tile.index[axis] += (region->size[axis] - shape[axis]) / 2;
        tile.size[axis] = shape[axis];
    }
    vp_status status = request_tile(plan, &tile);
    *need = vp_budget_need(plan);
    return status;
}

static vp_status choose_shape(vp_plan *plan, const vp_step *lead, int64_t shape[4])
{
    /* Files are written, and totals added up, in memory order. */
    bool in_order = false, whole_rows = false;
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        in_order |= step->drives && step->kind == VP_PASS_SCAN;
        whole_rows |= step->drives && step->filter->descriptor->flags & VP_FILTER_HOST;
    }
    memcpy(shape, lead->region.size, sizeof lead->region.size);
    vp_load need, thin, room = vp_budget_room(plan);
    vp_status status = estimate(plan, &lead->region,
                                (int64_t[]){shape[0], shape[2] > 1 ? shape[1] : 1, 1, 1}, &thin);
    if (status == VP_OK) status = estimate(plan, &lead->region, shape, &need);
    if (status != VP_OK || is_global(lead)) return status;
    double squeeze = ldexp(1, -plan->squeeze),
           enough = fmax(ENOUGH_BYTES, ENOUGH_HALOS * thin.host);
    room.host = squeeze * fmin(fmin(room.host, need.host), enough);
    room.device = squeeze * fmin(room.device, need.device);
    /* Even the smallest tile may seem too large. It is tried, since the estimate is cautious. */
    while (status == VP_OK && !vp_load_fits(need, room) && shrink(shape, in_order, whole_rows))
        status = estimate(plan, &lead->region, shape, &need);
    return status;
}

/* A driver's whole image stays in memory only if that leaves most of it for the tiles. */
static vp_status make_whole_output(vp_plan *plan, vp_step *first)
{
    vp_status status = vp_chain_make_output(plan, first, &first->region, true);
    vp_image *image = first->out.image;
    if (status != VP_OK || !image || image == plan->into) return status;
    double bytes =
        (double)vp_region_pixels(&first->region) * (double)vp_info_pixel_bytes(&image->info);
    status = bytes <= ldexp(vp_budget_room(plan).host, -1 - plan->squeeze) ? vp_image_to_host(image)
                                                                           : vp_image_spill(image);
    plan->hopeless |= status != VP_OK;
    return vp_filter_blame(first->filter, status);
}

/* Leaves a whole image where it takes the least room. */
static vp_status put_away(vp_image *image)
{
    vp_status status = image ? vp_image_to_host(image) : VP_OK;
    vp_image_drop_copies(image);
    vp_image_page_out(image);
    return status;
}

static vp_status run_in_tile(vp_plan *plan, vp_step *last)
{
    vp_step *first = vp_chain_first(last);
    vp_status status =
        first->drives ? VP_OK : vp_chain_make_output(plan, first, &last->tile, false);
    if (status == VP_OK) status = vp_chain_run(plan, first, &last->tile);
    if (status == VP_OK && !first->drives) vp_chain_publish(first);
    if (status == VP_OK) status = vp_filter_blame(first->filter, put_away(first->out.image));
    vp_image_page_out(first->stepped.image);
    for (const vp_step *step = last; step; step = step->fused_after) {
        for (int input = 0; input < step->filter->input_count; input++) {
            vp_step *from = vp_step_source(plan, step, input);
            if (!from || from->last_reader != last) continue;
            if (from->in_tile) vp_filter_drop_result(from->filter);
            vp_image_page_out(from->filter->result);
        }
        if (first->drives)
            plan->progress += step->share * (double)vp_region_pixels(&step->tile) /
                              (double)vp_region_pixels(&step->region) /
                              fmax(1, step->filter->outline.passes);
    }
    vp_plan_report(plan, first, 0);
    return status;
}

static vp_status sweep(vp_plan *plan, const vp_step *lead)
{
    vp_status status = VP_OK;
    for (size_t i = 0; i < plan->count && status == VP_OK; i++)
        if (plan->order[i]->drives) status = make_whole_output(plan, plan->order[i]);
    int64_t shape[4];
    if (status == VP_OK) status = choose_shape(plan, lead, shape);
    size_t tiles = status == VP_OK ? vp_region_tile_count(&lead->region, shape) : 0;
    for (size_t index = 0; index < tiles && status == VP_OK; index++) {
        vp_region tile = vp_region_tile(&lead->region, shape, index);
        status = request_tile(plan, &tile);
        for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
            vp_step *step = plan->order[i];
            if (vp_step_ends_tile_chain(step)) status = run_in_tile(plan, step);
        }
    }
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        vp_step *step = plan->order[i];
        /* What the last tile left on the devices would crowd the next sweep. */
        if (step->tile_wanted && !step->in_tile) vp_image_drop_copies(step->filter->result);
        vp_image_drop_copies(step->stepped.image);
        if (step->drives) status = vp_chain_advance(plan, step);
    }
    return status;
}

/* The steps that only stream work whenever a driver does, so the drivers stand for all. */
static void share_among_drivers(vp_plan *plan)
{
    double total = 0;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        if (step->runs && streams(vp_chain_first(step))) step->share = 0;
        total += step->share;
    }
    for (size_t i = 0; i < plan->count && total > 0; i++) plan->order[i]->share /= total;
}

vp_status vp_plan_stream(vp_plan *plan)
{
    mark_whole(plan);
    vp_status status = VP_OK;
    size_t started = 0;
    for (; started < plan->count && status == VP_OK; started++) {
        vp_step *step = plan->order[started];
        if (leads(step)) status = vp_chain_start(plan, step);
        if (!step->runs) vp_image_drop_copies(step->filter->result);
    }
    share_among_drivers(plan);
    const vp_step *lead;
    while (status == VP_OK && (lead = choose_drivers(plan))) status = sweep(plan, lead);

    for (size_t i = 0; i < started; i++) {
        vp_step *step = plan->order[i];
        if (leads(step)) vp_chain_stop(plan, step, status);
        if (!step->keeps && step->filter != plan->into_filter) vp_filter_drop_result(step->filter);
    }
    return status;
}

vp_status vp_plan_preview_sweep(vp_plan *plan, size_t *count, int64_t shape[4], vp_load *need)
{
    mark_whole(plan);
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        bool scans = vp_filter_passes_on(step->filter) || step->filter->descriptor->next_pass;
        if (leads(step)) step->kind = scans ? VP_PASS_SCAN : VP_PASS_LAST;
    }
    const vp_step *lead = choose_drivers(plan);
    *count = 0;
    if (!lead) return VP_OK;
    vp_status status = choose_shape(plan, lead, shape);
    *count = vp_region_tile_count(&lead->region, shape);
    *need = vp_budget_need(plan);
    return status;
}
