/* Cuts a task into cache-sized tiles, lays out the workers' scratch memory and runs them. */
#include "Core/Cpu/sweep.h"

#include "Core/watch.h"
#include "identity.kernels.h"

#include <string.h>

enum {
    CACHE_LINE = 64,
    RING_BYTES = 640 << 10, /* about half of a core's second cache */
    POINT_TILE_SAMPLES = 1 << 16,
    MOST_TILE_BYTES = 4 << 20, /* a long run of memory is read faster */
    POINT_ROW_BYTES = 4096,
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
    const int64_t pixel = sweep->sample_bytes * task->components;
    /* Work in small integers goes so fast that a tile must have more of them. */
    const bool is_quick = task->engine == VP_ENGINE_POINT && !task->call.kernel->keyed;
    const int64_t least = POINT_TILE_SAMPLES * (is_quick ? vp_most(1, 4 / sweep->sample_bytes) : 1);
    const int64_t share = vp_region_pixels(&task->region) * task->components /
                          (2 * (int64_t)TILES_A_THREAD * threads);
    const int64_t samples = vp_most(least, vp_least(share, MOST_TILE_BYTES / sweep->sample_bytes));
    shape[0] = reduce ? vp_least(size[0], VP_CELL_WIDTH)
                      : even_part(size[0], samples / task->components, CACHE_LINE);
    shape[3] = 1;
    if (sweep->padded) {
        shape_padded(sweep, threads, ring_bytes);
    } else {
        int64_t rows = vp_divide_up(samples, shape[0] * task->components);
        shape[1] = even_part(size[1], rows, reduce ? VP_CELL_HEIGHT : 1);
        shape[2] = even_part(size[2], rows / shape[1], 1);
    }
    const int64_t multiple = task->components <= 16 ? CACHE_LINE / sweep->sample_bytes : 1;
    sweep->stretch =
        sweep->padded || reduce ? shape[0] : even_part(shape[0], POINT_ROW_BYTES / pixel, multiple);
}

/* Whether each of a tile's rows begins where the one before it ends: in the output, and in an input
 * that is padded. Other inputs are gathered. */
static bool has_packed_rows(const vp_sweep *sweep)
{
    const vp_task *task = sweep->task;
    const vp_view *out = &task->out, *in = &task->in[0];
    return sweep->stretch == task->region.size[0] &&
           (!out->data || out->stride_bytes[1] == sweep->stretch * out->stride_bytes[0]) &&
           (!sweep->padded || in->stride_bytes[1] == sweep->stretch * in->stride_bytes[0]);
}

/* Whether working on a row's margins costs less than ending a row does. */
static bool is_better_flat(const vp_sweep *sweep, ptrdiff_t row_bytes, ptrdiff_t padded_bytes)
{
    const vp_task *task = sweep->task;
    if (task->engine == VP_ENGINE_SEPARABLE) return row_bytes < 4 * CACHE_LINE;
    bool can = task->engine == VP_ENGINE_STENCIL && task->call.kernel->placeless;
    for (int input = 1; input < task->own_inputs; input++) can &= !task->in[input].data;
    if (task->call.kernel->form == VP_FORM_BLOCK)
        return can && padded_bytes < vp_round_up(row_bytes, VP_BLOCK_BYTES);
    bool ends_badly = row_bytes % CACHE_LINE != 0 || row_bytes <= 2 * CACHE_LINE;
    return can && ends_badly && padded_bytes < row_bytes + 4 * CACHE_LINE;
}

static void choose_bands(vp_sweep *sweep)
{
    const vp_task *task = sweep->task;
    const int64_t *shape = sweep->shape;
    const bool separable = task->engine == VP_ENGINE_SEPARABLE;
    const ptrdiff_t bytes = sweep->sample_bytes, width = sweep->stretch * task->components;
    const ptrdiff_t reach = (ptrdiff_t)task->radius[0] * task->components;
    const ptrdiff_t used = width + 2 * reach;
    sweep->band = sweep->abreast = 1;
    if (has_packed_rows(sweep) && !sweep->check && (sweep->kernel || !sweep->padded || separable))
        sweep->band =
            vp_most(1, (sweep->padded ? PADDED_ROW_BYTES : POINT_ROW_BYTES) / (width * bytes));
    if (sweep->band > 1 && task->engine == VP_ENGINE_REDUCE) {
        if (!sweep->padded && task->call.kernel->placeless)
            sweep->abreast = vp_most(1, VP_REDUCE_LANES / shape[0]);
        sweep->band = sweep->abreast > 1 ? sweep->abreast * VP_CELL_HEIGHT
                                         : vp_least(sweep->band, VP_CELL_HEIGHT);
    }
    /* With a long radius, the margins are most of a padded band. */
    if (sweep->padded)
        sweep->band = vp_least(sweep->band, vp_divide_up(2 * PADDED_ROW_BYTES, used * bytes));
    sweep->band = vp_least(sweep->band, shape[1]);
    sweep->flat =
        sweep->padded && sweep->band > 1 && is_better_flat(sweep, width * bytes, used * bytes);

    sweep->line_margin = vp_round_up(reach, CACHE_LINE / bytes);
    sweep->line_pitch = sweep->flat       ? used
                        : sweep->band > 1 ? vp_round_up(used, CACHE_LINE / bytes)
                                          : spread(used * bytes) / bytes;
    sweep->is_bare = separable && shape[0] == task->whole.size[0];
    sweep->margin = sweep->is_bare ? 0 : sweep->line_margin;
    sweep->pitch = !sweep->is_bare                  ? sweep->line_pitch
                   : width * bytes < 2 * CACHE_LINE ? width
                                                    : vp_round_up(width, CACHE_LINE / bytes);
    sweep->ring_pitch = sweep->band > 1 ? width : spread(width * bytes) / bytes;
    /* Reading past a row's end lands in the next row; only the last needs room of its own. */
    const int64_t rows = shape[1] + 2 * (int64_t)task->radius[1];
    sweep->padded_bytes = spread((sweep->margin + sweep->pitch * rows) * bytes + VP_BLOCK_BYTES);
    sweep->plane_bytes =
        separable ? spread(sweep->ring_pitch * shape[1] * bytes + CACHE_LINE) : sweep->padded_bytes;
}

/* A sample's number runs on from one whole row to the next, though its coordinates do not. */
static bool can_take_bands(const vp_sweep *sweep, const vp_engine_kernel *kernel)
{
    if (kernel->placeless || sweep->band == 1) return true;
    return sweep->stretch == sweep->task->whole.size[0] && !strstr(kernel->source, "vp_index") &&
           !strstr(kernel->source, "vp_inside") && !strstr(kernel->source, "vp_position");
}

/* A result that the inputs would push out of the last cache had better not enter it. */
static void choose_traffic(vp_sweep *sweep)
{
    const vp_task *task = sweep->task;
    const int64_t pixels = vp_region_pixels(&task->region),
                  out = pixels * task->out.stride_bytes[0];
    int64_t in = 0, inputs = 0;
    for (const vp_view *view = task->in; view < task->in + task->input_count; view++)
        if (view->data) in += pixels * view->stride_bytes[0], inputs++;
    sweep->stream = out + vp_least(in, 2 * out) >= VP_STREAM_BYTES;
    /* With more inputs, the processor does better by itself. */
    sweep->prefetches = inputs == 1 && task->in[0].data && in + out >= VP_STREAM_BYTES;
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
    ptrdiff_t row = sweep->flat ? sweep->line_pitch : sweep->stretch * sweep->task->components;
    return sweep->band * row + VP_BLOCK_BYTES;
}

static void lay_out_worker(const vp_sweep *sweep, carver *memory, vp_worker *worker)
{
    const vp_task *task = sweep->task;
    size_t bytes = (size_t)vp_most(sweep->sample_bytes, sweep->fused_bytes);
    ptrdiff_t row = longest_row(sweep);
    bool separable = task->engine == VP_ENGINE_SEPARABLE;
    for (int input = 0; input < VP_MAX_INPUTS; input++) {
        worker->inputs[input] = carve(memory, row, bytes);
        worker->beside[input] = carve(memory, sweep->abreast > 1 ? row : 0, bytes);
    }
    worker->filtered = carve(memory, row, bytes);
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
    worker->line =
        carve(memory,
              separable ? sweep->line_margin + sweep->band * sweep->line_pitch + VP_BLOCK_BYTES : 0,
              bytes);
    worker->bare =
        carve(memory, sweep->is_bare ? sweep->band * sweep->pitch + VP_BLOCK_BYTES : 0, bytes);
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
    const ptrdiff_t band = longest_row(sweep), row = sweep->stretch * components + VP_BLOCK_BYTES;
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
    const ptrdiff_t row = longest_row(sweep);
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
    choose_shape(&sweep, context->threads, vp_least(RING_BYTES, allowance));
    choose_bands(&sweep);
    choose_traffic(&sweep);
    for (int i = 0; i <= task->fused_count; i++)
        sweep.takes_bands[i] =
            can_take_bands(&sweep, i ? task->fused[i - 1].call.kernel : task->call.kernel);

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
