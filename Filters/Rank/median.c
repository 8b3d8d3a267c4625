/* The median over a box. */
#include "Filters/window.h"
#include "median.kernels.h"

static const vp_parameter parameters[] = {VP_RADIUS_PARAMETER, VP_BORDER_PARAMETERS, {0}};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_status status = vp_window_from_radius(filter, outline);
    if (status != VP_OK) return status;
    const int *radius = outline->radius;
    vp_launch *launch = vp_filter_state(filter);
    *launch = (vp_launch){VP_LAUNCH(median_any)};
    outline->cost = 16 * (double)vp_type_size(outline->info->type) * vp_window_pixels(radius);
    if (radius[0] == 1 && radius[1] == 1 && radius[2] <= 1) {
        launch->kernel = radius[2] ? &vp_kernel_median_27 : &vp_kernel_median_9;
        outline->cost = radius[2] ? 250 : 40;
    }
    return vp_window_check(radius);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_stencil(job, vp_filter_state(filter));
}

const vp_filter_class vp_median_class = {
    VP_FILTER_CLASS,
    .name = "median",
    .summary = "The median over a box",
    .help =
        "The result is always one of the window's values. NaN counts as greater than any number.",
    .itk_name = "Median",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .state_size = sizeof(vp_launch),
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_median(vp_filter *input, int radius)
{
    return vp_window_filter(input, "median", "radius", radius);
}
