/* unsharp, gaussian_laplace and dog, which are made of Gaussians. The arithmetic that joins two
 * images fuses with the Gaussian before it, so each Gaussian is one pass over memory. */
#include "Core/builtin.h"
#include "Core/text.h"
#include "weighted_sum.kernels.h"

#include <float.h>
#include <stdio.h>

#define SIGMA(name, help)                                                                          \
    {                                                                                              \
        name, VP_PARAMETER_LENGTH, NULL, help, VP_PARAMETER_REQUIRED, 0, DBL_MAX                   \
    }
#define KERNEL_PARAMETERS                                                                          \
    {"truncate",                                                                                   \
     VP_PARAMETER_NUMBER,                                                                          \
     "4",                                                                                          \
     "where a kernel ends, in sigmas",                                                             \
     VP_PARAMETER_ABOVE_MIN,                                                                       \
     0,                                                                                            \
     100},                                                                                         \
        VP_BORDER_PARAMETERS

static const vp_parameter unsharp_parameters[] = {
    SIGMA("sigma", "the standard deviation of the blur; 0 leaves an axis alone"),
    {"amount", VP_PARAMETER_NUMBER, "0.5", "how much of the detail to add"},
    KERNEL_PARAMETERS,
    {0},
};

static const vp_parameter laplace_parameters[] = {
    SIGMA("sigma", "the standard deviation; 0 leaves an axis out"),
    KERNEL_PARAMETERS,
    {0},
};

static const vp_parameter dog_parameters[] = {
    SIGMA("sigma", "the standard deviation of the first Gaussian"),
    SIGMA("sigma2", "that of the one which is subtracted"),
    KERNEL_PARAMETERS,
    {0},
};

/* In pixels, so that a doubtful length gets one warning, and under its own name. */
typedef struct state {
    double sigma[3], sigma2[3];
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    state *own = vp_filter_state(filter);
    vp_status status = vp_get_sigma(filter, "sigma", own->sigma);
    if (status != VP_OK || !vp_has(filter, "sigma2")) return status;
    return vp_get_sigma(filter, "sigma2", own->sigma2);
}

static vp_filter *add_gaussian(vp_filter *filter, const double sigma[3])
{
    char text[3 * sizeof(vp_short_text) + 2];
    snprintf(text, sizeof text, "%s,%s,%spx", vp_number_text(sigma[0]).text,
             vp_number_text(sigma[1]).text, vp_number_text(sigma[2]).text);
    vp_filter *part = vp_builtin_after(vp_filter_input(filter, 0), "gaussian");
    vp_set(part, "sigma", text);
    return vp_part_real(vp_part_inherit(part, "truncate border border_value"));
}

static vp_status generate_sum(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    vp_launch launch = {VP_LAUNCH(weighted_sum), .args = {vp_get_number(part, "weight"),
                                                          vp_get_number(part, "other_weight")}};
    return vp_run_point(job, &launch);
}

static const vp_parameter sum_parameters[] = {
    {"other", VP_PARAMETER_INPUT, NULL, "the image to add", VP_PARAMETER_REQUIRED},
    {"weight", VP_PARAMETER_NUMBER, "1", "the input's factor"},
    {"other_weight", VP_PARAMETER_NUMBER, "1", "the other image's"},
    {0},
};

/* With one kernel for all three filters, they share their OpenCL programs. */
static const vp_filter_class sum_class = {
    VP_FILTER_CLASS,
    .name = "weighted_sum",
    .summary = "The sum of two images, each times a factor",
    .parameters = sum_parameters,
    .flags = VP_FILTER_POINT,
    .generate = generate_sum,
};

static vp_filter *add_sum(vp_filter *filter, double weight, vp_filter *gaussian,
                          double other_weight, vp_filter *other)
{
    vp_filter *sum = other ? vp_part_new(filter, &sum_class, gaussian) : NULL;
    vp_set_input(sum, "other", other);
    vp_set_number(sum, "weight", weight);
    vp_set_number(sum, "other_weight", other_weight);
    return sum;
}

static vp_filter *expand_unsharp(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    const state *own = vp_filter_state(filter);
    double amount = vp_get_number(filter, "amount");
    return add_sum(filter, -amount, add_gaussian(filter, own->sigma), 1 + amount,
                   vp_filter_input(filter, 0));
}

static vp_filter *expand_laplace(vp_filter *filter, const vp_outline *outline)
{
    static const char *const orders[] = {"2,0,0", "0,2,0", "0,0,2"};
    const state *own = vp_filter_state(filter);
    const int64_t *size = outline->info->size;
    if (size[0] * size[1] * size[2] == 1) return vp_laplacian(vp_filter_input(filter, 0));
    vp_filter *sum = NULL;
    for (int axis = 0; axis < 3; axis++) {
        if (own->sigma[axis] == 0) continue;
        vp_filter *term = add_gaussian(filter, own->sigma);
        vp_set(term, "order", orders[axis]);
        sum = sum ? add_sum(filter, 1, term, 1, sum) : term;
        if (!sum) return NULL;
    }
    if (!sum)
        vp_fail(VP_ERR_ARGUMENT, "sigma=%s leaves out every axis; without smoothing, use laplacian",
                vp_get_text(filter, "sigma"));
    return sum;
}

static vp_filter *expand_dog(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    const state *own = vp_filter_state(filter);
    vp_filter *first = add_gaussian(filter, own->sigma);
    return add_sum(filter, -1, add_gaussian(filter, own->sigma2), 1, first);
}

#define MADE_OF_GAUSSIANS VP_FILTER_CLASS, .state_size = sizeof(state), .inform = inform
#define NOT_FINITE                                                                                 \
    "A NaN or an infinity makes every result within the kernel's reach NaN or infinite."

const vp_filter_class vp_unsharp_class = {
    MADE_OF_GAUSSIANS,
    .name = "unsharp",
    .summary = "Sharpens, by adding the difference between the input and its Gaussian",
    .example = "sigma=2px",
    .help = "The result is input + amount * (input - gaussian). " NOT_FINITE,
    .itk_name = "UnsharpMask",
    .itk_difference = "It blurs with gaussian, as ITK's recursive filter only approximates that, "
                      "and has no threshold.",
    .parameters = unsharp_parameters,
    .expand = expand_unsharp,
};

const vp_filter_class vp_gaussian_laplace_class = {
    MADE_OF_GAUSSIANS,
    .name = "gaussian_laplace",
    .summary = "The Laplacian of a Gaussian, per unit of length squared",
    .example = "sigma=2px",
    .help = "It is the sum of gaussian's second derivatives along each axis, so it is 0 on a flat "
            "image and negative in a bright spot. " NOT_FINITE,
    .itk_name = "LaplacianRecursiveGaussian",
    .itk_difference =
        "It uses sampled Gaussians, which ITK's recursive filter only approximates. They need a "
        "sigma of about 0.7 pixel or more on each axis, and give a warning otherwise.",
    .parameters = laplace_parameters,
    .expand = expand_laplace,
};

const vp_filter_class vp_dog_class = {
    MADE_OF_GAUSSIANS,
    .name = "dog",
    .summary = "The difference of two Gaussians",
    .example = "sigma=1px sigma2=2px",
    .help = "With sigma below sigma2, a bright spot between those sizes is positive. " NOT_FINITE,
    .parameters = dog_parameters,
    .expand = expand_dog,
};

static vp_filter *with_sigma(vp_filter *input, const char *name, double sigma)
{
    vp_filter *filter = vp_builtin_after(input, name);
    vp_set_number(filter, "sigma", sigma);
    return filter;
}

vp_filter *vp_unsharp(vp_filter *input, double sigma)
{
    return vp_filter_checked(with_sigma(input, "unsharp", sigma));
}

vp_filter *vp_gaussian_laplace(vp_filter *input, double sigma)
{
    return vp_filter_checked(with_sigma(input, "gaussian_laplace", sigma));
}

vp_filter *vp_dog(vp_filter *input, double sigma, double sigma2)
{
    vp_filter *filter = with_sigma(input, "dog", sigma);
    vp_set_number(filter, "sigma2", sigma2);
    return vp_filter_checked(filter);
}
