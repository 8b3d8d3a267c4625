/* mean, blur and sharpen, which all start from the sum over a box. */
#include "Filters/Smoothing/bytes.h"
#include "Filters/Smoothing/weights.h"
#include "Filters/window.h"
#include "box.kernels.h"
#include "margin.kernels.h"

#include <string.h>
#include <voxpipe/kernel/border.h>
#include <voxpipe/opencl.h>

static const vp_parameter by_radius[] = {VP_RADIUS_PARAMETER, VP_BORDER_PARAMETERS, {0}};

static const vp_parameter by_width[] = {
    {"width", VP_PARAMETER_INTEGER, "3", "the box's side in pixels, an odd number",
     VP_PARAMETER_PER_AXIS, 1, 2 * VP_MAX_RADIUS + 1},
    VP_BORDER_PARAMETERS,
    VP_MARGIN_PARAMETER,
    {0},
};

static vp_status window_from_width(const vp_filter *filter, vp_outline *outline)
{
    double width[3];
    vp_status status = vp_get_axes(filter, "width", width);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        if (width[axis] > 0 && (int)width[axis] % 2 == 0)
            return vp_fail(
                VP_ERR_ARGUMENT,
                "width=%s is not allowed: give an odd number, so that the box has a centre",
                vp_get_text(filter, "width"));
        outline->radius[axis] = (int)width[axis] / 2;
    }
    return status;
}

static bool sharpens(const vp_filter *filter)
{
    return strcmp(vp_filter_kind(filter), "sharpen") == 0;
}

/* Whether vp_mean_of_bytes() can do it. */
static bool is_of_bytes(const vp_filter *filter, const int radius[3])
{
    const vp_info *input = vp_filter_input_info(filter, 0);
    vp_type cast = vp_filter_cast_type(filter);
    vp_border border = (vp_border)vp_get_number(filter, "border");
    return input->type == VP_U8 && input->components <= 4 &&
           (!cast || cast == VP_U8 || cast == VP_F32) && radius[0] <= VP_BYTES_MOST_RADIUS &&
           radius[1] <= VP_BYTES_MOST_RADIUS && radius[2] == 0 && border != VP_BORDER_CONSTANT &&
           border != VP_BORDER_WRAP && !sharpens(filter) && vp_get_number(filter, "margin") != 1;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_status status = vp_has(filter, "width") ? window_from_width(filter, outline)
                                               : vp_window_from_radius(filter, outline);
    const vp_weights *own = vp_filter_state(filter);
    outline->cost = 10;
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        if (outline->radius[axis] > 0)
            status = vp_weights_new(filter, outline, axis, outline->radius[axis]);
        /* Weights of 1 and one division keep sums of integers exact. */
        for (int k = 0; own->half[axis] && k <= own->radius[axis]; k++) own->half[axis][k] = 1;
    }
    if (is_of_bytes(filter, outline->radius) && vp_filter_cast_type(filter))
        outline->info->type = vp_filter_cast_type(filter);
    return status;
}

static vp_launch finishing(const vp_filter *filter, vp_launch launch)
{
    const vp_weights *own = vp_filter_state(filter);
    for (int axis = 0; axis < 3 && vp_get_number(filter, "margin") == 1; axis++)
        launch.integers[axis] = own->radius[axis];
    launch.integers[3] = sharpens(filter);
    launch.args[0] = vp_window_pixels(own->radius);
    return launch;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_weights *own = vp_filter_state(filter);
    if (!vp_job_is_opencl(job) && is_of_bytes(filter, own->radius))
        return vp_mean_of_bytes(job, filter, own->radius);
    vp_launch launch = finishing(filter, (vp_launch){VP_LAUNCH(box_mean)});
    if (sharpens(filter)) launch.kernel = &vp_kernel_box_sharpen;
    if (vp_get_number(filter, "margin") == 1) launch.kernel = &vp_kernel_box_within;
    return vp_run_separable(job, (const double *const *)own->half, NULL, &launch);
}

static vp_status generate_finish(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    const vp_launch launch = finishing(vp_filter_whole(part), (vp_launch){VP_LAUNCH(box_finish)});
    return vp_run_point(job, &launch);
}

static const vp_parameter unsmoothed[] = {{"sharp", VP_PARAMETER_INPUT}, {0}};

static const vp_filter_class finish_class = {
    VP_FILTER_CLASS,
    .name = "finish",
    .summary = "Sharpens, and clears the margin",
    .parameters = unsmoothed,
    .flags = VP_FILTER_POINT,
    .generate = generate_finish,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    if (is_of_bytes(filter, outline->radius)) return filter;
    vp_weights *own = vp_filter_state(filter);
    bool is_long[3];
    for (int axis = 0; axis < 3; axis++) is_long[axis] = vp_weights_are_long(filter, axis, 1);
    if (!is_long[0] && !is_long[1] && !is_long[2]) return filter;
    for (int axis = 0; axis < 3; axis++) {
        if (is_long[axis])
            vp_running_plain(&own->running[axis], vp_filter_real_type(filter), own->radius[axis]);
        for (int k = 0; !is_long[axis] && own->half[axis] && k <= own->radius[axis]; k++)
            own->half[axis][k] /= 2 * own->radius[axis] + 1;
    }
    vp_filter *last = vp_weights_parts(filter);
    if (!sharpens(filter) && vp_get_number(filter, "margin") != 1) return last;
    last = vp_part_new(filter, &finish_class, last);
    if (last && sharpens(filter)) vp_set_input(last, "sharp", vp_filter_input(filter, 0));
    return last;
}

#define BOX_FILTER                                                                                 \
    VP_FILTER_CLASS,                                                                               \
        .help =                                                                                    \
            "From a radius of about 13 pixels, the cost does not grow. " VP_WEIGHTS_NON_FINITE,    \
        .state_size = sizeof(vp_weights), .inform = inform, .generate = generate,                  \
        .clear = vp_weights_clear, .expand = expand

const vp_filter_class vp_mean_class = {
    BOX_FILTER,
    .name = "mean",
    .summary = "The mean over a box, given by its radius",
    .itk_name = "Mean",
    .parameters = by_radius,
};

const vp_filter_class vp_blur_class = {
    BOX_FILTER,
    .name = "blur",
    .summary = "The mean over a box, given by its width",
    .parameters = by_width,
};

const vp_filter_class vp_sharpen_class = {
    BOX_FILTER,
    .name = "sharpen",
    .summary = "Twice the input, less its blur",
    .parameters = by_width,
};

vp_filter *vp_mean(vp_filter *input, int radius)
{
    return vp_window_filter(input, "mean", "radius", radius);
}

vp_filter *vp_blur(vp_filter *input, int width)
{
    return vp_window_filter(input, "blur", "width", width);
}

vp_filter *vp_sharpen(vp_filter *input, int width)
{
    return vp_window_filter(input, "sharpen", "width", width);
}
