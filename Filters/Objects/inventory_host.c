/* An inventory on the CPU. A thread takes a block of the image run by run, with sums in closed
 * form, into a small cache of objects. It hands one in when another needs its place. */
#include "Filters/Objects/lookup.h"
#include "Filters/Objects/runs.h"

#include "Core/checked.h"
#include "Core/geometry.h"

enum { CACHE_BITS = 8, CACHED = 1 << CACHE_BITS, BLOCK_PIXELS = 1 << 17, BLOCK_SLICES = 8 };
enum { ROWS_AHEAD = 2 };

typedef struct work {
    vp_inventory *inventory;
    const vp_run_loops *loops;
    vp_view labels, values;
    int64_t shape[4];
} work;

typedef struct entry {
    vp_partial partial; /* its label is 0 while the entry is free */
    double scales[2];
} entry;

typedef struct block {
    const work *all;
    vp_region region;
    const vp_label_map *shifts;
    entry cache[CACHED];
} block;

static vp_status hand_in(const block *own, const entry *full)
{
    if (!full->partial.label) return VP_OK;
    return vp_inventory_add(own->all->inventory, own->region.index, &full->partial);
}

static double power_of_two(int exponent)
{
    return vp_f64_of_bits((uint64_t)(exponent + 1023) << 52);
}

static vp_status replace(const block *own, entry *taken, uint64_t label)
{
    const vp_status status = hand_in(own, taken);
    const int shift = vp_shift_of(vp_look_up(own->shifts, label));
    *taken = (entry){{label, .low = {UINT32_MAX, UINT32_MAX, UINT32_MAX}, .levels = {UINT64_MAX}},
                     {power_of_two(shift / 2), power_of_two(shift - shift / 2)}};
    return status;
}

static inline void add_run(vp_partial *to, const vp_label_run *run, uint32_t y, uint32_t z,
                           int detail)
{
    const uint32_t low[3] = {(uint32_t)run->start, y, z};
    const uint32_t high[3] = {(uint32_t)(run->start + run->length - 1), y, z};
    const uint64_t n = (uint64_t)run->length, first = low[0], last = high[0];
    to->count += n;
    for (int axis = 0; axis < 3; axis++) {
        to->low[axis] = low[axis] < to->low[axis] ? low[axis] : to->low[axis];
        to->high[axis] = high[axis] > to->high[axis] ? high[axis] : to->high[axis];
    }
    if (detail < VP_DETAIL_MOMENTS) return;
    const uint64_t x_sum = n * (first + last) / 2;
    const uint64_t x_squares = n * first * last + n * (n - 1) * (2 * n - 1) / 6;
    const uint64_t moments[9] = {x_sum,     n * y,     n * z,     x_squares, n * y * y,
                                 n * z * z, x_sum * y, n * y * z, x_sum * z};
    VP_UNROLL
    for (int i = 0; i < 9; i++) to->moments[i] += moments[i];
}

static const char *row_of(const vp_view *view, const vp_region *region, int64_t y, int64_t z)
{
    const int64_t *first = region->index;
    return vp_view_at(view, first[0], first[1] + y, first[2] + z, first[3]);
}

static vp_status scan_row(block *own, uint32_t y, uint32_t z)
{
    const work *all = own->all;
    const vp_region *region = &own->region;
    const int detail = all->inventory->detail, width = (int)region->size[0];
    const char *labels = row_of(&all->labels, region, y, z);
    const char *values = detail == VP_DETAIL_LEVELS ? row_of(&all->values, region, y, z) : NULL;
    const ptrdiff_t *label_steps = all->labels.stride_bytes, *steps = all->values.stride_bytes;
    const ptrdiff_t ahead = y + ROWS_AHEAD < region->size[1] ? ROWS_AHEAD : 0;
    vp_fetch_ahead(labels + ahead * label_steps[1], width * label_steps[0]);

    vp_label_run runs[VP_LONGEST_ROW];
    const int count = all->loops->find[all->labels.type](labels, width, runs);
    const int64_t *first = region->index;
    if (count < 0)
        return vp_fail_label(
            (int64_t[]){first[0] - 1 - count, first[1] + y, first[2] + z, first[3]});
    for (const vp_label_run *run = runs; run < runs + count; run++) {
        entry *cached = &own->cache[vp_scatter(run->label) >> (64 - CACHE_BITS)];
        if (cached->partial.label != run->label) {
            const vp_status status = replace(own, cached, run->label);
            if (status != VP_OK) return status;
        }
        add_run(&cached->partial, run, y, z, detail);
        if (!values) continue;
        /* Only the objects' intensities are read, and an object tends to go on in the next rows. */
        const char *start = values + run->start * steps[0];
        vp_fetch_ahead(start + ahead * steps[1], run->length * steps[0] + 63);
        all->loops->add_levels[all->values.type](&cached->partial.levels, start, run->length,
                                                 width - run->start, cached->scales);
    }
    return VP_OK;
}

static vp_status scan_block(void *user, size_t item, int worker)
{
    (void)worker;
    block own;
    own.all = user;
    own.region = vp_region_tile(&own.all->labels.region, own.all->shape, item);
    own.shifts = vp_lookup_at(own.all->inventory->shifts, own.region.index[3]);
    for (int i = 0; i < CACHED; i++) own.cache[i].partial.label = 0;
    vp_status status = VP_OK;
    for (uint32_t z = 0; z < own.region.size[2]; z++)
        for (uint32_t y = 0; y < own.region.size[1] && status == VP_OK; y++)
            status = scan_row(&own, y, z);
    for (int i = 0; i < CACHED && status == VP_OK; i++) status = hand_in(&own, &own.cache[i]);
    return status;
}

vp_status vp_inventory_on_host(vp_job *job, vp_inventory *inventory, const vp_region *region)
{
    work all = {inventory, VP_FOR_JOB(vp_run_loops, job)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.labels);
    if (status == VP_OK && inventory->detail == VP_DETAIL_LEVELS)
        status = vp_job_input(job, 1, VP_TYPE_NONE, &all.values);
    if (status != VP_OK) return status;
    all.shape[0] = vp_least(region->size[0], VP_LONGEST_ROW);
    all.shape[2] = vp_least(region->size[2], BLOCK_SLICES);
    all.shape[1] = vp_least(region->size[1], BLOCK_PIXELS / all.shape[0] / all.shape[2]);
    all.shape[3] = 1;
    return vp_job_parallel(job, vp_region_tile_count(region, all.shape), scan_block, &all);
}
