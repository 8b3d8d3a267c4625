/* The second operand of a point filter: an image or a number. */
#include "operand.h"

#include "Core/builtin.h"

const vp_parameter vp_operand_parameters[] = {
    {"with", VP_PARAMETER_INPUT, NULL, "the second operand, on the input's grid"},
    {"value", VP_PARAMETER_NUMBER, NULL, "the second operand, in place of `with`", .min = -INFINITY,
     .max = INFINITY},
    {0},
};

vp_status vp_operand_check(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    if (vp_has(filter, "with") != vp_has(filter, "value")) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "give exactly one of with=@name and value=NUMBER");
}

vp_filter *vp_operand_image(const char *name, vp_filter *input, vp_filter *with)
{
    vp_filter *filter = vp_builtin_after(input, name);
    vp_set_input(filter, "with", with);
    return vp_filter_checked(filter);
}

vp_filter *vp_operand_value(const char *name, vp_filter *input, double value)
{
    vp_filter *filter = vp_builtin_after(input, name);
    vp_set_number(filter, "value", value);
    return vp_filter_checked(filter);
}
