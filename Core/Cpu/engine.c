/* The CPU engine's work on one tile: rows of a point, stencil or reduce kernel. */
#include "Core/Cpu/sweep.h"

#include "Core/checked.h"
#include "Core/job.h"

#include <string.h>

/* An input's row in the work type; where it lies, if it needs no change. */
static const void *input_row(const vp_worker *worker, int input, int64_t y, int64_t z)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_view *in = &sweep->task->in[input];
    char *row = worker->inputs[input];
    if (!in->data) return row;
    const void *from = vp_view_at(in, worker->tile.index[0], y, z, worker->tile.index[3]);
    ptrdiff_t pixels = worker->tile.size[0], count = pixels * in->components;
    size_t bytes =
        (size_t)(input < sweep->task->own_inputs ? sweep->sample_bytes : sweep->fused_bytes);
    if (sweep->load[input])
        sweep->load[input](row, from, count);
    else if (count == worker->row.count && !sweep->blocks)
        return from;
    else
        memcpy(row, from, (size_t)count * bytes);
    /* One component serves for all. From the end, so that nothing is overwritten early. */
    for (ptrdiff_t i = worker->row.count - 1; count < worker->row.count && i > 0; i--)
        memcpy(row + (size_t)i * bytes, row + (size_t)sweep->pixel[i] * bytes, bytes);
    return row;
}

static void point_at_row(vp_worker *worker, int64_t y, int64_t z)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    vp_row *row = &worker->row;
    row->first[1] = y;
    row->first[2] = z;
    bool in_ring = sweep->padded && task->engine != VP_ENGINE_SEPARABLE;
    /* A separable filter's own input is of use only to a kernel. */
    bool skip_first = in_ring || (task->engine == VP_ENGINE_SEPARABLE && !sweep->kernel);
    for (int input = skip_first; input < task->input_count; input++)
        row->in[input] = input_row(worker, input, y, z);
    if (in_ring) {
        row->offset = (y - worker->tile.index[1] + task->radius[1]) * sweep->pitch + sweep->margin;
        row->in[0] = (const char *)worker->planes[0] + row->offset * sweep->sample_bytes;
    } else if (task->engine != VP_ENGINE_SEPARABLE) {
        worker->planes[0] = row->in[0];
    }
}

/* Takes a row of results through the fused kernels, and returns the last one's. */
static const void *run_fused(vp_worker *worker, const void *results)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    vp_type work = task->fused_work, keys = task->in[0].type;
    if (vp_task_fuses_keys(task)) {
        sweep->rows->from_key[keys](keys == work ? worker->passed[0] : worker->converted, results,
                                    worker->row.count);
        if (keys != work)
            sweep->rows->convert[work][keys](worker->passed[0], worker->converted,
                                             worker->row.count);
        results = worker->passed[0];
    }
    for (int i = 0; i < task->fused_count; i++) {
        const vp_fused *fused = &task->fused[i];
        /* Values that have just come out of that type need not go through it again. */
        if (fused->before != work &&
            !(i == 0 && vp_task_fuses_keys(task) && fused->before == keys)) {
            sweep->rows->convert[fused->before][work](worker->converted, results,
                                                      worker->row.count);
            sweep->rows->convert[work][fused->before](worker->results, worker->converted,
                                                      worker->row.count);
            results = worker->results;
        }
        if (!sweep->fused[i]) continue;
        vp_row *row = &worker->fused[i].row;
        row->first[1] = worker->row.first[1];
        row->first[2] = worker->row.first[2];
        for (int input = 0; input < VP_MAX_INPUTS; input++) {
            int from = fused->in[input];
            row->in[input] = from >= 0                ? worker->row.in[from]
                             : from == VP_FROM_BEFORE ? results
                                                      : worker->fused[i].absent;
        }
        char *out = worker->passed[results == worker->passed[0]];
        sweep->fused[i](row, out);
        results = out;
    }
    return results;
}

void vp_worker_emit(vp_worker *worker, int64_t y, int64_t z)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    void *out = vp_view_at(&task->out, worker->tile.index[0], y, z, worker->tile.index[3]);
    const void *results = worker->filtered;
    if (sweep->kernel || task->fused_count > 0 || task->engine != VP_ENGINE_SEPARABLE)
        point_at_row(worker, y, z);
    if (sweep->kernel) {
        bool direct = !sweep->store && !sweep->stream && !sweep->blocks && task->fused_count == 0;
        sweep->kernel(&worker->row, direct ? out : worker->results);
        if (direct) return;
        results = worker->results;
    } else if (task->engine != VP_ENGINE_SEPARABLE) {
        results = worker->row.in[0];
    }
    results = run_fused(worker, results);
    if (sweep->store) {
        sweep->store(sweep->stream ? worker->converted : out, results, worker->row.count);
        if (!sweep->stream) return;
        results = worker->converted;
    }
    size_t bytes = (size_t)(worker->tile.size[0] * task->out.stride_bytes[0]);
    if (sweep->stream)
        sweep->rows->stream(out, results, bytes);
    else
        memcpy(out, results, bytes);
}

static void reduce_row(vp_worker *worker, int64_t y, int64_t z)
{
    const vp_task *task = worker->sweep->task;
    const vp_region *region = &task->region;
    int slots = task->sums + task->maxima, components = task->components;
    ptrdiff_t lanes = (ptrdiff_t)VP_REDUCE_LANES * components;
    int64_t down = y - region->index[1];
    if (down % VP_CELL_HEIGHT == 0)
        for (ptrdiff_t i = 0; i < slots * lanes; i++)
            worker->lanes[i] = i < task->sums * lanes ? 0 : -INFINITY;
    point_at_row(worker, y, z);
    worker->sweep->kernel(&worker->row, worker->lanes);
    if ((down + 1) % VP_CELL_HEIGHT != 0 && down + 1 != region->size[1]) return;

    int64_t cell =
        (worker->tile.index[3] - region->index[3]) * region->size[2] + z - region->index[2];
    cell = cell * vp_divide_up(region->size[1], VP_CELL_HEIGHT) + down / VP_CELL_HEIGHT;
    cell = cell * vp_divide_up(region->size[0], VP_CELL_WIDTH) +
           (worker->tile.index[0] - region->index[0]) / VP_CELL_WIDTH;
    for (int slot = 0; slot < slots; slot++) {
        double *totals = worker->lanes + slot * lanes;
        worker->sweep->rows->fold(totals, components, slot >= task->sums);
        memcpy(task->cells + (cell * slots + slot) * components, totals,
               (size_t)components * sizeof *totals);
    }
}

static vp_status run_rows(vp_worker *worker)
{
    const vp_task *task = worker->sweep->task;
    const vp_region *tile = &worker->tile;
    bool padded = worker->sweep->padded;
    for (int64_t z = tile->index[2]; z < tile->index[2] + tile->size[2]; z++) {
        for (int k = -task->radius[2]; padded && k <= task->radius[2]; k++) {
            int64_t missing;
            char *plane = vp_worker_ring_plane(worker, z + k, &missing);
            if (missing >= 0) vp_worker_load_plane(worker, missing, plane);
            worker->planes[k] = plane;
        }
        for (int64_t y = tile->index[1]; y < tile->index[1] + tile->size[1]; y++) {
            if (vp_job_cancelled(task->job)) return vp_fail_cancelled();
            if (padded) vp_worker_prefetch(worker, y, z + task->radius[2] + 1);
            if (task->engine == VP_ENGINE_REDUCE)
                reduce_row(worker, y, z);
            else
                vp_worker_emit(worker, y, z);
        }
    }
    return VP_OK;
}

static void bind_call(const vp_worker *worker, const vp_call *call, char *entries, vp_row *row)
{
    const vp_task *task = worker->sweep->task;
    row->args = call->args;
    row->integers = call->integers;
    row->table = call->table;
    row->channel_entries = entries;
    ptrdiff_t pixel = task->components * (call == &task->call ? worker->sweep->sample_bytes
                                                              : worker->sweep->fused_bytes);
    if ((int64_t)call->table_count == task->whole.size[3] * task->components)
        vp_repeat(entries, (const char *)call->table + worker->tile.index[3] * pixel, pixel,
                  worker->tile.size[0]);
}

vp_status vp_worker_run(vp_worker *worker)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const vp_region *tile = &worker->tile;
    const int64_t far = INT32_MAX / 2;
    worker->row = (vp_row){
        .count = tile->size[0] * task->components,
        .components = task->components,
        .before = (int32_t)vp_least(far, tile->index[0]),
        .after = (int32_t)vp_least(far, task->whole.size[0] - tile->index[0]),
        .pixel = sweep->pixel,
        .component = sweep->component,
        .filtered = worker->filtered,
        .planes = worker->planes,
        .pitch = sweep->pitch,
        .geometry = &task->geometry,
        .check = sweep->check,
    };
    memcpy(worker->row.radius, task->radius, sizeof task->radius);
    memcpy(worker->row.first, tile->index, sizeof tile->index);
    memcpy(worker->row.size, task->whole.size, sizeof task->whole.size);
    for (int input = 0; input < VP_MAX_INPUTS; input++) {
        worker->row.in[input] = worker->inputs[input];
        if (!task->in[input].data)
            vp_worker_fill(worker, worker->inputs[input], VP_ARG_ABSENT, worker->row.count);
    }
    bind_call(worker, &task->call, worker->entries, &worker->row);
    for (int i = 0; i < task->fused_count; i++) {
        const vp_call *call = &task->fused[i].call;
        vp_fused_row *fused = &worker->fused[i];
        fused->row = worker->row;
        bind_call(worker, call, fused->entries, &fused->row);
        vp_repeat(fused->absent, (const char *)call->args + VP_ARG_ABSENT * sweep->fused_bytes,
                  sweep->fused_bytes, worker->row.count);
    }
    if (sweep->padded) vp_worker_start_planes(worker);
    vp_status status =
        task->engine == VP_ENGINE_SEPARABLE ? vp_worker_separable(worker) : run_rows(worker);
    if (sweep->stream) vp_rows_settle();
    return status;
}
