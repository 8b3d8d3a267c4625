/* Takes components out of an image. */
#include "Core/builtin.h"
#include "Core/error.h"
#include "Filters/Point/components.h"

#include <stdlib.h>

static const vp_parameter parameters[] = {
    {"index", VP_PARAMETER_INTEGER, "0", "the component, counted from 0, or from the end as -1",
     VP_PARAMETER_LIST, -65535, 65534},
    {0},
};

typedef struct state {
    vp_component_source *sources;
    int count;
} state;

static vp_status list_sources(const vp_filter *filter, double *indices, state *own)
{
    int available = vp_filter_input_info(filter, 0)->components;
    vp_get_numbers(filter, "index", indices, (size_t)own->count);
    for (int i = 0; i < own->count; i++) {
        int index = (int)indices[i];
        if (index < -available || index >= available)
            return vp_fail(VP_ERR_ARGUMENT, "there is no component %d: the image has %d, from 0 on",
                           index, available);
        own->sources[i].component = index < 0 ? index + available : index;
    }
    return VP_OK;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    own->count = outline->info->components = (int)vp_get_numbers(filter, "index", NULL, 0);
    own->sources = calloc((size_t)own->count, sizeof *own->sources);
    double *indices = calloc((size_t)own->count, sizeof *indices);
    vp_status status =
        own->sources && indices ? list_sources(filter, indices, own) : vp_fail_memory();
    free(indices);
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const state *own = vp_filter_state(filter);
    return vp_move_components(job, region, own->sources, own->count);
}

static void clear(vp_filter *filter)
{
    free(((state *)vp_filter_state(filter))->sources);
}

const vp_filter_class vp_channel_class = {
    VP_FILTER_CLASS,
    .name = "channel",
    .summary = "Takes one component, or several in any order",
    .help = "index=2,1,0 turns BGR into RGB. Values are only moved, NaNs and infinities too.",
    .itk_name = "VectorIndexSelectionCast",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .clear = clear,
};

vp_filter *vp_channel(vp_filter *input, int index)
{
    vp_filter *filter = vp_builtin_after(input, "channel");
    vp_set_number(filter, "index", index);
    return vp_filter_checked(filter);
}
