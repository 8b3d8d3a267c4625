/* Line integrals of the input, as a CT scanner would measure them. */
#include "projector.h"

#include "Core/builtin.h"

#include <string.h>

enum { PLACE_AUTO, PLACE_OWN, PLACE_CENTERED };

static const vp_parameter parameters[] = {
    VP_CT_STACK_PARAMETERS,
    VP_CT_SCAN_PARAMETERS,
    {"place", VP_PARAMETER_CHOICE, "auto",
     "where the input lies; auto centres only one whose origin is 0,0,0",
     .choices = "auto|own|centered"},
    {0},
};

typedef struct state {
    vp_ct_scan scan; /* first, for the shared hooks */
    vp_projector projector;
} state;

static void place_volume(const vp_filter *filter, vp_info *volume)
{
    const int place = (int)vp_get_number(filter, "place");
    double *origin = volume->origin, centred[3] = {0}, off = 0, radius = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double half = (double)(volume->size[axis] - 1) / 2 * volume->spacing[axis];
        for (int i = 0; i < 3; i++) centred[i] -= volume->direction[3 * i + axis] * half;
        radius = fmax(radius, half + volume->spacing[axis] / 2);
    }
    for (int i = 0; i < 3; i++) off = hypot(off, origin[i] - centred[i]);
    const bool has_origin = origin[0] != 0 || origin[1] != 0 || origin[2] != 0;
    if (place == PLACE_CENTERED || (place == PLACE_AUTO && !has_origin))
        memcpy(origin, centred, sizeof centred);
    else if (place == PLACE_AUTO && off > radius)
        vp_warn(filter,
                "the input's middle is %g mm from the scan's, so the rays may miss it; "
                "place=centered moves it there, and place=own leaves it",
                off * vp_unit_factor(volume->unit, VP_UNIT_MM));
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    vp_info volume = *outline->info;
    place_volume(filter, &volume);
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
    .help = "The input's values are in 1/mm. It lies where its spacing, direction and origin say, "
            "in mm if it has no unit; but one whose origin is 0,0,0, as from a file that gives "
            "none, is centred. Each ray is sampled once in each plane of voxels, with linear "
            "interpolation (Joseph's method), in single precision. Voxels that are not finite "
            "count as 0.",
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
