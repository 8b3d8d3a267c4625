/* Orders the commands of a device's queues, and looks at their outcomes. */
#include "GPU/gpu.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REFUSALS = 8 };

vp_status vp_queue_check(const vp_gpu *gpu)
{
    return vp_gpu_check(gpu, "a queued command", atomic_load(&gpu->failure));
}

static void lose(vp_gpu *gpu, cl_int code)
{
    atomic_compare_exchange_strong(&gpu->failure, &(cl_int){CL_SUCCESS}, code);
    atomic_store(&gpu->base.lost, true);
}

static void add_time(const vp_pending *pending)
{
    cl_ulong from = 0, to = 0;
    if (pending->nanoseconds &&
        clGetEventProfilingInfo(pending->event,
                                pending->and_waited ? CL_PROFILING_COMMAND_QUEUED
                                                    : CL_PROFILING_COMMAND_START,
                                sizeof from, &from, NULL) == CL_SUCCESS &&
        clGetEventProfilingInfo(pending->event, CL_PROFILING_COMMAND_END, sizeof to, &to, NULL) ==
            CL_SUCCESS)
        *pending->nanoseconds += (int64_t)(to - from);
}

/* Looks at the commands up to `awaited`, and at any after it that have ended. */
static void settle(vp_gpu *gpu, vp_queue *queue, vp_ticket awaited)
{
    for (; queue->settled < queue->issued; queue->settled++) {
        vp_pending *pending = &queue->pending[(queue->settled + 1) % VP_MOST_PENDING];
        cl_int outcome = CL_COMPLETE;
        cl_int asked = clGetEventInfo(pending->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                      sizeof outcome, &outcome, NULL);
        if (asked != CL_SUCCESS) outcome = asked;
        if (outcome > CL_COMPLETE && queue->settled >= awaited) return;
        if (outcome < 0) lose(gpu, outcome);
        /* Whatever has gone wrong, the device must be done with the host's memory. */
        if (outcome != CL_COMPLETE) clWaitForEvents(1, &pending->event);
        if (pending->to) memcpy(pending->to, pending->from, pending->bytes);
        add_time(pending);
        clReleaseEvent(pending->event);
        free(pending->memory);
    }
}

vp_status vp_queue_await(vp_gpu *gpu, vp_queue_kind kind, vp_ticket ticket)
{
    vp_queue *queue = &gpu->queues[kind];
    vp_lock(&gpu->order);
    if (ticket > queue->settled) {
        cl_event event = queue->pending[ticket % VP_MOST_PENDING].event;
        clRetainEvent(event);
        pthread_mutex_unlock(&gpu->order);
        cl_int waited = clWaitForEvents(1, &event);
        clReleaseEvent(event);
        vp_lock(&gpu->order);
        /* Its result is good only if all that it waited for succeeded too. */
        for (vp_queue *each = gpu->queues; each < gpu->queues + VP_QUEUES; each++)
            settle(gpu, each, each == queue ? ticket : 0);
        if (waited != CL_SUCCESS) lose(gpu, waited);
    }
    pthread_mutex_unlock(&gpu->order);
    return vp_queue_check(gpu);
}

static vp_ticket read_ticket(vp_gpu *gpu, const vp_ticket *ticket)
{
    vp_lock(&gpu->order);
    vp_ticket value = *ticket;
    pthread_mutex_unlock(&gpu->order);
    return value;
}

vp_status vp_queue_drain(vp_gpu *gpu, vp_queue_kind kind)
{
    return vp_queue_await(gpu, kind, read_ticket(gpu, &gpu->queues[kind].issued));
}

vp_status vp_queue_await_buffer(vp_gpu *gpu, const vp_gpu_buffer *buffer)
{
    return vp_queue_await(gpu, VP_COMPUTE, read_ticket(gpu, &buffer->last[VP_COMPUTE]));
}

bool vp_queue_lock_if_idle(vp_gpu *gpu, vp_queue_kind kind)
{
    vp_queue *queue = &gpu->queues[kind];
    if (pthread_mutex_trylock(&queue->lock) != 0) return false;
    if (read_ticket(gpu, &queue->settled) == queue->issued) return true;
    pthread_mutex_unlock(&queue->lock);
    return false;
}

static void choose_handle(const vp_gpu *gpu, vp_queue *queue, vp_pending *pending)
{
    const bool is_timed = queue->timed && gpu->base.context->timers > 0;
    cl_command_queue wanted = is_timed ? queue->timed : queue->plain;
    /* A failure shows in the commands' events. */
    if (wanted != queue->handle) clFinish(queue->handle);
    queue->handle = wanted;
    if (!is_timed) pending->nanoseconds = NULL;
}

static bool any_is_claimed(const vp_command *command)
{
    for (int i = 0; i < VP_MOST_BUFFERS; i++)
        if (command->buffers[i] && command->buffers[i]->claimed) return true;
    return false;
}

void vp_command_begin(vp_gpu *gpu, vp_command *command)
{
    vp_queue *own = &gpu->queues[command->kind];
    choose_handle(gpu, own, &command->pending);
    command->ticket = own->issued + 1;
    /* A failure is kept, and whoever waits next reports it. */
    if (command->ticket > VP_MOST_PENDING)
        vp_queue_await(gpu, command->kind, command->ticket - VP_MOST_PENDING);
    vp_lock(&gpu->order);
    while (any_is_claimed(command)) vp_signal_wait(&gpu->unclaimed, &gpu->order);
    for (int i = 0; i < VP_MOST_BUFFERS; i++)
        if (command->buffers[i]) command->buffers[i]->claimed = true;
    command->queue = own->handle;
    for (int kind = 0; kind < VP_QUEUES; kind++) {
        vp_queue *other = &gpu->queues[kind];
        vp_ticket last = 0;
        for (int i = 0; i < VP_MOST_BUFFERS && other != own; i++)
            if (command->buffers[i] && command->buffers[i]->last[kind] > last)
                last = command->buffers[i]->last[kind];
        if (last > other->settled) settle(gpu, other, 0);
        if (last > other->settled)
            command->storage[command->wait_count++] = other->pending[last % VP_MOST_PENDING].event;
    }
    for (cl_uint i = 0; i < command->wait_count; i++) clRetainEvent(command->storage[i]);
    pthread_mutex_unlock(&gpu->order);
    command->waits = command->wait_count > 0 ? command->storage : NULL;
}

vp_status vp_command_end(vp_gpu *gpu, vp_command *command, const char *call, cl_int code)
{
    vp_queue *queue = &gpu->queues[command->kind];
    for (cl_uint i = 0; i < command->wait_count; i++) clReleaseEvent(command->storage[i]);
    bool queued = code == CL_SUCCESS;
    if (queued) code = clFlush(queue->handle);
    /* That code can mean a lack of memory. If smaller tiles do not cure it, the device has failed.
     */
    bool is_short = !queued && code == CL_OUT_OF_RESOURCES;
    gpu->refusals = is_short ? gpu->refusals + 1 : command->kind == VP_COMPUTE ? 0 : gpu->refusals;
    if (is_short && gpu->refusals <= MOST_REFUSALS)
        code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    else if (is_short || (queued && code != CL_SUCCESS))
        lose(gpu, code);
    vp_lock(&gpu->order);
    for (int i = 0; i < VP_MOST_BUFFERS; i++) {
        vp_gpu_buffer *buffer = command->buffers[i];
        if (buffer) buffer->claimed = false;
        if (buffer && queued) buffer->last[command->kind] = command->ticket;
    }
    if (queued) {
        queue->issued = command->ticket;
        queue->pending[command->ticket % VP_MOST_PENDING] = command->pending;
    } else {
        command->ticket = 0;
        free(command->pending.memory);
    }
    vp_signal_send(&gpu->unclaimed, VP_QUEUES);
    pthread_mutex_unlock(&gpu->order);
    return vp_gpu_check(gpu, call, code);
}

vp_status vp_command_launch(vp_gpu *gpu, vp_command *command, cl_kernel kernel,
                            const size_t items[3], const size_t group[3])
{
    vp_command_begin(gpu, command);
    cl_int code =
        clEnqueueNDRangeKernel(command->queue, kernel, 3, NULL, items, group, VP_EVENTS(*command));
    gpu->base.context->counters.launches += code == CL_SUCCESS;
    return vp_command_end(gpu, command, "clEnqueueNDRangeKernel", code);
}
