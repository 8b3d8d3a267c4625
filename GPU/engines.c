/* Chooses the launches that make up a task, and their shapes. */
#include "GPU/launch.h"

#include "Core/checked.h"
#include "Core/geometry.h"

enum { FLAT_ITEMS = 256, STEPS = 4, MOST_COORDINATE = 1 << 28 };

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
    launch.group[0] = FLAT_ITEMS;
    launch.items[1] = launch.items[2] = launch.group[1] = 1;
    return vp_gpu_start_paced(&launch);
}

static void shape_grid(vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    int64_t size[3] = {launch->region.size[0], launch->region.size[1], launch->region.size[2]};
    bool shares = task->engine == VP_ENGINE_STENCIL && task->call.kernel->form == VP_FORM_PIXEL;
    launch->engine = VP_GRID;
    /* A point kernel's steps share nothing, but their loads wait for memory together. */
    bool waits = task->engine == VP_ENGINE_POINT && task->in[0].data && vp_gpu_is_large(launch) &&
                 task->whole.size[1] >= STEPS;
    launch->steps = shares || waits ? STEPS : 1;
    launch->axis = shares && task->whole.size[2] > 1 ? 2 : 1;
    size[launch->axis] = vp_divide_up(size[launch->axis], launch->steps);
    vp_gpu_set_grid(launch, size[0] * task->components, size[1], size[2]);
}

static bool suits_window(const vp_task *task)
{
    const int64_t *size = task->whole.size;
    const int *radius = task->radius;
    /* It takes a flat image's one slice for those to either side, and vp_left() for a full step. */
    bool knows_border = task->border == VP_BORDER_NEAREST ||
                        (size[0] > 1 && size[1] > 1 && (size[2] > 1 || radius[2] == 0));
    return task->engine == VP_ENGINE_STENCIL && task->call.kernel->form == VP_FORM_PIXEL &&
           !task->call.kernel->keyed && radius[0] == 1 && radius[1] == 1 && radius[2] <= 1 &&
           knows_border;
}

static void shape_window(vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    launch->engine = VP_WINDOW;
    /* Doubles would not fit in the registers, and PoCL would only take longer to compile. */
    const bool has_room = vp_gpu_is_graphics(launch->gpu) && task->work == VP_F32;
    launch->breadth = has_room && vp_gpu_is_large(launch) && vp_gpu_has_quads(launch) ? 4 : 1;
    launch->steps = has_room && launch->breadth == 1 ? STEPS : STEPS / 2;
    launch->axis = task->whole.size[2] > 1 ? 2 : 1;
    vp_gpu_shape_columns(launch);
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
        bool flat = can_run_flat(task) &&
                    (vp_region_pixels(&task->region) <= vp_gpu_pixels_a_launch(&launch) ||
                     !fits_a_grid(task));
        vp_gpu_shape *shape = suits_window(task) ? shape_window : shape_grid;
        status = task->engine == VP_ENGINE_SEPARABLE ? vp_gpu_run_separable(launch)
                 : task->engine == VP_ENGINE_REDUCE  ? vp_gpu_run_reduce(launch)
                 : flat                              ? run_flat(launch)
                                                     : vp_gpu_start_in_parts(launch, shape);
    }
    vp_pool_give(&gpu->base.pool, &table);
    return status;
}
