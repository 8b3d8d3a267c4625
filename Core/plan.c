/* Orders an update's filters, and makes its second pass, in which requests flow up. */
#include "Core/plan.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/ranks.h"

#include <stdlib.h>
#include <string.h>

vp_status vp_plan_start(vp_plan *plan, vp_pipeline *pipeline)
{
    plan->pipeline = pipeline;
    pipeline->plan = plan;
    plan->places = plan->capacity = pipeline->count;
    plan->steps = calloc(pipeline->count + 1, sizeof *plan->steps);
    plan->order = calloc(pipeline->count + 1, sizeof(vp_step *));
    return plan->steps && plan->order ? VP_OK : vp_fail_memory();
}

void vp_plan_free(vp_plan *plan)
{
    plan->pipeline->plan = NULL;
    if (plan->claims) plan->free_claims(plan->claims);
    free(plan->steps);
    free(plan->order);
}

/* Gives each of the filter's parts a step, which may move all the steps. */
static vp_status place_parts(vp_plan *plan, const vp_filter *filter)
{
    size_t places = plan->places;
    for (vp_filter *part = filter->newest_part; part; part = part->older_part)
        part->place = places++;
    if (places > plan->capacity) {
        const size_t capacity = 2 * places;
        vp_step *steps = calloc(capacity, sizeof *steps);
        vp_step **order = steps ? realloc(plan->order, capacity * sizeof(vp_step *)) : NULL;
        if (!order) {
            free(steps);
            return vp_fail_memory();
        }
        memcpy(steps, plan->steps, plan->places * sizeof *steps);
        for (size_t i = 0; i < plan->count; i++) order[i] = steps + (order[i] - plan->steps);
        free(plan->steps);
        plan->steps = steps;
        plan->order = order;
        plan->capacity = capacity;
    }
    plan->places = places;
    return VP_OK;
}

/* Takes a step one stage further: its inputs in turn, its transform, `inform`, then its parts.
 * It sets *next to a step that must come before it, if it finds one. */
static vp_status visit(vp_plan *plan, vp_filter *filter, vp_filter **next)
{
    int stage = vp_plan_step(plan, filter)->stages_done++;
    if (stage == 0 && filter->connect) filter->connect(filter);
    if (stage < filter->input_count) {
        *next = filter->inputs[stage].source;
        return VP_OK;
    }
    if (stage == filter->input_count) {
        *next = filter->transform_source;
        return VP_OK;
    }
    if (stage == filter->input_count + 1) {
        vp_status status = vp_filter_inform(filter);
        if (status != VP_OK) return status;
        *next = filter->last_part;
        if (*next) return place_parts(plan, filter);
    } else {
        for (const vp_filter *part = filter->newest_part; part; part = part->older_part)
            if (!vp_plan_step(plan, part)->ordered &&
                (part->shares_numbers || vp_filter_passes_on(part)))
                return vp_filter_blame(
                    filter,
                    vp_fail(VP_ERR_ARGUMENT,
                            "its part '%s' would never run, as it does not lead to the last",
                            vp_filter_kind(part)));
        vp_filter_adopt_parts(filter);
    }
    vp_step *step = plan->order[plan->count++] = vp_plan_step(plan, filter);
    step->ordered = true;
    return VP_OK;
}

/* Depth first, without recursion, so that a long chain cannot overflow the stack. */
vp_status vp_plan_add(vp_plan *plan, vp_filter *filter)
{
    if (vp_plan_step(plan, filter)->filter) return VP_OK;
    vp_plan_step(plan, filter)->filter = filter;
    while (filter) {
        vp_filter *source = NULL;
        vp_status status = visit(plan, filter, &source);
        if (status != VP_OK) return status;
        if (vp_plan_step(plan, filter)->ordered) filter = vp_plan_step(plan, filter)->reached_from;
        vp_step *next = source ? vp_plan_step(plan, source) : NULL;
        if (!next || next->ordered) continue;
        if (next->filter)
            return vp_filter_blame(
                source, vp_fail(VP_ERR_ARGUMENT, "its result leads back to its own input"));
        *next = (vp_step){.filter = source, .reached_from = filter};
        filter = source;
    }
    return VP_OK;
}

void vp_plan_want(vp_plan *plan, const vp_filter *filter, const vp_region *region)
{
    vp_step *step = vp_plan_step(plan, filter->producer);
    step->region = step->wanted ? vp_region_hull(&step->region, region) : *region;
    step->wanted = true;
}

vp_region vp_filter_halo(const vp_filter *filter, const vp_region *region)
{
    vp_region whole = vp_info_region(vp_filter_input_info(filter, 0)), grown = *region;
    for (int axis = 0; axis < 3; axis++) {
        int64_t radius = filter->outline.radius[axis];
        grown.index[axis] -= radius;
        grown.size[axis] += 2 * radius;
        /* The other borders show pixels that are within the radius anyway. */
        bool crosses =
            grown.index[axis] < 0 || grown.index[axis] + grown.size[axis] > whole.size[axis];
        if (crosses && filter->border == VP_BORDER_WRAP) {
            grown.index[axis] = 0;
            grown.size[axis] = whole.size[axis];
        }
    }
    for (int axis = 0; axis < 4; axis++) {
        if (!filter->outline.whole_lines[axis]) continue;
        grown.index[axis] = 0;
        grown.size[axis] = whole.size[axis];
    }
    return vp_region_intersect(&grown, &whole, &grown) ? grown : whole;
}

vp_status vp_filter_request(const vp_filter *filter, int input, const vp_region *region,
                            vp_region *needed)
{
    const vp_info *info = vp_filter_input_info(filter, input);
    vp_region whole = vp_info_region(info), moved = *region;
    for (int axis = 0; axis < 4 && input == 0; axis++)
        moved.index[axis] += filter->outline.offset[axis];
    if (filter->descriptor->flags & VP_FILTER_GLOBAL ||
        vp_port_has_own_grid(&filter->inputs[input]) ||
        !vp_region_intersect(&moved, &whole, needed))
        *needed = whole;
    else if (input == 0)
        *needed = vp_filter_halo(filter, &moved);
    if (!filter->descriptor->request) return VP_OK;
    filter->descriptor->request(filter, input, region, needed);
    vp_status status = vp_region_check(needed, info);
    return status == VP_OK
               ? VP_OK
               : vp_fail(status, "its request for input %d is wrong: %s", input, vp_last_error());
}

static void decide(vp_plan *plan, vp_step *step)
{
    vp_filter *filter = step->filter;
    const vp_filter_class *descriptor = filter->descriptor;
    /* Ranks must run the same steps, and each knows only what it holds itself. */
    bool fresh = filter->done_version == filter->version && !plan->pipeline->company;
    bool keep = vp_get_number(filter, "keep") != 0;
    vp_region whole = vp_info_region(&filter->info);
    if (vp_filter_passes_on(filter) || filter->last_part) {
        step->runs = !filter->last_part && (!plan->is_stage || step->is_in_stage) &&
                     (plan->sinks == VP_SINKS_IF_STALE ? !fresh : plan->sinks == VP_SINKS_REHEARSE);
        step->region = whole;
        vp_plan_step(plan, filter->producer)->must_keep |= keep;
        return;
    }
    if (filter->result && !filter->given && !(fresh && vp_image_intact(filter->result)))
        vp_filter_drop_result(filter);
    step->runs = step->wanted &&
                 !(filter->result && vp_region_contains(&filter->result_region, &step->region));
    step->must_keep |= keep || (filter->result && !step->runs);
    if (descriptor->flags & VP_FILTER_GLOBAL || descriptor->next_pass) step->region = whole;
    if (filter->sums_up) step->region = vp_info_region(vp_filter_input_info(filter, 0));
}

vp_status vp_plan_request(vp_plan *plan)
{
    for (size_t i = plan->count; i-- > 0;) {
        vp_step *step = plan->order[i];
        const vp_filter *filter = step->filter;
        decide(plan, step);
        for (int input = 0; input < filter->input_count && step->runs; input++) {
            const vp_filter *source = vp_port_producer(&filter->inputs[input]);
            vp_region needed;
            if (!source) continue;
            vp_status status = vp_filter_request(filter, input, &step->region, &needed);
            if (status != VP_OK) return vp_filter_blame(filter, status);
            vp_plan_want(plan, source, &needed);
            vp_step *from = vp_plan_step(plan, source->producer);
            from->readers++;
            for (int axis = 0; axis < 3 && input == 0; axis++)
                from->reach[axis] = (int)vp_most(from->reach[axis], filter->outline.radius[axis]);
        }
    }
    return plan->pipeline->company ? vp_plan_divide(plan) : VP_OK;
}

void vp_plan_find_last_readers(const vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *last = plan->order[i];
        if (!vp_step_ends_tile_chain(last)) continue;
        for (const vp_step *step = last; step; step = step->fused_after)
            for (int input = 0; input < step->filter->input_count; input++)
                if (vp_step_source(plan, step, input))
                    vp_step_source(plan, step, input)->last_reader = last;
    }
}
