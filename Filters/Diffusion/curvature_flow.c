/* Moves each contour of the image at the speed of its curvature. */
#include "curvature_flow.kernels.h"

#include "Core/builtin.h"

#include <float.h>

static const vp_parameter parameters[] = {
    {"iterations", VP_PARAMETER_INTEGER, "5", "how many steps to take", .max = 1e6},
    {"time_step", VP_PARAMETER_NUMBER, NULL,
     "the length of a step, in units of length squared; by default 0.05, or the largest stable one "
     "if that is less",
     VP_PARAMETER_ABOVE_MIN, 0, DBL_MAX},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *info = outline->info;
    vp_launch *launch = vp_filter_state(filter);
    *launch = (vp_launch){VP_LAUNCH(curvature_flow_2d)};
    if (info->size[2] > 1) launch->kernel = &vp_kernel_curvature_flow_3d;
    double sum = 0, least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        outline->radius[axis] = axis < 2 || info->size[axis] > 1;
        if (info->size[axis] == 1) continue;
        double inverse = launch->args[axis] = 1 / info->spacing[axis];
        sum += inverse * inverse;
        least = fmin(least, inverse * inverse);
    }
    /* At worst the gradient is along the coarsest axis, and the image diffuses along the others. */
    const double stable = sum > least ? 0.5 / (sum - least) : INFINITY;
    const double step = launch->args[3] =
        vp_has(filter, "time_step") ? vp_get_number(filter, "time_step") : fmin(0.05, stable);
    if (step > stable * (1 + 1e-6))
        vp_warn(filter, "time_step=%g is unstable: with a spacing of %g,%g,%g the most is %.7g",
                step, info->spacing[0], info->spacing[1], info->spacing[2], stable);
    outline->passes = (int)vp_get_number(filter, "iterations");
    outline->cost = 90.0 * outline->passes;
    return VP_OK;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass + 1 < vp_get_number(filter, "iterations") ? VP_PASS_STEP : VP_PASS_LAST;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    if (vp_get_number(filter, "iterations") == 0) return vp_run_point(job, NULL);
    return vp_run_stencil(job, vp_filter_state(filter));
}

const vp_filter_class vp_curvature_flow_class = {
    VP_FILTER_CLASS,
    .name = "curvature_flow",
    .summary = "Smooths along the image's contours but not across them",
    .example = "iterations=1",
    .help =
        "With equal spacings, the largest stable time step is the spacing squared over 2 in 2D, "
        "or over 4 in 3D; a larger one gets a warning. A pixel whose squared gradient is under "
        "1e-9 stays as it is. A NaN or an infinity spreads by at most a pixel in each step.",
    .itk_name = "CurvatureFlow",
    .itk_difference = "ITK's default time step is 0.05 even where that is unstable.",
    .parameters = parameters,
    .state_size = sizeof(vp_launch),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
};

vp_filter *vp_curvature_flow(vp_filter *input, int iterations)
{
    vp_filter *filter = vp_builtin_after(input, "curvature_flow");
    vp_set_number(filter, "iterations", iterations);
    return vp_filter_checked(filter);
}
