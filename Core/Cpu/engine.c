/* The CPU engine's work on one tile: bands of a point or stencil kernel, and of those fused to it.
 */
#include "Core/Cpu/sweep.h"

#include "Core/job.h"

#include <string.h>

/* A core can wait for only so many cache lines. Whatever first reads an input from memory therefore
 * takes it in sips, and asks for a later sip before each. */
enum { SIP_BYTES = 512, AHEAD_BYTES = 4096 };

VP_INLINE void prefetch(const void *from, ptrdiff_t ahead_bytes, ptrdiff_t bytes)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the image */
    const char *later = (const char *)((uintptr_t)from + (uintptr_t)ahead_bytes);
    for (ptrdiff_t i = 0; i < bytes; i += VP_CACHE_LINE) __builtin_prefetch(later + i, 0, 2);
}

static void convert_in_sips(vp_convert_function *convert, char *to, ptrdiff_t to_bytes,
                            const char *from, ptrdiff_t from_bytes, ptrdiff_t count)
{
    const ptrdiff_t sip = SIP_BYTES >> __builtin_ctzl((unsigned long)from_bytes);
    for (ptrdiff_t done = 0; done < count; done += sip) {
        const ptrdiff_t some = vp_least(sip, count - done);
        prefetch(from + done * from_bytes, AHEAD_BYTES, some * from_bytes);
        convert(to + done * to_bytes, from + done * from_bytes, some);
    }
}

static void run_in_sips(const vp_worker *worker, char *out)
{
    const vp_sweep *sweep = worker->sweep;
    const ptrdiff_t bytes = sweep->sample_bytes,
                    sip = SIP_BYTES >> __builtin_ctzl((unsigned long)bytes);
    vp_row row = worker->row;
    for (ptrdiff_t done = 0; done < worker->row.count; done += sip) {
        row.count = vp_least(sip, worker->row.count - done);
        /* The other inputs are absent, and so the same throughout. */
        row.in[0] = worker->planes[0] = (const char *)worker->row.in[0] + done * bytes;
        row.channel_entries = worker->entries + done * bytes;
        row.component = sweep->component + done;
        prefetch(row.in[0], AHEAD_BYTES, SIP_BYTES);
        sweep->kernel(&row, out + done * bytes);
    }
}

static bool reads_ring(const vp_sweep *sweep)
{
    return sweep->padded && sweep->task->engine != VP_ENGINE_SEPARABLE;
}

/* An input's band in the work type; where it lies, if it needs no change. */
static const void *input_row(const vp_worker *worker, int input, int64_t y, int64_t z)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const vp_view *in = &task->in[input];
    if (!in->data) return sweep->absent[0];
    char *row = worker->inputs[input];
    const char *from = vp_view_at(in, worker->row.first[0], y, z, worker->tile.index[3]);
    const ptrdiff_t row_bytes = worker->pixels * in->stride_bytes[0];
    const ptrdiff_t count = worker->rows * worker->pixels * in->components;
    const ptrdiff_t bytes = input < task->own_inputs ? sweep->sample_bytes : sweep->fused_bytes;
    const bool is_packed = worker->rows == 1 || in->stride_bytes[1] == row_bytes;
    const bool serves_all = in->components < task->components;
    if (is_packed && !sweep->load[input] && !serves_all && !sweep->blocks) return from;
    if (!is_packed) {
        char *to = sweep->load[input] || serves_all ? worker->gathered : row;
        vp_copy_rows(to, row_bytes, from, in->stride_bytes[1], row_bytes, worker->rows);
        if (to == row) return row;
        from = to;
    }
    if (sweep->load[input] && sweep->sips)
        convert_in_sips(sweep->load[input], serves_all ? worker->converted : row, bytes, from,
                        (ptrdiff_t)vp_type_size(in->type), count);
    else if (sweep->load[input])
        sweep->load[input](serves_all ? worker->converted : row, from, count);
    else if (!serves_all)
        memcpy(row, from, (size_t)(count * bytes));
    if (sweep->load[input]) from = worker->converted;
    for (int c = 0; serves_all && c < task->components; c++)
        vp_copy_rows(row + c * bytes, task->components * bytes, from, bytes, bytes, count);
    return row;
}

void vp_worker_point_at(vp_worker *worker, int64_t y, int64_t z, int64_t rows)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    vp_row *row = &worker->row;
    worker->rows = rows;
    row->count = rows * worker->width;
    row->first[1] = y;
    row->first[2] = z;
    bool in_ring = reads_ring(sweep);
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

/* `first_bytes` and `bytes` are from row to row: in the first input, and in the others. */
static void each_row(const vp_worker *worker, vp_row_function *kernel, vp_row row,
                     ptrdiff_t first_bytes, ptrdiff_t bytes, char *out, ptrdiff_t step_bytes)
{
    const ptrdiff_t pitch = reads_ring(worker->sweep) ? worker->sweep->pitch : worker->width;
    row.count = worker->width;
    for (int64_t i = 0; i < worker->rows; i++, out += step_bytes) {
        kernel(&row, out);
        row.first[1]++;
        row.offset += pitch;
        row.filtered = (const char *)row.filtered + bytes;
        for (int input = 0; input < VP_MAX_INPUTS; input++)
            row.in[input] = (const char *)row.in[input] + (input ? bytes : first_bytes);
    }
}

void vp_worker_each_row(const vp_worker *worker, char *out, ptrdiff_t step_bytes)
{
    const vp_sweep *sweep = worker->sweep;
    const ptrdiff_t bytes = worker->width * sweep->sample_bytes;
    each_row(worker, sweep->kernel, worker->row,
             reads_ring(sweep) ? sweep->pitch * sweep->sample_bytes : bytes, bytes, out,
             step_bytes);
}

static void run_own(vp_worker *worker, char *out)
{
    const vp_sweep *sweep = worker->sweep;
    const ptrdiff_t bytes = worker->width * sweep->sample_bytes;
    if (sweep->sips && !sweep->load[0]) {
        run_in_sips(worker, out);
    } else if (worker->rows == 1 || (!reads_ring(sweep) && sweep->takes_bands[0])) {
        sweep->kernel(&worker->row, out);
    } else if (reads_ring(sweep) && sweep->flat) {
        vp_row flat = worker->row;
        flat.count = (worker->rows - 1) * sweep->pitch + worker->width;
        sweep->kernel(&flat, worker->converted);
        vp_copy_rows(out, bytes, worker->converted, sweep->pitch * sweep->sample_bytes, bytes,
                     worker->rows);
    } else {
        vp_worker_each_row(worker, out, bytes);
    }
}

/* Takes a band of results through the fused kernels, and returns the last one's. */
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
        row->count = worker->row.count;
        row->before = worker->row.before;
        row->after = worker->row.after;
        memcpy(row->first, worker->row.first, sizeof row->first);
        for (int input = 0; input < VP_MAX_INPUTS; input++) {
            int from = fused->in[input];
            row->in[input] = from >= 0                ? worker->row.in[from]
                             : from == VP_FROM_BEFORE ? results
                                                      : sweep->absent[1 + i];
        }
        char *out = worker->passed[results == worker->passed[0]];
        const ptrdiff_t bytes = worker->width * sweep->fused_bytes;
        if (sweep->takes_bands[1 + i])
            sweep->fused[i](row, out);
        else
            each_row(worker, sweep->fused[i], *row, bytes, bytes, out, bytes);
        results = out;
    }
    return results;
}

void vp_worker_emit(vp_worker *worker, int64_t y, int64_t z)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    void *out = vp_view_at(&task->out, worker->row.first[0], y, z, worker->tile.index[3]);
    const void *results = worker->row.filtered;
    vp_worker_point_at(worker, y, z, vp_worker_band(worker, y));
    if (sweep->kernel) {
        bool direct = !sweep->store && !sweep->stream && !sweep->blocks && task->fused_count == 0;
        run_own(worker, direct ? out : worker->results);
        if (direct) return;
        results = worker->results;
    } else if (task->engine != VP_ENGINE_SEPARABLE) {
        results = worker->row.in[0];
    }
    results = run_fused(worker, results);
    if (sweep->store) {
        void *to = sweep->stream ? worker->converted : out;
        if (sweep->sips && results == worker->row.in[0] && !sweep->load[0])
            convert_in_sips(sweep->store, to, (ptrdiff_t)vp_type_size(task->out.type), results,
                            sweep->sample_bytes, worker->row.count);
        else
            sweep->store(to, results, worker->row.count);
        if (!sweep->stream) return;
        results = worker->converted;
    }
    size_t bytes = (size_t)(worker->rows * worker->pixels * task->out.stride_bytes[0]);
    if (sweep->stream)
        sweep->rows->stream(out, results, bytes);
    else
        memcpy(out, results, bytes);
}

/* Makes the worker's rows those pixels along x. */
static void set_stretch(vp_worker *worker, int64_t x, int64_t pixels)
{
    const vp_task *task = worker->sweep->task;
    const int64_t far = INT32_MAX / 2;
    worker->pixels = pixels;
    worker->width = pixels * task->components;
    worker->row.first[0] = x;
    worker->row.before = (int32_t)vp_least(far, x);
    worker->row.after = (int32_t)vp_least(far, task->whole.size[0] - x);
}

/* Asks memory for the next band, so that it arrives during the work on this one. */
static void prefetch_input(const vp_worker *worker, int64_t y, int64_t z)
{
    const vp_view *in = &worker->sweep->task->in[0];
    const ptrdiff_t row_bytes = worker->pixels * in->stride_bytes[0];
    const int64_t rows = worker->sweep->band;
    if (rows > 1 && (in->stride_bytes[1] < 0 || in->stride_bytes[1] > 2 * row_bytes)) return;
    const ptrdiff_t bytes = rows > 1 ? rows * in->stride_bytes[1] : row_bytes;
    prefetch(vp_view_at(in, worker->row.first[0], y, z, worker->tile.index[3]), bytes, bytes);
}

/* Long rows go a stretch at a time, so that memory is read in its own order. */
static void emit_stretches(vp_worker *worker, int64_t y, int64_t z)
{
    const vp_sweep *sweep = worker->sweep;
    const int64_t end = worker->tile.index[0] + worker->tile.size[0];
    for (int64_t x = worker->tile.index[0]; x < end; x += sweep->stretch) {
        set_stretch(worker, x, vp_least(sweep->stretch, end - x));
        if (sweep->prefetches && !sweep->sips) prefetch_input(worker, y, z);
        vp_worker_emit(worker, y, z);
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
        if (task->engine == VP_ENGINE_REDUCE) {
            vp_status status = vp_worker_reduce_slice(worker, z);
            if (status != VP_OK) return status;
            continue;
        }
        for (int64_t y = tile->index[1]; y < tile->index[1] + tile->size[1];
             y += worker->sweep->band) {
            if (vp_job_cancelled(task->job)) return vp_fail_cancelled();
            if (padded) vp_worker_prefetch(worker, y, z + task->radius[2] + 1);
            (padded ? vp_worker_emit : emit_stretches)(worker, y, z);
        }
    }
    return VP_OK;
}

static void bind_call(const vp_worker *worker, const vp_call *call, ptrdiff_t longest,
                      char *entries, vp_row *row)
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
                  longest / task->components);
}

vp_status vp_worker_run(vp_worker *worker)
{
    const vp_sweep *sweep = worker->sweep;
    const vp_task *task = sweep->task;
    const vp_region *tile = &worker->tile;
    worker->row = (vp_row){
        .components = task->components,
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
    set_stretch(worker, tile->index[0], vp_least(sweep->stretch, tile->size[0]));
    const ptrdiff_t longest = sweep->band * (sweep->flat ? sweep->line_pitch : worker->width);
    for (int input = 0; input < VP_MAX_INPUTS; input++) worker->row.in[input] = sweep->absent[0];
    bind_call(worker, &task->call, longest, worker->entries, &worker->row);
    for (int i = 0; i < task->fused_count; i++) {
        const vp_call *call = &task->fused[i].call;
        vp_fused_row *fused = &worker->fused[i];
        fused->row = worker->row;
        bind_call(worker, call, longest, fused->entries, &fused->row);
    }
    if (sweep->padded) vp_worker_start_planes(worker);
    vp_status status =
        task->engine == VP_ENGINE_SEPARABLE ? vp_worker_separable(worker) : run_rows(worker);
    if (sweep->stream) vp_rows_settle();
    return status;
}
