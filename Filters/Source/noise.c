/* The input plus Gaussian noise. */
#include "noise.kernels.h"

#include "Core/builtin.h"

#include <float.h>

static const vp_parameter parameters[] = {
    {"sigma", VP_PARAMETER_NUMBER, NULL, "the noise's standard deviation, in pixel values",
     VP_PARAMETER_REQUIRED, 0, DBL_MAX},
    {"seed", VP_PARAMETER_INTEGER, "0", "chooses the noise", .max = 0x1p53 - 1},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->cost = 100;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(job,
                        &(vp_launch){VP_LAUNCH(noise), .args = {vp_get_number(filter, "sigma")},
                                     .integers = {(int64_t)vp_get_number(filter, "seed")}});
}

const vp_filter_class vp_noise_class = {
    VP_FILTER_CLASS,
    .name = "noise",
    .summary = "Adds Gaussian noise",
    .example = "sigma=0.1",
    .help = "A seed gives the same noise on every device and for every region. The tails end at "
            "5.8 sigma, and the noise has the precision of f32 in any type. NaNs and infinities "
            "stay as they are.",
    .itk_name = "AdditiveGaussianNoise",
    .itk_difference = "The numbers come from a counter-based generator, so they are not ITK's, and "
                      "do not depend on the threads.",
    .parameters = parameters,
    .flags = VP_FILTER_POINT,
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_noise(vp_filter *input, double sigma)
{
    vp_filter *filter = vp_builtin_after(input, "noise");
    vp_set_number(filter, "sigma", sigma);
    return vp_filter_checked(filter);
}
