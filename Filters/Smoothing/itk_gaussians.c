/* ITK's two Gaussians, which each differ a little from the sampled one. */
#include "Core/builtin.h"
#include "Filters/Smoothing/weights.h"

#include <float.h>

static const vp_parameter parameters[] = {
    {"sigma", VP_PARAMETER_LENGTH, NULL, "the standard deviation; 0 leaves an axis alone",
     VP_PARAMETER_REQUIRED, 0, DBL_MAX},
    VP_BORDER_PARAMETERS,
    {0},
};

static void normalise(double *half, int radius)
{
    double sum = half[0];
    for (int k = 1; k <= radius; k++) sum += 2 * half[k];
    for (int k = 0; k <= radius; k++) half[k] /= sum;
}

/* Lindeberg's kernel exp(-t) I_k(t) for the variance t, from the ratios of successive Bessel
 * functions. It ends once it holds 99% of the whole. */
static vp_status inform_discrete(vp_filter *filter, vp_outline *outline)
{
    vp_weights *own = vp_filter_state(filter);
    double sigma[3];
    vp_status status = vp_get_sigma(filter, "sigma", sigma);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        double variance = sigma[axis] * sigma[axis], ratio = 0;
        if (variance == 0) continue;
        status = vp_weights_new(filter, outline, axis, ceil(9 * sigma[axis]) + 16);
        if (status != VP_OK) break;
        double *half = own->half[axis];
        for (int k = own->radius[axis]; k > 0; k--)
            half[k] = ratio = 1 / (2 * k / variance + ratio);
        half[0] = 1;
        for (int k = 1; k <= own->radius[axis]; k++) half[k] *= half[k - 1];
        normalise(half, own->radius[axis]);
        int radius = 1;
        double sum = half[0] + 2 * half[1];
        while (sum < 0.99) sum += 2 * half[++radius];
        normalise(half, radius);
        outline->cost -= 4.0 * (own->radius[axis] - radius);
        own->radius[axis] = outline->radius[axis] = radius;
    }
    return status;
}

/* Deriche's two damped waves, with Farneback and Westin's constants, at distances in sigmas. */
static const vp_wave deriche[] = {{1.3530 - 1.8151 * I, -1.3932 + 0.6681 * I},
                                  {-0.3531 - 0.0902 * I, -1.3732 + 2.0787 * I}};
/* What lies beyond this many sigmas weighs under 3e-5 in all. */
static const double RECURSIVE_REACH = 7.5;

static double response(double distance)
{
    return creal(deriche[0].factor * cexp(deriche[0].rate * distance) +
                 deriche[1].factor * cexp(deriche[1].rate * distance));
}

static vp_status inform_recursive(vp_filter *filter, vp_outline *outline)
{
    vp_weights *own = vp_filter_state(filter);
    double sigma[3];
    vp_status status = vp_get_sigma(filter, "sigma", sigma);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        if (sigma[axis] < 1e-3) continue;
        status = vp_weights_new(filter, outline, axis, ceil(RECURSIVE_REACH * sigma[axis]));
        if (status != VP_OK) break;
        for (int k = 0; k <= own->radius[axis]; k++) own->half[axis][k] = response(k / sigma[axis]);
        normalise(own->half[axis], own->radius[axis]);
    }
    return status;
}

/* One window reaches back from the pixel itself, and one on from the next. */
static vp_filter *expand_recursive(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_weights *own = vp_filter_state(filter);
    vp_type work = vp_filter_real_type(filter);
    double sigma[3];
    vp_status status = vp_get_axes(filter, "sigma", sigma);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        if (!vp_weights_are_long(filter, axis, 2 * VP_TERM_GROUP)) continue;
        int radius = own->radius[axis];
        double scale = own->half[axis][0] / response(0);
        vp_wave back[2], on[2];
        for (int k = 0; k < 2; k++) {
            double complex rate = deriche[k].rate / sigma[axis];
            back[k] = (vp_wave){scale * deriche[k].factor * cexp(rate * radius), -rate};
            on[k] = (vp_wave){scale * deriche[k].factor * cexp(rate), rate};
        }
        status = vp_running_add(&own->running[axis], work, -radius, radius + 1, back, 2);
        if (status == VP_OK) status = vp_running_add(&own->running[axis], work, 1, radius, on, 2);
    }
    return status == VP_OK ? vp_weights_parts(filter) : NULL;
}

#define ITK_GAUSSIAN                                                                               \
    VP_FILTER_CLASS, .example = "sigma=2px", .parameters = parameters,                             \
                     .state_size = sizeof(vp_weights), .generate = vp_weights_generate,            \
                     .clear = vp_weights_clear

const vp_filter_class vp_discrete_gaussian_class = {
    ITK_GAUSSIAN,
    .name = "discrete_gaussian",
    .summary = "Smooths with the discrete analogue of a Gaussian",
    .help = "The kernel is made of Bessel functions, and ends where it holds 99% of the "
            "whole. " VP_WEIGHTS_NON_FINITE,
    .itk_name = "DiscreteGaussian",
    .itk_difference = "It takes sigma, where ITK takes the variance, and does not cut the kernel "
                      "at 32 pixels. ITK's Bessel functions lose accuracy from a sigma of about 6 "
                      "pixels and overflow from 27; these do not.",
    .inform = inform_discrete,
    .expand = vp_weights_expand,
};

const vp_filter_class vp_recursive_gaussian_class = {
    ITK_GAUSSIAN,
    .name = "recursive_gaussian",
    .summary = "Smooths as Deriche's recursive approximation of a Gaussian does",
    .help = "It is for matching ITK's results; gaussian is closer to a true one, and "
            "quicker. " VP_WEIGHTS_NON_FINITE,
    .itk_name = "SmoothingRecursiveGaussian",
    .itk_difference = "The response ends at 7.5 sigmas, which changes a result by under 1e-4 of "
                      "the input's peak. So it streams, and a NaN does not fill the image. An axis "
                      "may be shorter than 4 pixels.",
    .inform = inform_recursive,
    .expand = expand_recursive,
};

vp_filter *vp_discrete_gaussian(vp_filter *input, double sigma)
{
    vp_filter *filter = vp_builtin_after(input, "discrete_gaussian");
    vp_set_number(filter, "sigma", sigma);
    return vp_filter_checked(filter);
}

vp_filter *vp_recursive_gaussian(vp_filter *input, double sigma)
{
    vp_filter *filter = vp_builtin_after(input, "recursive_gaussian");
    vp_set_number(filter, "sigma", sigma);
    return vp_filter_checked(filter);
}
