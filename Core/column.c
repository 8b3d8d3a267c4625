/* Works out what a column of tiles needs of each step, and when. */
#include "Core/column.h"

#include "Core/checked.h"

#include <stdlib.h>
#include <string.h>

vp_status vp_column_init(vp_column *column, vp_plan *plan)
{
    *column = (vp_column){plan, .window_count = 2 * plan->places};
    column->windows = calloc(column->window_count, sizeof *column->windows);
    column->cuts = calloc(VP_RELAY_TILES * column->window_count, sizeof *column->cuts);
    return column->windows && column->cuts ? VP_OK : vp_fail_memory();
}

void vp_column_free(vp_column *column)
{
    free(column->windows);
    free(column->cuts);
}

vp_window *vp_column_input(const vp_column *column, const vp_step *step, int input)
{
    if (input == 0 && step->stepped.image) return vp_column_window(column, step) + 1;
    if (step->filter->inputs[input].is_lent) return NULL;
    const vp_step *from = vp_step_source(column->plan, step, input);
    return from ? vp_column_window(column, from) : NULL;
}

vp_stage vp_step_stage(const vp_step *step)
{
    unsigned flags = step->filter->descriptor->flags;
    if (!(flags & VP_FILTER_HOST)) return VP_STAGE_COMPUTE;
    if (flags & VP_FILTER_WRITER) return VP_STAGE_BEHIND;
    return flags & VP_FILTER_SOURCE && !step->drives ? VP_STAGE_AHEAD : VP_STAGE_COMPUTE;
}

vp_region vp_step_placed(const vp_step *step)
{
    vp_region region = step->region;
    for (int axis = 0; axis < 4; axis++) region.index[axis] += step->shift[axis];
    return region;
}

/* A driver's own pixels in a part of the sweep; false if it has none. A scan is cut between cells.
 */
static bool own_part(const vp_step *first, const vp_region *placed, vp_region *part)
{
    for (int axis = 0; axis < 4; axis++) {
        vp_range all = vp_range_of(&first->region, axis), range = vp_range_of(placed, axis);
        int64_t grain = first->kind == VP_PASS_MEASURE && vp_step_stage(first) != VP_STAGE_BEHIND
                            ? vp_cell_shape[axis]
                            : 1;
        int64_t from = vp_most(range.from - first->shift[axis], all.from),
                to = vp_most(range.to - first->shift[axis], all.from);
        part->index[axis] = from >= all.to ? all.to : from / grain * grain;
        part->size[axis] = (to >= all.to ? all.to : to / grain * grain) - part->index[axis];
        if (part->size[axis] <= 0) return false;
    }
    return true;
}

/* Sliding along z, devices of one model each hold a band of rows. */
static double share_on(const vp_column *column, const vp_step *step)
{
    const vp_team *team = step->team;
    int64_t rows = step->tile.size[1],
            reach = vp_most(step->reach[1], step->filter->outline.radius[1]);
    if (column->axis != 2 || rows < (int64_t)team->count * VP_CELL_HEIGHT ||
        !vp_team_is_even(team) || step->filter->descriptor->request ||
        step->filter->outline.whole_lines[1])
        return 1;
    int64_t band = vp_round_up(vp_divide_up(rows, team->count), VP_CELL_HEIGHT);
    return fmin(1, (double)(band + 2 * reach) / (double)rows);
}

static void use_on(const vp_column *column, vp_window *window, const vp_step *step)
{
    vp_team *team = step->team;
    for (int i = 0; i < team->count; i++) {
        bool host = vp_device_is_host(team->devices[i]);
        window->on_device |= !host;
        if (!host) window->share = fmax(window->share, share_on(column, step));
        if (!host && !window->sent_to) window->sent_to = team;
        window->on_host |= host || team->count > 1 || team != window->sent_to;
    }
}

static vp_status add_reader(vp_column *column, vp_step *step, int input)
{
    vp_window *window = vp_column_input(column, step, input);
    if (!window) return VP_OK;
    vp_region needed;
    vp_status status = vp_filter_request(step->filter, input, &step->tile, &needed);
    if (status != VP_OK) return vp_filter_blame(step->filter, status);
    vp_step *from = vp_step_source(column->plan, step, input);
    window->span = window->step ? vp_region_hull(&window->span, &needed) : needed;
    window->step = from ? from : step;
    window->stepped = !from;
    window->whole = from ? from->filter->result : step->stepped.image;
    window->stored = true;
    vp_region all = vp_info_region(vp_filter_input_info(step->filter, input));
    window->is_picked |= (step->filter->descriptor->request || vp_filter_has_lines(step->filter)) &&
                         (step->in_slabs || vp_region_equal(&step->tile, &step->region) ||
                          !vp_region_equal(&needed, &all));
    window->behind |= vp_step_stage(step) == VP_STAGE_BEHIND;
    use_on(column, window, step);
    if (from) from->tile = window->span;
    return VP_OK;
}

static void add_maker(const vp_column *column, vp_step *step, vp_window *window)
{
    const vp_step *first = vp_chain_first(step);
    window->step = step;
    window->span = step->tile;
    window->stored = first->kind != VP_PASS_MEASURE && vp_step_ends_tile_chain(step);
    window->whole = first->drives && window->stored ? first->out.image : NULL;
    window->behind |= first->drives;
    window->ahead = vp_step_stage(step) == VP_STAGE_AHEAD;

    use_on(column, window, step);
}

static vp_status describe_windows(vp_column *column)
{
    vp_plan *plan = column->plan;
    memset(column->windows, 0, column->window_count * sizeof *column->windows);
    for (size_t i = plan->count; i-- > 0;) {
        vp_step *step = plan->order[i], *first = vp_chain_first(step);
        vp_window *window = vp_column_window(column, step);
        bool drives = first->drives && (step == first || first->kind == VP_PASS_LAST);
        drives = drives && own_part(first, &column->region, &step->tile);
        step->in_tile = drives || (window->step && step->runs && vp_chain_streams(first));
        if (step->in_tile) add_maker(column, step, window);
        for (int input = 0; input < step->filter->input_count && step->in_tile; input++) {
            vp_status status = add_reader(column, step, input);
            if (status != VP_OK) return status;
        }
    }
    for (vp_window *window = column->windows; window < column->windows + column->window_count;
         window++) {
        if (!window->step) continue;
        window->ahead |= window->stepped || !window->step->in_tile;
        if (!window->ahead) window->sent_to = NULL;
    }
    vp_plan_find_last_readers(plan);
    return VP_OK;
}

static bool is_empty(vp_range range)
{
    return range.to <= range.from;
}

/* An empty cut carries on where the one before it was. */
static void finish_cut(const vp_column *column, size_t tile, const vp_window *window, bool *slides)
{
    vp_cut *cut = vp_column_cut(column, tile, window);
    int64_t start = window->span.index[column->axis];
    vp_cut before = tile > 0 ? *vp_column_cut(column, tile - 1, window)
                             : (vp_cut){{start, start}, {start, start}};
    if (is_empty(cut->needed)) cut->needed = (vp_range){before.needed.from, before.needed.from};
    *slides &= cut->needed.from >= before.needed.from;
    cut->fresh.from = vp_most(cut->needed.from, before.fresh.to);
    cut->fresh.to = vp_most(cut->needed.to, cut->fresh.from);
}

static vp_status pass_requests_on(const vp_column *column, size_t tile, const vp_step *step,
                                  bool *slides)
{
    const vp_window *own = vp_column_window(column, step);
    vp_range fresh = vp_column_cut(column, tile, own)->fresh;
    vp_region needed, made = vp_region_along(&own->span, column->axis, fresh);
    for (int input = 0; input < step->filter->input_count && !is_empty(fresh); input++) {
        const vp_window *window = vp_column_input(column, step, input);
        if (!window) continue;
        vp_status status = vp_filter_request(step->filter, input, &made, &needed);
        if (status != VP_OK) return vp_filter_blame(step->filter, status);
        *slides &= vp_region_contains(&window->span, &needed);
        vp_range *all = &vp_column_cut(column, tile, window)->needed,
                 range = vp_range_of(&needed, column->axis);
        *all = is_empty(*all)
                   ? range
                   : (vp_range){vp_least(all->from, range.from), vp_most(all->to, range.to)};
    }
    return VP_OK;
}

vp_status vp_column_advance(const vp_column *column, size_t tile, bool *slides)
{
    const vp_plan *plan = column->plan;
    memset(vp_column_cut(column, tile, column->windows), 0, column->window_count * sizeof(vp_cut));
    vp_range all = vp_range_of(&column->region, column->axis);
    int64_t from = all.from + (int64_t)tile * column->depth;
    vp_region placed = vp_region_along(&column->region, column->axis,
                                       (vp_range){from, vp_least(from + column->depth, all.to)});
    vp_status status = VP_OK;
    for (size_t i = plan->count; i-- > 0 && status == VP_OK && *slides;) {
        vp_step *step = plan->order[i];
        const vp_window *window = vp_column_window(column, step);
        if (!window->step) continue;
        vp_region part;
        if (step->in_tile && vp_chain_first(step)->drives &&
            own_part(vp_chain_first(step), &placed, &part))
            vp_column_cut(column, tile, window)->needed = vp_range_of(&part, column->axis);
        finish_cut(column, tile, window, slides);
        if (step->in_tile) status = pass_requests_on(column, tile, step, slides);
        if (window[1].step) finish_cut(column, tile, window + 1, slides);
    }
    return status;
}

static void measure(const vp_column *column, size_t tile, vp_window *window)
{
    const vp_cut *cut = vp_column_cut(column, tile, window);
    window->longest = vp_most(window->longest, cut->needed.to - cut->needed.from);
    if (tile > 0) window->stride = vp_most(window->stride, cut->fresh.to - cut->fresh.from);
    window->overlaps |= !is_empty(cut->needed) && cut->fresh.from > cut->needed.from;
}

vp_status vp_column_survey(vp_column *column, bool *slides)
{
    vp_window *end = column->windows + column->window_count;
    column->tiles = (size_t)vp_divide_up(column->region.size[column->axis], column->depth);
    vp_status status = describe_windows(column);
    *slides = true;
    for (const vp_window *window = column->windows; window < end && column->tiles > 1; window++)
        for (int axis = column->axis + 1; axis < 4 && window->step; axis++)
            *slides &= window->span.size[axis] == 1;
    for (size_t tile = 0; tile < column->tiles && status == VP_OK && *slides; tile++) {
        status = vp_column_advance(column, tile, slides);
        for (vp_window *window = column->windows; window < end; window++)
            if (window->step) measure(column, tile, window);
    }
    return status;
}
