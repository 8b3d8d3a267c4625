/* ramp_filter: weights for each pixel, and then a convolution of each row. */
#include "ramp.h"

#include "Core/builtin.h"
#include "Core/error.h"
#include "ramp_weights.kernels.h"

#include <inttypes.h>
#include <stdlib.h>

/* ---- The weights ---- */

static vp_status inform_weights(vp_filter *filter, vp_outline *outline)
{
    const vp_ct_scan *scan = vp_ramp_scan(filter);
    outline->radius[0] = scan->columns > 1;
    outline->cost = 80;
    return VP_OK;
}

/* All the rays of a view have one direction. */
static vp_status weigh_parallel(vp_job *job, const vp_ct_scan *scan, const vp_ct_orbit *orbit)
{
    double *weights = malloc((size_t)scan->count * sizeof *weights);
    if (!weights) return vp_fail_memory();
    for (int64_t view = 0; view < scan->count; view++) {
        const vp_ct_stop *stop = &orbit->stops[view];
        const double ahead = fmax(stop->ahead[0], 1e-9);
        weights[view] = stop->weight * ahead / sqrt(ahead * ahead + stop->up[0] * stop->up[0]);
    }
    const vp_status status =
        vp_run_stencil(job, &(vp_launch){VP_LAUNCH(view_weights), .table = weights,
                                         .table_count = (size_t)scan->count});
    free(weights);
    return status;
}

static vp_status weigh(vp_job *job, const vp_ct_scan *scan, const vp_ct_orbit *orbit)
{
    if (orbit->sharing == VP_CT_SHARE_BY_VIEW && !scan->is_cone)
        return weigh_parallel(job, scan, orbit);
    _Static_assert(sizeof(vp_ct_stop) == 11 * sizeof(double), "the kernel reads a stop as a row");
    vp_launch launch = {VP_LAUNCH(ramp_weights),
                        {(double)(scan->columns - 1) / 2, (double)(scan->rows - 1) / 2,
                         scan->is_cone, orbit->sharing == VP_CT_SHARE_SHORT, orbit->arc},
                        .table = (const double *)orbit->stops,
                        .table_count = 11 * (size_t)scan->count};
    if (orbit->sharing == VP_CT_SHARE_BY_VIEW) launch.kernel = &vp_kernel_cosine_weights;
    if (orbit->sharing == VP_CT_SHARE_OFFSET) {
        /* The fade is no wider than the offset calls for, so that elsewhere both measurements of a
         * line count alike, which gives the least noise. */
        const double least_fade = 1e-3 * fabs(orbit->most - orbit->least) / (double)scan->columns;
        const double overlap = fmax(fmin(-orbit->least, orbit->most), fmax(least_fade, 1e-18));
        const double excess = orbit->least + orbit->most;
        launch.args[5] = 1;
        launch.args[7] =
            copysign(1 / fmin(fmax(fabs(excess), 1e-3 * overlap), 2 * overlap), excess);
        launch.args[6] = overlap * fabs(launch.args[7]);
    }
    return vp_run_stencil(job, &launch);
}

static vp_status generate_weights(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_ramp_whole *whole = vp_filter_state(vp_filter_whole(filter));
    const vp_ct_scan *scan = &whole->scan;
    if (!scan->center_is_auto) return weigh(job, scan, &whole->orbit);
    double center = 0;
    vp_ct_scan moved = {0};
    vp_ct_orbit orbit = {0};
    vp_status status = vp_ct_read_axis(job, 1, &center);
    if (status == VP_OK) status = vp_ct_scan_centered(scan, center, &moved);
    if (status == VP_OK) status = vp_ct_orbit_make(&moved, &orbit);
    if (status == VP_OK) status = weigh(job, &moved, &orbit);
    free(orbit.stops);
    vp_ct_scan_clear(&moved);
    return status;
}

static const vp_parameter weights_parameters[] = {VP_CT_AXIS_PARAMETER, {0}};

static const vp_filter_class weights_class = {
    VP_FILTER_CLASS,
    .name = "ramp_weights",
    .summary = "Weights each pixel of a scan for filtered backprojection",
    .parameters = weights_parameters,
    .inform = inform_weights,
    .generate = generate_weights,
};

/* ---- The whole ---- */

void vp_ramp_clear(vp_filter *filter)
{
    free(((vp_ramp_whole *)vp_filter_state(filter))->orbit.stops);
    vp_ct_clear_state(filter);
}

vp_filter *vp_ramp_part_weights(vp_filter *whole, vp_filter *stack, vp_filter *axis, vp_type type)
{
    vp_filter *weights = vp_part_new(whole, &weights_class, stack);
    vp_set(weights, "type", vp_type_name(type));
    if (axis) vp_set_input(weights, "axis", axis);
    return weights;
}

void vp_ramp_warn(const vp_filter *filter, const vp_ct_scan *scan, const vp_ct_orbit *orbit)
{
    if (!orbit->is_circle) {
        vp_warn(filter, "the views do not lie on a circle round the origin, with the detector's "
                        "rows along it, so the values are only rough; cgls and sirt take any scan");
        return;
    }
    if (orbit->center[0] < -0.5 || orbit->center[0] > (double)scan->columns - 0.5) {
        vp_warn(filter, "the axis is at column %g, which is not among the detector's %" PRId64,
                orbit->center[0], scan->columns);
        return;
    }
    const double fan = scan->is_cone ? 2 * atan(fmax(0, fmin(-orbit->least, orbit->most))) : 0;
    const double covered = orbit->arc * 180 / M_PI, needed = 180 + fan * 180 / M_PI;
    /* The least arcs have had a warning about radians. */
    if (covered > 15 && covered < needed - 1)
        vp_warn(filter, "the views cover %.4g degrees, but true values everywhere need %.4g",
                covered, needed);
}

static const vp_parameter parameters[] = {VP_RAMP_WINDOW_PARAMETER, VP_CT_SCAN_PARAMETERS, {0}};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_ramp_whole *own = vp_filter_state(filter);
    vp_ct_warn_of_sinogram(filter);
    vp_status status = vp_ct_scan_read(filter, outline->info, &own->scan);
    if (status == VP_OK) status = vp_ct_orbit_make(&own->scan, &own->orbit);
    if (status == VP_OK) vp_ramp_warn(filter, &own->scan, &own->orbit);
    return status;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    const vp_ct_scan *scan = vp_filter_state(filter);
    vp_filter *stack = vp_filter_input(filter, 0), *axis = NULL;
    if (scan->center_is_auto && !(axis = vp_ct_part_center(filter, stack))) return NULL;
    vp_filter *weighted = vp_ramp_part_weights(filter, stack, axis, vp_filter_real_type(filter));
    return vp_part_inherit(vp_part_new(filter, &vp_ramp_rows_class, weighted), "window");
}

const vp_filter_class vp_ramp_filter_class = {
    VP_FILTER_CLASS,
    .name = "ramp_filter",
    .summary = "Weights and filters projections, so that backproject gives values in 1/mm",
    .help =
        "It applies the cosine, short-scan and offset-detector weights and the angle that each "
        "view stands for, and then convolves each row with the band-limited ramp. A value that "
        "is not finite, or is beyond 1e20, is replaced by the mean of the good ones to its left "
        "and right, or by 0. For an offset or tilted detector use fbp, which keeps what the "
        "ramp spreads past the short side, and runs it square to the axis.",
    .parameters = parameters,
    .tolerance = 1e-5,
    .state_size = sizeof(vp_ramp_whole),
    .inform = inform,
    .changed = vp_ct_file_changed,
    .clear = vp_ramp_clear,
    .expand = expand,
};

vp_filter *vp_ramp_filter(vp_filter *input)
{
    return vp_filter_checked(vp_builtin_after(input, "ramp_filter"));
}
