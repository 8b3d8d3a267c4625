/* Chooses the launches that make up a task, and their shapes. */
#include "GPU/launch.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "GPU/Raw/raw.h"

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
    if (view->stride_bytes[2] == 0) return false;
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

/* A display's watchdog ends a launch that takes seconds, so costly work takes several. */
double vp_launch_operations(const vp_device *device)
{
    return OPERATIONS_A_UNIT * device->info->compute_units;
}

static int64_t pixels_a_launch(const vp_gpu_launch *launch)
{
    double operations = vp_launch_operations(&launch->gpu->base);
    return (int64_t)(operations / fmax(1, launch->task->cost) / launch->task->components);
}

/* What is queued cannot be cancelled, so that is kept to a few of the longest launches. */
static vp_status start_paced(const vp_gpu_launch *launch)
{
    vp_gpu *gpu = launch->gpu;
    vp_status status = VP_OK;
    if (gpu->backlog >= 1) {
        status = vp_queue_await(gpu, VP_COMPUTE, gpu->paced);
        gpu->paced = gpu->queues[VP_COMPUTE].issued;
        gpu->backlog = 0;
    }
    if (status == VP_OK && vp_job_cancelled(launch->task->job)) return vp_fail_cancelled();
    gpu->backlog +=
        (double)vp_region_pixels(&launch->region) / fmax(1, (double)pixels_a_launch(launch));
    return status == VP_OK ? vp_gpu_launch_start(launch) : status;
}

/* `shape` sets the work-items for a launch's region. */
static vp_status start_in_parts(vp_gpu_launch launch, void (*shape)(vp_gpu_launch *launch))
{
    const vp_region region = launch.region;
    int64_t part[4];
    vp_region_run_shape(&region, pixels_a_launch(&launch), part);
    vp_status status = VP_OK;
    for (size_t i = 0; i < vp_region_tile_count(&region, part) && status == VP_OK; i++) {
        launch.region = vp_region_tile(&region, part, i);
        shape(&launch);
        status = start_paced(&launch);
    }
    return status;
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
    return start_paced(&launch);
}

static void shape_grid(vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    int64_t size[3] = {launch->region.size[0], launch->region.size[1], launch->region.size[2]};
    bool shares = task->engine == VP_ENGINE_STENCIL && task->call.kernel->form == VP_FORM_PIXEL;
    launch->engine = VP_GRID;
    launch->steps = shares ? STENCIL_STEPS : 1;
    launch->axis = shares && task->whole.size[2] > 1 ? 2 : 1;
    size[launch->axis] = vp_divide_up(size[launch->axis], launch->steps);
    set_grid(launch, size[0] * task->components, size[1], size[2]);
}

/* Reduces the launch's region into `bytes` of cells in host memory. */
static vp_status reduce_into(vp_gpu_launch launch, char *to, size_t bytes)
{
    vp_gpu *gpu = launch.gpu;
    const int64_t *size = launch.region.size;
    vp_buffer cells = {0};
    vp_status status = vp_pool_take(&gpu->base.pool, bytes, &cells);
    launch.engine = VP_REDUCE;
    launch.out = (vp_view){.data = cells.memory, .type = VP_F64};
    set_grid(&launch,
             vp_divide_up(size[0], VP_CELL_WIDTH) * launch.task->components * VP_REDUCE_LANES,
             vp_divide_up(size[1], VP_CELL_HEIGHT), size[2]);
    launch.group[0] = VP_REDUCE_LANES;
    launch.group[1] = 1;
    launch.exact_group = true;
    if (status == VP_OK) status = start_paced(&launch);
    if (status == VP_OK) {
        vp_command command = {VP_COMPUTE, {cells.memory}};
        vp_command_begin(gpu, &command);
        cl_int code = clEnqueueReadBuffer(command.queue, command.buffers[0]->memory, CL_FALSE, 0,
                                          bytes, to, VP_EVENTS(command));
        status = vp_command_end(gpu, &command, "clEnqueueReadBuffer", code);
        vp_status waited = vp_queue_await(gpu, VP_COMPUTE, command.ticket);
        if (waited != VP_OK) status = waited;
    }
    if (status == VP_OK) gpu->base.context->counters.reduction_bytes += (int64_t)bytes;
    vp_pool_give(&gpu->base.pool, &cells);
    return status;
}

static vp_status run_reduce(vp_gpu_launch launch)
{
    const vp_task *task = launch.task;
    size_t cell_bytes =
        (size_t)(task->sums + task->maxima) * (size_t)task->components * sizeof(double);
    vp_region cells = {0};
    int64_t part[4], cell_pixels = 1;
    for (int axis = 0; axis < 4; axis++) {
        cells.size[axis] = vp_divide_up(task->region.size[axis], vp_cell_shape[axis]);
        cell_pixels *= vp_least(task->region.size[axis], vp_cell_shape[axis]);
    }
    vp_region_run_shape(&cells, pixels_a_launch(&launch) / cell_pixels, part);
    for (int axis = 0; axis < 4; axis++) part[axis] *= vp_cell_shape[axis];
    char *to = (char *)task->cells;
    vp_status status = VP_OK;
    for (size_t i = 0; i < vp_region_tile_count(&task->region, part) && status == VP_OK; i++) {
        launch.region = vp_region_tile(&task->region, part, i);
        size_t bytes = vp_region_tile_count(&launch.region, vp_cell_shape) * cell_bytes;
        status = reduce_into(launch, to, bytes);
        to += bytes;
    }
    return status;
}

static void shape_line(vp_gpu_launch *launch)
{
    int axis = launch->axis;
    int64_t size[3] = {launch->region.size[0], launch->region.size[1], launch->region.size[2]};
    size[axis] = vp_divide_up(size[axis], VP_RUN);
    set_grid(launch, size[0] * launch->task->components, size[axis == 2 ? 2 : 1],
             size[axis == 2 ? 1 : 2]);
}

static void shape_plane(vp_gpu_launch *launch)
{
    const int64_t *size = launch->region.size;
    set_grid(launch, vp_divide_up(size[0], launch->plane_pixels) * VP_PLANE_ITEMS,
             vp_divide_up(size[1], VP_PLANE_ROWS), size[2]);
    launch->group[0] = VP_PLANE_ITEMS;
    launch->group[1] = 1;
}

/* False if the tile would not fit. */
static bool choose_plane(vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    int64_t reach = vp_round_up(task->radius[0], VP_TAPS) * task->components;
    int pixels = VP_PLANE_SAMPLES / task->components / VP_RUN * VP_RUN;
    if (pixels == 0 || reach > MOST_PLANE_REACH) return false;
    launch->engine = VP_PLANE;
    launch->axis = 1;
    launch->plane_pixels = pixels;
    launch->local_bytes = (size_t)(((int64_t)pixels * task->components + 2 * reach) | 1) *
                          VP_PLANE_ROWS * vp_type_size(task->work);
    shape_plane(launch);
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
        status = vp_pool_take_briefly(
            pool, (size_t)(vp_region_pixels(&pass.region) * pass.out.stride_bytes[0]), &result);
        pass.out.data = result.memory;
    }
    if (status == VP_OK)
        status = start_in_parts(pass, pass.engine == VP_PLANE ? shape_plane : shape_line);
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
    bool together = weights[0] >= 0 && choose_plane(&plane);
    vp_status status = together ? vp_gpu_launch_fits(&plane, &together) : VP_OK;
    if (together) status = run_pass(plane, &launch, &between);
    /* With no weights at all, a y pass that changes nothing carries the kernel. */
    bool none = weights[0] < 0 && weights[1] < 0 && weights[2] < 0;
    for (launch.pass = together ? 2 : 0; launch.pass < 3 && status == VP_OK; launch.pass++) {
        if (weights[axes[launch.pass]] < 0 && !(none && launch.pass == 0)) continue;
        vp_gpu_launch line = up_to(launch, launch.pass);
        line.engine = VP_LINE;
        line.axis = axes[launch.pass];
        status = run_pass(line, &launch, &between);
    }
    vp_pool_give(&launch.gpu->base.pool, &between);
    return status;
}

static bool fits_a_grid(const vp_task *task)
{
    const int64_t *size = task->whole.size;
    int64_t longest =
        vp_most(vp_most(size[0] * task->components, size[1]), vp_most(size[2], size[3]));
    return longest <= MOST_COORDINATE && size[1] * size[2] * size[3] <= UINT32_MAX;
}

static vp_status check_task(const vp_gpu *gpu, const vp_task *task)
{
    bool doubles = vp_task_last_work(task) == VP_F64 || task->out.type == VP_F64 ||
                   task->engine == VP_ENGINE_REDUCE;
    for (int i = 0; i < task->input_count; i++) doubles |= task->in[i].type == VP_F64;
    if (doubles && !gpu->base.info->has_f64)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "this needs double precision, which %s lacks; use device=cpu",
                       gpu->model->label);
    if (!fits_a_grid(task) && !can_run_flat(task))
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
    if (status == VP_OK) status = vp_gpu_send_tables(&launch, &table);
    if (status == VP_OK) {
        *task->tiles += 1;
        bool flat =
            can_run_flat(task) &&
            (vp_region_pixels(&task->region) <= pixels_a_launch(&launch) || !fits_a_grid(task));
        status = task->engine == VP_ENGINE_SEPARABLE ? run_separable(launch)
                 : task->engine == VP_ENGINE_REDUCE  ? run_reduce(launch)
                 : flat                              ? run_flat(launch)
                                                     : start_in_parts(launch, shape_grid);
    }
    vp_pool_give(&gpu->base.pool, &table);
    return status;
}
