/* Transfers, through a ring of pinned buffers: the threads fill or empty one while the device
 * moves another. That is several times faster than handing the driver pageable memory, costs far
 * less than pinning a whole image, and takes any strides. */
#include "GPU/gpu.h"

#include "Core/geometry.h"

enum { STAGE_BYTES = 16 << 20, PIECE_BYTES = 256 << 10 };

static vp_status prepare_stage(vp_gpu *gpu, vp_stage *stage)
{
    if (stage->mapped) return vp_gpu_await(gpu, &stage->busy);
    cl_int code = CL_SUCCESS;
    if (!stage->buffer)
        stage->buffer = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                       STAGE_BYTES, NULL, &code);
    if (code != CL_SUCCESS) return vp_gpu_check(gpu, "clCreateBuffer", code);
    stage->mapped =
        clEnqueueMapBuffer(gpu->queue, stage->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           STAGE_BYTES, 0, NULL, NULL, &code);
    return vp_gpu_check(gpu, "clEnqueueMapBuffer", code);
}

void vp_gpu_free_stages(vp_gpu *gpu)
{
    for (vp_stage *stage = gpu->stages; stage < gpu->stages + VP_STAGES; stage++) {
        if (stage->mapped)
            clEnqueueUnmapMemObject(gpu->queue, stage->buffer, stage->mapped, 0, NULL, NULL);
        if (stage->buffer) clReleaseMemObject(stage->buffer);
    }
}

typedef struct host_copy {
    const vp_view *to, *from;
    const vp_region *region;
    int64_t shape[4];
} host_copy;

static vp_status copy_piece(void *user, size_t item, int worker)
{
    (void)worker;
    const host_copy *copy = user;
    vp_region piece = vp_region_tile(copy->region, copy->shape, item);
    vp_view_copy(copy->to, copy->from, &piece);
    return VP_OK;
}

static vp_status copy_on_host(const vp_gpu *gpu, const vp_view *to, const vp_view *from,
                              const vp_region *region)
{
    const vp_context *context = gpu->base.context;
    host_copy copy = {to, from, region};
    vp_region_run_shape(region, PIECE_BYTES / to->stride_bytes[0], copy.shape);
    return vp_threads_run(context->thread_pool, context->threads,
                          vp_region_tile_count(region, copy.shape), copy_piece, &copy);
}

/* Starts moving `chunk`, which lies packed in the stage, to or from its place in a buffer. */
static vp_status start(vp_gpu *gpu, vp_stage *stage, const vp_view *remote, const vp_region *chunk,
                       bool up)
{
    const ptrdiff_t *stride = remote->stride_bytes;
    size_t offset[4];
    for (int axis = 0; axis < 4; axis++)
        offset[axis] = (size_t)(chunk->index[axis] - remote->region.index[axis]);
    offset[0] *= (size_t)stride[0];
    offset[2] += offset[3] * (size_t)remote->region.size[2];
    cl_int code;
    if (vp_region_is_run(chunk, &remote->region)) {
        size_t first = offset[0] + offset[1] * (size_t)stride[1] + offset[2] * (size_t)stride[2];
        size_t bytes = (size_t)(vp_region_pixels(chunk) * stride[0]);
        code = up ? clEnqueueWriteBuffer(gpu->queue, remote->data, CL_FALSE, first, bytes,
                                         stage->mapped, 0, NULL, &stage->busy.event)
                  : clEnqueueReadBuffer(gpu->queue, remote->data, CL_FALSE, first, bytes,
                                        stage->mapped, 0, NULL, &stage->busy.event);
    } else {
        const size_t corner[3] = {0}, row = (size_t)stride[1], slice = (size_t)stride[2];
        const size_t box[3] = {(size_t)(chunk->size[0] * stride[0]), (size_t)chunk->size[1],
                               (size_t)chunk->size[2]};
        code = up ? clEnqueueWriteBufferRect(gpu->queue, remote->data, CL_FALSE, offset, corner,
                                             box, row, slice, 0, 0, stage->mapped, 0, NULL,
                                             &stage->busy.event)
                  : clEnqueueReadBufferRect(gpu->queue, remote->data, CL_FALSE, offset, corner, box,
                                            row, slice, 0, 0, stage->mapped, 0, NULL,
                                            &stage->busy.event);
    }
    if (code != CL_SUCCESS) stage->busy = (vp_pending){0};
    if (code == CL_SUCCESS) code = clFlush(gpu->queue);
    return vp_gpu_check(gpu, up ? "an upload" : "a download", code);
}

static size_t plan_chunks(const vp_view *remote, const vp_region *region, int64_t shape[4])
{
    vp_region_run_shape(region, STAGE_BYTES / remote->stride_bytes[0], shape);
    /* OpenCL's boxes have three dimensions. */
    if (!vp_region_is_run(region, &remote->region)) shape[3] = 1;
    return vp_region_tile_count(region, shape);
}

vp_status vp_gpu_upload(vp_gpu *gpu, const vp_view *to, const vp_view *from,
                        const vp_region *region)
{
    _Atomic int64_t *spent = &gpu->base.context->counters.transfer_ns;
    int64_t shape[4];
    size_t count = plan_chunks(to, region, shape);
    vp_status status = vp_gpu_drain(gpu);
    int64_t began = vp_nanoseconds();
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        vp_stage *stage = &gpu->stages[i % VP_STAGES];
        vp_region chunk = vp_region_tile(region, shape, i);
        status = prepare_stage(gpu, stage);
        vp_view staged = vp_view_packed(stage->mapped, &chunk, to->type, to->components);
        if (status == VP_OK) status = copy_on_host(gpu, &staged, from, &chunk);
        /* The last chunk travels while the kernel is being launched, and the device times it. */
        if (status == VP_OK && i + 1 == count) {
            *spent += vp_nanoseconds() - began;
            stage->busy =
                (vp_pending){NULL, spent, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_END};
        }
        if (status == VP_OK) status = start(gpu, stage, to, &chunk, true);
    }
    return status;
}

/* The first chunks are queued behind the kernels at once. The device says how long they waited. */
vp_status vp_gpu_download(vp_gpu *gpu, const vp_view *to, const vp_view *from,
                          const vp_region *region)
{
    int64_t shape[4];
    size_t count = plan_chunks(from, region, shape), started = 0;
    vp_status status = VP_OK;
    /* What these wait for is an upload, or the kernels ahead of a stage's mapping. */
    for (size_t i = 0; i < count && i < VP_STAGES && status == VP_OK; i++)
        status = prepare_stage(gpu, &gpu->stages[i]);
    _Atomic int64_t waited = 0;
    int64_t began = vp_nanoseconds();
    if (status == VP_OK)
        gpu->stages[0].busy =
            (vp_pending){NULL, &waited, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START};
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        for (; started < count && started < i + VP_STAGES && status == VP_OK; started++) {
            vp_region chunk = vp_region_tile(region, shape, started);
            status = start(gpu, &gpu->stages[started % VP_STAGES], from, &chunk, false);
        }
        vp_stage *stage = &gpu->stages[i % VP_STAGES];
        vp_region chunk = vp_region_tile(region, shape, i);
        vp_view staged = vp_view_packed(stage->mapped, &chunk, to->type, to->components);
        if (status == VP_OK) status = vp_gpu_await(gpu, &stage->busy);
        if (status == VP_OK) status = copy_on_host(gpu, to, &staged, &chunk);
    }
    /* The pixels are good only if every command before them succeeded. */
    vp_status drained = vp_gpu_drain(gpu);
    gpu->base.context->counters.transfer_ns += vp_nanoseconds() - began - waited;
    return drained != VP_OK ? drained : status;
}
