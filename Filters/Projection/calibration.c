/* Averages a few flats and darks in double, and marks the dead pixels with NaN. */
#include "flat_field.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/job.h"
#include "calibration_text.h"

#include <stdatomic.h>
#include <string.h>
#include <voxpipe/opencl.h>

enum { DARK = 1, BAND_ROWS = 32 };
/* A worker's rows of doubles. The first three are a ring of differences. */
enum { DARK_ROW = 3, SPARE_ROW, WORKER_ROWS };

typedef struct work {
    const vp_rows *rows;
    vp_view flat, dark, out; /* `dark` may be empty */
    double *memory;
    int64_t pitch; /* room for the output's samples, and a pixel's to either side */
    atomic_llong negatives;
} work;

/* Of the pixels from the one before the output's first to the one after its last. */
static void average(const work *all, const vp_view *frames, int64_t y, double *restrict means,
                    double *restrict spare)
{
    const int64_t *first = frames->region.index, *size = frames->region.size;
    const int64_t step = frames->components, count = size[0] * step;
    const int64_t lead = first[0] == all->out.region.index[0] ? step : 0;
    const double number = (double)(size[2] * size[3]);
    y = vp_most(first[1], vp_least(y, first[1] + size[1] - 1));
    memset(means + lead, 0, (size_t)count * sizeof *means);
    for (int64_t frame = 0; frame < size[2] * size[3]; frame++) {
        all->rows->convert[VP_F64][frames->type](
            spare, vp_view_at(frames, first[0], y, frame % size[2], frame / size[2]), count);
        for (int64_t i = 0; i < count; i++) means[lead + i] += spare[i];
    }
    for (int64_t i = 0; i < count; i++) means[lead + i] /= number;
    for (int64_t i = 0; i < lead; i++) means[i] = means[i + step];
    for (int64_t i = lead + count; i < all->pitch; i++) means[i] = means[i - step];
}

static void store(const work *all, int64_t y, int64_t slice, const double *values)
{
    const vp_region *region = &all->out.region;
    if (slice < region->index[2] || slice >= region->index[2] + region->size[2]) return;
    all->rows->convert[all->out.type][VP_F64](vp_view_at(&all->out, region->index[0], y, slice, 0),
                                              values, region->size[0] * all->out.components);
}

static void respond(const double *above, const double *row, const double *below, int64_t step,
                    int64_t count, double *restrict responses)
{
    for (int64_t i = 0, j = step, k = 2 * step; i < count; i++, j++, k++) {
        const double around[9] = {above[i], above[j], above[k], row[i],  row[j],
                                  row[k],   below[i], below[j], below[k]};
        responses[i] = vp_live_response(around);
    }
}

static vp_status calibrate_band(void *user, size_t item, int worker)
{
    work *all = user;
    const vp_region *region = &all->out.region;
    const int64_t pitch = all->pitch, step = all->out.components, count = pitch - 2 * step;
    const int64_t top = region->index[1] + (int64_t)item * BAND_ROWS;
    const int64_t height = vp_least(BAND_ROWS, region->index[1] + region->size[1] - top);
    double *ring = all->memory + pitch * worker * WORKER_ROWS;
    double *dark = ring + DARK_ROW * pitch, *spare = ring + SPARE_ROW * pitch;
    int64_t negatives = 0;
    for (int64_t k = 0; k < height + 2; k++) {
        double *row = ring + k % 3 * pitch;
        average(all, &all->flat, top + k - 1, row, spare);
        if (all->dark.data) {
            average(all, &all->dark, top + k - 1, dark, spare);
            for (int64_t i = 0; i < pitch; i++) row[i] -= dark[i];
        }
        if (all->dark.data && k > 0 && k <= height) {
            store(all, top + k - 1, VP_DARK_SLICE, dark + step);
            for (int64_t i = 0; i < count; i++) negatives += row[step + i] < 0;
        }
        if (k < 2) continue;
        respond(ring + (k - 2) % 3 * pitch, ring + (k - 1) % 3 * pitch, row, step, count, spare);
        store(all, top + k - 2, VP_RESPONSE_SLICE, spare);
    }
    all->negatives += negatives;
    return VP_OK;
}

static vp_status on_host(vp_job *job, bool has_dark, int64_t *negatives)
{
    work all = {vp_rows_for(job->device->context->simd),
                .pitch = (job->region.size[0] + 2) * job->filter->info.components};
    const int64_t bands = vp_divide_up(job->region.size[1], BAND_ROWS);
    const int64_t doubles = vp_least(bands, vp_job_workers(job)) * WORKER_ROWS * all.pitch;
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.flat);
    if (status == VP_OK && has_dark) status = vp_job_input(job, DARK, VP_TYPE_NONE, &all.dark);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status == VP_OK)
        status = vp_job_memory(job, (size_t)doubles * sizeof(double), (void **)&all.memory);
    if (status == VP_OK) status = vp_job_parallel(job, (size_t)bands, calibrate_band, &all);
    *negatives = all.negatives;
    return status;
}

static vp_status on_device(vp_job *job, bool has_dark, int64_t *negatives)
{
    const int64_t *size = job->region.size;
    uint32_t count = 0;
    vp_scratch *counter = NULL;
    vp_status status = vp_scratch_new(job, sizeof count, &counter);
    if (status == VP_OK && has_dark)
        status = vp_scratch_write(job, counter, 0, &count, sizeof count);
    const vp_argument arguments[] = {VP_BIND_INPUT("flat", 0),
                                     VP_BIND_INPUT("dark", has_dark ? DARK : 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_SCRATCH("negatives", counter),
                                     {0}};
    if (status == VP_OK)
        status = vp_run_opencl(
            job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_calibration_text), .arguments = arguments,
                                     .items = {(size_t)(size[0] * job->filter->info.components),
                                               (size_t)size[1], (size_t)size[2]}});
    if (status == VP_OK && has_dark)
        status = vp_scratch_read(job, &count, counter, 0, sizeof count);
    *negatives = count;
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    int64_t negatives = 0;
    const vp_status status = (vp_job_is_opencl(job) && job->device->info->has_f64
                                  ? on_device
                                  : on_host)(job, vp_has(filter, "dark"), &negatives);
    /* Where there is no beam, noise makes only half of the differences negative. */
    const int64_t samples = region->size[0] * region->size[1] * filter->info.components;
    atomic_bool *has_warned = vp_filter_state(filter);
    if (negatives >= 64 && 10 * negatives > 9 * samples && !atomic_exchange(has_warned, true))
        vp_warn(filter, "the flat is darker than the dark nearly everywhere; are they swapped?");
    return status;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    outline->cost = 50 + 4 * (double)(outline->info->size[2] * outline->info->size[3]);
    outline->info->size[2] = 1 + vp_has(filter, "dark");
    outline->info->size[3] = 1;
    outline->info->type = vp_filter_cast_type(filter);
    return VP_OK;
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    *needed = vp_frames_around(vp_filter_input_info(filter, input), region);
}

static const vp_parameter parameters[] = {
    {"dark", VP_PARAMETER_INPUT, .flags = VP_PARAMETER_OWN_GRID},
    {0},
};

const vp_filter_class vp_calibration_class = {
    VP_FILTER_CLASS,
    .name = "flat_field_calibration",
    .summary = "Finds each pixel's response and dark",
    .parameters = parameters,
    .state_size = sizeof(atomic_bool),
    .inform = inform,
    .request = request,
    .generate = generate,
};
