/* Chooses the launches that make the passes of a separable filter. */
#include "GPU/launch.h"

#include "Core/checked.h"
#include "Core/geometry.h"

enum {
    MOST_REACH = 64,   /* samples; beyond it a tile would be mostly halo */
    MOST_QUEUED = 4,   /* the radius of a march that makes all three passes */
    SHORT_COLUMN = 32, /* pixels; a march goes along z instead */
    MARCH_WIDTH = 128, /* samples */
    BRICK_ROWS = 2,
    WARP = 32
};

static void shape_line(vp_gpu_launch *launch)
{
    int axis = launch->axis;
    int64_t size[3] = {launch->region.size[0], launch->region.size[1], launch->region.size[2]};
    size[axis] = vp_divide_up(size[axis], launch->steps);
    vp_gpu_set_grid(launch, size[0] * launch->task->components, size[axis == 2 ? 2 : 1],
                    size[axis == 2 ? 1 : 2]);
}

static void choose_line(vp_gpu_launch *launch, int axis)
{
    const vp_task *task = launch->task;
    const bool is_large = vp_gpu_is_large(launch);
    launch->engine = VP_LINE;
    launch->axis = axis;
    launch->steps = is_large && axis > 0 && task->work == VP_F32 ? 2 * VP_RUN : VP_RUN;
    launch->fixes_radius = is_large && task->radius[axis] <= VP_MARCH_RADIUS;
    while (is_large && launch->steps / 2 >= task->whole.size[axis]) launch->steps /= 2;
}

static void shape_march(vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    const int64_t *size = launch->region.size, samples = size[0] * task->components;
    const int64_t beside = 2 * (int64_t)task->radius[0] * task->components;
    /* With next to no halo, three narrow strands leave fewer idle than a wide one. */
    const int64_t tiles = vp_divide_up(samples, beside <= 2 ? MARCH_WIDTH / 2 : MARCH_WIDTH);
    const int64_t width = vp_round_up(vp_divide_up(samples, tiles), samples < WARP ? 1 : WARP);
    const int64_t runs = vp_divide_up(size[1], launch->steps);
    int64_t strands = runs, depth = size[2];
    if (launch->axis == 1) {
        int steps = vp_gpu_march_length(launch, samples * size[2], runs, 16, 2);
        launch->march = steps * launch->steps;
        strands = vp_divide_up(runs, steps);
    } else {
        /* Filling the queue takes two radii of each march. */
        int radius = launch->unfinished ? 1 : (int)vp_most(1, task->radius[2]);
        launch->march = vp_gpu_march_length(launch, samples * runs, depth, 32 * radius, 8 * radius);
        depth = vp_divide_up(depth, launch->march);
    }
    const int64_t together = vp_least(strands, VP_MARCH_ITEMS / (width + beside));
    const int64_t items = together * (width + beside);
    launch->tile_samples = (int)width;
    vp_gpu_set_grid(launch, vp_divide_up(samples, width) * items, vp_divide_up(strands, together),
                    depth);
    launch->group[0] = (size_t)items;
    launch->group[1] = 1;
}

/* A longer queue along z would leave room for too few work-items, and a shallow image would spend
 * its time on filling it. */
static bool suits_one_march(const vp_gpu_launch *launch)
{
    const int *radius = launch->task->radius;
    return radius[1] <= MOST_QUEUED && radius[2] <= MOST_QUEUED &&
           launch->region.size[2] >= 4 * (int64_t)radius[2];
}

/* False if the filter is too long for it, or the image too small to be worth a program. */
static bool choose_march(vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    const int *radius = task->radius;
    if (!vp_gpu_is_large(launch) || task->work != VP_F32 || task->weights[0] < 0 ||
        radius[0] > VP_MARCH_RADIUS || radius[1] > VP_MARCH_RADIUS ||
        (int64_t)radius[0] * task->components > MOST_REACH)
        return false;
    const bool queues = !launch->unfinished && radius[2] > 0;
    launch->engine = VP_MARCH;
    launch->fixes_radius = launch->exact_group = true;
    launch->axis =
        queues || task->whole.size[1] < vp_least(SHORT_COLUMN, task->whole.size[2]) ? 2 : 1;
    launch->steps = launch->axis == 1 ? VP_RUN : VP_RUN / 2;
    while (launch->steps / 2 >= task->whole.size[1]) launch->steps /= 2;
    shape_march(launch);
    return true;
}

static void shape_plane(vp_gpu_launch *launch)
{
    const int64_t *size = launch->region.size;
    vp_gpu_set_grid(launch, vp_divide_up(size[0], launch->plane_pixels) * VP_PLANE_ITEMS,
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
    if (pixels == 0 || reach > MOST_REACH) return false;
    /* Most of a tile would be outside a thin image. */
    if (vp_gpu_is_large(launch) &&
        (launch->region.size[0] < pixels / 3 || launch->region.size[1] < VP_PLANE_ROWS / 3))
        return false;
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
    vp_gpu_shape *shape = pass.engine == VP_MARCH   ? shape_march
                          : pass.engine == VP_PLANE ? shape_plane
                                                    : shape_line;
    if (status == VP_OK) status = vp_gpu_start_in_parts(pass, shape);
    vp_pool_give(pool, between);
    *between = result;
    next->source = pass.out;
    next->readable = pass.region;
    return status;
}

/* The launch that makes the y and x passes together, and perhaps the z pass too. Its `engine` is 0
 * if none will do. */
static vp_status choose_first(vp_gpu_launch launch, vp_gpu_launch *first)
{
    bool fits = false;
    *first = suits_one_march(&launch) ? launch : up_to(launch, 1);
    vp_status status = choose_march(first) ? vp_gpu_launch_fits(first, &fits) : VP_OK;
    if (status != VP_OK || fits) return status;
    *first = up_to(launch, 1);
    if (launch.task->weights[0] >= 0 && choose_plane(first))
        status = vp_gpu_launch_fits(first, &fits);
    if (!fits) first->engine = 0;
    return status;
}

/* A large image with no pass along z is faster in a march along y. */
static bool suits_brick(const vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    return vp_gpu_is_graphics(launch->gpu) && task->work == VP_F32 && task->radius[0] == 1 &&
           task->radius[1] == 1 &&
           (task->radius[2] == 1 || (task->radius[2] == 0 && !vp_gpu_is_large(launch))) &&
           vp_gpu_has_quads(launch) && launch->region.size[0] <= vp_gpu_pixels_a_launch(launch);
}

static vp_status run_brick(vp_gpu_launch launch)
{
    launch.engine = VP_BRICK;
    launch.fixes_radius = true;
    launch.breadth = 4;
    launch.steps = BRICK_ROWS;
    return vp_gpu_start_in_parts(launch, vp_gpu_shape_columns);
}

vp_status vp_gpu_run_separable(vp_gpu_launch launch)
{
    if (suits_brick(&launch)) return run_brick(launch);
    static const int axes[] = {1, 0, 2};
    const int *weights = launch.task->weights;
    vp_buffer between = {0};
    vp_gpu_launch first;
    vp_status status = choose_first(launch, &first);
    if (status == VP_OK && first.engine) status = run_pass(first, &launch, &between);
    launch.pass = !first.engine ? 0 : first.unfinished ? 2 : 3;
    /* With no weights at all, a y pass that changes nothing carries the kernel. */
    bool none = weights[0] < 0 && weights[1] < 0 && weights[2] < 0;
    for (; launch.pass < 3 && status == VP_OK; launch.pass++) {
        if (weights[axes[launch.pass]] < 0 && !(none && launch.pass == 0)) continue;
        vp_gpu_launch line = up_to(launch, launch.pass);
        choose_line(&line, axes[launch.pass]);
        status = run_pass(line, &launch, &between);
    }
    vp_pool_give(&launch.gpu->base.pool, &between);
    return status;
}
