/* Launches a reduction, and brings its cells to the host. */
#include "GPU/launch.h"

#include "Core/checked.h"
#include "Core/geometry.h"

enum { STEPS = 4 };

/* Reduces the launch's region into `bytes` of cells in host memory. */
static vp_status reduce_into(vp_gpu_launch launch, char *to, size_t bytes)
{
    vp_gpu *gpu = launch.gpu;
    const int64_t *size = launch.region.size;
    vp_buffer cells = {0};
    vp_status status = vp_pool_take(&gpu->base.pool, bytes, &cells);
    launch.engine = VP_REDUCE;
    launch.steps = launch.task->radius[0] == 0 && vp_gpu_is_large(&launch) ? STEPS : 1;
    launch.out = (vp_view){.data = cells.memory, .type = VP_F64};
    vp_gpu_set_grid(
        &launch, vp_divide_up(size[0], VP_CELL_WIDTH) * launch.task->components * VP_REDUCE_LANES,
        vp_divide_up(size[1], VP_CELL_HEIGHT), size[2]);
    launch.group[0] = VP_REDUCE_LANES;
    launch.group[1] = 1;
    launch.exact_group = true;
    if (status == VP_OK) status = vp_gpu_start_paced(&launch);
    if (status == VP_OK) status = vp_gpu_read(gpu, to, cells.memory, bytes);
    if (status == VP_OK) gpu->base.context->counters.reduction_bytes += (int64_t)bytes;
    vp_pool_give(&gpu->base.pool, &cells);
    return status;
}

vp_status vp_gpu_run_reduce(vp_gpu_launch launch)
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
