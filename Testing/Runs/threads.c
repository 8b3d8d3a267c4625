/* Many threads run their own pipelines on one context, from one input image. Each has its own
 * numbers, so it shows if one gets another's pixels, arguments or message. */
#include "Testing/Runs/outcome.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 8, ROUNDS = 3 };

/* Each follows "add" with the thread's number. The last is also what it writes. */
static const char *const chains[] = {
    "gaussian sigma=1px",
    "median",
    "normalize",
    "curvature_flow iterations=3",
    "expr 'fmod(a,7)<3' type=u8 ! label",
    "fft",
    "cast type=i32",
};

static const struct {
    const char *devices, *memory, *device_memory;
} settings[] = {
    {"cpu"}, {"opencl"}, {"opencl,opencl"}, {"cpu", "1M"}, {"opencl", NULL, "96K"}, {NULL},
};

typedef struct runner {
    pthread_t thread;
    pthread_barrier_t *start;
    vp_context *context;
    int number, refusals;
    bool has_budget;
    uint64_t expected[ROWS(chains)];
    char fault[512];
} runner;

static uint64_t run_chain(vp_context *where, int number, int chain)
{
    /* PoCL is slow to build these. */
    const bool stays =
        !testing_all() && (strstr(chains[chain], "label") || strstr(chains[chain], "fft"));
    return steps_hash(where, ramp, "@in ! add %d ! %s %s", number, chains[chain],
                      stays ? "device=cpu" : "");
}

/* Under a budget, what the others hold may leave too little. */
static void judge(runner *own, const char *what, uint64_t hash, uint64_t expected)
{
    if (hash == 0 && own->has_budget && strstr(vp_last_error(), "but the limit is"))
        own->refusals++;
    else if (hash != expected)
        snprintf(own->fault, sizeof own->fault, "%s: %s", what, hash ? "wrong" : vp_last_error());
}

static void pass_through_file(runner *own, const char *extension)
{
    const int n = own->number;
    const uint64_t expected = own->expected[ROWS(chains) - 1];
    const uint64_t hash =
        steps_hash(own->context, ramp, "@in ! add %d ! cast type=i32 keep=true ! write %d.%s", n, n,
                   extension);
    judge(own, "write", hash, expected);
    if (hash)
        judge(own, "read", steps_hash(own->context, NULL, "read %d.%s", n, extension), expected);
}

static void make_mistake(runner *own)
{
    char expected[32];
    snprintf(expected, sizeof expected, "\"absent%d.tif\"", own->number);
    if (steps_hash(own->context, NULL, "read absent%d.tif", own->number) != 0 ||
        !strstr(vp_last_error(), expected))
        snprintf(own->fault, sizeof own->fault, "the message is: %s", vp_last_error());
}

static void *run(void *user)
{
    runner *own = user;
    pthread_barrier_wait(own->start);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < ROWS(chains); i++) {
            const int chain = (i + own->number) % ROWS(chains);
            judge(own, chains[chain], run_chain(own->context, own->number, chain),
                  own->expected[chain]);
        }
        pass_through_file(own, round % 2 ? "nii.gz" : "tif");
        make_mistake(own);
    }
    return NULL;
}

START_TEST(each_thread_gets_its_own_results)
{
    runner runners[THREADS];
    pthread_barrier_t start;
    ck_assert(pthread_barrier_init(&start, NULL, THREADS) == 0);
    vp_context *alone = vp_context_new();
    assert_ok(vp_context_set(alone, "devices", testing_all() ? settings[_i].devices : "cpu"));
    assert_ok(vp_context_set(alone, "threads", "1"));
    assert_ok(vp_context_set(context, "threads", "3"));
    assert_ok(vp_context_set(context, "devices", settings[_i].devices));
    assert_ok(vp_context_set(context, "memory", settings[_i].memory));
    assert_ok(vp_context_set(context, "device_memory", settings[_i].device_memory));
    for (int n = 0; n < THREADS; n++) {
        /* Without devices, they race to make the default context. */
        runners[n] = (runner){.start = &start,
                              settings[_i].devices ? context : NULL,
                              n,
                              .has_budget = settings[_i].memory || settings[_i].device_memory};
        for (int chain = 0; chain < ROWS(chains); chain++)
            ck_assert((runners[n].expected[chain] = run_chain(alone, n, chain)));
    }
    vp_context_free(alone);

    for (int n = 0; n < THREADS; n++)
        ck_assert(pthread_create(&runners[n].thread, NULL, run, &runners[n]) == 0);
    for (int n = 0; n < THREADS; n++) pthread_join(runners[n].thread, NULL);
    pthread_barrier_destroy(&start);
    int refusals = 0;
    for (int n = 0; n < THREADS; n++) {
        ck_assert_msg(!*runners[n].fault, "thread %d: %s", n, runners[n].fault);
        refusals += runners[n].refusals;
    }
    ck_assert_int_lt(refusals, (intmax_t)THREADS * ROUNDS * ROWS(chains));
    if (settings[_i].devices && strstr(settings[_i].devices, "opencl"))
        ck_assert_int_gt(counter("launches"), 0);
    assert_ramp(ramp, 1, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, each_thread_gets_its_own_results, 0, ROWS(settings));
}
