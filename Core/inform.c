/* The first pass of an update: what each filter's result will be, and whether it has changed. */
#include "Core/pipeline.h"

#include "Core/geometry.h"

#include <stdio.h>
#include <string.h>

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

void vp_filter_clear_state(vp_filter *filter)
{
    if (!filter->has_state) return;
    vp_filter_free_parts(filter);
    if (filter->descriptor->clear) filter->descriptor->clear(filter);
    memset(filter->state, 0, filter->descriptor->state_size);
    filter->has_state = false;
    filter->transform_has_changed = NULL;
    filter->claim = NULL;
    filter->informed = 0;
}

/* Resampling would not repeat a projection along its stack, or a volume in time. */
static vp_status fail_grids(const vp_info *first, const vp_info *other, const char *name)
{
    vp_info repeated = *other;
    int64_t more[4];
    for (int axis = 0; axis < 4; axis++) {
        if (other->size[axis] == 1) repeated.size[axis] = first->size[axis];
        more[axis] = repeated.size[axis] - other->size[axis];
    }
    char advice[320];
    if (vp_info_same_grid(first, &repeated))
        snprintf(advice, sizeof advice,
                 "to repeat '%s', pass it through pad after=%lld,%lld,%lld,%lld", name,
                 (long long)more[0], (long long)more[1], (long long)more[2], (long long)more[3]);
    else if (memcmp(first->size, other->size, sizeof first->size) == 0)
        snprintf(
            advice, sizeof advice,
            "name the input's step, as name=a, and pass '%s' through resample like=@a to match "
            "their places, or through change_geometry like=@a to match them pixel by pixel",
            name);
    else
        snprintf(advice, sizeof advice,
                 "name the input's step, as name=a, and pass '%s' through resample like=@a", name);
    return vp_fail(VP_ERR_ARGUMENT,
                   "the input and '%s' are on different grids:\n  input: %s\n  %s: %s\n%s", name,
                   vp_grid_text(first).text, name, vp_grid_text(other).text, advice);
}

static vp_status check_grids(const vp_filter *filter)
{
    const vp_info *first = vp_filter_input_info(filter, 0);
    for (int i = 1; i < filter->input_count && first && !filter->inputs[0].is_bypassed; i++) {
        const vp_info *other = vp_filter_input_info(filter, i);
        const vp_parameter *parameter = filter->inputs[i].parameter;
        char name[96];
        snprintf(name, sizeof name, "%s", parameter->name);
        if (other && parameter->flags & VP_PARAMETER_LIST &&
            *vp_filter_name(filter->inputs[i].source))
            snprintf(name, sizeof name, "%s=@%s", parameter->name,
                     vp_filter_name(filter->inputs[i].source));
        if (!other || vp_port_has_own_grid(&filter->inputs[i])) continue;
        if (!vp_info_same_grid(first, other)) return fail_grids(first, other, name);
        if (other->components != first->components && other->components != 1 &&
            !(filter->inputs[i].parameter->flags & VP_PARAMETER_OWN_COMPONENTS))
            return vp_fail(VP_ERR_ARGUMENT,
                           "'%s' has %d components, but must have 1 or as many as the input, %d",
                           name, other->components, first->components);
    }
    return VP_OK;
}

static vp_info initial_info(const vp_filter *filter)
{
    const vp_info *first = vp_filter_input_info(filter, 0);
    vp_info info = first ? *first : vp_info_make(VP_F32, 1, 1, 1);
    if (filter->descriptor->output == VP_OUTPUT_MASK) info.type = VP_U8;
    if (filter->descriptor->output == VP_OUTPUT_LABELS) info.type = VP_U32;
    if (filter->descriptor->output != VP_OUTPUT_REAL) return info;
    info.type = VP_F32;
    for (int i = 0; i < filter->input_count; i++) {
        const vp_info *input = vp_filter_input_info(filter, i);
        if (input && input->type == VP_F64 && !vp_port_has_own_grid(&filter->inputs[i]))
            info.type = VP_F64;
    }
    return info;
}

static void set_info(vp_filter *filter, const vp_info *info)
{
    if (memcmp(&filter->info, info, offsetof(vp_info, unit) + sizeof info->unit) == 0) return;
    filter->info = *info;
    filter->info_changed = vp_tick();
}

static vp_status check_offset(const vp_filter *filter, const vp_outline *outline)
{
    const vp_info *input = vp_filter_input_info(filter, 0);
    const int *radius = outline->radius;
    vp_region part;
    memcpy(part.index, outline->offset, sizeof part.index);
    memcpy(part.size, outline->info->size, sizeof part.size);
    if (!part.index[0] && !part.index[1] && !part.index[2] && !part.index[3]) return VP_OK;
    if (!input || radius[0] || radius[1] || radius[2] ||
        filter->descriptor->flags & VP_FILTER_POINT)
        return vp_fail(VP_ERR_ARGUMENT,
                       "an offset needs an input, and rules out a radius and VP_FILTER_POINT");
    return vp_region_check(&part, input);
}

static vp_status describe(vp_filter *filter)
{
    vp_filter_clear_state(filter);
    vp_status status = check_grids(filter);
    if (status != VP_OK) return status;
    vp_info info = initial_info(filter);
    vp_outline outline = {.info = &info, .cost = 1, .passes = 1};
    filter->has_state = true;
    filter->informed_early = vp_filter_awaits_transform(filter);
    if (filter->descriptor->inform) status = filter->descriptor->inform(filter, &outline);
    if (status != VP_OK) return status;
    if (vp_filter_passes_on(filter)) info = initial_info(filter);
    status = vp_info_check(&info);
    if (status != VP_OK) return status;
    for (int axis = 0; axis < 3; axis++)
        if (outline.radius[axis] < 0 || outline.radius[axis] > VP_MAX_RADIUS)
            return vp_fail(VP_ERR_ARGUMENT, "a radius of %d pixels is not from 0 to %d",
                           outline.radius[axis], VP_MAX_RADIUS);

    status = check_offset(filter, &outline);
    if (status != VP_OK) return status;

    filter->own_type = info.type;
    if (vp_filter_cast_type(filter) && !vp_filter_passes_on(filter))
        info.type = vp_filter_cast_type(filter);
    set_info(filter, &info);
    filter->outline = outline;
    filter->outline.info = &filter->info;
    double border = vp_has(filter, "border") ? vp_get_number(filter, "border") : NAN;
    filter->border = border > 0 && border <= VP_BORDER_WRAP ? (vp_border)border : VP_BORDER_NEAREST;
    if (!filter->whole && filter->border != VP_BORDER_CONSTANT && vp_has(filter, "border") &&
        vp_has(filter, "border_value") && fabs(vp_get_number(filter, "border_value")) > 0)
        vp_warn(filter, "border_value has no effect without border=constant");
    if (filter->descriptor->expand) status = vp_filter_expand(filter);
    if (status == VP_OK) filter->informed = vp_tick();
    return status;
}

static void take_given(vp_filter *filter)
{
    set_info(filter, &filter->given->info);
    if (!filter->result) filter->result = vp_image_retain(filter->given);
    filter->result_region = vp_info_region(&filter->info);
    filter->done_version = filter->modified;
}

static bool has_changed_outside(const vp_filter *filter)
{
    if (filter->informed <= filter->modified || filter->pipeline->is_resuming) return false;
    return (filter->descriptor->changed && filter->descriptor->changed(filter)) ||
           (filter->transform_has_changed && filter->transform_has_changed(filter));
}

static vp_status inform(vp_filter *filter)
{
    const vp_filter_class *descriptor = filter->descriptor;
    if (has_changed_outside(filter)) filter->modified = vp_tick();
    uint64_t info_version = filter->modified;
    filter->version = filter->modified;
    for (int i = 0; i < filter->input_count; i++) {
        const vp_filter *input = filter->inputs[i].source;
        if (!input) continue;
        info_version = later(info_version, input->info_changed);
        filter->version = later(filter->version, input->pixel_version);
    }
    if (filter->transform_source) {
        const vp_filter *finder = vp_filter_publisher(filter->transform_source);
        const bool awaits = vp_filter_awaits_transform(filter);
        if (filter->informed_early && !awaits) filter->informed = 0;
        info_version = later(info_version, finder->transform_set);
        filter->version = later(filter->version, awaits ? finder->version : finder->transform_set);
    }
    if (filter->given) {
        take_given(filter);
    } else if (filter->informed < info_version) {
        vp_status status = describe(filter);
        if (status != VP_OK) return status;
    }

    if (filter->last_part) return VP_OK;
    const vp_filter *source = filter->inputs[0].source;
    if (descriptor->flags & VP_FILTER_OPENCL && !vp_filter_passes_on(filter))
        filter->is_single = source && source->is_single;
    if (source && vp_filter_passes_on(filter)) {
        filter->producer = source->producer;
        filter->pixel_version = later(filter->rewired, source->pixel_version);
        return VP_OK;
    }
    filter->producer = filter;
    filter->pixel_version = filter->version;
    if (!filter->result || filter->done_version != filter->version) return VP_OK;
    if (vp_image_is_being_written(filter->result))
        return vp_fail(VP_ERR_ARGUMENT,
                       "its image is mapped for writing; call vp_image_unmap() first");
    filter->pixel_version = later(filter->version, filter->result->modified);
    return VP_OK;
}

void vp_filter_adopt_parts(vp_filter *filter)
{
    const vp_filter *source = filter->inputs[0].source;
    if (!source || !vp_filter_passes_on(filter)) source = filter->last_part;
    set_info(filter, &source->info);
    filter->producer = source->producer;
    filter->pixel_version = later(filter->rewired, source->pixel_version);
}

vp_status vp_filter_inform(vp_filter *filter)
{
    vp_status status = vp_filter_check_settings(filter);
    return status != VP_OK ? status : vp_filter_blame(filter, inform(filter));
}
