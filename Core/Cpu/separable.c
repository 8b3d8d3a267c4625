/* The separable engine on the CPU: y and x passes into the ring, then the z pass out of it. */
#include "Core/Cpu/sweep.h"

#include "Core/job.h"

#include <string.h>

static const char *weights_of(const vp_sweep *sweep, int axis)
{
    return (const char *)sweep->task->call.table + sweep->task->weights[axis] * sweep->sample_bytes;
}

/* Makes `rows` consecutive rows from the worker's `lines`, at most VP_WEIGHED_ROWS. */
static void weigh(const vp_worker *worker, int axis, char *out, ptrdiff_t pitch, int64_t rows,
                  ptrdiff_t count)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    if (rows == VP_WEIGHED_ROWS && task->weights[axis] >= 0) {
        sweep->rows->weigh_rows[task->work](out, pitch, worker->lines, weights_of(sweep, axis),
                                            task->radius[axis], task->odd[axis], count);
        return;
    }
    for (int64_t i = 0; i < rows; i++, out += pitch * sweep->sample_bytes) {
        if (task->weights[axis] < 0)
            memcpy(out, worker->lines[i], (size_t)(count * sweep->sample_bytes));
        else
            sweep->rows->weigh[task->work](out, worker->lines + i, weights_of(sweep, axis),
                                           task->radius[axis], task->odd[axis], count);
    }
}

static void point_evenly(const vp_worker *worker, int axis, const char *centre,
                         ptrdiff_t step_bytes, int64_t rows)
{
    const int radius = worker->sweep->task->radius[axis];
    const void **lines = worker->lines;
    for (int64_t k = -radius; k < radius + rows; k++) lines[k] = centre + k * step_bytes;
}

/* Fills `line` from those rows of the loaded plane, margins included. */
static void filter_along_y(const vp_worker *worker, int64_t first, int64_t rows)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const ptrdiff_t bytes = sweep->sample_bytes, pitch = sweep->pitch * bytes;
    const ptrdiff_t line_pitch = sweep->line_pitch * bytes;
    const ptrdiff_t margins = sweep->margin + (ptrdiff_t)task->radius[0] * task->components;
    const ptrdiff_t count = worker->width + (sweep->is_bare ? 0 : margins);
    const char *centre = worker->padded + (first + task->radius[1]) * pitch;
    char *line = worker->line + (sweep->is_bare ? sweep->line_margin * bytes : 0);
    if (sweep->flat) {
        point_evenly(worker, 1, centre, pitch, 1);
        weigh(worker, 1, sweep->is_bare ? worker->bare : line, 0, 1,
              (rows - 1) * sweep->pitch + count);
        if (sweep->is_bare)
            vp_copy_rows(line, line_pitch, worker->bare, pitch, count * bytes, rows);
    }
    for (int64_t i = 0; i < rows && !sweep->flat; i += VP_WEIGHED_ROWS) {
        const int64_t some = vp_least(VP_WEIGHED_ROWS, rows - i);
        point_evenly(worker, 1, centre + i * pitch, pitch, some);
        weigh(worker, 1, line + i * line_pitch, sweep->line_pitch, some, count);
    }
    if (sweep->is_bare) vp_worker_fill_margins(worker, line, line_pitch, rows, VP_ARG_BORDER + 1);
}

/* Filters a batch of the loaded plane's rows, from the tile's `first` on, along y and x. The
 * results have the ring's pitch. Meanwhile it asks for the slice `next`. */
static void filter_batch(const vp_worker *worker, int64_t first, int64_t next, char *out)
{
    const vp_sweep *sweep = worker->sweep;
    const int64_t rows = vp_least(sweep->batch, worker->tile.size[1] - first);
    const ptrdiff_t bytes = sweep->sample_bytes, pitch = sweep->line_pitch * bytes;
    const ptrdiff_t pixel = sweep->task->components * bytes, row = worker->width * bytes;
    const char *line = worker->line + sweep->line_margin * bytes;
    filter_along_y(worker, first, rows);
    for (int64_t band = 0; band < rows; band += sweep->band) {
        vp_worker_prefetch(worker, worker->tile.index[1] + first + band, next);
        for (int64_t k = band; k < vp_least(rows, band + sweep->band) && !sweep->flat; k++) {
            point_evenly(worker, 0, line + k * pitch, pixel, 1);
            weigh(worker, 0, out + k * sweep->ring_pitch * bytes, 0, 1, worker->width);
        }
    }
    if (!sweep->flat) return;
    point_evenly(worker, 0, line, pixel, 1);
    weigh(worker, 0, worker->converted, 0, 1, (rows - 1) * sweep->line_pitch + worker->width);
    vp_copy_rows(out, row, worker->converted, pitch, row, rows);
}

static vp_status filter_slices_apart(vp_worker *worker)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_region *tile = &worker->tile;
    for (int64_t z = tile->index[2]; z < tile->index[2] + tile->size[2]; z++) {
        vp_worker_load_plane(worker, z, worker->padded);
        for (int64_t first = 0; first < tile->size[1]; first += sweep->batch) {
            if (vp_job_cancelled(sweep->task->job)) return vp_fail_cancelled();
            filter_batch(worker, first, z + 1, worker->filtered);
            for (int64_t i = 0; i < vp_least(sweep->batch, tile->size[1] - first);
                 i += sweep->band) {
                worker->row.filtered =
                    worker->filtered + i * sweep->ring_pitch * sweep->sample_bytes;
                vp_worker_emit(worker, tile->index[1] + first + i, z);
            }
        }
    }
    return VP_OK;
}

vp_status vp_worker_separable(vp_worker *worker)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const vp_region *tile = &worker->tile;
    if (task->weights[2] < 0) return filter_slices_apart(worker);

    int radius = task->radius[2];
    ptrdiff_t pitch = sweep->ring_pitch * sweep->sample_bytes, room = vp_sweep_band_room(sweep);
    int64_t end = tile->index[2] + tile->size[2];
    for (int64_t z = tile->index[2]; z < end; z += VP_WEIGHED_ROWS) {
        int batch = (int)vp_least(VP_WEIGHED_ROWS, end - z);
        for (int k = -radius; k < batch + radius; k++) {
            int64_t missing;
            char *plane = vp_worker_ring_plane(worker, z + k, &missing);
            worker->planes[k] = plane;
            if (missing < 0) continue;
            if (vp_job_cancelled(task->job)) return vp_fail_cancelled();
            vp_worker_load_plane(worker, missing, worker->padded);
            for (int64_t i = 0; i < tile->size[1]; i += sweep->batch)
                filter_batch(worker, i, missing + 1, plane + i * pitch);
        }
        for (int64_t i = 0; i < tile->size[1]; i += sweep->band) {
            for (int k = -radius; k < batch + radius; k++)
                worker->lines[k] = (const char *)worker->planes[k] + i * pitch;
            weigh(worker, 2, worker->filtered, room, batch,
                  vp_worker_band(worker, tile->index[1] + i) * worker->width);
            for (int slice = 0; slice < batch; slice++) {
                worker->row.filtered = worker->filtered + slice * room * sweep->sample_bytes;
                vp_worker_emit(worker, tile->index[1] + i, z + slice);
            }
        }
    }
    return VP_OK;
}
