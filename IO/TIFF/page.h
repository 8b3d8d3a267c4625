/* One page of a TIFF file: how its pixels are stored, and how they become ours. */
#ifndef VP_IO_TIFF_PAGE_H
#define VP_IO_TIFF_PAGE_H

#include "IO/TIFF/handle.h"

typedef enum vp_tiff_storage {
    /* Plain rows in one run, which are read straight from the file. */
    VP_TIFF_CONTIGUOUS,
    /* Inflated by us: libtiff stops before the checksum, and would pass damaged data. */
    VP_TIFF_DEFLATED,
    /* YCbCr other than JPEG's, which libtiff's interface for display turns into RGB. */
    VP_TIFF_RENDERED,
    /* Anything else, which libtiff decodes. */
    VP_TIFF_ENCODED
} vp_tiff_storage;

/* A chunk is a strip or a tile. */
typedef struct vp_tiff_page {
    size_t input, number; /* its file among the inputs, and its place there, from 1 */
    uint64_t directory_offset;
    bool auxiliary; /* a thumbnail, pyramid level or mask; the members below are then not set */

    uint32_t width, height;
    uint16_t samples, bits, photometric; /* a complex sample counts as two */
    vp_type type;                        /* the narrowest that holds a stored sample */
    vp_type colour_type;                 /* the same for the palette's entries */
    int colour_shift;                    /* the bits by which to shift them down for VP_U8 */

    vp_tiff_storage storage;
    bool tiled, planar, swapped;
    uint16_t predictor;                 /* for VP_TIFF_DEFLATED */
    uint32_t chunk_width, chunk_height; /* a strip's height is at most the page's */
    size_t row_bytes;                   /* of a chunk; a whole chunk's bytes do not overflow */
    uint64_t pixels_offset;             /* for VP_TIFF_CONTIGUOUS */
} vp_tiff_page;

/* Describes the handle's current directory. It refuses what we cannot read, and chunks that the
 * file does not hold. */
vp_status vp_tiff_page_inspect(vp_tiff_handle *handle, vp_tiff_page *page);

/* Has the codec of the current directory give RGB for YCbCr, and floats for logarithms. */
bool vp_tiff_prepare_codec(TIFF *tiff);

/* A planar page stores each sample in chunks of its own. */
static inline int vp_tiff_page_layers(const vp_tiff_page *page)
{
    return page->planar ? page->samples : 1;
}

static inline int vp_tiff_chunk_samples(const vp_tiff_page *page)
{
    return page->planar ? 1 : page->samples;
}

/* Undoes the byte order and the predictor of rows that libtiff has not decoded. */
vp_status vp_tiff_restore_rows(const vp_tiff_page *page, unsigned char *rows, int64_t count);

/* How a chunk's samples become some of the components of an image's pixels. */
typedef struct vp_tiff_conversion {
    const vp_tiff_page *page;
    size_t sample_bytes, pixel_bytes; /* of the image */
    bool invert;                      /* the first sample of each pixel, for min-is-white */
    uint16_t *palette[3];             /* NULL to keep the samples */
} vp_tiff_conversion;

/* Whether the conversion is no more than a copy. */
bool vp_tiff_is_copy(const vp_tiff_conversion *conversion);
/* Converts `count` pixels of a chunk's row, from pixel `first` on. */
void vp_tiff_convert_row(const vp_tiff_conversion *conversion, const unsigned char *row,
                         size_t first, size_t count, unsigned char *out);

#endif
