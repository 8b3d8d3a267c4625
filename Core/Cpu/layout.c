/* Cuts a task into cache-sized tiles and those into bands, and chooses the pitches of their rows.
 */
#include "Core/Cpu/sweep.h"

#include <string.h>

enum {
    RING_BYTES = 640 << 10, /* about half of a core's second cache */
    POINT_TILE_SAMPLES = 1 << 16,
    MOST_TILE_BYTES = 4 << 20, /* a long run of memory is read faster */
    LEAST_TILE_SAMPLES = 4096,
    POINT_ROW_BYTES = 4096,
    PADDED_ROW_BYTES = 2048, /* a window of such rows fits the first cache */
    TILES_A_THREAD = 4       /* so that the last ones to finish do not keep the others waiting */
};

/* The size of each of the fewest equal parts, of at most `most`, that make up `whole`. */
static int64_t even_part(int64_t whole, int64_t most, int64_t multiple)
{
    int64_t part = vp_divide_up(whole, vp_divide_up(whole, vp_most(1, most)));
    return vp_least(whole, vp_round_up(part, multiple));
}

/* An odd number of cache lines, so that rows or planes do not compete for the same sets. */
static ptrdiff_t spread(ptrdiff_t bytes)
{
    return (vp_divide_up(bytes, VP_CACHE_LINE) | 1) * VP_CACHE_LINE;
}

/* Roughly the operations for a row's sample, down a whole tile of that height and depth. */
static double tile_cost(const vp_task *task, int64_t height, int64_t depth)
{
    const double loading = 6;
    const double radius[3] = {task->radius[0], task->radius[1], task->radius[2]};
    const bool separable = task->engine == VP_ENGINE_SEPARABLE;
    const double in_plane = separable ? 3 * (radius[0] + radius[1]) : 0;
    const double rest = separable ? 3 * radius[2] + loading : fmax(task->cost, loading);
    const double slices = fmin((double)depth + 2 * radius[2], (double)task->whole.size[2]);
    return slices * (((double)height + 2 * radius[1]) * loading + (double)height * in_plane) +
           (double)(depth * height) * rest;
}

/* Cuts the tiles further along y and z, so that the last thread ends soonest. */
static void share_tiles(vp_sweep *sweep, int threads, int64_t multiple)
{
    const vp_task *task = sweep->task;
    const int64_t *size = task->region.size, tallest = sweep->shape[1];
    const int64_t columns = vp_divide_up(size[0], sweep->shape[0]) * size[3];
    const int64_t most = vp_region_pixels(&task->region) * task->components / LEAST_TILE_SAMPLES;
    const int64_t slices = task->engine == VP_ENGINE_SEPARABLE ? VP_WEIGHED_ROWS : 1;
    double least = INFINITY;
    for (int rounds = 1; rounds <= TILES_A_THREAD; rounds++) {
        const int64_t wanted = vp_least(most, (int64_t)rounds * threads) / columns;
        for (int64_t layers = 1; layers <= vp_most(1, vp_least(wanted, size[2]));
             layers += 1 + layers / 8) {
            const int64_t depth =
                vp_least(size[2], vp_round_up(vp_divide_up(size[2], layers), slices));
            const int64_t part = vp_divide_up(size[1], vp_most(1, wanted / layers));
            const int64_t height = vp_least(tallest, vp_round_up(part, multiple));
            const int64_t tiles =
                columns * vp_divide_up(size[1], height) * vp_divide_up(size[2], depth);
            /* Threads do not keep in step, so the others wait for a part of the last tile. */
            const double time =
                ((double)vp_divide_up(tiles, threads) + 0.25) * tile_cost(task, height, depth);
            if (time < least) least = time, sweep->shape[1] = height, sweep->shape[2] = depth;
        }
    }
}

static void shape_padded(vp_sweep *sweep, int threads, int64_t ring_bytes)
{
    const vp_task *task = sweep->task;
    const int64_t *size = task->region.size;
    const int64_t radius[3] = {task->radius[0], task->radius[1], task->radius[2]};
    int64_t *shape = sweep->shape, pixel = sweep->sample_bytes * task->components;
    bool separable = task->engine == VP_ENGINE_SEPARABLE;
    int64_t rows = task->engine == VP_ENGINE_REDUCE ? VP_CELL_HEIGHT
                   : separable                      ? VP_WEIGHED_ROWS
                                                    : 1;
    int64_t window = 2 * radius[2] + (separable ? VP_WEIGHED_ROWS : 1);
    sweep->ring_size =
        separable && task->weights[2] < 0 ? 0 : (int)vp_least(window, task->whole.size[2]);

    if (task->engine != VP_ENGINE_REDUCE)
        shape[0] = even_part(size[0], vp_most(PADDED_ROW_BYTES / pixel, 8 * radius[0]), 16);
    int64_t fit = ring_bytes / ((sweep->ring_size + 2) * (shape[0] + 2 * radius[0]) * pixel);
    shape[1] = even_part(size[1], vp_most(fit, vp_most(8, radius[1])), rows);
    shape[2] = size[2];
    if (threads > 1) share_tiles(sweep, threads, rows);
}

static void choose_shape(vp_sweep *sweep, int threads, int64_t ring_bytes)
{
    const vp_task *task = sweep->task;
    const int64_t *size = task->region.size;
    int64_t *shape = sweep->shape;
    bool reduce = task->engine == VP_ENGINE_REDUCE;
    const int64_t pixel = sweep->sample_bytes * task->components;
    /* Work in small integers goes so fast that a tile must have more of them. */
    const bool is_quick = task->engine == VP_ENGINE_POINT && !task->call.kernel->keyed;
    const int64_t least = POINT_TILE_SAMPLES * (is_quick ? vp_most(1, 4 / sweep->sample_bytes) : 1);
    const int64_t share = vp_region_pixels(&task->region) * task->components /
                          (2 * (int64_t)TILES_A_THREAD * threads);
    const int64_t samples = vp_most(least, vp_least(share, MOST_TILE_BYTES / sweep->sample_bytes));
    shape[0] = reduce ? vp_least(size[0], VP_CELL_WIDTH)
                      : even_part(size[0], samples / task->components, VP_CACHE_LINE);
    shape[3] = 1;
    if (sweep->padded) {
        shape_padded(sweep, threads, ring_bytes);
    } else {
        int64_t rows = vp_divide_up(samples, shape[0] * task->components);
        shape[1] = even_part(size[1], rows, reduce ? VP_CELL_HEIGHT : 1);
        shape[2] = even_part(size[2], rows / shape[1], 1);
    }
    const int64_t multiple = task->components <= 16 ? VP_CACHE_LINE / sweep->sample_bytes : 1;
    sweep->stretch =
        sweep->padded || reduce ? shape[0] : even_part(shape[0], POINT_ROW_BYTES / pixel, multiple);
}

/* Whether each of a tile's rows begins where the one before it ends: in the output, and in an input
 * that is padded. Other inputs are gathered. */
static bool has_packed_rows(const vp_sweep *sweep)
{
    const vp_task *task = sweep->task;
    const vp_view *out = &task->out, *in = &task->in[0];
    return sweep->stretch == task->region.size[0] &&
           (!out->data || out->stride_bytes[1] == sweep->stretch * out->stride_bytes[0]) &&
           (!sweep->padded || in->stride_bytes[1] == sweep->stretch * in->stride_bytes[0]);
}

/* Whether working on a row's margins costs less than ending a row does. */
static bool is_better_flat(const vp_sweep *sweep, ptrdiff_t row_bytes, ptrdiff_t padded_bytes)
{
    const vp_task *task = sweep->task;
    if (task->engine == VP_ENGINE_SEPARABLE) return row_bytes < 4 * (ptrdiff_t)VP_CACHE_LINE;
    bool can = task->engine == VP_ENGINE_STENCIL && task->call.kernel->placeless;
    for (int input = 1; input < task->own_inputs; input++) can &= !task->in[input].data;
    if (task->call.kernel->form == VP_FORM_BLOCK)
        return can && padded_bytes < vp_round_up(row_bytes, VP_BLOCK_BYTES);
    bool ends_badly = row_bytes % VP_CACHE_LINE != 0 || row_bytes <= 2 * (ptrdiff_t)VP_CACHE_LINE;
    return can && ends_badly && padded_bytes < row_bytes + 4 * (ptrdiff_t)VP_CACHE_LINE;
}

static void choose_bands(vp_sweep *sweep)
{
    const vp_task *task = sweep->task;
    const int64_t *shape = sweep->shape;
    const bool separable = task->engine == VP_ENGINE_SEPARABLE;
    const ptrdiff_t bytes = sweep->sample_bytes, width = sweep->stretch * task->components;
    const ptrdiff_t reach = (ptrdiff_t)task->radius[0] * task->components;
    const ptrdiff_t used = width + 2 * reach;
    sweep->band = sweep->abreast = 1;
    if (has_packed_rows(sweep) && !sweep->check && (sweep->kernel || !sweep->padded || separable))
        sweep->band =
            vp_most(1, (sweep->padded ? PADDED_ROW_BYTES : POINT_ROW_BYTES) / (width * bytes));
    if (sweep->band > 1 && task->engine == VP_ENGINE_REDUCE) {
        if (!sweep->padded && task->call.kernel->placeless)
            sweep->abreast = vp_most(1, VP_REDUCE_LANES / shape[0]);
        sweep->band = sweep->abreast > 1 ? sweep->abreast * VP_CELL_HEIGHT
                                         : vp_least(sweep->band, VP_CELL_HEIGHT);
    }
    /* With a long radius, the margins are most of a padded band. */
    if (sweep->padded)
        sweep->band =
            vp_least(sweep->band, vp_divide_up(2 * (ptrdiff_t)PADDED_ROW_BYTES, used * bytes));
    sweep->band = vp_least(sweep->band, shape[1]);
    sweep->flat =
        sweep->padded && sweep->band > 1 && is_better_flat(sweep, width * bytes, used * bytes);

    sweep->batch = sweep->flat ? sweep->band : vp_least(VP_WEIGHED_ROWS * sweep->band, shape[1]);
    sweep->line_margin = vp_round_up(reach, VP_CACHE_LINE / bytes);
    sweep->line_pitch = sweep->flat       ? used
                        : sweep->band > 1 ? vp_round_up(used, VP_CACHE_LINE / bytes)
                                          : spread(used * bytes) / bytes;
    sweep->is_bare = separable && shape[0] == task->whole.size[0];
    sweep->margin = sweep->is_bare ? 0 : sweep->line_margin;
    sweep->pitch = !sweep->is_bare ? sweep->line_pitch
                   : width * bytes < 2 * (ptrdiff_t)VP_CACHE_LINE
                       ? width
                       : vp_round_up(width, VP_CACHE_LINE / bytes);
    sweep->ring_pitch = sweep->band > 1 ? width : spread(width * bytes) / bytes;
    /* Reading past a row's end lands in the next row; only the last needs room of its own. */
    const int64_t rows = shape[1] + 2 * (int64_t)task->radius[1];
    sweep->padded_bytes = spread((sweep->margin + sweep->pitch * rows) * bytes + VP_BLOCK_BYTES);
    sweep->plane_bytes = separable ? spread(sweep->ring_pitch * shape[1] * bytes + VP_CACHE_LINE)
                                   : sweep->padded_bytes;
}

/* A sample's number runs on from one whole row to the next, though its coordinates do not. */
static bool can_take_bands(const vp_sweep *sweep, const vp_engine_kernel *kernel)
{
    if (kernel->placeless || sweep->band == 1) return true;
    return sweep->stretch == sweep->task->whole.size[0] && !strstr(kernel->source, "vp_index") &&
           !strstr(kernel->source, "vp_inside") && !strstr(kernel->source, "vp_position");
}

/* A result that the inputs would push out of the last cache had better not enter it. */
static void choose_traffic(vp_sweep *sweep)
{
    const vp_task *task = sweep->task;
    const int64_t pixels = vp_region_pixels(&task->region),
                  out = pixels * task->out.stride_bytes[0];
    int64_t in = 0, inputs = 0;
    for (const vp_view *view = task->in; view < task->in + task->input_count; view++)
        if (view->data) in += pixels * view->stride_bytes[0], inputs++;
    sweep->stream = out + vp_least(in, 2 * out) >= VP_STREAM_BYTES;
    /* With more inputs, the processor does better by itself. */
    sweep->prefetches = inputs == 1 && task->in[0].data && in + out >= VP_STREAM_BYTES;
    if (!sweep->prefetches || task->engine != VP_ENGINE_POINT || sweep->blocks) return;
    const ptrdiff_t *strides = task->in[0].stride_bytes;
    const bool is_packed = sweep->band == 1 || strides[1] == sweep->stretch * strides[0];
    sweep->sips = is_packed &&
                  (sweep->kernel ? task->call.kernel->placeless : sweep->load[0] || sweep->store);
}

void vp_sweep_choose_layout(vp_sweep *sweep, int threads, int64_t allowance_bytes)
{
    const vp_task *task = sweep->task;
    choose_shape(sweep, threads, vp_least(RING_BYTES, allowance_bytes));
    choose_bands(sweep);
    choose_traffic(sweep);
    sweep->takes_bands[0] = can_take_bands(sweep, task->call.kernel);
    for (int i = 0; i < task->fused_count; i++)
        sweep->takes_bands[1 + i] = can_take_bands(sweep, task->fused[i].call.kernel);
}
