/* Filtered backprojection, from the parts of ramp_filter and backproject. */
#include "Core/builtin.h"
#include "Core/vector.h"
#include "Filters/hypot.h"
#include "backproject.h"
#include "ramp.h"

#include <stdatomic.h>

typedef struct state {
    vp_ramp_whole ramp; /* first, for the parts and the shared hooks */
    int64_t margin;     /* as in ramp.h */
    atomic_bool has_warned;
} state;

/* ---- The axis that was found, as a column of the filtered stack ---- */

static vp_status generate_axis(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_filter *whole = vp_filter_whole(filter);
    state *own = vp_filter_state(whole);
    double center = 0;
    vp_view out;
    vp_status status = vp_ct_read_axis(job, 0, &center);
    if (status == VP_OK) status = vp_job_output(job, &out);
    if (status != VP_OK) return status;
    *(double *)out.data = center + (double)vp_ramp_start(&own->ramp.scan, center, own->margin);
    if (!atomic_exchange(&own->has_warned, true))
        vp_ct_warn_of_offset(whole, &own->ramp.scan, center);
    return VP_OK;
}

static const vp_filter_class axis_class = {
    VP_FILTER_CLASS,
    .name = "moved_axis",
    .summary = "Adds the margin to the axis's column",
    .flags = VP_FILTER_HOST,
    .generate = generate_axis,
};

/* ---- The whole ---- */

static const vp_parameter parameters[] = {VP_CT_SCAN_PARAMETERS,
                                          VP_CT_VOLUME_PARAMETERS,
                                          VP_RAMP_WINDOW_PARAMETER,
                                          VP_BACKPROJECT_PARAMETERS,
                                          {0}};

static int64_t margin_for(const vp_filter *filter, const vp_ct_scan *scan, const vp_ct_orbit *orbit,
                          const vp_info *volume)
{
    if (!scan->center_is_auto)
        return orbit->sharing == VP_CT_SHARE_OFFSET ? vp_ramp_tail(scan, orbit->center[0]) : 0;
    if (!orbit->goes_round) return 0;
    /* Enough for any offset that gets no warning. */
    if (!vp_has(filter, "size")) return scan->columns / 4;
    /* Enough for the volume's corners, with the axis at the very edge. */
    double reach = vp_hypot(volume->origin[0], volume->origin[1]);
    if (scan->is_cone) reach *= scan->sdd / sqrt(fmax(0, scan->sod * scan->sod - reach * reach));
    return (int64_t)fmin(ceil(reach / vp_norm(scan->views->column)) + 1, (double)scan->columns);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    vp_info *info = outline->info;
    const vp_info stack = vp_ct_input_stack(filter);
    vp_status status = vp_ct_scan_read(filter, &stack, &own->ramp.scan);
    if (status == VP_OK) status = vp_ct_volume(filter, &own->ramp.scan, info);
    if (status == VP_OK) status = vp_ct_orbit_make(&own->ramp.scan, &own->ramp.orbit);
    if (status == VP_OK) {
        vp_ct_warn_of_input(filter);
        vp_ramp_warn(filter, &own->ramp.scan, &own->ramp.orbit);
        own->margin = margin_for(filter, &own->ramp.scan, &own->ramp.orbit, info);
    }
    if (vp_get_number(filter, "precision") == 1) info->type = VP_F16;
    return status;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    const state *own = vp_filter_state(filter);
    const vp_ct_scan *scan = &own->ramp.scan;
    vp_filter *stack = vp_ct_part_stack(filter), *axis = NULL;
    if (scan->center_is_auto && !(axis = vp_ct_part_center(filter, stack))) return NULL;
    stack = vp_ramp_part_weights(filter, stack, axis, VP_F32);
    const bool levels = scan->tilt != 0 && scan->rows > 1 && scan->columns > 1;
    if (levels) stack = vp_part_new(filter, &vp_level_detector_class, stack);
    if (levels && axis) vp_set_input(stack, "axis", axis);
    vp_filter *filtered =
        vp_part_inherit(vp_part_new(filter, &vp_ramp_rows_class, stack), "window");
    vp_set_number(filtered, "margin", (double)own->margin);
    if (axis && own->margin > 0) vp_set_input(filtered, "axis", axis);

    vp_filter *last = vp_part_new(filter, &vp_backproject_part_class, filtered);
    vp_part_inherit(last, VP_CT_SCAN_NAMES " " VP_BACKPROJECT_NAMES);
    if (levels) vp_set_number(last, "tilt", 0);
    const int64_t *size = outline->info->size;
    vp_set_numbers(last, "size", (double[]){(double)size[0], (double)size[1], (double)size[2]}, 3);
    vp_set_numbers(last, "spacing", outline->info->spacing, 3);
    if (axis)
        vp_set_input(last, "axis", own->margin > 0 ? vp_part_new(filter, &axis_class, axis) : axis);
    else if (scan->angles)
        vp_set_number(last, "center",
                      scan->center + (double)vp_ramp_start(scan, scan->center, own->margin));
    return last;
}

const vp_filter_class vp_fbp_class = {
    VP_FILTER_CLASS,
    .name = "fbp",
    .summary = "Reconstructs a CT scan by filtered backprojection (FDK for a cone), in 1/mm",
    .help = "The input holds attenuation, as a stack of column, row and view; a 2D image is a "
            "sinogram of column and view. Short scans, offset detectors and uneven or repeated "
            "angles are weighted as they need. Values that are not finite are replaced as in "
            "ramp_filter. With center=auto it publishes `center` and `confidence`.",
    .result = "an f32 image, or f64 if the input is, or f16 with precision=half",
    .parameters = parameters,
    .tolerance = 1e-2, /* backproject's, for hardware interpolation */
    .state_size = sizeof(state),
    .inform = inform,
    .changed = vp_ct_file_changed,
    .clear = vp_ramp_clear,
    .expand = expand,
};

vp_filter *vp_fbp(vp_filter *input)
{
    return vp_filter_checked(vp_builtin_after(input, "fbp"));
}
