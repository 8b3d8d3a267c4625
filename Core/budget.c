/* Whether a plan's work fits the memory of the host and of its devices. */
#include "Core/budget.h"

#include "Core/checked.h"
#include "Core/column.h"

/* Of a machine's or a device's memory, other things need the rest. Of a budget, that much at most
 * is left for scratch memory, tables and a reduction's cells. */
static const double SHARE_FOR_IMAGES = 0.85;
static const double THREAD_SCRATCH_BYTES = 2 << 20, HOST_SLACK = 0.02, DEVICE_SLACK = 0.08;

static double room_in(vp_device *device)
{
    double limit = (double)vp_pool_limit(&device->pool);
    double spare = vp_device_is_host(device)
                       ? HOST_SLACK * limit + THREAD_SCRATCH_BYTES * device->context->threads
                       : DEVICE_SLACK * limit;
    double room = fmin(limit - spare, SHARE_FOR_IMAGES * (double)device->info->memory_bytes);
    return fmax(room, SHARE_FOR_IMAGES * limit) - (double)vp_pool_used(&device->pool);
}

vp_load vp_budget_room(const vp_plan *plan)
{
    vp_load room = {room_in(&plan->pipeline->context->cpu), INFINITY, INFINITY};
    for (size_t i = 0; i < plan->count; i++) {
        const vp_team *team = plan->order[i]->runs ? plan->order[i]->team : NULL;
        for (int k = 0; team && k < team->count; k++) {
            vp_device *device = team->devices[k];
            if (vp_device_is_host(device)) continue;
            room.device = fmin(room.device, fmax(0, room_in(device)));
            room.buffer = fmin(room.buffer, (double)device->info->max_buffer_bytes);
        }
    }
    room.host = fmax(0, room.host);
    return room;
}

/* Where a team needs the bytes. Several devices exchange halos through the host. */
static vp_load load_on(const vp_team *team, double bytes)
{
    vp_load load = {team->count > 1 ? bytes : 0};
    for (int k = 0; k < team->count; k++) {
        if (vp_device_is_host(team->devices[k]))
            load.host = bytes;
        else
            load.device = load.buffer = bytes;
    }
    return load;
}

static vp_load plus(vp_load a, vp_load b)
{
    return (vp_load){a.host + b.host, a.device + b.device, fmax(a.buffer, b.buffer)};
}

static vp_load larger(vp_load a, vp_load b)
{
    return (vp_load){fmax(a.host, b.host), fmax(a.device, b.device), fmax(a.buffer, b.buffer)};
}

static double bytes_of(const vp_filter *filter, const vp_region *region, vp_type type)
{
    return (double)vp_region_pixels(region) * filter->info.components * (double)vp_type_size(type);
}

/* What a step needs only while it runs: the images between its passes, on a device those between
 * a separable filter's, and a host hook's conversions. */
static vp_load working_load(const vp_plan *plan, const vp_step *step, const vp_region *tile)
{
    const vp_filter *filter = step->filter;
    const int *radius = filter->outline.radius;
    vp_region halo = vp_filter_is_source(filter) ? *tile : vp_filter_halo(filter, tile);
    /* See unwrap.c. */
    vp_region padded = vp_region_grow(tile, radius);
    bool unwraps = filter->border == VP_BORDER_WRAP && !vp_region_contains(&padded, &step->region);
    double plain = bytes_of(filter, &halo, vp_filter_real_type(filter));
    if (unwraps) halo = padded;
    double real = bytes_of(filter, &halo, vp_filter_real_type(filter));
    vp_load load = {0}, between = load_on(step->team, real);
    if (filter->descriptor->next_pass && !vp_filter_passes_on(filter))
        load = plan->tiled || filter->outline.passes <= 2
                   ? (vp_load){0, between.device, between.buffer}
                   : between;
    else if (radius[0] || radius[1] || radius[2])
        load = (vp_load){0, between.device, between.buffer};
    if (unwraps && between.device > 0) load = plus(load, (vp_load){real, real - plain});
    vp_type cast = vp_filter_cast_type(filter);
    if (cast && filter->descriptor->flags & VP_FILTER_HOST)
        load.host += bytes_of(filter, tile, vp_filter_passes_on(filter) ? cast : filter->own_type);
    return load;
}

/* Counts the copies that a reader needs of its inputs, beyond those that there are. */
static vp_load fetch_inputs(const vp_plan *plan, const vp_step *step, vp_load live)
{
    for (int input = 0; input < step->filter->input_count; input++) {
        vp_step *from = vp_step_source(plan, step, input);
        if (!from || from->fused_before) continue;
        vp_load wanted =
            load_on(step->team, bytes_of(from->filter, &from->tile, from->filter->info.type));
        if (!from->in_tile) wanted.host = 0;
        wanted = larger(wanted, from->held);
        live = plus(live, (vp_load){wanted.host - from->held.host,
                                    wanted.device - from->held.device, wanted.buffer});
        from->held = wanted;
    }
    return live;
}

/* The most that is held at once while the steps that are `in_tile` make their `tile`s. */
static vp_load need_at_once(vp_plan *plan)
{
    vp_load live = {0}, peak = {0};
    for (size_t i = 0; i < plan->count; i++) plan->order[i]->held = live;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *last = plan->order[i];
        if (!vp_step_ends_tile_chain(last)) continue;
        vp_step *first = vp_chain_first(last);
        if (!vp_filter_passes_on(last->filter) && first->kind != VP_PASS_SCAN) {
            vp_type type = first->kind == VP_PASS_STEP ? vp_filter_real_type(last->filter)
                                                       : last->filter->info.type;
            double bytes = bytes_of(last->filter, &last->tile, type);
            last->held = load_on(last->team, bytes);
            /* A driver's image exists already; one that the caller asked for may be its own. */
            if (first->drives || (last->filter == plan->into_filter && !last->keeps))
                last->held.host = 0;
            live = plus(live, last->held);
        }
        for (const vp_step *step = last; step; step = step->fused_after)
            live = fetch_inputs(plan, step, live);
        peak = larger(peak, plus(live, working_load(plan, first, &first->tile)));
        for (const vp_step *step = last; step; step = step->fused_after) {
            for (int input = 0; input < step->filter->input_count; input++) {
                vp_step *from = vp_step_source(plan, step, input);
                if (!from || from->last_reader != last || from->keeps || !from->in_tile) continue;
                live = plus(live, (vp_load){-from->held.host, -from->held.device});
                from->held = (vp_load){0};
            }
        }
    }
    return peak;
}

double vp_window_bytes(const vp_column *column, const vp_window *window, int64_t length)
{
    const vp_filter *filter = window->step->filter;
    bool between = window->stepped || (window->step->in_tile && window->step->kind == VP_PASS_STEP);
    vp_region part = vp_region_along(&window->span, column->axis, (vp_range){0, length});
    return bytes_of(filter, &part, between ? vp_filter_real_type(filter) : filter->info.type);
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
    load.device = vp_window_bytes(column, window, copies * window->longest + sent * window->stride);
    load.buffer = vp_window_bytes(column, window, window->longest);
    return load;
}

vp_load vp_column_need(const vp_column *column)
{
    if (column->tiles == 1) return need_at_once(column->plan);
    vp_load windows = {0}, working = {0};
    for (const vp_window *window = column->windows; window < column->windows + column->window_count;
         window++) {
        if (window->stored) windows = plus(windows, window_load(column, window));
        const vp_step *step = window->step;
        if (!step || window->stepped || !step->in_tile || step->fused_after) continue;
        int64_t from = window->span.index[column->axis] +
                       (window->span.size[column->axis] - window->stride) / 2;
        vp_region tile = vp_region_along(&window->span, column->axis,
                                         (vp_range){from, from + vp_most(1, window->stride)});
        vp_load own = working_load(column->plan, step, &tile);
        /* Its input's second buffer is idle by then, and serves if it is of about that size. */
        const vp_window *input = vp_column_input(column, step, 0);
        double idle = input && input->overlaps ? vp_window_bytes(column, input, input->longest) : 0;
        if (idle >= own.device && idle <= 1.25 * own.device) own.device = 0;
        working = larger((vp_load){working.host + own.host, working.device, working.buffer}, own);
    }
    return plus(windows, working);
}

/* The most of any image that one device holds. Only devices of one model are sure of equal shares.
 */
static double share_of_a_device(const vp_plan *plan)
{
    double share = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        if (!step->runs || load_on(step->team, 1).device == 0) continue;
        if (!vp_team_is_even(step->team) || step->filter->descriptor->request) return 1;
        vp_region pieces[VP_MAX_DEVICES];
        vp_team_divide(step->team, &step->region, false, pieces);
        for (int k = 0; k < step->team->count; k++) {
            vp_region held = vp_region_grow(&pieces[k], step->filter->outline.radius);
            held = vp_region_grow(&held, step->reach);
            if (vp_region_intersect(&held, &step->region, &held))
                share = fmax(share, (double)vp_region_pixels(&held) /
                                        (double)vp_region_pixels(&step->region));
        }
    }
    return share;
}

bool vp_budget_holds_whole(vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        step->in_tile = step->runs;
        step->tile = step->region;
    }
    vp_plan_find_last_readers(plan);
    plan->whole_need = need_at_once(plan);
    double share = share_of_a_device(plan);
    plan->whole_need.device *= share;
    plan->whole_need.buffer *= share;
    return vp_load_fits(plan->whole_need, vp_budget_room(plan));
}
