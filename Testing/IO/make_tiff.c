/* Makes TIFF files for the tests, with libtiff's own encoders. */
#include "Testing/IO/files.h"

#include <stdlib.h>
#include <tiffio.h>

static int or_else(int value, int otherwise)
{
    return value ? value : otherwise;
}

tiff_spec complete_tiff_spec(tiff_spec spec)
{
    spec.mode = spec.mode ? spec.mode : "w";
    spec.width = or_else(spec.width, 37);
    spec.height = or_else(spec.height, 29);
    spec.pages = or_else(spec.pages, 1);
    spec.samples = or_else(spec.samples, 1);
    spec.bits = or_else(spec.bits, 8);
    spec.sample_format = or_else(spec.sample_format, SAMPLEFORMAT_UINT);
    spec.compression = or_else(spec.compression, COMPRESSION_NONE);
    spec.strip_rows = or_else(spec.strip_rows, spec.implied_pages ? spec.height : 8);
    if (!spec.photometric && !spec.min_is_white)
        spec.photometric = spec.palette_scale ? PHOTOMETRIC_PALETTE : PHOTOMETRIC_MINISBLACK;
    return spec;
}

static void set_palette(TIFF *tiff, const tiff_spec *spec)
{
    uint16_t palette[3][256];
    for (int colour = 0; colour < 3; colour++)
        for (int i = 0; i < 256; i++)
            palette[colour][i] = (uint16_t)(palette_colour(i, colour) * spec->palette_scale);
    TIFFSetField(tiff, TIFFTAG_COLORMAP, palette[0], palette[1], palette[2]);
}

static void set_tags(TIFF *tiff, const tiff_spec *spec)
{
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, spec->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, spec->height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, spec->samples);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, spec->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, spec->sample_format);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, spec->photometric);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                 spec->planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, spec->compression);
    if (spec->predictor) TIFFSetField(tiff, TIFFTAG_PREDICTOR, spec->predictor);
    if (spec->fill_order) TIFFSetField(tiff, TIFFTAG_FILLORDER, spec->fill_order);
    if (spec->orientation) TIFFSetField(tiff, TIFFTAG_ORIENTATION, spec->orientation);
    if (spec->photometric == PHOTOMETRIC_YCBCR) TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
    if (spec->palette_scale) set_palette(tiff, spec);
    if (spec->tile) {
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, spec->tile);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, spec->tile);
    } else {
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, spec->strip_rows);
    }
    if (spec->resolution[0] > 0) {
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, spec->resolution[0]);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, spec->resolution[1]);
    }
    if (spec->resolution_unit) TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, spec->resolution_unit);
}

static void write_chunk(TIFF *tiff, const tiff_spec *spec, int page, int number)
{
    int width = or_else(spec->tile, spec->width), height = or_else(spec->tile, spec->strip_rows);
    int across = (spec->width + width - 1) / width, down = (spec->height + height - 1) / height;
    int left = number % across * width, top = number / across % down * height;
    int layer = number / across / down, samples = spec->planar ? 1 : spec->samples;
    if (!spec->tile && top + height > spec->height) height = spec->height - top;

    size_t row_bytes = ((size_t)width * samples * spec->bits + 7) / 8, bytes = spec->bits / 8;
    int rows = height * (1 + spec->implied_pages);
    unsigned char *chunk = calloc(rows, row_bytes);
    ck_assert_ptr_nonnull(chunk);
    for (int y = 0; y < rows; y++) {
        for (int i = 0; i < width * samples; i++) {
            uint64_t value = pattern(left + i / samples, top + y % height, page + y / height,
                                     layer + i % samples, spec->bits);
            if (spec->bits % 8 == 0)
                store_bits(chunk + y * row_bytes + i * bytes, bytes, value);
            else
                pack_bits(chunk + y * row_bytes, i, spec->bits, value);
        }
    }
    ck_assert((spec->tile ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
                  tiff, number, chunk, (tmsize_t)(rows * row_bytes)) > 0);
    free(chunk);
}

void make_tiff(const char *path, const tiff_spec *spec)
{
    tiff_spec whole = complete_tiff_spec(*spec);
    TIFF *tiff = TIFFOpen(path, whole.mode);
    ck_assert_ptr_nonnull(tiff);
    for (int page = 0; page < whole.pages; page++) {
        tiff_spec own = whole;
        if (page + 1 == whole.odd_page) {
            own.width /= 2;
            TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, whole.odd_page_type);
        }
        set_tags(tiff, &own);
        if (page == 0 && own.description)
            TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, own.description);
        int chunks = (int)(own.tile ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff));
        for (int i = 0; i < chunks; i++)
            write_chunk(tiff, &own, page, own.backwards ? chunks - 1 - i : i);
        ck_assert(TIFFWriteDirectory(tiff));
    }
    TIFFClose(tiff);
}
