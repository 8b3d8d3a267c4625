/* What the harness cannot describe of distance and fast_marching: near ties, very long lines,
 * extreme spacings, winding paths and mistakes. VOXPIPE_TEST_ALL=1 adds doubles on OpenCL. */
#include "Testing/support.h"

#include <math.h>
#include <stdio.h>

static const char *const devices[] = {"cpu", "opencl"};

static bool has_opencl;

/* ---- Near ties ---- */

enum { WIDTH = 21, HEIGHT = 30000 };

/* The sites lie on the diagonal. With columns far apart, the nearest changes so far down that over
 * many rows two of them cost the same but for rounding. */
static const double wide_spacings[] = {33.3, 41.7};

static float least_rounded_square(float weight, int x, int y)
{
    float least = INFINITY;
    for (int site = 0; site < WIDTH; site++) {
        const float across = (float)(x - site), down = (float)(y - site);
        const float square = across * across * weight + down * down;
        if (square < least) least = square;
    }
    return least;
}

START_TEST(the_result_is_the_least_cost_as_rounded)
{
    if (_i % 2 && !has_opencl) return;
    static uint8_t mask[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++) mask[i] = i % WIDTH != i / WIDTH;
    vp_info info = vp_info_make(VP_U8, WIDTH, HEIGHT, 1);
    info.spacing[0] = wide_spacings[_i / 2];
    vp_image *image = vp_image_wrap(&info, mask, NULL, NULL, NULL);
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *distance = vp_distance(vp_input(pipeline, image));
    vp_set_device(distance, devices[_i % 2]);
    assert_ok(vp_update(distance));
    const float *got = vp_image_map(vp_output(distance), NULL, VP_READ, NULL);
    const float weight = (float)(info.spacing[0] * info.spacing[0]);
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const float expected = sqrtf(least_rounded_square(weight, i % WIDTH, i / WIDTH));
        if (got[i] != expected) ck_abort_msg("pixel %d is %.9g, not %.9g", i, got[i], expected);
    }
    assert_ok(vp_image_unmap(vp_output(distance)));
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}
END_TEST

/* ---- Results that a formula gives ---- */

/* The input and the result are expressions in the pixel's indices. */
static const struct {
    const char *grid, *input, *step, *result;
    double share; /* of the result, by which it may be off */
    bool in_doubles;
} formulas[] = {
    {"40,35,20", "0", "distance", "0"},
    {"40,35,20", "1", "distance", "1/0"},
    {"40,35,20", "0", "distance signed=true", "1/0"},
    {"40,35,20", "1", "distance signed=true", "-1/0"},
    {"40,35,20 spacing=1,2,3", "y>9", "distance signed=true", "20-2*y"},
    {"2,1,70000 spacing=9,1,0.3", "x||z!=5", "distance", "sqrt(81*x*x+0.09*(z-5)*(z-5))", 3e-7},
    {"9,40 spacing=1e-30,3e-30", "x||y", "distance", "1e-30*sqrt(x*x+9*y*y)", 3e-7},
    {"9,40 spacing=1e-10,1e15", "x||y", "distance", "y?1e15*y:1e-10*x", 3e-7, true},
    {"1,2200000", "y!=3", "distance", "abs(y-3)", 0, true},
    {"2200000,1", "x!=3", "distance", "abs(x-3)", 0, true},

    {"70000,1 spacing=0.5", "4", "fast_marching seeds=69999,0", "(69999-x)/8"},
    {"1,1,300", "1", "fast_marching seeds=0,0,100 stop=40", "abs(z-100)<=40?abs(z-100):1/0"},
    {"30,20,10", "0", "fast_marching seeds=16,8,8", "x==16&&y==8&&z==8?0:1/0"},
    {"40,1", "x==30?-1:x==3?0/0:1", "fast_marching seeds=9,0", "x>3&&x<30?abs(x-9):1/0"},
    /* One path, which runs to and fro through every tile. */
    {"40,79", "y%2==0||x==(y%4==1?39:0)", "fast_marching seeds=0,0",
     "y%2==0?20.5*y+(y%4?39-x:x):x==(y%4==1?39:0)?20.5*(y+1)-1:1/0"},
};

START_TEST(it_gives_what_a_formula_does)
{
    const char *device = devices[_i % 2];
    const int row = _i / 2;
    if (_i % 2 && (!has_opencl || (formulas[row].in_doubles && !testing_all()))) return;
    char text[1000];
    snprintf(
        text, sizeof text,
        "constant %s value=0 type=u8 device=cpu ! expr '%s' type=%s device=cpu ! %s device=%s ! "
        "expr 'a!=(%s)&&!(abs(a/(%s)-1)<=%g)' device=cpu ! statistics device=cpu",
        formulas[row].grid, formulas[row].input, *formulas[row].step == 'd' ? "u8" : "f32",
        formulas[row].step, device, formulas[row].result, formulas[row].result,
        formulas[row].share);
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *wrong = vp_parse(pipeline, text);
    ck_assert_msg(vp_update(wrong) == VP_OK, "%s: %s", text, vp_pipeline_error(pipeline));
    ck_assert_msg(vp_result_number(wrong, "sum") == 0, "%s: %g pixels are wrong", text,
                  vp_result_number(wrong, "sum"));
    vp_pipeline_free(pipeline);
}
END_TEST

/* ---- The constructor, and mistakes ---- */

START_TEST(times_from_doubles_are_doubles)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *times = vp_parse(pipeline, "constant 9,3 value=2 type=f64 ! fast_marching 0,1");
    assert_ok(vp_update(times));
    ck_assert_int_eq(vp_image_info(vp_output(times))->type, VP_F64);
    double time = 0;
    assert_ok(vp_image_get_pixel(vp_output(times), 8, 1, 0, 0, 0, &time));
    ck_assert(time == 4);
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(a_new_stop_is_heeded)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *speed = vp_parse(pipeline, "constant 50,3 value=2");
    vp_filter *times = vp_fast_marching(speed, (const int64_t[]){0, 1, 0, 49, 1, 0}, 2);
    for (int stop = 4; stop <= 5; stop++) {
        double time = 0;
        vp_set_number(times, "stop", stop);
        assert_ok(vp_update(times));
        assert_ok(vp_image_get_pixel(vp_output(times), 39, 1, 0, 0, 0, &time));
        ck_assert(time == (stop == 5 ? 5 : INFINITY));
    }
    vp_pipeline_free(pipeline);
}
END_TEST

static const struct {
    const char *text, *message;
} mistakes[] = {
    {"constant 9,9 value=1 ! fast_marching seeds=9,0,0", "is outside the image"},
    {"constant 9,9 value=1 ! fast_marching seeds=1,1,0 stop=-1", "stop"},
    {"constant 9,9 value=1 spacing=1e-50 ! fast_marching seeds=1,1,0", "beyond the range of f32"},
    {"constant 9,9 value=1 spacing=1e-80,1e80 ! distance", "too far apart"},
};

START_TEST(a_mistake_is_named)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    ck_assert_int_ne(vp_update(vp_parse(pipeline, mistakes[_i].text)), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), mistakes[_i].message);
    vp_pipeline_free(pipeline);
}
END_TEST

void add_tests(TCase *tests)
{
    share_process(true);
    has_opencl = opencl_is_expected();
    tcase_add_loop_test(tests, the_result_is_the_least_cost_as_rounded, 0, 2 * ROWS(wide_spacings));
    tcase_add_loop_test(tests, it_gives_what_a_formula_does, 0, 2 * ROWS(formulas));
    tcase_add_test(tests, times_from_doubles_are_doubles);
    tcase_add_test(tests, a_new_stop_is_heeded);
    tcase_add_loop_test(tests, a_mistake_is_named, 0, ROWS(mistakes));
}
