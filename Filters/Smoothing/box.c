/* mean, blur and sharpen, which all start from the sum over a box. */
#include "Filters/window.h"
#include "box.kernels.h"

#include <stdlib.h>

static const vp_parameter by_radius[] = {VP_RADIUS_PARAMETER, VP_BORDER_PARAMETERS, {0}};

static const vp_parameter by_width[] = {
    {"width", VP_PARAMETER_INTEGER, "3", "the box's side in pixels, an odd number",
     VP_PARAMETER_PER_AXIS, 1, 2 * VP_MAX_RADIUS + 1},
    VP_BORDER_PARAMETERS,
    VP_MARGIN_PARAMETER,
    {0},
};

typedef struct state {
    int radius[3];
    double *ones; /* weights of 1 and one division keep sums of integers exact */
} state;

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

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_status status = vp_has(filter, "width") ? window_from_width(filter, outline)
                                               : vp_window_from_radius(filter, outline);
    if (status != VP_OK) return status;
    state *own = vp_filter_state(filter);
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count += (size_t)(own->radius[axis] = outline->radius[axis]);
    own->ones = malloc(count * sizeof *own->ones);
    if (!own->ones) return vp_fail(VP_ERR_MEMORY, "out of memory");
    for (size_t k = 0; k < count; k++) own->ones[k] = 1;
    outline->cost = 10 + 4 * (double)count;
    return VP_OK;
}

static vp_status run_box(vp_job *job, const vp_filter *filter, vp_launch launch)
{
    const state *own = vp_filter_state(filter);
    const double *weights[3];
    for (int axis = 0; axis < 3; axis++) {
        weights[axis] = own->radius[axis] > 0 ? own->ones : NULL;
        launch.integers[axis] = vp_get_number(filter, "margin") == 1 ? own->radius[axis] : 0;
    }
    launch.args[0] = vp_window_pixels(own->radius);
    return vp_run_separable(job, weights, NULL, &launch);
}

static vp_status smooth(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return run_box(job, filter, (vp_launch){VP_LAUNCH(box_mean)});
}

static vp_status sharpen(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return run_box(job, filter, (vp_launch){VP_LAUNCH(box_sharpen)});
}

static void clear(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    free(own->ones);
}

#define BOX_FILTER VP_FILTER_CLASS, .state_size = sizeof(state), .inform = inform, .clear = clear

const vp_filter_class vp_mean_class = {
    BOX_FILTER,
    .name = "mean",
    .summary = "The mean over a box, given by its radius",
    .itk_name = "Mean",
    .parameters = by_radius,
    .generate = smooth,
};

const vp_filter_class vp_blur_class = {
    BOX_FILTER,
    .name = "blur",
    .summary = "The mean over a box, given by its width",
    .parameters = by_width,
    .generate = smooth,
};

const vp_filter_class vp_sharpen_class = {
    BOX_FILTER,
    .name = "sharpen",
    .summary = "Twice the input, less its blur",
    .parameters = by_width,
    .generate = sharpen,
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
