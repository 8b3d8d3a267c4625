/* Which steps are fused, as the counters of an OpenCL device show. */
#include "Testing/Split/results.h"

#include <stdlib.h>

#define FIVE_POINTS                                                                                \
    "add value=1 name=a ! multiply value=0.01 name=b type=i16 ! subtract value=3 name=c ! "        \
    "divide value=7 name=d ! threshold lower=20 name=e"

static int64_t launches_of(const char *text)
{
    int64_t before = counter("launches");
    vp_filter *last = vp_parse(pipeline, text);
    assert_ok(vp_update(last));
    int64_t launches = counter("launches") - before;
    assert_plain_result(vp_output(last), text);
    return launches;
}

static const struct {
    const char *text;
    int launches;
} chains[] = {
    {"@in ! " FIVE_POINTS, 1},
    {"@in ! add value=1 ! noise 3 ! copy ! cast i16", 1},
    {"@in ! add value=1 ! multiply with=@in", 1},
    {"@in ! add value=1 name=a ! @in ! multiply with=@a", 1},
    /* A result that is read twice has to be stored, whether by one step or by two. */
    {"@in ! add value=1 name=a ! multiply with=@a", 2},
    {"@in ! add value=1 name=a ! add value=2 ! multiply with=@a", 2},
};

START_TEST(a_chain_takes_few_launches)
{
    ck_assert_int_eq(launches_of(chains[_i].text), chains[_i].launches);
    vp_filter *filter;
    for (size_t i = 1; (filter = vp_pipeline_filter(pipeline, i)); i++)
        ck_assert_int_eq(vp_filter_counter(filter, "executions"), 1);
}
END_TEST

#define ALONE_AND_FOLLOWED(step)                                                                   \
    {                                                                                              \
        "@in ! " step, "@in ! " step " ! multiply value=0.01 ! cast i16"                           \
    }

static const char *const leaders[][2] = {
    ALONE_AND_FOLLOWED("gradient_magnitude"),
    ALONE_AND_FOLLOWED("gaussian 1px"),
    ALONE_AND_FOLLOWED("median"),
    {"@in ! cast i16 name=a ! median 1,1,0 border=constant border_value=-7",
     "@in ! cast i16 name=b ! median 1,1,0 border=constant border_value=-7 ! subtract with=@b "
     "type=f64"},
};

START_TEST(point_filters_after_a_neighbourhood_add_no_launch)
{
    int64_t alone = launches_of(leaders[_i][0]);
    ck_assert_int_gt(alone, 0);
    ck_assert_int_eq(launches_of(leaders[_i][1]), alone);
}
END_TEST

START_TEST(each_device_launches_a_chain_once)
{
    assert_ok(vp_context_set(context, "devices", "opencl:0,opencl:0"));
    ck_assert_int_eq(launches_of("@in ! " FIVE_POINTS), 2);
}
END_TEST

START_TEST(changed_values_compile_nothing)
{
    /* With programs on the disk, one that depended on a value would go uncounted the next time. */
    ck_assert_int_eq(setenv("VOXPIPE_CACHE", "cache", 1), 0);
    vp_filter *last = steps(FIVE_POINTS);
    assert_ok(vp_update(last));
    ck_assert_int_eq(counter("compilations"), 1);
    assert_ok(vp_set_number(named("a"), "value", 0));
    assert_ok(vp_set_number(named("b"), "value", 0.25));
    assert_ok(vp_set_number(named("d"), "value", 1));
    assert_ok(vp_set_number(last, "lower", 9000));
    assert_ok(vp_update(last));
    ck_assert_int_eq(counter("compilations"), 1);
    ck_assert_int_eq(counter("launches"), 2);
    assert_plain_result(vp_output(last), "@in ! multiply value=0.25 type=i16 ! subtract value=3 ! "
                                         "threshold lower=9000");
}
END_TEST

START_TEST(a_kept_result_is_not_fused_away)
{
    vp_filter *last = steps("add value=1 name=a ! add value=2 name=b keep=true ! add value=3 ! "
                            "add value=4");
    assert_ok(vp_update(last));
    ck_assert_int_eq(counter("launches"), 2);
    ck_assert_ptr_null(vp_output(named("a")));
    assert_ramp(vp_output(named("b")), 1, 3);
    assert_ramp(vp_output(last), 1, 10);
}
END_TEST

START_TEST(a_result_that_a_sink_reads_is_not_fused_away)
{
    steps("add value=1 name=a ! statistics name=s ! add value=2 ! write out.tif");
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_int_eq(executions("a"), 1);
    ck_assert_double_eq(vp_result_number(named("s"), "min"), 1);
    vp_filter *written = vp_read(pipeline, "out.tif");
    assert_ok(vp_update(written));
    assert_ramp(vp_output(written), 1, 3);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, a_chain_takes_few_launches, 0, ROWS(chains));
    tcase_add_loop_test(tests, point_filters_after_a_neighbourhood_add_no_launch, 0, ROWS(leaders));
    tcase_add_test(tests, each_device_launches_a_chain_once);
    tcase_add_test(tests, changed_values_compile_nothing);
    tcase_add_test(tests, a_kept_result_is_not_fused_away);
    tcase_add_test(tests, a_result_that_a_sink_reads_is_not_fused_away);
}
