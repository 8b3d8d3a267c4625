/* Convolution with an image. */
#include "Core/builtin.h"
#include "Filters/window.h"
#include "GPU/Raw/raw.h"
#include "convolution.h"
#include "nearby_text.h"

static const vp_parameter parameters[] = {
    VP_KERNEL_PARAMETER("the image of the weights"),
    VP_BORDER_PARAMETERS,
    VP_METHOD_PARAMETER,
    VP_MARGIN_PARAMETER,
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_status status = vp_convolver_inform(filter, outline);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++)
        outline->radius[axis] =
            (int)(vp_filter_input_info(filter, VP_KERNEL_INPUT)->size[axis] / 2);
    /* Sums are converted as they are stored. */
    if (vp_filter_cast_type(filter)) outline->info->type = vp_filter_cast_type(filter);
    return status;
}

/* Whether nearby.cl can do it, and is worth compiling. With other borders it is the slower. */
static bool is_nearby(const vp_convolution *task)
{
    const vp_convolver *convolver = task->convolver;
    const int64_t *size = convolver->kernel.size;
    const int64_t samples = task->size[0] * task->size[1] * task->size[2] * task->channels;
    return vp_job_is_opencl(task->job) && vp_device_specialises(task->job->device, samples) &&
           !convolver->by_fft && convolver->stage_count == 1 && !task->clears_margin &&
           task->border == VP_BORDER_NEAREST && size[0] == 3 && size[1] == 3 && task->size[0] > 1 &&
           task->size[1] > 1 && (size[2] == 1 || (size[2] == 3 && task->size[2] > 1));
}

static vp_status run_nearby(const vp_convolution *task)
{
    const vp_taps *kernel = &task->convolver->kernel;
    double weights[27];
    vp_launch launch = {VP_LAUNCH_SOURCE(vp_nearby_text), .name = "dense", .table = weights,
                        .table_count = (size_t)vp_taps_count(kernel)};
    for (int64_t turn = 0, place[3]; turn < vp_taps_count(kernel); turn++) {
        weights[turn] = vp_weight_in_turn(task, kernel, turn, place);
        if (weights[turn] == 0) launch.name = "with_zeros";
    }
    return vp_run_stencil(task->job, &launch);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    vp_convolution task;
    vp_status status = vp_convolution_study(job, &task);
    if (status != VP_OK) return status;
    task.clears_margin = vp_get_number(filter, "margin") == 1;
    if (is_nearby(&task)) return run_nearby(&task);
    status = vp_convolution_bind(&task);
    return status != VP_OK ? status : vp_convolution_run(&task);
}

const vp_filter_class vp_convolve_class = {
    VP_FILTER_CLASS,
    .name = "convolve",
    .summary = "Convolves with a kernel image",
    .example = "kernel=@kernel",
    .help = "As SciPy's ndimage.convolve: the kernel is flipped, is not normalised, and has its "
            "centre at half its size, rounded down. The direct method applies a separable kernel "
            "axis by axis, and gives the same bits on every device. auto takes the FFT where that "
            "is cheaper, from about 13x13 or 7x7x7 weights on; from 169 to 729 a GPU may sum with "
            "fused multiply-adds instead. Where the FFT meets NaN or "
            "infinity the sums are made directly instead, so these reach only their own "
            "neighbourhood, and a weight of 0 ignores them. Its rounding errors are a share of the "
            "largest value nearby, and vary with the split: take method=direct if a few pixels are "
            "enormous.",
    .itk_name = "Convolution, FFTConvolution",
    .parameters = parameters,
    .tolerance = 1e-4,
    .state_size = sizeof(vp_convolver),
    .inform = inform,
    .generate = generate,
    .finish = vp_convolver_finish,
    .clear = vp_convolver_clear,
};

vp_filter *vp_convolve(vp_filter *input, vp_filter *kernel)
{
    vp_filter *filter = vp_builtin_after(input, "convolve");
    vp_set_input(filter, "kernel", kernel);
    return vp_filter_checked(filter);
}
