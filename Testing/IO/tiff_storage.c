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

static const struct {
    tiff_spec spec;
    const char *cause;
} refusals[] = {
    {{.bits = 64, .sample_format = SAMPLEFORMAT_COMPLEXIEEEFP}, "complex"},
    {{.bits = 24, FLOAT}, "24 bits"},
    {{.samples = 3, .photometric = PHOTOMETRIC_CIELAB}, "colour space"},
    {{.samples = 3, .photometric = PHOTOMETRIC_YCBCR}, "YCbCr"},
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
    tcase_add_test(tests, turns_jpeg_ycbcr_into_rgb);
    tcase_add_loop_test(tests, refuses_what_it_cannot_read, 0, ROWS(refusals));
}
