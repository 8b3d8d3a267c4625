/* level_set on balls whose motion has a formula, on starts of every kind, and on the work it does.
 */
#include "Testing/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The first is the standard for the others. To save time, the last gets only pictures. */
static const char *const devices[] = {"cpu", "opencl:0", "cpu,opencl:0"};
static vp_context *contexts[ROWS(devices)];
static bool has_opencl;

static int count_devices(void)
{
    return has_opencl ? ROWS(devices) : 1;
}

typedef struct grid {
    int size[3];
    double spacing[3];
} grid;

/* Each is 48 units wide, and its least spacing is 1 or 0.5. */
static const grid grids[] = {
    {{48, 48, 1}, {1, 1, 1}},
    {{96, 48, 1}, {0.5, 1, 1}},
    {{48, 48, 48}, {1, 1, 1}},
    {{48, 40, 24}, {1, 1.2, 2}},
};
static const double CENTRE[3] = {23.3, 22.8, 23.1};

static int dimensions_of(const grid *on)
{
    return on->size[2] > 1 ? 3 : 2;
}

typedef struct outcome {
    vp_status status;
    char message[512]; /* the error, or else the last warning */
    float *levels;     /* the caller frees them */
    double iterations, band;
} outcome;

static void note_warning(void *user, const char *message)
{
    outcome *got = user;
    snprintf(got->message, sizeof got->message, "%s", message);
}

static size_t count_of(const grid *on)
{
    return (size_t)on->size[0] * (size_t)on->size[1] * (size_t)on->size[2];
}

static outcome run_on(int device, const grid *on, const char *text)
{
    outcome got = {.levels = calloc(count_of(on), sizeof(float))};
    ck_assert_ptr_nonnull(got.levels);
    vp_pipeline *pipeline = vp_pipeline_new(contexts[device]);
    vp_pipeline_on_warning(pipeline, note_warning, &got);
    vp_filter *last = vp_parse(pipeline, text);
    got.status = vp_update(last);
    if (got.status != VP_OK) note_warning(&got, vp_pipeline_error(pipeline));
    for (size_t i = 0; got.status == VP_OK && i < count_of(on); i++) {
        int64_t row = (int64_t)i / on->size[0];
        double level = NAN;
        vp_image_get_pixel(vp_output(last), (int64_t)i % on->size[0], row % on->size[1],
                           row / on->size[1], 0, 0, &level);
        got.levels[i] = (float)level;
    }
    if (got.status == VP_OK) {
        got.iterations = vp_result_number(last, "iterations");
        got.band = vp_result_number(last, "band");
    }
    vp_pipeline_free(pipeline);
    return got;
}

/* Runs the steps after @r, which is the distance from the centre. All devices must agree. */
VP_PRINTF(2, 3) static outcome run(const grid *on, const char *format, ...)
{
    char text[1024];
    int length =
        snprintf(text, sizeof text,
                 "constant size=%d,%d,%d spacing=%g,%g,%g value=0 device=cpu ! expr "
                 "'hypot(hypot(x * %g - %g, y * %g - %g), z * %g - %g)' name=r device=cpu ! ",
                 on->size[0], on->size[1], on->size[2], on->spacing[0], on->spacing[1],
                 on->spacing[2], on->spacing[0], CENTRE[0], on->spacing[1], CENTRE[1],
                 on->spacing[2], on->size[2] > 1 ? CENTRE[2] : 0);
    va_list values;
    va_start(values, format);
    vsnprintf(text + length, sizeof text - (size_t)length, format, values);
    va_end(values);
    outcome first = run_on(0, on, text);
    for (int device = 1; device < count_devices() - (on->size[2] > 1); device++) {
        outcome other = run_on(device, on, text);
        ck_assert_str_eq(other.message, first.message);
        ck_assert_msg(other.iterations == first.iterations && other.band == first.band &&
                          !memcmp((void *)other.levels, first.levels, count_of(on) * sizeof(float)),
                      "%s differs on %s", text, devices[device]);
        free(other.levels);
    }
    return first;
}

/* The start is a ball, and the feature a formula of the distance `a` from its centre. */
static outcome evolve(const grid *on, double radius, const char *feature, const char *settings)
{
    outcome got = run(on,
                      "expr '%s' name=f device=cpu ! @r ! expr 'a - %g' device=cpu ! "
                      "level_set feature=@f %s",
                      feature, radius, settings);
    ck_assert_msg(got.status == VP_OK, "%s", got.message);
    return got;
}

static double radius_at(const grid *on, size_t i)
{
    double squares = 0;
    for (int axis = 0; axis < dimensions_of(on); axis++) {
        squares += pow((double)(i % (size_t)on->size[axis]) * on->spacing[axis] - CENTRE[axis], 2);
        i /= (size_t)on->size[axis];
    }
    return sqrt(squares);
}

typedef struct extent {
    double least, mean, most;
} extent;

/* The radii between those two at which the level changes sign from one pixel to the next. */
static extent find_surface(const grid *on, const float *levels, double from, double to)
{
    extent found = {INFINITY, 0, 0};
    size_t stride = 1, crossings = 0;
    for (int axis = 0; axis < dimensions_of(on); stride *= (size_t)on->size[axis++]) {
        for (size_t i = stride; i < count_of(on); i++) {
            double here = levels[i], before = levels[i - stride];
            if ((here <= 0) == (before <= 0)) continue;
            double at = radius_at(on, i);
            at += (radius_at(on, i - stride) - at) * here / (here - before);
            if (at < from || at > to) continue;
            found = (extent){fmin(found.least, at), found.mean + at, fmax(found.most, at)};
            crossings++;
        }
    }
    ck_assert_uint_gt(crossings, 0);
    found.mean /= (double)crossings;
    return found;
}

/* On average within `slack`, and everywhere within a unit. It frees the levels. */
static void assert_ball(const grid *on, outcome got, double radius, double slack)
{
    extent found = find_surface(on, got.levels, 0, INFINITY);
    ck_assert_float_gt(got.levels[0], 0);
    free(got.levels);
    ck_assert_double_eq_tol(found.mean, radius, slack);
    ck_assert_double_eq_tol(found.least, radius, 1);
    ck_assert_double_eq_tol(found.most, radius, 1);
}

static size_t count_inside(const grid *on, outcome got)
{
    size_t inside = 0;
    for (size_t i = 0; i < count_of(on); i++) inside += got.levels[i] <= 0;
    free(got.levels);
    return inside;
}

/* As in ITK, the fastest point takes 2 * dimensions iterations for the least spacing. */
static int iterations_for(const grid *on, double length)
{
    return (int)lround(length / on->spacing[0] * 2 * dimensions_of(on));
}

START_TEST(a_ball_grows_and_shrinks_at_the_speed)
{
    const grid *on = &grids[_i];
    for (int sign = -1; sign <= 1; sign += 2) {
        char settings[128];
        snprintf(settings, sizeof settings, "propagation=%d curvature=0 advection=0 iterations=%d",
                 sign, iterations_for(on, 5));
        assert_ball(on, evolve(on, 14, "0.7", settings), 14 + 5 * sign, 0.4);
    }
}
END_TEST

/* Under curvature alone, the square of every radius falls at one rate. The time step varies, so the
 * outer face of a shell is the clock for the inner one. */
START_TEST(balls_shrink_by_their_curvature)
{
    const grid *on = &grids[_i];
    outcome got = run(on,
                      "expr 1 name=f device=cpu ! @r ! expr 'abs(a - 16.5) - 4.5' device=cpu ! "
                      "level_set feature=@f propagation=0 advection=0 tolerance=0 iterations=%g",
                      60 / pow(on->spacing[0], 2));
    extent inner = find_surface(on, got.levels, 0, 14),
           outer = find_surface(on, got.levels, 14, 30);
    free(got.levels);
    ck_assert_double_lt(inner.mean, 10.5);
    ck_assert_double_lt(inner.most - inner.least, 1);
    ck_assert_double_eq_tol(inner.mean, sqrt(12 * 12 - (21 * 21 - outer.mean * outer.mean)), 0.1);
}
END_TEST

/* The speed 11.5 - r balances the curvature term 15 / r at r = 10. */
START_TEST(curvature_balances_growth)
{
    const grid *on = &grids[_i];
    char settings[128];
    snprintf(settings, sizeof settings,
             "method=threshold upper=11.5 curvature=%g tolerance=0 iterations=%g",
             15.0 / (dimensions_of(on) - 1), 150 / pow(on->spacing[0], 2));
    assert_ball(on, evolve(on, 9, "a", settings), 10, 0.3);
}
END_TEST

static const struct {
    const char *feature, *settings;
} objects[] = {
    {"0.05 + min(abs(a - 15) / 5, 1)", "propagation=0 curvature=0 sigma=0 tolerance=0.01"},
    {"100 - 50 * tanh(a - 15)", "method=threshold lower=100"},
    {"1000 + 50 * tanh(a - 15)", "method=chan_vese"},
};

START_TEST(each_method_settles_on_an_edge_from_either_side)
{
    const grid *on = &grids[_i];
    for (int k = 0; k < 2 * ROWS(objects); k++) {
        outcome got = evolve(on, k % 2 ? 12 : 18, objects[k / 2].feature, objects[k / 2].settings);
        ck_assert_double_lt(got.iterations, 500);
        assert_ball(on, got, 15, 0.2);
    }
}
END_TEST

/* A ball's band is the same in a larger image, and grows as its area and not its volume. */
START_TEST(work_follows_the_surface)
{
    const grid large = {{96, 64, 64}, {1, 1, 1}};
    const char *settings = "advection=0 iterations=2";
    outcome runs[] = {evolve(&grids[2], 10, "1", settings), evolve(&large, 10, "1", settings),
                      evolve(&large, 20, "1", settings)};
    for (int i = 0; i < ROWS(runs); i++) free(runs[i].levels);
    ck_assert_double_eq(runs[0].band, runs[1].band);
    ck_assert_double_lt(runs[2].band, 4 * runs[1].band);
    ck_assert_double_gt(runs[2].band, 2 * runs[1].band);

    /* The inside of a large disc is not worked on: only a ring of about two tiles' width. */
    const grid picture = {{700, 700, 1}, {1, 1, 1}};
    outcome disc = evolve(&picture, 600, "1", settings);
    free(disc.levels);
    ck_assert_double_lt(disc.band, 32 * (acos(0) * 600 + 50));
}
END_TEST

static const struct {
    const char *start, *settings;
    const char *message; /* a part of it */
    int inside;          /* pixels of 48 by 48, or -1 for an error */
} starts[] = {
    /* Masks and labels are kept exactly, however thin. */
    {"'x > 9 && x < 20 && y < 7' type=u8", "iterations=0", "", 70},
    {"'x == 9' type=u8", "iterations=0", "", 48},
    {"'x < 3 ? 7 : y == 30 ? 4e9 : 0' type=u32", "iterations=0", "", 3 * 48 + 45},
    {"'x == 9 && y == 9' type=u16", "curvature=0.1", "vanished", 48 * 48},
    {"'y == 9' type=u8", "", "vanished", 48 * 48},
    {"0 type=u8", "", "a mask in which every pixel is 0", -1},
    {"255 type=u8", "", "a mask in which no pixel is 0", -1},
    {"'a < 9' type=i16", "", "'threshold lower=1'", -1},
    {"'a < 9'", "", "'threshold lower=1'", -1},
    {"a", "", "'subtract' a radius", -1},
    {"0", "", "no pixel is negative", -1},
    {"nan", "", "no pixel is negative", -1},
    {"-inf", "", "no pixel is positive", -1},
    {"'x < 10 ? -inf : nan'", "iterations=0", "", 480},
    /* The feature is 1 everywhere. */
    {"'x - 9.5'", "method=chan_vese", "", 480},
    {"'x - 9.5'", "propagation=0", "", 480},
    {"'x - 9.5'", "method=threshold lower=1 upper=1", "", 480},
    {"'x - 9.5'", "method=threshold lower=0", "vanished", 48 * 48},
    {"'x - 9.5'", "method=threshold lower=2", "vanished", 0},
    {"'a - 9'", "propagation=0", "vanished", 0},
    {"'a - 9'", "method=threshold", "needs a finite lower or upper", -1},
    {"'a - 9'", "method=threshold lower=2 upper=1", "above", -1},
    {"'x - 9.5'", "lower=2 iterations=0", "no effect without method=threshold", 480},
};

START_TEST(odd_starts_and_features)
{
    outcome got = run(&grids[0],
                      "expr 1 name=f device=cpu ! @r ! expr %s device=cpu ! "
                      "level_set feature=@f sigma=0 %s",
                      starts[_i].start, starts[_i].settings);
    size_t inside = count_inside(&grids[0], got);
    assert_contains(got.message, starts[_i].message);
    ck_assert_int_eq(got.status, starts[_i].inside < 0 ? VP_ERR_ARGUMENT : VP_OK);
    if (got.status == VP_OK) ck_assert_uint_eq(inside, (size_t)starts[_i].inside);
}
END_TEST

/* One point of 48 by 48 moves a sixth of a pixel, which is under the default tolerance. */
START_TEST(a_surface_that_stops_at_once_gets_a_warning)
{
    outcome got = run(&grids[2],
                      "expr 'y == 9 && z == 9' name=f device=cpu ! @r ! expr x-9.5 device=cpu ! "
                      "level_set feature=@f advection=0 curvature=0 %s",
                      _i ? "tolerance=0.01" : "");
    free(got.levels);
    ck_assert_int_eq(strstr(got.message, "stopped after one iteration") != NULL, !_i);
}
END_TEST

static void open_devices(void)
{
    for (int device = 0; device < count_devices(); device++) {
        contexts[device] = vp_context_new();
        assert_ok(vp_context_set(contexts[device], "devices", devices[device]));
    }
}

static void close_devices(void)
{
    for (int device = 0; device < count_devices(); device++) {
        vp_context_free(contexts[device]);
        contexts[device] = NULL;
    }
}

START_TEST(a_huge_sigma_is_refused_as_it_was_given)
{
    vp_pipeline *own = vp_pipeline_new(NULL);
    vp_filter *last = vp_parse(own, "constant 9,9 value=1 name=f ! level_set @f sigma=1e30px");
    ck_assert_int_eq(vp_update_info(last, NULL), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(own), "sigma=1e30px is");
    vp_pipeline_free(own);
}
END_TEST

void add_tests(TCase *tests)
{
    share_process(true);
    has_opencl = opencl_is_expected();
    tcase_add_unchecked_fixture(tests, open_devices, close_devices);
    tcase_add_loop_test(tests, a_ball_grows_and_shrinks_at_the_speed, 0, ROWS(grids));
    tcase_add_loop_test(tests, balls_shrink_by_their_curvature, 0, ROWS(grids));
    tcase_add_loop_test(tests, curvature_balances_growth, 0, ROWS(grids));
    tcase_add_loop_test(tests, each_method_settles_on_an_edge_from_either_side, 0, ROWS(grids));
    tcase_add_test(tests, work_follows_the_surface);
    tcase_add_loop_test(tests, a_surface_that_stops_at_once_gets_a_warning, 0, 2);
    tcase_add_loop_test(tests, odd_starts_and_features, 0, ROWS(starts));
    tcase_add_test(tests, a_huge_sigma_is_refused_as_it_was_given);
}
