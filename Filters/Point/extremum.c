/* minimum and maximum, with an image or a number, and clamp, which is both. */
#include "Core/builtin.h"
#include "Filters/bounds.h"
#include "extremum.kernels.h"
#include "operand.h"

#define HELP                                                                                       \
    "A NaN on either side gives NaN, and infinities compare as usual. The result has the input's " \
    "type, to which the other operand is rounded and saturated. A 64-bit integer meets an image "  \
    "of another type as a double."

/* Whether a number that was rounded and saturated to the input's type could give a wrong result. */
static bool is_lost_in(vp_type input, vp_type result, double value, bool is_minimum)
{
    if ((input != VP_I64 && input != VP_U64) || !result || result == input) return false;
    bool always_wins = is_minimum ? value < (input == VP_U64 ? 0 : -0x1p63)
                                  : value >= (input == VP_U64 ? 0x1p64 : 0x1p63);
    return always_wins || result == VP_F16 || result == VP_F32 || result == VP_F64;
}

static vp_status apply(vp_job *job, const vp_filter *filter, vp_launch launch)
{
    if (vp_has(filter, "value")) launch.absent = vp_get_number(filter, "value");
    if (vp_has(filter, "value") &&
        is_lost_in(vp_filter_input_info(filter, 0)->type, vp_filter_cast_type(filter),
                   launch.absent, launch.kernel == &vp_kernel_minimum))
        launch.work = VP_F64;
    return vp_run_point(job, &launch);
}

static vp_status minimum(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return apply(job, filter, (vp_launch){VP_LAUNCH(minimum)});
}

const vp_filter_class vp_minimum_class = {
    VP_FILTER_CLASS,
    .name = "minimum",
    .summary = "The lesser of each sample and an image's or a number",
    .example = "with=@b",
    .help = HELP,
    .itk_name = "Minimum",
    .parameters = vp_operand_parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_POINT,
    .inform = vp_operand_check,
    .generate = minimum,
};

vp_filter *vp_minimum(vp_filter *input, vp_filter *with)
{
    return vp_operand_image("minimum", input, with);
}

vp_filter *vp_minimum_value(vp_filter *input, double value)
{
    return vp_operand_value("minimum", input, value);
}

static vp_status maximum(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return apply(job, filter, (vp_launch){VP_LAUNCH(maximum)});
}

const vp_filter_class vp_maximum_class = {
    VP_FILTER_CLASS,
    .name = "maximum",
    .summary = "The greater of each sample and an image's or a number",
    .example = "with=@b",
    .help = HELP,
    .itk_name = "Maximum",
    .parameters = vp_operand_parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_POINT,
    .inform = vp_operand_check,
    .generate = maximum,
};

vp_filter *vp_maximum(vp_filter *input, vp_filter *with)
{
    return vp_operand_image("maximum", input, with);
}

vp_filter *vp_maximum_value(vp_filter *input, double value)
{
    return vp_operand_value("maximum", input, value);
}

static const vp_parameter bounds[] = {
    VP_BOUND_PARAMETERS("the least value", "the greatest value"),
    {0},
};

static vp_status check_bounds(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    return vp_bounds_check(filter);
}

static vp_status clamp(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    double lower = vp_get_number(filter, "lower"), upper = vp_get_number(filter, "upper");
    vp_type input = vp_filter_input_info(filter, 0)->type, result = vp_filter_cast_type(filter);
    bool lost = is_lost_in(input, result, lower, false) || is_lost_in(input, result, upper, true);
    /* With bounds that the type holds, the CPU compares in it. */
    if ((input == VP_U8 || input == VP_U16) && lower == -INFINITY) lower = fmin(upper, 0);
    if ((input == VP_U8 || input == VP_U16) && upper == INFINITY)
        upper = fmax(lower, input == VP_U8 ? UINT8_MAX : UINT16_MAX);
    return vp_run_point(job, &(vp_launch){VP_LAUNCH(clamp_value), .args = {lower, upper},
                                          .work = lost ? VP_F64 : VP_TYPE_NONE});
}

const vp_filter_class vp_clamp_class = {
    VP_FILTER_CLASS,
    .name = "clamp",
    .summary = "Limits each sample to the range from lower to upper",
    .example = "lower=0.1 upper=0.5",
    .help = "NaN stays NaN, and infinities are limited as other values are. The bounds are rounded "
            "and saturated to the result's type.",
    .itk_name = "Clamp",
    .parameters = bounds,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_POINT,
    .inform = check_bounds,
    .generate = clamp,
};

vp_filter *vp_clamp(vp_filter *input, double lower, double upper)
{
    vp_filter *filter = vp_builtin_after(input, "clamp");
    vp_set_number(filter, "lower", lower);
    vp_set_number(filter, "upper", upper);
    return vp_filter_checked(filter);
}
