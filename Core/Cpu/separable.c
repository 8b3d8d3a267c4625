/* The separable engine on the CPU: y and x passes into the ring, then the z pass out of it. */
#include "Core/Cpu/sweep.h"

#include "Core/checked.h"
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

/* Filters row `i` of the tile, in the loaded plane, along y and x. */
static void filter_row(const vp_worker *worker, int64_t i, char *out)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    ptrdiff_t bytes = sweep->sample_bytes, pitch = sweep->pitch * bytes, count = worker->row.count;
    weigh_evenly(worker, 1, worker->line, worker->padded + (i + task->radius[1]) * pitch, pitch,
                 sweep->margin + count + (ptrdiff_t)task->radius[0] * task->components);
    weigh_evenly(worker, 0, out, worker->line + sweep->margin * bytes, task->components * bytes,
                 count);
}

static vp_status filter_slices_apart(vp_worker *worker)
{
    const vp_region *tile = &worker->tile;
    for (int64_t z = tile->index[2]; z < tile->index[2] + tile->size[2]; z++) {
        vp_worker_load_plane(worker, z, worker->padded);
        for (int64_t i = 0; i < tile->size[1]; i++) {
            if (vp_job_cancelled(worker->sweep->task->job)) return vp_fail_cancelled();
            vp_worker_prefetch(worker, tile->index[1] + i, z + 1);
            filter_row(worker, i, worker->filtered);
            vp_worker_emit(worker, tile->index[1] + i, z);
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
    ptrdiff_t pitch = sweep->pitch * sweep->sample_bytes;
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
            for (int64_t i = 0; i < tile->size[1]; i++) {
                vp_worker_prefetch(worker, tile->index[1] + i, missing + 1);
                filter_row(worker, i, plane + i * pitch);
            }
        }
        for (int64_t i = 0; i < tile->size[1]; i++) {
            for (int slice = 0; slice < batch; slice++) {
                for (int k = -radius; k <= radius; k++)
                    worker->lines[k] = (const char *)worker->planes[slice + k] + i * pitch;
                weigh(worker, 2, worker->filtered, worker->row.count);
                vp_worker_emit(worker, tile->index[1] + i, z + slice);
            }
        }
    }
    return VP_OK;
}
