/* cast and copy: the engines' own load and store, with nothing in between. */
#include "Core/builtin.h"

#include <voxpipe/filter.h>

static const vp_parameter parameters[] = {
    {"type", VP_PARAMETER_CHOICE, NULL, "the result's pixel type", VP_PARAMETER_REQUIRED,
     .choices = "u8|i8|u16|i16|u32|i32|u64|i64|f16|f32|f64"},
    {0},
};

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_point(job, NULL);
}

const vp_filter_class vp_cast_class = {
    VP_FILTER_CLASS,
    .name = "cast",
    .summary = "Converts to another pixel type",
    .example = "type=u16",
    .help = "To an integer type it rounds to the nearest even, saturates, and turns NaN into 0. To "
            "a floating-point type it rounds, and what is too large becomes infinite. Values are "
            "not rescaled.",
    .itk_name = "Cast",
    .itk_difference =
        "ITK truncates, which biases the values, and leaves undefined what does not fit.",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_POINT,
    .generate = generate,
};

const vp_filter_class vp_copy_class = {
    VP_FILTER_CLASS,
    .name = "copy",
    .summary = "Copies the image",
    .help = "NaNs and infinities are kept.",
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_POINT,
    .generate = generate,
};

vp_filter *vp_cast(vp_filter *input, vp_type type)
{
    vp_filter *filter = vp_builtin_after(input, "cast");
    vp_set(filter, "type", vp_type_name(type) ? vp_type_name(type) : "none");
    return vp_filter_checked(filter);
}

vp_filter *vp_copy(vp_filter *input)
{
    return vp_builtin_after(input, "copy");
}
