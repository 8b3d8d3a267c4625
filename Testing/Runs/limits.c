/* Input past a limit is refused at once, and input at the limit is served. Each test has caps on
 * its memory and its processor time, which a refusal that came late would pass. */
#include "Testing/Runs/outcome.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { MOST_STEPS = 100000, SMALL_STACK_BYTES = 256 << 10 };

#define SMALL "constant size=4,4,4 value=1 name=a"

/* Sanitizers take terabytes of addresses, and several times the time. */
static void set_caps(rlim_t mebibytes, rlim_t seconds)
{
#ifdef VP_SANITIZED
    mebibytes = RLIM_INFINITY >> 20, seconds *= 20;
#endif
    assert_ok(vp_context_set(context, "threads", "2"));
    ck_assert(setrlimit(RLIMIT_AS, &(struct rlimit){mebibytes << 20, mebibytes << 20}) == 0);
    ck_assert(setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds}) == 0);
}

/* The text is the head, then `count` of each of the next two with the middle between them. */
typedef struct long_text {
    const char *head, *before, *middle, *after;
    size_t count;
} long_text;

static vp_filter *parse(const long_text *parts)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    ck_assert(out);
    fputs(parts->head, out);
    for (size_t i = 0; i < parts->count; i++) fputs(parts->before, out);
    fputs(parts->middle ? parts->middle : "", out);
    for (size_t i = 0; i < parts->count && parts->after; i++) fputs(parts->after, out);
    ck_assert(fclose(out) == 0);
    vp_filter *last = vp_parse(pipeline, text);
    free(text);
    return last;
}

static const struct {
    long_text text;
    const char *message;
} refusals[] = {
    {{SMALL, " ! copy", .count = MOST_STEPS - 1}, "a pipeline has at most 100000 steps"},
    {{SMALL, "                ", .count = 4 << 20}, "the text is longer than 64 MiB"},
    {{SMALL " ! expr a", "+a", .count = 500}, "more than 1000 values and operations"},
    {{SMALL " ! expr a", "+a", .count = 5000000}, "more than 1000 values and operations"},
    {{SMALL " ! expr ", "(", "a", ")", 65}, "nested more than 64 deep"},
    {{SMALL " ! expr ", "(", "a", ")", 5000000}, "nested more than 64 deep"},
    {{SMALL " ! expr ", "-", "a", .count = 5000000}, "nested more than 64 deep"},
    {{SMALL " ! expr ", "abs(", "a", ")", 1000000}, "nested more than 64 deep"},
    {{SMALL " ! expr ", "a?a:", "a", .count = 1000000}, "nested more than 64 deep"},
    {{SMALL " ! compose with=@a", ",@a", .count = 65534}, "65535"},
    {{SMALL " ! compose with=@a", ",@a", .count = 1000000}, "which takes up to 65535"},
    {{SMALL " device=cpu", ",cpu", .count = 64}, "at most 64 devices"},
    {{"constant size=1e6,1e6,1e6"}, "under 2^57 samples"},
    {{"constant size=1e19"}, "size=1e19 is not allowed"},
    {{SMALL " ! pad after=1e6,1e6,1e6"}, "too large to address"},
    {{SMALL " ! resample spacing=1e-9"}, "spacing=1e-9 would make"},
    {{SMALL " ! mean radius=1000001"}, "from 0 to 1000000"},
    {{SMALL " ! gaussian sigma=1e6px"}, "sigma=1e6px reaches"},
    {{SMALL " ! median radius=128"}, "16777216"},
    {{SMALL " ! dilate radius=1001"}, "1000"},
    {{SMALL " ! bilateral sigma=1000px range_sigma=1"}, "window"},
    {{SMALL " ! histogram bins=1048577"}, "to 1048576"},
    {{"constant size=262145,1,2 ! backproject"}, "at most 262144 on a side"},
    {{"constant size=1e5,1e5,1e5"}, "memory"},
    {{"constant size=1e5,1e5,1e5 ! fft ! statistics"}, "memory"},
    {{"phantom_projections views=1e12 size=4"}, "views=1e12 is not allowed"},
};

START_TEST(past_a_limit_is_refused_at_once)
{
    set_caps(1024, 5);
    ck_assert_int_ne(vp_update(parse(&refusals[_i].text)), VP_OK);
    assert_contains(vp_last_error(), refusals[_i].message);
    ck_assert_int_lt(counter("peak_host_bytes"), 1 << 20);
}
END_TEST

/* The pipeline has one step before these. */
static const struct {
    long_text text;
    double value; /* of the first sample */
} limits[] = {
    {{SMALL, " ! add 1", .count = MOST_STEPS - 2}, MOST_STEPS - 1},
    {{SMALL, " ! mask with=@a", .count = MOST_STEPS / 4}, 1},
    {{SMALL " ! expr -a", "+a", .count = 499}, 498},
    {{SMALL " ! expr ", "(", "a+1", ")", 64}, 2},
    {{SMALL " ! compose with=@a", ",@a", " ! add 2", .count = 65533}, 3},
    {{"constant size=4,4 value=5 type=u8 ! dilate radius=1000000 shape=box"}, 5},
    {{"constant size=4 value=5 ! mean radius=1000000"}, 5},
    {{"constant size=1e5,1e5,1e5 value=7 ! add 1 ! crop index=99999,99999,99999"}, 8},
};

static void *serve(void *user)
{
    double *value = user;
    vp_filter *last = parse(&limits[(int)*value].text);
    if (vp_update(last) != VP_OK) ck_abort_msg("%s", vp_last_error());
    *value = pixel(vp_output(last), 0, 0, 0);
    return NULL;
}

/* On a small stack, which nothing may use more of as the input grows. */
START_TEST(at_a_limit_is_served)
{
    set_caps(2048, 30);
    pthread_attr_t options;
    pthread_t thread;
    double value = _i;
    ck_assert(pthread_attr_init(&options) == 0 &&
              pthread_attr_setstacksize(&options, SMALL_STACK_BYTES) == 0 &&
              pthread_create(&thread, &options, serve, &value) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&options);
    ck_assert_double_eq_tol(value, limits[_i].value, 1e-4);
}
END_TEST

/* A search of all the steps for each name would pass the cap. */
START_TEST(many_steps_can_have_names)
{
    set_caps(2048, 30);
    char text[64];
    assert_ok(vp_set(source, "name", "s0"));
    for (int i = 1; i < MOST_STEPS; i++) {
        snprintf(text, sizeof text, "@s%d ! copy name=s%d", i - 1, i);
        if (!vp_parse(pipeline, text)) ck_abort_msg("%s", vp_last_error());
    }
    ck_assert_ptr_eq(named("s77777"), vp_pipeline_filter(pipeline, 77777));
    assert_ok(vp_set(named("s5"), "name", "five"));
    assert_ok(vp_set(named("s6"), "name", NULL));
    assert_ok(vp_set(named("s7"), "name", "s7"));
    ck_assert(!vp_find(pipeline, "s5") && !vp_find(pipeline, "s6"));
    ck_assert_ptr_eq(named("five"), vp_pipeline_filter(pipeline, 5));
    ck_assert_ptr_eq(named("s7"), vp_pipeline_filter(pipeline, 7));
}
END_TEST

/* So would a comparison of each writer's file with every other's. */
START_TEST(many_writers_are_checked_together)
{
    set_caps(2048, 10);
    vp_filter *last = source;
    for (int i = 0; i < 5000; i++) {
        char path[16];
        snprintf(path, sizeof path, "%d.tif", i);
        last = vp_write(last, path);
    }
    ck_assert_int_eq(vp_update_info(vp_write(last, "./77.tif"), NULL), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "two steps write one file, \"77.tif\"");
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, past_a_limit_is_refused_at_once, 0, ROWS(refusals));
    tcase_add_loop_test(tests, at_a_limit_is_served, 0, ROWS(limits));
    tcase_add_test(tests, many_steps_can_have_names);
    tcase_add_test(tests, many_writers_are_checked_together);
}
