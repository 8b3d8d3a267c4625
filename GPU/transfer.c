/* Transfers, through a ring of pinned buffers: the threads fill or empty one while the device
 * moves another. That is several times faster than handing the driver pageable memory, costs far
 * less than pinning a whole image, and takes any strides. */
#include "GPU/gpu.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/geometry.h"

#include <string.h>

enum { CELLS_BYTES = 2 << 20 };
enum { STAGE_BYTES = 16 << 20, LEAST_STAGE_BYTES = 256 << 10, LEAST_CHUNK_BYTES = 4 << 20 };
enum { PIECE_BYTES = 128 << 10, WORKER_BYTES = 384 << 10, MOST_TILE_WORKERS = 8 };

static int64_t stage_bytes(const vp_gpu *gpu)
{
    return vp_least(STAGE_BYTES, (int64_t)(gpu->base.info->max_buffer_bytes / 8));
}

static vp_status pin(vp_gpu *gpu, vp_queue_kind kind, vp_pinned *pinned, size_t bytes)
{
    cl_int code = CL_SUCCESS;
    if (!pinned->buffer)
        pinned->buffer = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                        bytes, NULL, &code);
    if (code != CL_SUCCESS) return vp_gpu_check(gpu, "clCreateBuffer", code);
    pinned->mapped = clEnqueueMapBuffer(gpu->queues[kind].handle, pinned->buffer, CL_TRUE,
                                        CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code);
    return vp_gpu_check(gpu, "clEnqueueMapBuffer", code);
}

static void unpin(vp_gpu *gpu, vp_queue_kind kind, const vp_pinned *pinned)
{
    if (pinned->mapped)
        clEnqueueUnmapMemObject(gpu->queues[kind].handle, pinned->buffer, pinned->mapped, 0, NULL,
                                NULL);
    if (pinned->buffer) clReleaseMemObject(pinned->buffer);
}

/* Pinning takes half a millisecond for each MiB, so a stage is small until more is to be moved. */
static vp_status prepare_stage(vp_gpu *gpu, vp_queue_kind kind, vp_pinned *stage, int64_t to_move)
{
    int64_t bytes = LEAST_STAGE_BYTES;
    while (bytes < to_move && bytes < STAGE_BYTES) bytes *= 4;
    bytes = vp_least(bytes, stage_bytes(gpu));
    vp_status status = stage->mapped ? vp_queue_await(gpu, kind, stage->busy) : VP_OK;
    if (status != VP_OK) return status;
    if (stage->bytes < (size_t)bytes) {
        unpin(gpu, kind, stage);
        *stage = (vp_pinned){.bytes = (size_t)bytes};
    }
    return stage->mapped ? VP_OK : pin(gpu, kind, stage, stage->bytes);
}

vp_status vp_gpu_prepare_slots(vp_gpu *gpu)
{
    return gpu->slots.mapped
               ? VP_OK
               : pin(gpu, VP_COMPUTE, &gpu->slots, (size_t)VP_MOST_PENDING * VP_SLOT_BYTES);
}

void vp_gpu_free_stages(vp_gpu *gpu)
{
    for (vp_queue_kind kind = VP_COMPUTE; kind < VP_QUEUES; kind++)
        for (int i = 0; i < VP_RING_BUFFERS; i++) unpin(gpu, kind, &gpu->rings[kind].stages[i]);
    unpin(gpu, VP_COMPUTE, &gpu->slots);
    unpin(gpu, VP_COMPUTE, &gpu->cells);
}

vp_status vp_gpu_read(vp_gpu *gpu, void *to, vp_gpu_buffer *from, size_t bytes)
{
    const size_t most = (size_t)vp_least(CELLS_BYTES, stage_bytes(gpu));
    vp_status status = gpu->cells.mapped ? VP_OK : pin(gpu, VP_COMPUTE, &gpu->cells, most);
    for (size_t done = 0; done < bytes && status == VP_OK; done += most) {
        const size_t part = bytes - done < most ? bytes - done : most;
        vp_command command = {VP_COMPUTE, {from}};
        vp_command_begin(gpu, &command);
        cl_int code = clEnqueueReadBuffer(command.queue, from->memory, CL_FALSE, done, part,
                                          gpu->cells.mapped, VP_EVENTS(command));
        status = vp_command_end(gpu, &command, "clEnqueueReadBuffer", code);
        vp_status waited = vp_queue_await(gpu, VP_COMPUTE, command.ticket);
        if (waited != VP_OK) status = waited;
        if (status == VP_OK) memcpy((char *)to + done, gpu->cells.mapped, part);
    }
    return status;
}

typedef struct host_copy {
    const vp_view *to, *from;
    const vp_region *region;
    const vp_rows *streams; /* NULL for a plain copy */
    int64_t shape[4];
} host_copy;

static vp_status copy_piece(void *user, size_t item, int worker)
{
    (void)worker;
    const host_copy *copy = user;
    vp_region piece = vp_region_tile(copy->region, copy->shape, item);
    if (copy->streams) {
        vp_view_copy_by(copy->to, copy->from, &piece, copy->streams->stream);
        vp_rows_settle();
    } else {
        vp_view_copy(copy->to, copy->from, &piece);
    }
    return VP_OK;
}

static vp_status copy_on_host(const vp_gpu *gpu, const vp_view *to, const vp_view *from,
                              const vp_region *region, vp_way way)
{
    const vp_context *context = gpu->base.context;
    int64_t bytes = vp_region_pixels(region) * to->stride_bytes[0];
    const bool is_long = bytes >= STAGE_BYTES * 3 / 4;
    /* Stores that pass the cache by are faster, but for small pieces and a long upload's chunks. */
    bool streams = bytes > PIECE_BYTES && (way == VP_DOWNLOAD || !is_long);
    host_copy copy = {to, from, region, streams ? vp_rows_for(context->simd) : NULL};
    vp_region_run_shape(region, PIECE_BYTES / to->stride_bytes[0], copy.shape);
    /* Waking a thread for less would take longer than its share of the copy. */
    int64_t workers = vp_divide_up(bytes, WORKER_BYTES);
    /* A tile's copy runs beside those of others, and beside the launches. If it took all cores,
     * they would wait for one. */
    if (!is_long) workers = vp_least(workers, MOST_TILE_WORKERS);
    return vp_threads_run(context->thread_pool, (int)vp_least(workers, context->threads),
                          vp_region_tile_count(region, copy.shape), copy_piece, &copy);
}

/* Where a region of one time point, or a run, lies in a buffer: in OpenCL's terms. */
typedef struct place {
    vp_gpu_buffer *buffer;
    bool is_run;
    size_t first, bytes;                  /* of a run */
    size_t corner[3], box[3], row, slice; /* otherwise */
} place;

static place place_in(const vp_view *view, const vp_region *region)
{
    const int64_t *origin = view->region.index, *index = region->index, *size = region->size;
    const ptrdiff_t *stride = view->stride_bytes;
    return (place){view->data,
                   vp_region_is_run(region, &view->region),
                   (size_t)(vp_region_offset(&view->region, index) * stride[0]),
                   (size_t)(vp_region_pixels(region) * stride[0]),
                   {(size_t)((index[0] - origin[0]) * stride[0]), (size_t)(index[1] - origin[1]),
                    (size_t)(index[2] - origin[2] + (index[3] - origin[3]) * view->region.size[2])},
                   {(size_t)(size[0] * stride[0]), (size_t)size[1], (size_t)size[2]},
                   (size_t)stride[1],
                   (size_t)stride[2]};
}

/* Starts moving a chunk, which lies packed in the stage, to or from its place in a buffer. */
static vp_status start(vp_gpu *gpu, vp_queue_kind kind, vp_pinned *stage, place at,
                       _Atomic int64_t *nanoseconds)
{
    static const size_t zero[3] = {0};
    vp_command command = {kind, {at.buffer}, {.nanoseconds = nanoseconds, .and_waited = true}};
    cl_mem memory = at.buffer->memory;
    cl_int code;
    vp_command_begin(gpu, &command);
    const bool is_upload = kind != VP_DOWN;
    if (at.is_run && is_upload)
        code = clEnqueueWriteBuffer(command.queue, memory, CL_FALSE, at.first, at.bytes,
                                    stage->mapped, VP_EVENTS(command));
    else if (at.is_run)
        code = clEnqueueReadBuffer(command.queue, memory, CL_FALSE, at.first, at.bytes,
                                   stage->mapped, VP_EVENTS(command));
    else if (is_upload)
        code = clEnqueueWriteBufferRect(command.queue, memory, CL_FALSE, at.corner, zero, at.box,
                                        at.row, at.slice, 0, 0, stage->mapped, VP_EVENTS(command));
    else
        code = clEnqueueReadBufferRect(command.queue, memory, CL_FALSE, at.corner, zero, at.box,
                                       at.row, at.slice, 0, 0, stage->mapped, VP_EVENTS(command));
    vp_status status = vp_command_end(gpu, &command, is_upload ? "an upload" : "a download", code);
    stage->busy = command.ticket;
    return status;
}

/* The first chunk's copy and the last one's journey overlap with nothing. But the threads copy
 * short chunks more slowly. */
static int64_t chunk_bytes(const vp_gpu *gpu, const vp_view *remote, const vp_region *region)
{
    const int64_t bytes = vp_region_pixels(region) * remote->stride_bytes[0];
    return vp_least(vp_least(bytes, stage_bytes(gpu)), vp_most(LEAST_CHUNK_BYTES, bytes / 4));
}

static size_t plan_chunks(const vp_gpu *gpu, const vp_view *remote, const vp_region *region,
                          int64_t shape[4])
{
    vp_region_run_shape(region, chunk_bytes(gpu, remote, region) / remote->stride_bytes[0], shape);
    /* OpenCL's boxes have three dimensions. */
    if (!vp_region_is_run(region, &remote->region)) shape[3] = 1;
    return vp_region_tile_count(region, shape);
}

vp_status vp_gpu_upload(vp_gpu *gpu, vp_queue_kind kind, const vp_view *to, const vp_view *from,
                        const vp_region *region)
{
    vp_ring *ring = &gpu->rings[kind];
    _Atomic int64_t *spent = &gpu->base.context->counters.transfer_ns;
    int64_t shape[4];
    size_t count = plan_chunks(gpu, to, region, shape);
    vp_status status = VP_OK;
    int64_t began = vp_nanoseconds();
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        vp_pinned *stage = &ring->stages[ring->turn++ % VP_RING_BUFFERS];
        vp_region chunk = vp_region_tile(region, shape, i);
        status = prepare_stage(gpu, kind, stage, chunk_bytes(gpu, to, region));
        vp_view staged = vp_view_packed(stage->mapped, &chunk, to->type, to->components);
        if (status == VP_OK) status = copy_on_host(gpu, &staged, from, &chunk, VP_UPLOAD);
        /* The last chunk travels while the kernel is being launched, and the device times it. */
        bool last = i + 1 == count;
        if (last) *spent += vp_nanoseconds() - began;
        if (status == VP_OK)
            status = start(gpu, kind, stage, place_in(to, &chunk), last ? spent : NULL);
    }
    return status;
}

vp_status vp_gpu_download(vp_gpu *gpu, const vp_view *to, const vp_view *from,
                          const vp_region *region)
{
    vp_pinned *stages = gpu->rings[VP_DOWN].stages;
    int64_t shape[4];
    size_t count = plan_chunks(gpu, from, region, shape), started = 0;
    vp_status status = VP_OK;
    for (size_t i = 0; i < count && i < VP_RING_BUFFERS && status == VP_OK; i++)
        status = prepare_stage(gpu, VP_DOWN, &stages[i], chunk_bytes(gpu, from, region));
    if (status == VP_OK) status = vp_queue_await_buffer(gpu, from->data);
    int64_t began = vp_nanoseconds();
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        for (; started < count && started < i + VP_RING_BUFFERS && status == VP_OK; started++) {
            vp_region chunk = vp_region_tile(region, shape, started);
            status = start(gpu, VP_DOWN, &stages[started % VP_RING_BUFFERS], place_in(from, &chunk),
                           NULL);
        }
        vp_pinned *stage = &stages[i % VP_RING_BUFFERS];
        vp_region chunk = vp_region_tile(region, shape, i);
        vp_view staged = vp_view_packed(stage->mapped, &chunk, to->type, to->components);
        if (status == VP_OK) status = vp_queue_await(gpu, VP_DOWN, stage->busy);
        if (status == VP_OK) status = copy_on_host(gpu, to, &staged, &chunk, VP_DOWNLOAD);
    }
    gpu->base.context->counters.transfer_ns += vp_nanoseconds() - began;
    return status;
}

static vp_status copy_between(vp_gpu *gpu, place to, place from)
{
    vp_command command = {VP_COMPUTE, {to.buffer, from.buffer}};
    vp_command_begin(gpu, &command);
    cl_int code =
        to.is_run && from.is_run
            ? clEnqueueCopyBuffer(command.queue, from.buffer->memory, to.buffer->memory, from.first,
                                  to.first, to.bytes, VP_EVENTS(command))
            : clEnqueueCopyBufferRect(command.queue, from.buffer->memory, to.buffer->memory,
                                      from.corner, to.corner, to.box, from.row, from.slice, to.row,
                                      to.slice, VP_EVENTS(command));
    return vp_command_end(gpu, &command, "a copy on the device", code);
}

vp_status vp_gpu_copy(vp_gpu *gpu, const vp_view *to, const vp_view *from, const vp_region *region)
{
    vp_status status = VP_OK;
    vp_region part = *region;
    part.size[3] = 1;
    for (int64_t t = 0; t < region->size[3] && status == VP_OK; t++, part.index[3]++)
        status = copy_between(gpu, place_in(to, &part), place_in(from, &part));
    return status;
}
