/* Loading rows with their border, and storing sums. */
#include "host_rows.h"

#include "Core/geometry.h"
#include "Core/samples.h"

#include <string.h>

enum { PICKED = 256 };

vp_host_rows vp_host_rows_of(const vp_convolution *task)
{
    vp_type work = task->convolver->work;
    return (vp_host_rows){task,
                          vp_rows_for(task->job->device->context->simd),
                          &(*VP_FOR_JOB(vp_convolution_loops, task->job))[work == VP_F64],
                          work,
                          (ptrdiff_t)vp_type_size(work),
                          !task->convolver->by_fft && task->target.components == 1 &&
                              vp_region_pixels(&task->region) * task->target.stride_bytes[0] >=
                                  VP_STREAM_BYTES};
}

static void load_pixels(const vp_host_rows *host, const vp_view *view, const char *from,
                        int64_t count, char *to)
{
    vp_convert_function *convert = host->rows->convert[host->work][view->type];
    ptrdiff_t step = view->stride_bytes[0];
    if (view->components == 1) {
        convert(to, from, count);
    } else if (view->type == host->work) {
        vp_copy_rows(to, host->sample_bytes, from, step, host->sample_bytes, count);
    } else {
        ptrdiff_t bytes = (ptrdiff_t)vp_type_size(view->type);
        for (int64_t done = 0; done < count; done += PICKED) {
            uint64_t picked[PICKED];
            int64_t some = vp_least(PICKED, count - done);
            vp_copy_rows((char *)picked, bytes, from + done * step, step, bytes, some);
            convert(to + done * host->sample_bytes, picked, some);
        }
    }
}

static void fill_outside(const vp_host_rows *host, int64_t count, char *to)
{
    uint64_t value;
    host->rows->convert[host->work][VP_F64](&value, &host->task->border_value, 1);
    vp_copy_rows(to, host->sample_bytes, (const char *)&value, 0, host->sample_bytes, count);
}

/* Moves a coordinate to the one that it shows; false if that is the constant. */
static bool locate(const vp_convolution *task, const vp_view *view, int axis, int64_t *index)
{
    int64_t within = *index - view->region.index[axis];
    if (within >= 0 && within < view->region.size[axis]) return true;
    *index = vp_border_index(task->border, *index, task->size[axis]);
    return *index >= 0;
}

void vp_host_rows_load(const vp_host_rows *host, const vp_view *view, const vp_stretch *stretch,
                       char *to)
{
    int64_t y = stretch->at[1], z = stretch->at[2], end = stretch->at[0] + stretch->count;
    if (!locate(host->task, view, 1, &y) || !locate(host->task, view, 2, &z)) {
        fill_outside(host, stretch->count, to);
        return;
    }
    int64_t low = view->region.index[0], high = low + view->region.size[0];
    const char *row = (const char *)vp_view_at(view, low, y, z, stretch->at[3]) +
                      (size_t)stretch->component * vp_type_size(view->type);
    for (int64_t x = stretch->at[0], count; x < end; x += count, to += count * host->sample_bytes) {
        int64_t shown = x;
        bool has_pixel = locate(host->task, view, 0, &shown);
        bool repeats = shown != x && host->task->border == VP_BORDER_NEAREST;
        if (!has_pixel || repeats)
            count = (x < low ? vp_least(low, end) : end) - x;
        else
            count = shown == x || host->task->border == VP_BORDER_WRAP
                        ? vp_least(end - x, high - shown)
                        : 1;
        if (!has_pixel) {
            fill_outside(host, count, to);
            continue;
        }
        load_pixels(host, view, row + (shown - low) * view->stride_bytes[0], repeats ? 1 : count,
                    to);
        if (repeats)
            vp_copy_rows(to + host->sample_bytes, host->sample_bytes, to, 0, host->sample_bytes,
                         count - 1);
    }
}

void vp_host_rows_prefetch(const vp_view *view, const vp_stretch *stretch, int rows)
{
    const int64_t *at = stretch->at;
    vp_region row = {{at[0], at[1] + rows, at[2], at[3]}, {stretch->count, 1, 1, 1}};
    if (!vp_region_intersect(&row, &view->region, &row)) return;
    const char *first = vp_view_at(view, row.index[0], row.index[1], at[2], at[3]);
    ptrdiff_t bytes = row.size[0] * view->stride_bytes[0];
    for (ptrdiff_t i = 0; i < bytes; i += 64) __builtin_prefetch(first + i, 0, 2);
    __builtin_prefetch(first + bytes - 1, 0, 2);
}

static void store_pixels(const vp_host_rows *host, const vp_stretch *stretch, const char *from,
                         char *spare)
{
    const vp_view *target = &host->task->target;
    const int64_t *at = stretch->at;
    ptrdiff_t bytes = (ptrdiff_t)vp_type_size(target->type);
    char *to = (char *)vp_view_at(target, at[0], at[1], at[2], at[3]) + stretch->component * bytes;
    vp_convert_function *convert = host->rows->convert[target->type][host->work];
    if (target->components == 1 && !host->streams) {
        convert(to, from, stretch->count);
        return;
    }
    if (target->type != host->work) {
        convert(spare, from, stretch->count);
        from = spare;
    }
    if (target->components == 1)
        host->rows->stream(to, from, (size_t)(stretch->count * bytes));
    else
        vp_copy_rows(to, target->stride_bytes[0], from, bytes, bytes, stretch->count);
}

static void clear_margin(const vp_host_rows *host, const vp_stretch *stretch, char *sums)
{
    const vp_convolution *task = host->task;
    const vp_taps *kernel = &task->convolver->kernel;
    int64_t from = 0, to = stretch->count;
    for (int axis = 0; axis < 3; axis++) {
        int64_t first = vp_window_back(task, kernel, axis) - stretch->at[axis];
        int64_t end = first + task->size[axis] - kernel->size[axis] + 1;
        if (axis == 0) from = vp_most(from, first), to = vp_least(to, end);
        if (from >= to || (axis > 0 && (first > 0 || end <= 0))) from = to = 0;
    }
    memset(sums, 0, (size_t)(from * host->sample_bytes));
    memset(sums + to * host->sample_bytes, 0, (size_t)((stretch->count - to) * host->sample_bytes));
}

void vp_host_rows_store(const vp_host_rows *host, const vp_stretch *stretch, char *sums,
                        char *spare)
{
    const vp_convolution *task = host->task;
    vp_stretch observed = *stretch;
    observed.component += task->observed;
    if (task->combination != VP_STORE_SUM) {
        vp_host_rows_load(host, &task->operand,
                          task->combination == VP_STORE_RATIO ? &observed : stretch, spare);
        host->loops->combine(sums, spare, task->combination, stretch->count);
    }
    if (task->clears_margin) clear_margin(host, stretch, sums);
    store_pixels(host, stretch, sums, spare);
    if (!task->carries) return;
    vp_host_rows_load(host, &task->operand, &observed, sums);
    observed.component = stretch->component + task->channels;
    store_pixels(host, &observed, sums, spare);
}
