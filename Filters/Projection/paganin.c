/* Single-distance phase retrieval (Paganin et al. 2002): a low-pass filter on each projection. */
#include "Core/Cpu/rows.h"
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/job.h"
#include "Core/parameter.h"
#include "Core/samples.h"
#include "Filters/Fourier/transform.h"
#include "Filters/Tomography/scan.h"
#include "paganin_text.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

static const double KEV_MM = 1.239841984e-6; /* a photon's energy times its wavelength */
/* The filter's response falls by e in each of its lengths. A margin is this many, and some pixels
 * more, up to twice the detector's size. */
enum { MARGIN_LENGTHS = 8, MARGIN_PIXELS = 8 };
enum { BATCH_BYTES = 256 << 20, MOST_FRAMES = 1 << 15 };

typedef struct state {
    vp_fft_shape shape; /* of one frame: a component of a projection, with its margins */
    /* A number of the spectrum is divided by the sum of the term for its place in a row, and that
     * for its row, which come after those. They include the transforms' scale. */
    double *terms;
} state;

static int64_t term_count(const vp_fft_shape *shape)
{
    return shape->size[0] + 2 + shape->size[1];
}

/* `lengths` are the filter's, in pixels. */
static vp_status make_terms(const double lengths[2], state *own)
{
    const int64_t width = own->shape.size[0], height = own->shape.size[1];
    own->terms = calloc((size_t)term_count(&own->shape), sizeof *own->terms);
    if (!own->terms) return vp_fail_memory();
    const double scale = (double)width * (double)height;
    for (int64_t x = 0; x <= width / 2; x++) {
        const double turn = 2 * M_PI * lengths[0] * (double)x / (double)width;
        own->terms[2 * x] = own->terms[2 * x + 1] = scale * (1 + turn * turn);
    }
    for (int64_t y = 0; y < height; y++) {
        const double turn =
            2 * M_PI * lengths[1] * (double)vp_least(y, height - y) / (double)height;
        own->terms[width + 2 + y] = scale * turn * turn;
    }
    return VP_OK;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *info = outline->info;
    const double mm = vp_unit_factor(info->unit, VP_UNIT_MM);
    double pixel[2] = {info->spacing[0] * mm, info->spacing[1] * mm};
    vp_status status = vp_ct_get_mm(filter, "pixel", 2, pixel);
    double distance = pixel[0], lengths[2];
    if (status == VP_OK) status = vp_ct_get_mm(filter, "distance", 1, &distance);
    if (status != VP_OK) return status;
    vp_ct_warn_of_pixel(filter, info);
    const double wavelength = KEV_MM / vp_get_number(filter, "energy");
    const double length =
        sqrt(wavelength * distance * vp_get_number(filter, "delta_beta") / 4 / M_PI);

    state *own = vp_filter_state(filter);
    own->shape =
        (vp_fft_shape){.size = {4, 1, 1, 1}, .along = {true, info->size[1] > 1}, .real = true};
    for (int axis = 0; axis < 2; axis++) {
        const int64_t size = info->size[axis];
        lengths[axis] = length / pixel[axis];
        const double margin =
            fmin(ceil(MARGIN_LENGTHS * lengths[axis]) + MARGIN_PIXELS, 2 * (double)size);
        if (size > 1)
            own->shape.size[axis] = 2 * vp_fft_good_size(vp_divide_up(size, 2) + (int64_t)margin);
        outline->whole_lines[axis] = true;
    }
    /* It stores in any type, and so rounds only once. */
    if (vp_filter_cast_type(filter)) outline->info->type = vp_filter_cast_type(filter);
    outline->cost = 20 * log2((double)own->shape.size[0] * (double)own->shape.size[1]);
    return make_terms(lengths, own);
}

static void clear(vp_filter *filter)
{
    free(((state *)vp_filter_state(filter))->terms);
}

/* A job's frames are numbered with the component fastest. */
typedef struct work {
    vp_fft_shape shape;
    int64_t frames;
    void *terms; /* in the shape's type */
    /* On the CPU: */
    vp_view in, out;
    vp_host_fft fft;
    const vp_rows *rows;
    char *memory;
    size_t worker_bytes;
} work;

/* ---- On the CPU ---- */

/* The margin follows the pixels. Its second half is before the first of them, as it wraps round. */
static int64_t shown_at(int64_t index, int64_t size, int64_t padded)
{
    return index < size ? index : index < (size + padded) / 2 ? size - 1 : 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define DEFINE_LOOPS(T)                                                                            \
    static void pad_##T(void *row, const void *samples, int64_t step, int64_t size, int64_t width) \
    {                                                                                              \
        T *restrict to = row;                                                                      \
        const T *restrict from = samples;                                                          \
        for (int64_t x = 0; x < size; x++) to[x] = isfinite(from[x * step]) ? from[x * step] : 1;  \
        for (int64_t x = size; x < width; x++) to[x] = to[shown_at(x, size, width)];               \
    }                                                                                              \
    static void damp_##T(void *frame, const void *all_terms, int64_t pitch, int64_t height)        \
    {                                                                                              \
        T *restrict row = frame;                                                                   \
        const T *restrict terms = all_terms;                                                       \
        for (int64_t y = 0; y < height; y++, row += pitch)                                         \
            for (int64_t x = 0; x < pitch; x++) row[x] /= terms[x] + terms[pitch + y];             \
    }
DEFINE_LOOPS(float)
DEFINE_LOOPS(double)
/* NOLINTEND(bugprone-macro-parentheses) */

static void store_row(const work *all, char *to, const char *from, char *spare)
{
    const size_t bytes = vp_type_size(all->out.type);
    const int64_t pixels = all->out.region.size[0];
    all->rows->convert[all->out.type][all->shape.type](all->out.components > 1 ? spare : to, from,
                                                       pixels);
    if (all->out.components > 1)
        vp_samples_copy(to, all->out.stride_bytes[0], spare, (ptrdiff_t)bytes, bytes,
                        (size_t)pixels);
}

static vp_status filter_frame(void *user, size_t item, int worker)
{
    const work *all = user;
    const vp_region *region = &all->out.region;
    const bool is_wide = all->shape.type == VP_F64;
    const int64_t *padded = all->shape.size, *size = all->in.region.size;
    const int64_t components = all->in.components, component = (int64_t)item % components;
    const int64_t slice = (int64_t)item / components, bytes = is_wide ? 8 : 4;
    const int64_t z = region->index[2] + slice % region->size[2];
    const int64_t t = region->index[3] + slice / region->size[2], pitch = (padded[0] + 2) * bytes;
    char *frame = all->memory + (size_t)vp_most(worker, 0) * all->worker_bytes;
    char *spare = frame + vp_fft_bytes(&all->shape);

    for (int64_t y = 0; y < size[1]; y++) {
        all->rows->convert[all->shape.type][all->in.type](spare, vp_view_at(&all->in, 0, y, z, t),
                                                          size[0] * components);
        (is_wide ? pad_double : pad_float)(frame + y * pitch, spare + component * bytes, components,
                                           size[0], padded[0]);
    }
    for (int64_t y = size[1]; y < padded[1]; y++)
        memcpy(frame + y * pitch, frame + shown_at(y, size[1], padded[1]) * pitch, (size_t)pitch);
    vp_status status = vp_host_fft_in_place(&all->fft, worker, false, frame);
    if (status != VP_OK) return status;
    (is_wide ? damp_double : damp_float)(frame, all->terms, padded[0] + 2, padded[1]);
    status = vp_host_fft_in_place(&all->fft, worker, true, frame);
    for (int64_t y = region->index[1]; y < region->index[1] + region->size[1]; y++)
        store_row(all,
                  (char *)vp_view_at(&all->out, region->index[0], y, z, t) +
                      (size_t)component * vp_type_size(all->out.type),
                  frame + y * pitch + region->index[0] * bytes, spare);
    return status;
}

static vp_status on_host(vp_job *job, work *all)
{
    vp_context *context = job->device->context;
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all->in);
    if (status == VP_OK) status = vp_job_output(job, &all->out);
    if (status != VP_OK) return status;
    all->rows = vp_rows_for(context->simd);
    all->worker_bytes = (size_t)vp_round_up(
        (int64_t)vp_fft_bytes(&all->shape) + all->in.region.size[0] * all->in.components * 8, 64);
    /* Each thread takes frames of its own, if there are enough and they fit. */
    const size_t workers = (size_t)vp_job_workers(job);
    const bool apart = (size_t)all->frames >= workers &&
                       all->worker_bytes <= vp_pool_limit(&context->cpu.pool) / 8 / workers;
    status = vp_job_memory(job, all->worker_bytes * (apart ? workers : 1), (void **)&all->memory);
    if (status == VP_OK) status = vp_host_fft_open(job, &all->shape, &all->fft);
    if (status == VP_OK && apart)
        status = vp_job_parallel(job, (size_t)all->frames, filter_frame, all);
    for (int64_t i = 0; i < all->frames && !apart && status == VP_OK; i++) {
        status = vp_job_progress(job, (double)i / (double)all->frames);
        if (status == VP_OK) status = filter_frame(all, (size_t)i, VP_ALL_WORKERS);
    }
    vp_host_fft_close(&all->fft);
    return status;
}

/* ---- On a device ---- */

enum { ROWS = 8 }; /* as in paganin.cl */

static vp_status launch(vp_job *job, const char *name, const vp_argument *arguments,
                        const int64_t size[2], int64_t frames)
{
    return vp_run_opencl(job,
                         &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_paganin_text),
                                             name,
                                             arguments,
                                             {(size_t)size[0], (size_t)vp_divide_up(size[1], ROWS),
                                              (size_t)frames}});
}

static vp_status filter_batch(vp_job *job, const work *all, vp_scratch *frames, int64_t first)
{
    const int64_t *size = all->shape.size;
    vp_argument arguments[] = {
        VP_BIND_SCRATCH("frames", frames),  VP_BIND_INTEGER("width", size[0]),
        VP_BIND_INTEGER("height", size[1]), VP_BIND_INPUT("in", 0),
        VP_BIND_INTEGER("first", first),    {0}};
    const vp_argument damping[] = {
        arguments[0],
        arguments[1],
        arguments[2],
        VP_BIND_DATA("terms", all->terms,
                     (size_t)term_count(&all->shape) * vp_type_size(all->shape.type)),
        {0}};
    vp_status status = launch(job, "pad_frames", arguments, size, size[3]);
    if (status == VP_OK) status = vp_fft_run(job, &all->shape, false, frames);
    if (status == VP_OK)
        status = launch(job, "damp_frames", damping, (int64_t[]){size[0] + 2, size[1]}, size[3]);
    if (status == VP_OK) status = vp_fft_run(job, &all->shape, true, frames);
    arguments[3] = (vp_argument)VP_BIND_OUTPUT("out");
    return status != VP_OK ? status
                           : launch(job, "crop_frames", arguments, job->region.size, size[3]);
}

/* Each size of batch needs plans of its own, so the last batch overlaps the one before it. */
static vp_status on_device(vp_job *job, work *all)
{
    const int64_t room = vp_least(BATCH_BYTES, (int64_t)(vp_pool_limit(&job->device->pool) / 8));
    const int64_t most =
        vp_least(vp_most(1, room / (int64_t)vp_fft_bytes(&all->shape)), MOST_FRAMES);
    const int64_t batch = vp_divide_up(all->frames, vp_divide_up(all->frames, most));
    all->shape.size[3] = batch;
    vp_scratch *frames = NULL;
    vp_status status = vp_scratch_new(job, vp_fft_bytes(&all->shape), &frames);
    for (int64_t first = 0; first < all->frames && status == VP_OK; first += batch) {
        status = vp_job_progress(job, (double)first / (double)all->frames);
        if (status == VP_OK)
            status = filter_batch(job, all, frames, vp_least(first, all->frames - batch));
    }
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const state *own = vp_filter_state(filter);
    work all = {own->shape, region->size[2] * region->size[3] * filter->info.components};
    all.shape.type = vp_filter_real_type(filter);
    const int64_t terms = term_count(&all.shape);
    const vp_status status = vp_job_memory(job, (size_t)terms * sizeof(double), &all.terms);
    if (status != VP_OK) return status;
    vp_rows_baseline.convert[all.shape.type][VP_F64](all.terms, own->terms, terms);
    return (vp_job_is_opencl(job) ? on_device : on_host)(job, &all);
}

static const vp_parameter parameters[] = {
    {"energy", VP_PARAMETER_NUMBER, NULL, "the photons', in keV", VP_PARAMETER_REQUIRED, 0.01,
     2000},
    {"distance", VP_PARAMETER_LENGTH, NULL,
     "from the object to the detector, in mm unless suffixed",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX},
    {"delta_beta", VP_PARAMETER_NUMBER, "100",
     "the material's refraction over its absorption; more is smoother", 0, 0, 1e9},
    {"pixel", VP_PARAMETER_LENGTH, NULL,
     "the detector's pitch, or x,y, in mm unless suffixed; by default from the image's spacing",
     VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX},
    {0},
};

const vp_filter_class vp_paganin_class = {
    VP_FILTER_CLASS,
    .name = "paganin",
    .summary = "Single-distance phase retrieval, from transmission to transmission",
    .help =
        "Each projection's spectrum is divided by 1 + pi * wavelength * distance * delta_beta * "
        "f^2, where f is the spatial frequency; minus_log comes next. Its edge pixels are "
        "repeated outwards. NaN and infinities count as 1. For a cone, divide distance and "
        "pixel by the magnification.",
    .example = "energy=20 distance=100 pixel=1um",
    .parameters = parameters,
    .tolerance = 1e-5,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .clear = clear,
};

vp_filter *vp_paganin(vp_filter *input)
{
    return vp_builtin_after(input, "paganin");
}
