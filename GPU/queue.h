/* A device's command queues. There are several, so that an upload, a kernel and a download can be
 * under way together. Each works in order, and a command also waits for the other queues' latest
 * commands on its buffers. So a buffer may go back to the pool while commands that use it are
 * waiting: whoever takes it next comes after them. */
#ifndef VP_GPU_QUEUE_H
#define VP_GPU_QUEUE_H

#include "Core/device.h"
#include "GPU/handles.h"

typedef struct vp_gpu vp_gpu;

typedef enum vp_queue_kind { VP_COMPUTE, VP_UP, VP_DOWN, VP_QUEUES } vp_queue_kind;

/* A command's place in its queue, from 1. */
typedef uint64_t vp_ticket;

/* What the pool hands out, and what a view's `data` points to. */
typedef struct vp_gpu_buffer {
    cl_mem memory;
    size_t bytes;
    vp_ticket last[VP_QUEUES];
    bool claimed; /* a command that uses it is being enqueued */
} vp_gpu_buffer;

/* A command whose outcome has yet to be looked at. */
typedef struct vp_pending {
    cl_event event;
    _Atomic int64_t *nanoseconds; /* on a timed queue, this takes the time for which it ran */
    bool and_waited;              /* and that for which it was in the queue */
    void *memory;                 /* freed once it is done */
    /* Unless `to` is NULL, what the command has read is then copied there. */
    void *to;
    const void *from;
    size_t bytes;
} vp_pending;

enum { VP_MOST_PENDING = 64, VP_MOST_BUFFERS = 32 };

typedef struct vp_queue {
    pthread_mutex_t lock;          /* held by whoever adds commands */
    cl_command_queue handle;       /* one of the next two: that which took the latest command */
    cl_command_queue plain, timed; /* time stamps cost some microseconds for each command */
    /* These, and each buffer's `last` and `claimed`, are under the device's `order` lock. */
    vp_ticket issued, settled;
    vp_pending pending[VP_MOST_PENDING];
} vp_queue;

typedef struct vp_command {
    vp_queue_kind kind;
    vp_gpu_buffer *buffers[VP_MOST_BUFFERS]; /* those that it reads or writes; any may be NULL */
    vp_pending pending;

    /* For the clEnqueue call, which goes between the two functions below. */
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event storage[VP_QUEUES];
    vp_ticket ticket;
} vp_command;

#define VP_EVENTS(command) (command).wait_count, (command).waits, &(command).pending.event

/* The caller holds the queue's lock. `code` is what the clEnqueue call, named `call`, returned. */
void vp_command_begin(vp_gpu *gpu, vp_command *command);
vp_status vp_command_end(vp_gpu *gpu, vp_command *command, const char *call, cl_int code);
/* Both of those, round the launch of a kernel whose arguments are set. */
vp_status vp_command_launch(vp_gpu *gpu, vp_command *command, cl_kernel kernel,
                            const size_t items[3], const size_t group[3]);

/* Any thread may call these. They fail if any command has, and the device is then lost. */
vp_status vp_queue_await(vp_gpu *gpu, vp_queue_kind kind, vp_ticket ticket);
vp_status vp_queue_drain(vp_gpu *gpu, vp_queue_kind kind);
/* Waits for the kernels that use a buffer. */
vp_status vp_queue_await_buffer(vp_gpu *gpu, const vp_gpu_buffer *buffer);
vp_status vp_queue_check(const vp_gpu *gpu);
/* Takes the queue's lock, if that is free and each command is known to have ended. */
bool vp_queue_lock_if_idle(vp_gpu *gpu, vp_queue_kind kind);

#endif
