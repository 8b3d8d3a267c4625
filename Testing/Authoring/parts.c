/* A program's filters that are made of others. */
#include "Testing/Core/fixture.h"

#include <voxpipe/test.h>

static const vp_parameter parameters[] = {{"value", VP_PARAMETER_NUMBER, "2", "the factor"}, {0}};

/* value * input + 1 */
static vp_filter *expand_affine(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *scaled = vp_filter_after(vp_filter_input(filter, 0), "multiply");
    vp_part_real(vp_part_inherit(scaled, "value"));
    return vp_add_value(vp_part_publish(vp_statistics(scaled)), 1);
}

static vp_filter *expand_twice(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *once =
        vp_part_inherit(vp_filter_after(vp_filter_input(filter, 0), "affine"), "value");
    return vp_part_inherit(vp_filter_after(once, "affine"), "value");
}

static vp_filter *expand_faulty(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *input = vp_filter_input(filter, 0);
    double value = vp_get_number(filter, "value");
    if (value == 0) return input;
    return value == 1 ? vp_filter_after(input, "nonesuch") : vp_gaussian(input, -value);
}

#define MADE_OF_PARTS(called, hook)                                                                \
    {                                                                                              \
        VP_FILTER_CLASS, .name = (called), .summary = "", .parameters = parameters,                \
                         .expand = (hook)                                                          \
    }

static const vp_filter_class classes[] = {MADE_OF_PARTS("affine", expand_affine),
                                          MADE_OF_PARTS("twice", expand_twice),
                                          MADE_OF_PARTS("faulty", expand_faulty)};

static void add_classes(void)
{
    for (int i = 0; i < ROWS(classes); i++) assert_ok(vp_context_add_filter(context, &classes[i]));
}

START_TEST(parts_follow_the_settings_and_stay_lazy)
{
    add_classes();
    vp_filter *last = steps("affine name=f keep=true ! add value=4");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 2, 5);
    assert_ramp(vp_output(named("f")), 2, 1);
    ck_assert_double_eq(vp_result_number(named("f"), "max"),
                        2 * ramp_value(NX - 1, NY - 1, NZ - 1));
    ck_assert_ptr_null(vp_pipeline_filter(pipeline, 3));

    vp_set_number(last, "value", 5);
    assert_ok(vp_update(last));
    ck_assert_int_eq(executions("f"), 1);
    vp_set_number(named("f"), "value", 3);
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 3, 6);
    ck_assert_int_eq(executions("f"), 2);
    ck_assert_str_eq(vp_filter_devices(named("f")), "cpu");

    assert_ok(vp_image_set_pixel(ramp, 0, 0, 0, 0, 0, 7));
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 0, 0, 0), 27);
}
END_TEST

START_TEST(parts_may_have_parts)
{
    add_classes();
    vp_filter *last = steps("twice value=3 type=i32");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 9, 4);
    ck_assert_int_eq(vp_image_info(vp_output(last))->type, VP_I32);
    assert_ok(vp_test_filter(last));
}
END_TEST

START_TEST(a_reader_of_replaced_parts_has_no_output)
{
    add_classes();
    vp_filter *last = steps("affine name=f ! statistics");
    assert_ok(vp_update(last));
    vp_set_number(named("f"), "value", 3);
    assert_ok(vp_update_info(named("f"), NULL));
    ck_assert_ptr_null(vp_output(last));
}
END_TEST

START_TEST(faults_are_the_wholes_and_can_be_corrected)
{
    static const char *const messages[] = {"nonesuch", "sigma=-2"};
    add_classes();
    vp_filter *last = steps("faulty name=f");
    vp_set_number(last, "value", _i + 1);
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), messages[_i]);
    ck_assert_int_eq(strncmp(vp_last_error(), "faulty @f: ", 11), 0);
    vp_set_number(last, "value", 0);
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_test(tests, parts_follow_the_settings_and_stay_lazy);
    tcase_add_test(tests, parts_may_have_parts);
    tcase_add_test(tests, a_reader_of_replaced_parts_has_no_output);
    tcase_add_loop_test(tests, faults_are_the_wholes_and_can_be_corrected, 0, 2);
}
