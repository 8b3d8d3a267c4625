/* Locks and condition variables for waits that are mostly short. */
#include "Core/signal.h"

#include "Core/machine.h"

enum { SPIN_NS = 60000, EAGER_SPIN_NS = 300000 };

int64_t vp_spin_end(bool is_eager)
{
    return vp_nanoseconds() + (is_eager ? EAGER_SPIN_NS : SPIN_NS);
}

bool vp_spin(int64_t end)
{
#ifdef __x86_64__
    for (int i = 0; i < 4; i++) __builtin_ia32_pause();
#endif
    return vp_nanoseconds() < end;
}

void vp_lock(pthread_mutex_t *mutex)
{
    if (pthread_mutex_trylock(mutex) == 0) return;
    for (const int64_t end = vp_spin_end(false); vp_spin(end);)
        if (pthread_mutex_trylock(mutex) == 0) return;
    pthread_mutex_lock(mutex);
}

void vp_signal_wait(vp_signal *signal, pthread_mutex_t *mutex)
{
    unsigned seen = signal->sent;
    const int64_t end = vp_spin_end(signal->eager > 0);
    signal->spinning++;
    pthread_mutex_unlock(mutex);
    while (signal->sent == seen && vp_spin(end)) continue;
    vp_lock(mutex);
    if (signal->sent != seen) return;
    signal->spinning--;
    signal->asleep++;
    pthread_cond_wait(&signal->condition, mutex);
    signal->asleep--;
}

void vp_signal_send(vp_signal *signal, int count)
{
    count -= signal->spinning;
    signal->spinning = 0;
    signal->sent++;
    if (count >= signal->asleep)
        pthread_cond_broadcast(&signal->condition);
    else
        while (count-- > 0) pthread_cond_signal(&signal->condition);
}
