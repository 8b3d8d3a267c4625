/* Backprojection on an OpenCL device that is small or lacks something. The CPU's code, which shares
 * none of the arithmetic, gives the expected values; the harness holds both to a naive reference.
 */
#include "Testing/Core/fixture.h"
#include "Testing/GPU/driver.h"

#include <stdio.h>
#include <stdlib.h>

#define CONE "geometry=cone sod=100 sdd=150 "
#define HARDWARE " interpolation=hardware"
#define HALF " precision=half"

/* As shares of the result's peak. With half, two results may round to either side. */
static const double EXACT = 2e-5, HALVES = 1.5e-3, EIGHT_BITS = 1e-2;

static vp_image *stack;

/* Makes `stack` the source, with noise from `least` to `most`. */
static void make_stack(vp_info info, double least, double most)
{
    vp_image_release(stack);
    stack = vp_image_new(&info);
    float *pixels = vp_image_map(stack, NULL, VP_OVERWRITE, NULL);
    uint32_t state = 1;
    const int64_t *size = info.size;
    for (int64_t i = 0; i < size[0] * size[1] * size[2] * size[3] * info.components; i++) {
        state = state * 1664525 + 1013904223;
        pixels[i] = (float)(least + (most - least) * state / 0x1p32);
    }
    assert_ok(vp_image_unmap(stack));
    assert_ok(vp_set_image(source, stack));
}

static void drop_stack(void)
{
    vp_image_release(stack);
    stack = NULL;
    driver = (struct driver){0};
}

/* On a context of its own, as a device's limits are read when it is opened. */
typedef struct outcome {
    double *values;
    int64_t count, launches, peak_bytes;
} outcome;

static outcome backproject(const char *settings, const char *device, const char *memory)
{
    vp_context *own = vp_context_new();
    assert_ok(vp_context_set(own, "devices", device));
    if (memory) assert_ok(vp_context_set(own, "device_memory", memory));
    vp_pipeline *steps = vp_pipeline_new(own);
    assert_ok(vp_set(vp_input(steps, stack), "name", "in"));
    char text[256];
    snprintf(text, sizeof text, "@in ! backproject %s", settings);
    vp_filter *last = vp_parse(steps, text);
    ck_assert_msg(vp_update(last) == VP_OK, "%s", vp_pipeline_error(steps));
    vp_image *image = vp_output(last);
    const vp_info *info = vp_image_info(image);
    const int64_t *size = info->size;
    outcome made = {NULL, size[0] * size[1] * size[2] * size[3] * info->components,
                    vp_context_counter(own, "launches"),
                    vp_context_counter(own, "peak_device_bytes")};
    made.values = calloc((size_t)made.count, sizeof *made.values);
    for (int64_t i = 0; i < made.count; i++) {
        const int64_t at = i / info->components, slice = at / size[0] / size[1];
        if (vp_image_get_pixel(image, at % size[0], at / size[0] % size[1], slice % size[2],
                               slice / size[2], (int)(i % info->components),
                               &made.values[i]) != VP_OK)
            ck_abort_msg("%s", vp_last_error());
    }
    vp_pipeline_free(steps);
    vp_context_free(own);
    return made;
}

/* Frees `got`. */
static void assert_near(outcome got, outcome expected, double share)
{
    double peak = 0;
    for (int64_t i = 0; i < expected.count; i++) peak = fmax(peak, fabs(expected.values[i]));
    ck_assert(peak > 0 && isfinite(peak) && got.count == expected.count);
    for (int64_t i = 0; i < expected.count; i++)
        if (!(fabs(got.values[i] - expected.values[i]) <= share * peak))
            ck_abort_msg("sample %ld is %.9g, not %.9g, with a peak of %g", (long)i, got.values[i],
                         expected.values[i], peak);
    free(got.values);
}

static const struct {
    const char *settings;
    struct driver driver;
    const char *memory;
    bool keeps_image;
} limited[] = {
    {"size=37,30,19", .memory = "200k"},
    {CONE "size=37,30,19", .memory = "200k"},
    {CONE "size=37,30,19 tilt=20", .memory = "200k"},
    {CONE "size=37,30,19" HALF, .memory = "200k"},
    {"size=37,30,19" HARDWARE HALF, {.most_texels = {28, 7, 4}}, NULL, true},
    {CONE "size=37,30,19" HARDWARE HALF, {.most_texels = {28, 20, 5}}, NULL, true},
    {CONE "size=37,30,19" HARDWARE, {.only_rgba = true}, "300k", true},
    {CONE "size=37,30,19" HARDWARE, {.most_texels = {3, 3, 3}}},
    {"size=37,30,19" HARDWARE, {.no_images = true}},
};

/* The volume overhangs the detector on every side. */
START_TEST(limits_change_no_bit)
{
    const char *settings = limited[_i].settings;
    const bool is_hardware = strstr(settings, HARDWARE);
    make_stack(vp_info_make(VP_F32, 35, 16, 23), -1, 2);
    outcome host = backproject(settings, "cpu", NULL),
            whole = backproject(settings, "opencl", NULL);
    ck_assert_int_eq(driver.images, is_hardware);
    driver = limited[_i].driver;
    outcome cut = backproject(settings, "opencl", limited[_i].memory);
    ck_assert_int_eq(driver.images > 0, limited[_i].keeps_image);
    if (limited[_i].memory)
        ck_assert_int_le(cut.peak_bytes, 1024 * strtol(limited[_i].memory, NULL, 10));
    if (is_hardware && !limited[_i].keeps_image) {
        assert_near(cut, host, EXACT);
    } else {
        ck_assert_int_gt(cut.launches, 2 * whole.launches);
        assert_near(cut, whole, 0);
    }
    assert_near(whole, host, is_hardware ? EIGHT_BITS : strstr(settings, HALF) ? HALVES : EXACT);
    free(host.values);
}
END_TEST

static const struct {
    const char *settings;
    int64_t size[4];
    int components;
} shapes[] = {
    {"size=5,4,3", {7, 3, 1100, 1}, 1},                  /* more views than a batch holds */
    {CONE "size=70,1,9", {80, 12, 5, 1}, 1},             /* tiles that are all x */
    {CONE "size=3,70,9", {80, 12, 5, 1}, 1},             /* and mostly y */
    {"size=64,64,1 center_row=0.7", {70, 3, 300, 1}, 1}, /* the program for one slice */
    {CONE "size=9,8,7" HALF, {12, 9, 5, 2}, 3},          /* time points and components */
    {"size=6,6,4 spacing=30,30,1", {200, 6, 9, 1}, 1},   /* voxels far larger than pixels */
};

START_TEST(any_shape_matches_the_cpu)
{
    vp_info info = vp_info_make(VP_F32, 1, 1, 1);
    memcpy(info.size, shapes[_i].size, sizeof info.size);
    info.components = shapes[_i].components;
    make_stack(info, -1, 2);
    const char *settings = shapes[_i].settings;
    outcome host = backproject(settings, "cpu", NULL);
    assert_near(backproject(settings, "opencl", NULL), host,
                strstr(settings, HALF) ? HALVES : EXACT);
    free(host.values);
}
END_TEST

/* Half has few digits for the first, and none for the second. Their sums are within its range. */
static const struct {
    double least, most;
    int views;
} ranges[] = {{0, 1e-6, 400}, {-7e4, 7e4, 1}, {5e3, 1e4, 5}};

START_TEST(half_follows_float_at_any_scale)
{
    make_stack(vp_info_make(VP_F32, 12, 6, ranges[_i / 2].views), ranges[_i / 2].least,
               ranges[_i / 2].most);
    /* Voxels land halfway between pixels, so that the largest values are averaged. */
    const char *scan = _i % 2 ? CONE "size=5,5,3" : "size=5,5,3" HARDWARE;
    char half[128];
    snprintf(half, sizeof half, "%s" HALF, scan);
    outcome exact = backproject(scan, "cpu", NULL);
    assert_near(backproject(half, "opencl", NULL), exact, _i % 2 ? 1e-3 : 2e-3);
    free(exact.values);
}
END_TEST

static const char *const beams[] = {"", CONE, HARDWARE HALF, CONE HARDWARE};

/* In the one view, voxel (x, 0, z) lands on column x - 4.5 and row z - 3.5. */
START_TEST(only_voxels_near_a_pixel_see_it)
{
    make_stack(vp_info_make(VP_F32, 6, 4, 1), 1, 1);
    assert_ok(vp_image_set_pixel(stack, 0, 0, 0, 0, 0, NAN));
    assert_ok(vp_image_set_pixel(stack, 5, 3, 0, 0, 0, INFINITY));
    char settings[128];
    snprintf(settings, sizeof settings, "size=15,1,11 %s", beams[_i]);
    outcome got = backproject(settings, "opencl", NULL);
    for (int i = 0; i < got.count; i++) {
        const int x = i % 15, z = i / 15;
        const double u = x - 4.5, v = z - 3.5;
        if ((fabs(u) < 1 && fabs(v) < 1) || (fabs(u - 5) < 1 && fabs(v - 3) < 1))
            ck_assert(!isfinite(got.values[i]));
        else
            ck_assert_double_eq_tol(got.values[i],
                                    fmax(0, fmin(1, 3.5 - fabs(u - 2.5))) *
                                        fmax(0, fmin(1, 2.5 - fabs(v - 1.5))),
                                    EIGHT_BITS);
    }
    free(got.values);
}
END_TEST

static void count_overflow(void *user, const char *message)
{
    *(int *)user += strstr(message, "holds only up to 65504") != NULL;
}

/* Ten views of one value add up to ten times it. An infinite pixel is not half's fault. */
START_TEST(half_warns_when_it_overflows)
{
    static const char *const values[] = {"6500", "6600", "-6600", "inf"};
    int warnings = 0;
    vp_pipeline_on_warning(pipeline, count_overflow, &warnings);
    vp_filter *last = vp_parse(pipeline, "constant size=32,4,10 name=views ! backproject" HALF);
    assert_ok(vp_set_device(last, _i ? "opencl" : "cpu"));
    for (int i = 0; i < ROWS(values); i++) {
        warnings = 0;
        assert_ok(vp_set(named("views"), "value", values[i]));
        assert_ok(vp_update(last));
        ck_assert_int_eq(isfinite(pixel(vp_output(last), 16, 16, 2)) != 0, i == 0);
        ck_assert_int_eq(warnings, i == 1 || i == 2);
    }
}
END_TEST

static void cancel_once_begun(void *user, const vp_filter *filter, double progress)
{
    (void)user, (void)filter, (void)progress;
    if (counter("launches") > 0) vp_pipeline_cancel(pipeline);
}

START_TEST(a_long_job_stops_between_launches)
{
    driver = (struct driver){.kind = AS_CPU, .units = 1};
    /* Only a job on the updating thread reports its progress, so it must not be split. */
    assert_ok(vp_context_set(context, "devices", "opencl:0"));
    make_stack(vp_info_make(VP_F32, 8, 8, 2000), 0, 1);
    vp_filter *last = steps("backproject size=64,64,16");
    vp_pipeline_on_progress(pipeline, cancel_once_begun, NULL);
    ck_assert_int_eq(vp_update(last), VP_ERR_CANCELLED);
    ck_assert_int_le(counter("launches"), 4);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_checked_fixture(tests, NULL, drop_stack);
    tcase_add_loop_test(tests, limits_change_no_bit, 0, ROWS(limited));
    tcase_add_loop_test(tests, any_shape_matches_the_cpu, 0, ROWS(shapes));
    tcase_add_loop_test(tests, half_follows_float_at_any_scale, 0, 2 * ROWS(ranges));
    tcase_add_loop_test(tests, only_voxels_near_a_pixel_see_it, 0, ROWS(beams));
    tcase_add_loop_test(tests, half_warns_when_it_overflows, 0, 2);
    tcase_add_test(tests, a_long_job_stops_between_launches);
}
