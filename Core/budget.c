/* Whether a plan's work fits the memory of the host and of its devices. */
#include "Core/budget.h"

#include "Core/chain.h"
#include "Core/checked.h"
#include "Core/geometry.h"

#include <stdio.h>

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

double vp_budget_host_room(const vp_plan *plan)
{
    return fmax(0, room_in(&plan->pipeline->context->cpu));
}

vp_load vp_budget_room(const vp_plan *plan)
{
    vp_load room = {vp_budget_host_room(plan), INFINITY, INFINITY};
    for (size_t i = 0; i < plan->count; i++) {
        const vp_team *team = plan->order[i]->runs ? plan->order[i]->team : NULL;
        for (int k = 0; team && k < team->count; k++) {
            vp_device *device = team->devices[k];
            if (vp_device_is_host(device)) continue;
            room.device = fmin(room.device, fmax(0, room_in(device)));
            room.buffer = fmin(room.buffer, (double)device->info->max_buffer_bytes);
        }
    }
    return room;
}

vp_load vp_budget_for(const vp_plan *plan, vp_load need)
{
    double held = (double)vp_pool_used(&plan->pipeline->context->cpu.pool);
    return (vp_load){(need.host + held + 1) / SHARE_FOR_IMAGES, need.device / SHARE_FOR_IMAGES};
}

vp_short_text vp_budget_text(double bytes)
{
    vp_short_text out;
    bool small = bytes < 4 << 20;
    snprintf(out.text, sizeof out.text, "%.0f%c", ceil(bytes / (small ? 1 << 10 : 1 << 20)),
             small ? 'K' : 'M');
    return out;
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

static double bytes_of(const vp_filter *filter, const vp_region *region, vp_type type)
{
    return (double)vp_region_pixels(region) * filter->info.components * (double)vp_type_size(type);
}

/* The part of the first input that a device gets; see unwrap.c. */
static vp_region halo_on_device(const vp_filter *filter, const vp_region *tile,
                                const vp_region *requested)
{
    vp_region padded = vp_region_widen(tile, filter->outline.radius);
    double pixels = (double)padded.size[0] * (double)padded.size[1] * (double)padded.size[2] *
                    (double)padded.size[3];
    return filter->border == VP_BORDER_WRAP && pixels < (double)vp_region_pixels(requested)
               ? padded
               : *requested;
}

/* What the CPU engine's threads cannot do without, beyond what a budget leaves for them anyway. */
static double extra_scratch(const vp_plan *plan, const vp_filter *filter, const vp_region *halo)
{
    vp_context *context = plan->pipeline->context;
    const int *radius = filter->outline.radius;
    double row =
        fmin((double)halo->size[0], 512 + 10.0 * radius[0]) * filter->info.components * 4 + 256;
    double rows = fmin((double)halo->size[1], fmax(8, radius[1]) + 2.0 * radius[1]),
           planes = fmin((double)halo->size[2], 2.0 * radius[2]) + 5;
    double spare = (double)vp_pool_limit(&context->cpu.pool) - vp_budget_host_room(plan) -
                   (double)vp_pool_used(&context->cpu.pool);
    return fmax(0, context->threads * row * (rows * planes + 16) - spare);
}

vp_load vp_budget_working(const vp_plan *plan, const vp_step *step, const vp_region *tile)
{
    const vp_filter *filter = step->filter;
    const int *radius = filter->outline.radius;
    if (filter->sums_up) return (vp_load){0};
    vp_region requested = vp_filter_is_source(filter) ? *tile : vp_filter_halo(filter, tile);
    vp_region halo = halo_on_device(filter, tile, &requested);
    double real = bytes_of(filter, &halo, vp_filter_real_type(filter));
    vp_load load = {0}, between = load_on(step->team, real);
    if (filter->descriptor->next_pass && !vp_filter_passes_on(filter))
        load = plan->tiled || filter->outline.passes <= 2
                   ? (vp_load){0, between.device, between.buffer}
                   : between;
    else if (radius[0] || radius[1] || radius[2])
        load = (vp_load){0, between.device, between.buffer};
    if (between.device > 0 && !vp_region_equal(&halo, &requested)) load.host += real;
    if (between.device == 0 && (radius[0] || radius[1] || radius[2]))
        load.host += extra_scratch(plan, filter, &halo);
    vp_load scratch = load_on(step->team, filter->scratch_bytes);
    scratch.buffer = 0; /* it is made of several */
    load = vp_load_plus(load, scratch);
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
        if (!from || from->fused_before || step->filter->inputs[input].is_lent) continue;
        vp_region region =
            input == 0 ? halo_on_device(step->filter, &step->tile, &from->tile) : from->tile;
        vp_load wanted =
            load_on(step->team, bytes_of(from->filter, &region, from->filter->info.type));
        if (!from->in_tile) wanted.host = 0;
        wanted = vp_load_larger(wanted, from->held);
        live = vp_load_plus(live, (vp_load){wanted.host - from->held.host,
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
        if (!vp_filter_passes_on(last->filter) && first->kind != VP_PASS_MEASURE) {
            const vp_info info =
                first->kind == VP_PASS_STEP ? vp_chain_step_info(last->filter) : last->filter->info;
            vp_region made =
                last->filter->sums_up ? vp_info_region(&last->filter->info) : last->tile;
            double bytes = (double)vp_region_pixels(&made) * (double)vp_info_pixel_bytes(&info);
            last->held = load_on(last->team, bytes);
            /* A driver's image exists already; one that the caller asked for may be its own. */
            if (first->drives || (last->filter == plan->into_filter && !last->keeps))
                last->held.host = 0;
            live = vp_load_plus(live, last->held);
        }
        for (const vp_step *step = last; step; step = step->fused_after)
            live = fetch_inputs(plan, step, live);
        peak =
            vp_load_larger(peak, vp_load_plus(live, vp_budget_working(plan, first, &first->tile)));
        for (const vp_step *step = last; step; step = step->fused_after) {
            for (int input = 0; input < step->filter->input_count; input++) {
                vp_step *from = vp_step_source(plan, step, input);
                if (!from || from->last_reader != last || from->keeps || !from->in_tile) continue;
                live = vp_load_plus(live, (vp_load){-from->held.host, -from->held.device});
                from->held = (vp_load){0};
            }
        }
    }
    return peak;
}

/* The most of any image that one device holds. Only devices of one model are sure of equal shares.
 */
static double share_of_a_device(const vp_plan *plan)
{
    double share = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        if (!step->runs || load_on(step->team, 1).device == 0) continue;
        if (!vp_team_is_even(step->team) || step->filter->descriptor->request ||
            vp_filter_has_lines(step->filter))
            return 1;
        vp_region pieces[VP_MAX_DEVICES];
        vp_team_divide(step->team, &step->region, false, NULL, pieces);
        for (int k = 0; k < step->team->count; k++) {
            vp_region held = vp_region_widen(&pieces[k], step->filter->outline.radius);
            held = vp_region_widen(&held, step->reach);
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
    plan->whole_need = vp_budget_need(plan);
    double share = share_of_a_device(plan);
    plan->whole_need.device *= share;
    plan->whole_need.buffer *= share;
    return vp_load_fits(plan->whole_need, vp_budget_room(plan));
}
