/* From a scanner's folders of TIFF files to a volume, in one pipeline. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <sys/stat.h>

#define SCAN "geometry=cone sod=120 sdd=480 pixel=0.1 "
#define RECONSTRUCT                                                                                \
    "read darks name=d ! read flats name=f ! read projections ! flat_field flat=@f dark=@d ! "     \
    "minus_log ! remove_stripes ! fbp " SCAN "center=auto name=fbp ! write "

static const double CENTER = 50.2;

static void run(const char *text)
{
    ck_assert_msg(vp_update(vp_parse(pipeline, text)) == VP_OK, "%s", vp_pipeline_error(pipeline));
}

/* Counts with noise, an uneven beam, a dark level and a dead pixel. */
static void make_folders(void)
{
    ck_assert(!mkdir("darks", 0700) && !mkdir("flats", 0700) && !mkdir("projections", 0700));
    run("constant 96,80,4 value=100 ! noise 3 ! write darks/%d.tif type=u16");
#define COUNTS "expr '(x == 30 && y == 40) ? 100 : 100 + (30000 + 50 * x) * exp(-a)' ! "
    run("constant 96,80,8 ! " COUNTS "noise 30 ! write flats/%d.tif type=u16");
    char text[256];
    snprintf(text, sizeof text,
             "phantom_projections 180 detector=96,80 size=84,84,76 center=%g " SCAN "! " COUNTS
             "noise 30 seed=1 ! write projections/%%d.tif type=u16",
             CENTER);
    run(text);
}

START_TEST(folders_become_a_volume_within_any_budget)
{
    make_folders();
    run(RECONSTRUCT "whole.tif");
    ck_assert_double_eq_tol(vp_result_number(named("fbp"), "center"), CENTER, 0.25);

    vp_context *small = vp_context_new();
    assert_ok(vp_context_set(small, "devices", "cpu"));
    assert_ok(vp_context_set(small, "threads", "2"));
    assert_ok(vp_context_set(small, "memory", "6M"));
    vp_pipeline *streamed = vp_pipeline_new(small);
    assert_ok(vp_update(vp_parse(streamed, RECONSTRUCT "streamed.tif")));
    ck_assert_int_gt(vp_filter_counter(vp_find(streamed, "fbp"), "tiles"), 3);
    ck_assert_int_le(vp_context_counter(small, "peak_host_bytes"), 6 << 20);
    vp_pipeline_free(streamed);
    vp_context_free(small);

    vp_filter *both[] = {vp_read(pipeline, "whole.tif"), vp_read(pipeline, "streamed.tif")};
    for (int i = 0; i < 2; i++) assert_ok(vp_update(both[i]));
    for (int i = 0; i < 96 * 96 * 80; i += 7)
        ck_assert_double_eq_tol(pixel(vp_output(both[0]), i % 96, i / 96 % 96, i / (96 * 96)),
                                pixel(vp_output(both[1]), i % 96, i / 96 % 96, i / (96 * 96)),
                                1e-5);
    /* The brain and the large spot. */
    static const struct {
        int x, y;
        double value;
    } regions[] = {{60, 28, 0.2}, {45, 60, 0.3}};
    for (int i = 0; i < ROWS(regions); i++) {
        double sum = 0;
        for (int p = 0; p < 216; p++)
            sum += pixel(vp_output(both[1]), regions[i].x + p % 6, regions[i].y + p / 6 % 6,
                         37 + p / 36);
        ck_assert_double_eq_tol(sum / 216, regions[i].value, 0.05 * regions[i].value);
    }
}

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_test(tests, folders_become_a_volume_within_any_budget);
}
