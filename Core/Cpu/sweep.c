/* Makes a sweep of a task, lays out the workers' scratch memory and runs them. */
#include "Core/Cpu/sweep.h"

#include "Core/watch.h"
#include "identity.kernels.h"

#include <string.h>

/* Hands out aligned pieces of scratch memory; with a NULL base it only adds up their sizes. */
typedef struct carver {
    char *base;
    size_t used;
} carver;

static void *carve(carver *memory, int64_t count, size_t bytes)
{
    size_t start = memory->used;
    memory->used += (size_t)vp_round_up(count * (int64_t)bytes, VP_CACHE_LINE);
    return memory->base && count > 0 ? memory->base + start : NULL;
}

static void lay_out_worker(const vp_sweep *sweep, carver *memory, vp_worker *worker)
{
    const vp_task *task = sweep->task;
    size_t bytes = (size_t)vp_most(sweep->sample_bytes, sweep->fused_bytes);
    ptrdiff_t row = vp_sweep_band_room(sweep);
    bool separable = task->engine == VP_ENGINE_SEPARABLE;
    for (int input = 0; input < VP_MAX_INPUTS; input++) {
        worker->inputs[input] = carve(memory, row, bytes);
        worker->beside[input] = carve(memory, sweep->abreast > 1 ? row : 0, bytes);
    }
    worker->filtered = carve(memory, separable ? VP_WEIGHED_ROWS * row : row, bytes);
    worker->entries = carve(memory, row, bytes);
    worker->results = carve(memory, row, bytes);
    for (int i = 0; i < task->fused_count; i++)
        worker->fused[i].entries = carve(memory, row, bytes);
    for (int i = 0; i < 2; i++)
        worker->passed[i] = carve(memory, task->fused_count > 0 ? row : 0, bytes);
    worker->converted = carve(memory, row, sizeof(double));
    worker->gathered = carve(memory, sweep->band > 1 ? row : 0, sizeof(double));
    worker->lanes =
        carve(memory, (int64_t)(task->sums + task->maxima) * VP_REDUCE_LANES * task->components,
              sizeof(double));

    int64_t reach = vp_most(task->radius[0], vp_most(task->radius[1], task->radius[2]));
    const void **planes = carve(memory, 2 * reach + VP_WEIGHED_ROWS, sizeof(void *));
    const void **lines = carve(memory, 2 * reach + VP_WEIGHED_ROWS, sizeof(void *));
    worker->planes = planes ? planes + reach : NULL;
    worker->lines = lines ? lines + reach : NULL;
    worker->border_x = carve(memory, 2 * (int64_t)task->radius[0], sizeof(int64_t));
    worker->ring_z = carve(memory, sweep->ring_size, sizeof(int64_t));
    worker->ring = carve(memory, sweep->ring_size, (size_t)sweep->plane_bytes);
    worker->outside = carve(memory, task->border == VP_BORDER_CONSTANT && task->radius[2] > 0,
                            (size_t)sweep->plane_bytes);
    worker->padded = carve(memory, separable, (size_t)sweep->padded_bytes);
    worker->line = carve(
        memory,
        separable ? sweep->line_margin + sweep->batch * sweep->line_pitch + VP_BLOCK_BYTES : 0,
        bytes);
    worker->bare = carve(
        memory, sweep->is_bare && sweep->flat ? sweep->band * sweep->pitch + VP_BLOCK_BYTES : 0,
        bytes);
}

static vp_status run_tile(void *user, size_t item, int index)
{
    const vp_sweep *sweep = user;
    vp_worker worker = {.sweep = sweep,
                        .tile = vp_region_tile(&sweep->task->region, sweep->shape, item)};
    lay_out_worker(sweep, &(carver){sweep->scratch + (size_t)index * sweep->worker_bytes}, &worker);
    return vp_worker_run(&worker);
}

/* Between a pixel type and what the first kernel works in or, if `fused`, the last. */
static vp_convert_function *converter(const vp_sweep *sweep, vp_type type, bool fused, bool store)
{
    const vp_task *task = sweep->task;
    vp_type work = fused ? task->fused_work : task->work;
    if (type == work) return NULL;
    if (task->call.kernel->keyed && !fused)
        return store ? sweep->rows->from_key[type] : sweep->rows->to_key[type];
    return store ? sweep->rows->convert[type][work] : sweep->rows->convert[work][type];
}

static void number_samples(const vp_sweep *sweep)
{
    const int components = sweep->task->components;
    const ptrdiff_t band = vp_sweep_band_room(sweep),
                    row = sweep->stretch * components + VP_BLOCK_BYTES;
    int32_t *restrict pixels = sweep->pixel, *restrict own = sweep->component;
    if (components == 1) {
        for (int32_t i = 0; i < row; i++) pixels[i] = i;
        memset(own, 0, (size_t)band * sizeof *own);
        return;
    }
    for (int32_t i = 0, pixel = 0, component = 0; i < band; i++) {
        pixels[i] = pixel;
        own[i] = component;
        if (++component == components) component = 0, pixel++;
    }
}

/* What the workers share lies before their own memory. */
static void lay_out_shared(vp_sweep *sweep, carver *memory)
{
    const vp_task *task = sweep->task;
    const ptrdiff_t row = vp_sweep_band_room(sweep);
    sweep->pixel = carve(memory, row, sizeof(int32_t));
    sweep->component = carve(memory, row, sizeof(int32_t));
    if (memory->base && (sweep->kernel || task->fused_count > 0)) number_samples(sweep);
    for (int i = 0; i <= task->fused_count; i++) {
        const ptrdiff_t bytes = i ? sweep->fused_bytes : sweep->sample_bytes;
        const char *args = (const char *)(i ? task->fused[i - 1].call.args : task->call.args);
        sweep->absent[i] = carve(memory, row, (size_t)bytes);
        if (memory->base) vp_repeat(sweep->absent[i], args + VP_ARG_ABSENT * bytes, bytes, row);
    }
}

static vp_status sweep_task(vp_device *device, const vp_task *task)
{
    const vp_context *context = device->context;
    int64_t start = vp_nanoseconds();
    vp_sweep sweep = {
        .task = task,
        .rows = vp_rows_for(context->simd),
        .sample_bytes = (ptrdiff_t)vp_type_size(task->work),
        .fused_bytes = (ptrdiff_t)vp_type_size(vp_task_last_work(task)),
        .padded = task->engine == VP_ENGINE_SEPARABLE || task->radius[0] || task->radius[1] ||
                  task->radius[2],
    };
    if (task->call.kernel != &vp_kernel_identity && task->call.kernel != &vp_kernel_filtered)
        sweep.kernel = task->call.kernel->rows[context->simd][task->work];
    vp_reach_check check = vp_reach_check_start(task);
    if (sweep.kernel && vp_context_checks_kernels(context)) {
        sweep.kernel = task->call.kernel->checked[task->work];
        sweep.check = &check;
    }
    for (int input = 0; input < task->input_count; input++)
        sweep.load[input] = converter(&sweep, task->in[input].type,
                                      task->fused_count > 0 && input >= task->own_inputs, false);
    sweep.blocks = task->call.kernel->form == VP_FORM_BLOCK;
    for (int i = 0; i < task->fused_count; i++) {
        const vp_engine_kernel *kernel = task->fused[i].call.kernel;
        if (kernel != &vp_kernel_identity)
            sweep.fused[i] = kernel->rows[context->simd][task->fused_work];
        sweep.blocks |= kernel->form == VP_FORM_BLOCK;
    }
    sweep.store = converter(&sweep, task->out.type, task->fused_count > 0, true);
    /* Under a tight budget, scratch memory must leave most of it to the images. */
    int64_t allowance = (int64_t)(vp_pool_limit(&device->pool) / 8) / context->threads;
    vp_sweep_choose_layout(&sweep, context->threads, allowance);

    size_t tiles = vp_region_tile_count(&task->region, sweep.shape);
    carver measured = {0};
    lay_out_worker(&sweep, &measured, &(vp_worker){0});
    sweep.worker_bytes = measured.used;
    size_t all_workers = sweep.worker_bytes * (size_t)vp_least(context->threads, (int64_t)tiles);
    carver shared = {0};
    lay_out_shared(&sweep, &shared);
    vp_buffer scratch = {0};
    vp_status status = vp_pool_take(&device->pool, shared.used + all_workers, &scratch);
    if (status != VP_OK) return status;
    lay_out_shared(&sweep, &(carver){scratch.memory});
    sweep.scratch = (char *)scratch.memory + shared.used;

    status = vp_job_parallel(task->job, tiles, run_tile, &sweep);
    vp_pool_give(&device->pool, &scratch);
    *task->tiles += (int64_t)tiles;
    *task->nanoseconds += vp_nanoseconds() - start;
    return status != VP_OK ? status : vp_reach_check_end(task, &check);
}

static vp_status run(vp_device *device, const vp_task *task)
{
    if (task->engine != VP_ENGINE_POINT || vp_context_checks_kernels(device->context))
        return sweep_task(device, task);
    vp_task own = *task;
    vp_task_skip_floats(&own, device->context->simd);
    return sweep_task(device, &own);
}

const vp_device_ops vp_cpu_ops = {.run = run};
