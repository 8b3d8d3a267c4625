/* Opening and closing a device, its buffers, and the outcome of its commands. */
#include "GPU/backend.h"
#include "GPU/gpu.h"

#include "Core/text.h"

#include <stdlib.h>

static vp_status obtain(void *owner, size_t bytes, void **memory)
{
    vp_gpu *gpu = owner;
    uint64_t most = gpu->base.info->max_buffer_bytes;
    if (bytes > most)
        return vp_fail(
            VP_ERR_MEMORY, "a buffer of %s is needed, but %s allows at most %s; use device=cpu",
            vp_bytes_text((double)bytes).text, gpu->model->label, vp_bytes_text((double)most).text);
    cl_int code = CL_SUCCESS;
    *memory = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    return vp_gpu_check(gpu, "clCreateBuffer", code);
}

static void discard(void *owner, vp_buffer buffer)
{
    (void)owner;
    clReleaseMemObject(buffer.memory);
}

static vp_status check_lost(const vp_gpu *gpu)
{
    return vp_gpu_check(gpu, "a queued command", gpu->failure);
}

vp_status vp_gpu_await(vp_gpu *gpu, vp_pending *pending)
{
    cl_event event = pending->event;
    if (!event) return check_lost(gpu);
    cl_int waited = clWaitForEvents(1, &event), outcome = CL_COMPLETE;
    cl_int asked =
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome, &outcome, NULL);
    cl_int code = outcome < 0 ? outcome : waited != CL_SUCCESS ? waited : asked;
    if (code != CL_SUCCESS && gpu->failure == CL_SUCCESS) {
        gpu->failure = code;
        atomic_store(&gpu->base.lost, true);
    }
    cl_ulong from = 0, to = 0;
    if (pending->nanoseconds &&
        clGetEventProfilingInfo(event, pending->from, sizeof from, &from, NULL) == CL_SUCCESS &&
        clGetEventProfilingInfo(event, pending->to, sizeof to, &to, NULL) == CL_SUCCESS)
        *pending->nanoseconds += (int64_t)(to - from);
    clReleaseEvent(event);
    free(pending->memory);
    *pending = (vp_pending){0};
    return check_lost(gpu);
}

vp_status vp_gpu_drain(vp_gpu *gpu)
{
    for (int i = 0; i < VP_STAGES; i++) vp_gpu_await(gpu, &gpu->stages[i].busy);
    for (int i = 0; i < gpu->pending_count; i++) vp_gpu_await(gpu, &gpu->pending[i]);
    gpu->pending_count = 0;
    return check_lost(gpu);
}

vp_status vp_gpu_watch(vp_gpu *gpu, vp_pending pending)
{
    gpu->pending[gpu->pending_count++] = pending;
    if (gpu->pending_count == VP_MOST_PENDING) return vp_gpu_drain(gpu);
    return vp_gpu_check(gpu, "clFlush", clFlush(gpu->queue));
}

static vp_gpu *lock(vp_device *device)
{
    vp_gpu *gpu = (vp_gpu *)device;
    pthread_mutex_lock(&gpu->lock);
    return gpu;
}

static vp_status unlock(vp_gpu *gpu, vp_status status)
{
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

static vp_status run(vp_device *device, const vp_task *task)
{
    vp_gpu *gpu = lock(device);
    return unlock(gpu, gpu->failure ? check_lost(gpu) : vp_gpu_run(gpu, task));
}

static vp_status finish(vp_device *device)
{
    vp_gpu *gpu = lock(device);
    return unlock(gpu, vp_gpu_drain(gpu));
}

static vp_status upload(vp_device *device, const vp_view *to, const vp_view *from,
                        const vp_region *region)
{
    vp_gpu *gpu = lock(device);
    return unlock(gpu, vp_gpu_upload(gpu, to, from, region));
}

static vp_status download(vp_device *device, const vp_view *to, const vp_view *from,
                          const vp_region *region)
{
    vp_gpu *gpu = lock(device);
    return unlock(gpu, vp_gpu_download(gpu, to, from, region));
}

static void close_device(vp_device *device)
{
    vp_gpu *gpu = (vp_gpu *)device;
    vp_gpu_drain(gpu);
    vp_gpu_free_stages(gpu);
    if (gpu->queue) clFinish(gpu->queue);
    vp_gpu_free_programs(gpu);
    vp_pool_destroy(&device->pool);
    if (gpu->queue) clReleaseCommandQueue(gpu->queue);
    if (gpu->context) clReleaseContext(gpu->context);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}

static vp_status read_limits(vp_gpu *gpu)
{
    cl_device_id id = gpu->model->id;
    size_t items[16] = {0};
    cl_int code = clGetDeviceInfo(id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof gpu->local_bytes,
                                  &gpu->local_bytes, NULL);
    if (code == CL_SUCCESS)
        code = clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items, NULL);
    for (int i = 0; i < 3; i++) gpu->most_items[i] = items[i];
    return vp_gpu_check(gpu, "clGetDeviceInfo", code);
}

static vp_status open_device(vp_context *context, const vp_survey *survey, size_t index,
                             vp_device **device)
{
    static const vp_device_ops ops = {run, finish, upload, download, close_device};
    static const vp_allocator allocator = {obtain, discard};
    vp_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return vp_fail_memory();
    const vp_gpu_model *model = gpu->model = &((const vp_gpu_survey *)survey)->models[index];
    gpu->base.ops = &ops;
    gpu->base.context = context;
    gpu->base.info = &survey->devices[index];
    vp_pool_init(&gpu->base.pool, &allocator, gpu, model->label, &context->counters.devices,
                 (size_t)gpu->base.info->memory_bytes);
    pthread_mutex_init(&gpu->lock, NULL);

    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)model->platform, 0};
    cl_int code = CL_SUCCESS;
    gpu->context = clCreateContext(properties, 1, &model->id, NULL, NULL, &code);
    vp_status status = vp_gpu_check(gpu, "clCreateContext", code);
    if (status == VP_OK) {
        gpu->queue =
            clCreateCommandQueue(gpu->context, model->id, CL_QUEUE_PROFILING_ENABLE, &code);
        status = vp_gpu_check(gpu, "clCreateCommandQueue", code);
    }
    if (status == VP_OK) status = read_limits(gpu);
    if (status == VP_OK)
        *device = &gpu->base;
    else
        close_device(&gpu->base);
    return status;
}

const vp_backend vp_opencl_backend = {vp_gpu_survey_new, vp_gpu_survey_free, open_device};
