/* Whether a plan's work fits the memory of the host and of its devices. */
#include "Core/budget.h"

#include "Core/geometry.h"

/* The rest is for scratch memory, tables and a reduction's cells. */
static const double SHARE_FOR_IMAGES = 0.85;

static double room_in(vp_pool *pool)
{
    return SHARE_FOR_IMAGES * (double)vp_pool_limit(pool) - (double)vp_pool_used(pool);
}

vp_load vp_budget_room(const vp_plan *plan)
{
    vp_load room = {room_in(&plan->pipeline->context->cpu.pool), INFINITY, INFINITY};
    for (size_t i = 0; i < plan->count; i++) {
        const vp_team *team = plan->order[i]->runs ? plan->order[i]->team : NULL;
        for (int k = 0; team && k < team->count; k++) {
            vp_device *device = team->devices[k];
            if (vp_device_is_host(device)) continue;
            room.device = fmin(room.device, fmax(0, room_in(&device->pool)));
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
static vp_load working_load(const vp_plan *plan, const vp_step *step)
{
    const vp_filter *filter = step->filter;
    const int *radius = filter->outline.radius;
    vp_region halo = vp_filter_is_source(filter) ? step->tile : vp_filter_halo(filter, &step->tile);
    double real = bytes_of(filter, &halo, vp_filter_real_type(filter));
    vp_load load = {0}, between = load_on(step->team, real);
    if (filter->descriptor->next_pass && !vp_filter_passes_on(filter))
        load = plan->tiled || filter->outline.passes <= 2
                   ? (vp_load){0, between.device, between.buffer}
                   : between;
    else if (radius[0] || radius[1] || radius[2])
        load = (vp_load){0, between.device, between.buffer};
    vp_type cast = vp_filter_cast_type(filter);
    if (cast && filter->descriptor->flags & VP_FILTER_HOST)
        load.host +=
            bytes_of(filter, &step->tile, vp_filter_passes_on(filter) ? cast : filter->own_type);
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

vp_load vp_budget_need(vp_plan *plan)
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
        peak = larger(peak, plus(live, working_load(plan, first)));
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

bool vp_budget_holds_whole(vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        step->in_tile = step->runs;
        step->tile = step->region;
    }
    vp_plan_find_last_readers(plan);
    plan->whole_need = vp_budget_need(plan);
    return vp_load_fits(plan->whole_need, vp_budget_room(plan));
}
