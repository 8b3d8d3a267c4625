/* Runs a selection network on the CPU, as a list of instructions on strips of rows. */
#include "Core/error.h"
#include "keys.h"
#include "ranking.h"
#include "selection.h"

#include <stdlib.h>

enum { ROW_BYTES = 2048, TILE_ROWS = 64 };

/* A worker's memory holds the rows of the inputs, those of the results, a spare, and the slots. */
typedef struct program {
    const vp_selection *selection;
    const vp_network *network;
    vp_keys keys;
    const vp_ranking *loops;
    vp_square square; /* its side is 0 if the list is used */
    vp_instruction *list;
    int count;
    ptrdiff_t pitch, results, spare, end;
} program;

typedef struct value {
    vp_operand place;
    int last_use;
} value;

static void place_rows(const program *all, value *values)
{
    const vp_network *network = all->network;
    for (int i = 0, width = network->extent[0]; i < network->inputs; i++)
        values[i].place = (vp_operand){
            (uint32_t)(i / width * all->pitch + i % width * all->keys.pixel_bytes), UINT32_MAX};
    for (int i = 0; i < network->tile[1] * network->tile[2]; i++)
        values[network->results[i]].place =
            (vp_operand){(uint32_t)(all->results + i * all->pitch), UINT32_MAX};
}

/* Gives each other value the slot that was freed last, which is the likeliest to be in the cache.
 */
static void write_list(program *all, value *values, uint32_t *free_slots)
{
    const vp_network *network = all->network;
    const vp_comparison *comparisons = network->comparisons;
    for (int i = 0; i < network->count; i++)
        if (comparisons[i].needs[0] || comparisons[i].needs[1])
            values[comparisons[i].a].last_use = values[comparisons[i].b].last_use = i;
    for (int i = 0, free_count = 0; i < network->count; i++) {
        const vp_comparison *own = &comparisons[i];
        if (!own->needs[0] && !own->needs[1]) continue;
        vp_instruction *next = &all->list[all->count++];
        *next = (vp_instruction){values[own->a].place, values[own->b].place};
        for (int k = 0; k < 2; k++) {
            const value *used = &values[k ? own->b : own->a];
            if (used->last_use == i && !used->place.moves)
                free_slots[free_count++] = used->place.offset;
        }
        for (int k = 0; k < 2; k++) {
            vp_operand *place = &values[network->inputs + 2 * i + k].place;
            if (own->needs[k] && !place->moves) {
                place->offset = free_count > 0 ? free_slots[--free_count] : (uint32_t)all->end;
                if (place->offset == all->end) all->end += VP_STRIP_BYTES;
            }
            next->to[k] = *place;
            next->needs[k] = own->needs[k];
        }
    }
}

/* Inlined, since a compiler may drop a call that does nothing but prefetch. */
VP_INLINE void prefetch_strips(const vp_view *view, const vp_region *part, int64_t top,
                               ptrdiff_t start)
{
    const int64_t *first = part->index;
    int64_t end = vp_least(top + part->size[1], view->region.index[1] + view->region.size[1]);
    for (int64_t y = top; y < end; y++) {
        const char *strip = (const char *)vp_view_at(view, first[0], y, first[2], first[3]) + start;
        for (int i = 0; i < VP_STRIP_BYTES; i += VP_CACHE_LINE) __builtin_prefetch(strip + i, 0, 2);
    }
}

/* Makes the rows of a part of a tile that is no larger than the network's. */
static void run_part(const program *all, const vp_region *part, char *memory)
{
    const vp_network *network = all->network;
    const int *radius = all->selection->radius;
    const int64_t *first = part->index, *size = part->size;
    for (int64_t z = 0; z < size[2] + 2 * (int64_t)radius[2]; z++)
        for (int64_t y = 0; y < size[1] + 2 * (int64_t)radius[1]; y++)
            vp_keys_load(&all->keys, memory + (z * network->extent[1] + y) * all->pitch,
                         (int64_t[]){first[0] - radius[0], first[1] - radius[1] + y,
                                     first[2] - radius[2] + z, first[3]},
                         size[0] + 2 * (int64_t)radius[0]);
    ptrdiff_t key_bytes = all->keys.sample_bytes;
    for (ptrdiff_t start = 0; start < size[0] * all->keys.pixel_bytes; start += VP_STRIP_BYTES) {
        /* In a plane, memory is kept busy with the next part's inputs and this one's results. */
        const bool prefetches = !radius[2] && !all->keys.is_turned;
        if (prefetches) prefetch_strips(&all->keys.in, part, first[1] + size[1] + radius[1], start);
        if (prefetches && !all->keys.streams)
            prefetch_strips(&all->keys.out, part, first[1], start);
        if (all->square.side)
            all->loops->square[key_bytes](&all->square, memory + start,
                                          memory + all->results + start);
        else
            all->loops->network[key_bytes](all->list, all->count, memory, start);
    }
    for (int64_t z = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++)
            vp_keys_store(&all->keys, (int64_t[]){first[0], first[1] + y, first[2] + z, first[3]},
                          memory + all->results + (z * network->tile[1] + y) * all->pitch, size[0],
                          memory + all->spare);
}

static vp_status run_tile(const void *user, const vp_region *tile, void *scratch)
{
    const program *all = user;
    char *memory = scratch;
    const int64_t shape[4] = {tile->size[0], all->network->tile[1], all->network->tile[2], 1};
    for (size_t i = 0, count = vp_region_tile_count(tile, shape); i < count; i++) {
        vp_region part = vp_region_tile(tile, shape, i);
        run_part(all, &part, memory);
    }
    return VP_OK;
}

static void lay_out(program *all)
{
    vp_keys *keys = &all->keys;
    const vp_network *network = all->network;
    int64_t inputs = (int64_t)network->extent[1] * network->extent[2];
    int64_t results = (int64_t)network->tile[1] * network->tile[2];
    int64_t strips =
        vp_least(ROW_BYTES, keys->allowance_bytes / (2 * (inputs + results))) / VP_STRIP_BYTES;
    int64_t width = vp_most(1, vp_most(1, strips) * VP_STRIP_BYTES / keys->pixel_bytes);
    keys->shape[0] = vp_least(keys->shape[0], width);
    keys->shape[1] = vp_least(keys->shape[1], TILE_ROWS / network->tile[2]);
    keys->shape[2] = vp_least(keys->shape[2], network->tile[2]);
    int64_t row = vp_round_up(keys->shape[0] * keys->pixel_bytes, VP_STRIP_BYTES);
    all->pitch = vp_keys_pitch(keys, vp_divide_up(row, keys->pixel_bytes) + network->extent[0]);
    all->results = inputs * all->pitch;
    all->spare = all->results + results * all->pitch;
    all->end = all->spare + all->pitch;
}

vp_status vp_network_on_host(vp_job *job, const vp_selection *selection, const vp_network *network)
{
    program all = {selection, network};
    vp_status status = vp_selection_open(job, selection, &all.keys);
    if (status != VP_OK) return status;
    all.loops = VP_FOR_JOB(vp_ranking, job);
    lay_out(&all);
    const int *radius = selection->radius, side = 2 * radius[0] + 1;
    if (radius[0] == radius[1] && !radius[2] && side <= 5 && selection->rank == side * side / 2) {
        all.square = (vp_square){side, network->tile[1], all.pitch, all.keys.pixel_bytes};
        return vp_keys_run(job, &all.keys, all.end, run_tile, &all);
    }
    size_t count = (size_t)network->inputs + 2 * (size_t)network->count;
    value *values = calloc(count, sizeof *values);
    uint32_t *free_slots = calloc(count, sizeof *free_slots);
    all.list = calloc((size_t)network->count, sizeof *all.list);
    if (values && free_slots && all.list) {
        place_rows(&all, values);
        write_list(&all, values, free_slots);
        status = vp_keys_run(job, &all.keys, all.end, run_tile, &all);
    } else {
        status = vp_fail_memory();
    }
    free(all.list);
    free(free_slots);
    free(values);
    return status;
}
