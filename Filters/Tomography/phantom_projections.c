/* Exact line integrals of the phantom. */
#include "Core/builtin.h"
#include "Filters/Source/phantom.h"
#include "phantom_projections.kernels.h"
#include "scan.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_SIZE = 256, RAY_ENTRIES = sizeof(vp_ct_rays) / sizeof(double) };

static const vp_parameter parameters[] = {
    VP_CT_STACK_PARAMETERS, VP_CT_SCAN_PARAMETERS, VP_CT_VOLUME_PARAMETERS, {0}};

typedef struct state {
    vp_ct_scan scan; /* first, for the shared hooks */
    vp_launch launch;
    double *table;
} state;

/* The volume from which the detector takes its defaults. */
static vp_status first_guess(const vp_filter *filter, vp_info *volume)
{
    double size[3] = {USUAL_SIZE, USUAL_SIZE, 1};
    const size_t given = vp_get_numbers(filter, "size", size, 3);
    if (given < 2) size[1] = size[2] = size[0];
    *volume = vp_info_make(VP_F32, (int64_t)size[0], (int64_t)size[1], (int64_t)size[2]);
    volume->unit = VP_UNIT_MM;
    return vp_has(filter, "spacing") ? vp_get_spacing(filter, "spacing", volume) : VP_OK;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    vp_info volume;
    vp_status status = first_guess(filter, &volume);
    if (status == VP_OK) status = vp_ct_stack(filter, &volume, outline->info, &own->scan);
    if (status == VP_OK) status = vp_ct_volume(filter, &own->scan, &volume);
    if (status != VP_OK) return status;

    const size_t count = VP_PHANTOM_ENTRIES + (size_t)own->scan.count * RAY_ENTRIES;
    own->table = calloc(count, sizeof *own->table);
    if (!own->table) return vp_fail(VP_ERR_MEMORY, "no memory for the rays");
    vp_phantom_table(own->table);
    for (int64_t view = 0; view < own->scan.count; view++) {
        const vp_ct_rays rays = vp_ct_view_rays(&own->scan, view);
        memcpy(own->table + VP_PHANTOM_ENTRIES + view * RAY_ENTRIES, &rays, sizeof rays);
    }
    own->launch =
        (vp_launch){VP_LAUNCH(phantom_projections), .table = own->table, .table_count = count};
    for (int k = 0; k < 2; k++) own->launch.args[k] = (double)(outline->info->size[k] - 1) / 2;
    for (int axis = 0; axis < 3; axis++)
        own->launch.args[2 + axis] = 2 / ((double)volume.size[axis] * volume.spacing[axis]);
    outline->cost = 500;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const state *own = vp_filter_state(filter);
    return vp_run_point(job, &own->launch);
}

static void clear(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    vp_ct_scan_clear(&own->scan);
    free(own->table);
}

const vp_filter_class vp_phantom_projections_class = {
    VP_FILTER_CLASS,
    .name = "phantom_projections",
    .summary = "Exact projections of the phantom, as a CT scanner would measure them",
    .help = "Each pixel is the integral along the line through its centre, with the phantom's "
            "values in 1/mm. The phantom fills the volume that size and spacing describe, so fbp "
            "with the same settings gives what phantom does. With neither size nor detector, the "
            "volume is 256 voxels each way.",
    .example = "views=90",
    .parameters = parameters,
    .flags = VP_FILTER_SOURCE,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .changed = vp_ct_file_changed,
    .clear = clear,
};

vp_filter *vp_phantom_projections(vp_pipeline *pipeline, int64_t views)
{
    vp_filter *source = vp_builtin_new(pipeline, "phantom_projections");
    vp_set_number(source, "views", (double)views);
    return vp_filter_checked(source);
}
