/* A program's filters that publish tables, and take lists of inputs and numbers. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <voxpipe/table.h>

static const vp_parameter parameters[] = {
    {"with", VP_PARAMETER_INPUT, .flags = VP_PARAMETER_LIST},
    {"weights", VP_PARAMETER_NUMBER, "1", .flags = VP_PARAMETER_LIST},
    {"column", VP_PARAMETER_TEXT, "weight"},
    {0},
};

/* A row for each input. */
static vp_status list_inputs(vp_filter *filter, int pass, const vp_totals *totals,
                             vp_pass_kind *kind)
{
    (void)pass, (void)totals;
    *kind = VP_PASS_DONE;
    int count = 0;
    while (vp_filter_input_info(filter, count)) count++;
    vp_data_table *table = vp_data_table_new((size_t)count);
    int64_t *bytes = vp_data_table_add(table, "bytes", VP_I64);
    uint64_t *large = vp_data_table_add(table, "large", VP_U64);
    double *weights = vp_data_table_add(table, vp_get_text(filter, "column"), VP_F64);
    for (int i = 0; i < count && weights; i++) {
        bytes[i] = (int64_t)vp_type_size(vp_filter_input_info(filter, i)->type);
        large[i] = UINT64_MAX - (uint64_t)i;
    }
    if (weights) vp_get_numbers(filter, "weights", weights, (size_t)count);
    return vp_filter_set_table(filter, "inputs", table);
}

static vp_status no_scan(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)job, (void)filter, (void)region;
    return VP_OK;
}

static const vp_filter_class lister = {
    VP_FILTER_CLASS,          .name = "lister",          .summary = "",
    .parameters = parameters, .output = VP_OUTPUT_INPUT, .generate = no_scan,
    .next_pass = list_inputs,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *part = vp_part_new(filter, &lister, vp_filter_input(filter, 0));
    return vp_part_publish(vp_part_inherit(part, "with weights column"));
}

static const vp_filter_class wrapper = {
    VP_FILTER_CLASS,          .name = "wrapper",         .summary = "",
    .parameters = parameters, .output = VP_OUTPUT_INPUT, .expand = expand,
};

static vp_filter *add_lister(bool wrapped)
{
    assert_ok(vp_context_add_filter(context, wrapped ? &wrapper : &lister));
    steps("cast u8 name=a ! cast i16 name=b ! cast f64 name=c");
    vp_filter *filter = steps(wrapped ? "wrapper" : "lister");
    assert_ok(vp_set(filter, "with", "@a,@b,@c,@a,@b"));
    assert_ok(vp_set(filter, "weights", "1,2,3,4,5,6.5"));
    return filter;
}

START_TEST(a_table_is_exact_and_outlives_its_filter)
{
    static const int64_t bytes[] = {4, 1, 2, 8, 1, 2};
    vp_filter *filter = add_lister(_i);
    ck_assert_ptr_null(vp_result_table(filter, NULL));
    assert_ok(vp_update(filter));
    ck_assert_str_eq(vp_result_table_name(filter, 0), "inputs");
    ck_assert_ptr_null(vp_result_table_name(filter, 1));
    vp_data_table *table = vp_data_table_retain(vp_result_table(filter, "inputs"));

    assert_ok(vp_set_inputs(filter, "with", (vp_filter *[]){named("c"), named("b")}, 2));
    assert_ok(vp_update(filter));
    ck_assert_uint_eq(vp_data_table_rows(vp_result_table(filter, NULL)), 3);
    ck_assert_double_eq(vp_data_table_number(vp_result_table(filter, NULL), "bytes", 1), 8);
    assert_ok(vp_set(filter, "with", NULL));
    assert_ok(vp_update(filter));
    ck_assert_uint_eq(vp_data_table_rows(vp_result_table(filter, NULL)), 1);

    ck_assert_uint_eq(vp_data_table_rows(table), 6);
    ck_assert_str_eq(vp_data_table_column(table, 2), "weight");
    ck_assert_ptr_null(vp_data_table_column(table, 3));
    ck_assert_mem_eq(vp_data_table_values(table, "bytes", VP_I64), bytes, sizeof bytes);
    const uint64_t *large = vp_data_table_values(table, "large", VP_U64);
    ck_assert_uint_eq(large[5], UINT64_MAX - 5);
    ck_assert_double_eq(vp_data_table_number(table, "weight", 5), 6.5);
    vp_data_table_release(table);
}
END_TEST

START_TEST(wrong_questions_are_explained)
{
    vp_filter *filter = add_lister(false);
    assert_ok(vp_update(filter));
    ck_assert_ptr_null(vp_result_table(filter, "input"));
    assert_contains(vp_pipeline_error(pipeline), "did you mean 'inputs'");
    const vp_data_table *table = vp_result_table(filter, NULL);
    ck_assert_int_eq(vp_data_table_type(table, "byte"), VP_TYPE_NONE);
    assert_contains(vp_last_error(), "did you mean 'bytes'");
    ck_assert_ptr_null(vp_data_table_values(table, "bytes", VP_F64));
    assert_contains(vp_last_error(), "i64, not f64");
    ck_assert_double_nan(vp_data_table_number(table, "bytes", 6));
    assert_contains(vp_last_error(), "no row 6");

    vp_set(filter, "column", "bytes");
    ck_assert_int_eq(vp_update(filter), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "'bytes' is empty or repeated");
    ck_assert_ptr_null(vp_result_table(filter, NULL));
}
END_TEST

START_TEST(bad_lists_are_refused)
{
    static const char *const rows[][2] = {
        {"lister with=@a,b", "with=@name"},
        {"lister with=@a,", "with=@name"},
        {"lister with=@a,@nothing", "name=nothing"},
        {"lister weights=1,,2", "several with commas"},
        {"add with=@a,@b", "takes one"},
        {"crop size=2 name=small ! @a ! lister with=@b,@small", "resample like="},
    };
    add_lister(false);
    for (int i = 0; i < ROWS(rows); i++) {
        char text[96];
        snprintf(text, sizeof text, "@in ! %s", rows[i][0]);
        ck_assert_int_eq(vp_update(vp_parse(pipeline, text)), VP_ERR_ARGUMENT);
        assert_contains(vp_pipeline_error(pipeline), rows[i][1]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, a_table_is_exact_and_outlives_its_filter, 0, 2);
    tcase_add_test(tests, wrong_questions_are_explained);
    tcase_add_test(tests, bad_lists_are_refused);
}
