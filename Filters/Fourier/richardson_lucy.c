/* Richardson-Lucy deconvolution, in three parts: pad as ITK does, iterate with a border that wraps,
 * and crop. The image between two iterations has the estimate's components and then the observed
 * image's, so that both split and stream with the same halo. */
#include "convolution.h"

#include "Core/builtin.h"

static const vp_parameter parameters[] = {
    VP_KERNEL_PARAMETER("the point spread function"),
    {"iterations", VP_PARAMETER_INTEGER, NULL, "how many", VP_PARAMETER_REQUIRED, 1, 1e6},
    VP_BORDER_PARAMETERS,
    VP_METHOD_PARAMETER,
    {0},
};

static vp_status inform_iterations(vp_filter *filter, vp_outline *outline)
{
    vp_status status = vp_convolver_inform(filter, outline);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++)
        outline->radius[axis] = (int)vp_filter_input_info(filter, VP_KERNEL_INPUT)->size[axis] - 1;
    outline->passes = (int)vp_get_number(filter, "iterations");
    outline->cost *= 2.0 * outline->passes;
    filter->step_type = outline->info->type;
    filter->step_components = 2 * outline->info->components;
    return status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass + 1 < filter->outline.passes ? VP_PASS_STEP : VP_PASS_LAST;
    return VP_OK;
}

static vp_status iterate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    vp_convolution update;
    vp_status status = vp_convolution_study(job, &update);
    if (status == VP_OK) status = vp_convolution_bind(&update);
    if (status != VP_OK) return status;
    update.operand = update.source;
    update.observed = vp_job_pass(job) > 0 ? update.channels : 0;
    vp_convolution blur = update;
    blur.combination = VP_STORE_RATIO;
    update.combination = VP_STORE_PRODUCT;
    update.correlates = true;
    update.carries = job->kind == VP_PASS_STEP;

    const vp_taps *kernel = &update.convolver->kernel;
    for (int axis = 0; axis < 3; axis++) {
        if (region->size[axis] == update.size[axis]) continue;
        blur.region.index[axis] -= vp_window_back(&update, kernel, axis);
        blur.region.size[axis] += kernel->size[axis] - 1;
    }
    status = vp_job_temporary(job, vp_job_is_opencl(job) ? job->device : &job->device->context->cpu,
                              &blur.region, update.convolver->work, update.channels, &blur.target);
    update.source = blur.target;
    if (status == VP_OK) status = vp_convolution_run(&blur);
    return status != VP_OK ? status : vp_convolution_run(&update);
}

static const vp_filter_class iterations_class = {
    VP_FILTER_CLASS,
    .name = "richardson_lucy_iterations",
    .summary = "Richardson-Lucy iterations on a padded image",
    .parameters = parameters,
    .state_size = sizeof(vp_convolver),
    .inform = inform_iterations,
    .generate = iterate,
    .next_pass = next_pass,
    .finish = vp_convolver_finish,
    .clear = vp_convolver_clear,
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    return vp_convolver_check(filter);
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    const int64_t *kernel = vp_filter_input_info(filter, VP_KERNEL_INPUT)->size;
    double before[3], after[3], size[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t own = outline->info->size[axis];
        int64_t padding = vp_fft_good_size(own + kernel[axis] / 2 * 2) - own, half = padding / 2;
        before[axis] = (double)half;
        after[axis] = (double)(padding - half);
        size[axis] = (double)own;
    }
    /* The border's value must not be rounded to the input's type. */
    vp_filter *last = vp_part_real(vp_builtin_after(vp_filter_input(filter, 0), "cast"));
    last = vp_part_inherit(vp_builtin_after(last, "pad"), "border border_value");
    vp_set_numbers(last, "before", before, 3);
    vp_set_numbers(last, "after", after, 3);
    last =
        vp_part_inherit(vp_part_new(filter, &iterations_class, last), "kernel iterations method");
    vp_set(last, "border", "wrap");
    last = vp_builtin_after(last, "crop");
    vp_set_numbers(last, "index", before, 3);
    vp_set_numbers(last, "size", size, 3);
    return last;
}

const vp_filter_class vp_richardson_lucy_class = {
    VP_FILTER_CLASS,
    .name = "richardson_lucy",
    .summary = "Deconvolves an image that has Poisson noise",
    .example = "kernel=@kernel iterations=2",
    .help = "Each iteration divides the input by the blurred estimate, giving 0 where that is "
            "below 1e-5, and multiplies the estimate by the ratio's correlation with the kernel. "
            "As in ITK, the first estimate is the input, which is padded by half the kernel and on "
            "to a size with prime factors of 2, 3 and 5, and then wraps. The kernel's centre and "
            "the method are as for convolve. NaN and infinity spread by the kernel's size in each "
            "iteration. It is meant for counts: negative values can make it diverge, so `clamp "
            "lower=0` first.",
    .itk_name = "RichardsonLucyDeconvolution",
    .itk_difference = "A NaN does not spoil the whole image, since the FFT is used on finite data "
                      "only. The result is floating-point whatever the input's type.",
    .parameters = parameters,
    .tolerance = 1e-3,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_richardson_lucy(vp_filter *input, vp_filter *kernel, int iterations)
{
    vp_filter *filter = vp_builtin_after(input, "richardson_lucy");
    vp_set_input(filter, "kernel", kernel);
    vp_set_number(filter, "iterations", iterations);
    return vp_filter_checked(filter);
}
