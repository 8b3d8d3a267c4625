/* measure and relabel with very many objects, and within budgets, on the CPU and on OpenCL. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <stdlib.h>

static vp_filter *parsed(const char *size, const char *text)
{
    char whole[512];
    snprintf(whole, sizeof whole, "constant %s device=cpu name=c ! %s", size, text);
    vp_filter *last = vp_parse(pipeline, whole);
    ck_assert_msg(last, "%s", vp_pipeline_error(pipeline));
    return last;
}

static void assert_same_table(const vp_data_table *a, const vp_data_table *b)
{
    const size_t rows = vp_data_table_rows(a);
    ck_assert_uint_eq(vp_data_table_rows(b), rows);
    const char *name;
    for (size_t i = 0; (name = vp_data_table_column(a, i)); i++) {
        const vp_type type = vp_data_table_type(a, name);
        ck_assert_msg(memcmp(vp_data_table_values(a, name, type),
                             vp_data_table_values(b, name, type), rows * sizeof(double)) == 0,
                      "the column %s differs", name);
    }
}

/* Slanting blocks, whose sparse labels recur far apart. The intensities need two scans. */
#define BLOCKS(type, values)                                                                       \
    "expr (floor((x+z)/7)+17*floor((y+z)/5)+389*floor(z/6))%2500*100003 type=" type                \
    " device=cpu name=l ! @c ! expr sin(x*y+z)*1e-9 type=" values " device=cpu name=v ! @l ! "

static const struct {
    const char *steps, *device, *budget;
} streams[] = {
    {BLOCKS("u32", "f32") "relabel min_size=200 ! measure intensity=@v", "cpu", "memory"},
    {BLOCKS("u32", "f32") "relabel min_size=200 ! measure intensity=@v", "opencl", "device_memory"},
    {BLOCKS("f64", "f64") "measure intensity=@v", "opencl", "device_memory"},
};

START_TEST(a_tenth_of_the_memory_gives_the_same_table)
{
    enum { LABEL_BYTES = 48 * 40 * 320 * 4, BUDGET = LABEL_BYTES / 10 };
    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_filter *measure = parsed("48,40,320", streams[_i].steps);
    assert_ok(vp_update(measure));
    vp_data_table *whole = vp_data_table_retain(vp_result_table(measure, "objects"));
    ck_assert_uint_gt(vp_data_table_rows(whole), 1000);

    vp_context *small = vp_context_new();
    char budget[16];
    snprintf(budget, sizeof budget, "%d", BUDGET);
    assert_ok(vp_context_set(small, streams[_i].budget, budget));
    assert_ok(vp_context_set(small, "devices", streams[_i].device));
    vp_pipeline_free(pipeline);
    pipeline = vp_pipeline_new(small);
    measure = parsed("48,40,320", streams[_i].steps);
    assert_ok(vp_pipeline_run(pipeline));
    assert_same_table(whole, vp_result_table(measure, "objects"));
    ck_assert_int_ge(vp_filter_counter(measure, "tiles"), 20);
    ck_assert_int_le(vp_context_counter(small, _i ? "peak_device_bytes" : "peak_host_bytes"),
                     BUDGET);
    vp_data_table_release(whole);
    vp_context_free(small);
}

/* On a device, these outgrow the first table and take several batches; in 200K they also need
 * parts, and slices of the lookup. The last is two million objects on a device, which is slow on
 * PoCL and so only for VOXPIPE_TEST_ALL. */
static const struct {
    int rows;
    const char *device, *memory;
    int stride;
} crowds[] = {{4000, "cpu", NULL, 1021},
              {80, "opencl", NULL, 1},
              {30, "opencl", "200K", 1021},
              {60, "opencl", "200K", 1},
              {4000, "opencl", NULL, 1021}};

START_TEST(every_pair_of_pixels_is_an_object)
{
    enum { WIDTH = 1000 };
    const int count = WIDTH / 2 * crowds[_i].rows;
    char size[32], text[256];
    snprintf(size, sizeof size, "%d,%d", WIDTH, crowds[_i].rows);
    /* The labels descend, and relabel keeps their order. */
    snprintf(text, sizeof text,
             "expr (%d-floor((x+%d*y)/2))*%d type=u32 device=cpu name=l ! @c ! expr x device=cpu "
             "name=v ! @l ! relabel ! measure intensity=@v",
             count, WIDTH, crowds[_i].stride);
    assert_ok(vp_context_set(context, "devices", crowds[_i].device));
    assert_ok(vp_context_set(context, "device_memory", crowds[_i].memory));
    vp_filter *measure = parsed(size, text);
    assert_ok(vp_pipeline_run(pipeline));
    const vp_data_table *table = vp_result_table(measure, "objects");
    ck_assert_uint_eq(vp_data_table_rows(table), count);
    const int64_t *labels = vp_data_table_values(table, "label", VP_I64);
    const double *areas = vp_data_table_values(table, "volume", VP_F64);
    const double *ys = vp_data_table_values(table, "centroid_y", VP_F64);
    const double *means = vp_data_table_values(table, "mean", VP_F64);
    for (int row = 0; row < count; row++) {
        const div_t first = div(2 * (count - 1 - row), WIDTH);
        if (labels[row] != row + 1 || areas[row] != 2 || ys[row] != first.quot ||
            means[row] != first.rem + 0.5)
            ck_abort_msg("row %d is wrong", row);
    }
}

START_TEST(labels_stay_on_the_device)
{
    vp_filter *measure =
        steps("cast u32 device=cpu ! relabel ! relabel drop_border=true ! measure intensity=@in");
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_double_eq(vp_result_number(measure, "count"), (NX - 2) * (NY - 2) * (NZ - 2));
    ck_assert_int_eq(counter("downloads"), 0);
}

START_TEST(a_device_names_a_pixel_that_is_no_label)
{
    ck_assert_int_eq(vp_update(steps("expr x==5&&y==6&&z==2?0.5:a type=f64 device=cpu ! measure")),
                     VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "pixel 5,6,2,0 is not");
}

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, a_tenth_of_the_memory_gives_the_same_table, 0, ROWS(streams));
    const bool is_quick = !testing_all();
    tcase_add_loop_test(tests, every_pair_of_pixels_is_an_object, 0, ROWS(crowds) - is_quick);
    tcase_add_test(tests, labels_stay_on_the_device);
    tcase_add_test(tests, a_device_names_a_pixel_that_is_no_label);
}
