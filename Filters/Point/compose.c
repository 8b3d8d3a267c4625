/* Stacks the components of several images. */
#include "Core/builtin.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/samples.h"
#include "Filters/Point/components.h"

#include <stdlib.h>

static const vp_parameter parameters[] = {
    {"with", VP_PARAMETER_INPUT, NULL, "the further images, on the input's grid",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_LIST | VP_PARAMETER_OWN_COMPONENTS},
    {0},
};

typedef struct state {
    vp_component_source *sources;
    int count, inputs;
} state;

/* Whether `type` has every value of `other`. */
static bool holds(vp_type type, vp_type other)
{
    if (vp_type_size(type) <= vp_type_size(other)) return type == other;
    if (type >= VP_F16) return true;
    return other < VP_F16 && (vp_is_signed_integer(type) || !vp_is_signed_integer(other));
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    for (const vp_info *in; (in = vp_filter_input_info(filter, own->inputs)); own->inputs++) {
        if (in->components > VP_MAX_COMPONENTS - own->count)
            return vp_fail(VP_ERR_ARGUMENT, "the result would have over %d components",
                           VP_MAX_COMPONENTS);
        own->count += in->components;
        if (!vp_filter_cast_type(filter) && !holds(outline->info->type, in->type))
            vp_warn(
                filter,
                "an image of %s is cast to the first one's %s, which can lose values; give type=",
                vp_type_name(in->type), vp_type_name(outline->info->type));
    }
    outline->info->components = own->count;
    vp_component_source *next = own->sources = calloc((size_t)own->count + 1, sizeof *next);
    if (!next) return vp_fail_memory();
    for (int input = 0; input < own->inputs; input++)
        for (int c = 0; c < vp_filter_input_info(filter, input)->components; c++)
            *next++ = (vp_component_source){input, c};
    return VP_OK;
}

static void clear(vp_filter *filter)
{
    free(((state *)vp_filter_state(filter))->sources);
}

static vp_status inform_part(vp_filter *part, vp_outline *outline)
{
    outline->info->components = ((const state *)vp_filter_state(vp_filter_whole(part)))->count;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    const state *own = vp_filter_state(vp_filter_whole(part));
    return vp_move_components(job, region, own->sources, own->count);
}

static const vp_filter_class stack_class = {
    VP_FILTER_CLASS,
    .name = "compose",
    .summary = "Stacks images of one type",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .inform = inform_part,
    .generate = generate,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    const int count = ((const state *)vp_filter_state(filter))->inputs;
    const vp_type type = outline->info->type;
    vp_filter **inputs = calloc((size_t)count, sizeof(vp_filter *));
    if (!inputs) {
        vp_fail_memory();
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        inputs[i] = vp_filter_input(filter, i);
        if (vp_filter_input_info(filter, i)->type != type) inputs[i] = vp_cast(inputs[i], type);
    }
    vp_filter *stack = vp_part_new(filter, &stack_class, inputs[0]);
    vp_set_inputs(stack, "with", inputs + 1, (size_t)count - 1);
    free(inputs);
    return stack;
}

const vp_filter_class vp_compose_class = {
    VP_FILTER_CLASS,
    .name = "compose",
    .summary = "Stacks the components of the input and further images",
    .example = "with=@b",
    .help = "Each may have any number of components. The result has the input's type, or `type`, "
            "and an image of another type is cast to that; without `type`, with a warning if that "
            "could lose values. Otherwise values are only moved, NaNs "
            "and infinities too.",
    .itk_name = "Compose",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .state_size = sizeof(state),
    .inform = inform,
    .clear = clear,
    .expand = expand,
};

vp_filter *vp_compose(vp_filter *input, vp_filter *with)
{
    vp_filter *filter = vp_builtin_after(input, "compose");
    vp_set_input(filter, "with", with);
    return vp_filter_checked(filter);
}
