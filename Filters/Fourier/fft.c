/* fft and ifft. Each is a chain of parts that transform whole lines, so that an image that is
 * larger than memory streams along one axis after another. */
#include "Core/builtin.h"
#include "Core/job.h"
#include "GPU/Raw/raw.h"
#include "fft_text.h"
#include "transform.h"

#include <string.h>

/* Slices up to this size are transformed along x and y by one part, which saves a pass. */
enum { MOST_SLICE_PIXELS = 1 << 22 };

static const vp_parameter part_parameters[] = {
    {"axes", VP_PARAMETER_INTEGER, "1", "a bit for each axis", .min = 1, .max = 7},
    {"inverse", VP_PARAMETER_BOOLEAN, "false", "the direction"},
    {0},
};

static vp_status inform_part(vp_filter *filter, vp_outline *outline)
{
    outline->info->components = 2;
    outline->info->type = vp_filter_real_type(vp_filter_whole(filter));
    for (int axis = 0; axis < 3; axis++) {
        outline->whole_lines[axis] = (int)vp_get_number(filter, "axes") >> axis & 1;
        if (outline->whole_lines[axis])
            outline->cost += 4 * log2((double)outline->info->size[axis]);
    }
    return VP_OK;
}

static vp_status on_host(vp_job *job, const vp_fft_shape *shape, bool inverse, double scale,
                         const vp_view *lines)
{
    vp_view from;
    vp_host_fft fft = {0};
    vp_status status = vp_job_input(job, 0, shape->type, &from);
    if (status == VP_OK) status = vp_host_fft_open(job, shape, &fft);
    if (status == VP_OK) status = vp_host_fft_between(&fft, inverse, scale, lines, &from);
    vp_host_fft_close(&fft);
    return status;
}

static vp_status on_device(vp_job *job, const vp_fft_shape *shape, bool inverse, double scale,
                           const vp_view *lines)
{
    const int64_t *size = shape->size;
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_SCRATCH("lines", vp_view_scratch(lines)),
                                     VP_BIND_NUMBER("scale", scale),
                                     {0}};
    vp_status status = vp_run_opencl(
        job, &(vp_opencl_launch){
                 VP_OPENCL_LAUNCH(vp_fft_text), .arguments = arguments,
                 .items = {(size_t)size[0], (size_t)size[1], (size_t)(size[2] * size[3])}});
    return status != VP_OK ? status : vp_fft_run(job, shape, inverse, vp_view_scratch(lines));
}

static vp_status generate_part(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    vp_region span;
    vp_status status = vp_filter_request(filter, 0, region, &span);
    vp_fft_shape shape = {.type = filter->own_type};
    memcpy(shape.size, span.size, sizeof shape.size);
    memcpy(shape.along, filter->outline.whole_lines, sizeof shape.along);
    bool inverse = vp_get_number(filter, "inverse") != 0, opencl = vp_job_is_opencl(job);
    double count = 1;
    for (int axis = 0; axis < 3; axis++)
        if (inverse && shape.along[axis]) count *= (double)shape.size[axis];

    /* The lines are transformed in the output itself, if it is theirs alone. */
    vp_view lines = {0};
    bool in_output = vp_region_equal(&span, region) && filter->own_type == filter->info.type &&
                     !vp_job_fused(job);
    if (status == VP_OK && in_output)
        status = opencl ? vp_job_write(job, job->device, &lines) : vp_job_output(job, &lines);
    in_output &= vp_region_equal(&lines.region, region);
    if (status == VP_OK && !in_output)
        status = vp_job_temporary(job, opencl ? job->device : &job->device->context->cpu, &span,
                                  shape.type, 2, &lines);
    if (status == VP_OK)
        status = (opencl ? on_device : on_host)(job, &shape, inverse, 1 / count, &lines);
    return status != VP_OK || in_output ? status : vp_job_deliver(job, &lines);
}

static const vp_filter_class part_class = {
    VP_FILTER_CLASS,
    .name = "fft_lines",
    .summary = "The Fourier transform along some axes",
    .parameters = part_parameters,
    .inform = inform_part,
    .generate = generate_part,
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    if (outline->info->components > 2)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the input must be real, or have a real and an imaginary component, but it "
                       "has %d components; take one with `channel`",
                       outline->info->components);
    outline->info->components = 2;
    return VP_OK;
}

static vp_filter *expand(vp_filter *filter, const int64_t size[4], bool inverse)
{
    vp_filter *last = vp_filter_input(filter, 0);
    bool by_slices = size[2] > 1 && size[0] * size[1] <= MOST_SLICE_PIXELS;
    for (int axis = 0; axis < 3; axis++) {
        if ((axis > 0 && size[axis] == 1) || (axis == 1 && by_slices)) continue;
        last = vp_part_new(filter, &part_class, last);
        vp_set_number(last, "axes", axis == 0 && by_slices ? 3 : 1 << axis);
        vp_set(last, "inverse", inverse ? "true" : "false");
    }
    return last;
}

static vp_filter *expand_forward(vp_filter *filter, const vp_outline *outline)
{
    return expand(filter, outline->info->size, false);
}

static vp_filter *expand_inverse(vp_filter *filter, const vp_outline *outline)
{
    return expand(filter, outline->info->size, true);
}

#define FFT_HELP                                                                                   \
    "The input has any size, and one component or two: real and imaginary. The result has two, "   \
    "and keeps the input's grid; frequency 0 is at the first pixel. Each time point is "           \
    "transformed on its own, and is all NaN if it has a value that is not finite."

const vp_filter_class vp_fft_class = {
    VP_FILTER_CLASS,
    .name = "fft",
    .summary = "The discrete Fourier transform, as NumPy's fftn",
    .help = FFT_HELP,
    .itk_name = "ForwardFFT",
    .itk_difference = "It takes any size, where ITK's own transform needs prime factors of 2, 3 "
                      "and 5. There is no complex pixel type, so the result has two components.",
    .tolerance = 1e-5,
    .inform = inform,
    .expand = expand_forward,
};

const vp_filter_class vp_ifft_class = {
    VP_FILTER_CLASS,
    .name = "ifft",
    .summary = "The inverse of fft, as NumPy's ifftn",
    .help = FFT_HELP,
    .itk_name = "InverseFFT",
    .itk_difference = "It keeps the imaginary part, as a spectrum need not be that of a real "
                      "image; `channel index=0` gives ITK's result.",
    .tolerance = 1e-5,
    .inform = inform,
    .expand = expand_inverse,
};

vp_filter *vp_fft(vp_filter *input)
{
    return vp_filter_checked(vp_builtin_after(input, "fft"));
}

vp_filter *vp_ifft(vp_filter *input)
{
    return vp_filter_checked(vp_builtin_after(input, "ifft"));
}
