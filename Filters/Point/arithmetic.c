/* add, subtract, multiply and divide, by an image or a number. */
#include "arithmetic.kernels.h"
#include "divide.kernels.h"
#include "operand.h"

#define HELP "NaNs and infinities follow IEEE 754."
#define ITK_DIFFERENCE                                                                             \
    "The operands may differ in type, and the result is floating-point unless it has a type, to "  \
    "which it is rounded and saturated; so integers never wrap round."

static vp_status apply(vp_job *job, const vp_filter *filter, vp_launch launch)
{
    if (vp_has(filter, "value")) launch.absent = vp_get_number(filter, "value");
    return vp_run_point(job, &launch);
}

static vp_status add(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return apply(job, filter, (vp_launch){VP_LAUNCH(add)});
}

const vp_filter_class vp_add_class = {
    VP_FILTER_CLASS,
    .name = "add",
    .summary = "Adds an image or a number",
    .example = "with=@b",
    .help = HELP,
    .itk_name = "Add",
    .itk_difference = ITK_DIFFERENCE,
    .parameters = vp_operand_parameters,
    .flags = VP_FILTER_POINT,
    .inform = vp_operand_check,
    .generate = add,
};

vp_filter *vp_add(vp_filter *input, vp_filter *with)
{
    return vp_operand_image("add", input, with);
}

vp_filter *vp_add_value(vp_filter *input, double value)
{
    return vp_operand_value("add", input, value);
}

static vp_status subtract(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return apply(job, filter, (vp_launch){VP_LAUNCH(subtract)});
}

const vp_filter_class vp_subtract_class = {
    VP_FILTER_CLASS,
    .name = "subtract",
    .summary = "Subtracts an image or a number",
    .example = "with=@b",
    .help = HELP,
    .itk_name = "Subtract",
    .itk_difference = ITK_DIFFERENCE,
    .parameters = vp_operand_parameters,
    .flags = VP_FILTER_POINT,
    .inform = vp_operand_check,
    .generate = subtract,
};

vp_filter *vp_subtract(vp_filter *input, vp_filter *with)
{
    return vp_operand_image("subtract", input, with);
}

vp_filter *vp_subtract_value(vp_filter *input, double value)
{
    return vp_operand_value("subtract", input, value);
}

static vp_status multiply(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return apply(job, filter, (vp_launch){VP_LAUNCH(multiply)});
}

const vp_filter_class vp_multiply_class = {
    VP_FILTER_CLASS,
    .name = "multiply",
    .summary = "Multiplies by an image or a number",
    .example = "with=@b",
    .help = HELP,
    .itk_name = "Multiply",
    .itk_difference = ITK_DIFFERENCE,
    .parameters = vp_operand_parameters,
    .flags = VP_FILTER_POINT,
    .inform = vp_operand_check,
    .generate = multiply,
};

vp_filter *vp_multiply(vp_filter *input, vp_filter *with)
{
    return vp_operand_image("multiply", input, with);
}

vp_filter *vp_multiply_value(vp_filter *input, double value)
{
    return vp_operand_value("multiply", input, value);
}

static vp_status divide(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return apply(job, filter, (vp_launch){VP_LAUNCH(divide)});
}

const vp_filter_class vp_divide_class = {
    VP_FILTER_CLASS,
    .name = "divide",
    .summary = "Divides by an image or a number",
    .example = "with=@b",
    .help = HELP " Division by zero gives an infinity, or NaN for 0/0.",
    .itk_name = "Divide",
    .itk_difference = ITK_DIFFERENCE
    " Division by zero does not give the type's greatest value, which would pass for a result.",
    .parameters = vp_operand_parameters,
    .flags = VP_FILTER_POINT,
    .inform = vp_operand_check,
    .generate = divide,
};

vp_filter *vp_divide(vp_filter *input, vp_filter *with)
{
    return vp_operand_image("divide", input, with);
}

vp_filter *vp_divide_value(vp_filter *input, double value)
{
    return vp_operand_value("divide", input, value);
}
