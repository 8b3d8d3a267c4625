/* The separable engine on the CPU: y and x passes into the ring, then the z pass out of it. */
#include "Core/Cpu/sweep.h"

#include "Core/job.h"

#include <string.h>

static void weigh(const vp_worker *worker, int axis, char *out, ptrdiff_t count)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    if (task->weights[axis] < 0) {
        memcpy(out, worker->lines[0], (size_t)(count * sweep->sample_bytes));
        return;
    }
    const char *weights =
        (const char *)task->call.table + task->weights[axis] * sweep->sample_bytes;
    sweep->rows->weigh[task->work](out, worker->lines, weights, task->radius[axis], task->odd[axis],
                                   count);
}

static void weigh_evenly(const vp_worker *worker, int axis, char *out, const char *centre,
                         ptrdiff_t step_bytes, ptrdiff_t count)
{
    int radius = worker->sweep->task->radius[axis];
    for (int k = -radius; k <= radius; k++) worker->lines[k] = centre + k * step_bytes;
    weigh(worker, axis, out, count);
}

/* Fills `line` from those rows of the loaded plane, margins included. */
static void filter_along_y(const vp_worker *worker, int64_t first, int64_t rows)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const ptrdiff_t bytes = sweep->sample_bytes, pitch = sweep->pitch * bytes;
    const ptrdiff_t span = (rows - 1) * sweep->pitch + worker->width, row = worker->width * bytes;
    const char *centre = worker->padded + (first + task->radius[1]) * pitch;
    if (!sweep->is_bare) {
        weigh_evenly(worker, 1, worker->line, centre, pitch,
                     sweep->margin + span + (ptrdiff_t)task->radius[0] * task->components);
        return;
    }
    char *line = worker->line + sweep->line_margin * bytes;
    if (rows == 1) {
        weigh_evenly(worker, 1, line, centre, pitch, worker->width);
    } else {
        weigh_evenly(worker, 1, worker->bare, centre, pitch, span);
        vp_copy_rows(line, sweep->line_pitch * bytes, worker->bare, pitch, row, rows);
    }
    vp_worker_fill_margins(worker, line, sweep->line_pitch * bytes, rows, VP_ARG_BORDER + 1);
}

/* Filters the band at `y`, in the loaded plane, along y and x. */
static void filter_band(const vp_worker *worker, int64_t y, char *out)
{
    const vp_sweep *sweep = worker->sweep;
    const int64_t rows = vp_worker_band(worker, y);
    const ptrdiff_t bytes = sweep->sample_bytes, pitch = sweep->line_pitch * bytes;
    const ptrdiff_t pixel = sweep->task->components * bytes, row = worker->width * bytes;
    const char *line = worker->line + sweep->line_margin * bytes;
    filter_along_y(worker, y - worker->tile.index[1], rows);
    if (sweep->flat) {
        weigh_evenly(worker, 0, worker->converted, line, pixel,
                     (rows - 1) * sweep->line_pitch + worker->width);
        vp_copy_rows(out, row, worker->converted, pitch, row, rows);
        return;
    }
    for (int64_t k = 0; k < rows; k++)
        weigh_evenly(worker, 0, out + k * row, line + k * pitch, pixel, worker->width);
}

static vp_status filter_slices_apart(vp_worker *worker)
{
    const vp_region *tile = &worker->tile;
    for (int64_t z = tile->index[2]; z < tile->index[2] + tile->size[2]; z++) {
        vp_worker_load_plane(worker, z, worker->padded);
        for (int64_t y = tile->index[1]; y < tile->index[1] + tile->size[1];
             y += worker->sweep->band) {
            if (vp_job_cancelled(worker->sweep->task->job)) return vp_fail_cancelled();
            vp_worker_prefetch(worker, y, z + 1);
            filter_band(worker, y, worker->filtered);
            vp_worker_emit(worker, y, z);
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
    ptrdiff_t pitch = sweep->ring_pitch * sweep->sample_bytes;
    int64_t end = tile->index[2] + tile->size[2];
    for (int64_t z = tile->index[2]; z < end; z += VP_SLICE_BATCH) {
        int batch = (int)vp_least(VP_SLICE_BATCH, end - z);
        for (int k = -radius; k < batch + radius; k++) {
            int64_t missing;
            char *plane = vp_worker_ring_plane(worker, z + k, &missing);
            worker->planes[k] = plane;
            if (missing < 0) continue;
            if (vp_job_cancelled(task->job)) return vp_fail_cancelled();
            vp_worker_load_plane(worker, missing, worker->padded);
            for (int64_t i = 0; i < tile->size[1]; i += sweep->band) {
                vp_worker_prefetch(worker, tile->index[1] + i, missing + 1);
                filter_band(worker, tile->index[1] + i, plane + i * pitch);
            }
        }
        for (int64_t i = 0; i < tile->size[1]; i += sweep->band) {
            ptrdiff_t count = vp_worker_band(worker, tile->index[1] + i) * worker->width;
            for (int slice = 0; slice < batch; slice++) {
                for (int k = -radius; k <= radius; k++)
                    worker->lines[k] = (const char *)worker->planes[slice + k] + i * pitch;
                weigh(worker, 2, worker->filtered, count);
                vp_worker_emit(worker, tile->index[1] + i, z + slice);
            }
        }
    }
    return VP_OK;
}
