/* Sorts tiles on the CPU, by radix, and makes the masks from which ranking.level.h selects. */
#include "keys.h"
#include "ranking.h"
#include "selection.h"

#include <string.h>

enum { MOST_DIGIT_BITS = 11, CACHED_SAMPLES = 16384, MOST_WORKER_BYTES = 256 << 20 };

typedef struct sorter {
    const vp_selection *selection;
    vp_keys keys;
    const vp_ranking *loops;
} sorter;

/* Places in a worker's memory, which begins with the keys of a tile and its halo. An entry has 32
 * bits of a key above the number of its sample. */
typedef struct layout {
    int64_t samples, entries, other_entries, word_of, masks, places, results, end;
} layout;

static layout layout_of(const sorter *all, const int64_t size[3])
{
    layout at = {1};
    int64_t results = size[0] * size[1] * size[2], pixel = all->keys.pixel_bytes;
    for (int axis = 0; axis < 3; axis++)
        at.samples *= size[axis] + 2 * (int64_t)all->selection->radius[axis];
    int64_t room = vp_round_up(at.samples + VP_SORTED_BLOCK, VP_WORD_BITS);
    at.entries = room * pixel;
    at.other_entries = at.entries + room * 8;
    at.word_of = at.other_entries + room * 8;
    at.masks = at.word_of + room * 4;
    at.places = at.masks + room / 8 * (size[0] + size[1] + size[2]);
    at.results = at.places + vp_round_up(results * 4, VP_CACHE_LINE);
    at.end = at.results + results * pixel;
    return at;
}

VP_INLINE uint64_t key_at(const char *keys, int64_t offset, int bytes)
{
    const void *key = keys + offset;
    return bytes == 1   ? *(const uint8_t *)key
           : bytes == 2 ? *(const uint16_t *)key
           : bytes == 4 ? *(const uint32_t *)key
                        : *(const uint64_t *)key;
}

/* Sorts entries by their upper halves, and keeps the order of equals. Leaves them in pair[0]. */
static void sort_entries(uint64_t *pair[2], int64_t count, uint32_t least, uint32_t most)
{
    if (least == most) return;
    int bits = 32 - __builtin_clz(most - least);
    int widest = (int)vp_least(MOST_DIGIT_BITS, vp_most(4, 62 - __builtin_clzll((uint64_t)count)));
    int digit = (int)vp_divide_up(bits, vp_divide_up(bits, widest));
    const uint64_t base = (uint64_t)least << 32, digits = 1U << digit, last = digits - 1;
    uint32_t starts[1 << MOST_DIGIT_BITS], counts[1 << MOST_DIGIT_BITS];
    memset(counts, 0, digits * sizeof *counts);
    for (int64_t i = 0; i < count; i++) counts[(pair[0][i] - base) >> 32 & last]++;
    for (int shift = 32; shift < 32 + bits; shift += digit) {
        uint64_t *from = pair[0], *to = pair[1];
        for (uint32_t i = 0, sum = 0; i < digits; i++) {
            starts[i] = sum;
            sum += counts[i];
            counts[i] = 0;
        }
        if (shift + digit < 32 + bits) {
            for (int64_t i = 0; i < count; i++) {
                uint64_t entry = from[i], rest = (entry - base) >> shift;
                to[starts[rest & last]++] = entry;
                counts[rest >> digit & last]++;
            }
        } else {
            for (int64_t i = 0; i < count; i++) to[starts[(from[i] - base) >> shift]++] = from[i];
        }
        pair[0] = to;
        pair[1] = from;
    }
}

VP_INLINE void sort_keys(uint64_t *pair[2], const char *keys, int64_t count, ptrdiff_t step,
                         int bytes)
{
    for (int shift = 0; shift < 8 * bytes; shift += 32) {
        uint32_t least = UINT32_MAX, most = 0;
        uint64_t *entries = pair[0];
        for (int64_t i = 0; i < count; i++) {
            uint32_t sample = shift ? (uint32_t)entries[i] : (uint32_t)i;
            uint32_t half = (uint32_t)(key_at(keys, sample * step, bytes) >> shift);
            least = half < least ? half : least;
            most = half > most ? half : most;
            entries[i] = (uint64_t)half << 32 | sample;
        }
        sort_entries(pair, count, least, most);
    }
}

/* Coordinates that are in every window count as one, so that they all fit a byte. */
static int32_t class_of(const vp_sorted_tile *tile, int axis, int coordinate)
{
    int size = tile->size[axis], beyond = (int)vp_most(0, tile->window[axis] - size);
    return (int32_t)(coordinate < size ? coordinate : vp_most(size - 1, coordinate - beyond));
}

/* Sets each sample's classes along x, y and z, a byte each. */
static void write_classes(const vp_sorted_tile *tile, int32_t *classes)
{
    const int *size = tile->size, *window = tile->window, width = size[0] + window[0] - 1;
    for (int x = 0; x < width; x++) classes[x] = class_of(tile, 0, x);
    int32_t *row = classes;
    for (int z = 0; z < size[2] + window[2] - 1; z++)
        for (int y = 0; y < size[1] + window[1] - 1; y++, row += width) {
            int32_t own = class_of(tile, 1, y) << 8 | class_of(tile, 2, z) << 16;
            for (int x = 0; x < width; x++) row[x] = classes[x] | own;
        }
}

/* Each sample's word takes the place of its classes. */
static void make_masks(const vp_sorted_tile *tile, const uint64_t *entries, int64_t count,
                       int32_t *word_of, uint64_t *masks)
{
    write_classes(tile, word_of);
    uint64_t members[3][2 * VP_SORTED_SIDE] = {{0}};
    for (int64_t first = 0; first < count; first += VP_WORD_BITS) {
        int64_t end = vp_least(count, first + VP_WORD_BITS);
        int32_t word = (int32_t)(first / VP_WORD_BITS);
        uint64_t bit = 1;
        for (int64_t i = first; i < end; i++, bit <<= 1) {
            int32_t *own = &word_of[(uint32_t)entries[i]], classes = *own;
            *own = word;
            members[0][classes & 255] |= bit;
            members[1][classes >> 8 & 255] |= bit;
            if (tile->size[2] > 1) members[2][classes >> 16] |= bit;
        }
        if (tile->size[2] == 1) members[2][0] = UINT64_MAX;
        for (int axis = 0; axis < 3; axis++) {
            int size = tile->size[axis], window = (int)vp_least(size, tile->window[axis]);
            uint64_t *own = members[axis], spanned = 0;
            for (int i = 0; i < window - 1; i++) spanned ^= own[i];
            for (int i = 0; i < size; i++) {
                *masks++ = spanned ^= own[i + window - 1];
                spanned ^= own[i];
            }
            memset(own, 0, (size_t)(size + window - 1) * sizeof *own);
        }
    }
}

VP_INLINE void select_component(const sorter *all, const vp_sorted_tile *tile, const layout *at,
                                char *memory, ptrdiff_t start, int bytes)
{
    uint64_t *pair[2] = {(void *)(memory + at->entries), (void *)(memory + at->other_entries)};
    ptrdiff_t step = all->keys.pixel_bytes;
    sort_keys(pair, memory + start, at->samples, step, bytes);
    if (vp_job_cancelled(tile->job)) return;
    make_masks(tile, pair[0], at->samples, (void *)(memory + at->word_of),
               (void *)(memory + at->masks));
    all->loops->select(tile);
    if (vp_job_cancelled(tile->job)) return;
    const uint64_t *entries = pair[0];
    const uint32_t *places = tile->places;
    char *results = memory + at->results + start;
    for (ptrdiff_t i = 0, count = (ptrdiff_t)tile->size[0] * tile->size[1] * tile->size[2];
         i < count; i++)
        memcpy(results + i * step, memory + start + (uint32_t)entries[places[i]] * step,
               (size_t)bytes);
}

static vp_status run_tile(const void *user, const vp_region *region, void *scratch)
{
    const sorter *all = user;
    char *memory = scratch;
    const vp_keys *keys = &all->keys;
    const int *radius = all->selection->radius;
    const int64_t *first = region->index, *size = region->size;
    const layout at = layout_of(all, size);
    vp_sorted_tile tile = {.rank = all->selection->rank,
                           .word_of = (void *)(memory + at.word_of),
                           .masks = (void *)(memory + at.masks),
                           .places = (void *)(memory + at.places),
                           .job = keys->job};
    for (int axis = 0; axis < 3; axis++) {
        tile.size[axis] = (int)size[axis];
        tile.window[axis] = 2 * radius[axis] + 1;
    }
    char *row = memory;
    int64_t width = size[0] + 2 * (int64_t)radius[0];
    for (int64_t z = -radius[2]; z < size[2] + radius[2]; z++)
        for (int64_t y = -radius[1]; y < size[1] + radius[1]; y++, row += width * keys->pixel_bytes)
            vp_keys_load(keys, row,
                         (int64_t[]){first[0] - radius[0], first[1] + y, first[2] + z, first[3]},
                         width);
    for (ptrdiff_t start = 0; start < keys->pixel_bytes; start += keys->sample_bytes) {
        switch (keys->sample_bytes) {
        case 1: select_component(all, &tile, &at, memory, start, 1); break;
        case 2: select_component(all, &tile, &at, memory, start, 2); break;
        case 4: select_component(all, &tile, &at, memory, start, 4); break;
        default: select_component(all, &tile, &at, memory, start, 8);
        }
        if (vp_keys_check(keys) != VP_OK) return VP_ERR_CANCELLED;
    }
    row = memory + at.results;
    for (int64_t z = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++, row += size[0] * keys->pixel_bytes)
            vp_keys_store(keys, (int64_t[]){first[0], first[1] + y, first[2] + z, first[3]}, row,
                          size[0], NULL);
    return VP_OK;
}

/* A larger tile sorts less halo for each result, but its windows are spread over more words. */
static void choose_shape(sorter *all)
{
    const int64_t *whole = all->keys.out.region.size;
    const int *radius = all->selection->radius;
    int64_t size[3] = {vp_least(whole[0], VP_SORTED_BLOCK), 1, 1};
    for (;;) {
        int64_t samples = layout_of(all, size).samples;
        double repeats = (double)samples / (double)(size[0] * size[1] * size[2]), most = 0;
        if (samples >= 1024 && repeats <= (samples < CACHED_SAMPLES ? 2 : 5)) break;
        int best = -1;
        for (int axis = 0; axis < 3; axis++) {
            double halo = (radius[axis] + 0.1) / (double)(size[axis] + (axis ? 0 : 8));
            if (size[axis] < vp_least(whole[axis], VP_SORTED_SIDE) && halo > most)
                best = axis, most = halo;
        }
        if (best < 0) break;
        int64_t before = size[best];
        size[best] = vp_least(whole[best], before + (best ? 1 : VP_SORTED_BLOCK));
        if (layout_of(all, size).end <= vp_least(all->keys.allowance_bytes, MOST_WORKER_BYTES))
            continue;
        size[best] = before;
        break;
    }
    all->keys.shape[0] = size[0];
    for (int axis = 1; axis < 3; axis++) vp_keys_limit(&all->keys, axis, size[axis]);
}

vp_status vp_sorted_on_host(vp_job *job, const vp_selection *selection)
{
    sorter all = {selection, .loops = VP_FOR_JOB(vp_ranking, job)};
    vp_status status = vp_selection_open(job, selection, &all.keys);
    if (status != VP_OK) return status;
    all.keys.streams = false; /* the rows are too short */
    choose_shape(&all);
    return vp_keys_run(job, &all.keys, layout_of(&all, all.keys.shape).end, run_tile, &all);
}
