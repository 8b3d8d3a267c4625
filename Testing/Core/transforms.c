/* Transform ports: what runs, and when, if one step finds a transform that another applies. */
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

static const vp_parameter parameters[] = {
    {"by", VP_PARAMETER_NUMBER, "0"},
    {"initial", VP_PARAMETER_TRANSFORM},
    {"fault", VP_PARAMETER_CHOICE, "none", .choices = "none|fails|forgets"},
    {0},
};

static bool always_changes;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    return vp_get_transform(filter, "initial", vp_filter_state(filter));
}

/* Adds `by` and the input's first pixel to the initial shift along x. */
static vp_status look(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    vp_view in;
    vp_status status = vp_job_input(job, 0, VP_F64, &in);
    if (status == VP_OK && !region->index[0] && !region->index[1] && !region->index[2])
        ((double *)vp_filter_state(filter))[12] = *(double *)in.data;
    return status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    const double fault = vp_get_number(filter, "fault");
    if (pass == 0 || fault == 2) return VP_OK;
    if (fault == 1) return vp_fail(VP_ERR_ARGUMENT, "no overlap");
    double matrix[13];
    memcpy(matrix, vp_filter_state(filter), sizeof matrix);
    matrix[3] += vp_get_number(filter, "by") + matrix[12];
    return vp_filter_set_transform(filter, matrix);
}

static bool changed(const vp_filter *filter)
{
    (void)filter;
    return always_changes;
}

static const vp_filter_class find_class = {
    VP_FILTER_CLASS,
    .name = "find",
    .summary = "Finds a shift",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .flags = VP_FILTER_TRANSFORM | VP_FILTER_HOST,
    .state_size = 13 * sizeof(double),
    .inform = inform,
    .generate = look,
    .next_pass = next_pass,
    .changed = changed,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *input = vp_filter_input(filter, 0), *moved = vp_resample(input);
    vp_filter *finder = vp_part_inherit(vp_part_new(filter, &find_class, input), "by initial");
    vp_set_input(moved, "transform", vp_part_publish(finder));
    return moved;
}

static const vp_filter_class align_class = {
    VP_FILTER_CLASS,
    .name = "align",
    .summary = "Finds a shift and applies it",
    .parameters = parameters,
    .flags = VP_FILTER_TRANSFORM,
    .changed = changed,
    .expand = expand,
};

static vp_filter *parse(const char *text)
{
    always_changes = false;
    assert_ok(vp_context_add_filter(context, &find_class));
    assert_ok(vp_context_add_filter(context, &align_class));
    return steps(text);
}

static void assert_shifted(vp_filter *filter, int by)
{
    assert_ok(vp_update(filter));
    for (int x = 0; x < NX; x++)
        ck_assert_double_eq(pixel(vp_output(filter), x, 2, 3),
                            x + by < NX ? ramp_value(x + by, 2, 3) : 0);
}

static const struct {
    const char *text;
    int by;
} shifts[] = {
    {"find by=2 name=r ! resample transform=@r.transform", 2},
    {"find by=2 name=r ! resample transform=@r", 2},
    {"find by=-3 name=r ! resample transform=@r.transform invert=true", 3},
    {"align by=4", 4},
    {"align by=1 name=r ! @in ! align by=2 initial=@r.transform", 3},
    /* The second finder sees the first one's image, whose first pixel is 2. */
    {"align by=2 ! find by=1 name=r ! @in ! resample transform=@r.transform", 3},
};

START_TEST(the_transform_is_found_before_it_is_applied)
{
    assert_shifted(parse(shifts[_i].text), shifts[_i].by);
}
END_TEST

START_TEST(each_step_runs_once_and_again_only_after_a_change)
{
    vp_filter *last = parse("add 0 name=a ! align by=2 name=r ! @a ! resample transform=@r name=b");
    assert_shifted(last, 2);
    assert_shifted(last, 2);
    ck_assert_int_eq(executions("a"), 1);
    ck_assert_int_eq(executions("b"), 1);
    ck_assert_ptr_null(vp_output(named("a")));
    assert_ok(vp_set_number(named("r"), "by", 5));
    assert_shifted(last, 5);
    double matrix[12];
    assert_ok(vp_result_transform(named("r"), matrix));
    static const double shift[12] = {1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0};
    for (int i = 0; i < 12; i++) ck_assert_double_eq(matrix[i], shift[i]);
    assert_ok(vp_set(last, "transform", NULL));
    assert_shifted(last, 0);
    assert_ok(vp_set_input(last, "transform", named("r")));
    assert_shifted(last, 5);
}
END_TEST

START_TEST(a_step_that_always_changes_does_not_keep_the_update_going)
{
    vp_filter *last = parse("align by=2");
    always_changes = true;
    assert_shifted(last, 2);
    assert_shifted(last, 2);
}
END_TEST

static void count_warning(void *count, const char *text)
{
    assert_contains(text, "outside the input");
    ++*(int *)count;
}

START_TEST(warnings_are_about_the_transform_that_was_found)
{
    int warnings = 0;
    vp_pipeline_on_warning(pipeline, count_warning, &warnings);
    vp_filter *last = parse("crop index=15,0,0 size=4,4,4 name=far ! @in ! crop size=4,4,4 ! "
                            "find by=-15 name=r ! resample like=@far transform=@r");
    assert_ok(vp_update(last));
    ck_assert_int_eq(warnings, 0);
    ck_assert_double_eq(pixel(vp_output(last), 1, 2, 3), ramp_value(1, 2, 3));
    assert_ok(vp_set_number(named("r"), "by", 0));
    assert_ok(vp_update(last));
    ck_assert_int_eq(warnings, 1);
}
END_TEST

static void check_progress(void *latest, const vp_filter *running, double fraction)
{
    (void)running;
    ck_assert_double_gt(fraction, *(double *)latest);
    *(double *)latest = fraction;
}

START_TEST(progress_rises_to_one_over_all_stages)
{
    double latest = 0;
    vp_pipeline_on_progress(pipeline, check_progress, &latest);
    assert_ok(vp_update(parse("align by=1 ! align by=1 ! statistics")));
    ck_assert_double_eq(latest, 1);
}
END_TEST

static const struct {
    const char *fault, *reason;
} faults[] = {{"fails", "no overlap"}, {"forgets", "published no transform"}};

START_TEST(nothing_is_written_if_no_transform_is_found)
{
    vp_filter *last = parse("write a.nrrd ! find by=1 name=r ! resample transform=@r");
    assert_ok(vp_set(named("r"), "fault", faults[_i].fault));
    ck_assert_int_ne(vp_update(last), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), faults[_i].reason);
    ck_assert_int_ne(access("a.nrrd", F_OK), 0);
    ck_assert_int_ne(vp_result_transform(named("r"), (double[12]){0}), VP_OK);
    assert_ok(vp_set(named("r"), "fault", "none"));
    assert_shifted(last, 1);
    ck_assert_int_eq(access("a.nrrd", F_OK), 0);
}
END_TEST

START_TEST(a_pipeline_may_end_with_the_step_that_finds_it)
{
    vp_filter *last = parse("align by=7");
    assert_ok(vp_pipeline_run(pipeline));
    assert_ok(vp_pipeline_time(pipeline, NULL, NULL));
    double matrix[12];
    assert_ok(vp_result_transform(last, matrix));
    ck_assert_double_eq(matrix[3], 7);
}
END_TEST

static const struct {
    const char *value, *reason;
} refusals[] = {
    {"@in.transform", "finds no transform"},
    {"@r.matrix", "give @r.transform"},
    {"@q.transform", "name=q"},
    {"@later.transform", "leads back"},
};

START_TEST(a_wrong_port_is_refused)
{
    vp_filter *last = parse("find name=r ! resample name=moved ! find name=later");
    vp_set(named("moved"), "transform", refusals[_i].value);
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), refusals[_i].reason);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, the_transform_is_found_before_it_is_applied, 0, ROWS(shifts));
    tcase_add_test(tests, each_step_runs_once_and_again_only_after_a_change);
    tcase_add_test(tests, a_step_that_always_changes_does_not_keep_the_update_going);
    tcase_add_test(tests, warnings_are_about_the_transform_that_was_found);
    tcase_add_test(tests, progress_rises_to_one_over_all_stages);
    tcase_add_loop_test(tests, nothing_is_written_if_no_transform_is_found, 0, ROWS(faults));
    tcase_add_test(tests, a_pipeline_may_end_with_the_step_that_finds_it);
    tcase_add_loop_test(tests, a_wrong_port_is_refused, 0, ROWS(refusals));
}
