/* Chooses how a sweep cuts its region: the way that fits the budgets and repeats the least work. */
#include "Core/budget.h"
#include "Core/checked.h"
#include "Core/column.h"

#include <string.h>

/* A tile that is larger than both of these saves next to nothing, and fresh memory is slow. */
static const double ENOUGH_BYTES = 1 << 30, ENOUGH_HALOS = 8;
/* The same for what a sliding tile adds to a window; small ones overlap their stages sooner. */
static const double ENOUGH_FRESH_BYTES = 32 << 20;
/* Work is counted in passes over a pixel. An upload costs several. */
static const double UPLOAD_WORK = 8;
/* The driver's time for a tile's commands is that of uploading a few million pixels. */
static const double DEVICE_TILE_WORK = 2e7;
/* What overlapping the stages leaves of the time. Native threads have their cores busy already. */
static const double OVERLAPPED_ON_HOST = 0.9, OVERLAPPED_ON_DEVICE = 0.6;
static const double STRIP_PENALTY = 1.05; /* for each halving: rows are no longer runs */

typedef struct candidate {
    vp_tiling tiling;
    vp_load need;
    double work;    /* infinite if it does not fit */
    double ranking; /* among those that slide: that, and what each tile costs in itself */
} candidate;

typedef struct search {
    vp_column *column;
    const vp_region *region;
    vp_load room;
    bool in_order; /* files are written, and totals added up, in memory order */
    bool whole_rows;
    vp_status status;
} search;

/* For each pixel of the region. */
static double work_of(const vp_column *column)
{
    double work = 0, tiles = (double)column->tiles;
    bool uploads = false, fetches = false;
    for (const vp_window *window = column->windows; window < column->windows + column->window_count;
         window++) {
        if (!window->step) continue;
        const vp_step *step = window->step;
        double pixels = (double)vp_region_pixels(&window->span);
        work += window->ahead ? pixels * (window->sent_to ? UPLOAD_WORK : 1) : 0;
        uploads |= window->sent_to != NULL;
        fetches |= window->ahead && (window->sent_to || !window->whole);
        if (window->ahead || step->fused_after) continue;
        /* Each tile loads a stencil's halo again, and filters it along the other axes. */
        vp_region middle = window->span;
        middle.size[column->axis] = vp_least(column->depth, middle.size[column->axis]);
        middle.index[column->axis] +=
            (window->span.size[column->axis] - middle.size[column->axis]) / 2;
        vp_region halo =
            vp_filter_is_source(step->filter) ? middle : vp_filter_halo(step->filter, &middle);
        work += tiles > 1
                    ? pixels * (double)vp_region_pixels(&halo) / (double)vp_region_pixels(&middle)
                    : (double)vp_region_pixels(&halo);
    }
    if (column->reads_ahead && fetches) work *= uploads ? OVERLAPPED_ON_DEVICE : OVERLAPPED_ON_HOST;
    return work / (double)vp_region_pixels(&column->region);
}

/* False if its windows cannot slide. */
static bool try_out(search *all, const vp_tiling *tiling, candidate *tried)
{
    /* A column in the middle has a halo on every side. */
    vp_region region = *all->region;
    for (int axis = 0; axis < 4; axis++) {
        region.index[axis] += (region.size[axis] - tiling->column[axis]) / 2;
        region.size[axis] = tiling->column[axis];
    }
    bool slides = false;
    vp_column_place(all->column, tiling, &region);
    if (all->status == VP_OK) all->status = vp_column_survey(all->column, &slides);
    *tried = (candidate){*tiling, .work = INFINITY};
    if (all->status != VP_OK || !slides) return false;
    tried->need = vp_column_need(all->column);
    if (vp_load_fits(tried->need, all->room)) tried->work = work_of(all->column);
    return true;
}

/* ---- Tiles that stand alone ---- */

/* Makes a box a little smaller; false if it can be no smaller. */
static bool shrink_box(const search *all, int64_t shape[4])
{
    int axis = 3;
    while (axis > 0 && shape[axis] <= vp_cell_shape[axis]) axis--;
    /* Where the order is free, tiles that are thick both ways have less halo. */
    if (!all->in_order && axis == 2 && shape[1] > 2 * vp_most(shape[2], VP_CELL_HEIGHT)) axis = 1;
    int64_t grain = vp_cell_shape[axis], grains = vp_divide_up(shape[axis], grain);
    if (grains == 1 || (axis == 0 && all->whole_rows)) return false;
    shape[axis] = (grains - vp_divide_up(grains, 8)) * grain;
    return true;
}

static candidate try_box(search *all, const int64_t shape[4])
{
    vp_tiling tiling = {.axis = 3, .depth = shape[3]};
    memcpy(tiling.column, shape, sizeof tiling.column);
    candidate tried;
    try_out(all, &tiling, &tried);
    return tried;
}

/* Even the smallest box may seem too large. It is tried, since the estimate is cautious. */
static candidate best_box(search *all)
{
    int64_t shape[4];
    memcpy(shape, all->region->size, sizeof shape);
    candidate best = try_box(all, shape);
    while (all->status == VP_OK && isinf(best.work) && shrink_box(all, shape))
        best = try_box(all, shape);
    return best;
}

/* ---- Tiles that slide ---- */

static bool is_deeper_than_enough(const vp_column *column)
{
    double fresh_bytes = 0;
    int64_t halo = 0;
    for (const vp_window *window = column->windows; window < column->windows + column->window_count;
         window++) {
        if (!window->stored || window->stride == 0) continue;
        fresh_bytes = fmax(fresh_bytes, vp_window_bytes(column, window, window->stride));
        halo = vp_most(halo, window->longest - window->stride);
    }
    return fresh_bytes > ENOUGH_FRESH_BYTES && (double)column->depth > ENOUGH_HALOS * (double)halo;
}

static candidate deepest(search *all, vp_tiling tiling)
{
    int64_t grain = vp_cell_shape[tiling.axis], low = 1,
            high = vp_divide_up(tiling.column[tiling.axis], 4 * grain);
    candidate best = {.work = INFINITY}, tried;
    while (low <= high) {
        int64_t middle = (low + high + 1) / 2;
        tiling.depth = middle * grain;
        if (!try_out(all, &tiling, &tried)) break;
        if (isfinite(tried.work) && (middle == 1 || !is_deeper_than_enough(all->column))) {
            best = tried;
            low = middle + 1;
        } else {
            high = middle - 1;
        }
    }
    return best;
}

static candidate best_along(search *all, int axis)
{
    bool threads = all->column->plan->pipeline->context->threads > 1;
    vp_tiling tiling = {.axis = axis, .writes_behind = threads};
    for (int i = 0; i < 4; i++) tiling.column[i] = i <= axis ? all->region->size[i] : 1;
    candidate best = {.work = INFINITY};
    for (double penalty = 1;; tiling.column[1] = vp_divide_up(tiling.column[1], 2)) {
        double before = best.work;
        for (int ahead = 0; ahead <= threads; ahead++) {
            tiling.reads_ahead = ahead;
            candidate tried = deepest(all, tiling);
            tried.work *= penalty;
            tried.ranking =
                tried.work + (tried.need.device > 0 ? DEVICE_TILE_WORK : 0) /
                                 (double)(tiling.column[0] * tiling.column[1] * tried.tiling.depth);
            if (isfinite(tried.work) && (isinf(best.work) || tried.ranking < best.ranking))
                best = tried;
        }
        penalty *= STRIP_PENALTY;
        if (axis != 2 || all->in_order || tiling.column[1] <= VP_CELL_HEIGHT ||
            (isfinite(before) && best.work == before))
            return best;
    }
}

vp_status vp_tiling_choose(vp_column *scratch, const vp_step *lead, vp_tiling *tiling,
                           vp_load *need)
{
    const vp_plan *plan = scratch->plan;
    const int64_t *size = lead->region.size;
    search all = {scratch, &lead->region, vp_budget_room(plan)};
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        all.in_order |= step->drives && step->kind == VP_PASS_SCAN;
        all.whole_rows |= step->drives && step->filter->descriptor->flags & VP_FILTER_HOST;
    }
    vp_load thin = try_box(&all, (int64_t[]){size[0], size[2] > 1 ? size[1] : 1, 1, 1}).need;
    candidate best = try_box(&all, size);
    double squeeze = ldexp(1, -plan->squeeze),
           enough = fmax(ENOUGH_BYTES, ENOUGH_HALOS * thin.host);
    all.room.host = squeeze * fmin(fmin(all.room.host, best.need.host), enough);
    all.room.device = squeeze * fmin(all.room.device, best.need.device);
    if (!(lead->filter->descriptor->flags & VP_FILTER_GLOBAL) &&
        !vp_load_fits(best.need, all.room)) {
        best = best_box(&all);
        candidate sliding = {.work = INFINITY};
        /* If sliding has run out twice, what is short may be addresses and not memory. */
        for (int axis = 3; axis > 0 && isinf(sliding.work) && plan->squeeze < 2; axis--)
            if (size[axis] > vp_cell_shape[axis]) sliding = best_along(&all, axis);
        if (isfinite(sliding.work) && sliding.work <= best.work * 1.1) best = sliding;
    }
    *tiling = best.tiling;
    *need = best.need;
    return all.status;
}
