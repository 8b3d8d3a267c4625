/* A thread pool. Any number of threads may hand it work at once, and each joins in its own. */
#ifndef VP_CORE_THREADS_H
#define VP_CORE_THREADS_H

#include "Core/signal.h"

#include <voxpipe/filter.h>

enum { VP_MAX_THREADS = 1024 };

/* Starts a thread that takes none of the program's signals; false if the system refuses. */
bool vp_thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

typedef struct vp_threads vp_threads;

/* Threads start when first needed. */
vp_threads *vp_threads_new(void);
void vp_threads_free(vp_threads *pool);
/* For a child of fork(): forgets the threads, and what they held or waited for. */
void vp_threads_reset(vp_threads *pool);

/* From a call with 1 until one with -1, idle threads stay awake for longer. It is for a stream of
 * small batches, such as a GPU's tiles bring. */
void vp_threads_expect_work(vp_threads *pool, int change);

/* Calls `work` for each item below `count`, on at most `workers` threads, of which the caller is
 * worker 0. After a failure no further item starts, and its message becomes the caller's. */
vp_status vp_threads_run(vp_threads *pool, int workers, size_t count, vp_work_callback *work,
                         void *user);

/* Counts an update in or out. Each keeps a core busy, so the others' work gets one helper less. */
void vp_threads_share(vp_threads *pool, int change);
/* At least 1. */
int vp_threads_sharers(const vp_threads *pool);

#endif
