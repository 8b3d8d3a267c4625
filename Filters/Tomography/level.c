/* Resamples the weighted projections of a tilted detector onto an upright one, since the ramp has
 * to run square to the axis. */
#include "Core/vector.h"
#include "level.kernels.h"
#include "ramp.h"

static vp_launch launch_for(const vp_ct_scan *scan, double center)
{
    const double aspect = vp_norm(scan->views->row) / vp_norm(scan->views->column);
    const double sine = sin(scan->tilt), cosine = cos(scan->tilt);
    /* The weights were for a ramp along the tilted rows, whose level step is shorter. */
    return (vp_launch){
        VP_LAUNCH(level_detector),
        {center, scan->center_row, cosine - 1, sine * aspect, -sine / aspect, cosine}};
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_ct_scan *scan = vp_ramp_scan(filter);
    const vp_launch launch = launch_for(scan, scan->center_is_auto ? 0 : scan->center);
    const double *args = launch.args, sizes[2] = {(double)scan->columns, (double)scan->rows};
    double far[2];
    for (int k = 0; k < 2; k++) far[k] = fmax(args[k], sizes[k] - 1 - args[k]);
    for (int k = 0; k < 2; k++) {
        const double shift = far[k] * fabs(args[2]) + far[1 - k] * fabs(args[3 + k]);
        outline->radius[k] = (int)fmin(ceil(shift), fmin(sizes[k], VP_MAX_RADIUS)) + 2;
    }
    outline->cost = 150;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_ct_scan *scan = vp_ramp_scan(filter);
    double center = scan->center;
    const vp_status status = scan->center_is_auto ? vp_ct_read_axis(job, 1, &center) : VP_OK;
    const vp_launch launch = launch_for(scan, center);
    return status != VP_OK ? status : vp_run_stencil(job, &launch);
}

static const vp_parameter parameters[] = {VP_CT_AXIS_PARAMETER, {0}};

const vp_filter_class vp_level_detector_class = {
    VP_FILTER_CLASS,
    .name = "level_detector",
    .summary = "Takes the tilt out of projections",
    .parameters = parameters,
    .inform = inform,
    .generate = generate,
};
