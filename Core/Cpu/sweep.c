/* Cuts a task into cache-sized tiles, lays out the workers' scratch memory and runs them. */
#include "Core/Cpu/sweep.h"

#include "Core/checked.h"
#include "Core/watch.h"
#include "identity.kernels.h"

enum {
    CACHE_LINE = 64,
    RING_BYTES = 640 << 10, /* about half of a core's second cache */
    POINT_TILE_SAMPLES = 1 << 16,
    POINT_ROW_SAMPLES = 1024,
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
    return (vp_divide_up(bytes, CACHE_LINE) | 1) * CACHE_LINE;
}

static void shape_padded(vp_sweep *sweep, int threads, int64_t ring_bytes)
{
    const vp_task *task = sweep->task;
    const int64_t *size = task->region.size;
    const int64_t radius[3] = {task->radius[0], task->radius[1], task->radius[2]};
    int64_t *shape = sweep->shape, pixel = sweep->sample_bytes * task->components;
    bool separable = task->engine == VP_ENGINE_SEPARABLE;
    int64_t rows = task->engine == VP_ENGINE_REDUCE ? VP_CELL_HEIGHT : 1;
    int64_t window = 2 * radius[2] + (separable ? VP_SLICE_BATCH : 1);
    sweep->ring_size =
        separable && task->weights[2] < 0 ? 0 : (int)vp_least(window, task->whole.size[2]);

    if (task->engine != VP_ENGINE_REDUCE)
        shape[0] = even_part(size[0], vp_most(PADDED_ROW_BYTES / pixel, 8 * radius[0]), 16);
    int64_t fit = ring_bytes / ((sweep->ring_size + 2) * (shape[0] + 2 * radius[0]) * pixel);
    shape[1] = even_part(size[1], vp_most(fit, vp_most(8, radius[1])), rows);
    shape[2] = size[2];
    /* Halve whichever side repeats less work in its halo, until the threads have enough tiles. */
    int64_t wanted = threads > 1 ? (int64_t)threads * TILES_A_THREAD : 1;
    while ((int64_t)vp_region_tile_count(&task->region, shape) < wanted &&
           shape[0] * shape[1] * shape[2] * task->components > 4096) {
        bool cut_y = shape[1] >= 2 * vp_most(4, rows), cut_z = shape[2] >= 2 + radius[2];
        if (cut_y && cut_z) cut_y = radius[1] * shape[2] < 4 * radius[2] * shape[1];
        if (!cut_y && !cut_z) break;
        shape[cut_y ? 1 : 2] = vp_round_up(vp_divide_up(shape[cut_y ? 1 : 2], 2), cut_y ? rows : 1);
    }
}

static void choose_shape(vp_sweep *sweep, int threads, int64_t ring_bytes)
{
    const vp_task *task = sweep->task;
    const int64_t *size = task->region.size;
    int64_t *shape = sweep->shape;
    bool reduce = task->engine == VP_ENGINE_REDUCE;
    shape[0] = reduce ? vp_least(size[0], VP_CELL_WIDTH)
                      : even_part(size[0], POINT_ROW_SAMPLES / task->components, 16);
    shape[3] = 1;
    if (sweep->padded) {
        shape_padded(sweep, threads, ring_bytes);
    } else {
        int64_t rows = vp_divide_up(POINT_TILE_SAMPLES, shape[0] * task->components);
        shape[1] = even_part(size[1], rows, reduce ? VP_CELL_HEIGHT : 1);
        shape[2] = even_part(size[2], rows / shape[1], 1);
    }

    ptrdiff_t bytes = sweep->sample_bytes, reach = (ptrdiff_t)task->radius[0] * task->components;
    sweep->margin = vp_round_up(reach, CACHE_LINE / bytes);
    ptrdiff_t row = spread((sweep->margin + shape[0] * task->components + reach) * bytes);
    sweep->pitch = row / bytes;
    /* Reading past a row's end lands in the next row; only the last needs room of its own. */
    sweep->padded_bytes = spread(row * (shape[1] + 2 * (int64_t)task->radius[1]) + VP_BLOCK_BYTES);
    sweep->plane_bytes =
        task->engine == VP_ENGINE_SEPARABLE ? spread(row * shape[1]) : sweep->padded_bytes;
}

/* Hands out aligned pieces of scratch memory; with a NULL base it only adds up their sizes. */
typedef struct carver {
    char *base;
    size_t used;
} carver;

static void *carve(carver *memory, int64_t count, size_t bytes)
{
    size_t start = memory->used;
    memory->used += (size_t)vp_round_up(count * (int64_t)bytes, CACHE_LINE);
    return memory->base && count > 0 ? memory->base + start : NULL;
}

static ptrdiff_t longest_row(const vp_sweep *sweep)
{
    return sweep->shape[0] * sweep->task->components + VP_BLOCK_BYTES;
}

static void lay_out_worker(const vp_sweep *sweep, carver *memory, vp_worker *worker)
{
    const vp_task *task = sweep->task;
    size_t bytes = (size_t)vp_most(sweep->sample_bytes, sweep->fused_bytes);
    ptrdiff_t row = longest_row(sweep);
    bool separable = task->engine == VP_ENGINE_SEPARABLE;
    for (int input = 0; input < VP_MAX_INPUTS; input++)
        worker->inputs[input] = carve(memory, row, bytes);
    worker->filtered = carve(memory, row, bytes);
    worker->entries = carve(memory, row, bytes);
    worker->results = carve(memory, row, bytes);
    for (int i = 0; i < task->fused_count; i++) {
        worker->fused[i].absent = carve(memory, row, bytes);
        worker->fused[i].entries = carve(memory, row, bytes);
    }
    for (int i = 0; i < 2; i++)
        worker->passed[i] = carve(memory, task->fused_count > 0 ? row : 0, bytes);
    worker->converted = carve(memory, row, sizeof(double));
    worker->lanes =
        carve(memory, (int64_t)(task->sums + task->maxima) * VP_REDUCE_LANES * task->components,
              sizeof(double));

    int64_t reach = vp_most(task->radius[0], vp_most(task->radius[1], task->radius[2]));
    const void **planes = carve(memory, 2 * reach + VP_SLICE_BATCH, sizeof(void *));
    const void **lines = carve(memory, 2 * reach + 1, sizeof(void *));
    worker->planes = planes ? planes + reach : NULL;
    worker->lines = lines ? lines + reach : NULL;
    worker->border_x = carve(memory, 2 * (int64_t)task->radius[0], sizeof(int64_t));
    worker->ring_z = carve(memory, sweep->ring_size, sizeof(int64_t));
    worker->ring = carve(memory, sweep->ring_size, (size_t)sweep->plane_bytes);
    worker->outside = carve(memory, task->border == VP_BORDER_CONSTANT && task->radius[2] > 0,
                            (size_t)sweep->plane_bytes);
    worker->padded = carve(memory, separable, (size_t)sweep->padded_bytes);
    worker->line = carve(memory, separable ? sweep->pitch + VP_BLOCK_BYTES : 0, bytes);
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
        .stream = vp_region_pixels(&task->region) * task->out.stride_bytes[0] >= VP_STREAM_BYTES,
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
    choose_shape(&sweep, context->threads, vp_least(RING_BYTES, allowance));

    size_t tiles = vp_region_tile_count(&task->region, sweep.shape);
    carver measured = {0};
    lay_out_worker(&sweep, &measured, &(vp_worker){0});
    sweep.worker_bytes = measured.used;
    size_t all_workers = sweep.worker_bytes * (size_t)vp_least(context->threads, (int64_t)tiles);
    ptrdiff_t row = longest_row(&sweep);
    vp_buffer scratch = {0};
    vp_status status =
        vp_pool_take(&device->pool, all_workers + 2 * (size_t)row * sizeof(int32_t), &scratch);
    if (status != VP_OK) return status;
    sweep.scratch = scratch.memory;
    sweep.pixel = (int32_t *)(void *)(sweep.scratch + all_workers);
    sweep.component = sweep.pixel + row;
    for (int32_t i = 0, pixel = 0, component = 0; i < row; i++) {
        sweep.pixel[i] = pixel;
        sweep.component[i] = component;
        if (++component == task->components) component = 0, pixel++;
    }

    status = vp_job_parallel(task->job, tiles, run_tile, &sweep);
    vp_pool_give(&device->pool, &scratch);
    *task->tiles += (int64_t)tiles;
    *task->nanoseconds += vp_nanoseconds() - start;
    return status != VP_OK ? status : vp_reach_check_end(task, &check);
}

/* How many of a point task's rows can pass for one, which spreads the cost of a call. */
static int64_t rows_to_join(const vp_task *task)
{
    const vp_region *region = &task->region;
    bool can = task->engine == VP_ENGINE_POINT && task->call.kernel->placeless &&
               task->out.stride_bytes[1] == region->size[0] * task->out.stride_bytes[0];
    for (int i = 0; i < task->fused_count; i++) can &= task->fused[i].call.kernel->placeless;
    for (const vp_view *in = task->in; in < task->in + task->input_count; in++)
        can &= !in->data || in->stride_bytes[1] == region->size[0] * in->stride_bytes[0];
    int64_t rows =
        can ? vp_least(region->size[1], POINT_ROW_SAMPLES / (region->size[0] * task->components))
            : 1;
    while (rows > 1 && region->size[1] % rows != 0) rows--;
    return rows;
}

static vp_status run(vp_device *device, const vp_task *task)
{
    int64_t rows = rows_to_join(task);
    if (rows <= 1) return sweep_task(device, task);
    vp_task joined = *task;
    const int64_t *first = task->region.index;
    joined.region.size[0] *= rows;
    joined.region.size[1] /= rows;
    for (int i = -1; i < task->input_count; i++) {
        vp_view *view = i < 0 ? &joined.out : &joined.in[i];
        if (!view->data) continue;
        view->data = vp_view_at(view, first[0], first[1], first[2], first[3]);
        view->region = joined.region;
        view->stride_bytes[1] *= rows;
    }
    return sweep_task(device, &joined);
}

const vp_device_ops vp_cpu_ops = {.run = run};
