/* A flat image. */
#include "Filters/Source/grid.h"
#include "constant.kernels.h"

static const vp_parameter parameters[] = {
    VP_SIZE_PARAMETER,
    {"value", VP_PARAMETER_NUMBER, "0", "every pixel's value", .min = -INFINITY, .max = INFINITY},
    VP_SPACING_PARAMETER,
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    return vp_grid_inform(filter, outline->info);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(
        job, &(vp_launch){VP_LAUNCH(constant_value), .args = {vp_get_number(filter, "value")}});
}

const vp_filter_class vp_constant_class = {
    VP_FILTER_CLASS,
    .name = "constant",
    .summary = "An image with one value everywhere",
    .help = "The value may be infinite, but not NaN.",
    .parameters = parameters,
    .flags = VP_FILTER_SOURCE,
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_constant(vp_pipeline *pipeline, int64_t x, int64_t y, int64_t z, double value)
{
    vp_filter *filter = vp_grid_source(pipeline, "constant", x, y, z);
    vp_set_number(filter, "value", value);
    return vp_filter_checked(filter);
}
