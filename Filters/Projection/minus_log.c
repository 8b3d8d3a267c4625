/* From transmission to attenuation. */
#include "projection.kernels.h"

#include "Core/builtin.h"

static const vp_parameter parameters[] = {
    {"lower", VP_PARAMETER_NUMBER, "1e-6", "the least transmission; anything less counts as this",
     0, 1e-30, 1},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->cost = 30;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(
        job, &(vp_launch){VP_LAUNCH(minus_log), .args = {vp_get_number(filter, "lower")}});
}

const vp_filter_class vp_minus_log_class = {
    VP_FILTER_CLASS,
    .name = "minus_log",
    .summary = "Turns transmission into attenuation: minus its natural logarithm",
    .help =
        "The result is always finite. Zero and negative values count as lower, which gives 13.8 "
        "by default. NaN and plus infinity give 0.",
    .parameters = parameters,
    .flags = VP_FILTER_POINT,
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_minus_log(vp_filter *input)
{
    return vp_builtin_after(input, "minus_log");
}
