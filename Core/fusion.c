/* Joins point filters to the steps before them, so that the image in between is never stored. */
#include "Core/plan.h"

#include "Core/geometry.h"
#include "Core/watch.h"

#include <string.h>

static bool is_long(vp_type type)
{
    return type == VP_I64 || type == VP_U64;
}

static bool can_follow(const vp_step *step)
{
    const vp_filter *filter = step->filter;
    const vp_filter_class *descriptor = filter->descriptor;
    if (!step->runs || !(descriptor->flags & VP_FILTER_POINT) ||
        filter->input_count > VP_MAX_INPUTS)
        return false;
    for (int input = 0; input < filter->input_count; input++) {
        const vp_info *info = vp_filter_input_info(filter, input);
        if (!info) continue;
        if (is_long(info->type)) return false;
        /* The engine refuses such components, but only in a launch of the step's own. */
        if (info->components != filter->info.components && (input == 0 || info->components != 1) &&
            !vp_port_has_own_grid(&filter->inputs[input]))
            return false;
    }
    return true;
}

/* How many of a task's inputs the step takes: all of its ports if it is a chain's first, and
 * otherwise those that are connected to something outside the chain. */
static int inputs_taken(const vp_step *step, bool first)
{
    int count = 0;
    for (int input = 0; input < step->filter->input_count; input++)
        count += first || step->filter->inputs[input].source;
    return count - !first;
}

/* A task has one size and one geometry for all its kernels, so grids that merely match will not do.
 */
static bool can_share_a_task(const vp_info *a, const vp_info *b)
{
    bool same = a->components == b->components && memcmp(a->size, b->size, sizeof a->size) == 0;
    for (int axis = 0; axis < 3; axis++)
        same &= a->origin[axis] == b->origin[axis] && a->spacing[axis] == b->spacing[axis];
    for (int i = 0; i < 9; i++) same &= a->direction[i] == b->direction[i];
    return same;
}

static bool can_lead(const vp_plan *plan, const vp_step *before, const vp_step *step)
{
    const vp_filter *filter = before->filter;
    if (!before->runs || before->keeps || before->readers != 1 || filter == plan->into_filter ||
        before->team != step->team || !vp_region_equal(&before->region, &step->region) ||
        !can_share_a_task(&filter->info, &step->filter->info))
        return false;
    /* These store their results without an engine, so there is no task to join. */
    if (filter->descriptor->flags & VP_FILTER_HOST || filter->sums_up || filter->stores_alone)
        return false;
    /* A program that checks its reads has only the one kernel. */
    if (filter->checks_reach) return false;
    if (before->fused_after && vp_filter_real_type(filter) != vp_filter_real_type(step->filter))
        return false;
    int length = 0, inputs = inputs_taken(step, false);
    for (const vp_step *member = before; member; member = member->fused_after, length++)
        inputs += inputs_taken(member, !member->fused_after);
    return length <= VP_MAX_FUSED && inputs <= VP_MAX_INPUTS;
}

void vp_plan_fuse(vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        plan->order[i]->fused_after = plan->order[i]->fused_before = NULL;
    if (vp_context_checks_kernels(plan->pipeline->context)) return;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        const vp_filter *filter = step->filter;
        for (int input = 0; input < filter->input_count && !step->fused_after && can_follow(step);
             input++) {
            /* No kernel sees an input on its own grid, so the hook needs that as an image. */
            if (vp_port_has_own_grid(&filter->inputs[input])) continue;
            vp_step *before = vp_step_source(plan, step, input);
            if (!before || !can_lead(plan, before, step)) continue;
            step->fused_after = before;
            before->fused_before = step;
        }
    }
}
