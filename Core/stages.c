/* Chooses what runs in a stage, and which of its images the later plans take over. */
#include "Core/stages.h"

/* The first in order, so that it awaits no transform itself. */
static const vp_filter *awaited(const vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (vp_filter_awaits_transform(plan->order[i]->filter))
            return vp_filter_publisher(plan->order[i]->filter->transform_source);
    return NULL;
}

static void mark_upstream(const vp_plan *plan, const vp_filter *filter)
{
    if (filter->last_part) vp_plan_step(plan, filter->last_part)->is_in_stage = true;
    for (int input = 0; input < filter->input_count; input++)
        if (filter->inputs[input].source)
            vp_plan_step(plan, filter->inputs[input].source)->is_in_stage = true;
}

static void keep_inputs(const vp_plan *plan, const vp_filter *filter)
{
    for (int input = 0; input < filter->input_count; input++) {
        const vp_filter *producer = vp_port_producer(&filter->inputs[input]);
        if (producer && !producer->result) vp_plan_step(plan, producer)->keeps_if_room = true;
    }
}

bool vp_plan_make_stage(vp_plan *plan)
{
    const vp_filter *finder = awaited(plan);
    if (!finder) return false;
    plan->is_stage = vp_plan_step(plan, finder)->is_in_stage = true;
    for (size_t i = plan->count; i-- > 0;) {
        vp_step *step = plan->order[i];
        const vp_filter *filter = step->filter;
        if (step->is_in_stage) mark_upstream(plan, filter);
        /* No file is written until all the work has succeeded. */
        if (filter != finder && (filter->descriptor->flags & VP_FILTER_WRITER || filter->claim))
            step->is_in_stage = false;
        if (!step->is_in_stage && !filter->last_part) keep_inputs(plan, filter);
        if (vp_filter_is_source(filter) && !filter->whole && !filter->producer->result)
            vp_plan_step(plan, filter->producer)->keeps_if_room |= plan->keeps_sources;
    }
    return true;
}

void vp_plan_mark_carried(const vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        if (step->runs && step->keeps && !step->must_keep) step->filter->is_carried = true;
    }
}

static void drop_carried(vp_filter *filter, const vp_filter *target)
{
    const bool stays =
        target && (filter == target->producer || vp_filter_is_source(vp_filter_outermost(filter)));
    if (filter->is_carried && !stays) vp_filter_drop_result(filter);
    filter->is_carried = false;
    for (vp_filter *part = filter->newest_part; part; part = part->older_part)
        drop_carried(part, target);
}

void vp_pipeline_drop_carried(const vp_pipeline *pipeline, const vp_filter *target)
{
    for (size_t i = 0; i < pipeline->count; i++) drop_carried(pipeline->filters[i], target);
}
