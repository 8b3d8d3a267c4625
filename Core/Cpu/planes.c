/* Loading planes of the first input with their borders, and the ring that holds them. */
#include "Core/Cpu/sweep.h"

#include "Core/checked.h"

#include <string.h>

/* A call to memcpy() for each pixel of a border would cost more than the rest of the row. */
static inline void copy_small(char *to, const char *from, ptrdiff_t bytes)
{
    switch (bytes) {
    case 1: *to = *from; break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 12: memcpy(to, from, 12); break;
    default: memcpy(to, from, (size_t)bytes);
    }
}

void vp_repeat(char *to, const char *from, ptrdiff_t bytes, ptrdiff_t times)
{
    copy_small(to, from, bytes);
    for (ptrdiff_t filled = bytes; filled < bytes * times; filled *= 2)
        memcpy(to + filled, to, (size_t)vp_least(filled, bytes * times - filled));
}

void vp_worker_fill(const vp_worker *worker, char *to, int arg, ptrdiff_t count)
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

void vp_worker_start_planes(vp_worker *worker)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    for (int k = 0; k < 2 * task->radius[0]; k++)
        worker->border_x[k] =
            vp_border_index(task->border, margin_x(worker, k), task->whole.size[0]);
    for (int i = 0; i < sweep->ring_size; i++) worker->ring_z[i] = -1;
    if (worker->outside)
        vp_worker_fill(worker, worker->outside,
                       VP_ARG_BORDER + (task->engine == VP_ENGINE_SEPARABLE ? 2 : 0),
                       sweep->plane_bytes / sweep->sample_bytes);
}

static void load_pixels(const vp_sweep *sweep, char *to, const char *from, int64_t pixels)
{
    ptrdiff_t count = pixels * sweep->task->components;
    if (sweep->load[0])
        sweep->load[0](to, from, count);
    else
        memcpy(to, from, (size_t)(count * sweep->sample_bytes));
}

/* `row` is where the tile's first pixel goes. */
static void load_row(const vp_worker *worker, int64_t y, int64_t z, char *row)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const vp_view *in = &task->in[0];
    int radius = task->radius[0];
    int64_t left = worker->tile.index[0], t = worker->tile.index[3];
    int64_t first = vp_most(0, left - radius);
    int64_t end = vp_least(task->whole.size[0], left + worker->tile.size[0] + radius);
    ptrdiff_t pixel = sweep->sample_bytes * task->components;
    load_pixels(sweep, row + (first - left) * pixel, vp_view_at(in, first, y, z, t), end - first);

    for (int k = 0; k < 2 * radius; k++) {
        int64_t x = margin_x(worker, k), shown = worker->border_x[k];
        char *to = row + (x - left) * pixel;
        if (x >= first && x < end) continue;
        if (shown >= first && shown < end)
            copy_small(to, row + (shown - left) * pixel, pixel);
        else if (shown < 0)
            vp_worker_fill(worker, to, VP_ARG_BORDER, task->components);
        else
            load_pixels(sweep, to, vp_view_at(in, shown, y, z, t), 1);
    }
}

void vp_worker_load_plane(const vp_worker *worker, int64_t z, char *plane)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    int64_t first = worker->tile.index[1] - task->radius[1];
    for (int64_t i = 0; i < worker->tile.size[1] + 2 * (int64_t)task->radius[1]; i++) {
        char *row = plane + i * sweep->pitch * sweep->sample_bytes;
        int64_t y = vp_border_index(task->border, first + i, task->whole.size[1]);
        if (y < 0)
            vp_worker_fill(worker, row, VP_ARG_BORDER, sweep->pitch);
        else
            load_row(worker, y, z, row + sweep->margin * sweep->sample_bytes);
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
    for (y -= task->radius[1]; y < end; y += tile->size[1]) {
        if (y < 0) continue;
        const char *row = vp_view_at(in, tile->index[0], y, z, tile->index[3]);
        for (ptrdiff_t i = 0; i < tile->size[0] * in->stride_bytes[0]; i += 64)
            __builtin_prefetch(row + i, 0, 2);
    }
}
