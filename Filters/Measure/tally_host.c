/* A tally on the CPU. */
#include "Filters/Measure/tally_loops.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/error.h"

#include <stdlib.h>

enum {
    ITEM_SAMPLES = 1 << 17,
    MOST_SHEET_COUNTERS = 3 << 16, /* in all ways, beyond which they cost more than they save */
    MOST_COMPARED_STARTS = 16      /* a search is quicker for more */
};

/* One thread's counts. Each way has a counter more, for what is left out. */
typedef struct vp_tally_sheet {
    struct vp_tally_sheet *next;
    uint64_t samples;
    size_t ways, stride;
    uint32_t counts[];
} sheet;

typedef struct work {
    vp_tally *tally;
    const vp_tally_loops *loops;
    vp_view in, mask;
    int64_t shape[4];
} work;

static sheet *take_sheet(vp_tally *tally, int64_t pixels)
{
    pthread_mutex_lock(&tally->lock);
    sheet *taken = tally->idle;
    if (taken) tally->idle = taken->next;
    pthread_mutex_unlock(&tally->lock);
    if (taken) return taken;
    /* The padding keeps the ways of one counter out of each other's cache set. */
    size_t stride = tally->rule.counters + 80, ways = VP_TALLY_WAYS;
    while (ways > 1 && (int64_t)(ways * stride) > vp_least(MOST_SHEET_COUNTERS, pixels / 4))
        ways /= 2;
    taken = calloc(1, sizeof *taken + ways * stride * sizeof *taken->counts);
    if (taken) *taken = (sheet){.ways = ways, .stride = stride};
    return taken;
}

static void hand_in(vp_tally *tally, sheet *full)
{
    for (size_t way = 0; way < full->ways; way++)
        vp_tally_add(tally, full->counts + way * full->stride, 0, tally->rule.counters);
    free(full);
}

static void give_sheet(vp_tally *tally, sheet *given)
{
    if (given->samples > INT32_MAX) {
        hand_in(tally, given);
        return;
    }
    pthread_mutex_lock(&tally->lock);
    given->next = tally->idle;
    tally->idle = given;
    pthread_mutex_unlock(&tally->lock);
}

void vp_tally_end(vp_tally *tally)
{
    while (tally->idle) {
        sheet *full = tally->idle;
        tally->idle = full->next;
        hand_in(tally, full);
    }
}

/* A byte for each of `count` samples of a row, from `first` on. */
static const uint8_t *mask_bytes(const work *all, const char *row, int64_t first, int count,
                                 uint8_t bytes[VP_TALLY_CHUNK])
{
    const vp_view *mask = &all->mask;
    int repeats = all->in.components / mask->components;
    if (mask->type == VP_U8 && repeats == 1) return (const uint8_t *)row + first;
    double values[VP_TALLY_CHUNK];
    int64_t from = first / repeats, to = (first + count - 1) / repeats + 1;
    vp_rows_baseline.convert[VP_F64][mask->type](
        values, row + (size_t)from * vp_type_size(mask->type), to - from);
    for (int i = 0, entry = 0, turn = (int)(first % repeats); i < count; i++) {
        bytes[i] = values[entry] != 0;
        if (++turn == repeats) turn = 0, entry++;
    }
    return bytes;
}

static void find_counters(const work *all, vp_tally_chunk *chunk)
{
    const vp_tally_rule *rule = &all->tally->rule;
    bool wide = vp_key_bits(rule->type) == 64;
    int32_t *restrict counters = chunk->counters;
    const int count = chunk->count;
    (rule->mode == VP_TALLY_GUESS ? all->loops->guess : all->loops->load)[rule->type](chunk,
                                                                                      all->tally);
    if (rule->mode == VP_TALLY_DIGITS && rule->start_count <= MOST_COMPARED_STARTS)
        all->loops->digits[wide](chunk, all->tally);
    else if (rule->mode != VP_TALLY_GUESS)
        for (int i = 0; i < count; i++)
            counters[i] =
                (int32_t)vp_tally_counter(rule, wide ? chunk->keys.u64[i] : chunk->keys.u32[i]);
    const uint8_t *restrict mask = chunk->mask;
    const int32_t left_out = (int32_t)rule->counters;
    if (!mask) return;
    for (int i = 0; i < count; i++) counters[i] ^= (counters[i] ^ left_out) & -(int32_t)!mask[i];
}

/* `own` is NULL for VP_TALLY_RANGE. */
static void scan_row(const work *all, const int64_t at[4], int64_t length, vp_tally_chunk *chunk,
                     sheet *own)
{
    const vp_type type = all->in.type;
    const int sample_bytes = (int)vp_type_size(type);
    const char *row = vp_view_at(&all->in, at[0], at[1], at[2], at[3]);
    const char *mask = all->mask.data ? vp_view_at(&all->mask, at[0], at[1], at[2], at[3]) : NULL;
    uint32_t *ways[VP_TALLY_WAYS];
    for (size_t way = 0; own && way < VP_TALLY_WAYS; way++)
        ways[way] = own->counts + (way & (own->ways - 1)) * own->stride;
    const vp_tally_rule *rule = &all->tally->rule;
    if (!mask && !own && all->loops->span[type]) {
        all->loops->span[type](row, length, rule, &chunk->lowest, &chunk->highest);
        return;
    }
    if (!mask && own && rule->counters - 1 == vp_key_top(type) && all->loops->occur[type] &&
        rule->mode == VP_TALLY_DIGITS && rule->start_count == 1) {
        all->loops->occur[type](row, length, ways);
        return;
    }
    uint8_t bytes[VP_TALLY_CHUNK];
    for (int64_t first = 0; first < length; first += VP_TALLY_CHUNK) {
        chunk->count = (int)vp_least(VP_TALLY_CHUNK, length - first);
        chunk->samples = row + first * sample_bytes;
        chunk->mask = mask ? mask_bytes(all, mask, first, chunk->count, bytes) : NULL;
        if (own) {
            find_counters(all, chunk);
            all->loops->count(chunk, ways, sample_bytes);
        } else {
            all->loops->load[type](chunk, all->tally);
            all->loops->range[sample_bytes == 8](chunk, all->tally);
        }
    }
    chunk->mask = NULL;
}

static bool rows_adjoin(const vp_view *view, const vp_region *tile)
{
    return !view->data || view->stride_bytes[1] == tile->size[0] * view->stride_bytes[0];
}

static vp_status scan_tile(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    vp_region tile = vp_region_tile(&all->in.region, all->shape, item);
    sheet *own = all->tally->rule.mode == VP_TALLY_RANGE
                     ? NULL
                     : take_sheet(all->tally, vp_region_pixels(&all->in.region));
    if (!own && all->tally->rule.mode != VP_TALLY_RANGE) return vp_fail_memory();
    if (rows_adjoin(&all->in, &tile) && rows_adjoin(&all->mask, &tile)) {
        tile.size[0] *= tile.size[1];
        tile.size[1] = 1;
    }
    vp_tally_chunk chunk;
    chunk.lowest = UINT64_MAX;
    chunk.highest = 0;
    const int64_t *first = tile.index, *size = tile.size;
    for (int64_t t = first[3]; t < first[3] + size[3]; t++)
        for (int64_t z = first[2]; z < first[2] + size[2]; z++)
            for (int64_t y = first[1]; y < first[1] + size[1]; y++)
                scan_row(all, (int64_t[]){first[0], y, z, t}, size[0] * all->in.components, &chunk,
                         own);
    vp_tally_widen(all->tally, chunk.lowest, chunk.highest);
    if (!own) return VP_OK;
    own->samples += (uint64_t)(vp_region_pixels(&tile) * all->in.components);
    give_sheet(all->tally, own);
    return VP_OK;
}

vp_status vp_tally_on_host(vp_job *job, vp_tally *tally, const vp_region *region)
{
    work all = {tally, VP_FOR_JOB(vp_tally_loops, job)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK && tally->rule.mask)
        status = vp_job_input(job, tally->rule.mask, VP_TYPE_NONE, &all.mask);
    if (status != VP_OK) return status;
    vp_region_run_shape(region, vp_divide_up(ITEM_SAMPLES, all.in.components), all.shape);
    return vp_job_parallel(job, vp_region_tile_count(region, all.shape), scan_tile, &all);
}
