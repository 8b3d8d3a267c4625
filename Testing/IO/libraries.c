/* Where libpng, libtiff and the inflaters have limits and defaults of their own. */
#include "Core/geometry.h"
#include "IO/source.h"
#include "Testing/IO/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <tiffio.h>
#include <zlib.h>

/* ---- libpng ---- */

static void add_number(uint32_t number)
{
    const unsigned char bytes[] = {number >> 24, number >> 16, number >> 8, number};
    append_file("a.png", bytes, sizeof bytes, PLAIN);
}

static void add_chunk(const char *kind, const void *data, size_t bytes)
{
    add_number((uint32_t)bytes);
    append_file("a.png", kind, 4, PLAIN);
    append_file("a.png", data, bytes, PLAIN);
    add_number((uint32_t)crc32(crc32(0, (const Bytef *)kind, 4), data, (uInt)bytes));
}

/* One grey pixel. */
static void begin_png(void)
{
    save_text("a.png", "\x89PNG\r\n\x1a\n");
    add_chunk("IHDR", "\0\0\0\1\0\0\0\1\10\0\0\0\0", 13);
}

/* The pixel is 42. Its checksum comes in a chunk of its own. */
static void end_png(int flaw)
{
    unsigned char packed[64];
    uLongf bytes = sizeof packed;
    ck_assert_int_eq(compress(packed, &bytes, (const Bytef[]){0, 42}, 2), Z_OK);
    packed[bytes - 1] ^= flaw;
    add_chunk("IDAT", packed, bytes - 4);
    add_chunk("IDAT", packed + bytes - 4, 4);
    add_chunk("IEND", "", 0);
}

static void assert_first_pixel(const char *path, double due)
{
    vp_image *image = read_image(path, NULL);
    double value = NAN;
    assert_ok(vp_image_get_pixel(image, 0, 0, 0, 0, 0, &value));
    ck_assert_double_eq(value, due);
    vp_image_release(image);
}

START_TEST(a_checksum_after_the_last_row_counts)
{
    begin_png();
    end_png(0);
    assert_first_pixel("a.png", 42);
    begin_png();
    end_png(1);
    assert_unreadable("a.png", VP_ERR_FORMAT, "damaged");
}
END_TEST

/* libpng's limit is 8 MB, which picture editors exceed with their histories. */
START_TEST(a_long_chunk_is_no_damage)
{
    enum { BYTES = 9000000 };
    char *text = malloc(BYTES);
    ck_assert_ptr_nonnull(text);
    memset(text, 'a', BYTES);
    text[7] = '\0';
    begin_png();
    add_chunk(_i ? "prVt" : "tEXt", text, BYTES);
    end_png(0);
    free(text);
    assert_first_pixel("a.png", 42);
}
END_TEST

static long peak_mib(void)
{
    struct rusage usage;
    ck_assert(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss / 1024;
}

/* libpng's limits allow a thousand chunks of 8 MB each. */
START_TEST(compressed_texts_take_little_memory)
{
    enum { BYTES = 4 << 20, CHUNKS = 100 };
    unsigned char *text = malloc(BYTES), chunk[8192] = "key";
    ck_assert_ptr_nonnull(text);
    memset(text, 'a', BYTES);
    uLongf bytes = sizeof chunk - 5;
    ck_assert_int_eq(compress(chunk + 5, &bytes, text, BYTES), Z_OK);
    free(text);
    begin_png();
    for (int i = 0; i < CHUNKS; i++) add_chunk("zTXt", chunk, bytes + 5);
    add_chunk("tEXt", "Title\0last", 10);
    end_png(0);
    const long before = peak_mib();
    assert_first_pixel("a.png", 42);
    ck_assert_int_lt(peak_mib() - before, 200);
    ck_assert_str_eq(metadata_of("a.png", "Title"), "last");
}
END_TEST

/* ---- libtiff ---- */

/* A directory is loaded again for its pixels, and may no longer be the one that was checked. */
START_TEST(a_palette_may_change_while_the_file_is_open)
{
    const tiff_spec before = {.bits = 8, .photometric = PHOTOMETRIC_PALETTE, .palette_scale = 257};
    make_tiff("a.tif", &before);
    vp_inputs inputs = {0};
    vp_metadata metadata = {0};
    vp_inspection found = {.inputs = &inputs, .metadata = &metadata};
    vp_source source = {0};
    assert_ok(vp_source_open(&source, &found, "a.tif"));
    assert_ok(vp_source_inspect(&source, &found));
    vp_file file;
    assert_ok(vp_inputs_open(&inputs, source.input, &file));

    size_t bytes = 0;
    unsigned char *content = load_file("a.tif", &bytes);
    unsigned char *palette = memmem(content, bytes, (uint16_t[]){TIFFTAG_COLORMAP, TIFF_SHORT}, 4);
    unsigned char *bits =
        memmem(content, bytes, (uint16_t[]){TIFFTAG_BITSPERSAMPLE, TIFF_SHORT}, 4);
    ck_assert(palette && bits);
    if (_i == 0) {
        store_bits(palette, 2, 65000); /* another tag */
    } else {
        store_bits(palette + 4, 4, 6); /* two colours */
        store_bits(bits + 8, 2, 1);
    }
    FILE *stream = fopen("a.tif", "r+b");
    ck_assert(stream && fwrite(content, bytes, 1, stream) == 1 && fclose(stream) == 0);

    const vp_region whole = vp_info_region(&found.info);
    unsigned char pixels[37 * 29 * 3];
    const vp_view view = vp_view_packed(pixels, &whole, VP_U8, 3);
    ck_assert_int_ne(source.format->read(source.reader, &file, NULL, &view), VP_OK);
    assert_contains(vp_last_error(), "changed");
    free(content);
    vp_file_close(&file);
    vp_source_free(&source);
    vp_metadata_free(&metadata);
    vp_inputs_free(&inputs);
}
END_TEST

/* ---- gzip ---- */

/* Its optional fields may be longer than any buffer. */
START_TEST(a_long_gzip_header_is_passed_over)
{
    static unsigned char field[100000], packed[3 * sizeof field];
    memset(field, 'a', sizeof field - 1);
    gz_header header = {.extra = _i & 1 ? field : NULL,
                        .extra_len = 65535,
                        .name = _i & 2 ? field : NULL,
                        .comment = _i & 4 ? field : NULL,
                        .hcrc = _i > 4};
    z_stream stream = {(Bytef *)"*", 1, .next_out = packed, .avail_out = sizeof packed};
    ck_assert_int_eq(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, 0), Z_OK);
    ck_assert_int_eq(deflateSetHeader(&stream, &header), Z_OK);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    save_text("a.nrrd", "NRRD0004\ntype: uint8\ndimension: 2\nsizes: 1 1\nencoding: gzip\n\n");
    append_file("a.nrrd", packed, stream.total_out, PLAIN);
    assert_first_pixel("a.nrrd", '*');
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_checksum_after_the_last_row_counts);
    tcase_add_loop_test(tests, a_long_chunk_is_no_damage, 0, 2);
    tcase_add_test(tests, compressed_texts_take_little_memory);
    tcase_add_loop_test(tests, a_palette_may_change_while_the_file_is_open, 0, 2);
    tcase_add_loop_test(tests, a_long_gzip_header_is_passed_over, 0, 8);
}
