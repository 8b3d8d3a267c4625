/* Lays out the blocks of a convolution by FFT, and keeps the kernel's transforms. Blocks start at
 * the corner of the job's region and fit its size, so a thin tile needs no more than its halo. */
#include "convolution.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST = 16,
    GRAIN = 8,          /* of a block's lengths: there are few of them, and they fill vectors */
    ROWS_TOGETHER = 16, /* for a kernel that is one row */
    HALOS_A_BLOCK = 6,
    BLOCKS_A_PERIOD = 4, /* a block may be so much longer if it then needs no halo */
    SPECTRA_A_DEVICE = 2
};

/* By the number of axes that are transformed, the length that suits a core's cache, and that which
 * gives a GPU enough work. */
static const int64_t HOST_LENGTHS[] = {0, 2048, 384, 64}, DEVICE_LENGTHS[] = {0, 2048, 1024, 256};

/* In weights of the direct method: for a sample along one axis, and for getting started. */
static const double AXIS_COST = 70, START_COST = 3e6;

static int axes_of(const int64_t kernel[3])
{
    return kernel[2] > 1 ? 3 : kernel[1] > 1 ? 2 : 1;
}

/* The length, up to about `longest`, whose blocks cover `extent` with the fewest samples. */
static int64_t best_length(int64_t window, int64_t extent, int64_t longest)
{
    int64_t best = 0, least = INT64_MAX;
    for (int64_t length = vp_most(SHORTEST, window); !best || length <= longest; length++) {
        length = GRAIN * vp_fft_good_size(vp_divide_up(length, GRAIN));
        int64_t samples = vp_divide_up(extent, length - window + 1) * length;
        if (samples < least && (!best || length <= longest)) best = length, least = samples;
    }
    return best;
}

static int64_t longest_for(const int64_t kernel[3], int axis, bool on_device)
{
    return vp_most((on_device ? DEVICE_LENGTHS : HOST_LENGTHS)[axes_of(kernel)],
                   HALOS_A_BLOCK * (kernel[axis] - 1));
}

double vp_blocks_cost(const int64_t kernel[3], const int64_t image[3])
{
    double cost = AXIS_COST * axes_of(kernel);
    for (int axis = 0; axis < axes_of(kernel); axis++) {
        int64_t length = best_length(kernel[axis], image[axis], longest_for(kernel, axis, false));
        cost *= (double)(vp_divide_up(image[axis], length - kernel[axis] + 1) * length) /
                (double)image[axis];
    }
    return cost + START_COST / (double)(image[0] * image[1] * image[2]);
}

static bool can_span(const vp_convolution *task, int axis)
{
    int64_t size = task->size[axis];
    return task->border == VP_BORDER_WRAP && task->region.size[axis] == size &&
           size >= vp_most(SHORTEST, task->convolver->kernel.size[axis]) &&
           vp_fft_good_size(size) == size && (axis > 0 || size % 2 == 0);
}

static void lay_out(const vp_convolution *task, int axis, int64_t longest, int64_t longest_period,
                    vp_blocks *blocks)
{
    const vp_taps *kernel = &task->convolver->kernel;
    int64_t window = kernel->size[axis], back = vp_window_back(task, kernel, axis);
    int64_t extent = task->region.size[axis], *length = &blocks->shape.size[axis];
    bool along = blocks->shape.along[axis] = axis < axes_of(kernel->size);
    bool spans = along && can_span(task, axis) && extent <= longest_period;
    *length = spans   ? extent
              : along ? best_length(window, extent, longest)
                      : vp_least(extent, axis == 1 ? ROWS_TOGETHER : 1);
    blocks->step[axis] = spans ? extent : *length - window + 1;
    blocks->count[axis] = vp_divide_up(extent, blocks->step[axis]);
    /* The kernel lies in the array's corner, so a convolution comes out a window later. */
    int64_t delay = task->correlates ? 0 : window - 1;
    blocks->skip[axis] = spans ? 0 : delay;
    blocks->lead[axis] = delay - blocks->skip[axis] - back;
    blocks->end[axis] = task->region.index[axis] + extent + window - 1 - back;
}

vp_blocks vp_blocks_of(const vp_convolution *task)
{
    const int64_t *kernel = task->convolver->kernel.size;
    vp_device *device = task->job->device;
    bool on_device = vp_job_is_opencl(task->job);
    vp_blocks blocks = {.shape = {task->convolver->work, .size[3] = 1, .real = true}};
    blocks.room = vp_pool_limit(on_device ? &device->pool : &device->context->cpu.pool) / 8;
    int64_t longest[3];
    for (int axis = 0; axis < 3; axis++) {
        longest[axis] = longest_for(kernel, axis, on_device);
        lay_out(task, axis, longest[axis], BLOCKS_A_PERIOD * longest[axis], &blocks);
    }
    /* Short of memory, shorten the side that has the least halo for its length. */
    while (vp_fft_bytes(&blocks.shape) > blocks.room) {
        const int64_t *length = blocks.shape.size;
        int chosen = -1;
        for (int axis = 0; axis < axes_of(kernel); axis++)
            if (vp_least(longest[axis], length[axis]) > vp_most(SHORTEST, 2 * kernel[axis]) &&
                (chosen < 0 || length[axis] * kernel[chosen] > length[chosen] * kernel[axis]))
                chosen = axis;
        if (chosen < 0) break;
        longest[chosen] = vp_least(longest[chosen], length[chosen]) * 3 / 4;
        lay_out(task, chosen, longest[chosen], 0, &blocks);
    }
    return blocks;
}

vp_fft_shape vp_blocks_core(const vp_blocks *blocks)
{
    vp_fft_shape core = blocks->shape;
    for (int axis = 0; axis < 3; axis++)
        if (!core.along[axis]) core.size[axis] = 1;
    return core;
}

/* ---- The kernel's transforms, which are under the convolver's lock ---- */

static void drop(vp_spectrum **link)
{
    vp_spectrum *spectrum = *link;
    *link = spectrum->next;
    vp_pool_give(&spectrum->device->pool, &spectrum->buffer);
    free(spectrum);
}

void vp_spectra_free(vp_convolver *convolver)
{
    while (convolver->spectra) drop(&convolver->spectra);
}

static vp_status add_spectrum(const vp_convolution *task, vp_device *device,
                              const vp_fft_shape *shape)
{
    vp_spectrum **list = &task->convolver->spectra;
    int kept = 1;
    for (vp_spectrum **link = list; *link;) {
        if ((*link)->device == device && (*link)->users == 0 && ++kept > SPECTRA_A_DEVICE)
            drop(link);
        else
            link = &(*link)->next;
    }
    vp_spectrum *made = malloc(sizeof *made);
    if (!made) return vp_fail_memory();
    *made = (vp_spectrum){*list, device, *shape};
    *list = made;
    vp_status status = vp_pool_take(&device->pool, vp_fft_bytes(shape), &made->buffer);
    if (status == VP_OK && vp_job_is_opencl(task->job))
        status = vp_place_kernel_on_device(task, shape, made->buffer.memory);
    else if (status == VP_OK)
        status = vp_place_kernel_on_host(task, shape, made->buffer.memory);
    if (status == VP_OK) status = vp_fft_run(task->job, shape, false, made->buffer.memory);
    if (status != VP_OK) drop(list);
    return status;
}

vp_status vp_spectrum_borrow(const vp_convolution *task, const vp_fft_shape *shape,
                             vp_spectrum **spectrum)
{
    vp_convolver *convolver = task->convolver;
    vp_device *device = task->job->device;
    if (!vp_job_is_opencl(task->job)) device = &device->context->cpu;
    pthread_mutex_lock(&convolver->lock);
    vp_spectrum *found = convolver->spectra;
    while (found && (found->device != device ||
                     memcmp(found->shape.size, shape->size, sizeof shape->size) != 0))
        found = found->next;
    vp_status status = found ? VP_OK : add_spectrum(task, device, shape);
    if (!found && status == VP_OK) found = convolver->spectra;
    if (found) found->users++;
    pthread_mutex_unlock(&convolver->lock);
    *spectrum = found;
    return status;
}

void vp_spectrum_return(vp_convolver *convolver, vp_spectrum *spectrum)
{
    pthread_mutex_lock(&convolver->lock);
    if (spectrum) spectrum->users--;
    pthread_mutex_unlock(&convolver->lock);
}
