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
static const double MANY_REPEATS = 3;     /* worth a warning */
static const double STRIP_PENALTY = 1.05; /* for each halving: rows are no longer runs */

static const double UNCUT_ROOM = 2; /* the memory for whole lines, over that for their parts */
static const double SLAB_ROOM = 32; /* the bytes for each pixel of a slab that is over the budget */

typedef struct candidate {
    vp_tiling tiling;
    double work;    /* infinite if it does not fit */
    double ranking; /* among those that slide: that, and what each tile costs in itself */
} candidate;

typedef struct search {
    vp_column *column;
    const vp_region *region;
    vp_load room;
    bool in_order; /* files are written, and totals added up, in memory order */
    bool whole_rows, wraps;
    bool in_slabs; /* a part of a slice would need as much of some input as all of it does */
    bool lines[4]; /* the axes that a driver needs whole */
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
        vp_region halo = vp_filter_is_source(step->filter) || step->in_slabs
                             ? middle
                             : vp_filter_halo(step->filter, &middle);
        work += tiles > 1
                    ? pixels * (double)vp_region_pixels(&halo) / (double)vp_region_pixels(&middle)
                    : (double)vp_region_pixels(&halo);
    }
    if (column->reads_ahead && fetches) work *= uploads ? OVERLAPPED_ON_DEVICE : OVERLAPPED_ON_HOST;
    return work / (double)vp_region_pixels(&column->region);
}

static bool probe(search *all, const vp_region *region, candidate *tried)
{
    bool slides = false;
    vp_column_place(all->column, &tried->tiling, region);
    if (all->status == VP_OK) all->status = vp_column_survey(all->column, &slides);
    if (all->status != VP_OK || !slides) return false;
    tried->tiling.need = vp_load_larger(tried->tiling.need, vp_column_need(all->column));
    tried->work = fmax(tried->work, work_of(all->column));
    return true;
}

/* False if its windows cannot slide. It looks in the middle of each driver's region, where a column
 * has a halo on every side, and at the corner, where a border may wrap. Slabs differ in what they
 * need, so it samples them. */
static bool try_out(search *all, const vp_tiling *tiling, candidate *tried)
{
    const vp_plan *plan = all->column->plan;
    *tried = (candidate){*tiling};
    tried->tiling.need = (vp_load){0};
    vp_region last = *all->region;
    memcpy(last.size, tiling->column, sizeof last.size);
    bool any = all->wraps || all->in_slabs, slides = !any || probe(all, &last, tried);
    const int64_t further = all->in_slabs ? all->region->size[2] - last.size[2] : 0;
    for (int i = 1; i < VP_SLAB_PROBES && further > 0 && slides; i++) {
        last.index[2] = all->region->index[2] + further * i / (VP_SLAB_PROBES - 1);
        slides = probe(all, &last, tried);
    }
    for (size_t i = 0; i < plan->count && slides; i++) {
        if (!plan->order[i]->drives) continue;
        vp_region region = last, own = vp_step_placed(plan->order[i]);
        for (int axis = 0; axis < 4; axis++) {
            vp_range range = vp_range_of(all->region, axis);
            int64_t index = own.index[axis] + (own.size[axis] - region.size[axis]) / 2;
            region.index[axis] = vp_most(range.from, vp_least(index, range.to - region.size[axis]));
        }
        if (!any || !vp_region_equal(&region, &last)) slides = probe(all, &region, tried);
        last = region;
        any = true;
    }
    tried->tiling.repeats = tried->work;
    tried->tiling.fits = slides && vp_load_fits(tried->tiling.need, all->room);
    if (!tried->tiling.fits) tried->work = INFINITY;
    return slides;
}

/* ---- Tiles that stand alone ---- */

/* Makes a box a little smaller; false if it can be no smaller. */
static bool shrink_box(const search *all, int64_t shape[4])
{
    int axis = 3;
    while (axis > 0 && shape[axis] <= vp_cell_shape[axis]) axis--;
    /* Where the order is free, tiles that are thick both ways have less halo. */
    if (!all->in_order && !all->in_slabs && axis == 2 &&
        shape[1] > 2 * vp_most(shape[2], VP_CELL_HEIGHT))
        axis = 1;
    for (int other = 3; other >= 0 && all->lines[axis] && !all->in_order; other--)
        if (!all->lines[other] && shape[other] > vp_cell_shape[other] &&
            !(other == 0 && all->whole_rows))
            axis = other;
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

/* Into how many parts a box cuts the drivers' lines. Each part redoes all of its line. */
static double line_parts(const search *all, const int64_t shape[4])
{
    double parts = 1;
    for (int axis = 0; axis < 4; axis++)
        if (all->lines[axis]) parts *= (double)vp_divide_up(all->region->size[axis], shape[axis]);
    return parts;
}

/* Whether to try the smallest box with whole lines first, though it seems too large: its excess is
 * then mostly the pages of a temporary file, which the parts would touch as well. */
static bool spares_lines(const search *all, const candidate *uncut, const candidate *cut)
{
    vp_load need = uncut->tiling.need;
    need.host = need.host <= UNCUT_ROOM * cut->tiling.need.host ? 0 : INFINITY;
    return all->column->plan->squeeze == 0 && !all->in_slabs &&
           line_parts(all, cut->tiling.column) > MANY_REPEATS && vp_load_fits(need, all->room);
}

/* Even the smallest box may seem too large. It is tried, since the estimate is cautious. */
static candidate best_box(search *all)
{
    int64_t shape[4];
    memcpy(shape, all->region->size, sizeof shape);
    candidate best = try_box(all, shape), uncut = best;
    while (all->status == VP_OK && isinf(best.work) && shrink_box(all, shape)) {
        best = try_box(all, shape);
        if (line_parts(all, shape) == 1) uncut = best;
    }
    if (spares_lines(all, &uncut, &best)) {
        uncut.tiling.fits = true; /* so that a failure leads to every squeeze */
        return uncut;
    }
    if (all->status != VP_OK || isfinite(best.work) || !all->in_slabs) return best;
    /* Smaller boxes would each touch the same pages of a temporary file, and to no avail. */
    const int64_t *size = all->region->size;
    double slices = all->room.host / SLAB_ROOM / (double)(size[0] * size[1]);
    if (slices < 1 || best.tiling.need.host <= all->room.host) return best;
    vp_load least = try_box(all, (int64_t[]){size[0], size[1], 1, 1}).tiling.need;
    best = try_box(all,
                   (int64_t[]){size[0], size[1], vp_least(size[2], (int64_t)fmin(slices, 16)), 1});
    best.tiling.for_a_slice = vp_budget_for(all->column->plan, least).host;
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
                tried.work + (tried.tiling.need.device > 0 ? DEVICE_TILE_WORK : 0) /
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

/* The budgets for thin tiles that slide, or 0 if none do. */
static vp_load least_to_slide(search *all)
{
    const int64_t *size = all->region->size;
    int axis = size[2] > 1 ? 2 : 1;
    candidate tried;
    bool slides = try_out(
        all,
        &(vp_tiling){{size[0], size[1], size[2], 1},
                     axis,
                     axis == 2 ? vp_least(8, vp_divide_up(size[2], 4)) : 2 * vp_cell_shape[1]},
        &tried);
    return slides ? vp_budget_for(all->column->plan, tried.tiling.need) : (vp_load){0};
}

/* Whether a step that takes part in the sweep is best made in slabs. */
static bool has_slabs(search *all)
{
    const vp_plan *plan = all->column->plan;
    try_box(all, all->region->size); /* marks those steps */
    for (size_t i = 0; i < plan->count; i++)
        if (plan->order[i]->in_tile && plan->order[i]->in_slabs) return true;
    return false;
}

vp_status vp_tiling_choose(vp_column *scratch, const vp_region *region, vp_tiling *tiling)
{
    const vp_plan *plan = scratch->plan;
    const int64_t *size = region->size;
    search all = {scratch, region, vp_budget_room(plan)};
    bool is_global = false;
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        unsigned flags = step->drives ? step->filter->descriptor->flags : 0;
        all.in_order |= step->drives && step->kind == VP_PASS_MEASURE;
        all.whole_rows |= flags & VP_FILTER_HOST;
        all.wraps |= step->runs && step->filter->border == VP_BORDER_WRAP;
        is_global |= flags & VP_FILTER_GLOBAL;
        all.lines[2] |= step->drives && step->in_bands && size[2] > 1;
        for (int axis = 0; axis < 4 && step->drives; axis++)
            all.lines[axis] |= step->filter->outline.whole_lines[axis] && size[axis] > 1;
    }
    all.in_slabs = has_slabs(&all);
    vp_load thin = try_box(&all, (int64_t[]){size[0], size[2] > 1 ? size[1] : 1, 1, 1}).tiling.need;
    candidate best = try_box(&all, size);
    const vp_tiling whole = best.tiling;
    double squeeze = ldexp(1, -plan->squeeze),
           enough = fmax(ENOUGH_BYTES, ENOUGH_HALOS * thin.host);
    all.room.host = squeeze * fmin(fmin(all.room.host, whole.need.host), enough);
    all.room.device = squeeze * fmin(all.room.device, whole.need.device);
    if (is_global) best.tiling.fits &= plan->squeeze == 0;
    if (!is_global && !vp_load_fits(whole.need, all.room)) {
        best = best_box(&all);
        candidate sliding = {.work = INFINITY};
        bool can_scroll = !atomic_load(&plan->pipeline->context->lacks_addresses);
        for (int axis = 3; axis > 0 && isinf(sliding.work) && can_scroll && !all.lines[axis];
             axis--)
            if (size[axis] > vp_cell_shape[axis]) sliding = best_along(&all, axis);
        if (isfinite(sliding.work) && sliding.work <= best.work * 1.1) best = sliding;
        if (isinf(sliding.work) && !all.in_slabs &&
            best.tiling.repeats > MANY_REPEATS * whole.repeats)
            best.tiling.to_slide = least_to_slide(&all);
    }
    *tiling = best.tiling;
    tiling->repeats /= fmax(whole.repeats, 1e-9);
    return all.status;
}
