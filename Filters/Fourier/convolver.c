/* Reads a filter's kernel, and chooses how to convolve with it. The choice depends only on the
 * kernel and the size of the whole image, so all devices and pieces make the same one. */
#include "Filters/window.h"
#include "convolution.h"

#include <stdlib.h>
#include <string.h>

/* Costs are in weights of the direct method. This is for each further pass of a separable kernel.
 */
static const double STAGE_COST = 12;
/* From so many on, auto may take the FFT, and so promises no bits. Nor do iterations ever. */
enum { MANY_WEIGHTS = 13 * 13 };

vp_status vp_convolver_check(const vp_filter *filter)
{
    const vp_info *kernel = vp_filter_input_info(filter, VP_KERNEL_INPUT);
    if (kernel->components != 1 || kernel->size[3] != 1)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the kernel must have one component and one time point, but has %d and %lld",
                       kernel->components, (long long)kernel->size[3]);
    int radius[3];
    for (int axis = 0; axis < 3; axis++) {
        if (kernel->size[axis] / 2 > VP_MAX_RADIUS)
            return vp_fail(VP_ERR_ARGUMENT, "the kernel reaches over %d pixels along %c",
                           VP_MAX_RADIUS, "xyz"[axis]);
        radius[axis] = (int)(kernel->size[axis] / 2);
    }
    return vp_get_number(filter, "method") == VP_METHOD_DIRECT ? vp_window_check(radius) : VP_OK;
}

vp_status vp_convolver_inform(vp_filter *filter, vp_outline *outline)
{
    vp_status status = vp_convolver_check(filter);
    if (status != VP_OK) return status;
    vp_convolver *convolver = vp_filter_state(filter);
    pthread_mutex_init(&convolver->lock, NULL);
    convolver->is_open = true;
    const int64_t *size = vp_filter_input_info(filter, VP_KERNEL_INPUT)->size;
    double direct = (double)(size[0] * size[1] * size[2]),
           fft = vp_blocks_cost(size, outline->info->size);
    const double costs[] = {fmin(direct, fft), direct, fft};
    outline->cost += 10 + 2 * costs[(int)vp_get_number(filter, "method")];
    return VP_OK;
}

static void drop_factors(vp_convolver *convolver)
{
    for (vp_taps *stage = convolver->stages; stage < convolver->stages + 3; stage++) {
        if (stage->values != convolver->kernel.values) free(stage->values);
        stage->values = NULL;
    }
    convolver->stage_count = 0;
}

void vp_convolver_finish(vp_filter *filter)
{
    vp_convolver *convolver = vp_filter_state(filter);
    vp_spectra_free(convolver);
    drop_factors(convolver);
    free(convolver->kernel.values);
    convolver->kernel.values = NULL;
}

void vp_convolver_clear(vp_filter *filter)
{
    vp_convolver *convolver = vp_filter_state(filter);
    vp_convolver_finish(filter);
    if (convolver->is_open) pthread_mutex_destroy(&convolver->lock);
}

static vp_status read_kernel(vp_job *job, vp_taps *kernel)
{
    vp_view view;
    vp_status status = vp_job_input(job, VP_KERNEL_INPUT, VP_F64, &view);
    if (status != VP_OK) return status;
    const int64_t *size = view.region.size;
    memcpy(kernel->size, size, sizeof kernel->size);
    kernel->values = malloc((size_t)vp_taps_count(kernel) * sizeof(double));
    if (!kernel->values) return vp_fail_memory();
    for (int64_t row = 0; row < size[1] * size[2]; row++) {
        if (vp_job_cancelled(job)) return vp_fail_cancelled();
        memcpy(kernel->values + row * size[0],
               vp_view_at(&view, 0, row % size[1], row / size[1], 0),
               (size_t)size[0] * sizeof(double));
    }
    return VP_OK;
}

static double direct_cost(const vp_taps *stages, int count)
{
    double cost = STAGE_COST * (count - 1);
    for (const vp_taps *stage = stages; stage < stages + count; stage++)
        for (int64_t i = 0; i < vp_taps_count(stage); i++) cost += stage->values[i] != 0;
    return cost;
}

static vp_status study_kernel(vp_job *job, vp_convolver *convolver)
{
    const vp_filter *filter = job->filter;
    const vp_taps *kernel = &convolver->kernel;
    convolver->work = vp_filter_real_type(filter);
    vp_status status = read_kernel(job, &convolver->kernel);
    if (status == VP_OK)
        status = vp_taps_separate(job, kernel, convolver->work, convolver->stages,
                                  &convolver->stage_count);
    if (status == VP_OK && vp_job_cancelled(job)) status = vp_fail_cancelled();
    if (status != VP_OK) {
        vp_convolver_finish(job->filter);
        return status;
    }
    if (convolver->stage_count == 0 ||
        direct_cost(convolver->stages, convolver->stage_count) >= direct_cost(kernel, 1)) {
        drop_factors(convolver);
        convolver->stages[convolver->stage_count++] = *kernel;
    }
    double method = vp_get_number(filter, "method");
    convolver->by_fft = method == VP_METHOD_AUTO
                            ? vp_blocks_cost(kernel->size, filter->info.size) <
                                  direct_cost(convolver->stages, convolver->stage_count)
                            : method == VP_METHOD_FFT;
    convolver->may_contract = method == VP_METHOD_AUTO && (vp_taps_count(kernel) >= MANY_WEIGHTS ||
                                                           vp_has(filter, "iterations"));
    return VP_OK;
}

vp_status vp_convolution_study(vp_job *job, vp_convolution *task)
{
    const vp_filter *filter = job->filter;
    *task = (vp_convolution){job,
                             vp_filter_state(filter),
                             .region = job->region,
                             .channels = filter->info.components,
                             .border = filter->border,
                             .border_value = vp_get_number(filter, "border_value")};
    memcpy(task->size, filter->info.size, sizeof task->size);
    pthread_mutex_lock(&task->convolver->lock);
    vp_status status = task->convolver->stage_count ? VP_OK : study_kernel(job, task->convolver);
    pthread_mutex_unlock(&task->convolver->lock);
    return status;
}

vp_status vp_convolution_bind(vp_convolution *task)
{
    vp_job *job = task->job;
    vp_status status = VP_OK;
    if (!vp_job_is_opencl(job)) {
        status = vp_job_input(job, 0, VP_TYPE_NONE, &task->source);
        return status != VP_OK ? status : vp_job_output(job, &task->target);
    }
    if (task->convolver->work == VP_F64 && !job->device->info->has_f64)
        return vp_job_need_doubles(job);
    status = vp_job_read(job, 0, job->device, &task->source, &(vp_region){0});
    return status != VP_OK ? status : vp_job_own_output(job, job->device, &task->target);
}

vp_status vp_convolution_run(const vp_convolution *task)
{
    bool by_fft = task->convolver->by_fft;
    if (vp_job_is_opencl(task->job) && vp_sheets_suit(task)) return vp_sheets_on_device(task);
    if (vp_job_is_opencl(task->job))
        return by_fft ? vp_blocks_on_device(task) : vp_direct_on_device(task);
    return by_fft ? vp_blocks_on_host(task) : vp_direct_on_host(task);
}
