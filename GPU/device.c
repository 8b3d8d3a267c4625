/* Opening and closing a device, and its buffers. */
#include "GPU/backend.h"
#include "GPU/gpu.h"

#include "Core/geometry.h"
#include "Core/text.h"

#include <stdlib.h>

/* This little travels in about the time that one queue takes to hand over to another. */
enum { SMALL_UPLOAD_BYTES = 256 << 10 };

static vp_status obtain(void *owner, size_t bytes, void **memory)
{
    vp_gpu *gpu = owner;
    uint64_t most = gpu->base.info->max_buffer_bytes;
    if (bytes > most)
        return vp_fail(
            VP_ERR_MEMORY, "a buffer of %s is needed, but %s allows at most %s; use device=cpu",
            vp_bytes_text((double)bytes).text, gpu->model->label, vp_bytes_text((double)most).text);
    vp_gpu_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer) return vp_fail_memory();
    cl_int code = CL_SUCCESS;
    buffer->bytes = bytes;
    buffer->memory = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code == CL_SUCCESS)
        *memory = buffer;
    else
        free(buffer);
    return vp_gpu_check(gpu, "clCreateBuffer", code);
}

static void discard(void *owner, vp_buffer buffer)
{
    vp_gpu_buffer *own = buffer.memory;
    /* The driver would hold the memory until then anyway, and the next buffer may need it. */
    vp_queue_await_buffer(owner, own);
    clReleaseMemObject(own->memory);
    free(own);
}

static vp_status run(vp_device *device, const vp_task *task)
{
    vp_gpu *gpu = (vp_gpu *)device;
    pthread_mutex_lock(&gpu->queues[VP_COMPUTE].lock);
    vp_status status = vp_queue_check(gpu);
    if (status == VP_OK) status = vp_gpu_run(gpu, task);
    pthread_mutex_unlock(&gpu->queues[VP_COMPUTE].lock);
    return status;
}

static vp_status finish(vp_device *device)
{
    return vp_queue_drain((vp_gpu *)device, VP_COMPUTE);
}

static vp_status move(vp_device *device, vp_way way, const vp_view *to, const vp_view *from,
                      const vp_region *region)
{
    vp_gpu *gpu = (vp_gpu *)device;
    const bool is_small = vp_region_pixels(region) * to->stride_bytes[0] <= SMALL_UPLOAD_BYTES;
    const bool joins_kernels =
        way == VP_UPLOAD && is_small && vp_queue_lock_if_idle(gpu, VP_COMPUTE);
    const vp_queue_kind kind = joins_kernels || way == VP_WITHIN_DEVICE ? VP_COMPUTE
                               : way == VP_UPLOAD                       ? VP_UP
                                                                        : VP_DOWN;
    vp_queue *queue = &gpu->queues[kind];
    if (!joins_kernels) pthread_mutex_lock(&queue->lock);
    /* The threads that copy would otherwise fall asleep while each chunk travels. */
    vp_threads_expect_work(device->context->thread_pool, 1);
    vp_status status = way == VP_UPLOAD     ? vp_gpu_upload(gpu, kind, to, from, region)
                       : way == VP_DOWNLOAD ? vp_gpu_download(gpu, to, from, region)
                                            : vp_gpu_copy(gpu, to, from, region);
    vp_threads_expect_work(device->context->thread_pool, -1);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

static void close_device(vp_device *device)
{
    vp_gpu *gpu = (vp_gpu *)device;
    for (int kind = 0; kind < VP_QUEUES; kind++) vp_queue_drain(gpu, (vp_queue_kind)kind);
    vp_gpu_free_stages(gpu);
    vp_gpu_free_tables(gpu);
    vp_gpu_free_fft_plans(gpu);
    vp_gpu_free_programs(gpu);
    vp_pool_destroy(&device->pool);
    for (vp_queue *queue = gpu->queues; queue < gpu->queues + VP_QUEUES; queue++) {
        if (queue->handle) clFinish(queue->handle);
        if (queue->plain) clReleaseCommandQueue(queue->plain);
        if (queue->timed) clReleaseCommandQueue(queue->timed);
        pthread_mutex_destroy(&queue->lock);
    }
    if (gpu->context) clReleaseContext(gpu->context);
    pthread_mutex_destroy(&gpu->order);
    pthread_cond_destroy(&gpu->unclaimed.condition);
    free(gpu);
}

static vp_status open_device(vp_context *context, const vp_survey *survey, size_t index,
                             vp_device **device)
{
    static const vp_device_ops ops = {run, finish, move, close_device};
    static const vp_allocator allocator = {obtain, discard};
    vp_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return vp_fail_memory();
    const vp_gpu_model *model = gpu->model = &((const vp_gpu_survey *)survey)->models[index];
    gpu->base.ops = &ops;
    gpu->base.context = context;
    gpu->base.info = &survey->devices[index];
    vp_pool_init(&gpu->base.pool, &allocator, gpu, model->label, &context->counters.devices,
                 (size_t)gpu->base.info->memory_bytes);
    pthread_mutex_init(&gpu->order, NULL);
    pthread_cond_init(&gpu->unclaimed.condition, NULL);
    for (int kind = 0; kind < VP_QUEUES; kind++) pthread_mutex_init(&gpu->queues[kind].lock, NULL);

    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)model->platform, 0};
    cl_int code = CL_SUCCESS;
    gpu->context = clCreateContext(properties, 1, &model->id, NULL, NULL, &code);
    vp_status status = vp_gpu_check(gpu, "clCreateContext", code);
    for (int kind = 0; kind < VP_QUEUES && status == VP_OK; kind++) {
        vp_queue *queue = &gpu->queues[kind];
        queue->handle = queue->plain = clCreateCommandQueue(gpu->context, model->id, 0, &code);
        /* The host times downloads itself. */
        if (code == CL_SUCCESS && kind != VP_DOWN)
            queue->timed =
                clCreateCommandQueue(gpu->context, model->id, CL_QUEUE_PROFILING_ENABLE, &code);
        status = vp_gpu_check(gpu, "clCreateCommandQueue", code);
    }
    if (status == VP_OK) status = vp_gpu_read_limits(gpu);
    if (status == VP_OK)
        *device = &gpu->base;
    else
        close_device(&gpu->base);
    return status;
}

const vp_backend vp_opencl_backend = {vp_gpu_survey_new, vp_gpu_survey_free, open_device};
