/* The modified Shepp-Logan head phantom. */
#include "Filters/Source/phantom.h"

#include "Filters/Source/grid.h"
#include "phantom.kernels.h"

enum { ELLIPSOIDS = 10, ENTRIES = VP_PHANTOM_ENTRIES / ELLIPSOIDS };

/* Shepp and Logan's ellipses with Toft's contrasts. In 3D all are centred on the plane z = 0, so
 * the middle slice is the 2D phantom. */
static const struct {
    double tenths, x, y, half_axes[3], degrees;
} ellipsoids[ELLIPSOIDS] = {
    {10, 0, 0, {0.69, 0.92, 0.81}, 0},       {-8, 0, -0.0184, {0.6624, 0.874, 0.78}, 0},
    {-2, 0.22, 0, {0.11, 0.31, 0.22}, -18},  {-2, -0.22, 0, {0.16, 0.41, 0.28}, 18},
    {1, 0, 0.35, {0.21, 0.25, 0.41}, 0},     {1, 0, 0.1, {0.046, 0.046, 0.05}, 0},
    {1, 0, -0.1, {0.046, 0.046, 0.05}, 0},   {1, -0.08, -0.605, {0.046, 0.023, 0.05}, 0},
    {1, 0, -0.606, {0.023, 0.023, 0.02}, 0}, {1, 0.06, -0.605, {0.023, 0.046, 0.02}, 0},
};

void vp_phantom_table(double *table)
{
    for (int e = 0; e < ELLIPSOIDS; e++) {
        double *entry = table + (ptrdiff_t)e * ENTRIES, turn = ellipsoids[e].degrees * M_PI / 180;
        entry[0] = ellipsoids[e].tenths;
        entry[1] = ellipsoids[e].x;
        entry[2] = ellipsoids[e].y;
        for (int axis = 0; axis < 3; axis++) entry[3 + axis] = 1 / ellipsoids[e].half_axes[axis];
        entry[6] = cos(turn);
        entry[7] = sin(turn);
    }
}

static const vp_parameter parameters[] = {VP_SIZE_PARAMETER, VP_SPACING_PARAMETER, {0}};

typedef struct state {
    vp_launch launch;
    double table[VP_PHANTOM_ENTRIES];
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_info *info = outline->info;
    vp_status status = vp_grid_inform(filter, info);
    state *own = vp_filter_state(filter);
    own->launch =
        (vp_launch){VP_LAUNCH(phantom), .table = own->table, .table_count = VP_PHANTOM_ENTRIES};
    for (int axis = 0; axis < 3; axis++) {
        own->launch.args[axis] = (double)(info->size[axis] - 1) / 2;
        own->launch.args[3 + axis] = 2 / (double)info->size[axis];
        info->origin[axis] = 0 - own->launch.args[axis] * info->spacing[axis];
    }
    vp_phantom_table(own->table);
    outline->cost = 150;
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const state *own = vp_filter_state(filter);
    return vp_run_point(job, &own->launch);
}

const vp_filter_class vp_phantom_class = {
    VP_FILTER_CLASS,
    .name = "phantom",
    .summary = "The modified Shepp-Logan head phantom, in 2D or 3D",
    .help = "It fills the image, is centred on the origin, and has values from 0 to 1. Each pixel "
            "is the value at its centre. The three small spots lie towards the first row.",
    .parameters = parameters,
    .flags = VP_FILTER_SOURCE,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_phantom(vp_pipeline *pipeline, int64_t x, int64_t y, int64_t z)
{
    return vp_filter_checked(vp_grid_source(pipeline, "phantom", x, y, z));
}
