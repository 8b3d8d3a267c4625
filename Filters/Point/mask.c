/* Keeps the pixels inside a mask. */
#include "mask.kernels.h"
#include "operand.h"

static const vp_parameter parameters[] = {
    {"with", VP_PARAMETER_INPUT, NULL, "the mask, on the input's grid", VP_PARAMETER_REQUIRED},
    {"outside", VP_PARAMETER_NUMBER, "0", "the result where the mask is 0", .min = NAN, .max = NAN},
    {0},
};

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(job,
                        &(vp_launch){VP_LAUNCH(mask), .args = {vp_get_number(filter, "outside")}});
}

static const vp_filter_class select_class = {
    VP_FILTER_CLASS,
    .name = "mask",
    .summary = "Selects between the input and a number",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_POINT,
    .generate = generate,
};

static bool is_long(vp_type type)
{
    return type == VP_I64 || type == VP_U64;
}

/* 64-bit integers stay exact only where the input, the mask and the result have one type. */
static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    vp_filter *input = vp_filter_input(filter, 0), *with = vp_filter_input(filter, 1);
    vp_type from = vp_filter_input_info(filter, 0)->type, to = outline->info->type;
    if (is_long(from) && to != from) input = vp_cast(input, to);
    if (is_long(from) && is_long(to) && vp_filter_input_info(filter, 1)->type != to) {
        with = vp_threshold(with, 0, 0);
        vp_set(with, "inside", "0");
        vp_set(with, "outside", "1");
        vp_set(with, "type", vp_type_name(to));
    }
    vp_filter *part = vp_part_new(filter, &select_class, input);
    vp_set_input(part, "with", with);
    return vp_part_inherit(part, "outside");
}

const vp_filter_class vp_mask_class = {
    VP_FILTER_CLASS,
    .name = "mask",
    .summary = "Keeps the pixels where a mask is not 0, and sets the rest to one value",
    .example = "with=@b",
    .help = "The mask may have any type, and its NaNs are inside. NaNs and infinities of the input "
            "are kept inside it, and leave no trace outside. outside is rounded and saturated to "
            "the result's type.",
    .itk_name = "Mask",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .expand = expand,
};

vp_filter *vp_mask(vp_filter *input, vp_filter *with)
{
    return vp_operand_image("mask", input, with);
}
