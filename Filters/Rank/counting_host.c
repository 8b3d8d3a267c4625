/* Slides the histograms of counting.h down each slice of a tile. */
#include "counting.h"
#include "keys.h"
#include "selection.h"

#include <string.h>

enum { TILE_WIDTH = 384 };

/* A worker's memory holds the counts, and then three rows of keys. */
typedef struct counter {
    const vp_selection *selection;
    vp_keys keys;
    const vp_counting *loops;
    ptrdiff_t pitch, row_bytes;
} counter;

static ptrdiff_t counts_bytes(const counter *all)
{
    return all->keys.pixel_bytes * (1 + VP_DIGITS) * all->pitch * (ptrdiff_t)sizeof(vp_counts);
}

static vp_status run_slice(const counter *all, const vp_region *tile, int64_t z, char *memory)
{
    const vp_keys *keys = &all->keys;
    const int *radius = all->selection->radius, components = keys->in.components;
    const int64_t *first = tile->index;
    vp_columns columns = {NULL,
                          tile->size[0] + 2 * (int64_t)radius[0],
                          all->pitch,
                          components,
                          2 * radius[0] + 1,
                          all->selection->rank};
    char *entering = memory + counts_bytes(all), *leaving = entering + all->row_bytes;
    char *results = leaving + all->row_bytes;
    memset(memory, 0, (size_t)counts_bytes(all));
    for (int64_t y = first[1] - 2 * (int64_t)radius[1]; y < first[1] + tile->size[1]; y++) {
        if (vp_keys_check(keys) != VP_OK) return VP_ERR_CANCELLED;
        for (int dz = -radius[2]; dz <= radius[2]; dz++) {
            int64_t at[4] = {first[0] - radius[0], y + radius[1], z + dz, first[3]};
            vp_keys_load(keys, entering, at, columns.count);
            at[1] = y - radius[1] - 1;
            if (y > first[1]) vp_keys_load(keys, leaving, at, columns.count);
            for (int c = 0; c < components; c++) {
                columns.counts = (vp_counts *)(void *)(memory + c * counts_bytes(all) / components);
                all->loops->exchange(&columns, (uint8_t *)entering + c,
                                     y > first[1] ? (uint8_t *)leaving + c : NULL);
                if (y >= first[1] && dz == radius[2])
                    all->loops->select(&columns, (uint8_t *)results + c);
            }
        }
        if (y >= first[1])
            vp_keys_store(keys, (int64_t[]){first[0], y, z, first[3]}, results, tile->size[0],
                          entering);
    }
    return VP_OK;
}

static vp_status run_tile(const void *user, const vp_region *tile, void *scratch)
{
    char *memory = scratch;
    vp_status status = VP_OK;
    for (int64_t z = 0; z < tile->size[2] && status == VP_OK; z++)
        status = run_slice(user, tile, tile->index[2] + z, memory);
    return status;
}

vp_status vp_counting_on_host(vp_job *job, const vp_selection *selection)
{
    counter all = {selection, .loops = VP_FOR_JOB(vp_counting, job)};
    vp_keys *keys = &all.keys;
    vp_status status = vp_selection_open(job, selection, keys);
    if (status != VP_OK) return status;
    const int *radius = selection->radius;
    keys->streams = false; /* the rows are too short */
    const int64_t room = keys->allowance_bytes / ((1 + VP_DIGITS) * (int64_t)sizeof(vp_counts));
    vp_keys_limit(keys, 0, vp_least(TILE_WIDTH, room) / keys->pixel_bytes);
    vp_keys_limit(keys, 1, 32 * (int64_t)radius[1] + 256);
    vp_keys_share(keys, (int[]){2 * radius[0], radius[1], 0});
    /* An odd number of cache lines, so that the digits do not compete for the same sets. */
    all.pitch = 2 * (vp_divide_up(keys->shape[0] + 2 * (int64_t)radius[0], 2) | 1);
    all.row_bytes = vp_keys_pitch(keys, all.pitch);
    return vp_keys_run(job, keys, counts_bytes(&all) + 3 * all.row_bytes, run_tile, &all);
}
