/* Convolution with an image. */
#include "Filters/window.h"
#include "convolve.kernels.h"

#include <stdlib.h>
#include <string.h>

enum { KERNEL_INPUT = 1 };

static const vp_parameter parameters[] = {
    {"kernel", VP_PARAMETER_INPUT, NULL, "the weights, pixel for pixel whatever their spacing",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID},
    VP_BORDER_PARAMETERS,
    {"method", VP_PARAMETER_CHOICE, "auto", "how to compute it", .choices = "auto|direct"},
    VP_MARGIN_PARAMETER,
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *kernel = vp_filter_input_info(filter, KERNEL_INPUT);
    if (kernel->components != 1 || kernel->size[3] != 1)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the kernel must have one component and one time point, but has %d and %lld",
                       kernel->components, (long long)kernel->size[3]);
    for (int axis = 0; axis < 3; axis++) {
        if (kernel->size[axis] / 2 > VP_MAX_RADIUS)
            return vp_fail(VP_ERR_ARGUMENT, "the kernel reaches over %d pixels along %c",
                           VP_MAX_RADIUS, "xyz"[axis]);
        outline->radius[axis] = (int)(kernel->size[axis] / 2);
    }
    outline->cost = 3 * vp_window_pixels(outline->radius);
    return vp_window_check(outline->radius);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    vp_view kernel;
    vp_status status = vp_job_input(job, KERNEL_INPUT, VP_F64, &kernel);
    if (status != VP_OK) return status;
    const int64_t *size = kernel.region.size;
    size_t width = (size_t)size[0], count = width * (size_t)(size[1] * size[2]);
    double *weights = malloc(count * sizeof *weights);
    if (!weights) return vp_fail(VP_ERR_MEMORY, "out of memory");
    for (int64_t row = 0; row < size[1] * size[2]; row++)
        memcpy(weights + (size_t)row * width,
               vp_view_at(&kernel, 0, row % size[1], row / size[1], 0), width * sizeof *weights);
    status = vp_run_stencil(job, &(vp_launch){VP_LAUNCH(convolve), .table = weights,
                                              .table_count = count,
                                              .integers = {size[0], size[1], size[2],
                                                           vp_get_number(filter, "margin") == 1}});
    free(weights);
    return status;
}

const vp_filter_class vp_convolve_class = {
    VP_FILTER_CLASS,
    .name = "convolve",
    .summary = "Convolves with a kernel image",
    .example = "kernel=@kernel",
    .help = "As SciPy's ndimage.convolve: the kernel is flipped, is not normalised, and has its "
            "centre at half its size, rounded down. A weight of 0 ignores its pixel, even a NaN.",
    .itk_name = "Convolution",
    .parameters = parameters,
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_convolve(vp_filter *input, vp_filter *kernel)
{
    vp_filter *filter = vp_filter_after(input, "convolve");
    vp_set_input(filter, "kernel", kernel);
    return vp_filter_checked(filter);
}
