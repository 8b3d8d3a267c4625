/* How the types of a user's function fit the pixels of images. */
#include "Core/samples.h"
#include "GPU/Skeletons/skeleton.h"

#include <string.h>

/* Refuses a type that no image could hold. */
static vp_status check_element(const vp_c_type *type)
{
    if (type->form < VP_C_SCALAR)
        return vp_fail(VP_ERR_ARGUMENT,
                       "'%s' is no element type: use a scalar, a vector, or a struct of those that "
                       "is written out without macros",
                       type->name);
    if (type->bytes > VP_MOST_ELEMENT_BYTES)
        return vp_fail(VP_ERR_UNSUPPORTED, "'%s' has %d bytes, but an element has at most %d",
                       type->name, type->bytes, VP_MOST_ELEMENT_BYTES);
    return VP_OK;
}

static vp_status fail_mismatch(const vp_c_type *type, const vp_info *info)
{
    return vp_fail(VP_ERR_ARGUMENT,
                   "the function's element, %s, is %d of %s, but the image's pixels are %d of %s",
                   type->name, type->count, vp_type_name(type->sample), info->components,
                   vp_type_name(info->type));
}

static bool holds_struct(const vp_c_type *type, const vp_info *info)
{
    return vp_info_pixel_bytes(info) == (size_t)type->bytes &&
           (type->sample == info->type || type->sample == VP_U8);
}

vp_status vp_element_lanes(const vp_c_type *type, const vp_info *info, int *lanes)
{
    vp_status status = check_element(type);
    *lanes = type->form == VP_C_SCALAR ? info->components : 1;
    if (status != VP_OK || type->form == VP_C_SCALAR) return status;
    bool fits =
        type->form == VP_C_VECTOR ? type->count == info->components : holds_struct(type, info);
    return fits ? VP_OK : fail_mismatch(type, info);
}

vp_status vp_element_describe(vp_filter *filter, const vp_c_type *type, int lanes, vp_info *info)
{
    filter->members = type->form == VP_C_STRUCT && type->sample == VP_U8 ? type->numbers : NULL;
    info->type = type->sample;
    info->components = lanes * type->count;
    return check_element(type);
}

void vp_element_range(const vp_c_type *type, double *least, double *most)
{
    const vp_type sample = type->sample;
    const bool is_signed = vp_is_signed_integer(sample);
    const double values = ldexp(1, 8 * (int)vp_type_size(sample) - is_signed);
    *least = is_signed ? -fmin(values, 0x1p53 - 1) : 0;
    *most = fmin(values - 1, 0x1p53 - 1);
}

bool vp_element_is_real(const vp_c_type *type)
{
    for (int i = 0; i < VP_MOST_ELEMENT_BYTES; i++)
        if (type->numbers[i] >= VP_F16) return true;
    return false;
}

bool vp_element_converts(const vp_c_type *to, const vp_c_type *from)
{
    return to->form == from->form && to->count == from->count &&
           (to->form != VP_C_STRUCT || to->sample == from->sample);
}

vp_status vp_check_combiner(const vp_user_function *function)
{
    const vp_c_type *result = &function->is->result;
    vp_status status = check_element(result);
    for (int i = 0; i < 2 && status == VP_OK; i++) {
        const vp_c_type *element = vp_element_of(function, i);
        if (!vp_element_converts(result, element) || element->sample != result->sample ||
            function->is->parameters[i].is_pointer)
            status = vp_fail(VP_ERR_ARGUMENT, "'%s' must take two of what it returns, %s",
                             function->is->name, result->name);
    }
    return status;
}

vp_status vp_check_containers(const vp_filter *filter)
{
    const vp_skeleton *skeleton = vp_skeleton_of(filter);
    for (const vp_user_function *function = skeleton->functions;
         function < skeleton->functions + skeleton->count; function++) {
        for (int i = function->elements; i < function->is->count; i++) {
            const vp_c_parameter *parameter = &function->is->parameters[i];
            const vp_c_type *type = &parameter->type;
            for (int port = 1; port < filter->input_count; port++) {
                if (strcmp(filter->inputs[port].parameter->name, parameter->name) != 0) continue;
                /* It is read in place: nothing is converted, and a vector of three takes four. */
                const vp_info *info = vp_filter_input_info(filter, port);
                if (type->form == VP_C_SCALAR ? type->sample != info->type
                                              : !holds_struct(type, info))
                    return vp_fail(VP_ERR_ARGUMENT,
                                   "'%s' points to %s, but its image has %d of %s in a pixel; a "
                                   "pointer converts nothing",
                                   parameter->name, type->name, info->components,
                                   vp_type_name(info->type));
            }
        }
    }
    return VP_OK;
}
