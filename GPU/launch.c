/* Turns a launch into a program's recipe and a kernel's arguments, and enqueues it. */
#include "GPU/launch.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/job.h"
#include "Core/watch.h"

#include "identity.kernels.h"

#include <string.h>

enum { MOST_FIXED_RADIUS = 2, ENGINE_BUFFERS = VP_MAX_INPUTS + 3 };

_Static_assert(sizeof(vp_frame) + sizeof(vp_march_weights) +
                       sizeof(double) * (VP_ARG_COUNT + ENGINE_BUFFERS + 2) <=
                   1024,
               "OpenCL promises no more room than this for a kernel's arguments");

static const vp_view *input_of(const vp_gpu_launch *launch, int input)
{
    const vp_view *view = &launch->task->in[input];
    return view->data && !launch->unfinished ? view : NULL;
}

static bool is_checked(const vp_gpu_launch *launch)
{
    return (vp_context_checks_kernels(launch->gpu->base.context) ||
            launch->task->job->filter->checks_reach) &&
           !launch->unfinished && launch->task->call.kernel != &vp_kernel_identity;
}

/* The radius that the program is made for, or -1. */
static int fixed_radius(const vp_gpu_launch *launch, int axis)
{
    const vp_task *task = launch->task;
    if (task->engine == VP_ENGINE_SEPARABLE) {
        bool weighs =
            launch->engine == VP_LINE ? axis == launch->axis : axis < 2 || !launch->unfinished;
        return !launch->fixes_radius ? -1 : weighs ? task->radius[axis] : 0;
    }
    /* A user's loops over a small window unroll if its size is known. Built-in kernels see to that,
     * but VP_WINDOW can keep its pixels in registers only if every offset is a constant. */
    bool fixed = task->call.kernel->is_text || launch->engine == VP_WINDOW;
    for (int each = 0; each < 3; each++) fixed &= task->radius[each] <= MOST_FIXED_RADIUS;
    return fixed ? task->radius[axis] : -1;
}

vp_status vp_gpu_launch_entry(const vp_gpu_launch *launch, const char *name, vp_entry **entry)
{
    const vp_task *task = launch->task;
    vp_recipe recipe;
    memset(&recipe, 0, sizeof recipe);
    recipe.kernels[0] = launch->unfinished ? &vp_kernel_filtered : task->call.kernel;
    recipe.engine = launch->engine;
    recipe.axis = launch->axis;
    recipe.steps = launch->steps;
    recipe.breadth = launch->breadth;
    recipe.pass = launch->pass;
    recipe.checked = is_checked(launch);
    for (int axis = 0; axis < 3; axis++) recipe.radius[axis] = fixed_radius(launch, axis);
    recipe.components = launch->engine == VP_MARCH ? task->components : 0;
    recipe.nearest = task->border == VP_BORDER_NEAREST || task->engine == VP_ENGINE_POINT;
    recipe.own_inputs = vp_task_fuses_keys(task) ? task->own_inputs : 0;
    recipe.first_work = task->work;
    recipe.last_work = vp_task_last_work(task);
    for (int i = 0; i < VP_MAX_INPUTS; i++) {
        const vp_view *in = input_of(launch, i);
        recipe.in[i] = in ? in->type : VP_TYPE_NONE;
        recipe.single[i] = in && in->components != task->components;
    }
    recipe.source = launch->source.data ? launch->source.type : task->work;
    recipe.out = launch->out.type;
    for (int i = 0; i < task->fused_count && !launch->unfinished; i++) {
        recipe.kernels[1 + i] = task->fused[i].call.kernel;
        recipe.fused[i].before = task->fused[i].before;
        memcpy(recipe.fused[i].in, task->fused[i].in, sizeof recipe.fused[i].in);
    }
    return vp_gpu_entry(launch->gpu, &recipe, name, entry);
}

static vp_layout layout_of(const vp_gpu_launch *launch, const vp_view *view)
{
    if (!view || !view->data) return (vp_layout){0};
    if (launch->engine == VP_FLAT)
        return (vp_layout){vp_region_offset(&view->region, launch->region.index) *
                           view->components};
    const int64_t *first = view->region.index, *size = view->region.size;
    return (vp_layout){-first[0] * view->components,
                       (vp_u32) - ((first[3] * size[2] + first[2]) * size[1] + first[1]),
                       (vp_u32)size[1], (vp_u32)(size[1] * size[2]), (vp_u32)view->stride_bytes[1]};
}

static vp_frame frame_of(const vp_gpu_launch *launch)
{
    const vp_task *task = launch->task;
    vp_frame frame = {.source = layout_of(launch, &launch->source),
                      .out = layout_of(launch, &launch->out),
                      .components = task->components,
                      .border = (vp_i32)task->border,
                      .sums = task->sums,
                      .slots = task->sums + task->maxima,
                      .plane_pixels = launch->plane_pixels,
                      .tile_samples = launch->tile_samples,
                      .march = launch->march,
                      .fused_bytes = (vp_i32)launch->fused_bytes};
    _Static_assert(sizeof frame.integers == sizeof task->call.integers &&
                       VP_COUNT(frame.in) == VP_MAX_INPUTS,
                   "frame.h must agree with filter.h");
    memcpy(frame.first, launch->region.index, sizeof frame.first);
    memcpy(frame.extent, launch->region.size, sizeof frame.extent);
    memcpy(frame.size, task->whole.size, sizeof frame.size);
    memcpy(frame.integers, task->call.integers, sizeof frame.integers);
    for (int i = 0; i < VP_MAX_INPUTS; i++) frame.in[i] = layout_of(launch, input_of(launch, i));
    for (int axis = 0; axis < 3; axis++) {
        frame.low[axis] = (vp_i32)launch->readable.index[axis];
        frame.high[axis] = (vp_i32)(launch->readable.index[axis] + launch->readable.size[axis] - 1);
        frame.radius[axis] = task->radius[axis];
        frame.weights[axis] = task->weights[axis];
        frame.odd[axis] = task->odd[axis];
    }
    for (int i = 0; i < 12; i++)
        frame.geometry[i] = vp_task_last_work(task) == VP_F64
                                ? vp_bits_of_f64(task->geometry.wide[i])
                                : vp_bits_of_f32(task->geometry.narrow[i]);
    if (launch->engine != VP_FLAT) return frame;
    frame.first[0] = vp_region_offset(&task->whole, launch->region.index) * task->components;
    frame.extent[0] = vp_region_pixels(&launch->region) * task->components;
    return frame;
}

vp_status vp_gpu_launch_fits(const vp_gpu_launch *launch, bool *fits)
{
    vp_entry *entry = NULL;
    vp_status status = vp_gpu_launch_entry(launch, "vp_engine", &entry);
    const size_t group[3] = {launch->group[0], launch->group[1], 1};
    *fits = status == VP_OK && vp_gpu_group_fits(launch->gpu, entry, group) &&
            entry->local_bytes <= launch->gpu->local_bytes;
    return status;
}

static cl_int set_weights(const vp_gpu_launch *launch, cl_kernel entry, cl_uint index)
{
    const vp_task *task = launch->task;
    vp_march_weights weights = {{{1}, {1}, {1}}};
    for (int axis = 0; axis < (launch->unfinished ? 2 : 3); axis++) {
        weights.sign[axis] = task->odd[axis] ? -1 : 1;
        if (task->weights[axis] >= 0)
            memcpy(weights.of[axis], (const float *)task->call.table + task->weights[axis],
                   (size_t)(task->radius[axis] + 1) * sizeof(float));
    }
    return clSetKernelArg(entry, index, sizeof weights, &weights);
}

static cl_int set_arguments(const vp_gpu_launch *launch, const vp_command *command, cl_kernel entry)
{
    const vp_task *task = launch->task;
    vp_frame frame = frame_of(launch);
    cl_uint next = 0;
    cl_int code = clSetKernelArg(entry, next++, sizeof frame, &frame);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(entry, next++,
                              VP_ARG_COUNT *
                                  (size_t)vp_most((int64_t)vp_type_size(task->work),
                                                  (int64_t)vp_type_size(vp_task_last_work(task))),
                              task->call.args);
    for (size_t i = 0; i < (size_t)ENGINE_BUFFERS + is_checked(launch) && code == CL_SUCCESS; i++)
        code = clSetKernelArg(entry, next++, sizeof(cl_mem),
                              command->buffers[i] ? &command->buffers[i]->memory : &(cl_mem){NULL});
    if (code == CL_SUCCESS && launch->local_bytes)
        code = clSetKernelArg(entry, next, launch->local_bytes, NULL);
    if (code == CL_SUCCESS && (launch->engine == VP_MARCH || launch->engine == VP_BRICK))
        code = set_weights(launch, entry, next);
    return code;
}

static vp_status enqueue(const vp_gpu_launch *launch, vp_gpu_buffer *check)
{
    vp_gpu *gpu = launch->gpu;
    vp_entry *entry = NULL;
    vp_status status = vp_gpu_launch_entry(launch, "vp_engine", &entry);
    if (status != VP_OK) return status;
    size_t group[3] = {launch->group[0], launch->group[1], launch->group[2] + !launch->group[2]},
           items[3];
    if (!launch->exact_group) vp_gpu_shrink_group(gpu, entry, group);
    status = vp_gpu_check_group(gpu, entry, group, launch->local_bytes);
    if (status != VP_OK) return status;
    for (int i = 0; i < 3; i++)
        items[i] = (size_t)vp_round_up((int64_t)launch->items[i], (int64_t)group[i]);
    vp_command command = {
        VP_COMPUTE,
        {launch->table, [VP_MAX_INPUTS + 1] = launch->source.data, launch->out.data, check},
        {.nanoseconds = launch->task->nanoseconds}};
    for (int i = 0; i < VP_MAX_INPUTS; i++)
        command.buffers[1 + i] = input_of(launch, i) ? launch->task->in[i].data : NULL;
    status = vp_gpu_check(gpu, "clSetKernelArg", set_arguments(launch, &command, entry->kernel));
    return status != VP_OK ? status : vp_command_launch(gpu, &command, entry->kernel, items, group);
}

/* Waits for the kernel, to see whether it has read past its radius. */
static vp_status run_checked(const vp_gpu_launch *launch)
{
    vp_gpu *gpu = launch->gpu;
    vp_reach_check check = vp_reach_check_start(launch->task);
    cl_int code = CL_SUCCESS;
    vp_gpu_buffer buffer = {clCreateBuffer(gpu->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                           sizeof check, &check, &code),
                            sizeof check};
    vp_status status = vp_gpu_check(gpu, "clCreateBuffer", code);
    if (status == VP_OK) status = enqueue(launch, &buffer);
    if (status == VP_OK) status = vp_gpu_read(gpu, &check, &buffer, sizeof check);
    if (buffer.memory) clReleaseMemObject(buffer.memory);
    return status != VP_OK ? status : vp_reach_check_end(launch->task, &check);
}

vp_status vp_gpu_launch_start(const vp_gpu_launch *launch)
{
    return is_checked(launch) ? run_checked(launch) : enqueue(launch, NULL);
}
