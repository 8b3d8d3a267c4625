/* A thread pool. Any number of threads may hand it work at once, and each joins in its own.
 *
 * A small image's pass lasts some microseconds, so helpers come and go without a lock. Waking or
 * starting a thread costs more than such a pass: a caller does that for one helper at most, and
 * helpers fetch the others for as long as the work lasts. */
#include "Core/threads.h"

#include "Core/error.h"

#include <semaphore.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool vp_thread_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(thread, NULL, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

enum { CACHE_LINE = 64, MOST_BATCHES = 64 };

/* One call's work. The caller never waits for a helper to arrive: with none, it does every item
 * itself. It then removes the seats, and waits until as many helpers have left as had taken one. */
typedef struct batch {
    alignas(CACHE_LINE) atomic_int seats; /* whoever lowers it from above 0 has one */
    alignas(CACHE_LINE) atomic_size_t taken;
    alignas(CACHE_LINE) atomic_int left;
    atomic_bool is_in_use, is_awaited;
    /* The rest is for those with a seat. */
    alignas(CACHE_LINE) vp_work_callback *work;
    void *user;
    size_t count;
    int workers;
    bool seats_all; /* a helper can then keep its number, and so its scratch memory in its cache */
    _Atomic vp_status status;
    char *message;
} batch;

struct vp_threads {
    batch batches[MOST_BATCHES];
    atomic_int batches_used, eager;
    atomic_bool closing;
    /* Counts of helpers. `demand` is the sum of the batches' seats, and `most` the largest yet. */
    alignas(CACHE_LINE) atomic_int demand, most, started, numbered, asleep;
    atomic_int sharers;
    sem_t calls;          /* whoever lowers `asleep` for another posts one */
    pthread_mutex_t lock; /* for starting helpers, and for `emptied` */
    pthread_cond_t emptied;
    pthread_t helpers[VP_MAX_THREADS];
};

static void raise_to(atomic_int *count, int least)
{
    for (int seen = *count; seen < least && !atomic_compare_exchange_weak(count, &seen, least);)
        continue;
}

static bool lower_if_positive(atomic_int *count)
{
    int seen = *count;
    while (seen > 0 && !atomic_compare_exchange_weak(count, &seen, seen - 1)) continue;
    return seen > 0;
}

static void take_items(batch *job, int worker)
{
    while (job->status == VP_OK) {
        size_t item = job->taken++;
        if (item >= job->count) return;
        vp_status status = job->work(job->user, item, worker), none = VP_OK;
        if (status != VP_OK && atomic_compare_exchange_strong(&job->status, &none, status))
            snprintf(job->message, VP_MESSAGE_BYTES, "%s", vp_last_error());
    }
}

static void *help(void *argument);

/* False if there is none to be had. If the system refuses a thread, the others do the work. */
static bool summon(vp_threads *pool)
{
    if (lower_if_positive(&pool->asleep)) return sem_post(&pool->calls) == 0;
    if (pool->started >= pool->most) return false;
    pthread_mutex_lock(&pool->lock);
    const bool comes = !pool->closing && pool->started < pool->most &&
                       vp_thread_start(&pool->helpers[pool->started], help, pool);
    pool->started += comes;
    pthread_mutex_unlock(&pool->lock);
    return comes;
}

static int awake(const vp_threads *pool)
{
    return pool->started - pool->asleep;
}

static batch *with_a_seat(vp_threads *pool)
{
    for (int i = 0; i < pool->batches_used; i++)
        if (pool->batches[i].seats > 0) return &pool->batches[i];
    return NULL;
}

static void join(vp_threads *pool, batch *job, int number)
{
    while (awake(pool) < pool->demand && job->seats > 0 && summon(pool)) continue;
    const int seat = job->seats--;
    if (seat <= 0) return;
    const int worker = job->seats_all ? number : seat;
    if (worker < job->workers) take_items(job, worker);
    job->left++;
    if (!job->is_awaited) return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->emptied);
    pthread_mutex_unlock(&pool->lock);
}

/* A caller offers seats and then counts the sleepers, so one of the two sees the other. */
static void sleep_until_called(vp_threads *pool)
{
    pool->asleep++;
    if (with_a_seat(pool) && lower_if_positive(&pool->asleep)) return;
    while (sem_wait(&pool->calls) != 0) continue;
}

static void *help(void *argument)
{
    vp_threads *pool = argument;
    const int number = ++pool->numbered;
    while (!pool->closing) {
        const int64_t end = vp_spin_end(pool->eager > 0);
        batch *job;
        while (!(job = with_a_seat(pool)) && !pool->closing && vp_spin(end)) continue;
        if (job)
            join(pool, job, number);
        else
            sleep_until_called(pool);
    }
    return NULL;
}

void vp_threads_reset(vp_threads *pool)
{
    memset(pool, 0, offsetof(vp_threads, helpers));
    sem_init(&pool->calls, 0, 0);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->emptied, NULL);
}

vp_threads *vp_threads_new(void)
{
    vp_threads *pool = aligned_alloc(CACHE_LINE, sizeof *pool);
    if (pool) vp_threads_reset(pool);
    return pool;
}

void vp_threads_free(vp_threads *pool)
{
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++) sem_post(&pool->calls);
    for (int i = 0; i < pool->started; i++) pthread_join(pool->helpers[i], NULL);
    sem_destroy(&pool->calls);
    pthread_cond_destroy(&pool->emptied);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void vp_threads_expect_work(vp_threads *pool, int change)
{
    pool->eager += change;
}

void vp_threads_share(vp_threads *pool, int change)
{
    pool->sharers += change;
}

int vp_threads_sharers(const vp_threads *pool)
{
    const int sharers = pool->sharers;
    return sharers > 1 ? sharers : 1;
}

static batch *claim_batch(vp_threads *pool)
{
    for (int i = 0; i < MOST_BATCHES; i++) {
        if (atomic_exchange(&pool->batches[i].is_in_use, true)) continue;
        raise_to(&pool->batches_used, i + 1);
        return &pool->batches[i];
    }
    return NULL;
}

static void await_helpers(vp_threads *pool, batch *job, int seated)
{
    if (job->left == seated) return;
    for (const int64_t end = vp_spin_end(pool->eager > 0); vp_spin(end);)
        if (job->left == seated) return;
    pthread_mutex_lock(&pool->lock);
    /* A store would do on a processor, but qemu lets the next load pass it, and the wake-up is
     * lost. */
    atomic_exchange(&job->is_awaited, true);
    while (job->left != seated) pthread_cond_wait(&pool->emptied, &pool->lock);
    job->is_awaited = false;
    pthread_mutex_unlock(&pool->lock);
}

static void run_with_helpers(vp_threads *pool, batch *job)
{
    const int seats = job->workers - 1;
    raise_to(&pool->most, seats);
    job->seats_all = seats == pool->most;
    const int busy = atomic_fetch_add(&pool->demand, seats);
    job->seats = seats;
    if (awake(pool) <= busy) summon(pool);
    take_items(job, 0);
    const int empty = atomic_exchange(&job->seats, 0);
    await_helpers(pool, job, empty > 0 ? seats - empty : seats);
    pool->demand -= seats;
}

vp_status vp_threads_run(vp_threads *pool, int workers, size_t count, vp_work_callback *work,
                         void *user)
{
    workers -= vp_threads_sharers(pool) - 1;
    if (workers > 1 && count < (size_t)workers) workers = (int)count;
    batch *job = workers > 1 ? claim_batch(pool) : NULL;
    vp_status status = VP_OK;
    if (!job) {
        for (size_t item = 0; item < count && status == VP_OK; item++) status = work(user, item, 0);
        return status;
    }
    char message[VP_MESSAGE_BYTES];
    job->work = work, job->user = user, job->count = count, job->workers = workers;
    job->message = message;
    job->status = VP_OK;
    job->taken = 0;
    job->left = 0;
    run_with_helpers(pool, job);
    status = job->status;
    job->message = NULL;
    job->is_in_use = false;
    return status == VP_OK ? VP_OK : vp_fail(status, "%s", message);
}
