/* Convolves each row with the ramp, by transforms that are long enough for nothing to wrap. */
#include "ramp.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/samples.h"
#include "Filters/Fourier/transform.h"
#include "ramp_rows_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RAMP, SHEPP_LOGAN, COSINE, HANN };

enum {
    MOST_COLUMNS = 1 << 24,
    BATCH_BYTES = 32 << 20, /* on a device: enough to hide the launches, and to stay in its cache */
    GROUP_ITEMS = 128
};

static const vp_parameter parameters[] = {
    VP_RAMP_WINDOW_PARAMETER,
    {"margin", VP_PARAMETER_INTEGER, "0", "the columns to add", 0, 0, INT32_MAX},
    VP_CT_AXIS_PARAMETER,
    {0},
};

typedef struct state {
    vp_type type;
    int64_t length, margin;
    void *response; /* length + 2 of `type`: each frequency's gain, for both parts of its number */
} state;

/* ---- The response ---- */

static double sinc(double x)
{
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

/* The inverse transform of |f| up to half a cycle a pixel. Sampling this, and not |f| itself, keeps
 * the mean of a uniform region. */
static double ramp_at(double pixels)
{
    return sinc(pixels) / 2 - sinc(pixels / 2) * sinc(pixels / 2) / 4;
}

double vp_ramp_tap(int window, double pixels)
{
    switch (window) {
    case SHEPP_LOGAN: return 2 / (M_PI * M_PI * (1 - 4 * pixels * pixels));
    case COSINE: return (ramp_at(pixels - 0.5) + ramp_at(pixels + 0.5)) / 2;
    case HANN: return ramp_at(pixels) / 2 + (ramp_at(pixels - 1) + ramp_at(pixels + 1)) / 4;
    default: return ramp_at(pixels);
    }
}

static vp_status make_response(int window, state *own)
{
    const size_t length = (size_t)own->length, pitch = length + 2;
    double *taps = calloc(pitch, sizeof *taps), *work = calloc(pitch, 2 * sizeof *work);
    void *plan = vp_line_plan_new(true, length, true);
    own->response = calloc(pitch, vp_type_size(own->type));
    bool made = taps && work && plan && own->response;
    for (size_t i = 0; made && i < length; i++)
        taps[i] = vp_ramp_tap(window, (double)(i < length - i ? i : length - i));
    const vp_line_group line = {{(char *)taps}, {(char *)taps}, 1, .scale = 1 / (double)length};
    made = made && vp_line_loops_scalar[1].transform(plan, &line, work);
    for (size_t i = 0; made && i < pitch; i++) {
        if (own->type == VP_F64)
            ((double *)own->response)[i] = taps[i - i % 2];
        else
            ((float *)own->response)[i] = (float)taps[i - i % 2];
    }
    vp_line_plan_free(true, plan);
    free(taps);
    free(work);
    return made ? VP_OK : vp_fail_memory();
}

/* ---- A job ---- */

typedef struct task {
    const state *own;
    int64_t columns, lines;
    int components;
    /* The detector's first column lies at `start` in the result, which is 0 but from `least` to
     * before `end` of the detector's columns. */
    int64_t start, least, end;
    const vp_region *region;
    vp_view in, out;
    vp_host_fft fft;
    char *batches; /* one for each worker */
} task;

static char *line_in(const task *all, const vp_view *view, int64_t x, int64_t line)
{
    const int64_t *first = all->region->index, *size = all->region->size;
    const int64_t row = line / all->components, slice = row / size[1];
    return (char *)vp_view_at(view, x, first[1] + row % size[1], first[2] + slice % size[2],
                              first[3] + slice / size[2]) +
           line % all->components * (int64_t)vp_type_size(view->type);
}

static void store_line(const task *all, const char *numbers, int64_t line)
{
    static const double zero = 0;
    const ptrdiff_t bytes = (ptrdiff_t)vp_type_size(all->own->type), step = bytes * all->components;
    const int64_t first = all->region->index[0] - all->start, last = first + all->region->size[0];
    char *to = line_in(all, &all->out, all->region->index[0], line);
    /* Zeros, what has wrapped round to the line's end, the rest, and zeros. */
    const int64_t cuts[] = {first, all->least, 0, all->end, last};
    for (int k = 0; k < 4; k++) {
        const int64_t x = vp_most(cuts[k], first), count = vp_least(cuts[k + 1], last) - x;
        if (count <= 0) continue;
        const bool is_kept = k == 1 || k == 2;
        vp_samples_copy(to + (x - first) * step, step,
                        is_kept ? numbers + (x < 0 ? x + all->own->length : x) * bytes
                                : (const char *)&zero,
                        is_kept ? bytes : 0, (size_t)bytes, (size_t)count);
    }
}

static void multiply(const state *own, void *numbers)
{
    const int64_t count = own->length + 2;
    if (own->type == VP_F64) {
        double *restrict line = numbers;
        const double *restrict gains = own->response;
        for (int64_t i = 0; i < count; i++) line[i] *= gains[i];
    } else {
        float *restrict line = numbers;
        const float *restrict gains = own->response;
        for (int64_t i = 0; i < count; i++) line[i] *= gains[i];
    }
}

static vp_status filter_batch(void *user, size_t item, int worker)
{
    const task *all = user;
    const ptrdiff_t bytes = (ptrdiff_t)vp_type_size(all->own->type);
    const int64_t room = all->fft.shape.size[1], first = (int64_t)item * room;
    const int64_t count = vp_least(room, all->lines - first),
                  pitch = (all->own->length + 2) * bytes;
    char *batch = all->batches + worker * room * pitch;
    for (int64_t i = 0; i < room; i++) {
        const int64_t filled = i < count ? all->columns : 0;
        if (i < count)
            vp_samples_copy(batch + i * pitch, bytes, line_in(all, &all->in, 0, first + i),
                            bytes * all->components, (size_t)bytes, (size_t)filled);
        memset(batch + i * pitch + filled * bytes, 0, (size_t)(pitch - filled * bytes));
    }
    vp_status status = vp_host_fft_in_place(&all->fft, worker, false, batch);
    for (int64_t i = 0; i < count; i++) multiply(all->own, batch + i * pitch);
    if (status == VP_OK) status = vp_host_fft_in_place(&all->fft, worker, true, batch);
    for (int64_t i = 0; i < count; i++) store_line(all, batch + i * pitch, first + i);
    return status;
}

static vp_status on_host(vp_job *job, task *all)
{
    const int64_t room = vp_least(VP_MOST_LINES, all->lines);
    const vp_fft_shape shape = {all->own->type, {all->own->length, room, 1, 1}, {true}, true};
    const int64_t items = vp_divide_up(all->lines, room);
    void *batches = NULL;
    vp_status status = vp_job_input(job, 0, shape.type, &all->in);
    if (status == VP_OK) status = vp_job_output(job, &all->out);
    if (status == VP_OK)
        status = vp_job_memory(
            job, vp_fft_bytes(&shape) * (size_t)vp_least(items, vp_job_workers(job)), &batches);
    all->batches = batches;
    if (status == VP_OK) status = vp_host_fft_open(job, &shape, &all->fft);
    if (status == VP_OK) status = vp_job_parallel(job, (size_t)items, filter_batch, all);
    vp_host_fft_close(&all->fft);
    return status;
}

static vp_status launch(vp_job *job, const char *name, int64_t lines, const vp_argument *arguments)
{
    return vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_ramp_rows_text), name,
                                                  arguments, .items = {GROUP_ITEMS, (size_t)lines},
                                                  .group = {GROUP_ITEMS, 1}});
}

static vp_status on_device(vp_job *job, const task *all)
{
    /* Each size of batch has plans of its own, so there are few sizes. */
    const int64_t pitch = all->own->length + 2,
                  bytes = pitch * (int64_t)vp_type_size(all->own->type);
    int64_t room = 64;
    while (room < all->lines) room *= 2;
    room = vp_least(room, vp_most(1, BATCH_BYTES / bytes));
    const vp_fft_shape shape = {all->own->type, {all->own->length, room, 1, 1}, {true}, true};
    vp_scratch *lines = NULL, *response = NULL;
    vp_status status = vp_scratch_new(job, vp_fft_bytes(&shape), &lines);
    if (status == VP_OK) status = vp_scratch_new(job, (size_t)bytes, &response);
    if (status == VP_OK)
        status = vp_scratch_write(job, response, 0, all->own->response, (size_t)bytes);
    for (int64_t first = 0; first < all->lines && status == VP_OK; first += room) {
        const vp_argument load[] = {VP_BIND_INPUT("in", 0),
                                    VP_BIND_SCRATCH("lines", lines),
                                    VP_BIND_INTEGER("pitch", pitch),
                                    VP_BIND_INTEGER("first", first),
                                    VP_BIND_INTEGER("count", all->lines),
                                    {0}};
        const vp_argument gains[] = {VP_BIND_SCRATCH("lines", lines),
                                     VP_BIND_INTEGER("pitch", pitch),
                                     VP_BIND_SCRATCH("response", response),
                                     {0}};
        const vp_argument store[] = {VP_BIND_OUTPUT("out"),
                                     VP_BIND_SCRATCH("lines", lines),
                                     VP_BIND_INTEGER("pitch", pitch),
                                     VP_BIND_INTEGER("first", first),
                                     VP_BIND_INTEGER("start", all->start),
                                     VP_BIND_INTEGER("least", all->least),
                                     VP_BIND_INTEGER("end", all->end),
                                     {0}};
        const int64_t count = vp_least(room, all->lines - first);
        status = launch(job, "load_lines", room, load);
        if (status == VP_OK) status = vp_fft_run(job, &shape, false, lines);
        if (status == VP_OK) status = launch(job, "multiply_lines", count, gains);
        if (status == VP_OK) status = vp_fft_run(job, &shape, true, lines);
        if (status == VP_OK) status = launch(job, "store_lines", count, store);
        if (status == VP_OK)
            status = vp_job_progress(job, (double)(first + count) / (double)all->lines);
    }
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const vp_ct_scan *scan = vp_ramp_scan(filter);
    const state *own = vp_filter_state(filter);
    double center = scan->center;
    const vp_status status =
        vp_filter_input_info(filter, 1) ? vp_ct_read_axis(job, 1, &center) : VP_OK;
    if (status != VP_OK) return status;
    const int components = vp_filter_input_info(filter, 0)->components;
    task all = {own,
                scan->columns,
                region->size[1] * region->size[2] * region->size[3] * components,
                components,
                vp_ramp_start(scan, center, own->margin),
                .region = region};
    /* The same columns are kept whether the axis was given or found. */
    const int64_t tail =
        scan->angles ? vp_least(own->margin, vp_ramp_tail(scan, center)) : own->margin;
    all.least = all.start > 0 ? -tail : 0;
    all.end = scan->columns + (all.start > 0 && scan->angles ? 0 : tail);
    if (!vp_job_is_opencl(job)) return on_host(job, &all);
    const vp_ramp_rows rows = {(int)vp_get_number(filter, "window"),
                               scan->columns + own->margin,
                               all.lines,
                               all.start,
                               all.least,
                               all.end};
    return own->type == VP_F32 && rows.columns <= VP_RAMP_GROUP_COLUMNS
               ? vp_ramp_in_groups(job, &rows)
               : on_device(job, &all);
}

/* ---- The descriptor ---- */

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_ct_scan *scan = vp_ramp_scan(filter);
    if (scan->columns > MOST_COLUMNS)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "the detector has %" PRId64 " columns, but the limit is %d", scan->columns,
                       MOST_COLUMNS);
    state *own = vp_filter_state(filter);
    own->type = outline->info->type;
    own->margin = (int64_t)vp_get_number(filter, "margin");
    own->length = 2 * vp_fft_good_size(vp_most(2, scan->columns + own->margin));
    outline->info->size[0] += scan->angles ? own->margin : 2 * own->margin;
    outline->whole_lines[0] = true;
    outline->cost = 12 * log2((double)own->length);
    return make_response((int)vp_get_number(filter, "window"), own);
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    if (input != 0) return;
    *needed = *region;
    needed->index[0] = 0;
    needed->size[0] = vp_ramp_scan(filter)->columns;
}

static void clear(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    free(own->response);
}

const vp_filter_class vp_ramp_rows_class = {
    VP_FILTER_CLASS,
    .name = "ramp_rows",
    .summary = "Convolves each row with the ramp",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .request = request,
    .generate = generate,
    .clear = clear,
};
