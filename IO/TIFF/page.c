/* Describing one page of a TIFF file, and checking it against the file. */
#include "IO/TIFF/page.h"

#include "Core/checked.h"
#include "IO/inflate.h"

#include <inttypes.h>

enum { PHOTOMETRIC_LINEAR_RAW = 34892 };

static uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t absent)
{
    uint16_t value = 0;
    return TIFFGetField(tiff, tag, &value) ? value : absent;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t absent)
{
    uint32_t value = 0;
    return TIFFGetField(tiff, tag, &value) ? value : absent;
}

bool vp_tiff_prepare_codec(TIFF *tiff)
{
    uint16_t compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24)
        return TIFFSetField(tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
    return compression != COMPRESSION_JPEG ||
           short_tag(tiff, TIFFTAG_PHOTOMETRIC, 0) != PHOTOMETRIC_YCBCR ||
           TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
}

/* Makes two samples of each complex one, where libtiff treats the halves as that. */
static bool split_complex(TIFF *tiff, bool floats, vp_tiff_page *page)
{
    /* For a codec without a predictor, libtiff would take the tag for a private list. */
    const TIFFField *field = TIFFFindField(tiff, TIFFTAG_PREDICTOR, TIFF_ANY);
    bool predicted = field && !TIFFFieldPassCount(field) &&
                     short_tag(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE) != PREDICTOR_NONE;
    if (page->planar || predicted || page->samples > INT16_MAX ||
        (page->bits != 64 && page->bits != (floats ? 128 : 32)))
        return false;
    page->samples *= 2;
    page->bits /= 2;
    return true;
}

static vp_status choose_type(TIFF *tiff, vp_tiff_page *page)
{
    uint16_t format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (format == SAMPLEFORMAT_COMPLEXINT && split_complex(tiff, false, page))
        format = SAMPLEFORMAT_INT;
    if (format == SAMPLEFORMAT_COMPLEXIEEEFP && split_complex(tiff, true, page))
        format = SAMPLEFORMAT_IEEEFP;
    uint16_t bits = page->bits;
    int width = (bits > 8) + (bits > 16) + (bits > 32);
    bool integral = (bits >= 1 && bits <= 32) || bits == 64;
    if (integral && (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID))
        page->type = (const vp_type[]){VP_U8, VP_U16, VP_U32, VP_U64}[width];
    else if (integral && format == SAMPLEFORMAT_INT)
        page->type = (const vp_type[]){VP_I8, VP_I16, VP_I32, VP_I64}[width];
    else if (format == SAMPLEFORMAT_IEEEFP &&
             (bits == 16 || bits == 24 || bits == 32 || bits == 64))
        page->type = (const vp_type[]){VP_F16, VP_F32, VP_F64}[width - 1];
    else
        return vp_fail(VP_ERR_UNSUPPORTED, "%s samples of %d bits are not supported%s",
                       format == SAMPLEFORMAT_IEEEFP ? "floating-point"
                       : format > SAMPLEFORMAT_VOID  ? "complex"
                                                     : "integer",
                       bits, format > SAMPLEFORMAT_VOID ? " in this layout" : "");
    return VP_OK;
}

/* A palette has 16 bits. Most hold 8-bit colours, widened in one of two ways or not at all. */
static vp_status inspect_palette(TIFF *tiff, vp_tiff_page *page)
{
    uint16_t *palette[3];
    if (page->samples != 1 || (page->type != VP_U8 && page->type != VP_U16) ||
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return vp_fail(VP_ERR_UNSUPPORTED, "a palette needs one unsigned sample of up to 16 bits");
    bool small = true, widened = true;
    for (int colour = 0; colour < 3; colour++) {
        for (size_t i = 0; i < (size_t)1 << page->bits; i++) {
            uint16_t entry = palette[colour][i];
            small &= entry < 256;
            widened &= entry % 256 == 0 || entry % 257 == 0;
        }
    }
    page->colour_type = small || widened ? VP_U8 : VP_U16;
    page->colour_shift = small ? 0 : 8;
    return VP_OK;
}

static vp_status inspect_colour(TIFF *tiff, uint16_t compression, vp_tiff_page *page)
{
    switch (page->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_SEPARATED:
    case PHOTOMETRIC_CFA:
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
    case PHOTOMETRIC_LINEAR_RAW: return VP_OK;
    case PHOTOMETRIC_PALETTE: return inspect_palette(tiff, page);
    case PHOTOMETRIC_YCBCR:
        if (compression != COMPRESSION_JPEG) page->storage = VP_TIFF_RENDERED;
        if (!page->planar && page->samples == 3 &&
            (compression == COMPRESSION_JPEG || (page->bits == 8 && page->type == VP_U8)))
            return VP_OK;
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "YCbCr is supported only as three interleaved samples of 8 bits");
    default:
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "the colour space (photometric interpretation %d) is not supported",
                       page->photometric);
    }
}

static vp_status inspect_chunk_shape(TIFF *tiff, vp_tiff_page *page)
{
    page->tiled = TIFFIsTiled(tiff);
    page->chunk_width = page->tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH, 0) : page->width;
    page->chunk_height =
        page->tiled
            ? long_tag(tiff, TIFFTAG_TILELENGTH, 0)
            : (uint32_t)vp_least(long_tag(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), page->height);
    /* At most 2^32 pixels of 2^16 samples of 2^6 bits. */
    uint64_t row_bits = (uint64_t)page->chunk_width * vp_tiff_chunk_samples(page) * page->bits;
    page->row_bytes = (row_bits + 7) / 8;
    size_t bytes = 0;
    if (!page->width || !page->height || !page->chunk_width || !page->chunk_height ||
        !vp_size_mul(page->row_bytes, page->chunk_height, &bytes) || !bytes ||
        bytes > PTRDIFF_MAX) {
        vp_fail(VP_ERR_FORMAT, "the file is damaged: the page's size is impossible");
        return VP_ERR_FORMAT;
    }
    return VP_OK;
}

/* A bound on the bytes of pixels that one stored byte can stand for. */
static uint64_t most_ratio(uint16_t compression)
{
    switch (compression) {
    case COMPRESSION_NONE: return 1;
    case COMPRESSION_PACKBITS: return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return VP_DEFLATE_MOST_RATIO;
    case COMPRESSION_LZW: return 4096;
    case COMPRESSION_JPEG:
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD: return 1 << 16;
    default: return 1 << 20;
    }
}

/* `in_one_run` is set if each chunk starts where the plain rows of the one before it would end. */
static vp_status check_chunks(vp_tiff_handle *handle, uint16_t compression, vp_tiff_page *page,
                              bool *in_one_run)
{
    TIFF *tiff = handle->tiff;
    uint32_t count = page->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    int64_t down = vp_divide_up(page->height, page->chunk_height);
    int64_t across = vp_divide_up(page->width, page->chunk_width);
    if ((double)down * (double)across * vp_tiff_page_layers(page) != count)
        return vp_fail(VP_ERR_FORMAT, "the file is damaged: strips or tiles are missing");

    uint64_t next = page->pixels_offset = TIFFGetStrileOffset(tiff, 0);
    *in_one_run = !page->tiled;
    for (uint32_t chunk = 0; chunk < count; chunk++) {
        uint64_t offset = TIFFGetStrileOffset(tiff, chunk);
        uint64_t stored = TIFFGetStrileByteCount(tiff, chunk);
        int64_t rows = page->chunk_height;
        if (!page->tiled) rows = vp_least(rows, page->height - chunk % down * rows);
        uint64_t plain = page->row_bytes * (uint64_t)rows;
        /* Subsampling leaves at least the luminance. */
        if (page->storage == VP_TIFF_RENDERED) plain /= 3;

        vp_status status = vp_file_check_range(&handle->file, offset,
                                               compression == COMPRESSION_NONE ? plain : stored);
        if (status != VP_OK) return status;
        if (offset == 0 || (plain - 1) / most_ratio(compression) >= stored)
            return vp_fail(VP_ERR_FORMAT,
                           "the file is truncated or damaged: %s %" PRIu32 " has %" PRIu64
                           " bytes, too few for %" PRIu64 " bytes of pixels",
                           page->tiled ? "tile" : "strip", chunk + 1, offset ? stored : 0, plain);
        *in_one_run &= offset == next;
        next = offset + plain;
    }
    return VP_OK;
}

static void choose_storage(TIFF *tiff, uint16_t compression, bool in_one_run, vp_tiff_page *page)
{
    page->predictor = PREDICTOR_NONE;
    if (page->storage == VP_TIFF_RENDERED) return;
    page->swapped = TIFFIsByteSwapped(tiff);
    if (short_tag(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB) return;
    if (compression == COMPRESSION_NONE && in_one_run) page->storage = VP_TIFF_CONTIGUOUS;
    if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return;

    uint16_t predictor = short_tag(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    bool whole_samples = page->bits == 8 * vp_type_size(page->type);
    if (predictor == PREDICTOR_NONE || (predictor == PREDICTOR_HORIZONTAL && whole_samples) ||
        (predictor == PREDICTOR_FLOATINGPOINT && page->type >= VP_F16)) {
        page->storage = VP_TIFF_DEFLATED;
        page->predictor = predictor;
    }
}

static vp_status inspect_directory(vp_tiff_handle *handle, vp_tiff_page *page)
{
    TIFF *tiff = handle->tiff;
    *page =
        (vp_tiff_page){.directory_offset = TIFFCurrentDirOffset(tiff), .storage = VP_TIFF_ENCODED};
    page->auxiliary =
        long_tag(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
    if (page->auxiliary) return VP_OK;

    uint16_t compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!TIFFIsCODECConfigured(compression) || !vp_tiff_prepare_codec(tiff))
        return vp_fail(VP_ERR_UNSUPPORTED, "this libtiff cannot decode compression scheme %d",
                       compression);
    page->width = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0);
    page->height = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0);
    page->samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    page->bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    page->photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    page->planar =
        page->samples > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (long_tag(tiff, TIFFTAG_IMAGEDEPTH, 1) != 1)
        return vp_fail(VP_ERR_UNSUPPORTED, "a volume in a single page is not supported");

    bool in_one_run = false;
    vp_status status = choose_type(tiff, page);
    if (status == VP_OK) status = inspect_colour(tiff, compression, page);
    if (status == VP_OK) status = inspect_chunk_shape(tiff, page);
    if (status == VP_OK) status = check_chunks(handle, compression, page, &in_one_run);
    if (status == VP_OK) choose_storage(tiff, compression, in_one_run, page);
    return status;
}

vp_status vp_tiff_page_inspect(vp_tiff_handle *handle, vp_tiff_page *page)
{
    vp_tiff_enter(handle, false);
    vp_status status = inspect_directory(handle, page);
    vp_status access = vp_tiff_leave(handle, true);
    return access != VP_OK ? access : status;
}
