/* Makes PNG files for the tests, with libpng. An error there aborts the test. */
#include "Testing/IO/files.h"

#include <png.h>
#include <stdio.h>

static void set_palette(png_structp png, png_infop chunks, const png_spec *spec)
{
    png_color colours[256];
    png_byte alphas[256];
    for (int i = 0; i < 256; i++) {
        colours[i] = (png_color){palette_colour(i, 0), palette_colour(i, 1), palette_colour(i, 2)};
        alphas[i] = palette_colour(i, 3);
    }
    png_set_PLTE(png, chunks, colours, 1 << spec->bits);
    if (spec->transparent) png_set_tRNS(png, chunks, alphas, 1 << spec->bits, NULL);
}

void make_png(const char *path, const png_spec *spec)
{
    FILE *file = fopen(path, "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop chunks = png_create_info_struct(png);
    ck_assert(file && chunks);
    png_init_io(png, file);
    int height = spec->height ? spec->height : PNG_TEST_HEIGHT;
    png_set_IHDR(png, chunks, PNG_TEST_WIDTH, height, spec->bits, spec->colour_type,
                 spec->interlaced, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    /* A reader that corrected for gamma would change the values. */
    png_set_gAMA(png, chunks, 2.5);
    if (spec->colour_type == PNG_COLOR_TYPE_PALETTE) set_palette(png, chunks, spec);
    if (spec->scale[0])
        png_set_sCAL_s(png, chunks, PNG_SCALE_METER, spec->scale[0], spec->scale[1]);
    if (spec->density[0])
        png_set_pHYs(png, chunks, spec->density[0], spec->density[1], PNG_RESOLUTION_METER);
    png_text text = {PNG_TEXT_COMPRESSION_NONE, "voxpipe geometry", (char *)spec->geometry};
    if (spec->geometry) png_set_text(png, chunks, &text, 1);
    png_write_info(png, chunks);

    int samples = png_get_channels(png, chunks);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--) {
        for (int y = 0; y < height; y++) {
            unsigned char row[PNG_TEST_WIDTH * 8] = {0};
            for (int i = 0; i < PNG_TEST_WIDTH * samples; i++)
                pack_bits(row, i, spec->bits, pattern(i / samples, y, 0, i % samples, spec->bits));
            png_write_row(png, row);
        }
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &chunks);
    ck_assert(fclose(file) == 0);
}
