/* Launches a reduction, and brings its cells to the host, or their blocks. */
#include "GPU/launch.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/job.h"

#include <string.h>

enum {
    STEPS = 4,
    MANY_CELLS = 1024, /* the host adds fewer in the time of a launch */
    SEVERAL_CELLS = 8, /* of a time point, whose block takes the room of two */
    BLOCK_ITEMS = 32
};

/* A cell has a work-item for each lane that it fills, and a group as many cells as fit. But PoCL
 * would compile again for each shape. */
static void shape_cells(vp_gpu_launch *launch)
{
    const int64_t *size = launch->region.size, rows = vp_divide_up(size[1], VP_CELL_HEIGHT);
    int64_t lanes = VP_REDUCE_LANES, tall = 1;
    while (vp_gpu_is_graphics(launch->gpu) && lanes / 2 >= size[0]) lanes /= 2;
    while (tall * lanes < VP_REDUCE_LANES && tall < rows) tall *= 2;
    vp_gpu_set_grid(launch, vp_divide_up(size[0], VP_CELL_WIDTH) * launch->task->components * lanes,
                    rows, size[2]);
    launch->group[0] = (size_t)lanes;
    launch->group[1] = (size_t)tall;
    launch->group[2] =
        (size_t)vp_least(VP_REDUCE_LANES / lanes / tall, (int64_t)launch->gpu->most_items[2]);
    launch->exact_group = true;
}

static size_t values_in_a_cell(const vp_task *task)
{
    return (size_t)(task->sums + task->maxima) * (size_t)task->components;
}

/* Adds up the blocks of the `count` cells that each time point has in the launch's output. */
static vp_status add_blocks(const vp_gpu_launch *launch, int64_t count, vp_gpu_buffer *blocks)
{
    const vp_task *task = launch->task;
    vp_gpu_buffer *cells = launch->out.data;
    const cl_long sizes[4] = {count, vp_block_cells(task->whole.size),
                              (cl_long)values_in_a_cell(task),
                              (cl_long)task->sums * task->components};
    const size_t items[3] = {(size_t)vp_round_up(*task->blocks * sizes[2], BLOCK_ITEMS), 1,
                             (size_t)launch->region.size[3]},
                 group[3] = {BLOCK_ITEMS, 1, 1};
    vp_entry *entry = NULL;
    vp_status status = vp_gpu_launch_entry(launch, "vp_add_blocks", &entry);
    if (status != VP_OK) return status;
    cl_int code = clSetKernelArg(entry->kernel, 0, sizeof(cl_mem), &cells->memory);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(entry->kernel, 1, sizeof(cl_mem), &blocks->memory);
    for (cl_uint i = 0; i < 4 && code == CL_SUCCESS; i++)
        code = clSetKernelArg(entry->kernel, 2 + i, sizeof *sizes, &sizes[i]);
    if (code != CL_SUCCESS) return vp_gpu_check(launch->gpu, "clSetKernelArg", code);
    vp_command command = {VP_COMPUTE, {cells, blocks}, {.nanoseconds = task->nanoseconds}};
    return vp_command_launch(launch->gpu, &command, entry->kernel, items, group);
}

static bool should_add_blocks(const vp_gpu_launch *launch, int64_t count)
{
    const vp_task *task = launch->task;
    const int64_t *size = launch->region.size;
    return vp_region_equal(&launch->region, &task->region) && !task->job->step->is_divided &&
           memcmp(size, task->whole.size, 3 * sizeof *size) == 0 && count >= SEVERAL_CELLS &&
           count * size[3] >= MANY_CELLS;
}

/* Reduces the launch's region into host memory that has room for `bytes` of cells. */
static vp_status reduce_into(vp_gpu_launch launch, char *to, size_t bytes)
{
    vp_gpu *gpu = launch.gpu;
    const vp_task *task = launch.task;
    const int64_t count =
        (int64_t)vp_region_tile_count(&launch.region, vp_cell_shape) / launch.region.size[3];
    vp_buffer cells = {0}, blocks = {0};
    vp_status status = vp_pool_take(&gpu->base.pool, bytes, &cells);
    launch.engine = VP_REDUCE;
    launch.steps = task->radius[0] == 0 && vp_gpu_is_graphics(gpu) ? STEPS : 1;
    const int64_t width = launch.region.size[0];
    launch.axis = !vp_gpu_is_large(&launch)                         ? 2
                  : width % ((int64_t)STEPS * VP_REDUCE_LANES) == 0 ? 0
                  : width <= VP_REDUCE_LANES                        ? 1
                                                                    : 2;
    launch.out = (vp_view){.data = cells.memory, .type = VP_F64};
    shape_cells(&launch);
    if (status == VP_OK) status = vp_gpu_start_paced(&launch);
    if (status == VP_OK && should_add_blocks(&launch, count)) {
        *task->blocks = vp_divide_up(count, vp_block_cells(task->whole.size));
        bytes = bytes / (size_t)count * 2 * (size_t)*task->blocks;
        status = vp_pool_take(&gpu->base.pool, bytes, &blocks);
        if (status == VP_OK) status = add_blocks(&launch, count, blocks.memory);
    }
    if (status == VP_OK)
        status = vp_gpu_read(gpu, to, blocks.memory ? blocks.memory : cells.memory, bytes);
    if (status == VP_OK) gpu->base.context->counters.reduction_bytes += (int64_t)bytes;
    vp_pool_give(&gpu->base.pool, &blocks);
    vp_pool_give(&gpu->base.pool, &cells);
    return status;
}

vp_status vp_gpu_run_reduce(vp_gpu_launch launch)
{
    const vp_task *task = launch.task;
    const size_t cell_bytes = values_in_a_cell(task) * sizeof(double);
    vp_region cells = {0};
    int64_t part[4], cell_pixels = 1;
    for (int axis = 0; axis < 4; axis++) {
        cells.size[axis] = vp_divide_up(task->region.size[axis], vp_cell_shape[axis]);
        cell_pixels *= vp_least(task->region.size[axis], vp_cell_shape[axis]);
    }
    vp_region_run_shape(&cells, vp_gpu_pixels_a_launch(&launch) / cell_pixels, part);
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
