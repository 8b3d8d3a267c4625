/* The filters that prepare projections, as a scanner's user meets them. The harness holds them to
 * their definitions. */
#include "Testing/Core/fixture.h"
#include "Testing/warnings.h"

#include <stdio.h>

static char warning[WARNINGS_BYTES];

static vp_filter *parse(const char *text)
{
    warning[0] = 0;
    vp_pipeline_on_warning(pipeline, add_warning, warning);
    vp_filter *last = vp_parse(pipeline, text);
    ck_assert_msg(last, "%s", vp_pipeline_error(pipeline));
    return last;
}

static double measured(const char *text, const char *name)
{
    vp_filter *last = parse(text);
    assert_ok(vp_update(last));
    return vp_result_number(last, name);
}

/* ---- flat_field ---- */

/* A gain and an offset for each pixel, which the frames miss by a little either way. */
#define DETECTOR                                                                                   \
    "constant 30,12,2 ! expr '100+x+2*z-1' name=darks ! "                                          \
    "constant 30,12,3 ! expr '100+x+1000+50*y+20*z-20' name=flats ! "                              \
    "constant 30,12,5 ! expr '0.2+0.01*x+0.1*z' name=truth ! "                                     \
    "expr '100+x+(1000+50*y)*a' name=counts ! "

/* What is done to the flats, the darks and the counts, and how near the truth the result stays. */
static const struct {
    const char *flat, *dark, *counts;
    double error;
} flaws[] = {
    {"a", "a", "a", 1e-6},
    {"x==7&&y==3?100+x:a", "a", "x==7&&y==3?100+x:a", 1e-6},
    {"x==7&&y==3?0:a", "a", "a", 1e-6},
    {"x==7&&y==3?100.01+x:a", "a", "x==7&&y==3?120:a", 1e-6},
    {"x==7||y==5?100+x:a", "a", "a", 0.005},
    {"x==0&&y==0&&z==1?0/0:a", "x==9&&y==9?1/0:a", "a", 0.01},
    {"x==4&&y==4?1/0:a", "x==9&&y==9?-1/0:a", "y!=2?a:x==3?0/0:x==8?1/0:x==20?-1/0:a", 1e-6},
};

START_TEST(dead_pixels_are_filled_from_their_neighbours)
{
    char text[1024];
    snprintf(text, sizeof text,
             DETECTOR "@flats ! expr '%s' name=f ! @darks ! expr '%s' name=d ! "
                      "@counts ! expr '%s' ! flat_field flat=@f dark=@d ! compare with=@truth",
             flaws[_i].flat, flaws[_i].dark, flaws[_i].counts);
    ck_assert_double_le(measured(text, "max_abs"), flaws[_i].error);
}
END_TEST

START_TEST(a_dead_patch_and_zero_counts_give_finite_attenuation)
{
    vp_filter *last =
        parse(DETECTOR "@flats ! expr 'x<10?0:a' name=f ! @counts ! expr 'x>20?0:a' ! "
                       "flat_field flat=@f dark=@darks ! minus_log");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 3, 5, 1), 0);
    ck_assert_double_eq_tol(pixel(vp_output(last), 15, 5, 1), -log(0.45), 1e-5);
    ck_assert_double_eq_tol(pixel(vp_output(last), 25, 5, 1), -log(1e-6), 1e-5);
}
END_TEST

/* ---- What a region costs ---- */

static int64_t pixels_made;

static vp_status generate_counted(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    pixels_made += region->size[0] * region->size[1] * region->size[2];
    return vp_run_point(job, NULL);
}

static const vp_filter_class counted = {VP_FILTER_CLASS, "counted", "Counts the pixels that pass",
                                        .generate = generate_counted};

START_TEST(a_row_costs_only_its_share)
{
    assert_ok(vp_context_add_filter(context, &counted));
    vp_filter *last = parse("constant 64,900,40 value=9 ! counted name=f ! "
                            "constant 64,900,50 value=3 ! counted ! flat_field flat=@f ! "
                            "minus_log ! remove_stripes");
    pixels_made = 0;
    assert_ok(vp_update_region(last, &(vp_region){{0, 400, 0, 0}, {64, 1, 50, 1}}));
    ck_assert_int_eq(pixels_made, 64LL * (5 * 40 + 3 * 50));
    ck_assert_double_eq_tol(pixel(vp_output(last), 9, 0, 9), log(3), 1e-6);
}
END_TEST

START_TEST(the_chain_streams_and_reads_everything_once)
{
    assert_ok(vp_context_add_filter(context, &counted));
    const char *chain = "constant 64,96,40 value=90 ! noise 1 ! counted name=f ! "
                        "constant 64,96,200 value=30 ! noise 1 ! counted ! flat_field flat=@f ! "
                        "remove_outliers ! paganin energy=20 distance=9 pixel=4um ! minus_log ! "
                        "remove_stripes ! statistics";
    double sums[2];
    for (int tight = 0; tight < 2; tight++) {
        assert_ok(vp_context_set(context, "threads", "2"));
        assert_ok(vp_context_set(context, "memory", tight ? "2M" : "1G"));
        vp_pipeline *own = vp_pipeline_new(context);
        vp_filter *last = vp_parse(own, chain);
        pixels_made = 0;
        assert_ok(vp_pipeline_run(own));
        sums[tight] = vp_result_number(last, "sum");
        vp_pipeline_free(own);
        ck_assert_int_eq(pixels_made, 64LL * 96 * (40 + 200));
    }
    ck_assert_double_eq(sums[0], sums[1]);
}
END_TEST

/* ---- The others ---- */

START_TEST(stripes_go_and_the_object_stays)
{
    parse("phantom_projections views=180 detector=128,1 size=128,128 ! multiply value=0.04 "
          "name=clean ! expr 'x==50?a*1.2:x==70||x==71?a-0.2:a' name=striped");
    const double before = measured("@striped ! compare with=@clean", "rmse");
    ck_assert_double_lt(measured("@striped ! remove_stripes ! compare with=@clean", "rmse"),
                        before / 2);
}
END_TEST

/* A wave of 16 pixels of 2 um, far from the edges. */
START_TEST(paganin_damps_a_wave_by_the_formula)
{
    vp_filter *last =
        parse("constant 320,1,2 spacing=2um ! expr '0.5+0.25*cos(x*6.283185307/16)' ! "
              "paganin energy=12.39842 distance=5cm delta_beta=200");
    assert_ok(vp_update(last));
    const double gain = 1 / (1 + M_PI * 1e-10 * 0.05 * 200 / (32e-6 * 32e-6));
    ck_assert_double_eq_tol(pixel(vp_output(last), 160, 0, 1), 0.5 + 0.25 * gain, 1e-6);
    ck_assert_double_eq_tol(pixel(vp_output(last), 168, 0, 1), 0.5 - 0.25 * gain, 1e-6);
}
END_TEST

/* The budget makes two batches of the five frames, which overlap. */
START_TEST(paganin_on_a_device_agrees_with_the_cpu)
{
    parse("constant 21,13,5 value=0.5 ! noise 0.1 ! expr 'x==3&&y==z?0/0:a' name=in2 ! "
          "paganin energy=20 distance=9 pixel=4um name=host");
    assert_ok(vp_context_set(context, "device_memory", "200K"));
    ck_assert_double_le(measured("@in2 ! paganin energy=20 distance=9 pixel=4um device=opencl ! "
                                 "compare with=@host",
                                 "max_abs"),
                        1e-5);
}
END_TEST

static const char *const ramps[][2] = {
    /* The ramp spreads past the short side, which is the left and then the right. */
    {"40,2,12", "fbp arc=360 center=9.3 size=30,30,2"},
    {"40,2,12", "fbp arc=360 center=31 size=30,30,2"},
    {"2049,100,20", "ramp_filter"}, /* through VkFFT, in two batches */
};

START_TEST(the_ramp_on_a_device_agrees_with_the_cpu)
{
    char text[256];
    snprintf(text, sizeof text, "constant %s ! noise 1 name=in2 ! %s name=host ! statistics",
             ramps[_i][0], ramps[_i][1]);
    const double peak = measured(text, "max");
    snprintf(text, sizeof text, "@in2 ! %s device=opencl ! compare with=@host", ramps[_i][1]);
    ck_assert_double_lt(measured(text, "max_abs"), 1e-4 * peak);
}
END_TEST

static const struct {
    const char *text, *cause;
    bool only_warns;
} mistakes[] = {
    {"constant 21,12,3 name=f ! @in ! flat_field flat=@f", "21x13 pixels, but 'flat' has 21x12"},
    {"constant 20,13,1 name=d ! @in ! flat_field flat=@in dark=@d", "'dark' has 20x13"},
    {"@in ! compose with=@in name=f ! @in ! flat_field flat=@f", "'flat' has 2 components"},
    {"@in ! flat_field", "flat"},
    {"@in ! minus_log lower=0", "lower=0"},
    {"@in ! remove_outliers difference=-1", "difference=-1"},
    {"@in ! remove_stripes width=0", "width=0"},
    {"@in ! paganin distance=3", "energy"},
    {"@in ! paganin energy=20000 distance=3", "energy=20000"},
    {"@in ! paganin energy=20 distance=3,4", "distance=3,4"},
    {"@in ! paganin energy=20 distance=3", "give pixel", true},
    {"constant 20,30,1 ! remove_stripes", "permute", true},
};

START_TEST(mistakes_are_named)
{
    warning[0] = 0;
    vp_pipeline_on_warning(pipeline, add_warning, warning);
    const vp_status status = vp_update(vp_parse(pipeline, mistakes[_i].text));
    ck_assert_int_eq(status == VP_OK, mistakes[_i].only_warns);
    assert_contains(status == VP_OK ? warning : vp_pipeline_error(pipeline), mistakes[_i].cause);
}
END_TEST

static void work_on_cpu(void)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
}

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_checked_fixture(tests, work_on_cpu, NULL);
    tcase_add_loop_test(tests, dead_pixels_are_filled_from_their_neighbours, 0, ROWS(flaws));
    tcase_add_test(tests, a_dead_patch_and_zero_counts_give_finite_attenuation);
    tcase_add_test(tests, a_row_costs_only_its_share);
    tcase_add_test(tests, the_chain_streams_and_reads_everything_once);
    tcase_add_test(tests, stripes_go_and_the_object_stays);
    tcase_add_test(tests, paganin_damps_a_wave_by_the_formula);
    tcase_add_test(tests, paganin_on_a_device_agrees_with_the_cpu);
    tcase_add_loop_test(tests, the_ramp_on_a_device_agrees_with_the_cpu, 0, ROWS(ramps));
    tcase_add_loop_test(tests, mistakes_are_named, 0, ROWS(mistakes));
}
