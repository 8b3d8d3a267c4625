/* The memory that a column of tiles needs. */
#include "Core/budget.h"
#include "Core/chain.h"
#include "Core/checked.h"
#include "Core/column.h"

/* What the system maps beside a band of rows that is read, in each slice. */
static const double MAPPED_AROUND_BYTES = 64 << 10;

double vp_window_bytes(const vp_column *column, const vp_window *window, int64_t length)
{
    const vp_filter *filter = window->step->filter;
    bool between = window->stepped || (window->step->in_tile && window->step->kind == VP_PASS_STEP);
    vp_region part = vp_region_along(&window->span, column->axis, (vp_range){0, length});
    const vp_info info = between ? vp_chain_step_info(filter) : filter->info;
    return (double)vp_region_pixels(&part) * (double)vp_info_pixel_bytes(&info);
}

double vp_window_host_bytes(const vp_column *column, const vp_window *window)
{
    int more = (window->ahead && column->reads_ahead) + (window->behind && column->writes_behind);
    double stretch = vp_window_bytes(column, window, window->longest + more * window->stride);
    return fmin(stretch + 2 * (double)vp_scroll_chunk_bytes(stretch),
                vp_window_bytes(column, window, window->span.size[column->axis]));
}

/* On a device a window moves by being copied to a second buffer. */
static vp_load window_load(const vp_column *column, const vp_window *window)
{
    bool exists = window->stepped || !window->step->in_tile || vp_chain_first(window->step)->drives;
    vp_load load = {window->on_host && !exists ? vp_window_host_bytes(column, window) : 0};
    if (!window->on_device) return load;
    bool moves = window->overlaps && window->stride > 0;
    int copies = 1 + moves + (window->behind && column->writes_behind);
    int sent = window->sent_to && column->reads_ahead ? 1 + moves : 0;
    load.device = window->share *
                  vp_window_bytes(column, window, copies * window->longest + sent * window->stride);
    load.buffer = window->share * vp_window_bytes(column, window, window->longest);
    return load;
}

/* The pages of temporary files that a tile touches count as the process's until it is done. */
static vp_load mapped_load(const vp_column *column)
{
    vp_load load = {0};
    vp_region tile = vp_region_along(&column->region, column->axis, (vp_range){0, column->depth});
    for (const vp_window *window = column->windows; window < column->windows + column->window_count;
         window++) {
        if (!window->stored ||
            !(window->whole ? window->whole->spilled_bytes > 0
                            : vp_step_spills(column->plan, window->step) && window->step->whole))
            continue;
        if (window->is_picked) {
            load.host += vp_window_bytes(column, window, window->longest);
            if (window->step->is_banded && window->span.size[1] < window->step->region.size[1])
                load.host += MAPPED_AROUND_BYTES * (double)window->span.size[2];
            continue;
        }
        vp_region touched = vp_region_widen(
            &tile, window->stepped ? window->step->filter->outline.radius : window->step->reach);
        double share = 1;
        for (int axis = 0; axis < 4; axis++)
            share *= fmin(1, (double)touched.size[axis] / (double)window->span.size[axis]);
        load.host += share * vp_window_bytes(column, window, window->span.size[column->axis]);
    }
    return load;
}

vp_load vp_column_need(const vp_column *column)
{
    if (column->tiles == 1) return vp_load_plus(mapped_load(column), vp_budget_need(column->plan));
    vp_load windows = mapped_load(column), working = {0};
    for (const vp_window *window = column->windows; window < column->windows + column->window_count;
         window++) {
        if (window->stored) windows = vp_load_plus(windows, window_load(column, window));
        const vp_step *step = window->step;
        if (!step || window->stepped || !step->in_tile || step->fused_after) continue;
        int64_t from = window->span.index[column->axis] +
                       (window->span.size[column->axis] - window->stride) / 2;
        vp_region tile = vp_region_along(&window->span, column->axis,
                                         (vp_range){from, from + vp_most(1, window->stride)});
        vp_load own = vp_budget_working(column->plan, step, &tile);
        /* Its input's second buffer is idle by then, and serves if it is of about that size. */
        const vp_window *input = vp_column_input(column, step, 0);
        double idle = input && input->overlaps ? vp_window_bytes(column, input, input->longest) : 0;
        own.device *= idle >= own.device && idle <= 1.25 * own.device ? 0 : window->share;
        own.buffer *= window->share;
        working =
            vp_load_larger((vp_load){working.host + own.host, working.device, working.buffer}, own);
    }
    return vp_load_plus(windows, working);
}
