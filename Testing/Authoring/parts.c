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
    switch ((int)value) {
    case 1: return vp_filter_after(input, "nonesuch");
    case 2: return vp_gaussian(input, -value);
    case 3: return vp_part_inherit(vp_median(input, 1), "raduis");
    case 4: vp_statistics(input); break;
    case 5: vp_keep(input); break;
    case 6: return NULL;
    default: return vp_part_publish(vp_statistics(vp_part_publish(vp_statistics(input))));
    }
    return vp_copy(input);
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

START_TEST(a_rewired_measuring_step_has_no_output)
{
    vp_filter *first = vp_statistics(source), *second = vp_statistics(first);
    assert_ok(vp_update(second));
    vp_set_input(first, "input", second);
    ck_assert_ptr_null(vp_output(first));
}
END_TEST

static vp_filter *expand_source(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return vp_add_value(vp_constant(vp_filter_pipeline(filter), NX, NY, NZ, 1), 2);
}

static vp_status inform_source(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->info->type = VP_U8;
    return VP_OK;
}

START_TEST(a_source_of_parts_is_kept)
{
    static const vp_filter_class threes = {VP_FILTER_CLASS,         .name = "threes",
                                           .summary = "",           .flags = VP_FILTER_SOURCE,
                                           .inform = inform_source, .expand = expand_source};
    assert_ok(vp_context_add_filter(context, &threes));
    vp_filter *last = vp_parse(pipeline, "threes name=f ! add 1");
    assert_ok(vp_update(last));
    vp_set_number(last, "value", 2);
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 0, 5);
    ck_assert_int_eq(executions("f"), 1);
}
END_TEST

START_TEST(faults_are_the_wholes_and_can_be_corrected)
{
    static const char *const messages[] = {"nonesuch",  "sigma=-2",      "raduis",  "never run",
                                           "own parts", "returned NULL", "only one"};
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
    tcase_add_test(tests, a_rewired_measuring_step_has_no_output);
    tcase_add_test(tests, a_source_of_parts_is_kept);
    tcase_add_test(tests, a_reader_of_replaced_parts_has_no_output);
    tcase_add_loop_test(tests, faults_are_the_wholes_and_can_be_corrected, 0, 7);
}
