/* Reading DICOM: the order and geometry of slices, their values, and the choice of a series. */
#include "Testing/IO/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FILES = 5 };

/* The files are named in the order of the table, which ends at one without any position. */
static void make_folder(const dicom_spec *specs)
{
    ck_assert(mkdir("in", 0700) == 0);
    save_text("in/README", "not an image");
    for (int i = 0; i < MOST_FILES && (specs[i].position || specs[i].frames); i++) {
        char path[16];
        snprintf(path, sizeof path, "in/%d.dcm", i);
        make_dicom(path, &specs[i]);
    }
}

/* Slice k of the image, counted through time, should be page k. */
static void assert_values(vp_image *image, const dicom_spec *specs, const int64_t first[4],
                          int64_t slices)
{
    const int64_t *size = vp_image_info(image)->size;
    for (int64_t i = 0; i < size[0] * size[1] * size[2] * size[3]; i++) {
        int64_t x = i % size[0], y = i / size[0] % size[1], k = i / size[0] / size[1];
        int64_t page = first[2] + k % size[2] + slices * (first[3] + k / size[2]);
        const dicom_spec *spec = specs;
        while (page < spec->page || page >= spec->page + (spec->frames ? spec->frames : 1)) spec++;
        int bits = spec->bits_stored ? spec->bits_stored : 16;
        double due = (double)pattern(first[0] + x, first[1] + y, page, 0, bits), found = 0;
        if (spec->is_signed && due >= ldexp(1, bits - 1)) due -= ldexp(1, bits);
        if (spec->slope) due *= strtod(spec->slope, NULL);
        if (spec->intercept) due += strtod(spec->intercept, NULL);
        vp_image_get_pixel(image, x, y, k % size[2], k / size[2], 0, &found);
        if (found != due) ck_abort_msg("sample %d is %g, not %g", (int)i, found, due);
    }
}

#define AT(z) .position = "1\\2\\" #z
#define CORONAL .orientation = "1\\0\\0\\0\\0\\-1"
#define TILTED .orientation = "1\\0\\0\\0\\0.8\\-0.6"
#define AXIAL(step)                                                                                \
    {                                                                                              \
        {0.5, 0.75, step}, {1, 2, 10}, .unit = VP_UNIT_MM                                          \
    }

static const struct {
    dicom_spec files[MOST_FILES];
    vp_type type;
    int64_t slices, times;
    geometry due;
    const char *warning;
} volumes[] = {
    {{{0, AT(10)}}, VP_U16, 1, 1, AXIAL(9)},
    {{{0, AT(10), .implicit = true, .bare = true, .is_signed = true, .bits_stored = 12}},
     VP_I16,
     1,
     1,
     AXIAL(9)},
    /* Names and instance numbers run against the positions. */
    {{{2, AT(15), .instance = 1},
      {0, AT(10), .instance = 3},
      {1, AT(12.5), .instance = 2, .run_length = true}},
     VP_U16,
     3,
     1,
     AXIAL(2.5)},
    {{{1, "1\\5\\3", CORONAL}, {0, "1\\2\\3", CORONAL}},
     VP_U16,
     2,
     1,
     {{0.5, 0.75, 3}, {1, 2, 3}, {1, 0, 0, 0, 0, 1, 0, -1, 0}, VP_UNIT_MM}},
    {{{0, AT(10), TILTED}, {1, AT(12), TILTED}, {2, AT(14), TILTED}},
     VP_U16,
     3,
     1,
     {{0.5, 0.75, 2}, {1, 2, 10}, {1, 0, 0, 0, 0.8, 0, 0, -0.6, 1}, VP_UNIT_MM}},
    /* Rescaling. */
    {{{0, AT(10), .intercept = "-1024", .bits_stored = 12}}, VP_I16, 1, 1, AXIAL(9)},
    {{{0, AT(10), .intercept = "-1024"}}, VP_I32, 1, 1, AXIAL(9)},
    {{{0, AT(10), .slope = "1"},
      {1, AT(11), .slope = "0.25", .intercept = "3"},
      {2, AT(12), .slope = "20"}},
     VP_F32,
     3,
     1,
     AXIAL(1)},
    {{{0, AT(10)}, {1, AT(11), .is_signed = true}}, VP_I32, 2, 1, AXIAL(1)},
    /* Several frames in a file. */
    {{{0, AT(10), .frames = 3, .frame_offsets = "0\\4\\8"}}, VP_U16, 3, 1, AXIAL(4)},
    {{{0, AT(10), .frames = 3, .run_length = true}}, VP_U16, 3, 1, AXIAL(9)},
    {{{2, .frames = 2, .frame_positions = {"1\\2\\16", "1\\2\\19"}, .implicit = true},
      {0, .frames = 2, .frame_positions = {"1\\2\\10", "1\\2\\13"}}},
     VP_U16,
     4,
     1,
     AXIAL(3)},
    /* Time, and files that do not belong. */
    {{{3, AT(12), .trigger = "250", .instance = 1},
      {0, AT(10), .trigger = "0", .instance = 9},
      {2, AT(10), .trigger = "250"},
      {1, AT(12), .trigger = "0", .instance = 9}},
     VP_U16,
     2,
     2,
     {{0.5, 0.75, 2, 0.25}, {1, 2, 10}, .unit = VP_UNIT_MM}},
    {{{0, AT(10), .date = "20240229", .clock = "235950"},
      {1, AT(10), .date = "20240301", .clock = "000010"}},
     VP_U16,
     1,
     2,
     {{0.5, 0.75, 9, 20}, {1, 2, 10}, .unit = VP_UNIT_MM},
     "become time points"},
    {{{0, AT(10)}, {1, AT(10)}}, VP_U16, 1, 2, AXIAL(9), "become time points"},
    {{{0, AT(10)}, {1, AT(12)}, {1, AT(12)}}, VP_U16, 2, 1, AXIAL(2), "a copy"},
    {{{0, AT(10)}, {1, AT(12)}, {9, AT(0), CORONAL, .image_type = "ORIGINAL\\PRIMARY\\LOCALIZER"}},
     VP_U16,
     2,
     1,
     AXIAL(2),
     "a localizer"},
    {{{0, AT(10)}, {1, AT(12.1)}, {2, AT(14)}}, VP_U16, 3, 1, AXIAL(2), "is 0.1 from its place"},
};

START_TEST(makes_a_volume)
{
    make_folder(volumes[_i].files);
    int64_t slices = volumes[_i].slices, times = volumes[_i].times;
    vp_image *image = read_image("in", NULL);
    assert_shape(vp_image_info(image), volumes[_i].type, 1,
                 (int64_t[]){DICOM_TEST_COLUMNS, DICOM_TEST_ROWS, slices, times});
    assert_geometry(vp_image_info(image), &volumes[_i].due, 1e-12);
    assert_values(image, volumes[_i].files, (int64_t[4]){0}, slices);
    assert_warned(volumes[_i].warning);
    vp_image_release(image);

    const vp_region region = {{2, 1, slices / 2, times - 1}, {4, 3, 1, 1}};
    image = read_image("in", &region);
    assert_values(image, volumes[_i].files, region.index, slices);
    vp_image_release(image);
    ck_assert_str_eq(metadata_of("in", "Modality"), "CT");
}
END_TEST

static const struct {
    dicom_spec files[MOST_FILES];
    const char *cause;
} refusals[] = {
    {{{0, AT(10)}, {1, AT(12.5)}, {2, AT(17.5)}, {3, AT(20)}}, "missing at (1, 2, 15)"},
    {{{0, AT(10)}, {1, AT(19)}, {2, AT(22)}}, "missing at (1, 2, 13)"},
    {{{0, AT(10), .frames = 3, .frame_offsets = "0\\2\\6"}}, "missing at (1, 2, 14)"},
    {{{0, AT(10)}, {1, AT(12)}, {2, AT(14.8)}}, "not evenly spaced: \"in/1.dcm\""},
    {{{0, AT(10)}, {1, "5\\2\\12"}, {2, AT(14)}}, "not evenly spaced: \"in/1.dcm\""},
    {{{0, AT(10)}, {1, AT(10)}, {2, AT(12)}}, "missing or repeated: the position (1, 2, 12)"},
    {{{0, AT(10)}, {1, AT(12), .columns = 9}}, "\"in/1.dcm\" is 9x5"},
    {{{0, AT(10)}, {1, AT(12), CORONAL}}, "another orientation"},
    {{{0, .frames = 1}, {1, .frames = 1}}, "no position"},
    {{{0, AT(10), .orientation = "1\\0\\0\\1\\0\\0"}}, "right angles"},
    {{{0, AT(10), .slope = "0,5"}}, "RescaleSlope"},
    {{{0, "1\\2"}}, "ImagePositionPatient"},
};

START_TEST(refuses_what_is_no_volume)
{
    make_folder(refusals[_i].files);
    assert_unreadable("in", VP_ERR_FORMAT, refusals[_i].cause);
}
END_TEST

START_TEST(warns_of_what_is_left_out)
{
    make_folder((dicom_spec[MOST_FILES]){{0, AT(10), .intercept = "-1024"}, {1, AT(12)}});
    vp_image_release(read_image("in", NULL));
    assert_warned("\"in/0.dcm\" has a rescale slope or intercept, but \"in/1.dcm\" has none");
    make_dicom("a", &(dicom_spec){0, AT(10), .no_spacing = true});
    vp_image_release(read_image("a", NULL));
    assert_warned("\"a\" has no valid PixelSpacing");
}
END_TEST

START_TEST(names_what_rules_out_one_bit)
{
    make_dicom("a", &(dicom_spec){0, AT(10), .one_bit = true, .big_endian = _i, .run_length = !_i});
    assert_unreadable("a", VP_ERR_UNSUPPORTED, _i ? "is big-endian" : "without compression");
}
END_TEST

START_TEST(lists_and_chooses_series)
{
    static const dicom_spec files[MOST_FILES] = {{0, AT(10), .series = 3, .slope = "damaged"},
                                                 {0, AT(10), .series = 7, .slope = "7"},
                                                 {1, AT(12), .series = 7, .slope = "7"}};
    make_folder(files);
    assert_unreadable("in", VP_ERR_ARGUMENT, "series=3  \"scan 3\", 1 file of 7x5, UID 2.25.3\n");
    assert_step_fails("read in series=3", VP_ERR_FORMAT, "\"in/0.dcm\": the file is damaged");
    assert_step_fails("read in series=4", VP_ERR_ARGUMENT, "series=7  \"scan 7\", 2 files");
    static const char *const steps[] = {"read in series=7", "read in series=2.25.7",
                                        "read in 'series=scan 7'"};
    for (int i = 0; i < ROWS(steps); i++) {
        vp_image *image = read_step(steps[i]);
        ck_assert_int_eq(vp_image_info(image)->size[2], 2);
        assert_values(image, files + 1, (int64_t[4]){0}, 2);
        vp_image_release(image);
    }
}
END_TEST

/* GDCM aborts on many of these, which must not reach the program. Nor may a cut slice be dropped.
 */
START_TEST(refuses_a_truncated_slice_quietly)
{
    enum { STEP_BYTES = 11 };
    make_folder((dicom_spec[MOST_FILES]){{0, AT(10)}, {1, AT(12), .run_length = _i}});
    struct stat whole;
    ck_assert(stat("in/1.dcm", &whole) == 0);
    capture_printing();
    for (off_t length = whole.st_size - 10; length >= 0; length -= STEP_BYTES) {
        ck_assert(truncate("in/1.dcm", length) == 0);
        assert_unreadable("in", VP_ERR_FORMAT, "in/1.dcm");
    }
    assert_nothing_printed();
}
END_TEST

START_TEST(leaves_no_process_or_descriptor)
{
    make_dicom("a", &(dicom_spec){0, AT(10), .frames = 3, .run_length = true});
    vp_pipeline *pipeline = new_pipeline();
    int descriptors = count_entries("/proc/self/fd");
    assert_ok(vp_update(vp_read(pipeline, "a")));
    ck_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(says_what_to_install)
{
    make_dicom("a", &(dicom_spec){0, AT(10)});
    assert_unreadable("a", VP_ERR_UNSUPPORTED, "install GDCM");
}
END_TEST

static const struct {
    const char *set, *stored, *due;
} texts[] = {
    {NULL, "H\374fte", "H\u00fcfte"},
    {NULL, "H\303\274fte", "H\u00fcfte"},
    {"ISO_IR 100", "\303\274", "\u00c3\u00bc"},
    {"ISO_IR 144", "\307\325\340\325\337", "\u0427\u0435\u0440\u0435\u043f"},
    {"ISO_IR 192", "a\377\351\240\255\364\220\200\200", "a\ufffd\u982d\ufffd\ufffd\ufffd\ufffd"},
    {"GB18030", "\201\134\2252\2026", "\u4e57\U00020000"},
    {"ISO_IR 13", "\324\317\134a", "\uff94\uff8f\\a"},
    {"\\ISO 2022 IR 87", "a=\033$B;3ED\033(B^b", "a=\u5c71\u7530^b"},
    {"\\ISO 2022 IR 159", "\033$(Dl\077\033(B", "\u9dd7"},
    {"\\ISO 2022 IR 149", "\033$)C\310\253", "\ud64d"},
    {"ISO 2022 IR 100\\ISO 2022 IR 126", "\351\033-F\351", "\u00e9\u03b9"},
    {"\\ISO 2022 IR 87", "\033$B;\033(Ba\033", "\ufffda\ufffd"},
    {"unheard of", "\351", "\u00e9"},
};

START_TEST(turns_text_into_utf8)
{
    make_folder((dicom_spec[MOST_FILES]){
        {0, AT(10), .character_set = texts[_i].set, .description = texts[_i].stored}});
    ck_assert_str_eq(metadata_of("in", "SeriesDescription"), texts[_i].due);
    make_dicom("in/other", &(dicom_spec){0, AT(10), .series = 2});
    assert_unreadable("in", VP_ERR_ARGUMENT, texts[_i].due);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, "in");
    vp_set(read, "series", texts[_i].due);
    assert_ok(vp_update(read));
    vp_pipeline_free(pipeline);
}
END_TEST

static const struct {
    int dicoms, pngs, tiffs;
    const char *format, *warning;
} mixtures[] = {
    {2, 4, 0, "DICOM", "p0.png\" and others are passed over, being no DICOM"},
    {1, 3, 0, "DICOM", "p0.png"},
    {2, 0, 1, "DICOM", "t0.tif\" is passed over"},
    {2, 0, 3, "DICOM", "t0.tif"},
    {1, 0, 3, "TIFF", "d0\" is passed over, being DICOM"},
};

START_TEST(tells_slices_from_previews)
{
    static const char *const positions[] = {"0\\0\\0", "0\\0\\1"};
    for (int i = 0; i < 4; i++) {
        char names[3][16];
        snprintf(names[0], sizeof names[0], "d%d", i);
        snprintf(names[1], sizeof names[1], "p%d.png", i);
        snprintf(names[2], sizeof names[2], "t%d.tif", i);
        if (i < mixtures[_i].dicoms) make_dicom(names[0], &(dicom_spec){i, positions[i % 2]});
        if (i < mixtures[_i].pngs) make_png(names[1], &(png_spec){.bits = 8});
        if (i < mixtures[_i].tiffs) make_tiff(names[2], &(tiff_spec){0});
    }
    ck_assert_str_eq(metadata_of(".", "format"), mixtures[_i].format);
    assert_warned(mixtures[_i].warning);
}
END_TEST

void add_tests(TCase *tests)
{
    if (!HAVE_DICOM) {
        puts("SKIPPED: all but the refusal of DICOM, since this build has no GDCM");
        fflush(stdout);
        tcase_add_test(tests, says_what_to_install);
        return;
    }
    tcase_add_loop_test(tests, makes_a_volume, 0, ROWS(volumes));
    tcase_add_loop_test(tests, refuses_what_is_no_volume, 0, ROWS(refusals));
    tcase_add_test(tests, warns_of_what_is_left_out);
    tcase_add_loop_test(tests, names_what_rules_out_one_bit, 0, 2);
    tcase_add_test(tests, lists_and_chooses_series);
    tcase_add_loop_test(tests, refuses_a_truncated_slice_quietly, 0, 2);
    tcase_add_test(tests, leaves_no_process_or_descriptor);
    tcase_add_loop_test(tests, turns_text_into_utf8, 0, ROWS(texts));
    tcase_add_loop_test(tests, tells_slices_from_previews, 0, ROWS(mixtures));
}
