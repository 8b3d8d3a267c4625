/* The sum of the second derivatives. */
#include "laplacian.kernels.h"

#include "Core/builtin.h"

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->radius[0] = outline->radius[1] = outline->radius[2] = 1;
    outline->cost = 20;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_info *info = vp_filter_input_info(filter, 0);
    vp_launch launch = {VP_LAUNCH(laplacian)};
    for (int axis = 0; axis < 3; axis++)
        if (info->size[axis] > 1)
            launch.args[axis] = 1 / (info->spacing[axis] * info->spacing[axis]);
    return vp_run_stencil(job, &launch);
}

const vp_filter_class vp_laplacian_class = {
    VP_FILTER_CLASS,
    .name = "laplacian",
    .summary = "The sum of the second derivatives, per unit of length squared",
    .help = "It takes second differences; at an edge, the pixel outside is the nearest one inside. "
            "A NaN or an infinity makes its own result, and those beside it, NaN or infinite.",
    .itk_name = "Laplacian",
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_laplacian(vp_filter *input)
{
    return vp_builtin_after(input, "laplacian");
}
