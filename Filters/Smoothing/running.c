/* The part that makes running sums along one axis, and its launches on a device. */
#include "Core/checked.h"
#include "Core/geometry.h"
#include "Filters/Smoothing/weights.h"
#include "running_text.h"

#include <stdio.h>
#include <voxpipe/opencl.h>

enum { GROUP_LINES = 64 };          /* as in running.cl */
enum { MOST_COORDINATE = 1 << 30 }; /* so that its places along a line fit an int */
enum { TEXT_BYTES = sizeof vp_running_text + 32 };

static const vp_parameter parameters[] = {
    {"axis", VP_PARAMETER_INTEGER, "0", "along which it sums", .max = 2},
    VP_BORDER_PARAMETERS,
    {0}};

static const vp_running *running_of(const vp_filter *part)
{
    const vp_weights *all = vp_filter_state(vp_filter_whole(part));
    return &all->running[(int)vp_get_number(part, "axis")];
}

static vp_status inform(vp_filter *part, vp_outline *outline)
{
    const vp_running *running = running_of(part);

    outline->radius[(int)vp_get_number(part, "axis")] = vp_running_end(running);
    outline->info->type = running->work;
    snprintf(vp_filter_state(part), TEXT_BYTES, "#define GROUPS %d\n%s",
             running->terms / VP_TERM_GROUP, vp_running_text);
    outline->cost = 20 + 8 * running->count * running->terms;
    return VP_OK;
}

static vp_status launch(vp_job *job, const vp_filter *part, const vp_region *region, int index)
{
    const vp_running *running = running_of(part);
    const vp_running_window *window = &running->windows[index];
    int axis = (int)vp_get_number(part, "axis");
    int64_t first = region->index[axis] / window->length;
    int64_t blocks = vp_divide_up(region->index[axis] + region->size[axis], window->length) - first;
    int64_t lines =
        vp_region_pixels(region) / region->size[axis] * vp_filter_input_info(part, 0)->components;
    /* In the work type, as a device may have no doubles. */
    const double wide[2] = {running->outside, running->divisor};
    const float narrow[2] = {(float)wide[0], (float)wide[1]};
    size_t bytes = vp_type_size(running->work);
    const void *numbers = running->work == VP_F64 ? (const void *)wide : narrow;
    const vp_argument arguments[] = {
        VP_BIND_INPUT("in", 0),
        VP_BIND_OUTPUT("out"),
        VP_BIND_DATA("numbers", numbers, 2 * bytes),
        VP_BIND_DATA("factors", window->table ? window->table : numbers,
                     window->table ? (size_t)window->length * 3 * (size_t)running->terms * bytes
                                   : bytes),
        VP_BIND_INTEGER("axis", axis),
        VP_BIND_INTEGER("border", vp_get_number(part, "border")),
        VP_BIND_INTEGER("start", window->start),
        VP_BIND_INTEGER("length", window->length),

        VP_BIND_INTEGER("adds", index > 0),
        VP_BIND_INTEGER("lines", lines),
        {0}};
    return vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH((const char *)vp_filter_state(part)),
                                 .name = axis == 0 ? "along_rows" : "across_rows",
                                 .arguments = arguments,
                                 .items = {(size_t)(vp_round_up(lines, GROUP_LINES) * blocks)},
                                 .group = {GROUP_LINES}});
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    const vp_running *running = running_of(part);
    if (!vp_job_is_opencl(job))
        return vp_running_on_host(job, part, running, (int)vp_get_number(part, "axis"));
    if (vp_filter_input_info(part, 0)->size[(int)vp_get_number(part, "axis")] > MOST_COORDINATE)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "on OpenCL this takes at most %d pixels along an axis; use device=cpu",
                       MOST_COORDINATE);
    vp_status status = VP_OK;
    for (int i = 0; i < running->count && status == VP_OK; i++)
        status = launch(job, part, region, i);
    return status;
}

static const vp_filter_class running_class = {
    VP_FILTER_CLASS,
    .name = "running_sums",
    .summary = "Weighs an axis with a long kernel",
    .parameters = parameters,
    .state_size = TEXT_BYTES,
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_running_part(vp_filter *whole, vp_filter *input, int axis)
{
    vp_filter *part = vp_part_inherit(vp_part_new(whole, &running_class, input), "border");
    vp_set_number(part, "axis", axis);
    return part;
}
