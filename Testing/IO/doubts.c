/* Files that contradict themselves or their neighbours, or leave something out. */
#include "Testing/IO/files.h"

#include <sys/stat.h>
#include <tiffio.h>

static void assert_read_as(const char *path, const geometry *due, const char *warning)
{
    vp_image *image = read_image(path, NULL);
    assert_geometry(vp_image_info(image), due, 1e-6);
    assert_warned(warning);
    vp_image_release(image);
}

/* ---- TIFF ---- */

#define EXACT(tag_unit, lines)                                                                     \
    .pages = 4, .resolution = {4, 4}, .resolution_unit = RESUNIT_##tag_unit,                       \
    .description = "ImageJ=1.11a\nslices=2\nframes=2\n" lines "\nvoxpipe_size=37,29,2,2\n"         \
                   "voxpipe_step=0.25,0.25,7,3\nvoxpipe_origin=1,2,3,4\n"                          \
                   "voxpipe_direction=1,0,0,0,1,0,0,0,1\nvoxpipe_lengths=um\n"
#define FRAMES(lines) .pages = 2, .description = "ImageJ=1.54f\nframes=2\n" lines
#define OME(attributes)                                                                            \
    .pages = 2, .description =                                                                     \
                    "<OME><Image><Pixels DimensionOrder='XYZCT' SizeX='37' SizeY='29' "            \
                    "PhysicalSizeX='0.5' PhysicalSizeY='0.5' " attributes "/></Image></OME>"
#define OME_EXACT(attributes)                                                                      \
    .description = "<OME><Image><Pixels DimensionOrder='XYZCT' SizeX='37' SizeY='29' " attributes  \
                   "/></Image><Value>\nvoxpipe_size=37,29,1,1\nvoxpipe_step=2,1,1,1\n"             \
                   "voxpipe_origin=1,2,3,4\nvoxpipe_direction=1,0,0,0,1,0,0,0,1\nvoxpipe_lengths=" \
                   "um\n</Value></OME>"
#define SHAPE(sizes) .description = "{\"shape\": [" sizes "]}"

static const struct {
    tiff_spec spec;
    geometry due;
    const char *warning;
} tiffs[] = {
    /* The exact geometry, which alone has the origin, counts until the file is recalibrated. */
    {{EXACT(NONE, "unit=micron\nspacing=7.0\nfinterval=3")},
     {{0.25, 0.25, 7, 3}, {1, 2, 3, 4}, .unit = VP_UNIT_UM}},
    {{EXACT(NONE, "unit=um\nspacing=5\nfinterval=3")}, {{0.25, 0.25, 5, 3}, .unit = VP_UNIT_UM}},
    {{EXACT(NONE, "unit=um\nfinterval=3")}, {{0.25, 0.25, 1, 3}, .unit = VP_UNIT_UM}},
    {{EXACT(NONE, "unit=nm\nspacing=7\nfinterval=3")}, {{0.25, 0.25, 7, 3}, .unit = VP_UNIT_NM}},
    {{EXACT(NONE, "spacing=7\nfinterval=3")}, {{0.25, 0.25, 7, 3}}},
    {{EXACT(NONE, "unit=um\nzunit=mm\nspacing=7\nfinterval=3")},
     {{0.25, 0.25, 7000, 3}, .unit = VP_UNIT_UM}},
    {{EXACT(NONE, "unit=um\nspacing=7\nfinterval=9")}, {{0.25, 0.25, 7, 9}, .unit = VP_UNIT_UM}},
    {{EXACT(NONE, "unit=um\nspacing=7\nfinterval=3\ntunit=min")},
     {{0.25, 0.25, 7, 180}, .unit = VP_UNIT_UM}},
    {{EXACT(CENTIMETER, "unit=um\nspacing=7\nfinterval=3")},
     {{2500, 2500, 7, 3}, .unit = VP_UNIT_UM}},

    {{FRAMES("finterval=20\ntunit=Milliseconds")}, {{1, 1, 1, 0.02}}},
    {{FRAMES("finterval=2\ntunit=days")}, {{1, 1, 1, 172800}}},
    {{FRAMES("finterval=2\ntunit=beats")}, {{1, 1, 1, 1}}, "time \"beats\" is not known"},
    {{OME("SizeT='2' TimeIncrement='2' TimeIncrementUnit='Ms'")},
     {{0.5, 0.5, 1, 1}, .unit = VP_UNIT_UM},
     "time \"Ms\" is not known"},
    {{OME("SizeZ='2'")}, {{0.5, 0.5, 1, 1}, .unit = VP_UNIT_UM}, "no PhysicalSizeZ"},
    {{OME("SizeZ='2' PhysicalSizeZ='1'")}, {{0.5, 0.5, 1, 1}, .unit = VP_UNIT_UM}},

    {{OME_EXACT("PhysicalSizeX='2'")}, {{2, 1, 1, 1}, {1, 2, 3, 4}, .unit = VP_UNIT_UM}},
    {{OME_EXACT("PhysicalSizeX='3'")}, {{3, 1, 1, 1}, .unit = VP_UNIT_UM}},
    {{OME_EXACT("PhysicalSizeX='2' PhysicalSizeXUnit='nm'")}, {{2, 1, 1, 1}, .unit = VP_UNIT_NM}},

    {{.pages = 5, SHAPE("2, 2, 29, 37")}, {{1, 1, 1, 1}}, "does not match its 5 pages"},
    {{.pages = 2, SHAPE("2, 58, 74")}, {{1, 1, 1, 1}}, "does not match its 2 pages"},
    {{.pages = 2, SHAPE("1, 29, 37")}, {{1, 1, 1, 1}}},
    {{SHAPE("58, 74")}, {{1, 1, 1, 1}}},
};

START_TEST(weighs_a_tiff_description)
{
    make_tiff("a.tif", &tiffs[_i].spec);
    assert_read_as("a.tif", &tiffs[_i].due, tiffs[_i].warning);
}
END_TEST

static const tiff_spec short_tiffs[] = {
    {.pages = 5, SHAPE("2, 3, 29, 37")},
    {SHAPE("3, 29, 37")},
    {.pages = 3, .description = "ImageJ=1.54f\nimages=4\nchannels=2\nslices=2"},
    {.description = "ImageJ=1.54f\nslices=2"},
};

START_TEST(refuses_a_tiff_that_lacks_pages)
{
    make_tiff("a.tif", &short_tiffs[_i]);
    assert_unreadable("a.tif", VP_ERR_FORMAT, "incomplete");
}
END_TEST

/* ---- NRRD and MetaImage ---- */

#define META(lines)                                                                                \
    "NDims = 3\nDimSize = 1 1 2\nElementType = MET_UCHAR\n" lines "\nElementDataFile = LOCAL\nab"
#define TIMED(unit)                                                                                \
    "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 1 2\nkinds: space time\nspacings: 1 20\n"         \
    "units: \"\" \"" unit "\"\nencoding: raw\n\nab"

static const struct {
    const char *text;
    geometry due;
    const char *warning;
} headers[] = {
    {META("ElementSpacing = 2 1 -3\nTransformMatrix = 3 4 0 -8 6 0 0 0 2"),
     {{10, 10, 6, 1}, .direction = {0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, -1}}},
    {META("DistanceUnits = furlong"), {{1, 1, 1, 1}}, "\"furlong\" is not known"},
    {META("DistanceUnits = ?"), {{1, 1, 1, 1}}},
    {META("DistanceUnits = pixels"), {{1, 1, 1, 1}}},
    {TIMED("milliseconds"), {{1, 1, 1, 0.02}}},
    {TIMED("minute"), {{1, 1, 1, 1200}}},
    {TIMED("beats"), {{1, 1, 1, 20}}, "time \"beats\" is not known"},
};

START_TEST(weighs_a_text_header)
{
    save_text("a", headers[_i].text);
    assert_read_as("a", &headers[_i].due, headers[_i].warning);
}
END_TEST

START_TEST(refuses_an_axis_without_a_direction)
{
    save_text("a", META("TransformMatrix = 1 0 0 0 0 0 0 0 1"));
    assert_unreadable("a", VP_ERR_FORMAT, "the step along y is 0,0,0");
}
END_TEST

/* ---- Series ---- */

static const struct {
    const char *text, *warning;
} second_volumes[] = {
    {META("ElementSpacing = 1 1 2"), "2.mha\" has another spacing"},
    {META("TransformMatrix = 0 1 0 -1 0 0 0 0 1"), "2.mha\" has another direction"},
    {META("TransformMatrix = 1 0 0 0 1 0 0 0 -1"), "2.mha\" has another direction"},
    {META("TransformMatrix = 1 0.000001 0 0 1 0 0 0 1")},
};

START_TEST(warns_of_files_that_disagree)
{
    save_text("1.mha", META(""));
    save_text("2.mha", second_volumes[_i].text);
    assert_read_as("*.mha", &(geometry){{1, 1, 1, 1}}, second_volumes[_i].warning);
}
END_TEST

START_TEST(refuses_a_damaged_slice_by_its_extension)
{
    mkdir("in", 0700);
    make_tiff("in/apple.tif", &(tiff_spec){0});
    make_tiff("in/cherry.tif", &(tiff_spec){0});
    save_text("in/about.txt", "");
    assert_read_as("in", &(geometry){{1, 1, 1, 1}}, NULL);
    save_text("in/berry.TIF", _i ? "some words" : "");
    assert_unreadable("in", VP_ERR_FORMAT,
                      _i ? "berry.TIF\": its content is not" : "berry.TIF\": the file is empty");
}
END_TEST

START_TEST(warns_of_an_empty_file_among_dicom_slices)
{
    mkdir("in", 0700);
    make_dicom("in/apple", &(dicom_spec){0, .position = "0\\0\\0"});
    make_dicom("in/berry", &(dicom_spec){1, .position = "0\\0\\2"});
    save_text("in/cherry", "");
    vp_image_release(read_image("in", NULL));
    assert_warned("cherry\" is empty");
}
END_TEST

START_TEST(gives_each_kind_of_warning_once)
{
    save_text("1.mha", META(""));
    save_text("2.mha", META("DistanceUnits = furlong"));
    save_text("3.mha", META("DistanceUnits = furlong"));
    save_text("4.mha", META("") "surplus");
    vp_image_release(read_image("*.mha", NULL));
    assert_warned("2.mha\": the unit");
    assert_warned("4.mha\" has 7 bytes more");
    assert_warned("1 more such warning");
    ck_assert_ptr_null(strstr(warnings, "3.mha"));
}
END_TEST

/* One strip, the same uncompressed, many strips, and DICOM with and without compression. */
START_TEST(warns_of_pieces_over_the_budget)
{
    if (_i < 3)
        make_tiff("a", &(tiff_spec){.width = 400,
                                    .height = 400,
                                    .strip_rows = _i == 2 ? 8 : 400,
                                    .compression = _i == 1 ? COMPRESSION_NONE : COMPRESSION_LZW});
    else
        make_dicom("a",
                   &(dicom_spec){.position = "0\\0\\0", .frames = 1500, .run_length = _i == 3});
    vp_context *small = vp_context_new();
    assert_ok(vp_context_set(small, "memory", "100K"));
    vp_pipeline *pipeline = new_pipeline_in(small);
    assert_ok(vp_update_info(vp_read(pipeline, "a"), NULL));
    assert_warned(_i % 3 == 0 ? "decoded whole" : NULL);
    vp_pipeline_free(pipeline);
    vp_context_free(small);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, weighs_a_tiff_description, 0, ROWS(tiffs));
    tcase_add_loop_test(tests, refuses_a_tiff_that_lacks_pages, 0, ROWS(short_tiffs));
    tcase_add_loop_test(tests, weighs_a_text_header, 0, ROWS(headers));
    tcase_add_test(tests, refuses_an_axis_without_a_direction);
    tcase_add_loop_test(tests, warns_of_files_that_disagree, 0, ROWS(second_volumes));
    tcase_add_loop_test(tests, refuses_a_damaged_slice_by_its_extension, 0, 2);
    if (HAVE_DICOM) tcase_add_test(tests, warns_of_an_empty_file_among_dicom_slices);
    tcase_add_test(tests, gives_each_kind_of_warning_once);
    tcase_add_loop_test(tests, warns_of_pieces_over_the_budget, 0, HAVE_DICOM ? 5 : 3);
}
