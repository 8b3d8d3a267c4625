/* A mask of the pixels within two bounds. */
#include "Core/builtin.h"
#include "Filters/bounds.h"
#include "threshold.kernels.h"

static const vp_parameter parameters[] = {
    VP_BOUND_PARAMETERS("the least value that is inside", "the greatest value that is inside"),
    {"inside", VP_PARAMETER_NUMBER, "1", "the result within the bounds"},
    {"outside", VP_PARAMETER_NUMBER, "0", "the result elsewhere, and for NaN"},
    {0},
};

static bool is_whole(double value, double least, double most)
{
    return value == floor(value) && value >= least && value <= most;
}

/* Whether a 64-bit integer on one side of the bound could round to it as a double. */
static bool is_coarse(double bound)
{
    return fabs(bound) >= 0x1p53 && fabs(bound) <= 0x1p64;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    double lower = vp_get_number(filter, "lower"), upper = vp_get_number(filter, "upper");
    double inside = vp_get_number(filter, "inside"), outside = vp_get_number(filter, "outside");
    vp_status status = vp_bounds_check(filter);
    if (status != VP_OK) return status;
    if (!vp_filter_cast_type(filter) && !(is_whole(inside, 0, 255) && is_whole(outside, 0, 255)))
        return vp_fail(VP_ERR_ARGUMENT,
                       "inside=%g and outside=%g do not both fit a mask, which is "
                       "u8; add a type, such as type=f32",
                       inside, outside);

    vp_type type = vp_filter_input_info(filter, 0)->type;
    vp_launch *launch = vp_filter_state(filter);
    *launch =
        (vp_launch){VP_LAUNCH(threshold), .args = {vp_bound_above(lower, type),
                                                   vp_bound_below(upper, type), inside, outside}};
    if (type == VP_U8 || type == VP_U16) {
        /* With bounds that the type holds, the CPU compares in it. */
        launch->args[0] = fmax(launch->args[0], 0);
        launch->args[1] = fmin(launch->args[1], type == VP_U8 ? UINT8_MAX : UINT16_MAX);
    }
    if (type == VP_U64 || type == VP_I64) {
        /* These are compared as integers, in which a bound beyond the type would saturate. */
        double least = type == VP_U64 ? 0 : -0x1p63, end = type == VP_U64 ? 0x1p64 : 0x1p63;
        if (lower >= end || upper < least) launch->args[2] = outside;
        if (!is_whole(inside, least, end) || !is_whole(outside, least, end)) launch->work = VP_F64;
        if (launch->work && (is_coarse(lower) || is_coarse(upper)))
            return vp_fail(VP_ERR_ARGUMENT,
                           "bounds of 2^53 or more are exact only if inside=%g and outside=%g both "
                           "fit %s; make a mask first, and threshold that",
                           inside, outside, vp_type_name(type));
    }
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(job, vp_filter_state(filter));
}

const vp_filter_class vp_threshold_class = {
    VP_FILTER_CLASS,
    .name = "threshold",
    .summary = "A mask of the pixels from lower to upper, both included",
    .example = "lower=0.5",
    .help = "NaN is outside, and an infinity is inside if the bound on its side is infinite. For a "
            "picture to look at, add inside=255.",
    .itk_name = "BinaryThreshold",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .state_size = sizeof(vp_launch),
    .flags = VP_FILTER_POINT,
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_threshold(vp_filter *input, double lower, double upper)
{
    vp_filter *filter = vp_builtin_after(input, "threshold");
    vp_set_number(filter, "lower", lower);
    vp_set_number(filter, "upper", upper);
    return vp_filter_checked(filter);
}
