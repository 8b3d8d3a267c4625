/* Loading planes of the first input with their borders, and the ring that holds them. */
#include "Core/Cpu/sweep.h"

#include <string.h>

/* Margins are filled down this many rows at a time, while those are in the first cache. */
enum { LOADED_ROWS = 8 };
enum { SHORT_REPEAT_BYTES = 256, LONG_MARGIN = 4 };

/* As many copies of a sample as fill eight bytes. */
static uint64_t word_of(const char *sample, ptrdiff_t bytes)
{
    uint16_t two;
    uint32_t four;
    if (bytes == 1) return (uint8_t)*sample * UINT64_C(0x0101010101010101);
    if (bytes == 2) return memcpy(&two, sample, 2), two * UINT64_C(0x0001000100010001);
    return memcpy(&four, sample, 4), four * UINT64_C(0x0000000100000001);
}

void vp_repeat(char *to, const char *from, ptrdiff_t bytes, ptrdiff_t times)
{
    const ptrdiff_t all = bytes * times;
    if (all >= 8 && all <= SHORT_REPEAT_BYTES && (bytes == 1 || bytes == 2 || bytes == 4)) {
        uint64_t word = word_of(from, bytes);
        for (ptrdiff_t i = 0; i + 8 < all; i += 8) memcpy(to + i, &word, 8);
        memcpy(to + all - 8, &word, 8);
        return;
    }
    if (all < 8) {
        for (ptrdiff_t i = 0; i < all; i += bytes) vp_copy_small(to + i, from, bytes);
        return;
    }
    vp_copy_small(to, from, bytes);
    for (ptrdiff_t filled = bytes; filled < all; filled *= 2)
        memcpy(to + filled, to, (size_t)vp_least(filled, all - filled));
}

/* Repeats one of the task's args. */
static void fill(const vp_worker *worker, char *to, int arg, ptrdiff_t count)
{
    ptrdiff_t bytes = worker->sweep->sample_bytes;
    vp_repeat(to, (const char *)worker->sweep->task->call.args + arg * bytes, bytes, count);
}

/* The x of pixel `k` of the margins, the left one first. */
static int64_t margin_x(const vp_worker *worker, int k)
{
    int radius = worker->sweep->task->radius[0];
    return worker->tile.index[0] - radius + k + (k < radius ? 0 : worker->tile.size[0]);
}

/* How many samples a loaded row has on either side of the tile's. */
static ptrdiff_t loaded_reach(const vp_sweep *sweep)
{
    return sweep->is_bare ? 0 : (ptrdiff_t)sweep->task->radius[0] * sweep->task->components;
}

static int64_t padded_rows(const vp_worker *worker)
{
    return worker->tile.size[1] + 2 * (int64_t)worker->sweep->task->radius[1];
}

void vp_worker_start_planes(vp_worker *worker)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    for (int k = 0; k < 2 * task->radius[0]; k++)
        worker->border_x[k] =
            vp_border_index(task->border, margin_x(worker, k), task->whole.size[0]);
    for (int i = 0; i < sweep->ring_size; i++) worker->ring_z[i] = -1;
    /* The y pass runs over the gaps between rows. Rubbish there could be denormal, which is slow.
     */
    const ptrdiff_t bytes = sweep->sample_bytes, reach = loaded_reach(sweep);
    const ptrdiff_t used = worker->width + 2 * reach;
    char *first = worker->padded ? worker->padded + (sweep->margin - reach) * bytes : NULL;
    if (first) memset(worker->padded, 0, (size_t)(first - worker->padded));
    for (int64_t i = 0; first && used < sweep->pitch && i < padded_rows(worker); i++)
        memset(first + (i * sweep->pitch + used) * bytes, 0,
               (size_t)((sweep->pitch - used) * bytes));
    if (first)
        memset(worker->line, 0,
               (size_t)((sweep->line_margin + sweep->batch * sweep->line_pitch) * bytes));
    if (worker->outside)
        fill(worker, worker->outside, VP_ARG_BORDER + (task->engine == VP_ENGINE_SEPARABLE ? 2 : 0),
             sweep->plane_bytes / sweep->sample_bytes);
}

/* Loads `pixels` of each of some rows, from (x, y, z) on. */
static void load_pixels(const vp_worker *worker, char *to, const int64_t at[3], int64_t pixels,
                        int64_t rows)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_view *in = &sweep->task->in[0];
    const char *from = vp_view_at(in, at[0], at[1], at[2], worker->tile.index[3]);
    const ptrdiff_t count = pixels * in->components, bytes = count * sweep->sample_bytes;
    const ptrdiff_t pitch = sweep->pitch * sweep->sample_bytes;
    const bool is_packed = in->stride_bytes[1] == pixels * in->stride_bytes[0];
    if (is_packed && pitch == bytes && sweep->load[0]) {
        sweep->load[0](to, from, rows * count);
    } else if (is_packed && pitch == bytes) {
        memcpy(to, from, (size_t)(rows * bytes));
    } else if (!sweep->load[0]) {
        vp_copy_rows(to, pitch, from, in->stride_bytes[1], bytes, rows);
    } else if (is_packed && sweep->flat && rows <= sweep->band && count == worker->width) {
        sweep->load[0](worker->converted, from, rows * count);
        vp_copy_rows(to, pitch, worker->converted, bytes, bytes, rows);
    } else {
        for (int64_t i = 0; i < rows; i++)
            sweep->load[0](to + i * pitch, from + i * in->stride_bytes[1], count);
    }
}

/* Fills pixel `k` of the margins, unless it shows one that the rows lack. They hold `held`, and the
 * tile's first pixel is at `row`. */
static bool fill_column(const vp_worker *worker, char *row, ptrdiff_t pitch, int64_t rows, int k,
                        vp_range held, int arg)
{
    const int components = worker->sweep->task->components;
    const ptrdiff_t pixel = worker->sweep->sample_bytes * components;
    const int64_t left = worker->tile.index[0], shown = worker->border_x[k];
    char *to = row + (margin_x(worker, k) - left) * pixel;
    if (shown < 0) {
        fill(worker, to, arg, components);
        vp_copy_rows(to + pitch, pitch, to, 0, pixel, rows - 1);
    } else if (shown >= held.from && shown < held.to) {
        vp_copy_rows(to, pitch, row + (shown - left) * pixel, pitch, pixel, rows);
    }
    return shown < 0 || (shown >= held.from && shown < held.to);
}

void vp_worker_fill_margins(const vp_worker *worker, char *row, ptrdiff_t pitch_bytes, int64_t rows,
                            int arg)
{
    const vp_task *task = worker->sweep->task;
    const int radius = task->radius[0];
    const ptrdiff_t pixel = worker->sweep->sample_bytes * task->components;
    if (task->border != VP_BORDER_NEAREST || radius < LONG_MARGIN) {
        for (int k = 0; k < 2 * radius; k++)
            fill_column(worker, row, pitch_bytes, rows, k, (vp_range){0, worker->pixels}, arg);
        return;
    }
    for (int64_t i = 0; i < rows; i++, row += pitch_bytes) {
        vp_repeat(row - radius * pixel, row, pixel, radius);
        vp_repeat(row + worker->pixels * pixel, row + (worker->pixels - 1) * pixel, pixel, radius);
    }
}

/* `row` is where the tile's first pixel goes. */
static void load_rows(const vp_worker *worker, int64_t y, int64_t z, int64_t rows, char *row)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const int radius = sweep->is_bare ? 0 : task->radius[0];
    const int64_t left = worker->tile.index[0];
    const vp_range held = {vp_most(0, left - radius),
                           vp_least(task->whole.size[0], left + worker->tile.size[0] + radius)};
    const ptrdiff_t pixel = sweep->sample_bytes * task->components;
    load_pixels(worker, row + (held.from - left) * pixel, (int64_t[]){held.from, y, z},
                held.to - held.from, rows);
    for (int k = 0; k < 2 * radius; k++) {
        const int64_t x = margin_x(worker, k);
        if ((x < held.from || x >= held.to) &&
            !fill_column(worker, row, sweep->pitch * sweep->sample_bytes, rows, k, held,
                         VP_ARG_BORDER))
            load_pixels(worker, row + (x - left) * pixel, (int64_t[]){worker->border_x[k], y, z}, 1,
                        rows);
    }
}

void vp_worker_load_plane(const vp_worker *worker, int64_t z, char *plane)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const int64_t first = worker->tile.index[1] - task->radius[1], height = task->whole.size[1];
    const int64_t end = first + padded_rows(worker);
    const int64_t most = sweep->flat ? sweep->band : vp_most(sweep->band, LOADED_ROWS);
    const ptrdiff_t reach = loaded_reach(sweep);
    for (int64_t y = first, rows; y < end; y += rows) {
        char *row = plane + ((y - first) * sweep->pitch + sweep->margin) * sweep->sample_bytes;
        int64_t shown = vp_border_index(task->border, y, height);
        rows = y >= 0 && y < height ? vp_least(most, vp_least(end, height) - y) : 1;
        if (shown < 0)
            fill(worker, row - reach * sweep->sample_bytes, VP_ARG_BORDER,
                 worker->width + 2 * reach);
        else
            load_rows(worker, shown, z, rows, row);
    }
}

char *vp_worker_ring_plane(vp_worker *worker, int64_t z, int64_t *missing)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    int64_t shown = vp_border_index(task->border, z, task->whole.size[2]);
    *missing = -1;
    if (shown < 0) return worker->outside;
    /* The slices that a window shows are consecutive, and so take different places, unless it
     * wraps; then its own coordinates are. */
    bool wraps = task->border == VP_BORDER_WRAP && sweep->ring_size < task->whole.size[2];
    int64_t place = (wraps ? z + task->radius[2] : shown) % sweep->ring_size;
    if (worker->ring_z[place] != shown) *missing = worker->ring_z[place] = shown;
    return worker->ring + place * sweep->plane_bytes;
}

void vp_worker_prefetch(const vp_worker *worker, int64_t y, int64_t z)
{
    const vp_task *task = worker->sweep->task;
    const vp_region *tile = &worker->tile;
    const vp_view *in = &task->in[0];
    if (z >= vp_least(task->whole.size[2], tile->index[2] + tile->size[2] + task->radius[2]))
        return;
    int64_t end = vp_least(task->whole.size[1], tile->index[1] + tile->size[1] + task->radius[1]);
    const int64_t rows = vp_worker_band(worker, y);
    for (y -= task->radius[1]; y < end; y += tile->size[1]) {
        const int64_t top = vp_most(y, 0), count = vp_least(y + rows, end) - top;
        if (count <= 0) continue;
        const char *row = vp_view_at(in, tile->index[0], top, z, tile->index[3]);
        for (ptrdiff_t i = 0; i < count * tile->size[0] * in->stride_bytes[0]; i += VP_CACHE_LINE)
            __builtin_prefetch(row + i, 0, 2);
    }
}
