/* find_center on exact projections of ellipses, which are worked out here. */
#include "Testing/Core/fixture.h"
#include "Testing/warnings.h"

#include <stdio.h>
#include <stdlib.h>

/* In halves of the object's size: x, y, two radii, a turn, and the density. */
static const double ellipses[][6] = {
    {0.06, -0.09, 0.66, 0.85, 0.3, 1},  {0.06, -0.1, 0.6, 0.78, 0.3, -0.6},
    {0.3, 0.05, 0.11, 0.3, -0.3, -0.3}, {-0.2, 0.1, 0.16, 0.38, 0.4, -0.3},
    {-0.1, -0.55, 0.05, 0.05, 0, 1.5},  {0.02, 0.04, 0.03, 0.02, 1, 1},
    {0.15, 0.5, 0.2, 0.1, 0, 0.3},
};

enum { UNEVEN = 1, SHUFFLED = 2, FLAWED = 4, HOLLOW = 8, MISTAKEN = 16 };

typedef struct scan {
    int columns, rows, views;
    double arc, center;
    double size;  /* the object's, in detector widths; 0 for none */
    double noise; /* as a share of the peak */
    double fan;   /* in degrees, across the detector; 0 for a parallel beam */
    unsigned flags;
} scan;

static uint64_t random_state;
static char warning[WARNINGS_BYTES];

static double uniform(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return ((double)(random_state >> 11) + 0.5) * 0x1p-53;
}

static double normal(void)
{
    const double length = sqrt(-2 * log(uniform()));
    return length * cos(2 * M_PI * uniform());
}

/* Along the ray at `angle` that passes `aside` from the axis. The peak is about 1. */
static double line_integral(double angle, double aside)
{
    double sum = 0;
    for (int i = 0; i < ROWS(ellipses); i++) {
        const double *own = ellipses[i], miss = aside - own[0] * cos(angle) - own[1] * sin(angle);
        const double across = own[2] * cos(angle - own[4]), along = own[3] * sin(angle - own[4]);
        const double reach = across * across + along * along;
        sum += 2 * own[5] * own[2] * own[3] * sqrt(fmax(0, reach - miss * miss)) / reach;
    }
    return sum;
}

/* In pixels; the axis is halfway. */
static double source_to_detector(const scan *own)
{
    return own->columns / 2.0 / tan(own->fan * M_PI / 360);
}

static double exact(const scan *own, double angle, int column)
{
    if (own->size == 0) return 0.5;
    const double u = column - own->center, sdd = source_to_detector(own);
    const double fan = own->fan > 0 ? atan(u / sdd) : 0;
    return line_integral(angle - fan,
                         (own->fan > 0 ? sdd * sin(fan) : u) / (own->size * own->columns / 2));
}

static double angle_of(const scan *own, int view)
{
    if (own->flags & SHUFFLED) view = view * 77 % own->views;
    const double share = (double)view / own->views;
    if (!(own->flags & UNEVEN)) return own->arc * share;
    return 290 + own->arc * (share + 0.06 * sin(2 * M_PI * share) + 0.6 * uniform() / own->views);
}

/* The stack is called "scan". */
static vp_filter *measure(const scan *own, const char *more)
{
    vp_info info = vp_info_make(VP_F32, own->columns, own->rows, own->views);
    info.unit = VP_UNIT_MM;
    vp_image *image = vp_image_new(&info);
    float *sample = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    FILE *file = fopen("angles.txt", "w");
    ck_assert_ptr_nonnull(file);
    for (int view = 0; view < own->views; view++, sample += (ptrdiff_t)own->rows * own->columns) {
        const double angle = angle_of(own, view);
        fprintf(file, "%.4f\n", own->flags & MISTAKEN ? -angle : angle);
        for (int u = 0; u < own->columns; u++) {
            const double value = exact(own, angle * M_PI / 180, u);
            for (int y = 0; y < own->rows; y++) {
                const bool is_empty = own->flags & HOLLOW && abs(2 * y + 1 - own->rows) < 10;
                double shown = (is_empty ? 0 : value) + own->noise * normal();
                /* A source that fades, a dead column, and counts that are lost. */
                if (own->flags & FLAWED)
                    shown = u == 40             ? NAN
                            : uniform() < 0.002 ? 13.8
                                                : shown + 0.03 * view / own->views;
                sample[y * own->columns + u] = (float)shown;
            }
        }
    }
    ck_assert_int_eq(fclose(file), 0);
    assert_ok(vp_image_unmap(image));
    vp_set(vp_input(pipeline, image), "name", "scan");
    vp_image_release(image);

    char text[256], cone[96] = "";
    if (own->fan > 0)
        snprintf(cone, sizeof cone, "geometry=cone sod=%.9g sdd=%.9g", source_to_detector(own) / 2,
                 source_to_detector(own));
    snprintf(text, sizeof text, "@scan ! %s angles=angles.txt %s", more, cone);
    warning[0] = 0;
    vp_pipeline_on_warning(pipeline, add_warning, warning);
    return vp_parse(pipeline, text);
}

static const scan sound[] = {
    /* A parallel half turn: clean, noisy, with a view at 180, backwards, sparse, truncated. */
    {256, 1, 256, 180, 127.5, 0.9},
    {256, 1, 256, 180, 131.3, 0.9, 0.02},
    {256, 4, 181, 181, 120.85, 0.9, 0.05},
    {200, 4, 300, -180, 92.1, 0.8, 0.05},
    {512, 1, 90, 180, 270.6, 0.9, 0.005},
    {256, 1, 19, 190, 124.4, 0.9, 0.01},
    {128, 8, 200, 180, 70.35, 1.7, 0.01},
    {256, 2, 200, 180, 60.2, 0.3, 0.02},
    {256, 2, 200, 180, 133.7, 0.9, 0.02, 0, UNEVEN | SHUFFLED},
    {128, 8, 128, 180, 66.6, 0.9, 0.02, 0, FLAWED},
    {128, 20, 128, 180, 61.2, 0.9, 0.02, 0, HOLLOW},
    /* More than that, and with the axis near an edge. */
    {256, 1, 200, 200, 122.2, 0.9, 0.05},
    {256, 1, 181, 360, 140.77, 0.8, 0.2},
    {128, 1, 300, 1080, 60.4, 0.9, 0.05},
    {256, 2, 360, 360, 14.3, 1.8, 0.02},
    {256, 2, 250, -360, 230.6, 1.7, 0.02, 0, UNEVEN},
    /* Cones: round, offset, truncated, and short. */
    {256, 1, 240, 360, 135.45, 0.9, 0.05, 30},
    {256, 2, 360, -360, 20.7, 1.6, 0.02, 25},
    {128, 4, 200, 360, 58.9, 2, 0.02, 20, UNEVEN | FLAWED},
    {256, 1, 200, 200, 121.15, 0.9, 0.03, 20},
    {256, 2, 210, -220, 138.6, 0.8, 0.03, 40, UNEVEN},
    {256, 2, 185, 185, 130.2, 0.9, 0.02, 4},
};

START_TEST(the_axis_is_found_within_a_quarter_of_a_pixel)
{
    random_state = (uint64_t)_i;
    vp_filter *found = measure(&sound[_i], "find_center");
    assert_ok(vp_update(found));
    ck_assert_double_eq_tol(vp_result_number(found, "center"), sound[_i].center, 0.25);
    ck_assert_double_ge(vp_result_number(found, "confidence"), 0.6);
    ck_assert_double_le(vp_result_number(found, "confidence"), 1);
    ck_assert_str_eq(warning, "");
    ck_assert_ptr_eq(vp_output(found), vp_output(named("scan")));
}
END_TEST

static const scan hopeless[] = {
    /* Nothing, and only noise. */
    {128, 1, 90, 180},
    {128, 1, 90, 360},
    {128, 2, 90, 180, 0, 0, 0.1},
    {128, 2, 91, 182, 0, 0, 0.1},
    {128, 2, 90, 360, 0, 0, 0.1},
    {128, 2, 100, 200, 0, 0, 0.1, 20},
    /* No ray is seen twice: too short an arc, the axis off the detector, too few views or columns.
     */
    {128, 1, 90, 120, 66, 0.9, 0.01},
    {128, 1, 90, 90, 66, 0.9, 0.01, 20},
    {128, 1, 180, 360, -20, 2, 0.01},
    {128, 1, 1, 180, 66, 0.9},
    {128, 1, 3, 180, 66, 0.9},
    {3, 1, 90, 360, 1, 0.9},
    /* Drowned in noise. */
    {128, 1, 90, 180, 66, 0.9, 3},
};

START_TEST(a_hopeless_scan_has_no_confidence_and_a_warning)
{
    random_state = (uint64_t)_i;
    vp_filter *found = measure(&hopeless[_i], "find_center");
    assert_ok(vp_update(found));
    ck_assert_double_finite(vp_result_number(found, "center"));
    ck_assert_double_ge(vp_result_number(found, "confidence"), 0);
    ck_assert_double_lt(vp_result_number(found, "confidence"), 0.2);
    assert_contains(warning, "confidence is only");
}
END_TEST

START_TEST(a_cone_that_turns_the_other_way_gets_a_warning)
{
    const scan own = {256, 1, 200, _i ? 360 : -205, 133.3, 0.8, 0.01, 24, MISTAKEN};
    vp_filter *found = measure(&own, "find_center");
    assert_ok(vp_update(found));
    ck_assert_double_eq_tol(vp_result_number(found, "center"), own.center, 0.25);
    assert_contains(warning, "turn the other way");
}
END_TEST

START_TEST(auto_gives_the_volume_of_the_found_axis_or_fails)
{
    const scan own = {64, 1, 90, 180, 34.3, 0.8};
    vp_filter *found = measure(&own, "fbp center=auto name=auto");
    assert_ok(vp_update(found));
    const double center = vp_result_number(found, "center");
    ck_assert_double_eq_tol(center, own.center, 0.25);
    char text[128];
    snprintf(text, sizeof text, "@scan ! fbp center=%.17g angles=angles.txt ! compare with=@auto",
             center);
    vp_filter *apart = vp_parse(pipeline, text);
    assert_ok(vp_update(apart));
    ck_assert_double_lt(vp_result_number(apart, "max_abs"), 1e-6);

    vp_filter *lost = vp_parse(pipeline, "constant 64,1,90 ! noise 1 ! fbp center=auto");
    ck_assert_int_eq(vp_update(lost), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "center=auto has failed");
}
END_TEST

START_TEST(center_row_chooses_the_rows)
{
    const scan own = {96, 100, 24, 360, 50.3, 0.9, 0.01};
    measure(&own, "expr y>=80?a:0 name=top ! find_center");
    vp_filter *found = vp_parse(pipeline, "@top ! find_center arc=360");
    assert_ok(vp_update(found));
    assert_contains(warning, "Rows 42 to 57");
    assert_ok(vp_set(found, "center_row", "1000"));
    assert_ok(vp_update(found));
    ck_assert_double_eq_tol(vp_result_number(found, "center"), own.center, 0.25);
}
END_TEST

/* The whole of this stack would take days. */
START_TEST(only_a_few_rows_are_made)
{
    vp_filter *found = vp_parse(pipeline, "constant 64,2000000000,90 ! find_center");
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_double_eq(vp_result_number(found, "confidence"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, the_axis_is_found_within_a_quarter_of_a_pixel, 0, ROWS(sound));
    tcase_add_loop_test(tests, a_hopeless_scan_has_no_confidence_and_a_warning, 0, ROWS(hopeless));
    tcase_add_loop_test(tests, a_cone_that_turns_the_other_way_gets_a_warning, 0, 2);
    tcase_add_test(tests, auto_gives_the_volume_of_the_found_axis_or_fails);
    tcase_add_test(tests, center_row_chooses_the_rows);
    tcase_add_test(tests, only_a_few_rows_are_made);
}
