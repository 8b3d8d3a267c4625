/* Reading TIFF: each way of storing pixels, whole and by region. */
#include "Testing/IO/files.h"

#include <tiffio.h>

#define SIGNED .sample_format = SAMPLEFORMAT_INT
#define FLOAT .sample_format = SAMPLEFORMAT_IEEEFP
#define DEFLATE .compression = COMPRESSION_ADOBE_DEFLATE
#define LZW .compression = COMPRESSION_LZW
#define RGB .samples = 3, .photometric = PHOTOMETRIC_RGB

typedef struct storage_case {
    vp_type type;
    tiff_spec spec;
} storage_case;

static const storage_case storages[] = {
    {VP_U8, {0}},
    {VP_I8, {SIGNED, .pages = 3}},
    {VP_U16, {"wb", .bits = 16, .pages = 3}},
    {VP_I16, {"wl", .bits = 16, SIGNED, .strip_rows = 1000}},
    {VP_U32, {"wb8", .bits = 32, .pages = 2}},
    {VP_I32, {"wl8", .bits = 32, SIGNED, .backwards = true}},
    {VP_U64, {"wb", .bits = 64, .backwards = true}},
    {VP_I64, {"wb", .bits = 64, SIGNED}},
    {VP_F16, {"wb", .bits = 16, FLOAT}},
    {VP_F32, {.bits = 32, FLOAT, .tile = 16, .pages = 2}},
    {VP_F64, {"wb", .bits = 64, FLOAT, .tile = 48}},
    /* Components. */
    {VP_U8, {RGB, .pages = 2}},
    {VP_U8, {RGB, .planar = true}},
    {VP_U16, {"wb", RGB, .bits = 16, .planar = true, .tile = 16, .pages = 2}},
    {VP_F32, {.samples = 5, .bits = 32, FLOAT, .planar = true, DEFLATE}},
    {VP_F64, {.samples = 2, .bits = 64, FLOAT, .planar = true, LZW}},
    {VP_U8, {.samples = 4, .photometric = PHOTOMETRIC_SEPARATED}},
    /* Codecs and predictors. */
    {VP_U8, {DEFLATE, .pages = 4}},
    {VP_U8, {DEFLATE, RGB, .predictor = 2}},
    {VP_U16, {"wb", DEFLATE, .bits = 16, .predictor = 2, .tile = 16}},
    {VP_I32, {DEFLATE, .bits = 32, SIGNED, RGB, .predictor = 2, .planar = true}},
    {VP_F16, {DEFLATE, .bits = 16, FLOAT, .predictor = 3}},
    {VP_F32, {DEFLATE, .bits = 32, FLOAT, RGB, .predictor = 3}},
    {VP_F64, {DEFLATE, .bits = 64, FLOAT, .predictor = 3, .tile = 32}},
    {VP_U16, {"wb", LZW, .bits = 16, .predictor = 2, .pages = 3}},
    {VP_U8, {.compression = COMPRESSION_PACKBITS}},
    {VP_U16, {.bits = 16, .compression = COMPRESSION_LZMA, .predictor = 2}},
    {VP_U16, {.bits = 16, .compression = COMPRESSION_ZSTD, .tile = 16}},
    {VP_U8, {.bits = 1, .compression = COMPRESSION_CCITTFAX3}},
    {VP_U8, {.bits = 1, .compression = COMPRESSION_CCITTRLE}},
    {VP_U8, {.fill_order = FILLORDER_LSB2MSB}},
    {VP_U8, {DEFLATE, .fill_order = FILLORDER_LSB2MSB}},
    /* Packed bits. */
    {VP_U8, {.bits = 1}},
    {VP_U8, {.bits = 1, .compression = COMPRESSION_CCITTFAX4}},
    {VP_U8, {.bits = 4, .tile = 16, DEFLATE}},
    {VP_I8, {.bits = 5, SIGNED}},
    {VP_U16, {"wb", .bits = 12, RGB}},
    {VP_I16, {.bits = 14, SIGNED, LZW}},
    {VP_U32, {"wb", .bits = 24}},
    {VP_I32, {"wb", .bits = 24, SIGNED, LZW}},
    {VP_U32, {.bits = 31}},
    /* Min-is-white and palettes. */
    {VP_U8, {.bits = 1, .min_is_white = true}},
    {VP_U16, {.bits = 16, .min_is_white = true, .samples = 2}},
    {VP_U8, {.min_is_white = true, .samples = 2, .planar = true}},
    {VP_U8, {.palette_scale = 257, .pages = 2}},
    {VP_U8, {.palette_scale = 256, .bits = 4, LZW}},
    {VP_U16, {.palette_scale = 200, .tile = 16}},
    /* Enough for several bands in a page, and many pages. */
    {VP_U32, {.width = 700, .height = 500, .bits = 32, .pages = 2}},
    {VP_U32, {.width = 700, .height = 500, .bits = 32, DEFLATE, .strip_rows = 7}},
    {VP_U8, {.width = 9, .height = 7, .pages = 1500, LZW}},
};

static uint64_t stored_bits(const void *row, const int64_t at[4], int component)
{
    const storage_case *test = row;
    tiff_spec spec = complete_tiff_spec(test->spec);
    uint64_t value = pattern(at[0], at[1], at[2], spec.palette_scale ? 0 : component, spec.bits);
    uint64_t top = UINT64_C(1) << (spec.bits - 1);
    if (spec.palette_scale)
        return (uint64_t)palette_colour(value, component) *
               (test->type == VP_U8 ? 1 : spec.palette_scale);
    if (spec.min_is_white && component == 0) return 2 * top - 1 - value;
    return spec.sample_format == SAMPLEFORMAT_INT && value >= top ? value - 2 * top : value;
}

START_TEST(reads_each_storage)
{
    const storage_case *test = &storages[_i];
    tiff_spec spec = complete_tiff_spec(test->spec);
    make_tiff("a.tif", &spec);
    const vp_region regions[] = {
        {{0}, {spec.width, spec.height, spec.pages, 1}},
        {{3, 2, spec.pages / 2, 0}, {spec.width - 5, spec.height - 4, 1, 1}},
        {{0, spec.height / 3, 0, 0}, {spec.width, spec.height / 2, spec.pages, 1}},
        {{spec.width - 1, spec.height - 1, spec.pages - 1, 0}, {1, 1, 1, 1}},
    };
    for (int i = 0; i < ROWS(regions); i++) {
        vp_image *image = read_image("a.tif", i ? &regions[i] : NULL);
        assert_shape(vp_image_info(image), test->type, spec.palette_scale ? 3 : spec.samples,
                     regions[i].size);
        assert_pixels(image, regions[i].index, stored_bits, test);
        vp_image_release(image);
    }
    assert_warned(NULL);
}
END_TEST

START_TEST(decodes_a_long_strip_once)
{
    enum { SIDE = 1000 };
    make_tiff("a.tif", &(tiff_spec){.width = SIDE, .height = SIDE, .strip_rows = SIDE, DEFLATE});
    assert_ok(vp_context_set(NULL, "memory", "100K"));
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, "a.tif");
    vp_write(read, "b.tif");
    double before = (double)bytes_read();
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_double_lt((double)bytes_read() - before, 2 * SIDE * SIDE);
    ck_assert_int_ge(vp_filter_counter(read, "tiles"), 10);
    vp_pipeline_free(pipeline);

    assert_ok(vp_context_set(NULL, "memory", NULL));
    vp_info info = vp_info_make(VP_U8, SIDE, SIDE, 1);
    vp_image *image = read_image("b.tif", NULL);
    assert_patterned(image, &info);
    vp_image_release(image);
}
END_TEST

START_TEST(shows_a_display_density)
{
    make_tiff("a.tif", &(tiff_spec){.resolution = {72, 72}, .description = "a <note>", LZW});
    make_png("a.png", &(png_spec){.bits = 8, .density = {11811, 11811}});
    ck_assert_str_eq(metadata_of("a.tif", "resolution"), "72 x 72 dpi");
    ck_assert_str_eq(metadata_of("a.png", "resolution"), "300 x 300 dpi");
    ck_assert_str_eq(metadata_of("a.tif", "ImageDescription"), "a <note>");
    ck_assert_str_eq(metadata_of("a.tif", "compression"), "LZW");
}
END_TEST

START_TEST(turns_jpeg_ycbcr_into_rgb)
{
    enum { SIDE = 32 };
    static const unsigned char colour[3] = {200, 90, 30};
    TIFF *tiff = TIFFOpen("a.tif", "w");
    for (int page = 0; page < 2; page++) {
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, SIDE);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, SIDE);
        TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 3);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_JPEG);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR);
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        unsigned char pixels[SIDE * SIDE * 3];
        for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = colour[i % 3];
        ck_assert(TIFFWriteEncodedStrip(tiff, 0, pixels, sizeof pixels) > 0);
        ck_assert(TIFFWriteDirectory(tiff));
    }
    TIFFClose(tiff);

    vp_image *image = read_image("a.tif", NULL);
    for (int i = 0; i < 6; i++) {
        double value = 0;
        assert_ok(vp_image_get_pixel(image, SIDE - 1, SIDE - 1, i / 3, 0, i % 3, &value));
        ck_assert_double_eq_tol(value, colour[i % 3], 3);
    }
    vp_image_release(image);
}
END_TEST

/* One strip of two rows of two pixels, in the host's byte order. */
static const struct {
    tiff_spec spec;
    const void *strip;
    size_t bytes;
    int components;
    double due[12], tolerance;
    const char *warning;
} unusual[] = {
    {{"wb", .bits = 64, .sample_format = SAMPLEFORMAT_COMPLEXIEEEFP},
     (const float[]){1, -2, 3.5F, 4, 5, 6, 7, 8},
     32,
     2,
     {1, -2, 3.5, 4, 5, 6, 7, 8}},
    {{"wb", .bits = 128, .sample_format = SAMPLEFORMAT_COMPLEXIEEEFP, LZW},
     (const double[]){1, -2, 0.1, 4, 5, 6, 7, 8},
     64,
     2,
     {1, -2, 0.1, 4, 5, 6, 7, 8}},
    {{"wb", .bits = 32, .sample_format = SAMPLEFORMAT_COMPLEXINT, DEFLATE},
     (const int16_t[]){1, -2, 300, 4, 5, 6, 7, 8},
     16,
     2,
     {1, -2, 300, 4, 5, 6, 7, 8}},
    /* These read the same in either byte order. */
    {{.bits = 24, FLOAT},
     "\x3f\x80\x3f"
     "\xc0\x00\xc0"
     "\x00\x01\x00"
     "\0\0\0",
     12,
     1,
     {1 + 0x803f / 65536.0, -2 - 2 * 0xc0 / 65536.0, 0x1p-70, 0}},
    /* Four luminances share a Cb and a Cr; the colours are by the equations of ITU-R BT.601. */
    {{.samples = 3, .photometric = PHOTOMETRIC_YCBCR},
     (const uint8_t[]){100, 110, 120, 130, 108, 168},
     6,
     3,
     {156, 78, 65, 166, 88, 75, 176, 98, 85, 186, 108, 95},
     1},
    {{.samples = 3, .photometric = PHOTOMETRIC_YCBCR, DEFLATE, .orientation = ORIENTATION_BOTLEFT},
     (const uint8_t[]){100, 110, 120, 130, 108, 168},
     6,
     3,
     {156, 78, 65, 166, 88, 75, 176, 98, 85, 186, 108, 95},
     1,
     "orientation"},
    {{.samples = 3, .photometric = PHOTOMETRIC_ICCLAB},
     "\1\2\3\4\5\6\7\10\11\12\13\14",
     12,
     3,
     {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
     0,
     "L*"},
    {{.bits = 32, FLOAT, .photometric = PHOTOMETRIC_LOGL, .compression = COMPRESSION_SGILOG},
     (const float[]){1, 2.5F, 0.25F, 4},
     16,
     1,
     {1, 2.5, 0.25, 4},
     0.02},
};

START_TEST(reads_unusual_samples)
{
    tiff_spec spec = complete_tiff_spec(unusual[_i].spec);
    TIFF *tiff = TIFFOpen("a.tif", spec.mode);
    const int tags[][2] = {{TIFFTAG_IMAGEWIDTH, 2},
                           {TIFFTAG_IMAGELENGTH, 2},
                           {TIFFTAG_SAMPLESPERPIXEL, spec.samples},
                           {TIFFTAG_BITSPERSAMPLE, spec.bits},
                           {TIFFTAG_SAMPLEFORMAT, spec.sample_format},
                           {TIFFTAG_PHOTOMETRIC, spec.photometric},
                           {TIFFTAG_COMPRESSION, spec.compression},
                           {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                           {TIFFTAG_ORIENTATION, spec.orientation}};
    for (int i = 0; i < ROWS(tags); i++)
        if (tags[i][1]) TIFFSetField(tiff, tags[i][0], tags[i][1]);
    unsigned char strip[64];
    memcpy(strip, unusual[_i].strip, unusual[_i].bytes);
    ck_assert(TIFFWriteEncodedStrip(tiff, 0, strip, (tmsize_t)unusual[_i].bytes) > 0);
    TIFFClose(tiff);

    vp_image *image = read_image("a.tif", NULL);
    int components = unusual[_i].components;
    ck_assert_int_eq(vp_image_info(image)->components, components);
    for (int i = 0; i < 4 * components; i++) {
        double value = 0;
        assert_ok(vp_image_get_pixel(image, i / components % 2, i / components / 2, 0, 0,
                                     i % components, &value));
        ck_assert_double_le(fabs(value - unusual[_i].due[i]), unusual[_i].tolerance);
    }
    assert_warned(unusual[_i].warning);
    vp_image_release(image);
}
END_TEST

static const struct {
    tiff_spec spec;
    const char *cause;
} refusals[] = {
    {{.bits = 64, .sample_format = SAMPLEFORMAT_COMPLEXIEEEFP, .samples = 2, .planar = true},
     "complex"},
    {{.bits = 8, FLOAT}, "8 bits"},
    {{.samples = 3, .photometric = 12345}, "colour space"},
    {{.samples = 3, .photometric = PHOTOMETRIC_YCBCR, .planar = true}, "YCbCr"},
    {{.pages = 3, .odd_page = 2}, "page 2 is 18x29"},
    {{.odd_page = 1, .odd_page_type = FILETYPE_REDUCEDIMAGE}, "thumbnail"},
};

START_TEST(refuses_what_it_cannot_read)
{
    make_tiff("a.tif", &refusals[_i].spec);
    assert_unreadable("a.tif", VP_ERR_UNSUPPORTED, refusals[_i].cause);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_each_storage, 0, ROWS(storages));
    tcase_add_test(tests, decodes_a_long_strip_once);
    tcase_add_test(tests, shows_a_display_density);
    tcase_add_test(tests, turns_jpeg_ycbcr_into_rgb);
    tcase_add_loop_test(tests, reads_unusual_samples, 0, ROWS(unusual));
    tcase_add_loop_test(tests, refuses_what_it_cannot_read, 0, ROWS(refusals));
}
