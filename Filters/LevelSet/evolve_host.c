/* Evolves on the CPU: the memory, the list of tiles, and the order of the loops in band_loops.h. */
#include "Core/checked.h"
#include "band_loops.h"
#include "evolve.h"

#include <string.h>

enum { FEWEST_FOR_THREADS = 4 }; /* shares */

typedef struct host {
    vp_band_field field;
    vp_evolution *run;
    const vp_band_loops *loops;
    uint64_t *wanted; /* a bit for each tile of the next list; otherwise clear */
    size_t words, workers;
} host;

static vp_status allocate(host *own)
{
    vp_band_field *field = &own->field;
    size_t tiles = own->run->tile_count, copy = (tiles + 1) * VP_BAND_TILE;
    own->words = tiles / 64 + 1;
    own->workers = (size_t)vp_job_workers(own->run->job);
    const size_t bytes[] = {(2 * copy + VP_BAND_TILE) * sizeof *field->levels,
                            tiles * sizeof *field->touched,
                            tiles * sizeof *field->list,
                            (tiles / VP_SHARE_TILES + 1) * sizeof *field->shares,
                            own->workers * sizeof *field->findings,
                            own->words * sizeof *own->wanted,
                            tiles * VP_CLOSE_BYTES};
    void *memory[VP_COUNT(bytes)];
    for (size_t i = 0; i < VP_COUNT(bytes); i++) {
        vp_status status = vp_job_memory(own->run->job, bytes[i], &memory[i]);
        if (status != VP_OK) return status;
    }
    int16_t *all = memory[0];
    field->levels = all + VP_BAND_TILE;
    field->spare = field->levels + copy;
    field->touched = memory[1];
    field->list = memory[2];
    field->shares = memory[3];
    field->findings = memory[4];
    own->wanted = memory[5];
    field->close = memory[6];
    memset(own->wanted, 0, bytes[5]);
    for (int pixel = 0; pixel < VP_BAND_TILE; pixel++) {
        all[pixel] = all[copy + (size_t)pixel] = all[2 * copy + (size_t)pixel] = VP_BAND_ABSENT;
        field->faces[pixel] = (uint16_t)vp_band_faces(&own->run->band, pixel);
    }
    return VP_OK;
}

/* Adds up what the workers have found since the last call. */
static vp_band_census collect(host *own)
{
    vp_band_census all = {0};
    for (size_t worker = 0; worker < own->workers; worker++) {
        vp_band_census *found = &own->field.findings[worker].census;
        all.count += found->count;
        all.sum += found->sum;
        all.peak = (uint32_t)vp_most(all.peak, found->peak);
        all.signs |= found->signs;
        all.tally.has_strayed |= found->tally.has_strayed;
        all.tally.count += found->tally.count;
        all.tally.sum += found->tally.sum;
        all.tally.active += found->tally.active;
        all.tally.squares += found->tally.squares;
        for (int term = 0; term < 3; term++)
            all.tally.peaks[term] =
                (uint32_t)vp_most(all.tally.peaks[term], found->tally.peaks[term]);
        *found = (vp_band_census){0};
    }
    return all;
}

static vp_status each_row(host *own, vp_work_callback *loop)
{
    size_t rows = own->run->tile_count / (size_t)own->field.band.tiles[0];
    return vp_job_parallel(own->run->job, rows, loop, &own->field);
}

static vp_status each_share(host *own, vp_work_callback *loop)
{
    size_t shares = (own->field.listed + VP_SHARE_TILES - 1) / VP_SHARE_TILES;
    if (shares >= FEWEST_FOR_THREADS)
        return vp_job_parallel(own->run->job, shares, loop, &own->field);
    for (size_t share = 0; share < shares; share++) loop(&own->field, share, 0);
    return VP_OK;
}

/* The new list is in the order of memory. */
static void relist(host *own)
{
    vp_band_field *field = &own->field;
    const vp_band band = field->band;
    for (size_t i = 0; i < field->listed; i++) {
        uint32_t tile = field->list[i], touched = field->touched[tile];
        if (!touched) continue;
        own->wanted[tile / 64] |= (uint64_t)1 << tile % 64;
        touched &= vp_band_locate(&band, tile, (int32_t[3]){0});
        VP_UNROLL
        for (int face = 0; face < 6; face++) {
            uint32_t next = touched >> face & 1 ? vp_band_behind(&band, tile, face) : tile;
            own->wanted[next / 64] |= (uint64_t)1 << next % 64;
        }
    }
    size_t count = 0;
    for (size_t word = 0; word < own->words; word++)
        for (uint64_t *bits = &own->wanted[word]; *bits; *bits &= *bits - 1)
            field->list[count++] = (uint32_t)(word * 64) + (uint32_t)__builtin_ctzll(*bits);
    field->listed = count;
}

static vp_status spread(host *own, bool back)
{
    own->field.spreads_back = back;
    return each_share(own, own->loops->spread);
}

/* Makes the levels and the list, and the sums that the first step starts from. */
static vp_status begin(host *own, vp_band_tally *first)
{
    vp_evolution *run = own->run;
    vp_band_field *field = &own->field;
    memset(field->findings, 0, own->workers * sizeof *field->findings);
    memset(field->touched, 0, run->tile_count);
    memset(field->close, 0, run->tile_count * VP_CLOSE_BYTES);
    field->band = run->band;
    vp_status status = vp_evolution_progress(run);
    if (status == VP_OK && run->band.method == VP_BAND_CHAN_VESE)
        status = each_row(own, own->loops->survey);
    vp_evolution_weigh(run, vp_f32_of_bits(collect(own).peak));
    field->band = run->band;
    if (status == VP_OK) status = each_row(own, own->loops->plant);
    vp_band_census found = collect(own);
    field->band.count = found.count;
    field->band.sum = found.sum;
    *first = found.tally;
    if (status == VP_OK) status = vp_evolution_check(run, found.signs);

    field->listed = 0;
    for (uint32_t tile = 0; tile < run->tile_count; tile++)
        if (field->touched[tile]) field->list[field->listed++] = tile;
    for (int layer = 1; layer <= 2 && status == VP_OK; layer++) {
        relist(own);
        status = spread(own, layer == 2);
    }
    return status;
}

/* Takes the sums on to the next step, and fills in the rest of the tally. */
static vp_status step(host *own, vp_band_tally *tally)
{
    vp_band_field *field = &own->field;
    relist(own);
    vp_band_means(&field->band, tally->count, tally->sum, field->means);
    vp_status status = each_share(own, own->loops->rate);
    const vp_band_tally rated = collect(own).tally;
    field->pace = vp_band_pace(&field->band, rated.peaks);
    bool inspects = vp_evolution_inspects(own->run, 0);
    if (status == VP_OK && inspects) status = each_share(own, own->loops->inspect);
    if (status == VP_OK) status = each_share(own, own->loops->move);
    vp_band_tally found = collect(own).tally;
    memcpy(found.peaks, rated.peaks, sizeof found.peaks);
    found.listed = (uint32_t)field->listed;
    found.inspected = inspects;
    found.count += tally->count;
    found.sum += tally->sum;
    *tally = found;
    for (int pass = 0; pass < 3 && status == VP_OK; pass++) status = spread(own, pass != 1);
    return status;
}

static vp_band_image image_at(const vp_view *view, int64_t time)
{
    const ptrdiff_t *stride = view->stride_bytes, bytes = sizeof(float);
    return (vp_band_image){vp_view_at(view, 0, 0, 0, time),
                           {1, stride[1] / bytes, stride[2] / bytes}};
}

static vp_status evolve(host *own, const vp_view inputs[3], const vp_view *result)
{
    vp_evolution *run = own->run;
    vp_band_field *field = &own->field;
    field->start = image_at(&inputs[VP_EVOLVE_START], run->time);
    field->feature = image_at(&inputs[VP_EVOLVE_FEATURE], run->time);
    field->smooth = image_at(&inputs[VP_EVOLVE_SMOOTH], run->time);
    field->result = vp_view_at(result, 0, 0, 0, run->time);
    memcpy(field->result_stride, image_at(result, run->time).stride, sizeof field->result_stride);
    vp_band_tally tally;
    vp_status status = begin(own, &tally);
    for (bool ends = run->most_steps == 0; !ends && status == VP_OK;) {
        status = step(own, &tally);
        ends = vp_evolution_ends(run, &tally);
        if (status == VP_OK) status = vp_evolution_progress(run);
    }
    if (status == VP_OK) status = each_row(own, own->loops->emit);
    vp_evolution_report(run, collect(own).signs);
    return status;
}

vp_status vp_evolve_on_host(vp_evolution *run)
{
    host own = {.run = run, .loops = VP_FOR_JOB(vp_band_loops, run->job)};
    vp_view inputs[3], result;
    vp_status status = vp_job_output(run->job, &result);
    for (int input = 0; input < 3 && status == VP_OK; input++)
        status = vp_job_input(run->job, input, VP_F32, &inputs[input]);
    if (status == VP_OK) status = allocate(&own);
    for (; run->time < run->times && status == VP_OK; run->time++)
        status = evolve(&own, inputs, &result);
    return status;
}
