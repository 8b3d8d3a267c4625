/* Files that are truncated, damaged or no images: an error with the name and the cause, and
 * nothing printed. */
#include "Testing/IO/files.h"

#include <fcntl.h>
#include <png.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <tiffio.h>
#include <unistd.h>
#include <zlib.h>

#define SMALL .width = 9, .height = 10

static const struct {
    tiff_spec tiff;
    png_spec png; /* used if it has bits */
} samples[] = {
    {{SMALL, .pages = 3}},
    {{"wb8", SMALL, .pages = 2, .compression = COMPRESSION_ADOBE_DEFLATE}},
    {{SMALL, .pages = 2, .tile = 16, .compression = COMPRESSION_LZW, .resolution = {4, 4},
      .description = "ImageJ=1.54f\nchannels=2\nunit=um\n"}},
    {{SMALL, .bits = 2, .palette_scale = 257}},
    {{SMALL, .pages = 2,
      .description = "<OME><Image><Pixels SizeX='9' SizeY='10' SizeT='2' DimensionOrder='XYCZT'>"
                     "<TiffData IFD='0' PlaneCount='2'/></Pixels></Image></OME>"}},
    {.png = {PNG_COLOR_TYPE_GRAY, 2, .scale = {"2", "3"}}},
    {.png = {PNG_COLOR_TYPE_PALETTE, 2, .interlaced = true}},
};

static unsigned char *make_sample(int row, size_t *bytes)
{
    if (samples[row].png.bits)
        make_png("whole", &samples[row].png);
    else
        make_tiff("whole", &samples[row].tiff);
    return load_file("whole", bytes);
}

START_TEST(refuses_every_truncation)
{
    size_t bytes = 0;
    unsigned char *whole = make_sample(_i, &bytes);
    capture_printing();
    save_file("cut", whole, bytes);
    for (off_t length = (off_t)bytes - 1; length >= 0; length--) {
        ck_assert(truncate("cut", length) == 0);
        assert_unreadable("cut", VP_ERR_FORMAT,
                          length == 0  ? "empty"
                          : length < 4 ? "known format"
                                       : "truncated");
    }
    assert_nothing_printed();
    free(whole);
}
END_TEST

static void flip_bits(const char *path, size_t offset, unsigned char mask)
{
    int file = open(path, O_RDWR);
    unsigned char byte = 0;
    ck_assert(pread(file, &byte, 1, (off_t)offset) == 1);
    byte ^= mask;
    ck_assert(pwrite(file, &byte, 1, (off_t)offset) == 1 && close(file) == 0);
}

/* Most bytes of a TIFF file have no checksum, so there a change may pass as another image. */
START_TEST(survives_a_change_to_any_byte)
{
    size_t bytes = 0;
    free(make_sample(_i, &bytes));
    capture_printing();
    for (size_t offset = 0; offset < bytes; offset++) {
        unsigned char mask = (unsigned char)(1 + pattern((int64_t)offset, 0, 0, 0, 16) % 255);
        flip_bits("whole", offset, mask);
        vp_pipeline *pipeline = new_pipeline();
        vp_status status = vp_update(vp_read(pipeline, "whole"));
        if (status != VP_OK || samples[_i].png.bits) {
            ck_assert_msg(status == VP_ERR_FORMAT || status == VP_ERR_UNSUPPORTED, "byte %zu: %s",
                          offset, vp_pipeline_error(pipeline));
            assert_contains(vp_pipeline_error(pipeline), "whole");
        }
        vp_pipeline_free(pipeline);
        flip_bits("whole", offset, mask);
    }
    assert_nothing_printed();
}
END_TEST

START_TEST(checks_deflated_strips)
{
    /* Few values, so that the stream has codes and matches, and damage changes its length. */
    vp_info info = vp_info_make(VP_U8, 32, 24, 1);
    uint8_t pixels[32 * 24];
    for (int i = 0; i < ROWS(pixels); i++) pixels[i] = pattern(i / 3, 0, 0, 0, 2);
    vp_image *image = vp_image_wrap(&info, pixels, NULL, NULL, NULL);
    assert_ok(write_image(image, "a.tif", "deflate"));
    vp_image_release(image);
    TIFF *tiff = TIFFOpen("a.tif", "r");
    size_t first = TIFFGetStrileOffset(tiff, 0), end = first + TIFFGetStrileByteCount(tiff, 0);
    TIFFClose(tiff);

    ck_assert_uint_gt(end - first, 100);
    for (size_t offset = first; offset < end; offset++) {
        flip_bits("a.tif", offset, 0x01);
        vp_pipeline *pipeline = new_pipeline();
        vp_filter *read = vp_read(pipeline, "a.tif");
        /* A changed distance may find the same bytes elsewhere. */
        if (vp_update(read) == VP_OK) {
            ck_assert_mem_eq(vp_image_map(vp_output(read), NULL, VP_READ, NULL), pixels,
                             sizeof pixels);
            assert_ok(vp_image_unmap(vp_output(read)));
        } else {
            assert_contains(vp_pipeline_error(pipeline), "compressed data is damaged");
        }
        vp_pipeline_free(pipeline);
        flip_bits("a.tif", offset, 0x01);
    }
}
END_TEST

/* ---- Hand-made files ---- */

static unsigned char *put_little(unsigned char *at, uint32_t value, int bytes)
{
    for (int i = 0; i < bytes; i++) *at++ = (unsigned char)(value >> 8 * i);
    return at;
}

/* One page of one strip, which begins at offset 8. */
typedef struct handmade_tiff {
    uint32_t width, height, compression, strip_bytes;
    uint32_t last_tag, last_value, last_count; /* with a count over 1, the value is an offset */
    bool loops;
} handmade_tiff;

enum { HANDMADE_DIRECTORY = 108 };

static void make_by_hand(const char *path, const handmade_tiff *spec, const void *strip)
{
    const uint32_t tags[][2] = {{TIFFTAG_IMAGEWIDTH, spec->width},
                                {TIFFTAG_IMAGELENGTH, spec->height},
                                {TIFFTAG_BITSPERSAMPLE, 8},
                                {TIFFTAG_COMPRESSION, spec->compression},
                                {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                                {TIFFTAG_STRIPOFFSETS, 8},
                                {TIFFTAG_STRIPBYTECOUNTS, spec->strip_bytes},
                                {spec->last_tag ? spec->last_tag : 65000, spec->last_value}};
    unsigned char file[256] = {'I', 'I', 42, 0, HANDMADE_DIRECTORY};
    if (strip) memcpy(file + 8, strip, spec->strip_bytes);
    unsigned char *at = put_little(file + HANDMADE_DIRECTORY, ROWS(tags), 2);
    for (int i = 0; i < ROWS(tags); i++) {
        at = put_little(put_little(at, tags[i][0], 2), TIFF_LONG, 2);
        at = put_little(at, i + 1 == ROWS(tags) && spec->last_count ? spec->last_count : 1, 4);
        at = put_little(at, tags[i][1], 4);
    }
    at = put_little(at, spec->loops ? HANDMADE_DIRECTORY : 0, 4);
    save_file(path, file, (size_t)(at - file));
}

static const struct {
    handmade_tiff spec;
    vp_status status;
    const char *cause;
} bad_headers[] = {
    {{60000, 60000, COMPRESSION_NONE, 100}, VP_ERR_FORMAT, "truncated"},
    {{60000, 60000, COMPRESSION_ADOBE_DEFLATE, 100}, VP_ERR_FORMAT, "too few"},
    {{60000, 60000, COMPRESSION_LZW, 100}, VP_ERR_FORMAT, "too few"},
    {{60000, 60000, COMPRESSION_LZW, 4000000000U}, VP_ERR_FORMAT, "truncated"},
    {{UINT32_MAX, UINT32_MAX, COMPRESSION_NONE, 100}, VP_ERR_FORMAT, "damaged"},
    {{0, 10, COMPRESSION_NONE, 100}, VP_ERR_FORMAT, "damaged"},
    {{10, 10, COMPRESSION_NONE, 100, .loops = true}, VP_ERR_FORMAT, "page 2"},
    {{10, 10, 12345, 100}, VP_ERR_UNSUPPORTED, "scheme 12345"},
    {{10, 5, COMPRESSION_NONE, 100, TIFFTAG_IMAGEDEPTH, 2}, VP_ERR_UNSUPPORTED, "volume"},
    {{10, 10, COMPRESSION_NONE, 100, 33629, 8, 3}, VP_ERR_UNSUPPORTED, "STK"},
    {{10, 10, COMPRESSION_NONE, 100, 33629, 8, 1}, VP_OK, ""}, /* a stack of one plane */
    {{10, 10, COMPRESSION_NONE, 100, 34412}, VP_ERR_UNSUPPORTED, "LSM"},
};

static void assert_bad_header(const char *path, vp_status status, const char *cause)
{
    vp_pipeline *pipeline = new_pipeline();
    ck_assert_int_eq(vp_update_info(vp_read(pipeline, path), NULL), status);
    assert_contains(vp_pipeline_error(pipeline), cause);
    vp_pipeline_free(pipeline);
}

START_TEST(refuses_a_bad_tiff_header_at_once)
{
    make_by_hand("a.tif", &bad_headers[_i].spec, NULL);
    assert_bad_header("a.tif", bad_headers[_i].status, bad_headers[_i].cause);
}
END_TEST

START_TEST(refuses_a_huge_png_at_once)
{
    enum { NAME = 12, WIDTH = 16, HEIGHT = 20, CHECKSUM = 29 }; /* offsets in the IHDR chunk */
    size_t bytes = 0;
    make_png("a.png", &(png_spec){PNG_COLOR_TYPE_RGBA, 16});
    unsigned char *file = load_file("a.png", &bytes);
    png_save_uint_32(file + WIDTH, 100000000);
    png_save_uint_32(file + HEIGHT, 100000000);
    png_save_uint_32(file + CHECKSUM, crc32(0, file + NAME, CHECKSUM - NAME));
    save_file("a.png", file, bytes);
    assert_bad_header("a.png", VP_ERR_FORMAT, "cannot hold 100000000x100000000");
    free(file);
}
END_TEST

START_TEST(takes_no_memory_for_a_chunk_that_is_not_there)
{
    enum { MOST_KIB = 1 << 20 };
    size_t bytes = 0;
    make_png("a.png", &(png_spec){.bits = 8, .scale = {"2", "3"}});
    unsigned char *file = load_file("a.png", &bytes);
    png_save_uint_32((unsigned char *)memmem(file, bytes, "sCAL", 4) - 4, PNG_UINT_31_MAX - 1);
    save_file("a.png", file, bytes);
    assert_bad_header("a.png", VP_ERR_FORMAT, "truncated");
    struct rusage usage;
    ck_assert(getrusage(RUSAGE_SELF, &usage) == 0);
    ck_assert_int_lt(usage.ru_maxrss, MOST_KIB);
    free(file);
}
END_TEST

/* Some programs fill the last strip up with rows that the page does not have. */
START_TEST(accepts_a_long_strip_but_not_a_short_one)
{
    unsigned char rows[4 * 6], strip[100];
    for (int i = 0; i < ROWS(rows); i++) rows[i] = pattern(i % 4, i / 4, 0, 0, 8);
    uLongf bytes = sizeof strip;
    ck_assert_int_eq(compress(strip, &bytes, rows, sizeof rows), Z_OK);

    make_by_hand("long.tif", &(handmade_tiff){4, 5, COMPRESSION_DEFLATE, bytes}, strip);
    vp_info info = vp_info_make(VP_U8, 4, 5, 1);
    vp_image *image = read_image("long.tif", NULL);
    assert_patterned(image, &info);
    vp_image_release(image);

    make_by_hand("short.tif", &(handmade_tiff){4, 7, COMPRESSION_DEFLATE, bytes}, strip);
    assert_unreadable("short.tif", VP_ERR_FORMAT, "ends early");
}
END_TEST

/* libtiff only warns of this, and fills in the rest. */
START_TEST(refuses_a_jpeg_strip_that_stops_early)
{
    make_tiff("a.tif", &(tiff_spec){.compression = COMPRESSION_JPEG, .strip_rows = 32});
    vp_image_release(read_image("a.tif", NULL));
    TIFF *tiff = TIFFOpen("a.tif", "r");
    size_t middle = TIFFGetStrileOffset(tiff, 0) + TIFFGetStrileByteCount(tiff, 0) / 2, bytes = 0;
    TIFFClose(tiff);
    unsigned char *file = load_file("a.tif", &bytes);
    file[middle] = 0xff; /* the marker for the end of an image */
    file[middle + 1] = 0xd9;
    save_file("a.tif", file, bytes);
    assert_unreadable("a.tif", VP_ERR_FORMAT, "JPEG");
    free(file);
}
END_TEST

START_TEST(names_what_is_not_an_image)
{
    assert_unreadable("absent.tif", VP_ERR_IO, "No such file");
    save_file("text.tif", "only some words", 15);
    assert_unreadable("text.tif", VP_ERR_FORMAT, "known format");
    ck_assert(mkdir("album.tif", 0700) == 0 && mkfifo("pipe.tif", 0600) == 0);
    assert_unreadable("album.tif", VP_ERR_IO, "folder");
    assert_unreadable("pipe.tif", VP_ERR_IO, "regular file");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, refuses_every_truncation, 0, ROWS(samples));
    tcase_add_loop_test(tests, survives_a_change_to_any_byte, 0, ROWS(samples));
    tcase_add_test(tests, checks_deflated_strips);
    tcase_add_loop_test(tests, refuses_a_bad_tiff_header_at_once, 0, ROWS(bad_headers));
    tcase_add_test(tests, refuses_a_huge_png_at_once);
    tcase_add_test(tests, takes_no_memory_for_a_chunk_that_is_not_there);
    tcase_add_test(tests, accepts_a_long_strip_but_not_a_short_one);
    tcase_add_test(tests, refuses_a_jpeg_strip_that_stops_early);
    tcase_add_test(tests, names_what_is_not_an_image);
}
