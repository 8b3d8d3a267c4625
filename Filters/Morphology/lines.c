/* A large box on the CPU: van Herk's method across rows, along y or z, and then along x windows
 * that grow fourfold in each pass.
 *
 * The rows come in blocks as long as the window. A window is the end of one block and the start of
 * the next. So a ring holds the extrema from each row to the end of the last whole block, and gives
 * its places up one by one to the rows of the next. */
#include "extrema.h"

enum { RING_BYTES = 256 << 10, NARROWEST = 1024, WIDEST = 4096, GROWTH = 4, MOST_DIRECT = 5 };

typedef struct sweep {
    const vp_stage_plan *stage;
    vp_keys keys;
    vp_extremum_function *extremum;
    int axis, window;
    /* An entry of the ring is one row or, along z, all of the tile's rows in one slice. */
    ptrdiff_t pitch, entry_bytes;
} sweep;

/* The entries that follow the ring. */
enum { START, FOUND, SPARE, EXTRA_ENTRIES };

static void combine(const sweep *all, char *ring, int to, int a, int b, ptrdiff_t bytes)
{
    all->extremum(ring + to * all->entry_bytes, ring,
                  (ptrdiff_t[]){a * all->entry_bytes, b * all->entry_bytes}, a == b ? 1 : 2, bytes);
}

/* Takes in the entry at `place`. If `wanted`, finds the extremum of the window that ends there. */
static void advance(const sweep *all, char *ring, int place, bool wanted, ptrdiff_t bytes)
{
    int window = all->window, start = window + START, found = window + FOUND;
    if (window <= MOST_DIRECT) {
        ptrdiff_t offsets[MOST_DIRECT];
        for (int i = 0; i < window; i++) offsets[i] = i * all->entry_bytes;
        if (wanted) all->extremum(ring + found * all->entry_bytes, ring, offsets, window, bytes);
    } else if (place < window - 1) {
        combine(all, ring, start, place, place ? start : place, bytes);
        if (wanted) combine(all, ring, found, start, place + 1, bytes);
    } else {
        combine(all, ring, found, start, place, bytes);
        for (int i = window - 2; i > 0; i--) combine(all, ring, i, i, i + 1, bytes);
    }
}

/* Leaves in each of the first `pixels` the extremum of the window that starts there. */
static void widen(const sweep *all, char *row, int64_t pixels)
{
    int64_t window = 2 * all->stage->radius[0] + 1, pixel = all->keys.pixel_bytes;
    for (int64_t covered = 1; covered < window;) {
        ptrdiff_t offsets[GROWTH];
        int count = (int)vp_least(GROWTH, vp_divide_up(window, covered));
        for (int i = 0; i < count; i++)
            offsets[i] = vp_least(i * covered, window - covered) * pixel;
        covered = vp_least(window, count * covered);
        all->extremum(row, row, offsets, count, (pixels + window - covered) * pixel);
    }
}

static vp_status sweep_tile(const void *user, const vp_region *tile, void *scratch)
{
    const sweep *all = user;
    char *ring = scratch;
    const vp_stage_plan *stage = all->stage;
    int axis = all->axis, across = 3 - axis, place = 0;
    int64_t width = tile->size[0] + 2 * (int64_t)stage->radius[0], rows = tile->size[across];
    char *found = ring + (all->window + FOUND) * all->entry_bytes;
    for (int64_t i = 1 - all->window; i < tile->size[axis]; i++) {
        if (vp_keys_check(&all->keys) != VP_OK) return VP_ERR_CANCELLED;
        int64_t at[4] = {tile->index[0] + vp_stage_shift(stage, 0) - stage->radius[0], 0, 0,
                         tile->index[3]};
        at[axis] = tile->index[axis] + vp_stage_shift(stage, axis) + i + stage->radius[axis];
        for (int64_t row = 0; row < rows; row++) {
            at[across] = tile->index[across] + row;
            vp_keys_load(&all->keys, ring + place * all->entry_bytes + row * all->pitch, at, width);
        }
        advance(all, ring, place, i >= 0, (rows - 1) * all->pitch + width * all->keys.pixel_bytes);
        place = place + 1 == all->window ? 0 : place + 1;
        at[0] = tile->index[0];
        at[axis] = tile->index[axis] + i;
        for (int64_t row = 0; row < rows && i >= 0; row++) {
            at[across] = tile->index[across] + row;
            widen(all, found + row * all->pitch, tile->size[0]);
            vp_keys_store(&all->keys, at, found + row * all->pitch, tile->size[0],
                          ring + (all->window + SPARE) * all->entry_bytes);
        }
    }
    return VP_OK;
}

vp_status vp_stage_by_lines(vp_job *job, const vp_stage_plan *stage)
{
    const int *radius = stage->radius;
    sweep all = {stage, .axis = radius[2] ? 2 : 1};
    all.window = 2 * radius[all.axis] + 1;
    vp_keys *keys = &all.keys;
    vp_status status = vp_extrema_open(job, stage, keys, &all.extremum);
    if (status != VP_OK) return status;
    int64_t entries = all.window + EXTRA_ENTRIES;
    int64_t room = vp_least(vp_least(vp_most(NARROWEST, RING_BYTES / entries), WIDEST),
                            keys->allowance_bytes / entries);
    vp_keys_limit(keys, 0, vp_most(room / keys->pixel_bytes, 8 * (int64_t)radius[0]));
    vp_keys_limit(keys, 3 - all.axis,
                  all.axis == 2 ? room / (keys->shape[0] * keys->pixel_bytes) : 1);
    vp_keys_share(keys, (int[]){2 * radius[0], 2 * radius[1], 2 * radius[2]});
    all.pitch = vp_keys_pitch(keys, keys->shape[0] + 2 * (int64_t)radius[0]);
    all.entry_bytes = all.pitch * keys->shape[3 - all.axis];
    return vp_keys_run(job, keys, entries * all.entry_bytes, sweep_tile, &all);
}
