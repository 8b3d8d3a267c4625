/* fft and ifft. Each is a chain of parts that transform whole lines, so that an image that is
 * larger than memory streams along one axis after another. */
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/job.h"
#include "GPU/Raw/raw.h"
#include "fft_text.h"
#include "transform.h"

#include <string.h>

/* Slices up to this size are transformed along x and y by one part, which saves a pass. */
enum { MOST_SLICE_PIXELS = 1 << 22 };
enum { ROWS = 8 }; /* as in fft.cl */
enum { SHORTEST = 4, SPOIL_GROUP = 64 };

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

static vp_status launch(vp_job *job, const char *name, const vp_argument *arguments,
                        const int64_t size[4])
{
    return vp_run_opencl(
        job,
        &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_fft_text), .name = name, .arguments = arguments,
                            .items = {(size_t)size[0], (size_t)vp_divide_up(size[1], ROWS),
                                      (size_t)(size[2] * size[3])}});
}

static vp_status pack_and_transform(vp_job *job, const vp_fft_shape *shape, bool inverse,
                                    double scale, vp_scratch *lines)
{
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_SCRATCH("lines", lines),
                                     VP_BIND_NUMBER("scale", scale),
                                     VP_BIND_INTEGER("is_real", shape->real),
                                     {0}};
    vp_status status = launch(job, "pack", arguments, shape->size);
    return status != VP_OK ? status : vp_fft_run(job, shape, inverse, lines);
}

/* Half of a real slice's spectrum says it all, and takes half as long. `from` is the input, or NULL
 * if that must be packed. */
static vp_status by_halves(vp_job *job, vp_fft_shape shape, bool inverse, double scale,
                           vp_scratch *lines, vp_scratch *from)
{
    shape.real = true;
    vp_scratch *halves = NULL;
    vp_status status = vp_scratch_new(job, vp_fft_bytes(&shape), &halves);
    if (status == VP_OK)
        status = from && !inverse ? vp_fft_between_on_device(job, &shape, false, halves, from)
                                  : pack_and_transform(job, &shape, false, scale, halves);
    const vp_argument arguments[] = {
        VP_BIND_SCRATCH("halves", halves),       VP_BIND_SCRATCH("lines", lines),
        VP_BIND_INTEGER("width", shape.size[0]), VP_BIND_INTEGER("height", shape.size[1]),
        VP_BIND_INTEGER("inverse", inverse),     {0}};
    return status != VP_OK ? status : launch(job, "unfold", arguments, shape.size);
}

/* Does for the rows or slices of the first part what `pack` would have done for their samples. */
static vp_status spoil(vp_job *job, const vp_fft_shape *shape, vp_scratch *lines)
{
    const int64_t *size = shape->size, length = size[0] * (shape->along[1] ? size[1] : 1),
                  count = size[0] * size[1] * size[2] * size[3] / length;
    const vp_argument arguments[] = {
        VP_BIND_SCRATCH("lines", lines), VP_BIND_INTEGER("length", length), {0}};
    return vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_fft_text), .name = "spoil",
                                                  .arguments = arguments,
                                                  .items = {(size_t)count * SPOIL_GROUP},
                                                  .group = {SPOIL_GROUP}});
}

/* The input, if VkFFT can read it as it is. */
static vp_scratch *readable(const vp_view *from, const vp_view *lines)
{
    bool is_packed = from->type == lines->type && vp_region_equal(&from->region, &lines->region);
    for (int axis = 0; axis < 4; axis++)
        is_packed &= 2 * from->stride_bytes[axis] == from->components * lines->stride_bytes[axis];
    return is_packed ? vp_view_scratch(from) : NULL;
}

static vp_status on_device(vp_job *job, const vp_fft_shape *shape, bool inverse, double scale,
                           const vp_view *lines)
{
    vp_view input = {0};
    vp_status status = vp_job_read(job, 0, job->device, &input, &(vp_region){0});
    if (status != VP_OK) return status;
    const int64_t *size = shape->size;
    vp_scratch *to = vp_view_scratch(lines), *from = readable(&input, lines);
    /* The short ways are for sizes with small factors, and lines that are worth a pass. */
    bool is_plain = true;
    for (int axis = 0; axis < 3; axis++)
        is_plain &= !shape->along[axis] ||
                    (size[axis] >= SHORTEST && vp_fft_good_size(size[axis]) == size[axis]);
    if (is_plain && input.components == 1 && shape->along[1] && size[0] % 2 == 0)
        return by_halves(job, *shape, inverse, scale, to, from);
    if (!is_plain || !from || input.components == 1)
        return pack_and_transform(job, shape, inverse, scale, to);
    status = vp_fft_between_on_device(job, shape, inverse, to, from);
    return status == VP_OK && shape->along[0] ? spoil(job, shape, to) : status;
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
