/* Line integrals of the input, as a CT scanner would measure them. */
#include "projector.h"

#include "Core/builtin.h"
#include "Filters/Geometry/axes.h"

enum { PLACE_CENTERED, PLACE_OWN };

static const vp_parameter parameters[] = {
    VP_CT_STACK_PARAMETERS,
    VP_CT_SCAN_PARAMETERS,
    {"place", VP_PARAMETER_CHOICE, "centered",
     "where the input lies: around the scan's origin, or where its own origin says",
     .choices = "centered|own"},
    {0},
};

typedef struct state {
    vp_ct_scan scan; /* first, for the shared hooks */
    vp_projector projector;
} state;

static void centre(vp_info *volume)
{
    for (int i = 0; i < 3; i++) volume->origin[i] = 0;
    for (int axis = 0; axis < 3; axis++)
        vp_axes_move_origin(volume, axis, (double)(1 - volume->size[axis]) / 2);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    vp_info volume = *outline->info;
    if (vp_get_number(filter, "place") == PLACE_CENTERED) centre(&volume);
    vp_status status = vp_ct_stack(filter, &volume, outline->info, &own->scan);
    if (status == VP_OK)
        status = vp_projector_init(&own->projector, &own->scan, &volume, outline->info, 1);
    if (status != VP_OK) return status;
    outline->cost = vp_projector_cost(&own->projector, false);
    /* A view needs the whole volume, but a row only a slab. */
    outline->whole_lines[2] = own->scan.rows > 1;
    return VP_OK;
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    (void)input;
    const state *own = vp_filter_state(filter);
    vp_projector_request(&own->projector, false, region, needed);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const state *own = vp_filter_state(filter);
    return vp_projector_generate(job, &own->projector, false, region);
}

static void clear(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    vp_ct_scan_clear(&own->scan);
    vp_projector_clear(&own->projector);
}

const vp_filter_class vp_forward_project_class = {
    VP_FILTER_CLASS,
    .name = "forward_project",
    .summary = "Line integrals of the input, as a CT scanner would measure them",
    .help = "The input's values are in 1/mm. It has its own spacing and direction, in mm if it has "
            "no unit, "
            "and is centred as the volume of a reconstruction is. The default detector sees only "
            "the cylinder that fits in the volume. "
            "If the corners are not 0, as with Hounsfield units, give one that is 1.42 times as "
            "wide, or a reconstruction will be biased. "
            "Each ray is sampled once in each plane of voxels, with linear interpolation (Joseph's "
            "method), in single precision. Voxels that are not finite count as 0.",
    .example = "views=16",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .request = request,
    .generate = generate,
    .changed = vp_ct_file_changed,
    .clear = clear,
};

vp_filter *vp_forward_project(vp_filter *input, int64_t views)
{
    vp_filter *filter = vp_builtin_after(input, "forward_project");
    vp_set_number(filter, "views", (double)views);
    return vp_filter_checked(filter);
}
