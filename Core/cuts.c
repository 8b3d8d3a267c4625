/* Decides, for work that is tiled, which images must exist whole and which way the others are cut.
 *
 * Tiles usually follow memory order, in slices. But a step may need its input in bands: a few rows
 * of every slice. So it is with lines that run along z, and where the result's slices are made of
 * the input's rows, as in tomography. The bands pass up through each step that can make one by
 * itself, and only the first that cannot is made whole. */
#include "Core/budget.h"
#include "Core/checked.h"
#include "Core/geometry.h"

/* A band leaves room for those of the steps around it. */
static const double BAND_SHARE = 0.25;
/* Of a band, the next one may make this much again, and a step's halo may add this many rows. */
static const double MOST_OVERLAP = 1.0 / 3;
enum { MOST_HALO_ROWS = 8 };
/* An iteration needs two more images beside the one that is held. */
static const double HELD_SHARE = 0.25;

bool vp_plan_has_room_for(const vp_plan *plan, const vp_info *info, const vp_region *region)
{
    double bytes = (double)vp_region_pixels(region) * (double)vp_info_pixel_bytes(info);
    return bytes <= ldexp(vp_budget_host_room(plan), -1 - plan->squeeze);
}

bool vp_step_has_slow_lines(const vp_step *step)
{
    const vp_filter *filter = step->filter;
    int axis = 3;
    while (axis > 0 && filter->info.size[axis] == 1) axis--;
    return filter->outline.whole_lines[axis] ||
           (axis == 3 && filter->outline.whole_lines[filter->info.size[2] > 1 ? 2 : 1]);
}

/* Whether even the first row needs all of an input's slowest axis, or more than there is room for,
 * as it does for a wrapping border or a kernel image. Slices of that input would not help. */
static bool reaches_across(const vp_plan *plan, const vp_step *step, int input)
{
    const vp_info *info = vp_filter_input_info(step->filter, input);
    int axis = info->size[2] > 1 ? 2 : 1;
    vp_region needed, row = {{0}, {step->filter->info.size[0], 1, 1, 1}};
    if (vp_filter_request(step->filter, input, &row, &needed) != VP_OK) return false;
    return (info->size[axis] > 1 && needed.size[axis] == info->size[axis]) ||
           (info->size[1] > 1 && needed.size[1] == info->size[1] &&
            !vp_plan_has_room_for(plan, info, &needed));
}

/* ---- Bands ---- */

static double rows_in_a_band(const vp_plan *plan, const vp_info *info)
{
    double row = (double)info->size[0] * (double)info->size[2] *
                 fmax((double)vp_info_pixel_bytes(info), 4.0 * info->components);
    return floor(ldexp(BAND_SHARE * vp_budget_host_room(plan), -plan->squeeze) / row);
}

/* The input's rows that one layer of the step's region needs; all of them after a failure. */
static int64_t rows_for(const vp_step *step, int input, int axis, int64_t layer)
{
    int64_t from = step->region.index[axis] + layer;
    vp_region needed, part = vp_region_along(&step->region, axis, (vp_range){from, from + 1});
    return vp_filter_request(step->filter, input, &part, &needed) == VP_OK
               ? needed.size[1]
               : vp_filter_input_info(step->filter, input)->size[1];
}

static bool passes_bands_on(const vp_step *step, int input)
{
    int64_t rows = rows_for(step, input, 1, step->region.size[1] / 2);
    return rows <= 1 + MOST_HALO_ROWS && rows < vp_filter_input_info(step->filter, input)->size[1];
}

static bool makes_bands(const vp_step *step)
{
    const vp_filter *filter = step->filter;
    const vp_filter_class *descriptor = filter->descriptor;
    if (vp_step_is_global(step) || descriptor->next_pass || vp_filter_passes_on(filter) ||
        filter->outline.whole_lines[1] || filter->outline.whole_lines[3])
        return false;
    if (!vp_filter_is_source(filter)) return passes_bands_on(step, 0);
    return !(descriptor->flags & VP_FILTER_HOST) || filter->reads_any_rows;
}

/* Whether tiles of the result, in memory order, need bands that fit and that hardly overlap. */
static bool tiles_take_bands(const vp_plan *plan, const vp_step *step, int input,
                             const vp_region *all)
{
    double rows = rows_in_a_band(plan, vp_filter_input_info(step->filter, input));
    int64_t slices = step->region.size[2], most = 0;
    if (slices == 1)
        return rows >= VP_CELL_HEIGHT && all->size[1] == step->region.size[1] &&
               rows_for(step, input, 1, 0) == 1;
    for (int64_t i = 0; i < VP_SLAB_PROBES; i++)
        most = vp_most(most, rows_for(step, input, 2, (slices - 1) * i / (VP_SLAB_PROBES - 1)));
    return step->in_slabs && (double)most <= rows &&
           (double)most - (double)all->size[1] / (double)slices <= MOST_OVERLAP * rows;
}

/* ---- The steps ---- */

static void place_in_frame(const vp_plan *plan, vp_step *step)
{
    const vp_step *from = vp_step_source(plan, step, 0);
    if (vp_step_is_global(step) || step->filter->descriptor->request ||
        (from && from->filter->sums_up))
        from = NULL;
    step->root = from ? from->root : step;
    for (int axis = 0; axis < 4 && from; axis++)
        step->shift[axis] = from->shift[axis] + step->filter->outline.offset[axis];
}

/* Whether it has lines along z, or bands of it would be made from bands of a step that has. */
static bool suits_bands(const vp_plan *plan, const vp_step *step)
{
    for (; step && step->runs && makes_bands(step); step = vp_step_source(plan, step, 0))
        if (step->filter->outline.whole_lines[2] && step->filter->info.size[2] > 1) return true;
    return false;
}

/* On entry `in_bands` and `in_slices` say what its readers ask for. */
static void choose_cut(const vp_plan *plan, vp_step *step)
{
    const vp_info *info = &step->filter->info;
    bool whole = step->whole || vp_step_is_global(step) || (step->in_bands && !makes_bands(step)) ||
                 (vp_step_has_slow_lines(step) && (step->in_slices || !step->in_bands));
    step->is_banded |= step->in_bands;
    if (whole) {
        vp_chain_last(step)->whole = true;
        step->in_bands =
            suits_bands(plan, step) &&
            rows_in_a_band(plan, info) >= (double)vp_least(VP_CELL_HEIGHT, step->region.size[1]);
    }
    if (whole || vp_filter_passes_on(step->filter)) step->in_slices = !step->in_bands;
}

static void cut_input(const vp_plan *plan, vp_step *step, int input, vp_step *from)
{
    const vp_info *info = &from->filter->info;
    if (step->filter->inputs[input].is_lent) {
        from->whole = true;
        return;
    }
    vp_region all;
    if (vp_filter_request(step->filter, input, &step->region, &all) != VP_OK) all = from->region;
    /* A few rows are made again, sooner than keep all that another reader needs. */
    if (all.size[1] < from->region.size[1] && info->size[2] > 1 &&
        step->filter->descriptor->request && (double)all.size[1] <= rows_in_a_band(plan, info))
        return;
    bool is_global = vp_step_is_global(step);
    if (!is_global && step->in_bands && !step->in_slices && passes_bands_on(step, input)) {
        from->in_bands = true;
    } else if (is_global || (input == 0 && vp_step_has_slow_lines(step))) {
        from->whole = true;
    } else if (reaches_across(plan, step, input)) {
        bool may_stream = info->size[2] > 1 && step->filter->descriptor->request && !step->in_bands;
        step->in_slabs |=
            may_stream && rows_for(step, input, 2, step->region.size[2] / 2) < all.size[1];
        may_stream = may_stream && !vp_plan_has_room_for(plan, info, &all) &&
                     tiles_take_bands(plan, step, input, &all);
        *(may_stream ? &from->in_bands : &from->whole) = true;
        from->is_banded |= step->in_slabs;
    } else {
        from->in_bands |= step->in_bands && passes_bands_on(step, input);
        from->in_slices |= step->in_slices;
    }
}

/* Ranks sweep even what would fit whole. While there is room, what a divided step reads in several
 * passes is stored, and not made again for each. */
static void hold_scanned_portions(const vp_plan *plan)
{
    double room = ldexp(HELD_SHARE * vp_budget_host_room(plan), -plan->squeeze);
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        vp_step *from = step->is_divided && step->filter->outline.passes > 1
                            ? vp_step_source(plan, step, 0)
                            : NULL;
        if (!from || from->whole) continue;
        const double bytes = (double)vp_region_pixels(&from->region) *
                             (double)vp_info_pixel_bytes(&from->filter->info);
        from->whole = bytes <= room;
        if (from->whole) room -= bytes;
    }
}

void vp_plan_choose_cuts(vp_plan *plan)
{
    if (plan->pipeline->company) hold_scanned_portions(plan);
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        place_in_frame(plan, step);
        step->whole |= step->filter->sums_up || step->keeps || step->filter == plan->into_filter;
    }
    for (size_t i = plan->count; i-- > 0;) {
        vp_step *step = plan->order[i];
        if (!step->runs) continue;
        choose_cut(plan, step);
        for (int input = 0; input < step->filter->input_count; input++) {
            vp_step *from = vp_step_source(plan, step, input);
            if (from) cut_input(plan, step, input, from);
            /* What is timed is the way to an image in host memory. */
            if (from && vp_step_is_dry(plan, step))
                from->whole |= vp_plan_has_room_for(plan, &from->filter->info, &from->region);
        }
    }
}
