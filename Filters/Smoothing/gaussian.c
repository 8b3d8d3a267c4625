/* Gaussian smoothing and its derivatives. */
#include "Core/builtin.h"
#include "Filters/Smoothing/weights.h"

#include <float.h>

static const vp_parameter parameters[] = {
    {"sigma", VP_PARAMETER_LENGTH, NULL, "the standard deviation; 0 leaves an axis alone",
     VP_PARAMETER_REQUIRED, 0, DBL_MAX},
    {"order", VP_PARAMETER_INTEGER, "0", "which derivative to take along each axis",
     VP_PARAMETER_PER_AXIS, 0, 3},
    {"truncate", VP_PARAMETER_NUMBER, "4", "where the kernel ends, in sigmas",
     VP_PARAMETER_ABOVE_MIN, 0, 100},
    VP_BORDER_PARAMETERS,
    {0},
};

static double bell(int k, double sigma)
{
    return exp(-0.5 * (k / sigma) * (k / sigma));
}

static void fill_weights(double *weights, int radius, double sigma, int order, double spacing)
{
    double area = 0, sum = 0;
    for (int k = 0; k <= radius; k++) area += (k ? 2 : 1) * bell(k, sigma);
    for (int k = 0; k <= radius; k++) {
        double u = k / sigma, hermite[] = {1, u, u * u - 1, u * (u * u - 3)};
        weights[k] = hermite[order] * bell(k, sigma) / area / pow(sigma * spacing, order);
        sum += (k ? 2 : 1) * weights[k];
    }
    /* Cut short and sampled, the second derivative would not be 0 on a flat image. */
    for (int k = 0; k <= radius && order == 2; k++) weights[k] -= sum * bell(k, sigma) / area;
}

/* A narrow bell has too few samples to give a derivative its true size. */
static void check_gain(const vp_filter *filter, int axis, double sigma, int order, double spacing)
{
    const vp_weights *own = vp_filter_state(filter);
    double gain = 0;
    for (int k = 1; k <= own->radius[axis]; k++)
        gain += 2 * own->half[axis][k] * pow(k * spacing, order) / tgamma(order + 1);
    if (sigma < 1 && fabs(gain - 1) > 0.05)
        vp_warn(filter,
                "sigma is %.2g pixel along %c, where the derivative comes out %.2g times its true "
                "size; give at least 1px there, or smooth first and use gradient or laplacian",
                sigma, "xyz"[axis], gain);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_weights *own = vp_filter_state(filter);
    double sigma[3], order[3];
    vp_status status = vp_get_sigma(filter, "sigma", sigma);
    if (status == VP_OK) status = vp_get_axes(filter, "order", order);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        double radius = floor(vp_get_number(filter, "truncate") * sigma[axis] + 0.5);
        if (radius == 0 && order[axis] > 0)
            return vp_fail(VP_ERR_ARGUMENT,
                           "sigma is %g pixel along %c, too little for a derivative", sigma[axis],
                           "xyz"[axis]);
        if (radius == 0) continue;
        status = vp_weights_new(filter, outline, axis, radius);
        if (status != VP_OK) break;
        fill_weights(own->half[axis], (int)radius, sigma[axis], (int)order[axis],
                     outline->info->spacing[axis]);
        own->odd[axis] = (int)order[axis] % 2 == 1;
        if (order[axis] > 0)
            check_gain(filter, axis, sigma[axis], (int)order[axis], outline->info->spacing[axis]);
    }
    double listed[3] = {0};
    for (int axis = 0; axis < 3 && vp_get_numbers(filter, "order", listed, 3) > 1; axis++)
        if (listed[axis] > 0 && outline->info->size[axis] == 1)
            vp_warn(filter, "no derivative is taken along %c, which has one pixel", "xyz"[axis]);
    return status;
}

const vp_filter_class vp_gaussian_class = {
    VP_FILTER_CLASS,
    .name = "gaussian",
    .summary = "Smooths with a Gaussian, or takes its derivative",
    .example = "sigma=2px",
    .help = "As SciPy's ndimage.gaussian_filter. Derivatives are per unit of length, and are 0 on "
            "a flat image. As SciPy's, they are too small or large where sigma is well under a "
            "pixel, and then there is a warning. From a sigma of about 12 pixels, the cost hardly "
            "grows. " VP_WEIGHTS_NON_FINITE,
    .parameters = parameters,
    .state_size = sizeof(vp_weights),
    .inform = inform,
    .generate = vp_weights_generate,
    .clear = vp_weights_clear,
    .expand = vp_weights_expand,
};

vp_filter *vp_gaussian(vp_filter *input, double sigma)
{
    vp_filter *filter = vp_builtin_after(input, "gaussian");
    vp_set_number(filter, "sigma", sigma);
    return vp_filter_checked(filter);
}
