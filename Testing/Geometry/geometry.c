/* What the harness does not show of Filters/Geometry/: refusals, files, laziness and streaming. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <stdlib.h>

#define SHIFT(numbers) "Transform: TranslationTransform_double_3_3\nParameters: " numbers "\n"
#define AFFINE "Transform: AffineTransform_double_2_2\nParameters: "
#define WITH_FILE "resample transform=t.tfm"

static const struct {
    const char *steps, *cause, *file;
} refusals[] = {
    {"change_geometry direction=1,0,0,1", "needs 9"},
    {"change_geometry direction=1,0,0,1,0,0,0,0,1", "singular"},
    {"change_geometry origin=1,2,3,4", "4 values"},
    {"crop index=1 ! change_geometry like=@in", "`resample` gives another size"},
    {"change_geometry origin=5 ! add @in", "change_geometry like=@a"},
    {"pad before=-1", "before=-1"},
    {"pad before=9e15", "too large"},
    {"flip axes=0", "axes=x,z"},
    {"flip axes=x,x", "each once"},
    {"permute order=z,x", "order=z,x"},
    {"permute order=x,y,t,z", "order=x,y,t,z"},
    {"permute order=x,y,t", "order=x,y,t"},
    {"reorient to=LRS", "to=LRS"},
    {"reorient to=LPSI", "to=LPSI"},
    {"bin factor=8", "along z is 8"},
    {"bin factor=0", "factor=0"},
    {"collapse op=std", "median"},
    {"resample like=@in size=4", "not both"},
    {"resample spacing=1mm", "no unit"},
    {"resample spacing=1e-12", "2.1e+13 pixels along x"},
    {"resample size=4,4,4,2", "time"},
    {"resample field=@in", "1 component"},
    {"resample invert=true", "transform="},
    {WITH_FILE, "No such file"},
    {WITH_FILE, "no line \"Transform:\"", "#Insight Transform File V1.0\n"},
    {WITH_FILE, "line 1, \"1 0 0 0\"", "1 0 0 0\n0 1 0 0\n"},
    {WITH_FILE, "BSplineTransform_double_3_3 is not", "Transform: BSplineTransform_double_3_3\n"},
    {WITH_FILE, "AffineTransform_double_4_4 is not", "Transform: AffineTransform_double_4_4\n"},
    {WITH_FILE, "2 Parameters, but needs 3", SHIFT("1 2")},
    {WITH_FILE, "17 Parameters", SHIFT("1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17")},
    {WITH_FILE, "line 2, \"1,5\"", SHIFT("1,5 2 3")},
    {WITH_FILE, "\"inf\"", SHIFT("inf 2 3")},
    {WITH_FILE, "second line", SHIFT("1 2 3") "Parameters: 1 2 3\n"},
    {WITH_FILE, "CompositeTransform", SHIFT("1 2 3") SHIFT("1 2 3")},
    {WITH_FILE, "no line \"FixedParameters:\"", AFFINE "1 0 0 1 0 0\n"},
    {WITH_FILE, "1e+12 pixels from the input", SHIFT("1e12 0 0")},
    {WITH_FILE " invert=true", "singular", AFFINE "1 2 2 4 0 0\nFixedParameters: 0 0\n"},
};

START_TEST(refusal)
{
    if (refusals[_i].file) save_text("t.tfm", refusals[_i].file);
    char text[128];
    snprintf(text, sizeof text, "@in ! %s", refusals[_i].steps);
    ck_assert_int_ne(vp_update_info(vp_parse(pipeline, text), NULL), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), refusals[_i].cause);
}
END_TEST

static const char *const spellings[] = {
    SHIFT("2 1 0.5"),
    "\xef\xbb\xbf#Insight Transform File V1.0\r\n\r\nTransform: TranslationTransform_float_3_3 \r\n"
    "FixedParameters:\r\n  parameters :\t+2.0  1e0\t.5 # by eye",
    "Transform: TranslationTransform_double_3\rParameters: 2 1 0.5\r",
    "Transform: CompositeTransform_double_3_3\n" SHIFT(
        "0 0 0.5") "Transform: TranslationTransform_double_2_2\nParameters: 2 1\n",
};

START_TEST(a_file_is_read_however_it_is_saved)
{
    save_text("t.tfm", spellings[_i]);
    vp_filter *last = steps(WITH_FILE);
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 3, 4, 5), ramp_value(5, 5, 5) + 5000);
}
END_TEST

START_TEST(a_changed_file_is_read_again)
{
    save_text("t.tfm", SHIFT("1 0 0"));
    vp_filter *last = steps(WITH_FILE " name=r");
    assert_ok(vp_update(last));
    assert_ok(vp_update(last));
    ck_assert_int_eq(executions("r"), 1);
    save_text("t.tfm", SHIFT("2.5 0 0"));
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 0, 0, 0), 2.5);
    ck_assert_int_eq(remove("t.tfm"), 0);
    ck_assert_int_eq(vp_update(last), VP_ERR_IO);
}
END_TEST

START_TEST(like_gives_only_its_grid)
{
    vp_filter *last = steps("bin factor=2 name=coarse ! @in ! resample like=@coarse name=r");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 0, 0, 0), ramp_value(1, 1, 1) / 2);
    vp_set_number(named("coarse"), "factor", 3);
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 0, 0, 0), ramp_value(1, 1, 1));
    ck_assert_int_eq(executions("coarse"), 0);
}
END_TEST

START_TEST(units_are_converted)
{
    vp_filter *last = vp_parse(pipeline, "constant size=4,4 spacing=2000um name=grid ! constant "
                                         "size=8,8 spacing=1mm ! expr x ! resample like=@grid");
    assert_ok(vp_update(last));
    ck_assert_int_eq(vp_image_info(vp_output(last))->unit, VP_UNIT_UM);
    ck_assert_double_eq(pixel(vp_output(last), 3, 0, 0) - pixel(vp_output(last), 1, 0, 0), 4);
}
END_TEST

static void count_warning(void *user, const char *message)
{
    *(int *)user += strstr(message, "outside the input") != NULL;
}

START_TEST(a_result_that_misses_the_input_is_warned_of)
{
    int warnings = 0;
    vp_pipeline_on_warning(pipeline, count_warning, &warnings);
    save_text("t.tfm", _i ? SHIFT("20.5 0 0") : SHIFT("20.49 0 0"));
    vp_filter *last = steps(WITH_FILE " outside=-1");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 0, 0, 0), _i ? -1 : 20);
    ck_assert_int_eq(warnings, _i);
}
END_TEST

static const char *const with_nan[] = {WITH_FILE, WITH_FILE " interpolation=nearest",
                                       WITH_FILE " interpolation=cubic",
                                       "expr x<18 name=m ! @in ! mask with=@m"};

START_TEST(outside_may_be_nan)
{
    save_text("t.tfm", SHIFT("3 0 0"));
    vp_filter *last = steps(with_nan[_i % ROWS(with_nan)]);
    assert_ok(vp_set_device(last, _i / ROWS(with_nan) ? "opencl" : "cpu"));
    assert_ok(vp_set(last, "outside", "nan"));
    assert_ok(vp_update(last));
    for (int x = 0; x < NX; x++)
        ck_assert_int_eq(isnan(pixel(vp_output(last), x, 4, 2)) != 0, x >= 18);
    assert_ok(vp_set_number(last, "outside", NAN));
    assert_ok(vp_update(last));
    ck_assert_int_eq(vp_filter_counter(last, "executions"), 1);
    assert_ok(vp_set(last, "type", "i32"));
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), NX - 1, 4, 2), 0);
}
END_TEST

/* With nowhere to spill to, only streaming can fit 16 MiB into 6. */
START_TEST(a_stack_streams)
{
    static const struct {
        const char *steps;
        double corner;
    } cases[] = {{"collapse", 1023},
                 {"collapse op=sum", 1023 * 512},
                 {"bin factor=4 ! collapse op=min", 1.5},
                 {"resample size=32,32,512 ! collapse", 1022.5},
                 {"flip z ! pad before=0,0,9 ! collapse op=min", 0}};
    char text[160];
    snprintf(text, sizeof text, "constant size=64,64,1024 ! expr z ! %s keep=true",
             cases[_i].steps);
    setenv("TMPDIR", "absent", 1);
    assert_ok(vp_context_set(context, "memory", "6M"));
    vp_filter *last = vp_parse(pipeline, text);
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 0, 0, 0), cases[_i].corner);
}
END_TEST

START_TEST(geometry_is_taken_without_the_pixels)
{
    vp_filter *last =
        vp_parse(pipeline, "constant 21,13,7 spacing=2mm ! change_geometry origin=1,2,3 "
                           "direction=0,1,0,1,0,0,0,0,-1 name=far ! @in ! change_geometry "
                           "like=@far spacing=500,500,4000um");
    assert_ok(vp_update(last));
    const vp_info *info = vp_image_info(vp_output(last));
    const double spacing[] = {0.5, 0.5, 4}, origin[] = {1, 2, 3},
                 direction[] = {0, 1, 0, 1, 0, 0, 0, 0, -1};
    ck_assert_int_eq(info->unit, VP_UNIT_MM);
    for (int i = 0; i < 3; i++)
        ck_assert(info->spacing[i] == spacing[i] && info->origin[i] == origin[i]);
    for (int i = 0; i < 9; i++) ck_assert_double_eq(info->direction[i], direction[i]);
    ck_assert_double_eq(pixel(vp_output(last), 3, 4, 5), ramp_value(3, 4, 5));
    ck_assert_int_eq(vp_filter_counter(named("far"), "executions"), 0);
}
END_TEST

/* An output of this size is made in scratch memory and bypasses the caches. */
START_TEST(large_results_come_back_unchanged)
{
    vp_filter *last = vp_parse(
        pipeline, "constant size=208,190,170 ! expr x+y*256+z*65536 name=a ! "
                  "reorient to=IAR ! flip xz ! flip xz ! reorient to=LPS ! resample like=@a ! "
                  "permute zxy ! resample like=@a interpolation=nearest ! compare with=@a");
    assert_ok(vp_update(last));
    ck_assert_double_eq(vp_result_number(last, "differing"), 0);
}
END_TEST

/* An input of this size is read in sips: by a conversion, by a kernel, and by the store. */
START_TEST(large_inputs_are_read_in_order)
{
    vp_filter *last = vp_parse(
        pipeline, "constant size=2051,2100 ! expr x+y%31*2048 name=a keep=true ! add 1 type=u16 "
                  "keep=true ! subtract 1 keep=true ! cast u16 keep=true ! compare with=@a");
    assert_ok(vp_update(last));
    ck_assert_double_eq(vp_result_number(last, "differing"), 0);
}
END_TEST

START_TEST(constructors)
{
    vp_filter *last = vp_pad(source, (int64_t[]){1, 0, 0}, NULL);
    last = vp_resample(vp_bin(vp_reorient(vp_permute(vp_flip(last, "z"), "y,x"), NULL), 2));
    last = vp_collapse(last, "y", "min");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 1, 0, 0), ramp_value(3, 1, 11) / 2);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    share_process(true);
    tcase_add_loop_test(tests, refusal, 0, ROWS(refusals));
    tcase_add_loop_test(tests, a_file_is_read_however_it_is_saved, 0, ROWS(spellings));
    tcase_add_test(tests, a_changed_file_is_read_again);
    tcase_add_test(tests, like_gives_only_its_grid);
    tcase_add_test(tests, units_are_converted);
    tcase_add_loop_test(tests, a_result_that_misses_the_input_is_warned_of, 0, 2);
    tcase_add_loop_test(tests, outside_may_be_nan, 0, (1 + opencl_is_expected()) * ROWS(with_nan));
    tcase_add_loop_test(tests, a_stack_streams, 0, 5);
    tcase_add_test(tests, geometry_is_taken_without_the_pixels);
    tcase_add_test(tests, large_results_come_back_unchanged);
    tcase_add_test(tests, large_inputs_are_read_in_order);
    tcase_add_test(tests, constructors);
}
