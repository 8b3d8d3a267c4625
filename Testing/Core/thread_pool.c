/* The thread pool, with more callers and helpers than there may be cores. */
#include "Core/threads.h"
#include "Testing/support.h"

#include <sched.h>
#include <unistd.h>

enum { MOST_WORKERS = 9, ITEMS = 40, CALLERS = 3, ROUNDS = 300 };

typedef struct tally {
    int workers;
    int done[ITEMS]; /* not atomic, so that ThreadSanitizer checks the pool's ordering */
    atomic_bool is_working[MOST_WORKERS], is_wrong;
} tally;

static vp_status count_item(void *user, size_t item, int worker)
{
    tally *all = user;
    if (worker < 0 || worker >= all->workers || atomic_exchange(&all->is_working[worker], true)) {
        all->is_wrong = true;
        return VP_OK;
    }
    if (item % 8 == 0) sched_yield();
    all->done[item]++;
    all->is_working[worker] = false;
    return VP_OK;
}

static void *call_often(void *pool)
{
    for (int round = 0; round < ROUNDS; round++) {
        tally all = {1 + round % MOST_WORKERS};
        const int count = round % (ITEMS + 1);
        if (vp_threads_run(pool, all.workers, (size_t)count, count_item, &all) != VP_OK)
            return NULL;
        for (int i = 0; i < ITEMS; i++) all.is_wrong |= all.done[i] != (i < count);
        if (all.is_wrong) return NULL;
    }
    return pool;
}

START_TEST(each_item_is_done_once_and_no_number_is_shared)
{
    vp_threads *pool = vp_threads_new();
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        ck_assert_int_eq(pthread_create(&callers[i], NULL, call_often, pool), 0);
    for (int i = 0; i < CALLERS; i++) {
        void *result = NULL;
        pthread_join(callers[i], &result);
        ck_assert(result);
    }
    vp_threads_free(pool);
}
END_TEST

static vp_status meet(void *user, size_t item, int worker)
{
    (void)item;
    pthread_barrier_wait(user);
    return worker == 1 ? vp_fail(VP_ERR_IO, "a helper's reason") : VP_OK;
}

/* A helper that stayed away would leave the others at the barrier. The pauses are about as long as
 * helpers spin. */
START_TEST(all_helpers_come_whether_new_awake_or_asleep)
{
    vp_threads *pool = vp_threads_new();
    for (unsigned round = 0; round < 64; round++) {
        const unsigned workers = 2 + round % (MOST_WORKERS - 1);
        pthread_barrier_t barrier;
        pthread_barrier_init(&barrier, NULL, workers);
        vp_fail(VP_ERR_ARGUMENT, "none");
        ck_assert_int_eq(vp_threads_run(pool, (int)workers, workers, meet, &barrier), VP_ERR_IO);
        ck_assert_str_eq(vp_last_error(), "a helper's reason");
        pthread_barrier_destroy(&barrier);
        if (round % 3) usleep(round * 3);
    }
    vp_threads_free(pool);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_item_is_done_once_and_no_number_is_shared);
    tcase_add_test(tests, all_helpers_come_whether_new_awake_or_asleep);
}
