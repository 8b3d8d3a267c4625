/* Cuts an engine's work into launches, work-groups and marches. */
#include "GPU/launch.h"

#include "Core/checked.h"
#include "Core/estimate.h"
#include "Core/geometry.h"
#include "GPU/Raw/raw.h"

enum {
    GROUP_ITEMS = 256,
    GROUP_WIDTH = 64,
    LONGEST_MARCH = 32,
    SHORTEST_MARCH = 4,
    ITEMS_A_UNIT = 4096 /* twice what one holds at once, so that the last few matter little */
};

/* Some tens of milliseconds of a compute unit's work. */
static const double OPERATIONS_A_UNIT = 2e9;

bool vp_device_specialises(const vp_device *device, int64_t samples)
{
    return vp_gpu_is_graphics((const vp_gpu *)device) &&
           samples >= vp_large_samples(vp_card_of(device->info));
}

bool vp_gpu_is_large(const vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    return vp_device_specialises(&launch->gpu->base,
                                 vp_region_pixels(&task->whole) * task->components);
}

void vp_gpu_choose_group(const vp_gpu *gpu, int64_t width, int64_t height, int64_t items,
                         size_t group[2])
{
    /* A raw kernel for one row need not look at its second index. */
    int64_t across = height == 1 ? items : GROUP_WIDTH;
    /* A thin grid would leave most of that idle. But PoCL compiles again for each shape. */
    if (height > 1 && vp_gpu_is_graphics(gpu)) {
        while (across > 1 && across / 2 >= width) across /= 2;
        while (across < width && items / across / 2 >= height) across *= 2;
    }
    group[0] = (size_t)across;
    group[1] = (size_t)(items / across);
}

void vp_gpu_set_grid(vp_gpu_launch *launch, int64_t width, int64_t height, int64_t depth)
{
    launch->items[0] = (size_t)width;
    launch->items[1] = (size_t)height;
    launch->items[2] = (size_t)(depth * launch->region.size[3]);
    /* These take many registers, which smaller groups share out with less waste. */
    bool is_heavy =
        launch->engine == VP_WINDOW || launch->engine == VP_BRICK || launch->engine == VP_LINE;
    vp_gpu_choose_group(launch->gpu, width, height, is_heavy ? GROUP_ITEMS / 2 : GROUP_ITEMS,
                        launch->group);
}

int vp_gpu_march_length(const vp_gpu_launch *launch, int64_t abreast, int64_t length, int longest,
                        int shortest)
{
    int64_t marches = vp_divide_up((int64_t)launch->gpu->base.info->compute_units * ITEMS_A_UNIT,
                                   abreast * launch->region.size[3]);
    int64_t each = vp_most(shortest, vp_least(longest, length / vp_most(1, marches)));
    return (int)vp_divide_up(length, vp_divide_up(length, each));
}

static bool has_quads(const vp_region *region, const vp_view *view)
{
    return view->components == 1 && view->region.size[0] % 4 == 0 && region->size[0] % 4 == 0 &&
           (region->index[0] - view->region.index[0]) % 4 == 0;
}

bool vp_gpu_has_quads(const vp_gpu_launch *launch)
{
    return has_quads(&launch->region, &launch->source) && has_quads(&launch->region, &launch->out);
}

void vp_gpu_shape_columns(vp_gpu_launch *launch)
{
    const int64_t *size = launch->region.size;
    const int64_t across = size[0] * launch->task->components / launch->breadth,
                  down = vp_divide_up(size[1], launch->steps);
    launch->march =
        vp_gpu_march_length(launch, across * down, size[2], LONGEST_MARCH, SHORTEST_MARCH);
    vp_gpu_set_grid(launch, across, down, vp_divide_up(size[2], launch->march));
}

/* A display's watchdog ends a launch that takes seconds, so costly work takes several. */
double vp_launch_operations(const vp_device *device)
{
    return OPERATIONS_A_UNIT * device->info->compute_units;
}

int64_t vp_gpu_pixels_a_launch(const vp_gpu_launch *launch)
{
    double operations = vp_launch_operations(&launch->gpu->base);
    return (int64_t)(operations / fmax(1, launch->task->cost) / launch->task->components);
}

/* What is queued cannot be cancelled, so that is kept to a few of the longest launches. */
vp_status vp_gpu_start_paced(const vp_gpu_launch *launch)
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
        (double)vp_region_pixels(&launch->region) / fmax(1, (double)vp_gpu_pixels_a_launch(launch));
    return status == VP_OK ? vp_gpu_launch_start(launch) : status;
}

vp_status vp_gpu_start_in_parts(vp_gpu_launch launch, vp_gpu_shape *shape)
{
    const vp_region region = launch.region;
    int64_t part[4];
    vp_region_run_shape(&region, vp_gpu_pixels_a_launch(&launch), part);
    vp_status status = VP_OK;
    for (size_t i = 0; i < vp_region_tile_count(&region, part) && status == VP_OK; i++) {
        launch.region = vp_region_tile(&region, part, i);
        shape(&launch);
        status = vp_gpu_start_paced(&launch);
    }
    return status;
}
