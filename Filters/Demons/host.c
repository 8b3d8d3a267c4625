/* The engine of `demons` on the CPU: it deals runs of rows to the threads. */
#include "engine.h"

#include "Core/checked.h"

#include <string.h>

enum { SAMPLES_AN_ITEM = 1 << 14, PROBES_AT_ONCE = 512, STRANDS_AN_ITEM = 256 };

typedef struct sweep {
    const vp_demons_loops *loops;
    vp_demons_grid grid;
    void (*row)(const struct sweep *all, int y, int z, int worker);
    float *buffer;
    const vp_demons_stage *stage;
    vp_demons_sources from;
    vp_view view;
    int64_t time;
    void *results;
} sweep;

static int64_t rows_an_item(vp_demons_grid grid)
{
    return vp_divide_up(SAMPLES_AN_ITEM, grid.pitch);
}

static vp_status sweep_item(void *user, size_t item, int worker)
{
    const sweep *all = user;
    const int64_t height = all->grid.size[1], first = (int64_t)item * rows_an_item(all->grid);
    const int64_t end = vp_least(first + rows_an_item(all->grid), height * all->grid.size[2]);
    for (int64_t row = first; row < end; row++)
        all->row(all, (int)(row % height), (int)(row / height), worker);
    return VP_OK;
}

static vp_status sweep_rows(vp_demons_engine *engine, sweep *all)
{
    all->loops = VP_FOR_JOB(vp_demons_loops, engine->job);
    const int64_t rows = (int64_t)all->grid.size[1] * all->grid.size[2];
    return vp_job_parallel(engine->job, (size_t)vp_divide_up(rows, rows_an_item(all->grid)),
                           sweep_item, all);
}

static float *buffer_row(const sweep *all, int y, int z)
{
    return all->buffer + ((ptrdiff_t)z * all->grid.size[1] + y) * all->grid.pitch;
}

static vp_status allocate(vp_demons_engine *engine, size_t floats, vp_demons_buffer **buffer)
{
    /* With the margins that lanes.h needs. */
    void *memory = NULL;
    vp_status status =
        vp_job_memory(engine->job, (floats + (size_t)2 * VP_DEMONS_PITCH) * sizeof(float), &memory);
    if (status == VP_OK) *buffer = (vp_demons_buffer *)((float *)memory + VP_DEMONS_PITCH);
    return status;
}

static vp_status write_floats(vp_demons_engine *engine, vp_demons_buffer *to, const float *from,
                              size_t count)
{
    (void)engine;
    memcpy(to, from, count * sizeof *from);
    return VP_OK;
}

static void take_row(const sweep *all, int y, int z, int worker)
{
    (void)worker;
    const float *restrict from = vp_view_at(&all->view, 0, y, z, all->time);
    float *restrict to = buffer_row(all, y, z);
    const int width = all->grid.size[0];
    for (int x = 0; x < width; x++) to[x] = fabsf(from[x]) < INFINITY ? from[x] : NAN;
    for (int x = width; x < all->grid.pitch; x++) to[x] = NAN;
}

static vp_status take_in(vp_demons_engine *engine, vp_demons_buffer *to, vp_demons_grid grid,
                         int input, int64_t time)
{
    sweep all = {.grid = grid, .row = take_row, .buffer = (float *)to, .time = time};
    vp_status status = vp_job_input(engine->job, input, VP_F32, &all.view);
    return status == VP_OK ? sweep_rows(engine, &all) : status;
}

static void hand_row(const sweep *all, int y, int z, int worker)
{
    (void)worker;
    float *restrict to = vp_view_at(&all->view, 0, y, z, all->time);
    const ptrdiff_t components = all->view.components;
    for (ptrdiff_t c = 0; c < components; c++) {
        const float *restrict from = buffer_row(all, y, z) + c * vp_demons_plane(all->grid);
        for (ptrdiff_t x = 0; x < all->grid.size[0]; x++) to[x * components + c] = from[x];
    }
}

static vp_status hand_out(vp_demons_engine *engine, vp_demons_buffer *from, vp_demons_grid grid,
                          int64_t time)
{
    sweep all = {.grid = grid, .row = hand_row, .buffer = (float *)from, .time = time};
    vp_status status = vp_job_output(engine->job, &all.view);
    return status == VP_OK ? sweep_rows(engine, &all) : status;
}

static void make_row(const sweep *all, int y, int z, int worker)
{
    (void)worker;
    all->loops->stage(buffer_row(all, y, z), vp_demons_plane(all->grid), all->stage, &all->from,
                      (vp_demons_run){0, all->grid.pitch, y, z});
}

static vp_status make(vp_demons_engine *engine, vp_demons_buffer *to, const vp_demons_stage *stage,
                      vp_demons_sources from, const vp_demons_blur *blur)
{
    if (blur) return vp_demons_make_smooth(engine, (float *)to, stage, &from, blur);
    return sweep_rows(engine, &(sweep){.grid = stage->grid,
                                       .row = make_row,
                                       .buffer = (float *)to,
                                       .stage = stage,
                                       .from = from});
}

static void tally_row(const sweep *all, int y, int z, int worker)
{
    vp_demons_tally *own = (vp_demons_tally *)all->results + worker;
    _Alignas(64) float steps[3][PROBES_AT_ONCE];
    uint64_t squares = 0;
    for (int x = 0; x < all->grid.pitch; x += PROBES_AT_ONCE) {
        const int count = (int)vp_least(PROBES_AT_ONCE, all->grid.pitch - x);
        all->loops->stage((float *)steps, PROBES_AT_ONCE, all->stage, &all->from,
                          (vp_demons_run){x, count, y, z});
        for (int i = 0; i < count; i++) {
            const int64_t moving = (int64_t)steps[0][i], distance = (int64_t)steps[2][i];
            if (moving < 0) continue;
            vp_demons_bin *bin = &own->bins[moving / (VP_DEMONS_STEPS / VP_DEMONS_BINS)];
            bin->count++;
            bin->moving += (uint64_t)moving;
            bin->fixed += (uint64_t)(int64_t)steps[1][i];
            squares += (uint64_t)(distance * distance);
        }
    }
    own->squares += squares;
}

static vp_status tally(vp_demons_engine *engine, vp_demons_tally *to, const vp_demons_stage *stage,
                       vp_demons_sources from)
{
    const size_t workers = (size_t)vp_job_workers(engine->job);
    vp_status status =
        engine->totals ? VP_OK : vp_job_memory(engine->job, workers * sizeof *to, &engine->totals);
    if (status != VP_OK) return status;
    vp_demons_tally *each = memset(engine->totals, 0, workers * sizeof *to);
    status = sweep_rows(
        engine,
        &(sweep){
            .grid = stage->grid, .row = tally_row, .stage = stage, .from = from, .results = each});
    *to = each[0];
    for (size_t worker = 1; worker < workers; worker++) {
        for (int i = 0; i < VP_DEMONS_BINS; i++) {
            to->bins[i].count += each[worker].bins[i].count;
            to->bins[i].moving += each[worker].bins[i].moving;
            to->bins[i].fixed += each[worker].bins[i].fixed;
        }
        to->squares += each[worker].squares;
    }
    return status;
}

static vp_status follow_strands(void *user, size_t item, int worker)
{
    (void)worker;
    const sweep *all = user;
    vp_demons_extremes *to = all->results;
    const int64_t first = (int64_t)item * STRANDS_AN_ITEM, samples = vp_demons_samples(all->grid);
    const int64_t count = vp_least(STRANDS_AN_ITEM, VP_DEMONS_STRANDS - first);
    float low[STRANDS_AN_ITEM], high[STRANDS_AN_ITEM];
    for (int i = 0; i < STRANDS_AN_ITEM; i++) {
        low[i] = INFINITY;
        high[i] = -INFINITY;
    }
    for (int64_t at = first; at < samples; at += VP_DEMONS_STRANDS)
        all->loops->widen(low, high, all->buffer + at, (int)vp_least(count, samples - at));
    memcpy(to->least + first, low, (size_t)count * sizeof *low);
    memcpy(to->most + first, high, (size_t)count * sizeof *high);
    return VP_OK;
}

static vp_status extremes(vp_demons_engine *engine, vp_demons_extremes *to, vp_demons_buffer *from,
                          vp_demons_grid grid)
{
    sweep all = {VP_FOR_JOB(vp_demons_loops, engine->job), grid, .buffer = (float *)from,
                 .results = to};
    return vp_job_parallel(engine->job, (size_t)vp_divide_up(VP_DEMONS_STRANDS, STRANDS_AN_ITEM),
                           follow_strands, &all);
}

const vp_demons_calls vp_demons_on_host = {allocate, write_floats, take_in, hand_out,
                                           make,     tally,        extremes};
