/* A filter that needs whole lines is divided along the other axes, so it sees each line once. */
#include "Testing/Core/fixture.h"

#include <stdatomic.h>

enum { WIDTH = 64, HEIGHT = 256, DEPTH = 128 };

static atomic_llong pixels_seen;
static int axis;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->whole_lines[axis] = true;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    (void)region;
    vp_view in;
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &in);
    if (status != VP_OK) return status;
    ck_assert_int_eq(in.region.size[axis], axis == 1 ? HEIGHT : DEPTH);
    pixels_seen += in.region.size[0] * in.region.size[1] * in.region.size[2];
    return vp_run_point(job, NULL);
}

static const vp_filter_class lines_class = {VP_FILTER_CLASS, .name = "lines", .summary = "",
                                            .inform = inform, .generate = generate};

START_TEST(each_line_is_fetched_once)
{
    axis = 1 + _i % 2;
    assert_ok(vp_context_add_filter(context, &lines_class));
    assert_ok(_i < 2 ? vp_context_set(context, "memory", "3M")
                     : vp_context_set(context, "devices", "cpu,cpu"));
    vp_filter *lines = vp_filter_after(vp_constant(pipeline, WIDTH, HEIGHT, DEPTH, 3), "lines");
    vp_filter *measured = vp_statistics(lines);
    assert_ok(vp_update(measured));
    ck_assert_double_eq(vp_result_number(measured, "sum"), 3.0 * WIDTH * HEIGHT * DEPTH);
    ck_assert_int_gt(vp_filter_counter(lines, "tiles"), 1);
    ck_assert_int_eq(pixels_seen, (long long)WIDTH * HEIGHT * DEPTH);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, each_line_is_fetched_once, 0, 4);
}
