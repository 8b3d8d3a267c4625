/* The reduce engine on the CPU, in the order that device.h lays down. */
#include "Core/Cpu/sweep.h"

#include "Core/job.h"

#include <string.h>

/* As vp_rows.fold, when only the first `live` lanes have been used. */
static void fold_narrow(double *lanes, ptrdiff_t live, int components, bool maximum)
{
    while (live > 1) {
        const ptrdiff_t half = (ptrdiff_t)1 << (63 - __builtin_clzll((uint64_t)live - 1));
        const double *upper = lanes + half * components;
        for (ptrdiff_t i = 0; i < (live - half) * components; i++)
            lanes[i] = !maximum ? lanes[i] + upper[i] : upper[i] > lanes[i] ? upper[i] : lanes[i];
        live = half;
    }
}

static void clear_lanes(const vp_worker *worker)
{
    const vp_task *task = worker->sweep->task;
    const ptrdiff_t lanes = (ptrdiff_t)VP_REDUCE_LANES * task->components;
    double *maxima = worker->lanes + task->sums * lanes;
    memset(worker->lanes, 0, (size_t)(task->sums * lanes) * sizeof *maxima);
    for (ptrdiff_t i = 0; i < task->maxima * lanes; i++) maxima[i] = -INFINITY;
}

/* Keeps the totals of the cell at `y`, whose lanes begin at `lanes`. */
static void finish_cell(const vp_worker *worker, int64_t y, int64_t z, double *lanes)
{
    const vp_task *task = worker->sweep->task;
    const vp_region *region = &task->region, *tile = &worker->tile;
    const int slots = task->sums + task->maxima, components = task->components;
    int64_t cell = (tile->index[3] - region->index[3]) * region->size[2] + z - region->index[2];
    cell = cell * vp_divide_up(region->size[1], VP_CELL_HEIGHT) +
           (y - region->index[1]) / VP_CELL_HEIGHT;
    cell = cell * vp_divide_up(region->size[0], VP_CELL_WIDTH) +
           (tile->index[0] - region->index[0]) / VP_CELL_WIDTH;
    double *totals = task->cells + cell * slots * components;
    for (int slot = 0; slot < slots; slot++, lanes += (ptrdiff_t)VP_REDUCE_LANES * components) {
        if (tile->size[0] <= VP_REDUCE_LANES / 2)
            fold_narrow(lanes, tile->size[0], components, slot >= task->sums);
        else
            worker->sweep->rows->fold(lanes, components, slot >= task->sums);
        for (int c = 0; c < components; c++) *totals++ = lanes[c];
    }
}

static void add_cell(vp_worker *worker, int64_t top, int64_t z)
{
    const vp_sweep *sweep = worker->sweep;
    const int64_t end =
        vp_least(top + VP_CELL_HEIGHT, worker->tile.index[1] + worker->tile.size[1]);
    for (int64_t y = top; y < end; y += sweep->band) {
        if (sweep->padded) vp_worker_prefetch(worker, y, z + sweep->task->radius[2] + 1);
        vp_worker_point_at(worker, y, z, vp_least(sweep->band, end - y));
        vp_worker_each_row(worker, (char *)worker->lanes, 0);
    }
}

/* Narrow cells take different lanes: the kernel is given the same row of each, side by side. */
static void add_cells_abreast(vp_worker *worker, int64_t top, int64_t z, int64_t cells)
{
    const vp_task *task = worker->sweep->task;
    const ptrdiff_t bytes = worker->width * worker->sweep->sample_bytes;
    vp_worker_point_at(worker, top, z, cells * VP_CELL_HEIGHT);
    vp_row row = worker->row;
    row.count = cells * worker->width;
    /* All are gathered first, as a vector cannot be loaded from stores that are under way. */
    for (int input = 0; input < task->input_count; input++)
        for (int64_t i = 0; i < cells && task->in[input].data; i++)
            vp_copy_rows(worker->beside[input] + i * bytes, cells * bytes,
                         (const char *)row.in[input] + i * VP_CELL_HEIGHT * bytes, bytes, bytes,
                         VP_CELL_HEIGHT);
    for (int i = 0; i < VP_CELL_HEIGHT; i++) {
        for (int input = 0; input < task->input_count; input++)
            if (task->in[input].data) row.in[input] = worker->beside[input] + i * cells * bytes;
        worker->planes[0] = row.in[0];
        worker->sweep->kernel(&row, worker->lanes);
    }
}

vp_status vp_worker_reduce_slice(vp_worker *worker, int64_t z)
{
    const int64_t end = worker->tile.index[1] + worker->tile.size[1];
    for (int64_t y = worker->tile.index[1]; y < end;) {
        if (vp_job_cancelled(worker->sweep->task->job)) return vp_fail_cancelled();
        int64_t cells = vp_most(1, vp_least(worker->sweep->abreast, (end - y) / VP_CELL_HEIGHT));
        clear_lanes(worker);
        if (cells > 1)
            add_cells_abreast(worker, y, z, cells);
        else
            add_cell(worker, y, z);
        for (int64_t i = 0; i < cells; i++, y += VP_CELL_HEIGHT)
            finish_cell(worker, y, z, worker->lanes + i * worker->width);
    }
    return VP_OK;
}
