/* Divides projections by a calibration, and fills in what is not finite, in one pass. */
#include "flat_field.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/job.h"
#include "transmission_text.h"

#include <voxpipe/opencl.h>

enum { CALIBRATION = 1, ITEM_SAMPLES = 1 << 16, WORKER_ROWS = 4 };

typedef struct work {
    const vp_rows *rows;
    vp_view in, calibration, out; /* the first two have the same columns and rows */
    vp_type type;                 /* of the calibration, and of the arithmetic */
    int64_t shape[4];
    char *memory;
    size_t row_bytes;
} work;

/* divide_F() returns whether all are finite. fill_F() mends the middle one of three rows. */
#define DEFINE_LOOPS(F)                                                                            \
    static bool divide_##F(void *row, const void *responses, const void *darks, int64_t count)     \
    {                                                                                              \
        vp_##F *restrict own = row;                                                                \
        const vp_##F *response = responses, *dark = darks;                                         \
        int gaps = 0;                                                                              \
        for (int64_t i = 0; i < count && dark; i++) own[i] -= dark[i];                             \
        for (int64_t i = 0; i < count; i++) {                                                      \
            own[i] /= response[i];                                                                 \
            gaps |= own[i] - own[i] != 0;                                                          \
        }                                                                                          \
        return !gaps;                                                                              \
    }                                                                                              \
    static void fill_##F(void *filled, char *const rows[3], int64_t step, int64_t count)           \
    {                                                                                              \
        const vp_##F *middle = (const void *)rows[1];                                              \
        for (int64_t i = 0; i < count; i++) {                                                      \
            ((vp_##F *)filled)[i] = middle[i];                                                     \
            if (isfinite(middle[i])) continue;                                                     \
            const int64_t at[3] = {i < step ? i : i - step, i, i + step < count ? i + step : i};   \
            vp_##F around[9];                                                                      \
            for (int k = 0; k < 9; k++)                                                            \
                around[k] = ((const vp_##F *)(const void *)rows[k / 3])[at[k % 3]];                \
            ((vp_##F *)filled)[i] = vp_filling_##F(around);                                        \
        }                                                                                          \
    }
DEFINE_LOOPS(f32)
DEFINE_LOOPS(f64)

static bool divide_row(const work *all, int64_t y, int64_t z, int64_t t, char *to)
{
    const int64_t *first = all->in.region.index, *size = all->in.region.size;
    const int64_t count = size[0] * all->in.components;
    const vp_view *calibration = &all->calibration;
    y = vp_most(first[1], vp_least(y, first[1] + size[1] - 1));
    all->rows->convert[all->type][all->in.type](to, vp_view_at(&all->in, first[0], y, z, t), count);
    return (all->type == VP_F64 ? divide_f64 : divide_f32)(
        to, vp_view_at(calibration, first[0], y, VP_RESPONSE_SLICE, 0),
        calibration->region.size[2] > VP_DARK_SLICE
            ? vp_view_at(calibration, first[0], y, VP_DARK_SLICE, 0)
            : NULL,
        count);
}

/* A row is divided one ahead of its turn, in a ring of three. */
static void transmit_rows(const work *all, vp_range rows, int64_t z, int64_t t, char *memory)
{
    const vp_region *region = &all->out.region;
    const int64_t step = all->in.components;
    const int64_t lead = (region->index[0] - all->in.region.index[0]) * step;
    char *ring[3] = {memory, memory + all->row_bytes, memory + 2 * all->row_bytes};
    char *filled = memory + 3 * all->row_bytes;
    bool is_whole = divide_row(all, rows.from, z, t, ring[1]);
    if (!is_whole) divide_row(all, rows.from - 1, z, t, ring[0]);
    for (int64_t y = rows.from; y < rows.to; y++) {
        const bool is_next_whole =
            (is_whole && y + 1 == rows.to) || divide_row(all, y + 1, z, t, ring[2]);
        if (!is_whole)
            (all->type == VP_F64 ? fill_f64 : fill_f32)(filled, ring, step,
                                                        all->in.region.size[0] * step);
        all->rows->convert[all->out.type][all->type](
            vp_view_at(&all->out, region->index[0], y, z, t),
            (is_whole ? ring[1] : filled) + (size_t)lead * vp_type_size(all->type),
            region->size[0] * step);
        char *oldest = ring[0];
        ring[0] = ring[1], ring[1] = ring[2], ring[2] = oldest;
        is_whole = is_next_whole;
    }
}

static vp_status transmit_tile(void *user, size_t item, int worker)
{
    const work *all = user;
    const vp_region tile = vp_region_tile(&all->out.region, all->shape, item);
    for (int64_t t = tile.index[3]; t < tile.index[3] + tile.size[3]; t++)
        for (int64_t z = tile.index[2]; z < tile.index[2] + tile.size[2]; z++)
            transmit_rows(all, vp_range_of(&tile, 1), z, t,
                          all->memory + (size_t)worker * WORKER_ROWS * all->row_bytes);
    return VP_OK;
}

static vp_status on_host(vp_job *job, const vp_region *region)
{
    work all = {vp_rows_for(job->device->context->simd), .type = vp_filter_real_type(job->filter)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_input(job, CALIBRATION, all.type, &all.calibration);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    vp_region_run_shape(region, vp_most(region->size[0], ITEM_SAMPLES / all.in.components),
                        all.shape);
    const size_t items = vp_region_tile_count(region, all.shape);
    all.row_bytes = (size_t)vp_round_up(
        all.in.region.size[0] * all.in.components * (int64_t)vp_type_size(all.type), VP_CACHE_LINE);
    const size_t workers = (size_t)vp_least((int64_t)items, vp_job_workers(job));
    status = vp_job_memory(job, workers * WORKER_ROWS * all.row_bytes, (void **)&all.memory);
    return status != VP_OK ? status : vp_job_parallel(job, items, transmit_tile, &all);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    if (!vp_job_is_opencl(job)) return on_host(job, region);
    const int64_t *size = region->size;
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_INPUT("calibration", CALIBRATION),
                                     VP_BIND_OUTPUT("out"),
                                     {0}};
    return vp_run_opencl(
        job,
        &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_transmission_text), .arguments = arguments,
                            .items = {(size_t)(size[0] * filter->info.components), (size_t)size[1],
                                      (size_t)(vp_divide_up(size[2], VP_FLAT_VIEWS) * size[3])}});
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    outline->radius[0] = outline->radius[1] = 1;
    outline->cost = 10;
    filter->stores_alone = true;
    /* It stores in any type. */
    outline->info->type = vp_filter_cast_type(filter);
    return VP_OK;
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    if (input == CALIBRATION)
        *needed = vp_frames_around(vp_filter_input_info(filter, input), region);
}

static const vp_parameter parameters[] = {
    {"calibration", VP_PARAMETER_INPUT, .flags = VP_PARAMETER_OWN_GRID},
    {0},
};

const vp_filter_class vp_transmission_class = {
    VP_FILTER_CLASS,
    .name = "flat_field_transmission",
    .summary = "Takes off the dark, divides by the response, and fills the gaps",
    .parameters = parameters,
    .inform = inform,
    .request = request,
    .generate = generate,
};
