/* The CPU's backprojector: what the harness's tolerance would hide. */
#include "Testing/Core/fixture.h"

#include <stdio.h>

#define CONE "geometry=cone sod=110 sdd=165 pixel=1.5 "

static const char *const levels[] = {"baseline", "avx2", "avx512"};

static vp_filter *parse(const char *first, const char *second)
{
    char text[512];
    snprintf(text, sizeof text, "%s %s", first, second);
    vp_filter *last = vp_parse(pipeline, text);
    ck_assert_msg(last, "%s", vp_last_error());
    return last;
}

static vp_image *result_of(const char *first, const char *second)
{
    vp_filter *last = parse(first, second);
    assert_ok(vp_update(last));
    return vp_output(last);
}

/* Each leans its detector back, so that a voxel's distance changes with z. */
static void write_vectors(int views)
{
    FILE *file = fopen("views.txt", "w");
    ck_assert_ptr_nonnull(file);
    for (int view = 0; view < views; view++) {
        const double c = cos(0.7 * view), s = sin(0.7 * view);
        fprintf(file, "%g %g 20  %g %g -9  %g %g 0  %g %g 1.4\n", 110 * s, -110 * c, -55 * s,
                55 * c, 1.5 * c, 1.5 * s, -0.3 * s, 0.3 * c);
    }
    fclose(file);
}

/* Between them they take each form of the loops through each way of fetching, on and off the
 * detector. */
static const char *const scans[] = {
    "size=70,67,37",
    "size=70,67,37 spacing=0.83 center=20.3 center_row=11.1",
    "size=70,67,37 spacing=3.6,3.6,1",
    "size=70,67,37 tilt=1.5",
    "size=70,67,37 spacing=2.4 tilt=40",
    CONE "size=70,67,37",
    CONE "size=70,67,37 spacing=1.9 center_row=-3",
    CONE "size=70,67,37 spacing=1.5 tilt=-4",
    "geometry=cone vectors=views.txt size=70,67,37 spacing=1",
    "geometry=cone vectors=views.txt size=70,67,37 spacing=1.7",
};

static void assert_part_of(vp_image *whole, const vp_region *region, vp_image *part)
{
    const float *all = vp_image_map(whole, NULL, VP_READ, NULL);
    const float *some = vp_image_map(part, NULL, VP_READ, NULL);
    const int64_t *size = vp_image_info(whole)->size, *at = region->index;
    for (int64_t z = 0; z < region->size[2]; z++)
        for (int64_t y = 0; y < region->size[1]; y++, some += region->size[0])
            if (memcmp(some, all + ((at[2] + z) * size[1] + at[1] + y) * size[0] + at[0],
                       (size_t)region->size[0] * sizeof *some) != 0)
                ck_abort_msg("row %ld,%ld differs", (long)(at[1] + y), (long)(at[2] + z));
    assert_ok(vp_image_unmap(whole));
    assert_ok(vp_image_unmap(part));
}

START_TEST(bits_depend_on_neither_the_region_nor_the_threads)
{
    static const vp_region regions[] = {{{0}, {70, 67, 37, 1}},       {{0, 0, 30}, {70, 67, 1, 1}},
                                        {{0, 33, 0}, {70, 1, 37, 1}}, {{3, 5, 7}, {61, 18, 3, 1}},
                                        {{41, 9, 20}, {1, 1, 1, 1}},  {{1, 2, 3}, {69, 65, 34, 1}}};
    static const char stack[] = "constant size=75,40,19 ! noise 1 ! backproject";
    write_vectors(19);
    assert_ok(vp_context_set(context, "simd", levels[_i % ROWS(levels)]));
    assert_ok(vp_context_set(context, "threads", "1"));
    vp_image *whole = result_of(stack, scans[_i / ROWS(levels)]);
    assert_ok(vp_context_set(context, "threads", "7"));
    for (int i = 0; i < ROWS(regions); i++) {
        vp_filter *again = parse(stack, scans[_i / ROWS(levels)]);
        assert_ok(vp_set_device(again, i % 2 ? "cpu" : "cpu,cpu,cpu"));
        assert_ok(vp_update_region(again, &regions[i]));
        assert_part_of(whole, &regions[i], vp_output(again));
    }
}
END_TEST

/* The baseline gathers each pixel, so a window that is misplaced shows against it. */
START_TEST(the_levels_differ_only_by_rounding)
{
    write_vectors(19);
    parse("constant size=75,40,19 ! noise 1 name=stack", "");
    assert_ok(vp_context_set(context, "simd", levels[0]));
    parse("@stack ! backproject name=plain keep=true", scans[_i]);
    assert_ok(vp_update(named("plain")));
    for (int level = 1; level < ROWS(levels); level++) {
        assert_ok(vp_context_set(context, "simd", levels[level]));
        vp_filter *gap = vp_compare(parse("@stack ! backproject", scans[_i]), named("plain"));
        assert_ok(vp_update(gap));
        /* Near a cone's source the values reach 60, and this is 2e-3 to 4e-3, by the seed. */
        ck_assert_double_le(vp_result_number(gap, "max_abs"), 1e-2);
        ck_assert_double_le(vp_result_number(gap, "rmse"), 1e-4);
    }
    ck_assert_int_eq(executions("plain"), 1);
}
END_TEST

/* The one view has its NaN on the line x = 10.25, z = 3, and ends at x = 0.25. */
START_TEST(a_nan_spoils_only_the_voxels_that_land_beside_it)
{
    assert_ok(vp_context_set(context, "simd", levels[_i]));
    vp_image *volume = result_of("constant size=21,7,1 ! expr 'x == 10 && y == 3 ? 0 / 0 : 1'",
                                 "! backproject center=9.75");
    for (int i = 0; i < 21 * 21 * 7; i++) {
        const int x = i % 21, z = i / (21 * 21);
        const double value = pixel(volume, x, i / 21 % 21, z);
        if (z == 3 && (x == 10 || x == 11))
            ck_assert_double_nan(value);
        else if (value != (x == 0 ? 0.75 : 1))
            ck_abort_msg("voxel %d is %g", i, value);
    }
}
END_TEST

static const char *const scales[] = {"1e-6", "1", "50", "1 type=f16"};

START_TEST(half_is_within_a_thousandth_of_the_range)
{
    parse("constant size=40,9,200 value=1 ! noise 2 name=stack", "");
    char text[64];
    snprintf(text, sizeof text, "@stack ! multiply name=scaled value=%s", scales[_i]);
    parse(text, "! backproject name=float " CONE "! statistics name=range");
    vp_filter *gap =
        parse("@scaled ! backproject name=half precision=half " CONE, "! compare with=@float");
    assert_ok(vp_update(gap));
    assert_ok(vp_update(named("range")));
    assert_ok(vp_update(named("half")));
    ck_assert_int_eq(vp_image_info(vp_output(named("half")))->type, VP_F16);
    const double range =
        vp_result_number(named("range"), "max") - vp_result_number(named("range"), "min");
    ck_assert_double_gt(vp_result_number(gap, "max_abs"), 0);
    ck_assert_double_le(vp_result_number(gap, "max_abs"), 1e-3 * range);
}
END_TEST

static const struct {
    const char *size, *settings, *cause;
} refusals[] = {
    {"40,9,8", "center=auto", "use fbp"},
    {"40,9,8", "geometry=cone sod=20 sdd=40 size=40 spacing=1", "reaches the source"},
    {"40,9,8", "pixel=1e-9 spacing=1e6 size=8", "check the units"},
    {"262145,1,2", "size=8", "at most 262144"},
};

START_TEST(what_cannot_be_backprojected_is_refused)
{
    char text[64];
    snprintf(text, sizeof text, "constant size=%s ! backproject", refusals[_i].size);
    ck_assert_int_eq(vp_update(parse(text, refusals[_i].settings)), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), refusals[_i].cause);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, bits_depend_on_neither_the_region_nor_the_threads, 0,
                        ROWS(scans) * ROWS(levels));
    tcase_add_loop_test(tests, the_levels_differ_only_by_rounding, 0, ROWS(scans));
    tcase_add_loop_test(tests, a_nan_spoils_only_the_voxels_that_land_beside_it, 0, ROWS(levels));
    tcase_add_loop_test(tests, half_is_within_a_thousandth_of_the_range, 0, ROWS(scales));
    tcase_add_loop_test(tests, what_cannot_be_backprojected_is_refused, 0, ROWS(refusals));
}
