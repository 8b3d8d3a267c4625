/* What the harness cannot describe of measure and relabel: the file, refusals and extreme sums. */
#include "Filters/Objects/csv.h"
#include "Filters/Objects/lookup.h"
#include "Filters/Objects/shape.h"
#include "Testing/Core/fixture.h"

#include "Core/text.h"

#include <stdio.h>
#include <unistd.h>

static vp_filter *updated(const char *text)
{
    vp_filter *last = vp_parse(pipeline, text);
    assert_ok(vp_update(last));
    return last;
}

static double cell(vp_filter *measure, const char *column, size_t row)
{
    return vp_data_table_number(vp_result_table(measure, "objects"), column, row);
}

/* "" if there is no such file. */
static const char *text_of(const char *path)
{
    static char text[1024];
    FILE *file = fopen(path, "rb");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file) fclose(file);
    return text;
}

#define SHAPE_COLUMNS(middle)                                                                      \
    "label,count,volume,centroid_x,centroid_y,centroid_z,box_index_x,box_index_y,box_index_z,"     \
    "box_size_x,box_size_y,box_size_z,major_length," middle "minor_length,major_x,major_y,"        \
    "major_z,minor_x,minor_y,minor_z"

static const struct {
    const char *steps, *csv;
} files[] = {
    {"constant 3 value=0 ! measure", SHAPE_COLUMNS("middle_length,") "\n"},
    {"constant 2,1,1,2 value=-7 spacing=0.5,3,9 ! measure",
     SHAPE_COLUMNS("") ",time_point\n-7,2,3,0.25,0,0,0,0,0,2,1,1,1,0,1,0,0,0,1,0,0\n"
                       "-7,2,3,0.25,0,0,0,0,0,2,1,1,1,0,1,0,0,0,1,0,1\n"},
    {"constant 2,1 value=0 ! expr x?nan:-inf name=v ! "
     "expr x?1e30:1 type=u64 ! measure intensity=@v",
     SHAPE_COLUMNS("") ",mean,std,min,max,sum,nan_count\n"
                       "1,1,1,0,0,0,0,0,0,1,1,1,0,0,1,0,0,0,1,0,-Inf,NaN,-Inf,-Inf,-Inf,0\n"
                       "18446744073709551615,1,1,1,0,0,1,0,0,1,1,1,0,0,1,0,0,0,1,0,NaN,NaN,NaN,NaN,"
                       "0,1\n"},
};

START_TEST(the_file_holds_the_table)
{
    vp_filter *measure = vp_parse(pipeline, files[_i].steps);
    assert_ok(vp_set(measure, "path", "t.csv"));
    assert_ok(vp_update(measure));
    ck_assert_str_eq(text_of("t.csv"), files[_i].csv);
}

START_TEST(the_file_is_written_only_when_due)
{
    vp_filter *measure = steps("threshold 100 name=t ! measure path=t.csv name=m");
    assert_ok(vp_update(measure));
    assert_ok(vp_update(measure));
    ck_assert_int_eq(executions("m"), 1);
    ck_assert_int_eq(unlink("t.csv"), 0);
    assert_ok(vp_update(measure));
    assert_contains(text_of("t.csv"), "\n1,1890,");

    assert_ok(vp_set(named("t"), "lower", "200"));
    assert_ok(vp_pipeline_time(pipeline, NULL, NULL));
    assert_contains(text_of("t.csv"), "\n1,1890,");
    vp_filter *later = steps("add value=0.5 ! measure");
    ck_assert_int_eq(vp_pipeline_run(pipeline), VP_ERR_ARGUMENT);
    assert_contains(text_of("t.csv"), "\n1,1890,");
    assert_ok(vp_set_input(later, "input", source));
    assert_ok(vp_pipeline_run(pipeline));
    assert_contains(text_of("t.csv"), "\n1,1869,");
}

static const struct {
    const char *steps, *message;
} refusals[] = {
    {"expr x==5&&y==6&&z==2?0.5:a ! measure", "pixel 5,6,2,0 is not"},
    {"expr x==20&&y==0&&z==1?inf:a ! relabel", "pixel 20,0,1,0 is not"},
    {"compose with=@in ! relabel", "labels must have one component, but these have 2"},
    {"compose with=@in name=c ! @in ! measure intensity=@c", "pick one with channel"},
    {"measure path=a.tif", "\"a.tif\" must end in .csv"},
    {"measure path=absent/a.csv", "cannot write \"absent/a.csv\""},
    {"measure path=a.csv ! measure path=./a.csv", "two steps write one file"},
    {"relabel min_size=9 max_size=8", "min_size, 9, is above max_size, 8"},
    {"clamp upper=1204 ! relabel type=u8",
     "there are 256 objects, but labels of type u8 end at 255"},
    {"constant 1048576,1048576,8 ! measure", "below 2^63"},
};

START_TEST(bad_input_is_refused)
{
    const char *text = refusals[_i].steps;
    vp_filter *last = strstr(text, "constant") ? vp_parse(pipeline, text) : steps(text);
    ck_assert_int_ne(vp_update(last), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), refusals[_i].message);
    ck_assert_int_ne(access("a.csv", F_OK), 0);
}

START_TEST(a_type_may_be_just_wide_enough)
{
    vp_filter *relabel = steps("clamp upper=1203 ! relabel type=u8");
    assert_ok(vp_update(relabel));
    ck_assert_double_eq(pixel(vp_output(relabel), 2, 12, 0), 255);
}

/* Each row's samples are offset + step * x, for x from 0 to 99. */
static const struct {
    const char *type;
    double offset, step;
} ramps[] = {
    {"f32", 0x1p22, 0.5}, {"f32", -0x1p100, 0x1p77}, {"f32", 0x1p-127, 0x1p-149},
    {"f64", 1e15, 0.125}, {"f64", 1, 0x1p-52},       {"f64", 0x1p1000, 0x1p948},
    {"u32", 4e9, 1},      {"i64", -0x1p62, 1024},    {"f32", 12345.5, 0},
};

START_TEST(std_is_exact_on_a_large_offset)
{
    char text[256];
    snprintf(text, sizeof text,
             "constant 100,3 value=1 name=l ! expr %.17g+%.17g*x type=f64 ! cast %s name=v ! @l ! "
             "measure intensity=@v",
             ramps[_i].offset, ramps[_i].step, ramps[_i].type);
    vp_filter *measure = updated(text);
    const double std = ramps[_i].step * sqrt(3 * 100 * (100.0 * 100 - 1) / 12 / 299);
    ck_assert_double_le(fabs(cell(measure, "std", 0) - std), 4e-16 * std);
    ck_assert_double_eq(cell(measure, "mean", 0), ramps[_i].offset + ramps[_i].step * 49.5);
}

START_TEST(a_sheared_image_has_its_true_volume_and_axes)
{
    /* z leans along x, so that pixels 0,0,0 and 0,0,1 lie 0.6,0,0.8 times the spacing apart. */
    vp_info info = vp_info_make(VP_U8, 2, 2, 2);
    info.direction[2] = 0.6;
    info.direction[8] = 0.8;
    info.spacing[2] = 5;
    vp_image *image = vp_image_new(&info);
    for (int z = 0; z < 2; z++) assert_ok(vp_image_set_pixel(image, 0, 0, z, 0, 0, 1));
    vp_filter *measure = vp_measure(vp_input(pipeline, image));
    vp_image_release(image);
    assert_ok(vp_update(measure));
    ck_assert_double_eq_tol(cell(measure, "volume", 0), 8, 1e-14);
    ck_assert_double_eq_tol(cell(measure, "centroid_x", 0), 1.5, 1e-14);
    ck_assert_double_eq_tol(cell(measure, "major_length", 0), sqrt(20 * 2.5 * 2.5), 1e-13);
    ck_assert_double_eq_tol(cell(measure, "major_x", 0), 0.6, 1e-14);
    ck_assert_double_eq(cell(measure, "middle_length", 0), 0);
}

/* No image that a test can afford has second moments beyond 64 bits. */
START_TEST(moments_far_from_the_origin_are_exact)
{
    enum { FAR = INT32_MAX - 100, LINES = 50 };
    vp_filter *measure = updated("@in ! measure");
    const vp_lookup none = {0};
    vp_inventory inventory = {0};
    assert_ok(vp_inventory_start(&inventory, VP_DETAIL_MOMENTS, &none));
    const vp_partial pair = {9, 2, .high = {1}, .moments = {1, 0, 0, 1}};
    for (int y = 0; y < LINES; y++)
        assert_ok(vp_inventory_add(&inventory, (int64_t[]){FAR, FAR + y, 0, 0}, &pair));
    assert_ok(vp_inventory_end(measure, &inventory));
    const vp_info info = vp_info_make(VP_U8, INT32_MAX, INT32_MAX, 1);
    const vp_shape_space space = vp_shape_space_of(&info);
    const vp_shape shape = vp_shape_of(&space, (const vp_measured *)inventory.list->object);
    vp_inventory_free(&inventory);
    ck_assert_double_eq(shape.centroid[1], FAR + 24.5);
    ck_assert_double_eq(shape.lengths[0], sqrt(16 * (LINES * LINES - 1) / 12.0));
    ck_assert_double_eq(shape.lengths[1], 2);
}

START_TEST(numbers_are_written_as_the_c_library_writes_them)
{
    uint64_t state = 1;
    for (int i = 0; i < 40000; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        const double power = ldexp(1, i / 5 % 72 - 18), decade = pow(10, i / 5 % 22 - 5);
        const double values[] = {(double)(int64_t)state * 0x1p-63 * power,
                                 (double)(state >> 40) * 1e-7 * decade,
                                 (double)(state >> 47) * power, nextafter(decade, decade * (i % 3)),
                                 nextafter(power, power * (i % 7) / 2)};
        char text[VP_CSV_NUMBER_BYTES];
        *vp_csv_number(text, values[i % 5]) = '\0';
        const vp_short_text wanted = vp_number_text(values[i % 5]);
        if (strcmp(text, wanted.text) != 0) ck_abort_msg("%s is not %s", text, wanted.text);
    }
}

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, the_file_holds_the_table, 0, ROWS(files));
    tcase_add_test(tests, the_file_is_written_only_when_due);
    tcase_add_loop_test(tests, bad_input_is_refused, 0, ROWS(refusals));
    tcase_add_test(tests, a_type_may_be_just_wide_enough);
    tcase_add_loop_test(tests, std_is_exact_on_a_large_offset, 0, ROWS(ramps));
    tcase_add_test(tests, a_sheared_image_has_its_true_volume_and_axes);
    tcase_add_test(tests, moments_far_from_the_origin_are_exact);
    tcase_add_test(tests, numbers_are_written_as_the_c_library_writes_them);
}
