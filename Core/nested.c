/* A pipeline that a filter runs between two of its passes. */
#include "Core/nested.h"

#include "Core/geometry.h"
#include "Core/plan.h"

static vp_step *step_of(const vp_filter *filter)
{
    return vp_plan_step(filter->pipeline->plan, filter);
}

vp_pipeline *vp_nested_new(const vp_filter *filter)
{
    vp_pipeline *nested = vp_pipeline_new(filter->pipeline->context);
    if (nested) nested->outer = filter->pipeline;
    return nested;
}

void vp_nested_place(const vp_filter *filter, vp_pipeline *nested)
{
    for (size_t i = 0; nested && i < nested->count; i++)
        vp_set_device(nested->filters[i], step_of(filter)->team->label);
}

void vp_nested_free(vp_filter *filter, vp_pipeline *nested)
{
    for (size_t i = 0; nested && i < nested->count; i++)
        filter->nanoseconds += nested->filters[i]->nanoseconds;
    vp_pipeline_free(nested);
}

vp_status vp_nested_progress(const vp_filter *filter, double fraction)
{
    vp_plan *plan = filter->pipeline->plan;
    /* Tiles count their progress as they go, and would pass this. */
    if (!plan->tiled) vp_plan_report(plan, step_of(filter), fraction);
    return vp_pipeline_cancelled(filter->pipeline) ? vp_fail_cancelled() : VP_OK;
}

vp_image *vp_nested_input(const vp_filter *filter)
{
    return step_of(filter)->stepped.image;
}

vp_image *vp_nested_lent(const vp_filter *filter, int input)
{
    return vp_port_producer(&filter->inputs[input])->result;
}

vp_status vp_nested_replace_input(const vp_filter *filter, vp_image *image)
{
    vp_piece *stepped = &step_of(filter)->stepped;
    vp_image_retain(image);
    vp_image_release(stepped->image);
    *stepped = (vp_piece){image, vp_info_region(&image->info)};
    return vp_nested_set_aside(filter, image, VP_READ);
}

vp_status vp_nested_set_aside(const vp_filter *filter, vp_image *image, vp_intent intent)
{
    vp_plan *plan = filter->pipeline->plan;
    return plan->tiled ? vp_plan_put_away(plan, image, intent) : VP_OK;
}
