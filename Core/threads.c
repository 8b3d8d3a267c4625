/* A thread pool. Any number of threads may hand it work at once, and each joins in its own. */
#include "Core/threads.h"

#include "Core/error.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

bool vp_thread_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(thread, NULL, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

/* One call's work. It lives on the caller's stack, so the caller waits for `active` to reach 0.
 * It never waits for a helper to arrive: with none, it does every item itself. */
typedef struct batch {
    struct batch *next;
    vp_work_callback *work;
    void *user;
    size_t count;
    atomic_size_t taken;
    int workers, joined, active; /* under the pool's lock */
    _Atomic vp_status status;
    char message[VP_MESSAGE_BYTES];
} batch;

struct vp_threads {
    pthread_mutex_t lock;
    vp_signal posted, left;
    batch *batches;
    bool closing;
    int started;
    pthread_t helpers[VP_MAX_THREADS];
};

static void take_items(batch *job, int worker)
{
    while (atomic_load(&job->status) == VP_OK) {
        size_t item = atomic_fetch_add(&job->taken, 1);
        if (item >= job->count) return;
        vp_status status = job->work(job->user, item, worker), none = VP_OK;
        if (status != VP_OK && atomic_compare_exchange_strong(&job->status, &none, status))
            snprintf(job->message, sizeof job->message, "%s", vp_last_error());
    }
}

static void *help(void *argument)
{
    vp_threads *pool = argument;
    vp_lock(&pool->lock);
    while (!pool->closing) {
        batch *job = pool->batches;
        while (job && (job->joined == job->workers || atomic_load(&job->taken) >= job->count))
            job = job->next;
        if (!job) {
            vp_signal_wait(&pool->posted, &pool->lock);
            continue;
        }
        int worker = job->joined++;
        job->active++;
        pthread_mutex_unlock(&pool->lock);
        take_items(job, worker);
        vp_lock(&pool->lock);
        if (--job->active == 0) vp_signal_send(&pool->left, VP_MAX_THREADS);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* If the system refuses a thread, those that there are do the work. */
static void start_helpers(vp_threads *pool, int wanted)
{
    while (pool->started < wanted && vp_thread_start(&pool->helpers[pool->started], help, pool))
        pool->started++;
}

void vp_threads_reset(vp_threads *pool)
{
    *pool = (vp_threads){PTHREAD_MUTEX_INITIALIZER, VP_SIGNAL_INITIALIZER, VP_SIGNAL_INITIALIZER};
}

vp_threads *vp_threads_new(void)
{
    vp_threads *pool = malloc(sizeof *pool);
    if (pool) vp_threads_reset(pool);
    return pool;
}

void vp_threads_free(vp_threads *pool)
{
    if (!pool) return;
    vp_lock(&pool->lock);
    pool->closing = true;
    vp_signal_send(&pool->posted, VP_MAX_THREADS);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++) pthread_join(pool->helpers[i], NULL);
    pthread_cond_destroy(&pool->left.condition);
    pthread_cond_destroy(&pool->posted.condition);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void vp_threads_expect_work(vp_threads *pool, int change)
{
    vp_lock(&pool->lock);
    pool->posted.eager += change;
    pool->left.eager += change;
    pthread_mutex_unlock(&pool->lock);
}

vp_status vp_threads_run(vp_threads *pool, int workers, size_t count, vp_work_callback *work,
                         void *user)
{
    batch job = {.work = work, .user = user, .count = count, .joined = 1};
    job.workers = count < (size_t)workers ? (int)count : workers;
    if (job.workers > 1) {
        vp_lock(&pool->lock);
        start_helpers(pool, job.workers - 1);
        job.next = pool->batches;
        pool->batches = &job;
        vp_signal_send(&pool->posted, job.workers - 1);
        pthread_mutex_unlock(&pool->lock);
    }
    take_items(&job, 0);
    if (job.workers > 1) {
        vp_lock(&pool->lock);
        batch **link = &pool->batches;
        while (*link != &job) link = &(*link)->next;
        *link = job.next;
        while (job.active > 0) vp_signal_wait(&pool->left, &pool->lock);
        pthread_mutex_unlock(&pool->lock);
    }
    vp_status status = atomic_load(&job.status);
    return status == VP_OK ? VP_OK : vp_fail(status, "%s", job.message);
}
