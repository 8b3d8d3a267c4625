/* osem gives the same bits on any devices and in little memory, and stays on its device. */
#include "Testing/Emission/events.h"

static const char OSEM[] = "osem a.events size=19,17,12 spacing=6,6,5 subsets=3";
enum { IMAGE_BYTES = 4 * 19 * 17 * 12 };

/* About 21,000 events, in half a megabyte. */
static void simulate(void)
{
    run("phantom 16 spacing=4 device=cpu ! simulate_events a.events decays=60000 radius=55 "
        "length=64");
    add_useless_events("a.events");
}

static const struct {
    const char *devices, *option, *value;
} ways[] = {
    {"cpu", "threads", "5"},
    {"cpu", "simd", "avx2"},
    {"opencl", "threads", "2"},
    {"opencl:0,opencl:0", "threads", "2"},
    {"cpu,opencl:0", "threads", "2"},
    /* A subset fits, but not the file; then not even a subset. */
    {"opencl:0", "device_memory", "450K"},
    {"opencl:0", "device_memory", "170K"},
    {"opencl:0,opencl:0", "memory", "500K"},
};

START_TEST(every_way_gives_the_same_bits)
{
    simulate();
    vp_context *plain = vp_context_new();
    assert_ok(vp_context_set(plain, "devices", "cpu"));
    assert_ok(vp_context_set(plain, "threads", "1"));
    assert_ok(vp_context_set(plain, "simd", "baseline"));
    vp_pipeline *other = vp_pipeline_new(plain);
    vp_filter *expected = vp_parse(other, OSEM);
    vp_set_number(expected, "iterations", 2);
    assert_ok(vp_update(expected));

    assert_ok(vp_context_set(context, "devices", ways[_i].devices));
    assert_ok(vp_context_set(context, ways[_i].option, ways[_i].value));
    vp_filter *got = run("%s iterations=2", OSEM);
    ck_assert_mem_eq(floats_of(got), floats_of(expected), IMAGE_BYTES);
    ck_assert_double_eq(vp_result_number(got, "used_events"),
                        vp_result_number(expected, "used_events"));
    ck_assert_double_eq(vp_result_number(got, "log_likelihood"),
                        vp_result_number(expected, "log_likelihood"));
    ck_assert_int_eq(counter("launches") > 0, strstr(ways[_i].devices, "opencl") != NULL);
    vp_pipeline_free(other);
    vp_context_free(plain);
}
END_TEST

START_TEST(further_iterations_move_and_allocate_nothing)
{
    static const char *const names[] = {"upload_bytes", "download_bytes", "allocations",
                                        "compilations"};
    simulate();
    vp_filter *osem = run("%s iterations=2", OSEM);
    int64_t spent[2][ROWS(names)];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < ROWS(names); i++) spent[round][i] = -counter(names[i]);
        vp_set_number(osem, "iterations", round ? 4 : 1);
        assert_ok(vp_update(osem));
        for (int i = 0; i < ROWS(names); i++) spent[round][i] += counter(names[i]);
    }
    for (int i = 0; i < ROWS(names); i++) ck_assert_int_eq(spent[1][i], spent[0][i]);
    ck_assert_int_lt(spent[1][0] - 24 * (int64_t)vp_result_number(osem, "events"), 1000);
    ck_assert_int_lt(spent[1][1], 1000);
}
END_TEST

/* The host runs ahead of the device here, so nothing that a command refers to may go with its job.
 */
START_TEST(a_thousand_small_updates_agree_too)
{
    static const char many[] = "osem a.events size=4 spacing=8 subsets=4 iterations=300";
    run("phantom 8 spacing=4 device=cpu ! simulate_events a.events decays=200 radius=30 length=40");
    ck_assert_mem_eq(floats_of(run(many)), floats_of(run("%s device=cpu", many)),
                     sizeof(float[64]));
}
END_TEST

static void cancel_soon(void *user, const vp_filter *running, double fraction)
{
    (void)running;
    if (fraction > 0.002) vp_pipeline_cancel(user);
}

START_TEST(it_can_be_cancelled)
{
    simulate();
    assert_ok(vp_context_set(context, "devices", _i ? "opencl" : "cpu"));
    vp_filter *osem = vp_parse(pipeline, "osem a.events spacing=8 iterations=1000");
    vp_pipeline_on_progress(pipeline, cancel_soon, pipeline);
    ck_assert_int_eq(vp_update(osem), VP_ERR_CANCELLED);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, every_way_gives_the_same_bits, 0, ROWS(ways));
    tcase_add_test(tests, further_iterations_move_and_allocate_nothing);
    tcase_add_test(tests, a_thousand_small_updates_agree_too);
    tcase_add_loop_test(tests, it_can_be_cancelled, 0, 2);
}
