/* Chooses the launches that make up a task, and their shapes. */
#include "GPU/launch.h"

#include "Core/checked.h"
#include "Core/geometry.h"

#include <stdlib.h>
#include <string.h>

enum {
    GROUP_ITEMS = 256,
    GROUP_WIDTH = 64,
    STENCIL_STEPS = 4,
    MOST_PLANE_REACH = 64, /* samples; beyond it the tile would be mostly halo */
    MOST_COORDINATE = 1 << 28
};

/* Some tens of milliseconds of a compute unit's work. */
static const double OPERATIONS_A_UNIT = 2e9;

/* `width` by `height` work-items for each of `depth` slices. */
static void set_grid(vp_gpu_launch *launch, int64_t width, int64_t height, int64_t depth)
{
    launch->items[0] = (size_t)width;
    launch->items[1] = (size_t)height;
    launch->items[2] = (size_t)(depth * launch->region.size[3]);
    launch->group[0] = height == 1 && width > GROUP_ITEMS ? GROUP_ITEMS : GROUP_WIDTH;
    launch->group[1] = GROUP_ITEMS / launch->group[0];
}

/* Whether the region's samples are consecutive in a buffer, and start on a vector of four. */
static bool is_flat(const vp_task *task, const vp_view *view)
{
    if (!view->data) return true;
    int64_t pixel = vp_region_offset(&view->region, task->region.index);
    return view->components == task->components && vp_region_is_run(&task->region, &view->region) &&
           pixel * task->components % 4 == 0;
}

static bool can_run_flat(const vp_task *task)
{
    bool flat = task->engine == VP_ENGINE_POINT && vp_region_is_run(&task->region, &task->whole) &&
                is_flat(task, &task->out);
    for (int i = 0; i < task->input_count; i++) flat &= is_flat(task, &task->in[i]);
    return flat;
}

static vp_status run_flat(vp_gpu_launch launch)
{
    const vp_task *task = launch.task;
    launch.engine = VP_FLAT;
    launch.steps =
        task->in[0].data ? (int)vp_most(1, 4 / (int64_t)vp_type_size(task->in[0].type)) : 1;
    launch.items[0] = (size_t)vp_divide_up(vp_region_pixels(&task->region) * task->components,
                                           4 * (int64_t)launch.steps);
    launch.group[0] = GROUP_ITEMS;
    launch.items[1] = launch.items[2] = launch.group[1] = 1;
    return vp_gpu_launch_start(&launch);
}

static vp_status run_grid(vp_gpu_launch launch)
{
    const vp_task *task = launch.task;
    int64_t size[3] = {launch.region.size[0], launch.region.size[1], launch.region.size[2]};
    bool shares = task->engine == VP_ENGINE_STENCIL && task->call.kernel->form == VP_FORM_PIXEL;
    launch.engine = VP_GRID;
    launch.steps = shares ? STENCIL_STEPS : 1;
    launch.axis = shares && task->whole.size[2] > 1 ? 2 : 1;
    size[launch.axis] = vp_divide_up(size[launch.axis], launch.steps);
    set_grid(&launch, size[0] * task->components, size[1], size[2]);
    return vp_gpu_launch_start(&launch);
}

/* A display's watchdog ends a launch that takes seconds, so a costly stencil takes several. */
static vp_status run_grid_in_parts(vp_gpu_launch launch)
{
    const vp_task *task = launch.task;
    double operations = OPERATIONS_A_UNIT * launch.gpu->base.info->compute_units;
    int64_t shape[4];
    vp_region_run_shape(&task->region,
                        (int64_t)(operations / fmax(1, task->cost) / task->components), shape);
    vp_status status = VP_OK;
    for (size_t i = 0; i < vp_region_tile_count(&task->region, shape) && status == VP_OK; i++) {
        launch.region = vp_region_tile(&task->region, shape, i);
        status = run_grid(launch);
    }
    return status;
}

static vp_status run_reduce(vp_gpu_launch launch)
{
    vp_gpu *gpu = launch.gpu;
    const vp_task *task = launch.task;
    const int64_t *size = task->region.size;
    size_t bytes = vp_region_tile_count(&task->region, vp_cell_shape) *
                   (size_t)(task->sums + task->maxima) * (size_t)task->components * sizeof(double);
    vp_buffer cells = {0};
    vp_status status = vp_pool_take(&gpu->base.pool, bytes, &cells);
    launch.engine = VP_REDUCE;
    launch.out = (vp_view){.data = cells.memory, .type = VP_F64};
    set_grid(&launch, vp_divide_up(size[0], VP_CELL_WIDTH) * task->components * VP_REDUCE_LANES,
             vp_divide_up(size[1], VP_CELL_HEIGHT), size[2]);
    launch.group[0] = VP_REDUCE_LANES;
    launch.group[1] = 1;
    launch.exact_group = true;
    if (status == VP_OK) status = vp_gpu_launch_start(&launch);
    if (status == VP_OK) status = vp_gpu_drain(gpu);
    if (status == VP_OK)
        status = vp_gpu_check(gpu, "clEnqueueReadBuffer",
                              clEnqueueReadBuffer(gpu->queue, cells.memory, CL_TRUE, 0, bytes,
                                                  task->cells, 0, NULL, NULL));
    vp_pool_give(&gpu->base.pool, &cells);
    return status;
}

static void shape_line(vp_gpu_launch *launch, int axis)
{
    int64_t size[3] = {launch->region.size[0], launch->region.size[1], launch->region.size[2]};
    size[axis] = vp_divide_up(size[axis], VP_RUN);
    launch->engine = VP_LINE;
    launch->axis = axis;
    set_grid(launch, size[0] * launch->task->components, size[axis == 2 ? 2 : 1],
             size[axis == 2 ? 1 : 2]);
}

/* False if the tile would not fit. */
static bool shape_plane(vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    const int64_t *size = launch->region.size;
    int64_t reach = vp_round_up(task->radius[0], VP_TAPS) * task->components;
    int pixels = VP_PLANE_SAMPLES / task->components / VP_RUN * VP_RUN;
    if (pixels == 0 || reach > MOST_PLANE_REACH) return false;
    launch->engine = VP_PLANE;
    launch->axis = 1;
    launch->plane_pixels = pixels;
    launch->local_bytes = (size_t)(((int64_t)pixels * task->components + 2 * reach) | 1) *
                          VP_PLANE_ROWS * vp_type_size(task->work);
    set_grid(launch, vp_divide_up(size[0], pixels) * VP_PLANE_ITEMS,
             vp_divide_up(size[1], VP_PLANE_ROWS), size[2]);
    launch->group[0] = VP_PLANE_ITEMS;
    launch->group[1] = 1;
    launch->exact_group = true;
    /* Drivers keep a little local memory for themselves. */
    return launch->local_bytes + 1024 <= launch->gpu->local_bytes;
}

/* The launch that takes the source through the passes up to `last` (0: y, 1: x, 2: z). What it
 * makes has the halo that the passes after it need; its buffer is for the caller to supply. */
static vp_gpu_launch up_to(vp_gpu_launch launch, int last)
{
    const vp_task *task = launch.task;
    for (int axis = last == 0 ? 0 : 2; axis <= 2 && last < 2; axis += 2) {
        if (task->weights[axis] < 0) continue;
        launch.region.index[axis] = task->halo.index[axis];
        launch.region.size[axis] = task->halo.size[axis];
        launch.unfinished = true;
    }
    if (launch.unfinished)
        launch.out = vp_view_packed(NULL, &launch.region, task->work, task->components);
    return launch;
}

/* Runs a pass, and makes its result the source of `next`. */
static vp_status run_pass(vp_gpu_launch pass, vp_gpu_launch *next, vp_buffer *between)
{
    vp_pool *pool = &pass.gpu->base.pool;
    vp_buffer result = {0};
    vp_status status = VP_OK;
    if (pass.unfinished) {
        status = vp_pool_take(
            pool, (size_t)(vp_region_pixels(&pass.region) * pass.out.stride_bytes[0]), &result);
        pass.out.data = result.memory;
    }
    if (status == VP_OK) status = vp_gpu_launch_start(&pass);
    vp_pool_give(pool, between);
    *between = result;
    next->source = pass.out;
    next->readable = pass.region;
    return status;
}

static vp_status run_separable(vp_gpu_launch launch)
{
    static const int axes[] = {1, 0, 2};
    const int *weights = launch.task->weights;
    vp_buffer between = {0};
    vp_gpu_launch plane = up_to(launch, 1);
    bool together = weights[0] >= 0 && shape_plane(&plane);
    vp_status status = together ? vp_gpu_launch_fits(&plane, &together) : VP_OK;
    if (together) status = run_pass(plane, &launch, &between);
    /* With no weights at all, a y pass that changes nothing carries the kernel. */
    bool none = weights[0] < 0 && weights[1] < 0 && weights[2] < 0;
    for (launch.pass = together ? 2 : 0; launch.pass < 3 && status == VP_OK; launch.pass++) {
        if (weights[axes[launch.pass]] < 0 && !(none && launch.pass == 0)) continue;
        vp_gpu_launch line = up_to(launch, launch.pass);
        shape_line(&line, axes[launch.pass]);
        status = run_pass(line, &launch, &between);
    }
    vp_pool_give(&launch.gpu->base.pool, &between);
    return status;
}

static size_t table_bytes(const vp_task *task, const vp_call *call)
{
    return call->table_count * vp_type_size(task->work);
}

/* Lays out the task's table, then the fused calls, then their tables, and returns the bytes in
 * all. With a NULL `out` it only counts. */
static size_t pack_tables(vp_gpu_launch *launch, char *out)
{
    const vp_task *task = launch->task;
    size_t end = table_bytes(task, &task->call);
    if (out && end > 0) memcpy(out, task->call.table, end);
    launch->fused_bytes = (size_t)vp_round_up((int64_t)end, 16);
    end = launch->fused_bytes + (size_t)task->fused_count * sizeof(vp_fused_call);
    for (int i = 0; i < task->fused_count; i++) {
        const vp_call *call = &task->fused[i].call;
        vp_fused_call packed = {.table_bytes = (vp_i64)end};
        _Static_assert(sizeof packed.args == sizeof call->args, "frame.h must agree with device.h");
        memcpy(packed.integers, call->integers, sizeof packed.integers);
        memcpy(packed.args, call->args, sizeof packed.args);
        if (out)
            memcpy(out + launch->fused_bytes + (size_t)i * sizeof packed, &packed, sizeof packed);
        if (out && call->table) memcpy(out + end, call->table, table_bytes(task, call));
        end += table_bytes(task, call);
    }
    return end;
}

static vp_status upload_tables(vp_gpu_launch *launch, vp_buffer *table)
{
    vp_gpu *gpu = launch->gpu;
    size_t bytes = pack_tables(launch, NULL);
    if (bytes == 0) return VP_OK;
    /* Rounded up, so that one pooled buffer serves all small tables. */
    vp_status status =
        vp_pool_take(&gpu->base.pool, (size_t)vp_round_up((int64_t)bytes, 4096), table);
    if (status != VP_OK) return status;
    launch->table = table->memory;
    char *copy = calloc(bytes, 1);
    if (!copy) return vp_fail_memory();
    pack_tables(launch, copy);
    cl_event event = NULL;
    cl_int code =
        clEnqueueWriteBuffer(gpu->queue, table->memory, CL_FALSE, 0, bytes, copy, 0, NULL, &event);
    if (code == CL_SUCCESS) return vp_gpu_watch(gpu, (vp_pending){event, .memory = copy});
    free(copy);
    return vp_gpu_check(gpu, "clEnqueueWriteBuffer", code);
}

static vp_status check_task(const vp_gpu *gpu, const vp_task *task)
{
    bool doubles =
        task->work == VP_F64 || task->out.type == VP_F64 || task->engine == VP_ENGINE_REDUCE;
    for (int i = 0; i < task->input_count; i++) doubles |= task->in[i].type == VP_F64;
    if (doubles && !gpu->base.info->has_f64)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "this needs double precision, which %s lacks; use device=cpu",
                       gpu->model->label);
    const int64_t *size = task->whole.size;
    int64_t longest =
        vp_most(vp_most(size[0] * task->components, size[1]), vp_most(size[2], size[3]));
    if ((longest > MOST_COORDINATE || size[1] * size[2] * size[3] > UINT32_MAX) &&
        !can_run_flat(task))
        return vp_fail(
            VP_ERR_UNSUPPORTED,
            "on %s this takes at most %d samples along an axis and 2^32 rows; use device=cpu",
            gpu->model->label, MOST_COORDINATE);
    return VP_OK;
}

vp_status vp_gpu_run(vp_gpu *gpu, const vp_task *task)
{
    vp_buffer table = {0};
    vp_status status = check_task(gpu, task);
    vp_gpu_launch launch = {gpu,
                            task,
                            .source = task->in[0],
                            .out = task->out,
                            .region = task->region,
                            .readable = task->halo};
    if (status == VP_OK) status = upload_tables(&launch, &table);
    if (status == VP_OK) {
        *task->tiles += 1;
        status = task->engine == VP_ENGINE_SEPARABLE ? run_separable(launch)
                 : task->engine == VP_ENGINE_REDUCE  ? run_reduce(launch)
                 : can_run_flat(task)                ? run_flat(launch)
                                                     : run_grid_in_parts(launch);
    }
    vp_pool_give(&gpu->base.pool, &table);
    return status;
}
