/* forward_project, cgls and sirt against exact projections; their transfers, and their refusals. */
#include "Testing/Core/fixture.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define CONE "geometry=cone sod=200px sdd=300px"

static vp_filter *VP_PRINTF(1, 2) parse(const char *format, ...)
{
    char text[600];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    vp_filter *last = vp_parse(pipeline, text);
    ck_assert_msg(last, "%s", vp_pipeline_error(pipeline));
    return last;
}

static vp_image *result_of(vp_filter *filter)
{
    assert_ok(vp_update(filter));
    return vp_output(filter);
}

static void use_cpu(void)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
}

/* The length of the difference, as a share of that of `expected`. */
static double distance(vp_image *image, vp_image *expected)
{
    const int64_t *size = vp_image_info(expected)->size;
    ck_assert_mem_eq(size, vp_image_info(image)->size, 4 * sizeof *size);
    const float *a = vp_image_map(image, NULL, VP_READ, NULL),
                *b = vp_image_map(expected, NULL, VP_READ, NULL);
    double errors = 0, squares = 0;
    for (int64_t i = 0; i < size[0] * size[1] * size[2]; i++) {
        errors += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
        squares += (double)b[i] * b[i];
    }
    vp_image_unmap(image);
    vp_image_unmap(expected);
    return sqrt(errors / squares);
}

/* ---- forward_project ---- */

static const struct {
    const char *grid, *scan;
    double error;
} projections[] = {
    {"size=512,512", "views=12", 0.01},
    {"size=512,400 spacing=1um", "views=12 arc=-200 center=240.3", 0.01},
    {"size=96", "views=4 arc=100", 0.05},
    {"size=96,80,64 spacing=0.1,0.12,0.2", "views=5 geometry=cone sod=30 sdd=90", 0.07},
    {"size=96 spacing=1um", "views=3 geometry=cone sod=120 sdd=480 tilt=12 center_row=40", 0.06},
};

/* What is left is the phantom's own sampling: its voxels have the values at their centres. */
START_TEST(projections_are_the_phantoms)
{
    use_cpu();
    const char *grid = projections[_i].grid, *scan = projections[_i].scan;
    ck_assert_double_lt(distance(result_of(parse("phantom %s ! forward_project %s", grid, scan)),
                                 result_of(parse("phantom_projections %s %s", grid, scan))),
                        projections[_i].error);
}
END_TEST

/* A Gaussian's integral along a line depends only on the line's distance from its middle. */
START_TEST(a_smooth_blob_gives_its_line_integrals)
{
    use_cpu();
    const double blob[3] = {4, -3, 2}, sigma = 5, sod = 90, tilt = _i / 2 ? 20 * M_PI / 180 : 0;
    const bool is_cone = _i % 2;
    vp_image *stack = result_of(parse(
        "constant 57 value=0 ! expr 'exp(-((x-32)*(x-32) + (y-25)*(y-25) + (z-30)*(z-30)) / 50)' "
        "! forward_project views=7 arc=360 detector=21 pixel=2 tilt=%d %s",
        _i / 2 * 20, is_cone ? "geometry=cone sod=90 sdd=90" : ""));
    for (int i = 0; i < 7 * 21 * 21; i++) {
        const int column = i % 21, row = i / 21 % 21, view = i / 21 / 21;
        const double u = 2 * (column - 10), v = 2 * (row - 10), angle = view * 2 * M_PI / 7;
        /* In the frame that turns with the detector. */
        const double x = u * cos(tilt) - v * sin(tilt), z = u * sin(tilt) + v * cos(tilt);
        const double to[3] = {blob[0] * cos(angle) + blob[1] * sin(angle) - x,
                              blob[1] * cos(angle) - blob[0] * sin(angle), blob[2] - z};
        const double along =
            is_cone ? (to[0] * x + to[1] * sod + to[2] * z) / sqrt(x * x + sod * sod + z * z)
                    : to[1];
        const double square = to[0] * to[0] + to[1] * to[1] + to[2] * to[2] - along * along;
        const double peak = sigma * sqrt(2 * M_PI);
        /* Linear interpolation along two axes is off by up to twice 1/8 of the curvature. */
        ck_assert_double_eq_tol(pixel(stack, column, row, view),
                                peak * exp(-square / (2 * sigma * sigma)),
                                peak / (4 * sigma * sigma));
    }
}
END_TEST

static const struct {
    double origin[3]; /* in um */
    const char *settings;
    double column[2], row; /* where the bead is seen, at 0 and at 90 degrees */
} places[] = {
    {{0, 0, 0}, "", {22, 19}, 21},
    {{0, 0, 0}, "place=own", {26, 23}, 23},
    {{-1000, -2500, -1000}, "place=own", {24, 18}, 21},
    {{4000, 0, -1000}, "place=own", {34, 23}, 21},
    {{4000, 0, -1000}, "", {22, 19}, 21},
};

START_TEST(a_bead_is_seen_in_its_place)
{
    use_cpu();
    vp_info info = vp_info_make(VP_F32, 9, 9, 5);
    info.unit = VP_UNIT_UM;
    for (int axis = 0; axis < 3; axis++) {
        info.spacing[axis] = 500;
        info.origin[axis] = places[_i].origin[axis];
    }
    vp_image *bead = vp_image_new(&info);
    assert_ok(vp_image_set_pixel(bead, 6, 3, 3, 0, 0, 8));
    assert_ok(vp_set_image(source, bead));
    vp_image_release(bead);
    vp_image *stack =
        result_of(parse("@in ! forward_project views=2 detector=41,41 %s", places[_i].settings));
    for (int view = 0; view < 2; view++)
        ck_assert_double_eq_tol(
            pixel(stack, (int64_t)places[_i].column[view], (int64_t)places[_i].row, view), 4, 1e-5);
}
END_TEST

/* Each view holds all of the slice: 5 by 7 by 3 mm of 2 a mm, on pixels of 1 by 0.5 mm. */
START_TEST(the_default_detector_follows_the_direction)
{
    use_cpu();
    vp_filter *total = parse("constant 5,14 value=2 spacing=1,0.5,3 ! change_geometry "
                             "direction=1,0,0,0,0,1,0,-1,0 ! forward_project views=1 ! statistics");
    assert_ok(vp_update(total));
    ck_assert_double_eq(vp_result_number(total, "count"), 5 * 14);
    ck_assert_double_eq_tol(vp_result_number(total, "sum") * 0.5, 5 * 7 * 3 * 2, 1e-3);
}
END_TEST

START_TEST(rows_need_only_their_slab)
{
    use_cpu();
    vp_filter *last =
        parse("phantom 24,24,200 name=p keep=true ! forward_project views=9 %s", _i ? CONE : "");
    assert_ok(vp_update_region(last, &(vp_region){{0, 120, 0, 0}, {24, 4, 9, 1}}));
    ck_assert_int_le(vp_image_info(vp_output(named("p")))->size[2], _i ? 12 : 4);
}
END_TEST

/* ---- cgls and sirt ---- */

/* The mean of a patch of the brain, which is 0.2, in the phantom's middle slice. */
static double brain_of(vp_image *volume)
{
    const int64_t *size = vp_image_info(volume)->size;
    double sum = 0;
    int count = 0;
    for (int64_t y = size[1] * 22 / 100; y < size[1] * 33 / 100; y++)
        for (int64_t x = size[0] * 58 / 100; x < size[0] * 68 / 100; x++, count++)
            sum += pixel(volume, x, y, size[2] / 2);
    return sum / count;
}

static const struct {
    const char *method, *grid, *scan;
    int views, iterations;
    double residual;
} reconstructions[] = {
    {"cgls", "size=128,128", "", 120, 16, 0.02},
    {"cgls", "size=128,128 spacing=1um", "geometry=cone sod=0.3 sdd=12 center=66", 150, 16, 0.02},
    {"cgls", "size=64,64,16 spacing=0.1", "geometry=cone sod=30 sdd=45", 60, 16, 0.05},
    {"sirt", "size=96,96 spacing=0.01", "arc=-180", 70, 120, 0.04},
};

START_TEST(the_residual_falls_and_the_values_come_right)
{
    use_cpu();
    const char *grid = reconstructions[_i].grid, *scan = reconstructions[_i].scan;
    const int views = reconstructions[_i].views, most = reconstructions[_i].iterations;
    vp_filter *last = parse("phantom_projections views=%d %s %s name=b keep=true ! %s 1 %s %s",
                            views, grid, scan, reconstructions[_i].method, grid, scan);
    double before = 1;
    for (int iterations = most / 8; iterations <= most; iterations *= 2) {
        assert_ok(vp_set_number(last, "iterations", iterations));
        assert_ok(vp_update(last));
        ck_assert_double_eq(vp_result_number(last, "iterations"), iterations);
        ck_assert_double_lt(vp_result_number(last, "residual"), before);
        before = vp_result_number(last, "residual");
    }
    ck_assert_double_lt(before, reconstructions[_i].residual);
    ck_assert_double_eq_tol(brain_of(vp_output(last)), 0.2, 0.002);

    assert_ok(vp_set(last, "name", "x"));
    vp_image *again = result_of(parse("@x ! forward_project views=%d %s", views, scan));
    ck_assert_double_eq_tol(distance(again, vp_output(named("b"))), before, 1e-5);
}
END_TEST

static const char *const methods[] = {"cgls", "sirt"};

START_TEST(missing_measurements_are_left_out)
{
    use_cpu();
    static const char *const damage[] = {"a", "x == 17 ? a / 0 : z == 5 ? 0 / 0 : a",
                                         "x == 17 || z == 5 ? 0 : a"};
    vp_image *truth = result_of(parse("phantom 32,32 name=p keep=true"));
    double errors[3];
    for (int i = 0; i < 3; i++)
        errors[i] = distance(result_of(parse("@p ! forward_project views=90 arc=360 detector=46 ! "
                                             "expr '%s' ! %s %d arc=360 size=32",
                                             damage[i], methods[_i], _i ? 100 : 20)),
                             truth);
    /* A dead column and a lost view cost little, where zeros leave a ring and streaks. */
    ck_assert_double_lt(errors[1], 1.2 * errors[0]);
    ck_assert_double_gt(errors[2], 1.5 * errors[0]);
}
END_TEST

START_TEST(nothing_gives_zeros)
{
    use_cpu();
    vp_filter *last = parse("constant 8,3,5 value=0 ! expr %s ! %s 4 name=x ! statistics",
                            _i / 2 ? "a/a" : "a", methods[_i % 2]);
    assert_ok(vp_update(last));
    ck_assert(vp_result_number(last, "min") == 0 && vp_result_number(last, "max") == 0);
    ck_assert_double_eq(vp_result_number(last, "nan_count"), 0);
    ck_assert_double_eq(vp_result_number(named("x"), "residual"), 0);
}
END_TEST

/* With more rays than voxels or fewer, and with noise or without. */
START_TEST(cgls_stops_when_it_has_converged)
{
    use_cpu();
    vp_filter *last = parse("phantom 10,10 name=p ! forward_project views=%d detector=20 ! "
                            "noise %g ! cgls 5000 size=10",
                            _i % 2 ? 3 : 30, _i / 2 ? 0.01 : 1e-30);
    vp_image *volume = result_of(last);
    ck_assert_double_lt(vp_result_number(last, "iterations"), 500);
    ck_assert_double_lt(vp_result_number(last, "residual"), _i / 2 ? 0.02 : 1e-5);
    ck_assert_double_lt(distance(volume, result_of(named("p"))), _i % 2 ? 1 : _i ? 0.1 : 1e-4);
}
END_TEST

START_TEST(the_scale_does_not_matter)
{
    use_cpu();
    const double scale = _i / 2 ? 0x1p120 : 0x1p-100;
    parse("phantom_projections views=9 size=16 name=b");
    ck_assert_double_eq(
        distance(result_of(parse("@b ! multiply value=%.17g ! %s 3 ! divide value=%.17g", scale,
                                 methods[_i % 2], scale)),
                 result_of(parse("@b ! %s 3", methods[_i % 2]))),
        0);
}
END_TEST

/* Two devices each keep their own slices and rows, which for a parallel beam is all they need. */
START_TEST(iterations_stay_on_the_devices)
{
    const char *method = methods[_i % 2], *scan = _i / 2 ? "" : CONE;
    parse("phantom_projections views=12 size=16,16,40 %s device=cpu name=b", scan);
    vp_image *volume = result_of(
        parse("@b ! %s 6 %s device=%s", method, scan, _i / 2 ? "opencl,opencl" : "opencl"));
    ck_assert_int_eq(counter("upload_bytes"), sizeof(float) * 16 * 40 * 12);
    ck_assert_int_eq(counter("download_bytes"), 0);
    ck_assert_double_eq(distance(volume, result_of(parse("@b ! %s 6 %s device=cpu", method, scan))),
                        0);
}
END_TEST

START_TEST(a_budget_changes_nothing)
{
    enum { VOLUME_BYTES = sizeof(float) * 32 * 32 * 256 };
    const bool on_device = _i / 2;
    char budget[32];
    snprintf(budget, sizeof budget, "%d", VOLUME_BYTES * 3 / 4);
    assert_ok(vp_context_set(context, "threads", "1"));
    double found[2][2];
    for (int limited = 1; limited >= 0; limited--) {
        assert_ok(vp_context_set(context, on_device ? "device_memory" : "memory",
                                 limited ? budget : NULL));
        vp_filter *last = parse("phantom_projections views=6 size=32,32,256 " CONE
                                " device=cpu ! %s 2 " CONE " device=%s ! statistics device=cpu",
                                methods[_i % 2], on_device && limited ? "opencl" : "cpu");
        assert_ok(vp_update(last));
        found[limited][0] = vp_result_number(last, "sum");
        found[limited][1] = vp_result_number(last, "std");
        const int64_t peak = counter(on_device ? "peak_device_bytes" : "peak_host_bytes");
        ck_assert(!limited || (peak > 0 && peak < VOLUME_BYTES));
    }
    ck_assert(found[0][0] > 0 && found[0][0] == found[1][0] && found[0][1] == found[1][1]);
}
END_TEST

static void cancel_late(void *user, const vp_filter *running, double fraction)
{
    (void)running;
    *(double *)user = fraction;
    if (fraction > 0.7) vp_pipeline_cancel(pipeline);
}

/* Also within a lone iteration, whose projector then stops. */
START_TEST(it_reports_progress_and_can_be_cancelled)
{
    use_cpu();
    assert_ok(vp_context_set(context, "threads", "1")); /* only the updating one reports */
    const int iterations = _i / 2 ? 1 : 20;
    vp_filter *last =
        parse("phantom_projections views=400 size=48,48 ! %s %d", methods[_i % 2], iterations);
    double reached = 0;
    vp_pipeline_on_progress(pipeline, cancel_late, &reached);
    ck_assert_int_eq(vp_update(last), VP_ERR_CANCELLED);
    ck_assert(reached > 0.7 && reached < 0.8);
    vp_pipeline_on_progress(pipeline, NULL, NULL);
    assert_ok(vp_update(last));
    ck_assert_double_eq(vp_result_number(last, "iterations"), iterations);
}
END_TEST

START_TEST(the_axis_can_be_found)
{
    use_cpu();
    vp_filter *last = parse("phantom_projections views=90 size=64,64 detector=80 center=43.25 ! "
                            "%s 10 center=auto size=64 name=x",
                            methods[_i]);
    vp_image *volume = result_of(last);
    const double center = vp_result_number(last, "center");
    ck_assert_double_eq_tol(center, 43.25, 0.25);
    ck_assert_double_gt(vp_result_number(last, "confidence"), 0);
    ck_assert_double_gt(vp_result_number(last, "residual"), 0);
    vp_filter *given = parse("phantom_projections views=90 size=64,64 detector=80 center=43.25 ! "
                             "%s 10 center=%.17g size=64",
                             methods[_i], center);
    ck_assert_double_eq(distance(volume, result_of(given)), 0);
}
END_TEST

START_TEST(it_can_be_timed)
{
    use_cpu();
    vp_filter *last = steps("cgls 2 name=x ! statistics");
    assert_ok(vp_pipeline_run(pipeline));
    const double sum = vp_result_number(last, "sum");
    assert_ok(vp_pipeline_time(pipeline, NULL, NULL));
    ck_assert_int_eq(executions("x"), 2);
    ck_assert_double_eq(vp_result_number(last, "sum"), sum);
}
END_TEST

START_TEST(the_constructors_set_their_parameters)
{
    use_cpu();
    vp_filter *stack = vp_forward_project(source, 5), *last = (_i ? vp_sirt : vp_cgls)(stack, 3);
    ck_assert_double_eq(
        distance(result_of(last), result_of(parse("@in ! forward_project 5 ! %s 3", methods[_i]))),
        0);
}
END_TEST

static const struct {
    const char *steps, *message;
} refusals[] = {
    {"@in ! forward_project 4 geometry=cone sod=8 sdd=20", "behind the source"},
    {"@in ! cgls 4 geometry=cone sod=100 sdd=200 size=300", "behind the source"},
    {"@in ! forward_project 4 center=auto", "give a column"},
    {"@in ! forward_project 4 detector=40000", "the limit is 32768"},
    {"@in ! sirt 4 size=8 spacing=1e-6", "voxels from the volume"},
};

START_TEST(mistakes_are_named)
{
    ck_assert_int_ne(vp_update_info(parse("%s", refusals[_i].steps), NULL), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), refusals[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, projections_are_the_phantoms, 0, ROWS(projections));
    tcase_add_loop_test(tests, a_smooth_blob_gives_its_line_integrals, 0, 4);
    tcase_add_loop_test(tests, a_bead_is_seen_in_its_place, 0, ROWS(places));
    tcase_add_test(tests, the_default_detector_follows_the_direction);
    tcase_add_loop_test(tests, rows_need_only_their_slab, 0, 2);
    tcase_add_loop_test(tests, the_residual_falls_and_the_values_come_right, 0,
                        ROWS(reconstructions));
    tcase_add_loop_test(tests, missing_measurements_are_left_out, 0, 2);
    tcase_add_loop_test(tests, nothing_gives_zeros, 0, 4);
    tcase_add_loop_test(tests, cgls_stops_when_it_has_converged, 0, 4);
    tcase_add_loop_test(tests, the_scale_does_not_matter, 0, 4);
    tcase_add_loop_test(tests, iterations_stay_on_the_devices, 0, 4);
    tcase_add_loop_test(tests, a_budget_changes_nothing, 0, 4);
    tcase_add_loop_test(tests, it_reports_progress_and_can_be_cancelled, 0, 4);
    tcase_add_loop_test(tests, the_axis_can_be_found, 0, 2);
    tcase_add_loop_test(tests, the_constructors_set_their_parameters, 0, 2);
    tcase_add_test(tests, it_can_be_timed);
    tcase_add_loop_test(tests, mistakes_are_named, 0, ROWS(refusals));
}
