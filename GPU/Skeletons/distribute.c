/* A step that only brings its input's pixels to where a distribution wants them. */
#include "GPU/Skeletons/skeleton.h"

static const char *const names[] = {"single", "copy", "block", "overlap"};

static const vp_parameter parameters[] = {
    {"distribution", VP_PARAMETER_CHOICE, "block", "which devices hold what",
     .choices = "single|copy|block|overlap"},
    {"radius", VP_PARAMETER_RADIUS, "1", "the halo of overlap", 0, 0, VP_MAX_RADIUS},
    {0},
};

static vp_distribution distribution_of(const vp_filter *filter)
{
    return (vp_distribution)vp_get_number(filter, "distribution");
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    double radius[3] = {0};
    filter->is_single = distribution_of(filter) == VP_DISTRIBUTION_SINGLE;
    vp_status status = distribution_of(filter) == VP_DISTRIBUTION_OVERLAP
                           ? vp_get_axes(filter, "radius", radius)
                           : VP_OK;
    for (int axis = 0; axis < 3; axis++)
        outline->radius[axis] = (int)fmin(radius[axis], VP_MAX_RADIUS + 1);
    return status;
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    (void)input, (void)region;
    if (distribution_of(filter) == VP_DISTRIBUTION_COPY) *needed = vp_info_region(&filter->info);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_job_read(job, 0, job->device, &(vp_view){0}, &(vp_region){0});
}

vp_filter *vp_distribute(vp_filter *input, vp_distribution distribution)
{
    static const vp_filter_class descriptor = {VP_FILTER_CLASS,
                                               "distribute",
                                               "Moves an image to its devices",
                                               .parameters = parameters,
                                               .output = VP_OUTPUT_INPUT,
                                               .flags = VP_FILTER_OPENCL,
                                               .inform = inform,
                                               .request = request,
                                               .generate = generate};
    vp_filter *filter = input ? vp_pipeline_add(input->pipeline, &descriptor) : NULL;
    if (input && !filter) vp_pipeline_lack_step(input->pipeline, vp_last_status());
    vp_set_input(filter, "input", input);
    vp_set(filter, "distribution",
           (size_t)distribution < VP_COUNT(names) ? names[distribution] : "unknown");
    vp_keep(filter);
    return vp_filter_checked(filter);
}
