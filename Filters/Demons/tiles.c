/* A stage of `demons` and the Gaussian after it, in one pass over memory on the CPU. A tile moves
 * along z. The stage makes each of its slices with a halo; that is smoothed along y and x into a
 * ring of slices, which stays in the second cache, and along z out of the ring. */
#include "engine.h"

#include "Core/checked.h"
#include "Core/geometry.h"

enum { CACHE_FLOATS = 3 << 16, WIDEST = 256, TAPS = 2 * VP_DEMONS_REACH + 1 };

typedef struct tiling {
    const vp_demons_loops *loops;
    const vp_demons_stage *stage;
    const vp_demons_sources *from;
    const vp_demons_blur *blur;
    float *to, *memory;
    vp_region whole;
    int64_t shape[4];
    /* In floats. A row has its channels side by side, each `wide` with the halo and `narrow`
     * without.
     */
    ptrdiff_t channels, halo, wide, narrow, ring_slice, each_worker;
} tiling;

/* One worker's tile and memory. */
typedef struct tile {
    int x, y, z, width, height, depth;
    float *line, *rows, *ring; /* `rows` is a ring too, along y */
} tile;

static int nearest_index(int index, int size)
{
    return (int)vp_most(0, vp_least(index, size - 1));
}

/* Points `taps` at the entries of a ring that lie within `radius` of `centre`; returns the middle.
 */
static const float *const *aim_taps(const float *taps[TAPS], const float *ring, ptrdiff_t entry,
                                    int centre, int radius, int size)
{
    const int entries = 2 * radius + 1;
    int index = nearest_index(centre - radius, size), slot = index % entries;
    for (int k = -radius; k <= radius; k++) {
        if (nearest_index(centre + k, size) > index) {
            index++;
            slot = slot + 1 < entries ? slot + 1 : 0;
        }
        taps[radius + k] = ring + slot * entry;
    }
    return taps + radius;
}

static void make_slice(const tiling *all, const tile *own, int z, float *to)
{
    const vp_demons_grid *grid = &all->stage->grid;
    const vp_demons_blur *blur = all->blur;
    const int across = blur->radius[0], down = blur->radius[1];
    const int first = (int)vp_most(0, own->x - all->halo);
    const int count = (int)vp_least(own->x + own->width + all->halo, grid->pitch) - first;
    const ptrdiff_t row = all->channels * all->wide;
    float *const start = own->line + all->halo; /* the tile's first column */
    const float *along_x[TAPS], *along_y[TAPS];
    for (int k = -across; k <= across; k++) along_x[across + k] = start + k;

    int made = (int)vp_most(0, own->y - down);
    for (int y = own->y; y < own->y + own->height; y++) {
        for (; made <= nearest_index(y + down, grid->size[1]); made++)
            all->loops->stage(own->rows + made % (2 * down + 1) * row, all->wide, all->stage,
                              all->from, (vp_demons_run){first, count, made, z});
        const float *const *rows = aim_taps(along_y, own->rows, row, y, down, grid->size[1]);
        for (ptrdiff_t c = 0; c < all->channels; c++, to += all->narrow) {
            all->loops->smooth(start + (first - own->x), rows, c * all->wide, blur->weights[1],
                               down, count);
            const int edge = grid->size[0] - 1 - own->x;
            for (int x = -across; x < -own->x; x++) start[x] = start[-own->x];
            for (int x = edge + 1; x < own->width + across; x++) start[x] = start[edge];
            all->loops->smooth(to, along_x + across, 0, blur->weights[0], across, own->width);
        }
    }
}

static vp_status make_tile(void *user, size_t item, int worker)
{
    const tiling *all = user;
    const vp_demons_grid *grid = &all->stage->grid;
    const vp_region box = vp_region_tile(&all->whole, all->shape, item);
    const int deep = all->blur->radius[2];
    tile own = {(int)box.index[0],
                (int)box.index[1],
                (int)box.index[2],
                (int)box.size[0],
                (int)box.size[1],
                (int)box.size[2],
                all->memory + worker * all->each_worker};
    own.rows = own.line + all->wide;
    own.ring = own.rows + (2 * all->blur->radius[1] + 1) * all->channels * all->wide;

    const float *along_z[TAPS];
    int made = (int)vp_most(0, own.z - deep);
    for (int z = own.z; z < own.z + own.depth; z++) {
        for (; made <= nearest_index(z + deep, grid->size[2]); made++)
            make_slice(all, &own, made, own.ring + made % (2 * deep + 1) * all->ring_slice);
        const float *const *slices =
            aim_taps(along_z, own.ring, all->ring_slice, z, deep, grid->size[2]);
        float *to = all->to + ((ptrdiff_t)z * grid->size[1] + own.y) * grid->pitch + own.x;
        for (ptrdiff_t y = 0; y < own.height; y++, to += grid->pitch)
            for (ptrdiff_t c = 0; c < all->channels; c++)
                all->loops->smooth(to + c * vp_demons_plane(*grid), slices,
                                   (y * all->channels + c) * all->narrow, all->blur->weights[2],
                                   deep, own.width);
    }
    return VP_OK;
}

/* The size of equal parts that are at most `most`. */
static int64_t evenly(int64_t size, int64_t most)
{
    return vp_divide_up(size, vp_divide_up(size, most));
}

static void choose_shape(tiling *all, int workers)
{
    const int64_t *size = all->whole.size;
    const int *radius = all->blur->radius;
    int64_t *shape = all->shape;
    shape[0] = vp_round_up(evenly(size[0], size[2] > 1 ? WIDEST : 2 * WIDEST), VP_DEMONS_PITCH);
    const int64_t fitting = CACHE_FLOATS / (shape[0] * all->channels * (2 * radius[2] + 1));
    shape[1] = evenly(size[1], vp_most(fitting, 8));
    shape[2] = evenly(size[2], 512);
    shape[3] = 1;
    /* Each cut repeats a halo: along y only the stage's work, and along z most of it all. */
    while (workers > 1 && vp_region_tile_count(&all->whole, shape) < (size_t)3 * workers) {
        const double by_y = (radius[1] + 1.0) / (double)shape[1],
                     by_z = 2 * (radius[2] + 1.0) / (double)shape[2];
        if (fmin(by_y, by_z) > 0.7) break;
        const int axis = by_y < by_z ? 1 : 2;
        shape[axis] = evenly(size[axis], shape[axis] - 1);
    }
}

vp_status vp_demons_make_smooth(vp_demons_engine *engine, float *to, const vp_demons_stage *stage,
                                const vp_demons_sources *from, const vp_demons_blur *blur)
{
    const int *radius = blur->radius, workers = vp_job_workers(engine->job);
    tiling all = {VP_FOR_JOB(vp_demons_loops, engine->job),
                  stage,
                  from,
                  blur,
                  .whole = {{0}, {stage->grid.pitch, stage->grid.size[1], stage->grid.size[2], 1}},
                  .channels = vp_demons_channels(stage->kind, stage->axes),
                  .halo = vp_round_up(radius[0], VP_DEMONS_PITCH)};
    all.to = to;
    choose_shape(&all, workers);
    /* An odd number of cache lines spreads the rings over the cache's sets. */
    all.narrow = all.shape[0];
    all.wide = (all.narrow + 2 * all.halo) | VP_DEMONS_PITCH;
    all.ring_slice = (all.narrow * all.channels * all.shape[1]) | VP_DEMONS_PITCH;
    all.each_worker = all.wide * (1 + (2 * radius[1] + 1) * all.channels) +
                      all.ring_slice * vp_least(2 * radius[2] + 1, stage->grid.size[2]);

    const size_t tiles = vp_region_tile_count(&all.whole, all.shape);
    const size_t bytes =
        (size_t)(all.each_worker * vp_least(workers, (int64_t)tiles)) * sizeof(float);
    if (bytes > engine->spare_bytes) {
        /* What is outgrown stays until the job ends, so it grows in strides. */
        vp_status status = vp_job_memory(engine->job, bytes + bytes / 2, &engine->spare);
        if (status != VP_OK) return status;
        engine->spare_bytes = bytes + bytes / 2;
    }
    all.memory = engine->spare;
    return vp_job_parallel(engine->job, tiles, make_tile, &all);
}
