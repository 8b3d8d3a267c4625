/* A program's own filter, in plain C against filter.h. */
#include "Testing/Core/fixture.h"
#include "Testing/warnings.h"

#include <time.h>

static vp_region latest_input;

static void request_mirror(const vp_filter *filter, int input, const vp_region *region,
                           vp_region *needed)
{
    needed->index[0] =
        vp_filter_input_info(filter, input)->size[0] - region->index[0] - region->size[0];
}

static vp_status generate_mirror(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    if (vp_get_number(filter, "fault") == 1) return vp_fail(VP_ERR_UNSUPPORTED, "asked to fail");
    if (vp_get_number(filter, "fault") == 2) return VP_OK;
    vp_view in, out;
    vp_status status = vp_job_input(job, 0, VP_F64, &in);
    if (status == VP_OK) status = vp_job_output(job, &out);
    if (status != VP_OK) return status;
    latest_input = in.region;
    const int64_t *first = region->index, *size = region->size;
    for (int64_t z = first[2]; z < first[2] + size[2]; z++)
        for (int64_t y = first[1]; y < first[1] + size[1]; y++)
            for (int64_t x = first[0]; x < first[0] + size[0]; x++)
                *(float *)vp_view_at(&out, x, y, z, 0) =
                    (float)*(double *)vp_view_at(&in, NX - 1 - x, y, z, 0);
    return VP_OK;
}

static const vp_parameter parameters[] = {
    {"fault", VP_PARAMETER_CHOICE, "none", "how to go wrong", .choices = "none|error|idle"},
    {0},
};

static const vp_filter_class mirror = {
    VP_FILTER_CLASS,
    .name = "mirror",
    .summary = "Reverses x",
    .parameters = parameters,
    .flags = VP_FILTER_HOST,
    .request = request_mirror,
    .generate = generate_mirror,
};

START_TEST(it_gets_regions_casts_and_text)
{
    assert_ok(vp_context_add_filter(context, &mirror));
    vp_filter *last = steps("add value=0.25 ! mirror type=i32");
    assert_ok(vp_update_region(last, &(vp_region){{1, 2, 3, 0}, {4, 1, 2, 1}}));
    ck_assert(latest_input.index[0] == NX - 5 && latest_input.size[0] == 4);
    ck_assert_int_eq(vp_image_info(vp_output(last))->type, VP_I32);
    ck_assert_double_eq(pixel(vp_output(last), 3, 0, 1), ramp_value(NX - 5, 2, 4));
}
END_TEST

START_TEST(its_failure_leaves_no_result)
{
    assert_ok(vp_context_add_filter(context, &mirror));
    vp_filter *last = steps(_i ? "mirror idle name=m" : "mirror error name=m");
    ck_assert_int_ne(vp_update(last), VP_OK);
    ck_assert_str_eq(vp_pipeline_error(pipeline), _i ? "mirror @m: its generate hook made no output"
                                                     : "mirror @m: asked to fail");
    ck_assert_ptr_null(vp_output(last));
}
END_TEST

static vp_status generate_and_warn(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    vp_warn(filter, "from slice %d", (int)region->index[2]);
    /* Long enough for the other devices' threads to take their pieces. */
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return vp_run_point(job, NULL);
}

static _Thread_local int warnings_here;

static void count_warning(void *user, const char *message)
{
    (void)user;
    warnings_here += strstr(message, "warner: from slice") == message;
}

START_TEST(its_warnings_arrive_on_the_updating_thread)
{
    static const vp_filter_class warner = {VP_FILTER_CLASS, .name = "warner", .summary = "Warns",
                                           .generate = generate_and_warn};
    assert_ok(vp_context_add_filter(context, &warner));
    vp_pipeline_on_warning(pipeline, count_warning, NULL);
    assert_ok(vp_update(steps("warner device=cpu,cpu,cpu")));
    ck_assert_int_eq(warnings_here, 3);
}
END_TEST

static vp_status generate_misspelt(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return isnan(vp_get_number(filter, "fualt")) ? vp_run_point(job, NULL) : VP_ERR_ARGUMENT;
}

START_TEST(a_misspelt_parameter_gets_one_warning)
{
    static const vp_filter_class slip = {VP_FILTER_CLASS, .name = "slip", .summary = "Slips",
                                         .parameters = parameters, .generate = generate_misspelt};
    char warnings[WARNINGS_BYTES] = "";
    assert_ok(vp_context_add_filter(context, &slip));
    vp_pipeline_on_warning(pipeline, add_warning, warnings);
    assert_ok(vp_update(steps("slip device=cpu,cpu,cpu")));
    assert_contains(warnings, "slip: a hook asks for 'fualt'");
    ck_assert_ptr_null(strstr(strstr(warnings, "fualt"), "a hook"));
}
END_TEST

START_TEST(a_bad_descriptor_is_refused)
{
    static const vp_parameter bad_default[] = {
        {"n", VP_PARAMETER_INTEGER, "0", "", .min = 1, .max = 2}, {0}};
    static const vp_parameter reserved[] = {{"device", VP_PARAMETER_TEXT}, {0}};
    static const vp_parameter border[] = {{"border", VP_PARAMETER_INTEGER}, {0}};
    static const vp_parameter later[] = {{"n", VP_PARAMETER_TEXT, .flags = 1 << 20}, {0}};
    vp_filter_class bad[10];
    for (int i = 0; i < ROWS(bad); i++) bad[i] = mirror;
    bad[0].struct_size = 0;
    if (_i == 1) assert_ok(vp_context_add_filter(context, &mirror));
    bad[2].generate = NULL;
    bad[3].parameters = bad_default;
    bad[4].parameters = reserved;
    bad[5].parameters = border;
    bad[6].flags = VP_FILTER_POINT;
    bad[7].flags = 1 << 20;
    bad[8].output = (vp_output_rule)7;
    bad[9].parameters = later;
    const char *causes[] = {"VP_FILTER_CLASS", "already",      "generate",        "from 1 to 2",
                            "reserved",        "reserved",     "VP_FILTER_POINT", "later release",
                            "later release",   "later release"};
    ck_assert_int_eq(vp_context_add_filter(context, &bad[_i]), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), causes[_i]);
}
END_TEST

static vp_status generate_copy(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_point(job, NULL);
}

START_TEST(an_engine_refuses_unlike_components_where_it_could_fuse_too)
{
    static const vp_parameter with[] = {
        {"with", VP_PARAMETER_INPUT, .flags = VP_PARAMETER_OWN_COMPONENTS}, {0}};
    static const vp_filter_class uneven = {
        VP_FILTER_CLASS,          "uneven", "", .parameters = with, .flags = VP_FILTER_POINT,
        .generate = generate_copy};
    assert_ok(vp_context_add_filter(context, &uneven));
    vp_filter *last = steps("compose @in name=two ! @in ! compose @in,@in ! add 1 ! uneven @two");
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "its input's size and components");
}
END_TEST

START_TEST(a_result_may_not_take_a_key_of_the_command)
{
    ck_assert_int_eq(vp_filter_set_result(steps("statistics"), "name", 1), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "'name' is reserved");
}
END_TEST

static int count_listed(const char *name, const vp_filter_class *due)
{
    int count = 0;
    const vp_filter_class *known;
    for (size_t i = 0; (known = vp_context_filter(context, i)); i++)
        if (strcmp(known->name, name) == 0) count += known == due ? 1 : 100;
    return count;
}

START_TEST(it_may_take_a_built_in_name)
{
    static vp_filter_class own;
    own = mirror;
    own.name = "threshold";
    assert_ok(vp_context_add_filter(context, &own));
    ck_assert_int_eq(count_listed("threshold", &own), 1);
    vp_filter *by_name[] = {steps("threshold"), vp_filter_after(source, "threshold")};
    for (int i = 0; i < 2; i++) {
        assert_ok(vp_update(by_name[i]));
        ck_assert_double_eq(pixel(vp_output(by_name[i]), 0, 0, 0), NX - 1);
    }
    /* The second has a threshold as a part. */
    vp_filter *built_in[] = {vp_threshold(source, 0, 5),
                             steps("region_grow seeds=0,0,0 lower=0 upper=5")};
    for (int i = 0; i < 2; i++) {
        assert_ok(vp_update(built_in[i]));
        vp_image *mask = vp_output(built_in[i]);
        ck_assert(pixel(mask, 5, 0, 0) == 1 && pixel(mask, 6, 0, 0) == 0);
    }
}
END_TEST

START_TEST(the_built_in_descriptors_pass_the_same_checks)
{
    const vp_filter_class *known;
    size_t count = 0;
    for (; (known = vp_context_filter(context, count)); count++)
        assert_ok(vp_context_add_filter(context, known));
    ck_assert_uint_gt(count, 20);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_test(tests, it_gets_regions_casts_and_text);
    tcase_add_loop_test(tests, its_failure_leaves_no_result, 0, 2);
    tcase_add_test(tests, a_misspelt_parameter_gets_one_warning);
    tcase_add_test(tests, its_warnings_arrive_on_the_updating_thread);
    tcase_add_loop_test(tests, a_bad_descriptor_is_refused, 0, 10);
    tcase_add_test(tests, an_engine_refuses_unlike_components_where_it_could_fuse_too);
    tcase_add_test(tests, a_result_may_not_take_a_key_of_the_command);
    tcase_add_test(tests, it_may_take_a_built_in_name);
    tcase_add_test(tests, the_built_in_descriptors_pass_the_same_checks);
}
