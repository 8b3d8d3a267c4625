/* A job's scratch memory, and the loan of its raw handles. */
#include "GPU/Raw/raw.h"

#include "Core/checked.h"

#include <stdlib.h>
#include <string.h>

vp_status vp_job_gpu(vp_job *job, vp_gpu **gpu)
{
    if (!vp_job_is_opencl(job)) {
        vp_fail_needs_opencl();
        return VP_ERR_UNSUPPORTED;
    }
    *gpu = (vp_gpu *)job->device;
    if (job->joins) return vp_fail_not_point();
    if (vp_job_cancelled(job)) return vp_fail_cancelled();
    job->filter->tiles += !job->launched;
    job->launched = true;
    return vp_queue_check(*gpu);
}

vp_status vp_job_pace(vp_job *job)
{
    vp_gpu *gpu = NULL;
    vp_status status = vp_job_gpu(job, &gpu);
    if (status != VP_OK) return status;
    vp_lock(&gpu->order);
    const vp_ticket latest = gpu->queues[VP_COMPUTE].issued;
    pthread_mutex_unlock(&gpu->order);
    return latest > 0 ? vp_queue_await(gpu, VP_COMPUTE, latest - 1) : VP_OK;
}

vp_status vp_scratch_new(vp_job *job, size_t bytes, vp_scratch **scratch)
{
    vp_gpu *gpu = NULL;
    vp_status status = vp_job_gpu(job, &gpu);
    if (status != VP_OK) return status;
    if (!scratch || bytes > INT64_MAX / 2)
        return vp_fail(VP_ERR_ARGUMENT,
                       "scratch memory needs a place for its handle, and a real size");
    /* Rounded up, so that one pooled buffer serves all small ones. */
    vp_region all = {{0}, {vp_round_up(vp_most(1, (int64_t)bytes), 256), 1, 1, 1}};
    vp_view view = {0};
    status = vp_job_temporary(job, job->device, &all, VP_U8, 1, &view);
    *scratch = vp_view_scratch(&view);
    return status;
}

/* The caller holds the queue's lock. A little goes through pinned memory, as drivers are slow to
 * start on any other. */
static vp_status start_move(vp_gpu *gpu, vp_command *command, size_t offset, size_t bytes, void *to,
                            const void *from)
{
    bool is_small = bytes <= VP_SLOT_BYTES;
    vp_status status = is_small ? vp_gpu_prepare_slots(gpu) : VP_OK;
    if (status != VP_OK) return status;
    if (from && !is_small && !(command->pending.memory = malloc(bytes))) return vp_fail_memory();
    vp_command_begin(gpu, command);
    void *host = from ? command->pending.memory : to;
    if (is_small) {
        host = (char *)gpu->slots.mapped + command->ticket % VP_MOST_PENDING * VP_SLOT_BYTES;
        command->pending = (vp_pending){.to = to, .from = host, .bytes = bytes};
    }
    if (from) memcpy(host, from, bytes);
    cl_mem memory = command->buffers[0]->memory;
    cl_int code = from ? clEnqueueWriteBuffer(command->queue, memory, CL_FALSE, offset, bytes, host,
                                              VP_EVENTS(*command))
                       : clEnqueueReadBuffer(command->queue, memory, CL_FALSE, offset, bytes, host,
                                             VP_EVENTS(*command));
    return vp_command_end(gpu, command, "moving scratch memory", code);
}

static vp_status move(vp_job *job, vp_scratch *scratch, size_t offset, size_t bytes, void *to,
                      const void *from)
{
    vp_gpu_buffer *buffer = (vp_gpu_buffer *)scratch;
    vp_gpu *gpu = NULL;
    vp_status status = vp_job_gpu(job, &gpu);
    if (status != VP_OK || bytes == 0) return status;
    if (!buffer || (!to && !from)) return vp_fail_null();
    if (offset > buffer->bytes || bytes > buffer->bytes - offset)
        return vp_fail(VP_ERR_ARGUMENT, "%zu bytes from %zu on are beyond the scratch memory",
                       bytes, offset);
    vp_command command = {VP_COMPUTE, {buffer}};
    pthread_mutex_lock(&gpu->queues[VP_COMPUTE].lock);
    status = start_move(gpu, &command, offset, bytes, to, from);
    pthread_mutex_unlock(&gpu->queues[VP_COMPUTE].lock);
    if (from) return status;
    gpu->base.context->counters.reduction_bytes += (int64_t)bytes;
    vp_status waited = vp_queue_await(gpu, VP_COMPUTE, command.ticket);
    return waited != VP_OK ? waited : status;
}

vp_status vp_scratch_write(vp_job *job, vp_scratch *to, size_t offset, const void *from,
                           size_t bytes)
{
    return move(job, to, offset, bytes, NULL, from);
}

vp_status vp_scratch_read(vp_job *job, void *to, vp_scratch *from, size_t offset, size_t bytes)
{
    return move(job, from, offset, bytes, to, NULL);
}

/* Makes the compute queue wait for the buffers' other commands, and later ones wait for it. */
static vp_status fence(vp_gpu *gpu, vp_command command)
{
    vp_command_begin(gpu, &command);
    cl_int code = clEnqueueBarrierWithWaitList(command.queue, VP_EVENTS(command));
    /* With a wait list, a barrier's event does not stand for the queue's earlier commands. */
    if (code == CL_SUCCESS && command.wait_count > 0) {
        clReleaseEvent(command.pending.event);
        code = clEnqueueMarkerWithWaitList(command.queue, 0, NULL, &command.pending.event);
    }
    return vp_command_end(gpu, &command, "clEnqueueBarrierWithWaitList", code);
}

vp_status vp_run_opencl_callback(vp_job *job, const vp_argument *arguments,
                                 vp_opencl_callback *enqueue, void *user)
{
    vp_gpu *gpu = NULL;
    vp_status status = enqueue ? vp_job_gpu(job, &gpu) : vp_fail_null();
    if (status != VP_OK || !gpu) return status;
    vp_view views[VP_MOST_BUFFERS] = {0};
    vp_command command = {VP_COMPUTE};
    for (int i = 0; arguments && arguments[i].kind; i++) {
        vp_argument_kind kind = arguments[i].kind;
        if (i == VP_MOST_BUFFERS || !(kind == VP_ARGUMENT_INPUT || kind == VP_ARGUMENT_OUTPUT ||
                                      (kind == VP_ARGUMENT_SCRATCH && arguments[i].pointer)))
            return vp_fail(VP_ERR_ARGUMENT,
                           "a callback takes up to %d inputs, outputs and scratch memories",
                           VP_MOST_BUFFERS);
        views[i].data = (void *)arguments[i].pointer;
        if (kind != VP_ARGUMENT_SCRATCH)
            status = vp_bind_pixels(job, &arguments[i], &views[i], &(vp_region){0});
        if (status != VP_OK) return status;
        command.buffers[i] = views[i].data;
        views[i].data = command.buffers[i]->memory;
    }
    vp_queue *queue = &gpu->queues[VP_COMPUTE];
    pthread_mutex_lock(&queue->lock);
    status = fence(gpu, command);
    if (status == VP_OK) {
        status =
            enqueue(user, &(vp_opencl_handles){gpu->context, gpu->model->id, queue->handle, views});
        vp_status fenced = fence(gpu, command);
        if (status == VP_OK) status = fenced;
    }
    pthread_mutex_unlock(&queue->lock);
    return status;
}
