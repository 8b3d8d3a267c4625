/* 70,000 pixels along each axis, which is more than 16 bits count and than some devices launch. */
#include "Testing/IO/files.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONG = 70000, AXES = 4 };

static const char *const devices[] = {"cpu", "opencl"};

static vp_info long_along(int axis, vp_type type)
{
    vp_info info = vp_info_make(type, 3, 2, 1);
    info.size[axis] = LONG;
    return info;
}

/* ---- Formats ---- */

static const struct {
    const char *path, *compression;
} formats[] = {
    {"a.tif"},
    {"a.ome.tif"},
    {"a.png"},
    {"a.nii"},
    {"a.nii.gz"},
    {"a.hdr"},
    {"a.nrrd"},
    {"a.nrrd", "deflate"},
    {"a.nhdr"},
    {"a.mha"},
    {"a.mha", "deflate"},
    {"a.mhd"},
    {"a.raw"},
    /* The rest only with VOXPIPE_TEST_ALL. */
    {"a.tif", "deflate"},
    {"s%04d.png"},
    {"s%d.mhd"},
};
enum { QUICK_FORMATS = 13 };

static vp_filter *flipped(vp_filter *input, const char *device)
{
    vp_filter *flip = vp_flip(input, "x,y,z");
    vp_set_device(flip, device);
    return flip;
}

static vp_filter *read_back(vp_pipeline *pipeline, const char *path, const vp_info *info)
{
    vp_filter *read = vp_read(pipeline, path);
    if (strcmp(path, "a.raw") != 0) return read;
    char size[64];
    snprintf(size, sizeof size, "%d,%d,%d,%d", (int)info->size[0], (int)info->size[1],
             (int)info->size[2], (int)info->size[3]);
    vp_set(read, "size", size);
    vp_set(read, "raw_type", "u16");
    return read;
}

/* One device hands the writer its pixels, and the other takes the reader's. */
START_TEST(each_format_holds_it)
{
    const int axis = _i % AXES, first = (axis + _i / AXES) % 2;
    const char *path = formats[_i / AXES].path;
    const bool is_series = strchr(path, '%');
    vp_info info = long_along(axis, VP_U16);
    if (strcmp(path, "a.png") == 0 && axis >= 2) info.size[1] = 1;
    vp_image *image = patterned_image(&info);
    if (strcmp(path, "a.png") == 0 && axis >= 2) info.size[1] = LONG, info.size[axis] = 1;
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write =
        vp_write(flipped(flipped(vp_input(pipeline, image), "cpu"), devices[first]), path);
    vp_set(write, "compression", formats[_i / AXES].compression);
    assert_ok(vp_update(write));
    if (is_series && axis >= 2) ck_assert_int_ge(count_entries("."), LONG);
    if (is_series && axis == 3 && strstr(path, ".mhd")) info.size[2] = LONG, info.size[3] = 1;

    vp_filter *last = flipped(flipped(read_back(pipeline, path, &info), devices[!first]), "cpu");
    assert_ok(vp_update(last));
    assert_shape(vp_image_info(vp_output(last)), VP_U16, 1, info.size);
    const size_t bytes = (size_t)(2 * info.size[0] * info.size[1] * info.size[2] * info.size[3]);
    ck_assert(memcmp(vp_image_map(vp_output(last), NULL, VP_READ, NULL),
                     vp_image_map(image, NULL, VP_READ, NULL), bytes) == 0);
    vp_image_unmap(vp_output(last));
    vp_image_unmap(image);
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}
END_TEST

static uint64_t slice_bits(const void *row, const int64_t at[4], int component)
{
    (void)row;
    return pattern(at[0], at[1], at[2], component, 16);
}

START_TEST(a_dicom_series_holds_it)
{
    for (int z = 0; z < LONG; z++) {
        char path[16], position[16];
        snprintf(path, sizeof path, "%d", LONG - z);
        snprintf(position, sizeof position, "0\\0\\%d", z);
        make_dicom(path, &(dicom_spec){z, position});
    }
    vp_image *image = read_image(".", NULL);
    assert_shape(vp_image_info(image), VP_U16, 1,
                 (int64_t[]){DICOM_TEST_COLUMNS, DICOM_TEST_ROWS, LONG, 1});
    assert_pixels(image, NULL, slice_bits, NULL);
    vp_image_release(image);
}
END_TEST

static const char *const refusals[][2] = {
    {"constant 3,2,70000 ! write a.png type=u8", "PNG holds 2D images"},
    {"constant 3,2,1,70000 ! write a.png type=u8", "PNG holds 2D images"},
    {"constant 3,2,1048577 ! write a.tif", "1048577 pages"},
    {"constant 3,2,70000,15 ! write a.ome.tif", "1050000 pages"},
};

START_TEST(what_a_format_cannot_hold_is_refused_before_any_work)
{
    vp_pipeline *pipeline = new_pipeline();
    ck_assert_int_eq(vp_update_info(vp_parse(pipeline, refusals[_i][0]), NULL), VP_ERR_UNSUPPORTED);
    assert_contains(vp_pipeline_error(pipeline), refusals[_i][1]);
    ck_assert_int_eq(count_entries("."), 0);
    vp_pipeline_free(pipeline);
}
END_TEST

/* ---- Engines ---- */

/* What each makes of a ramp, away from its ends. */
static const struct {
    const char *step;
    double slope, offset, tolerance;
} engines[] = {
    {"expr a+(x+y+z>9)", 1, 1},
    {"gradient_magnitude", 0, 1},
    {"gaussian 1", 1, 0, 0.05},
    {"median 1", 1, 0},
};

START_TEST(each_engine_reaches_the_far_end)
{
    enum { MARGIN = 10 };
    const int axis = _i % 3;
    vp_info info = long_along(axis, VP_F32);
    const int64_t count = info.size[0] * info.size[1] * info.size[2];
    const int64_t stride = axis == 0 ? 1 : axis == 1 ? info.size[0] : info.size[0] * info.size[1];
    vp_image *image = vp_image_new(&info);
    float *ramp = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    for (int64_t i = 0; i < count; i++) ramp[i] = (float)(int)(i / stride % LONG);
    vp_image_unmap(image);
    vp_pipeline *pipeline = new_pipeline();
    vp_set(vp_input(pipeline, image), "name", "ramp");
    char steps[128];
    for (int k = 0; k < ROWS(engines); k++) {
        snprintf(steps, sizeof steps, "@ramp ! %s device=%s", engines[k].step, devices[_i / 3]);
        vp_filter *last = vp_parse(pipeline, steps);
        assert_ok(vp_update(last));
        const float *found = vp_image_map(vp_output(last), NULL, VP_READ, NULL);
        for (int64_t i = 0; i < count; i++) {
            const int at = (int)(i / stride % LONG);
            const double error = found[i] - (engines[k].slope * at + engines[k].offset);
            if (at >= MARGIN && at < LONG - MARGIN && !(fabs(error) <= engines[k].tolerance))
                ck_abort_msg("%s gives %g at %d", steps, found[i], at);
        }
        vp_image_unmap(vp_output(last));
    }
    snprintf(steps, sizeof steps, "@ramp ! statistics device=%s", devices[_i / 3]);
    vp_filter *statistics = vp_parse(pipeline, steps);
    assert_ok(vp_update(statistics));
    ck_assert_double_eq(vp_result_number(statistics, "max"), LONG - 1);
    ck_assert_double_eq_tol(vp_result_number(statistics, "mean"), (LONG - 1) / 2.0, 1e-6);
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}
END_TEST

void add_tests(TCase *tests)
{
    if (!opencl_is_expected()) skip_suite("there is no OpenCL platform");
    const bool all = testing_all();
    share_process(true);
    for (int i = 0; i < (all ? ROWS(formats) : QUICK_FORMATS); i++)
        tcase_add_loop_test(tests, each_format_holds_it, i * AXES, i * AXES + AXES - !all);
    if (all && HAVE_DICOM) tcase_add_test(tests, a_dicom_series_holds_it);
    tcase_add_loop_test(tests, what_a_format_cannot_hold_is_refused_before_any_work, 0,
                        ROWS(refusals));
    tcase_add_loop_test(tests, each_engine_reaches_the_far_end, 0, all ? 6 : 3);
    if (!all) tcase_add_loop_test(tests, each_engine_reaches_the_far_end, 5, 6);
}
