/* The length of the gradient. */
#include "gradient_magnitude.kernels.h"

#include "Core/builtin.h"

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->radius[0] = outline->radius[1] = outline->radius[2] = 1;
    outline->cost = 25;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_info *info = vp_filter_input_info(filter, 0);
    vp_launch launch = {VP_LAUNCH(gradient_magnitude)};
    for (int axis = 0; axis < 3; axis++)
        launch.args[axis] = info->size[axis] > 1 ? 0.5 / info->spacing[axis] : 0;
    return vp_run_stencil(job, &launch);
}

const vp_filter_class vp_gradient_magnitude_class = {
    VP_FILTER_CLASS,
    .name = "gradient_magnitude",
    .summary = "The length of the gradient, per unit of length",
    .help =
        "It takes central differences; at an edge, the pixel outside is the nearest one inside. "
        "A NaN or an infinity makes the results beside it NaN or infinite.",
    .itk_name = "GradientMagnitude",
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_gradient_magnitude(vp_filter *input)
{
    return vp_builtin_after(input, "gradient_magnitude");
}
