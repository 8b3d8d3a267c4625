/* Launches an inventory on a device. How many objects a part has is not known beforehand: if they
 * overflow the table, the part is taken again with a larger one or, failing that, in halves. */
#include "Filters/Objects/lookup.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/job.h"
#include "inventory_text.h"

#include <stdlib.h>
#include <string.h>

/* A table has a power of two of slots, and takes objects for half of them. */
enum { LEAST_SLOT_BITS = 6, USUAL_SLOT_BITS = 15, MOST_SLOT_BITS = 19, GROWTH_BITS = 4 };
enum { PLACE_BITS = 31, LONGEST_SIDE = 1 << 15 };
/* A team takes more slices only if that leaves so many work-items for each compute unit. */
enum { ITEMS_A_UNIT = 1920 };
/* Objects come to the host in batches, and its threads take them in shares. */
enum { MOST_BATCH = 1 << 15, SHARE = 4096 };

typedef struct work {
    vp_job *job;
    vp_inventory *inventory;
    const vp_device_lookup *shifts;
    vp_inventory_plan plan; /* with the present table's size, and the present part */
    vp_scratch *memory, *gathered;
    vp_partial *batch;
    size_t batch_count;
    vp_object *whole; /* records for the batch, if no other part has pixels of its objects */
} work;

static uint32_t bits_for(int64_t count)
{
    uint32_t bits = 0;
    while ((int64_t)1 << bits < count) bits++;
    return bits;
}

static size_t table_words(const work *all, uint32_t slot_bits)
{
    return VP_OUTCOME_WORDS + ((size_t)1 << slot_bits >> 1) +
           ((size_t)all->plan.words << slot_bits);
}

static size_t batch_room(uint32_t slot_bits)
{
    return (size_t)vp_least(MOST_BATCH, (int64_t)1 << slot_bits >> 1);
}

/* The size nearest to `wanted` that leaves half of the spare memory. */
static uint32_t affordable(const work *all, int64_t wanted)
{
    const size_t room = vp_spare_bytes(all->job) / 2;
    uint32_t bits = (uint32_t)vp_most(LEAST_SLOT_BITS, vp_least(wanted, MOST_SLOT_BITS));
    while (bits > LEAST_SLOT_BITS &&
           table_words(all, bits) * sizeof(uint32_t) + batch_room(bits) * sizeof(vp_partial) > room)
        bits--;
    return bits;
}

static vp_status make_table(work *all, uint32_t slot_bits)
{
    all->plan.slot_bits = slot_bits;
    all->plan.capacity = 1U << slot_bits >> 1;
    const size_t batch_bytes = batch_room(slot_bits) * sizeof(vp_partial);
    free(all->batch);
    all->batch = malloc(batch_bytes);
    if (!all->batch) return vp_fail_memory();
    vp_status status =
        vp_scratch_new(all->job, table_words(all, slot_bits) * sizeof(uint32_t), &all->memory);
    return status != VP_OK ? status : vp_scratch_new(all->job, batch_bytes, &all->gathered);
}

/* Each kernel takes both inputs, so that all are in one program. */
#define COMMON_ARGUMENTS(all)                                                                      \
    VP_BIND_INPUT("in", 0), VP_BIND_INPUT("values", (all)->plan.detail == VP_DETAIL_LEVELS),       \
        VP_BIND_SCRATCH("memory", (all)->memory)

static vp_status launch_line(const work *all, const char *name, const vp_argument *arguments,
                             size_t items)
{
    return vp_run_opencl(all->job,
                         &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_inventory_text), .name = name,
                                             .arguments = arguments, .items = {items}});
}

static vp_status survey(work *all, const vp_region *part, uint32_t outcome[VP_OUTCOME_WORDS])
{
    vp_inventory_plan *plan = &all->plan;
    const int64_t *size = part->size;
    memcpy(plan->first, part->index, sizeof plan->first);
    for (int axis = 0; axis < 3; axis++) plan->extent[axis] = (uint32_t)size[axis];
    plan->x_bits = bits_for(size[0]);
    plan->y_bits = bits_for(size[1]);
    const int64_t items = vp_region_pixels(part) / VP_TEAM,
                  busy = vp_most(1, all->job->device->info->compute_units) * ITEMS_A_UNIT;
    plan->depth = (uint32_t)vp_most(1, vp_least(vp_least(items / busy, size[2]), VP_MOST_DEPTH));
    const int64_t layers = vp_divide_up(size[2], plan->depth);
    plan->band_bits = VP_TEAM_BITS - bits_for(vp_least(layers, VP_TEAMS));
    const size_t words = table_words(all, plan->slot_bits);
    const vp_argument clearing[] = {COMMON_ARGUMENTS(all), VP_BIND_INTEGER("words", words), {0}};
    const vp_argument surveying[] = {COMMON_ARGUMENTS(all),
                                     VP_BIND_SCRATCH("offsets", all->shifts->offsets),
                                     VP_BIND_SCRATCH("shifts", all->shifts->values),
                                     VP_BIND_DATA("plan", plan, sizeof *plan),
                                     {0}};
    const vp_opencl_launch launch = {
        VP_OPENCL_LAUNCH(vp_inventory_text), .name = "survey", .arguments = surveying,
        .items = {(size_t)size[0],
                  (size_t)vp_divide_up(size[1], VP_TEAM << plan->band_bits) * VP_TEAMS,
                  (size_t)vp_divide_up(layers, VP_TEAMS >> plan->band_bits)},
        .group = {VP_TEAM, VP_TEAMS}};
    vp_status status = launch_line(all, "clear", clearing, words);
    if (status == VP_OK) status = vp_run_opencl(all->job, &launch);
    if (status != VP_OK) return status;
    return vp_scratch_read(all->job, outcome, all->memory, 0, VP_OUTCOME_WORDS * sizeof *outcome);
}

static vp_status add_share(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    vp_status status = VP_OK;
    const size_t first = item * SHARE,
                 end = (size_t)vp_least((int64_t)(first + SHARE), (int64_t)all->batch_count);
    for (size_t i = first; i < end && all->whole; i++)
        vp_inventory_put(all->inventory, all->whole, i, all->plan.first, &all->batch[i]);
    for (size_t i = first; i < end && !all->whole && status == VP_OK; i++)
        status = vp_inventory_add(all->inventory, all->plan.first, &all->batch[i]);
    return status;
}

static vp_status collect(work *all, size_t found)
{
    if (found > all->inventory->most_found) all->inventory->most_found = found;
    const int64_t *size = vp_filter_input_info(all->job->filter, 0)->size;
    const uint32_t *extent = all->plan.extent;
    const bool is_whole = extent[0] == size[0] && extent[1] == size[1] && extent[2] == size[2];
    vp_status status = VP_OK;
    for (size_t from = 0; from < found && status == VP_OK; from += MOST_BATCH) {
        const size_t count = all->batch_count =
            (size_t)vp_least(MOST_BATCH, (int64_t)(found - from));
        const vp_argument arguments[] = {COMMON_ARGUMENTS(all),
                                         VP_BIND_SCRATCH("partials", all->gathered),
                                         VP_BIND_DATA("plan", &all->plan, sizeof all->plan),
                                         VP_BIND_INTEGER("from", from),
                                         VP_BIND_INTEGER("count", count),
                                         {0}};
        status = launch_line(all, "gather", arguments, count);
        all->whole = NULL;
        if (status == VP_OK && is_whole)
            status = vp_inventory_reserve(all->inventory, count, &all->whole);
        if (status == VP_OK)
            status =
                vp_scratch_read(all->job, all->batch, all->gathered, 0, count * sizeof *all->batch);
        if (status == VP_OK)
            status = vp_job_parallel(all->job, (count + SHARE - 1) / SHARE, add_share, all);
    }
    return status;
}

static vp_status fail_at(const vp_inventory_plan *plan, int64_t place)
{
    const int64_t *first = plan->first, row = place >> plan->x_bits, z = row >> plan->y_bits;
    return vp_fail_label((int64_t[]){first[0] + place - (row << plan->x_bits),
                                     first[1] + row - (z << plan->y_bits), first[2] + z, first[3]});
}

static vp_status take_tiles(work *all, const vp_region *region, const int64_t shape[4]);

static vp_status take_part(work *all, const vp_region *part)
{
    for (;;) {
        uint32_t outcome[VP_OUTCOME_WORDS] = {0};
        vp_status status = survey(all, part, outcome);
        if (status != VP_OK) return status;
        if (outcome[VP_BAD_PLACE]) return fail_at(&all->plan, outcome[VP_BAD_PLACE] - 1);
        if (!outcome[VP_IS_FULL]) return collect(all, outcome[VP_FOUND]);
        const uint32_t larger = affordable(
            all, vp_least(all->plan.slot_bits + GROWTH_BITS, bits_for(vp_region_pixels(part)) + 1));
        if (larger <= all->plan.slot_bits) break;
        status = make_table(all, larger);
        if (status != VP_OK) return status;
    }
    int64_t shape[4];
    memcpy(shape, part->size, sizeof shape);
    int longest = 2;
    for (int axis = 1; axis >= 0; axis--)
        if (shape[axis] > shape[longest]) longest = axis;
    shape[longest] = vp_divide_up(shape[longest], 2);
    return take_tiles(all, part, shape);
}

static vp_status take_tiles(work *all, const vp_region *region, const int64_t shape[4])
{
    vp_status status = VP_OK;
    for (size_t i = 0; i < vp_region_tile_count(region, shape) && status == VP_OK; i++) {
        const vp_region part = vp_region_tile(region, shape, i);
        status = take_part(all, &part);
    }
    return status;
}

static vp_status take_frame(void *user, const vp_region *frame, const vp_device_lookup *shifts)
{
    work *all = user;
    all->shifts = shifts;
    all->plan.slice = shifts->slice;
    if (!all->memory) {
        /* A slot for every 1024 pixels costs less to clear than they do to read. */
        const int64_t pixel_bits = bits_for(vp_region_pixels(frame));
        const int64_t usual = vp_least(vp_most(USUAL_SLOT_BITS, pixel_bits - 10), pixel_bits - 3);
        const int64_t seen = bits_for((int64_t)all->inventory->most_found * 3);
        const vp_status status = make_table(all, affordable(all, vp_most(usual, seen)));
        if (status != VP_OK) return status;
    }
    int64_t shape[4] = {vp_least(frame->size[0], LONGEST_SIDE),
                        vp_least(frame->size[1], LONGEST_SIDE), 1, 1};
    shape[2] = vp_least(vp_least(frame->size[2], LONGEST_SIDE),
                        (int64_t)1 << (PLACE_BITS - bits_for(shape[0]) - bits_for(shape[1])));
    return take_tiles(all, frame, shape);
}

vp_status vp_inventory_on_device(vp_job *job, vp_inventory *inventory, const vp_region *region)
{
    static const uint32_t words[] = {VP_BOX_WORDS, VP_MOMENT_WORDS, VP_LEVEL_WORDS};
    work all = {job, inventory,
                .plan = {.detail = (uint32_t)inventory->detail, .words = words[inventory->detail]}};
    /* The inputs take their memory first, and the tables make do with what is left. */
    vp_status status = vp_job_gather(job);
    if (status == VP_OK)
        status = vp_lookup_each_slice(job, inventory->shifts, region, take_frame, &all);
    free(all.batch);
    return status;
}
