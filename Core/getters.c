/* What a filter's hooks can ask about their filter: parameters, in pixels where that applies. */
#include "Core/pipeline.h"

#include "Core/builtin.h"
#include "Core/geometry.h"

#include <strings.h>

static const vp_value *value_of(const vp_filter *filter, const char *parameter)
{
    static const vp_value none;
    int index = filter ? vp_filter_class_find(filter->descriptor, parameter) : -1;
    return index < 0 ? &none : &filter->values[index];
}

/* A misspelt name would give an image of NaNs. The library's own filters share code that asks for
 * parameters which only some of them have. */
static const vp_value *numbers_of(const vp_filter *filter, const char *parameter)
{
    const vp_value *value = value_of(filter, parameter);
    if (value->count > 0 || !filter || !parameter || !filter->pipeline->updating ||
        vp_filter_class_find(filter->descriptor, parameter) >= 0)
        return value;
    const vp_filter_class *outer = vp_filter_outermost(filter)->descriptor;
    if (vp_builtin_find(outer->name) != outer &&
        !atomic_exchange(&((vp_filter *)filter)->has_misasked, true))
        vp_warn(filter, "a hook asks for '%s', which is not among its parameters", parameter);
    return value;
}

double vp_get_number(const vp_filter *filter, const char *parameter)
{
    const vp_value *value = numbers_of(filter, parameter);
    return value->count > 0 ? value->numbers[0].value : NAN;
}

const char *vp_get_text(const vp_filter *filter, const char *parameter)
{
    return value_of(filter, parameter)->text;
}

size_t vp_get_numbers(const vp_filter *filter, const char *parameter, double *values,
                      size_t capacity)
{
    const vp_value *value = numbers_of(filter, parameter);
    for (size_t i = 0; i < value->count && i < capacity; i++) values[i] = value->numbers[i].value;
    return value->count;
}

/* Chooses the number for each axis; NULL for an axis of size 1 that the list stops short of. */
static vp_status spread(const vp_filter *filter, const char *parameter, const vp_info *info,
                        const vp_number *numbers[3])
{
    const vp_value *value = value_of(filter, parameter);
    numbers[0] = numbers[1] = numbers[2] = NULL;
    if (!info || value->count == 0) return vp_fail(VP_ERR_ARGUMENT, "%s has no value", parameter);
    if (value->count > 3 || (value->count == 2 && info->size[2] > 1))
        return vp_fail(
            VP_ERR_ARGUMENT,
            "%s=%s has %zu values, but the image is %s: give one, or one for each of x,y,z",
            parameter, value->text, value->count, vp_size_text(info->size).text);
    for (size_t axis = 0; axis < 3; axis++)
        if (value->count == 1 || axis < value->count)
            numbers[axis] = &value->numbers[value->count == 1 ? 0 : axis];
    return VP_OK;
}

vp_status vp_get_axes(const vp_filter *filter, const char *parameter, double values[3])
{
    const vp_info *info = vp_filter_input_info(filter, 0);
    const vp_number *numbers[3];
    vp_status status = spread(filter, parameter, info, numbers);
    if (status != VP_OK) return status;
    const vp_filter_class *descriptor = filter->descriptor;
    vp_parameter_kind kind =
        vp_filter_class_parameter(descriptor, (size_t)vp_filter_class_find(descriptor, parameter))
            ->kind;
    for (int axis = 0; axis < 3; axis++) {
        const vp_number *number = numbers[axis];
        values[axis] = 0;
        if (!number) continue;
        if (number->unit && !info->unit)
            return vp_fail(VP_ERR_ARGUMENT,
                           "%s=%s is a physical length, but the image has no unit: give pixels, as "
                           "2px, or give read the unit, as unit=mm",
                           parameter, vp_get_text(filter, parameter));
        if (info->size[axis] == 1) continue;
        values[axis] = number->value;
        if (number->unit || (kind == VP_PARAMETER_LENGTH && !number->pixels))
            values[axis] =
                number->value * vp_unit_factor(number->unit, info->unit) / info->spacing[axis];
        if (kind == VP_PARAMETER_RADIUS) values[axis] = floor(values[axis] + 0.5);
    }
    return VP_OK;
}

vp_status vp_get_sigma(const vp_filter *filter, const char *parameter, double pixels[3])
{
    vp_status status = vp_get_axes(filter, parameter, pixels);
    if (status != VP_OK) return status;
    const vp_value *value = value_of(filter, parameter);
    for (size_t i = 0; i < value->count; i++)
        if (value->numbers[i].pixels || value->numbers[i].unit) return VP_OK;
    const vp_info *info = vp_filter_input_info(filter, 0);
    bool tiny = true, huge = true, any = false;
    for (int axis = 0; axis < 3; axis++) {
        if (info->size[axis] == 1) continue;
        any |= pixels[axis] > 0;
        tiny &= pixels[axis] < 0.3;
        huge &= pixels[axis] > (double)info->size[axis] / 4;
    }
    if (any && (tiny || huge))
        vp_warn(filter,
                "%s=%s is %s on every axis, as the spacing is %g,%g,%g%s; for pixels write %s=%spx",
                parameter, value->text, tiny ? "under 0.3 pixel" : "over a quarter of the image",
                info->spacing[0], info->spacing[1], info->spacing[2], vp_unit_name(info->unit),
                parameter, value->text);
    return VP_OK;
}

vp_status vp_get_spacing(const vp_filter *filter, const char *parameter, vp_info *info)
{
    const vp_number *numbers[3];
    vp_status status = spread(filter, parameter, info, numbers);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        const vp_number *number = numbers[axis];
        if (!number) continue;
        if (number->pixels) {
            info->spacing[axis] *= number->value;
            continue;
        }
        if (!info->unit) info->unit = number->unit;
        info->spacing[axis] = number->value * vp_unit_factor(number->unit, info->unit);
    }
    return status;
}

void *vp_filter_state(const vp_filter *filter)
{
    return filter ? filter->state : NULL;
}

const vp_info *vp_filter_input_info(const vp_filter *filter, int input)
{
    if (!filter || input < 0 || input >= filter->input_count) return NULL;
    const vp_filter *source = filter->inputs[input].source;
    return source ? &source->info : NULL;
}

vp_type vp_filter_cast_type(const vp_filter *filter)
{
    const char *name = vp_get_text(filter, "type");
    for (int type = VP_U8; name && type < VP_TYPE_COUNT; type++)
        if (strcasecmp(name, vp_type_name((vp_type)type)) == 0) return (vp_type)type;
    return VP_TYPE_NONE;
}
