/* Replaces the pixels that stand out from the median around them, within each projection. */
#include "Core/builtin.h"
#include "Filters/window.h"
#include "projection.kernels.h"

static const double DEFAULT_SHARE = 0.2;

static const vp_parameter part_parameters[] = {{"median", VP_PARAMETER_INPUT}, {0}};

static vp_status generate_part(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_filter *whole = vp_filter_whole(filter);
    const bool given = vp_has(whole, "difference");
    return vp_run_point(job, &(vp_launch){VP_LAUNCH(keep_unless_outlier),
                                          .args = {given ? vp_get_number(whole, "difference") : 0,
                                                   given ? 0 : DEFAULT_SHARE}});
}

static const vp_filter_class part_class = {
    VP_FILTER_CLASS,
    .name = "outlier_choice",
    .summary = "Chooses between a pixel and the median",
    .parameters = part_parameters,
    .flags = VP_FILTER_POINT,
    .generate = generate_part,
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_status status = vp_window_from_radius(filter, outline);
    outline->radius[2] = 0;
    return status;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    vp_filter *input = vp_filter_input(filter, 0), *median = vp_builtin_after(input, "median");
    vp_set_numbers(median, "radius", (double[]){outline->radius[0], outline->radius[1], 0}, 3);
    vp_set(median, "border", "reflect");
    vp_filter *choice = vp_part_new(filter, &part_class, input);
    vp_set_input(choice, "median", median);
    return choice;
}

static const vp_parameter parameters[] = {
    {"radius", VP_PARAMETER_RADIUS, "1", "how far the median's box reaches along columns and rows",
     .max = VP_MAX_RADIUS},
    {"difference", VP_PARAMETER_NUMBER, NULL,
     "how far a pixel may be from the median; by default a fifth of that median", 0, 0, INFINITY},
    {0},
};

const vp_filter_class vp_remove_outliers_class = {
    VP_FILTER_CLASS,
    .name = "remove_outliers",
    .summary = "Replaces pixels that stand out by the median around them, within each projection",
    .help = "Both bright and dark pixels are replaced, and so is NaN, unless the median itself is "
            "not finite. The default difference suits counts and transmission. The border is "
            "reflected.",
    .parameters = parameters,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_remove_outliers(vp_filter *input)
{
    return vp_builtin_after(input, "remove_outliers");
}
