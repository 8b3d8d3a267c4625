/* The coefficients of the cubic B-spline that passes through an image, mirrored at its edges.
 *
 * The filter that undoes the spline's (1, 4, 1) / 6 has weights in proportion to (sqrt(3) - 2)^|k|.
 * They die away so fast that it can be cut short, which unlike the usual recursion keeps it local.
 */
#include "warp.h"

/* What is left out is under 3e-6 of the input's peak, and 5e-12. */
enum { FLOAT_RADIUS = 10, DOUBLE_RADIUS = 20 };

static const vp_parameter parameters[] = {VP_BORDER_PARAMETERS, {0}};

typedef struct state {
    double weights[DOUBLE_RADIUS + 1];
} state;

static vp_status inform(vp_filter *part, vp_outline *outline)
{
    double *weights = ((state *)vp_filter_state(part))->weights, sum = weights[0] = 1;
    int radius = vp_filter_cast_type(part) == VP_F64 ? DOUBLE_RADIUS : FLOAT_RADIUS;
    for (int k = 1; k <= radius; k++) sum += 2 * (weights[k] = weights[k - 1] * (sqrt(3) - 2));
    for (int k = 0; k <= radius; k++) weights[k] /= sum;
    for (int axis = 0; axis < 3; axis++) {
        outline->radius[axis] = outline->info->size[axis] > 1 ? radius : 0;
        outline->cost += 4 * outline->radius[axis];
    }
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    const int64_t *size = vp_filter_input_info(part, 0)->size;
    const double *own = ((const state *)vp_filter_state(part))->weights, *weights[3];
    for (int axis = 0; axis < 3; axis++) weights[axis] = size[axis] > 1 ? own : NULL;
    return vp_run_separable(job, weights, NULL, NULL);
}

static const vp_filter_class spline_class = {
    VP_FILTER_CLASS,
    .name = "spline_coefficients",
    .summary = "The coefficients of the cubic B-spline through the image",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_spline_part(vp_filter *whole, vp_filter *input)
{
    vp_filter *part = vp_part_real(vp_part_new(whole, &spline_class, input));
    vp_set(part, "border", "mirror");
    return part;
}
