/* The direct method on the host. A tile moves along z with a ring of padded planes. The first stage
 * reads those, and each further stage the plane that the one before it made. */
#include "host_rows.h"

#include <stdlib.h>
#include <string.h>

enum {
    RING_BYTES = 512 << 10,
    ROW_BYTES = 2048,
    TILES_A_THREAD = 4,
    LEAST_TILE_PRODUCTS = 1 << 18
};

typedef struct sweep {
    vp_host_rows host;
    int64_t shape[4]; /* of a tile */
    ptrdiff_t pitch_bytes, plane_bytes;
    vp_tap *taps;
    const vp_tap *ends[4]; /* stage i has the taps from ends[i] to ends[i + 1] */
    char *scratch;
} sweep;

static int64_t even_part(int64_t whole, int64_t most)
{
    return vp_divide_up(whole, vp_divide_up(whole, vp_most(1, most)));
}

static void choose_shape(sweep *all, int64_t ring_bytes)
{
    const vp_convolution *task = all->host.task;
    const vp_convolver *convolver = task->convolver;
    const int64_t *size = task->region.size, *window = convolver->kernel.size;
    int64_t *shape = all->shape, bytes = all->host.sample_bytes;
    int64_t area = ring_bytes / bytes / (window[2] + convolver->stage_count), width, rows;
    for (width = vp_most(ROW_BYTES / bytes, 4 * window[0]);; width /= 2) {
        shape[0] = vp_least(size[0], vp_round_up(even_part(size[0], width), 512 / bytes));
        rows = area / (shape[0] + window[0]) - window[1];
        if (rows >= 4 * window[1] || width <= vp_most(512 / bytes, 4 * window[0])) break;
    }
    shape[1] = even_part(size[1], vp_least(vp_most(rows, window[1]), 16 * window[1]));
    shape[2] = size[2];
    shape[3] = 1;
    int64_t products = vp_most(1, all->ends[convolver->stage_count] - all->taps);
    int threads = vp_job_workers(task->job);
    while (threads > 1 &&
           vp_region_tile_count(&task->region, shape) < (size_t)threads * TILES_A_THREAD &&
           shape[1] * shape[2] > 1 &&
           shape[0] * shape[1] * shape[2] > LEAST_TILE_PRODUCTS / products) {
        int axis =
            shape[2] == 1 || (shape[1] > 1 && shape[1] * window[2] > shape[2] * window[1]) ? 1 : 2;
        shape[axis] = vp_divide_up(shape[axis], 2);
    }
    /* An odd number of cache lines, so that rows or planes do not compete for the same sets. */
    all->pitch_bytes =
        (vp_divide_up((shape[0] + window[0] - 1) * bytes, VP_CACHE_LINE) | 1) * VP_CACHE_LINE;
    all->plane_bytes =
        (all->pitch_bytes * (shape[1] + window[1] - 1) + VP_CACHE_LINE) | VP_CACHE_LINE;
}

/* Until the pitch is known, it only counts them. */
static void list_taps(sweep *all)
{
    const vp_convolver *convolver = all->host.task->convolver;
    vp_tap *tap = all->taps;
    for (int i = 0; i < convolver->stage_count; i++) {
        const vp_taps *stage = &convolver->stages[i];
        int64_t count = vp_taps_count(stage), place[3];
        int64_t group = vp_columns_a_group(stage) * stage->size[vp_column_axis(stage)];
        all->ends[i] = tap;
        for (int64_t turn = 0; turn < count; turn++) {
            double weight = vp_weight_in_turn(all->host.task, stage, turn, place);
            *tap = (vp_tap){.weight.f64 = weight,
                            place[1] * all->pitch_bytes + place[0] * all->host.sample_bytes,
                            (int32_t)place[2]};
            if (all->host.work == VP_F32) tap->weight.f32 = (float)weight;
            tap += weight != 0;
            if (tap > all->ends[i] && ((turn + 1) % group == 0 || turn + 1 == count))
                tap[-1].ends_group = true;
        }
        all->ends[i + 1] = tap;
    }
}

/* One worker's memory. */
typedef struct bench {
    char *ring, *between[2], *sums, *spare;
    const char **planes;
} bench;

static int64_t bytes_of_planes(const sweep *all)
{
    const vp_convolver *convolver = all->host.task->convolver;
    return all->plane_bytes * (convolver->kernel.size[2] + convolver->stage_count - 1);
}

static size_t bytes_of_bench(const sweep *all)
{
    int64_t pointers = all->host.task->convolver->kernel.size[2] * (int64_t)sizeof(char *);
    return (size_t)vp_round_up(bytes_of_planes(all) + 3 * all->pitch_bytes + pointers,
                               VP_CACHE_LINE);
}

static bench bench_of(const sweep *all, int worker)
{
    char *ring = all->scratch + (size_t)worker * bytes_of_bench(all);
    char *rows = ring + bytes_of_planes(all);
    return (bench){ring,
                   {ring + all->host.task->convolver->kernel.size[2] * all->plane_bytes,
                    rows - all->plane_bytes},
                   rows,
                   rows + all->pitch_bytes,
                   (const char **)(void *)(rows + 3 * all->pitch_bytes)};
}

/* Loads row `y` of the tile's padded plane number `z`. */
static void load_row(const sweep *all, const bench *own, const vp_region *tile, int channel,
                     int64_t y, int64_t z)
{
    const vp_convolution *task = all->host.task;
    const vp_taps *kernel = &task->convolver->kernel;
    vp_stretch row = {{0, y, z, tile->index[3]}, tile->size[0] + kernel->size[0] - 1, channel};
    for (int axis = 0; axis < 3; axis++)
        row.at[axis] += tile->index[axis] - vp_window_back(task, kernel, axis);
    vp_host_rows_load(&all->host, &task->source, &row,
                      own->ring + z % kernel->size[2] * all->plane_bytes + y * all->pitch_bytes);
    vp_host_rows_prefetch(&task->source, &row, 1);
}

/* The newest plane is loaded row by row as the first stage comes to it, while it is in cache. */
static vp_status make_slice(const sweep *all, const bench *own, const vp_region *tile, int channel,
                            int64_t z)
{
    const vp_convolution *task = all->host.task;
    const vp_convolver *convolver = task->convolver;
    const int64_t *window = convolver->kernel.size;
    int64_t width = tile->size[0] + window[0] - 1, height = tile->size[1] + window[1] - 1,
            loaded = 0;
    for (int64_t k = 0; k < window[2]; k++)
        own->planes[k] = own->ring + (z + k) % window[2] * all->plane_bytes;
    for (int i = 0; i < convolver->stage_count; i++) {
        const int64_t *size = convolver->stages[i].size;
        bool is_last = i + 1 == convolver->stage_count;
        width -= size[0] - 1;
        height -= size[1] - 1;
        for (int64_t y = 0; y < height; y++) {
            if (vp_job_cancelled(task->job)) return vp_fail_cancelled();
            for (; i == 0 && loaded < y + size[1]; loaded++)
                load_row(all, own, tile, channel, loaded, z + window[2] - 1);
            all->host.loops->weigh(is_last ? own->sums : own->between[i] + y * all->pitch_bytes,
                                   own->planes, y * all->pitch_bytes, all->ends[i],
                                   all->ends[i + 1], width);
            const int64_t *at = tile->index;
            if (is_last)
                vp_host_rows_store(
                    &all->host, &(vp_stretch){{at[0], at[1] + y, at[2] + z, at[3]}, width, channel},
                    own->sums, own->spare);
        }
        if (!is_last) own->planes[0] = own->between[i];
    }
    return VP_OK;
}

static vp_status run_tile(void *user, size_t item, int worker)
{
    const sweep *all = user;
    const vp_convolution *task = all->host.task;
    const int64_t *window = task->convolver->kernel.size;
    vp_region tile = vp_region_tile(&task->region, all->shape, item);
    bench own = bench_of(all, worker);
    vp_status status = VP_OK;
    for (int channel = 0; channel < task->channels; channel++) {
        for (int64_t z = 0; z < window[2] - 1 && status == VP_OK; z++)
            for (int64_t y = 0; y < tile.size[1] + window[1] - 1; y++)
                load_row(all, &own, &tile, channel, y, z);
        for (int64_t z = 0; z < tile.size[2] && status == VP_OK; z++)
            status = make_slice(all, &own, &tile, channel, z);
    }
    vp_rows_settle();
    return status;
}

vp_status vp_direct_on_host(const vp_convolution *task)
{
    const vp_convolver *convolver = task->convolver;
    vp_pool *pool = &task->job->device->context->cpu.pool;
    size_t weights = 1, workers = (size_t)vp_job_workers(task->job);
    for (int i = 0; i < convolver->stage_count; i++)
        weights += (size_t)vp_taps_count(&convolver->stages[i]);
    sweep all = {vp_host_rows_of(task), .taps = malloc(weights * sizeof(vp_tap))};
    if (!all.taps) return vp_fail_memory();
    list_taps(&all);
    /* Under a tight budget, scratch memory must leave most of it to the images. */
    choose_shape(&all, vp_least(RING_BYTES, (int64_t)(vp_pool_limit(pool) / 8 / workers)));
    list_taps(&all);

    size_t tiles = vp_region_tile_count(&task->region, all.shape);
    vp_buffer scratch = {0};
    vp_status status =
        vp_pool_take(pool, bytes_of_bench(&all) * (tiles < workers ? tiles : workers), &scratch);
    all.scratch = scratch.memory;
    if (status == VP_OK) status = vp_job_parallel(task->job, tiles, run_tile, &all);
    vp_pool_give(pool, &scratch);
    free(all.taps);
    return status;
}
