/* What written files hold, as libtiff and libpng see it and as we read it back. */
#include "Testing/IO/files.h"

#include <png.h>
#include <stdlib.h>
#include <tiffio.h>
#include <unistd.h>

typedef struct image_case {
    vp_type type;
    int components;
    int64_t size[4];
    const char *compression;
    bool colour; /* a TIFF has the components side by side */
} image_case;

static vp_info info_of(const image_case *test)
{
    vp_info info = vp_info_make(test->type, 1, 1, 1);
    info.components = test->components;
    memcpy(info.size, test->size, sizeof info.size);
    return info;
}

static void write_patterned(const vp_info *info, const char *path, const char *compression)
{
    vp_image *image = patterned_image(info);
    assert_ok(write_image(image, path, compression));
    vp_image_release(image);
}

/* ---- TIFF ---- */

static const image_case tiffs[] = {
    {VP_U8, 1, {1, 1, 1, 1}},
    {VP_I8, 2, {7, 5, 3, 2}},
    {VP_U16, 3, {7, 5, 3, 1}, "deflate"},
    {VP_I16, 2, {7, 5, 1, 4}, "none"},
    {VP_U32, 4, {7, 5, 1, 1}},
    {VP_I32, 1, {1, 5, 3, 1}, "deflate"},
    {VP_U64, 5, {7, 1, 2, 1}},
    {VP_I64, 1, {7, 5, 3, 2}},
    {VP_F16, 3, {7, 5, 1, 3}},
    {VP_F32, 9, {7, 5, 1, 1}, "deflate"},
    {VP_F64, 1, {7, 5, 3, 1}},
    {VP_U8, 3, {7, 5, 3, 2}, .colour = true},
    {VP_U8, 4, {7, 5, 1, 1}, .colour = true},
    {VP_U8, 4, {7, 5, 2, 1}},
    {VP_U16, 3, {7, 5, 1, 1}, .colour = true},
    {VP_U16, 4, {7, 5, 1, 1}},
    {VP_I16, 3, {7, 5, 1, 1}},
    {VP_F32, 3, {7, 5, 1, 1}},
    /* Several strips in a page, more strips than are prepared at once, and a row over a strip. */
    {VP_F32, 1, {500, 300, 2, 1}},
    {VP_U16, 2, {500, 300, 2, 1}, "deflate"},
    {VP_U8, 1, {9, 7, 700, 1}, "deflate"},
    {VP_F64, 1, {70000, 3, 1, 1}},
};

static int short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    ck_assert(TIFFGetFieldDefaulted(tiff, tag, &value));
    return value;
}

static void assert_page(TIFF *tiff, const image_case *test, int64_t slice, int first_component,
                        int samples)
{
    size_t bytes = vp_type_size(test->type);
    char kind = vp_type_name(test->type)[0];
    ck_assert_int_eq(short_tag(tiff, TIFFTAG_SAMPLEFORMAT), kind == 'u' ? 1 : kind == 'i' ? 2 : 3);
    ck_assert_int_eq(short_tag(tiff, TIFFTAG_BITSPERSAMPLE), 8 * bytes);
    ck_assert_int_eq(short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL), samples);
    bool deflated = test->compression && strcmp(test->compression, "deflate") == 0;
    ck_assert_int_eq(short_tag(tiff, TIFFTAG_COMPRESSION),
                     deflated ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE);
    ck_assert_int_eq(TIFFScanlineSize(tiff), test->size[0] * samples * bytes);

    unsigned char *row = malloc(TIFFScanlineSize(tiff));
    for (int y = 0; y < test->size[1]; y++) {
        ck_assert_int_eq(TIFFReadScanline(tiff, row, y, 0), 1);
        for (int64_t i = 0; i < test->size[0] * samples; i++)
            if (load_bits(row + i * bytes, bytes) != pattern(i / samples, y, slice,
                                                             first_component + (int)(i % samples),
                                                             8 * (int)bytes))
                ck_abort_msg("sample %d of row %d is wrong", (int)i, y);
    }
    free(row);
}

START_TEST(writes_tiff)
{
    const image_case *test = &tiffs[_i];
    vp_info info = info_of(test);
    write_patterned(&info, "a.tif", test->compression);

    TIFF *tiff = TIFFOpen("a.tif", "r");
    ck_assert(tiff && !TIFFIsBigTIFF(tiff));
    int samples = test->colour ? test->components : 1;
    int channels = test->components / samples;
    int64_t pages = channels * test->size[2] * test->size[3];
    for (int64_t page = 0; page < pages; page++) {
        assert_page(tiff, test, page / channels, (int)(page % channels), samples);
        ck_assert_int_eq(TIFFReadDirectory(tiff), page + 1 < pages);
    }
    TIFFClose(tiff);

    vp_image *back = read_image("a.tif", NULL);
    assert_patterned(back, &info);
    vp_image_release(back);
    assert_warned(NULL);
}
END_TEST

static const struct {
    int64_t slices, frames;
    double spacing[4];
    vp_unit unit;
    int density_unit;
    double density[2];
    const char *lines, *warning;
} tiff_geometries[] = {
    {3,
     1,
     {0.25, 0.5, 2.5, 1},
     VP_UNIT_UM,
     RESUNIT_NONE,
     {4, 2},
     "slices=3\nunit=um\nspacing=2.5\n"},
    {3,
     2,
     {2, 2, 3, 0.1},
     VP_UNIT_MM,
     RESUNIT_NONE,
     {0.5, 0.5},
     "unit=mm\nspacing=3\nfinterval=0.1\n"},
    {1, 1, {0.5, 0.25, 7, 1}, VP_UNIT_MM, RESUNIT_CENTIMETER, {20, 40}, "unit=cm\n"},
    {1, 2, {1 / 72., 1 / 72., 1, 9}, VP_UNIT_INCH, RESUNIT_INCH, {72, 72}, "unit=inch\n"},
    {2, 1, {1 / 3., 0.7, 1e-3, 1}, VP_UNIT_NONE, RESUNIT_NONE, {3, 1 / 0.7}, "=2\nspacing=0.001\n"},
    {2, 1, {1e-12, 1, 1, 1}, VP_UNIT_M, 0, {0, 0}, "slices=2\n", "resolution tags"},
};

START_TEST(keeps_the_geometry_in_tiff)
{
    vp_info info = vp_info_make(VP_U8, 4, 3, tiff_geometries[_i].slices);
    info.size[3] = tiff_geometries[_i].frames;
    info.unit = tiff_geometries[_i].unit;
    memcpy(info.spacing, tiff_geometries[_i].spacing, sizeof info.spacing);
    memcpy(info.origin, (double[]){-12.5, 1e-7, 1 / 3., 60}, sizeof info.origin);
    memcpy(info.direction, (double[]){cos(1), -sin(1), 0, sin(1), cos(1), 0, 0, 0, -1},
           sizeof info.direction);
    write_patterned(&info, "a.TIFF", NULL);
    assert_warned(tiff_geometries[_i].warning);

    TIFF *tiff = TIFFOpen("a.TIFF", "r");
    float x = 0, y = 0;
    uint16_t unit = 0;
    const char *description = "";
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y);
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    assert_near((double[]){x, y}, tiff_geometries[_i].density, 2, 1e-6);
    ck_assert_int_eq(unit, tiff_geometries[_i].density_unit);
    assert_contains(description, tiff_geometries[_i].lines);
    ck_assert_msg(!strstr(description, "images="), "ImageJ would take the pages as contiguous");
    TIFFClose(tiff);

    vp_image *back = read_image("a.TIFF", NULL);
    const vp_info *found = vp_image_info(back);
    assert_near(found->spacing, info.spacing, 4, 0);
    assert_near(found->origin, info.origin, 4, 0);
    assert_near(found->direction, info.direction, 9, 0);
    ck_assert_int_eq(found->unit, info.unit);
    vp_image_release(back);
}
END_TEST

/* ---- PNG ---- */

static const struct {
    image_case image;
    int width, height;
    double spacing[2]; /* of the picture, when the image's is 0.5, 0.25, 2 and 3 */
    unsigned density;  /* across */
    const char *warning;
} pngs[] = {
    {{VP_U8, 1, {7, 5, 1, 1}}, 7, 5, {0.5, 0.25}, 2000},
    {{VP_U16, 1, {300, 200, 1, 1}}, 300, 200, {0.5, 0.25}, 2000},
    {{VP_U16, 2, {7, 1, 1, 1}, "none"}, 7, 1, {0.5, 0.25}, 2000},
    {{VP_U8, 3, {1, 5, 1, 1}, "deflate"}, 1, 5, {0.5, 0.25}, 2000},
    {{VP_U16, 4, {1, 1, 1, 1}}, 1, 1, {0.5, 0.25}, 2000},
    {{VP_U8, 1, {1100000, 1, 1, 1}}, 1100000, 1, {0.5, 0.25}, 2000},
    {{VP_U8, 1, {7, 1, 5, 1}}, 7, 5, {0.5, 2}, 2000, "x and z axes"},
    {{VP_U16, 3, {1, 7, 5, 1}}, 7, 5, {0.25, 2}, 4000, "y and z axes"},
    {{VP_U8, 1, {1, 1, 7, 5}}, 7, 5, {2, 3}, 0, "z and t axes"},
};

static void assert_png_rows(png_structp png, png_infop chunks, const vp_info *info)
{
    vp_image *image = patterned_image(info);
    const unsigned char *due = vp_image_map(image, NULL, VP_READ, NULL);
    size_t bytes = vp_type_size(info->type), row_bytes = png_get_rowbytes(png, chunks);
    for (size_t y = 0; y < png_get_image_height(png, chunks); y++) {
        const unsigned char *row = png_get_rows(png, chunks)[y];
        for (size_t at = 0; at < row_bytes; at += bytes, due += bytes)
            if ((bytes == 1 ? row[at] : row[at] * 256U + row[at + 1]) != load_bits(due, bytes))
                ck_abort_msg("byte %zu of row %zu is wrong", at, y);
    }
    assert_ok(vp_image_unmap(image));
    vp_image_release(image);
}

START_TEST(writes_png)
{
    vp_info info = info_of(&pngs[_i].image);
    memcpy(info.spacing, (double[]){0.5, 0.25, 2, 3}, sizeof info.spacing);
    info.unit = VP_UNIT_MM;
    write_patterned(&info, "a.png", pngs[_i].image.compression);
    assert_warned(pngs[_i].warning);

    FILE *file = fopen("a.png", "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop chunks = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_png(png, chunks, PNG_TRANSFORM_IDENTITY, NULL);
    ck_assert_int_eq(png_get_image_width(png, chunks), pngs[_i].width);
    ck_assert_int_eq(png_get_image_height(png, chunks), pngs[_i].height);
    ck_assert_int_eq(png_get_channels(png, chunks), info.components);
    ck_assert_int_eq(png_get_bit_depth(png, chunks), 8 * vp_type_size(info.type));
    assert_png_rows(png, chunks, &info);
    int kind = 0;
    double scale[2] = {0};
    png_get_sCAL(png, chunks, &kind, &scale[0], &scale[1]);
    assert_near(scale, pngs[_i].spacing, 2, 0);
    ck_assert_int_eq(png_get_x_pixels_per_meter(png, chunks), pngs[_i].density);
    png_destroy_read_struct(&png, &chunks, NULL);
    ck_assert(fclose(file) == 0);

    vp_image *back = read_image("a.png", NULL);
    assert_near(vp_image_info(back)->spacing, pngs[_i].spacing, 2, 0);
    ck_assert_int_eq(vp_image_info(back)->unit, pngs[_i].density ? VP_UNIT_MM : VP_UNIT_NONE);
    vp_image_release(back);
}
END_TEST

static const struct {
    double spacing[4], origin[4], angle;
    vp_unit unit;
} png_geometries[] = {
    {{1, 1, 1, 1}, {0, 5}},
    {{1, 1, 1, 1}, {0}, 1},
    {{0.5, 0.5, 2.5, 1}, {0}, 0, VP_UNIT_MM},
    {{1e-7 / 3, 0.7, 1 / 3., 0.1}, {-12.5, -1e-200 / 3, 1 / 3., 60}, 2, VP_UNIT_NM},
};

START_TEST(keeps_the_geometry_in_png)
{
    vp_info info = vp_info_make(VP_U8, 4, 3, 1);
    double angle = png_geometries[_i].angle;
    info.unit = png_geometries[_i].unit;
    memcpy(info.spacing, png_geometries[_i].spacing, sizeof info.spacing);
    memcpy(info.origin, png_geometries[_i].origin, sizeof info.origin);
    memcpy(info.direction,
           (double[]){cos(angle), -sin(angle), 0, sin(angle), cos(angle), 0, 0, 0, 1},
           sizeof info.direction);
    write_patterned(&info, "a.png", NULL);

    vp_image *back = read_image("a.png", NULL);
    const vp_info *found = vp_image_info(back);
    assert_near(found->spacing, info.spacing, 4, 0);
    assert_near(found->origin, info.origin, 4, 0);
    assert_near(found->direction, info.direction, 9, 0);
    ck_assert_int_eq(found->unit, info.unit);
    vp_image_release(back);
    assert_warned(NULL);
}
END_TEST

START_TEST(warns_of_geometry_that_png_loses)
{
    vp_info info = vp_info_make(VP_U8, 4, 1, 3);
    if (_i == 0)
        info.origin[1] = 5;
    else
        info.direction[0] = -1;
    write_patterned(&info, "a.png", NULL);
    assert_warned(_i == 0 ? "the origin of x-y images only" : "the direction of x-y images only");
}
END_TEST

/* ---- Both ---- */

static const char *const paths[] = {"a b \u00e9 %s.tif", "a b \u00e9 %s.png"};

START_TEST(converts_only_what_is_written)
{
    float values[] = {-3, 2.5f, 3.5f, 1e6f, NAN};
    static const uint16_t due[] = {0, 2, 4, 65535, 0};
    vp_info info = vp_info_make(VP_F32, ROWS(values), 1, 1);
    vp_image *image = vp_image_wrap(&info, values, NULL, NULL, NULL);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write = vp_write(vp_input(pipeline, image), paths[_i]);
    vp_set(write, "type", "u16");
    assert_ok(vp_update(write));
    assert_ok(vp_update_info(write, &info));
    ck_assert_int_eq(info.type, VP_F32);
    vp_pipeline_free(pipeline);
    vp_image_release(image);

    vp_image *back = read_image(paths[_i], NULL);
    ck_assert_int_eq(vp_image_info(back)->type, VP_U16);
    ck_assert_mem_eq(vp_image_map(back, NULL, VP_READ, NULL), due, sizeof due);
    assert_ok(vp_image_unmap(back));
    vp_image_release(back);
}
END_TEST

START_TEST(writes_padded_and_reversed_rows)
{
    enum { WIDTH = 5, HEIGHT = 4, PITCH = 8 };
    uint8_t pixels[HEIGHT][PITCH] = {{0}};
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) pixels[HEIGHT - 1 - y][x] = pattern(x, y, 0, 0, 8);
    vp_info info = vp_info_make(VP_U8, WIDTH, HEIGHT, 1);
    const ptrdiff_t stride_bytes[4] = {1, -PITCH, sizeof pixels, sizeof pixels};
    vp_image *image = vp_image_wrap(&info, pixels[HEIGHT - 1], stride_bytes, NULL, NULL);
    assert_ok(write_image(image, paths[_i], NULL));
    vp_image_release(image);

    vp_image *back = read_image(paths[_i], NULL);
    assert_patterned(back, &info);
    vp_image_release(back);
}
END_TEST

static const struct {
    image_case image;
    const char *path;
    vp_status status;
    const char *advice;
} mistakes[] = {
    {{VP_U8, 1, {4, 3, 1, 1}}, "a.jpg", VP_ERR_ARGUMENT, ".tif"},
    {{VP_U8, 1, {4, 3, 1, 1}}, "tif", VP_ERR_ARGUMENT, ".png"},
    {{VP_U8, 1, {4, 3, 1, 1}}, "no/such/a.tif", VP_ERR_IO, "folder \"no/such\" does not exist"},
    {{VP_F32, 1, {4, 3, 1, 1}},
     "a.png",
     VP_ERR_UNSUPPORTED,
     "add type=u8 for values from 0 to 255"},
    {{VP_I16, 1, {4, 3, 1, 1}}, "a.png", VP_ERR_UNSUPPORTED, "not i16"},
    {{VP_U8, 1, {4, 3, 2, 1}}, "a.png", VP_ERR_UNSUPPORTED, "4x3x2; write a .tif"},
    {{VP_U8, 5, {4, 3, 1, 1}}, "a.png", VP_ERR_UNSUPPORTED, "not 5"},
    {{VP_U8, 1, {INT64_C(1) << 31, 1, 1, 1}}, "a.png", VP_ERR_UNSUPPORTED, "too large"},
    {{VP_U8, 1, {INT64_C(1) << 32, 1, 1, 1}}, "a.tif", VP_ERR_UNSUPPORTED, "too wide"},
};

START_TEST(finds_mistakes_before_any_pixel)
{
    vp_info info = info_of(&mistakes[_i].image);
    vp_image *image = vp_image_new(&info);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write = vp_write(vp_input(pipeline, image), mistakes[_i].path);
    ck_assert_int_eq(vp_update_info(write, NULL), mistakes[_i].status);
    assert_contains(vp_pipeline_error(pipeline), mistakes[_i].path);
    assert_contains(vp_pipeline_error(pipeline), mistakes[_i].advice);
    ck_assert_int_eq(count_entries("."), 0);
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}
END_TEST

static const struct {
    const char *steps, *shared;
} overlaps[] = {
    {"constant 4 ! write v.mhd ! multiply 2 ! write v.nhdr", "one file, \"v.raw\""},
    {"constant 4 ! write r.mhd ! multiply 2 ! write r.raw", "one file, \"r.raw\""},
    {"constant 4 ! write r.raw ! write ./r.mhd", "one file, \"r.raw\""},
    {"constant 4 ! write a.tif ! write b.tif ! write link.tif", "one file, \"a.tif\""},
    {"constant 4,4,3 ! write s%d.tif ! write s2.tif", "one file, \"s2.tif\""},
    {"constant 4,4,11 ! write s%d.mhd ! write s%02d.nhdr", "one file, \"s10.raw\""},
};

START_TEST(refuses_writers_that_share_a_file)
{
    ck_assert(symlink("a.tif", "link.tif") == 0);
    assert_step_fails(overlaps[_i].steps, VP_ERR_ARGUMENT, overlaps[_i].shared);
    ck_assert_int_eq(count_entries("."), 1);
}
END_TEST

START_TEST(refuses_a_file_that_becomes_shared)
{
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *first = vp_parse(pipeline, "constant 4,4,3 ! write s3.tif");
    vp_write(first, "s%d.tif");
    assert_ok(vp_pipeline_run(pipeline));
    vp_set(first, "path", "s1.tif");
    ck_assert_int_eq(vp_pipeline_run(pipeline), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "one file, \"s1.tif\"");
    vp_pipeline_free(pipeline);
    vp_image *slice = read_image("s1.tif", NULL);
    ck_assert_int_eq(vp_image_info(slice)->size[2], 1);
    vp_image_release(slice);
}
END_TEST

START_TEST(spares_a_lone_img_file)
{
    save_text("a.img", "other");
    assert_step_fails("constant 4 ! write a.hdr", VP_ERR_IO, "\"a.img\": it exists without");
    size_t bytes = 0;
    free(load_file("a.img", &bytes));
    ck_assert_uint_eq(bytes, strlen("other"));
    save_text("a.hdr", "its header");
    vp_info info = vp_info_make(VP_U8, 4, 3, 1);
    write_patterned(&info, "a.hdr", NULL);
}
END_TEST

START_TEST(spares_a_data_file_that_the_old_header_does_not_name)
{
    vp_info small = vp_info_make(VP_U8, 4, 3, 1), large = vp_info_make(VP_F64, 4, 3, 1);
    save_text("a.nhdr", "NRRD0004\ndata file: a.raw.gz\n");
    write_patterned(&small, "a.mhd", NULL);
    write_patterned(&large, "a.nhdr", NULL);
    write_patterned(&small, "a.mhd", NULL);
    size_t bytes = 0;
    free(load_file("a.nhdr.raw", &bytes));
    ck_assert_uint_eq(bytes, 96);
    ck_assert_int_eq(count_entries("."), 4);
}
END_TEST

START_TEST(a_word_after_a_percent_sign_is_no_pattern)
{
    vp_info info = vp_info_make(VP_U8, 4, 3, 2);
    write_patterned(&info, "50%done.tif", NULL);
    ck_assert(access("50%done.tif", F_OK) == 0 && count_entries(".") == 1);
}
END_TEST

START_TEST(writes_ome_tiff)
{
    vp_info info = info_of(&tiffs[_i]);
    const char *path = _i % 2 ? "<a> & 'b'.OME.tiff" : "a.ome.tif";
    info.unit = (vp_unit)(_i % (VP_UNIT_INCH + 1));
    memcpy(info.spacing, (double[]){0.1, 1 / 3., 2.5, 0.02}, sizeof info.spacing);
    memcpy(info.origin, (double[]){-12.5, 1e-7, 1 / 3., 60}, sizeof info.origin);
    info.direction[4] = -1;
    vp_image *image = patterned_image(&info);
    bool fits = info.type != VP_U64 && info.type != VP_I64 && info.type != VP_F16;
    ck_assert_int_eq(write_image(image, path, tiffs[_i].compression),
                     fits ? VP_OK : VP_ERR_UNSUPPORTED);
    vp_image_release(image);
    if (!fits) return;
    assert_contains(metadata_of(path, "ImageDescription"), "<OME ");
    ck_assert_msg(!strstr(metadata_of(path, "ImageDescription"), "&#"),
                  "Bio-Formats would refuse it");
    image = read_image(path, NULL);
    assert_patterned(image, &info);
    const vp_info *found = vp_image_info(image);
    assert_near(found->spacing, info.spacing, 4, 0);
    assert_near(found->origin, info.origin, 4, 0);
    assert_near(found->direction, info.direction, 9, 0);
    ck_assert_int_eq(found->unit, info.unit);
    assert_warned(NULL);
    vp_image_release(image);
}
END_TEST

START_TEST(writes_the_same_channels_in_bands_of_rows)
{
    const char *compression = _i ? "deflate" : "none";
    vp_info info = info_of(&(image_case){VP_F32, 3, {500, 300, 2, 1}});
    write_patterned(&info, "whole.tif", compression);
    vp_context *small = vp_context_new();
    assert_ok(vp_context_set(small, "memory", "200K"));
    vp_pipeline *pipeline = new_pipeline_in(small);
    vp_filter *read = vp_read(pipeline, "whole.tif");
    vp_set(vp_write(read, "bands.tif"), "compression", compression);
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_int_gt(vp_filter_counter(read, "tiles"), 12);
    size_t bytes[2];
    unsigned char *files[] = {load_file("whole.tif", &bytes[0]), load_file("bands.tif", &bytes[1])};
    ck_assert(bytes[0] == bytes[1] && memcmp(files[0], files[1], bytes[0]) == 0);
    free(files[0]);
    free(files[1]);
    vp_pipeline_free(pipeline);
    vp_context_free(small);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, writes_the_same_channels_in_bands_of_rows, 0, 2);
    tcase_add_loop_test(tests, writes_tiff, 0, ROWS(tiffs));
    tcase_add_loop_test(tests, keeps_the_geometry_in_tiff, 0, ROWS(tiff_geometries));
    tcase_add_loop_test(tests, writes_png, 0, ROWS(pngs));
    tcase_add_loop_test(tests, keeps_the_geometry_in_png, 0, ROWS(png_geometries));
    tcase_add_loop_test(tests, warns_of_geometry_that_png_loses, 0, 2);
    tcase_add_loop_test(tests, converts_only_what_is_written, 0, ROWS(paths));
    tcase_add_loop_test(tests, writes_padded_and_reversed_rows, 0, ROWS(paths));
    tcase_add_loop_test(tests, finds_mistakes_before_any_pixel, 0, ROWS(mistakes));
    tcase_add_loop_test(tests, refuses_writers_that_share_a_file, 0, ROWS(overlaps));
    tcase_add_test(tests, refuses_a_file_that_becomes_shared);
    tcase_add_test(tests, spares_a_lone_img_file);
    tcase_add_test(tests, spares_a_data_file_that_the_old_header_does_not_name);
    tcase_add_test(tests, a_word_after_a_percent_sign_is_no_pattern);
    tcase_add_loop_test(tests, writes_ome_tiff, 0, ROWS(tiffs));
}
