/* Locks and condition variables for waits that are mostly short. */
#ifndef VP_CORE_SIGNAL_H
#define VP_CORE_SIGNAL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Waking a thread that has gone to sleep takes as long as a small tile does, so these spin for a
 * moment first. */
void vp_lock(pthread_mutex_t *mutex);
/* When a wait that begins now should stop spinning; and one turn of it, false once that is past. */
int64_t vp_spin_end(bool is_eager);
bool vp_spin(int64_t end);

/* A condition variable. The calls are made with the mutex held. */
typedef struct vp_signal {
    pthread_cond_t condition;
    atomic_uint sent;
    int spinning, asleep;
    int eager; /* while it is above 0, waiters spin for longer */
} vp_signal;
#define VP_SIGNAL_INITIALIZER                                                                      \
    {                                                                                              \
        PTHREAD_COND_INITIALIZER                                                                   \
    }
void vp_signal_wait(vp_signal *signal, pthread_mutex_t *mutex);
/* Wakes at least `count` waiters, if there are that many. */
void vp_signal_send(vp_signal *signal, int count);

#endif
