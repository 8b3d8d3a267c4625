/* Keeps contexts usable in a child of fork(). */
#include "Core/fork.h"

#include "Core/error.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static vp_context *contexts; /* under the lock */
static atomic_bool is_backend_started, is_backend_lost;

/* A context's own lock is not taken: a driver may fork while that is held. What it guards is
 * complete before it is linked in. */
static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    for (vp_context *context = contexts; context; context = context->older)
        pthread_mutex_lock(&context->cpu.pool.lock);
}

static void after_fork(void)
{
    for (vp_context *context = contexts; context; context = context->older)
        pthread_mutex_unlock(&context->cpu.pool.lock);
    pthread_mutex_unlock(&lock);
}

static vp_status fail_forked(void)
{
    return vp_fail(VP_ERR_DEVICE,
                   "OpenCL does not work in a process that was forked after it had started: fork "
                   "before the first use of a device, exec a new program, or use the device 'cpu'");
}

static vp_status refuse_run(vp_device *device, const vp_task *task)
{
    (void)device, (void)task;
    return fail_forked();
}

static vp_status refuse_finish(vp_device *device)
{
    (void)device;
    return fail_forked();
}

static vp_status refuse_move(vp_device *device, vp_way way, const vp_view *to, const vp_view *from,
                             const vp_region *region)
{
    (void)device, (void)way, (void)to, (void)from, (void)region;
    return fail_forked();
}

static void abandon_buffer(void *owner, vp_buffer buffer)
{
    (void)owner, (void)buffer;
}

static void abandon_device(vp_device *device)
{
    (void)device;
}

static void in_child(void)
{
    static const vp_device_ops ops = {refuse_run, refuse_finish, refuse_move, abandon_device};
    static const vp_allocator allocator = {.discard = abandon_buffer};
    is_backend_lost = is_backend_started;
    for (vp_context *context = contexts; context; context = context->older) {
        pthread_mutex_init(&context->lock, NULL);
        vp_threads_reset(context->thread_pool);
        vp_threads_reset(context->device_threads);
        for (vp_device *device = context->opened; device; device = device->next) {
            device->lost = true;
            device->ops = &ops;
            device->pool.allocator = &allocator;
            pthread_mutex_init(&device->pool.lock, NULL);
        }
    }
    after_fork();
}

static atomic_bool has_handlers;

static void install_handlers(void)
{
    has_handlers = pthread_atfork(before_fork, after_fork, in_child) == 0;
}

vp_status vp_fork_add_context(vp_context *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    if (!has_handlers) return vp_fail_memory();
    pthread_mutex_lock(&lock);
    context->older = contexts;
    contexts = context;
    pthread_mutex_unlock(&lock);
    return VP_OK;
}

void vp_fork_remove_context(vp_context *context)
{
    pthread_mutex_lock(&lock);
    vp_context **link = &contexts;
    while (*link && *link != context) link = &(*link)->older;
    if (*link) *link = context->older;
    pthread_mutex_unlock(&lock);
}

vp_status vp_fork_claim_backend(void)
{
    is_backend_started = true;
    return is_backend_lost ? fail_forked() : VP_OK;
}
