/* Reading TIFF: how pages become channels, slices and time, and where the spacing comes from. */
#include "Testing/IO/files.h"

#include <tiffio.h>

#define IMAGEJ(lines) .description = "ImageJ=1.54f\n" lines
#define OME_IMAGE(attributes, content)                                                             \
    "<Image><Pixels SizeX='37' SizeY=\"29\" " attributes ">" content "</Pixels></Image>"
#define OME_FILE(images)                                                                           \
    .description = "<?xml version='1.0'?><!-- <Pixels> --><OME UUID='urn:a'>" images "</OME>"
#define OME(attributes, content) OME_FILE(OME_IMAGE(attributes, content))
#define XYZCT "DimensionOrder='XYZCT' "

typedef struct axes_case {
    tiff_spec spec;
    int extent[3];     /* channels, slices and time points */
    const char *pages; /* in hexadecimal, the page of each plane: channel fastest, then z, then t */
    const char *warning;
} axes_case;

static const axes_case axes[] = {
    {{.pages = 4, .odd_page = 2, .odd_page_type = FILETYPE_REDUCEDIMAGE}, {1, 3, 1}, "023"},
    {{.pages = 3, .odd_page = 1, .odd_page_type = FILETYPE_REDUCEDIMAGE}, {1, 2, 1}, "12"},
    {{.orientation = ORIENTATION_BOTLEFT}, {1, 1, 1}, "0", "orientation 4"},

    {{.pages = 12, IMAGEJ("images=12\nchannels=2\nslices=3\nframes=2")}, {2, 3, 2}, "0123456789ab"},
    {{.pages = 6, IMAGEJ("channels=2\r\nslices=3\r\norder=zct\r\n")}, {2, 3, 1}, "031425"},
    {{.pages = 3, IMAGEJ("images=3\nframes=3")}, {1, 1, 3}, "012"},
    {{.pages = 3, IMAGEJ("images=3")}, {1, 3, 1}, "012"},
    {{.pages = 4, .samples = 3, IMAGEJ("images=4\nchannels=2\nslices=2")}, {2, 2, 1}, "0123"},
    {{.pages = 2, .samples = 3, IMAGEJ("images=6\nchannels=3\nframes=2")}, {1, 1, 2}, "01"},
    {{"wb", .bits = 16, .implied_pages = 5, IMAGEJ("images=6\nchannels=2\nslices=3")},
     {2, 3, 1},
     "012345"},
    {{.pages = 5, IMAGEJ("images=4\nchannels=2\nslices=2")}, {1, 5, 1}, "01234", "counts 4 planes"},
    {{.palette_scale = 257, IMAGEJ("")}, {1, 1, 1}, "0"},
    {{.min_is_white = true, IMAGEJ("")}, {1, 1, 1}, "0"},
    {{.bits = 16, IMAGEJ("cf=0\nc0=-32768\nc1=1")}, {1, 1, 1}, "0", "calibration function"},

    {{.pages = 6, OME(XYZCT "SizeZ='3' SizeC='2'", "<TiffData/>")}, {2, 3, 1}, "031425"},
    {{.pages = 4, OME("DimensionOrder='XYTZC' SizeZ='2' SizeT='2'", "")}, {1, 2, 2}, "0213"},
    {{.pages = 3,
      OME(XYZCT "SizeT='3'", "<TiffData IFD='2'><UUID FileName='b'>urn:a</UUID></TiffData>"
                             "<TiffData FirstT='1' IFD='0' PlaneCount='2'/>")},
     {1, 1, 3},
     "201"},
    {{.pages = 2, .samples = 3, OME(XYZCT "SizeC='3' SizeZ='2'", "")}, {1, 2, 1}, "01"},
    {{.pages = 2,
      .description =
          "<o:OME><o:Image><o:Pixels " XYZCT "SizeX='37' SizeY='29' SizeC='2'/></o:Image></o:OME>"},
     {2, 1, 1},
     "01"},
    {{.pages = 3,
      .odd_page = 3,
      OME_FILE(OME_IMAGE(XYZCT "SizeZ='2'", "<TiffData PlaneCount='2'/>")
                   OME_IMAGE(XYZCT, "<TiffData IFD='2'/>"))},
     {1, 2, 1},
     "01",
     "several images"},

    {{.pages = 6, .description = "{\"shape\": [2, 3, 29, 37]}"}, {1, 3, 2}, "012345"},
    {{.pages = 6, .description = "{\"shape\": [2, 3, 29, 37], \"axes\": \"CZYX\"}"},
     {2, 3, 1},
     "031425"},
    {{.pages = 2, .samples = 3, .description = "{\"shape\": [2, 29, 37, 3], \"axes\": \"TYXS\"}"},
     {1, 1, 2},
     "01"},
    {{.pages = 3, .description = "{\"shape\": [29, 37]}"}, {1, 3, 1}, "012"},
    {{.implied_pages = 2, .description = "{\"shape\": [3, 29, 37], \"truncated\": true}"},
     {1, 3, 1},
     "012"},
    {{.pages = 8, .description = "{\"shape\": [2, 2, 2, 29, 37]}"},
     {1, 8, 1},
     "01234567",
     "read as slices"},
};

static uint64_t plane_bits(const void *row, const int64_t at[4], int component)
{
    const axes_case *test = row;
    tiff_spec spec = complete_tiff_spec(test->spec);
    int64_t channel = component / spec.samples;
    char digit = test->pages[channel + test->extent[0] * (at[2] + test->extent[1] * at[3])];
    int page = digit <= '9' ? digit - '0' : digit - 'a' + 10;
    return pattern(at[0], at[1], page, component % spec.samples, spec.bits);
}

START_TEST(deals_pages_to_axes)
{
    const axes_case *test = &axes[_i];
    tiff_spec spec = complete_tiff_spec(test->spec);
    make_tiff("a.tif", &spec);
    const vp_region regions[] = {
        {{0}, {spec.width, spec.height, test->extent[1], test->extent[2]}},
        {{4, 9, test->extent[1] - 1, test->extent[2] - 1}, {5, 11, 1, 1}},
    };
    for (int i = 0; i < ROWS(regions); i++) {
        vp_image *image = read_image("a.tif", i ? &regions[i] : NULL);
        assert_shape(vp_image_info(image), spec.bits == 8 ? VP_U8 : VP_U16,
                     test->extent[0] * spec.samples, regions[i].size);
        assert_pixels(image, regions[i].index, plane_bits, test);
        vp_image_release(image);
    }
    assert_warned(test->warning);
}
END_TEST

#define DENSITY(x, y, unit) .resolution = {x, y}, .resolution_unit = RESUNIT_##unit
#define EXACT(size)                                                                                \
    IMAGEJ("unit=um\nvoxpipe_size=" size "\nvoxpipe_step=0.25,0.25,7,3\nvoxpipe_origin=1,2,3,4\n"  \
           "voxpipe_direction=1,0,0,0,1,0,0,0,1\nvoxpipe_lengths=um\n")

static const struct {
    tiff_spec spec;
    double spacing[4];
    vp_unit unit;
    double origin[4];
    const char *warning;
} geometries[] = {
    {{0}, {1, 1, 1, 1}},
    {{DENSITY(254, 508, INCH)}, {0.1, 0.05, 1, 1}, VP_UNIT_MM},
    {{.resolution = {600, 600}}, {25.4 / 600, 25.4 / 600, 1, 1}, VP_UNIT_MM},
    {{DENSITY(20, 40, CENTIMETER)}, {0.5, 0.25, 1, 1}, VP_UNIT_MM},
    {{DENSITY(20, 40, NONE)}, {1, 1, 1, 1}},
    {{DENSITY(72, 72, INCH)}, {1, 1, 1, 1}},
    {{DENSITY(96, 96, INCH)}, {1, 1, 1, 1}},
    {{DENSITY(150, 150, INCH)}, {1, 1, 1, 1}},
    {{DENSITY(118.11, 118.11, CENTIMETER)}, {1, 1, 1, 1}},

    {{DENSITY(4, 5, NONE), IMAGEJ("unit=micron\nspacing=-2")}, {0.25, 0.2, 2, 1}, VP_UNIT_UM},
    {{DENSITY(72, 72, NONE), IMAGEJ("unit=\\u00B5m")}, {1 / 72., 1 / 72., 1, 1}, VP_UNIT_UM},
    {{DENSITY(4, 4, NONE), IMAGEJ("unit=\265m")}, {0.25, 0.25, 1, 1}, VP_UNIT_UM},
    {{DENSITY(4, 4, NONE), IMAGEJ("unit=\u00b5m")}, {0.25, 0.25, 1, 1}, VP_UNIT_UM},
    {{DENSITY(4, 4, NONE), IMAGEJ("unit=\\u212B")}, {0.25, 0.25, 1, 1}, VP_UNIT_ANGSTROM},
    {{DENSITY(4e4, 4e4, CENTIMETER), IMAGEJ("unit=um")}, {0.25, 0.25, 1, 1}, VP_UNIT_UM},
    {{DENSITY(4, 4, NONE), IMAGEJ("unit=nm\nzunit=um\nspacing=2")},
     {0.25, 0.25, 2000, 1},
     VP_UNIT_NM},
    {{DENSITY(300, 300, INCH), IMAGEJ("unit=inch")}, {1, 1, 1, 1}},
    {{DENSITY(4, 4, NONE), IMAGEJ("unit=")}, {0.25, 0.25, 1, 1}},
    {{DENSITY(4, 4, NONE), IMAGEJ("unit=furlong")}, {0.25, 0.25, 1, 1}, .warning = "furlong"},
    {{DENSITY(4, 4, NONE), IMAGEJ("unit=mm\nxorigin=8\nyorigin=-2")},
     {0.25, 0.25, 1, 1},
     VP_UNIT_MM,
     {-2, 0.5}},
    {{.pages = 2, IMAGEJ("frames=2\nfinterval=1.5\ntunit=min")}, {1, 1, 1, 90}},

    /* The exact geometry, unless another program has since resized or recalibrated the image. */
    {{DENSITY(4, 4, NONE), EXACT("37,29,1,1")}, {0.25, 0.25, 7, 3}, VP_UNIT_UM, {1, 2, 3, 4}},
    {{DENSITY(4, 4, NONE), EXACT("74,58,1,1")}, {0.25, 0.25, 1, 1}, VP_UNIT_UM},
    {{DENSITY(8, 8, NONE), EXACT("37,29,1,1")}, {0.125, 0.125, 1, 1}, VP_UNIT_UM},

    {{DENSITY(9, 9, CENTIMETER),
      OME(XYZCT "PhysicalSizeX='0.5' PhysicalSizeY='0.25' PhysicalSizeZ='2' TimeIncrement='3'",
          "")},
     {0.5, 0.25, 2, 3},
     VP_UNIT_UM},
    {{OME(XYZCT "PhysicalSizeXUnit='nm' PhysicalSizeX='80' PhysicalSizeY='0.09' "
                "PhysicalSizeYUnit='&#181;m' TimeIncrement='20' TimeIncrementUnit='ms'",
          "")},
     {80, 90, 1, 0.02},
     VP_UNIT_NM},
};

START_TEST(finds_the_geometry)
{
    make_tiff("a.tif", &geometries[_i].spec);
    vp_pipeline *pipeline = new_pipeline();
    vp_info info = vp_info_make(VP_U8, 1, 1, 1);
    assert_ok(vp_update_info(vp_read(pipeline, "a.tif"), &info));
    assert_near(info.spacing, geometries[_i].spacing, 4, 1e-6);
    assert_near(info.origin, geometries[_i].origin, 4, 1e-6);
    ck_assert_int_eq(info.unit, geometries[_i].unit);
    assert_warned(geometries[_i].warning);
    vp_pipeline_free(pipeline);
}
END_TEST

static const struct {
    tiff_spec spec;
    vp_status status;
    const char *cause;
} refusals[] = {
    {{.implied_pages = 2, IMAGEJ("images=9\nslices=9")}, VP_ERR_FORMAT, "3 of its 9 planes"},
    {{IMAGEJ("images=1e30")}, VP_ERR_FORMAT, "truncated"},
    {{.pages = 2, IMAGEJ("slices=2\norder=zzz")}, VP_ERR_UNSUPPORTED, "zzz"},
    {{.pages = 2, OME(XYZCT "SizeZ='3'", "")}, VP_ERR_FORMAT, "2 pages for 3 planes"},
    {{OME(XYZCT "SizeZ='999999999999' SizeT='999999999999'", "")}, VP_ERR_FORMAT, "incomplete"},
    {{OME(XYZCT "SizeZ='0'", "")}, VP_ERR_FORMAT, "above 0"},
    {{OME("DimensionOrder='XYZZT'", "")}, VP_ERR_FORMAT, "dimension order"},
    {{OME(XYZCT, "<TiffData IFD='1'/>")}, VP_ERR_FORMAT, "does not have"},
    {{OME(XYZCT, "<TiffData FirstZ='1'/>")}, VP_ERR_FORMAT, "out of range"},
    {{OME(XYZCT, "<TiffData/><TiffData/>")}, VP_ERR_FORMAT, "twice"},
    {{.pages = 2, OME(XYZCT "SizeZ='2'", "<TiffData IFD='0'/>")}, VP_ERR_FORMAT, "no page"},
    {{.width = 20, OME(XYZCT, "")}, VP_ERR_FORMAT, "size"},
    {{OME_FILE("<Image><Pixels Name='unfinished")}, VP_ERR_FORMAT, "OME-XML"},
    {{OME(XYZCT "SizeZ='2'", "<TiffData><UUID>urn:b</UUID></TiffData>")},
     VP_ERR_FORMAT,
     "other files"},
    {{OME_FILE("<BinaryOnly MetadataFile='b.ome'/>")}, VP_ERR_IO, "needs \"b.ome\""},
};

START_TEST(refuses_a_description_that_does_not_fit)
{
    make_tiff("a.tif", &refusals[_i].spec);
    assert_unreadable("a.tif", refusals[_i].status, refusals[_i].cause);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, deals_pages_to_axes, 0, ROWS(axes));
    tcase_add_loop_test(tests, finds_the_geometry, 0, ROWS(geometries));
    tcase_add_loop_test(tests, refuses_a_description_that_does_not_fit, 0, ROWS(refusals));
}
