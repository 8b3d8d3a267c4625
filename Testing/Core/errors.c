/* How mistakes travel: one check at the update is enough, and the message names the cause. */
#include "Testing/Core/fixture.h"
#include "Testing/warnings.h"

#include <stdio.h>
#include <stdlib.h>

START_TEST(a_failed_constructor_is_reported_at_the_update)
{
    vp_filter *good = vp_statistics(source);
    vp_filter *last =
        vp_write(vp_add(source, vp_threshold(vp_gaussian(source, -1), 0, 1)), "out.tif");
    ck_assert_ptr_null(last);
    ck_assert_int_eq(vp_set(last, "path", "other.tif"), VP_ERR_ARGUMENT);
    assert_ok(vp_update(good));
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    ck_assert_int_eq(vp_pipeline_run(pipeline), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "gaussian: sigma=-1");
    ck_assert_int_eq(vp_pipeline_run(pipeline), VP_ERR_ARGUMENT);
    vp_pipeline_clear_error(pipeline);
    ck_assert_str_eq(vp_pipeline_error(pipeline), "");
    assert_ok(vp_pipeline_run(pipeline));
}
END_TEST

START_TEST(a_failed_update_hands_out_no_earlier_result)
{
    vp_filter *last = steps("add value=1 name=a ! statistics");
    assert_ok(vp_update(last));
    vp_set(named("a"), "value", "one");
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    ck_assert(isnan(vp_result_number(last, "min")) && !vp_output(last));
    assert_contains(vp_pipeline_error(pipeline), "value=one");
    assert_ok(vp_set(named("a"), "value", "1"));
    assert_ok(vp_update(last));
    ck_assert(vp_result_number(last, "min") == 1 && executions("a") == 1);
}
END_TEST

static const struct {
    const char *name, *value, *cause, *correction;
} settings[] = {
    {"sigma", "wide", "a length of at least 0", "1"},
    {"sigma", "nan", "sigma=nan", "1"},
    {"sigma", "1,1", "has 2 values", "1,1,0"},
    {"sigma", "2mm", "no unit", "2px"},
    {"sigma", "1e9", "reaches at most", "1"},
    {"sigam", "2", "did you mean 'sigma'", NULL},
    {"order", "1.5", "a whole number from 0 to 3", "1"},
    {"border", "zero", "nearest|constant|reflect|mirror|wrap", "wrap"},
    {"type", "float", "f32", NULL},
    {"device", "cuda", "auto, cpu, gpu, opencl", "cpu"},
    {"name", "in", "another step", "out"},
};

START_TEST(a_bad_setting_fails_each_update_until_it_is_corrected)
{
    vp_filter *smooth = vp_gaussian(source, 1), *last = vp_copy(smooth);
    vp_set(smooth, settings[_i].name, settings[_i].value);
    assert_ok(vp_set(smooth, "truncate", "3"));
    for (int attempt = 0; attempt < 2; attempt++) {
        ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
        assert_contains(vp_pipeline_error(pipeline), "gaussian: ");
        assert_contains(vp_pipeline_error(pipeline), settings[_i].cause);
    }
    assert_ok(vp_set(smooth, settings[_i].name, settings[_i].correction));
    assert_ok(vp_update(last));
}
END_TEST

START_TEST(a_cycle_is_refused)
{
    vp_filter *last = steps("statistics name=a ! statistics");
    assert_ok(vp_set_input(named("a"), "input", last));
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "leads back");
}
END_TEST

static const struct {
    const char *other;
    bool matches;
} grids[] = {
    {"constant 50,40 spacing=500um", true},     {"constant 50,40 spacing=0.500005mm", true},
    {"constant 50,40 spacing=0.5001mm", false}, {"constant 50,41 spacing=0.5mm", false},
    {"phantom 50,40 spacing=0.5mm", false},     {"constant 50,40 spacing=0.5um", false},
};

START_TEST(grids_must_agree_to_a_thousandth_of_a_pixel)
{
    vp_filter *sum = vp_add(vp_parse(pipeline, "constant 50,40 spacing=0.5mm"),
                            vp_parse(pipeline, grids[_i].other));
    ck_assert_int_eq(vp_update(sum), grids[_i].matches ? VP_OK : VP_ERR_ARGUMENT);
    if (!grids[_i].matches)
        assert_contains(vp_pipeline_error(pipeline), "input: 50x40, spacing 0.5,0.5,0.5mm");
}
END_TEST

static const struct {
    const char *text, *warning;
} slips[] = {
    {"constant 40 spacing=10mm ! gaussian 2",
     "under 0.3 pixel on every axis, as the spacing is 10,10,10mm"},
    {"constant 40 spacing=0.1 ! gaussian 2", "over a quarter"},
    {"constant 40 spacing=1um ! median 0.4um", "rounds to 0 pixels"},
    {"constant 40 spacing=10mm ! gaussian 2mm", NULL},
    {"constant 40 spacing=1,1,10 ! gaussian 2", NULL},
    {"constant 4 name=f ! threshold lower=1 ! compose with=@f",
     "of f32 is cast to the first one's u8"},
    {"constant 4 type=i8 name=i ! cast type=u16 ! compose with=@i", "of i8 is cast"},
    {"constant 4 name=f ! threshold lower=1 ! compose with=@f type=u8", NULL},
    {"constant 4 type=u16 name=u ! cast type=f32 ! compose with=@u", NULL},
};

START_TEST(a_likely_slip_gets_a_warning)
{
    char warning[WARNINGS_BYTES] = "";
    vp_pipeline_on_warning(pipeline, add_warning, warning);
    assert_ok(vp_update_info(vp_parse(pipeline, slips[_i].text), NULL));
    if (slips[_i].warning)
        assert_contains(warning, slips[_i].warning);
    else
        ck_assert_str_eq(warning, "");
}
END_TEST

/* In 3D the limit is a quarter of the squared spacing. */
START_TEST(a_default_time_step_is_stable)
{
    char warning[WARNINGS_BYTES] = "";
    vp_pipeline_on_warning(pipeline, add_warning, warning);
    vp_filter *gap =
        vp_parse(pipeline, "phantom 12 spacing=0.125 ! noise 0.1 name=a ! curvature_flow name=b "
                           "! @a ! curvature_flow time_step=0.00390625 ! compare with=@b");
    assert_ok(vp_update(gap));
    ck_assert_double_eq(vp_result_number(gap, "rmse"), 0);
    ck_assert_str_eq(warning, "");
}
END_TEST

START_TEST(the_memory_limit_is_an_error_and_not_the_end)
{
    vp_filter *last = vp_parse(pipeline, "constant 128 value=2 ! mean 30 ! add value=1");
    assert_ok(vp_context_set(context, "memory", "100K"));
    ck_assert_int_eq(vp_update(last), VP_ERR_MEMORY);
    assert_contains(vp_pipeline_error(pipeline), "100 KiB");
    assert_ok(vp_context_set(context, "memory", NULL));
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 127, 127, 127), 3);
    ck_assert_int_eq(vp_update(vp_constant(pipeline, 100000, 100000, 100000, 0)), VP_ERR_MEMORY);
}
END_TEST

START_TEST(a_bad_variable_is_named_unless_it_is_overridden)
{
    const char *variable = _i ? "VOXPIPE_SIMD" : "VOXPIPE_DEVICES";
    setenv(variable, "fastest", 1);
    vp_context *own = vp_context_new();
    vp_pipeline *other = vp_pipeline_new(own);
    vp_filter *last = vp_constant(other, 2, 2, 1, 0);
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(other), variable);
    assert_ok(vp_context_set(own, _i ? "simd" : "devices", _i ? "baseline" : "cpu"));
    assert_ok(vp_update(last));
    vp_pipeline_free(other);
    vp_context_free(own);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_test(tests, a_failed_constructor_is_reported_at_the_update);
    tcase_add_loop_test(tests, a_bad_setting_fails_each_update_until_it_is_corrected, 0,
                        ROWS(settings));
    tcase_add_test(tests, a_failed_update_hands_out_no_earlier_result);
    tcase_add_test(tests, a_cycle_is_refused);
    tcase_add_loop_test(tests, grids_must_agree_to_a_thousandth_of_a_pixel, 0, ROWS(grids));
    tcase_add_loop_test(tests, a_likely_slip_gets_a_warning, 0, ROWS(slips));
    tcase_add_test(tests, a_default_time_step_is_stable);
    tcase_add_test(tests, the_memory_limit_is_an_error_and_not_the_end);
    tcase_add_loop_test(tests, a_bad_variable_is_named_unless_it_is_overridden, 0, 2);
}
