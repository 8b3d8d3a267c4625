/* Reading PNG files. Samples keep their stored values; only palettes are expanded. */
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/text.h"
#include "IO/PNG/codec.h"
#include "IO/inflate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static vp_unit unit_from_text(const vp_png_session *session)
{
    const char *name = vp_png_find_text(session, VP_PNG_UNIT_KEYWORD);
    vp_unit unit = VP_UNIT_NONE;
    if (name) vp_unit_from_name(name, &unit);
    return unit;
}

static bool spacing_from_scale(const vp_png_session *session, vp_info *info)
{
    int kind = 0;
    png_charp width = NULL, height = NULL;
    if (!png_get_sCAL_s(session->png, session->chunks, &kind, &width, &height)) return false;
    double x = vp_text_to_number(width, NULL), y = vp_text_to_number(height, NULL);
    if (kind != PNG_SCALE_METER || !isnormal(x) || !isnormal(y)) return false;
    info->spacing[0] = x;
    info->spacing[1] = y;
    info->unit = unit_from_text(session);
    return true;
}

static void spacing_from_density(const vp_png_session *session, vp_info *info)
{
    int kind = 0;
    png_uint_32 x = 0, y = 0; /* pixels a metre */
    png_get_pHYs(session->png, session->chunks, &x, &y, &kind);
    if (kind != PNG_RESOLUTION_METER || x == 0 || y == 0) return;
    double inch = vp_unit_factor(VP_UNIT_INCH, VP_UNIT_M);
    if (vp_is_display_density(x * inch) && vp_is_display_density(y * inch)) return;
    info->spacing[0] = 1000.0 / x;
    info->spacing[1] = 1000.0 / y;
    info->unit = VP_UNIT_MM;
}

/* Reads up to the pixels and describes them. `passes` is more than 1 for an interlaced file. */
static vp_status read_header(vp_png_session *session, vp_info *info, int *passes)
{
    if (setjmp(png_jmpbuf(session->png))) return session->status;
    png_structp png = session->png;
    png_infop chunks = session->chunks;
    /* Dropping a damaged chunk, as is the default, could drop the spacing. */
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png, chunks);

    info->size[0] = png_get_image_width(png, chunks);
    info->size[1] = png_get_image_height(png, chunks);
    double stored_bytes = (double)png_get_rowbytes(png, chunks) * (double)info->size[1];
    if (stored_bytes > (double)session->file->bytes * VP_DEFLATE_MOST_RATIO)
        return vp_fail(VP_ERR_FORMAT,
                       "the file is truncated or damaged: %" PRIu64 " bytes cannot hold %s pixels",
                       session->file->bytes, vp_size_text(info->size).text);

    if (png_get_color_type(png, chunks) == PNG_COLOR_TYPE_PALETTE)
        png_set_palette_to_rgb(png); /* with alpha, if the palette has it */
    else
        png_set_packing(png);
    if (vp_host_is_little_endian()) png_set_swap(png);
    *passes = png_set_interlace_handling(png);
    png_read_update_info(png, chunks);
    info->type = png_get_bit_depth(png, chunks) == 16 ? VP_U16 : VP_U8;
    info->components = png_get_channels(png, chunks);

    /* A scale without a unit is often just the 1 that ITK always writes, so a density beats it. */
    if (!spacing_from_scale(session, info) || info->unit == VP_UNIT_NONE)
        spacing_from_density(session, info);
    vp_png_get_geometry(session, info);
    return VP_OK;
}

/* The reader is a copy of the description. */
vp_status vp_png_inspect(const vp_filter *filter, const vp_file *file, vp_info *info, void **reader)
{
    (void)filter;
    vp_png_session session;
    int passes = 0;
    vp_status status = vp_png_open(&session, file, false);
    if (status == VP_OK) status = read_header(&session, info, &passes);
    vp_png_close(&session);
    if (status != VP_OK) return status;
    *reader = malloc(sizeof *info);
    if (!*reader) return vp_fail_memory();
    memcpy(*reader, info, sizeof *info);
    return VP_OK;
}

/* Keeps the rows that lie in `band`, which has the image's width. The others are decoded too,
 * because the checksums come after the data that they vouch for. */
static vp_status decode_rows(vp_png_session *session, int64_t height, int passes, vp_job *job,
                             const vp_view *band)
{
    int64_t first = band->region.index[1], end = first + band->region.size[1];
    int64_t per_report = vp_png_rows_per_report(png_get_rowbytes(session->png, session->chunks));
    for (int64_t row = 0; row < passes * height; row++) {
        int64_t y = row % height;
        png_read_row(session->png, y >= first && y < end ? vp_view_at(band, 0, y, 0, 0) : NULL,
                     NULL);
        if (row % per_report != 0) continue;
        vp_status status = vp_job_progress(job, (double)row / (double)(passes * height));
        if (status != VP_OK) return status;
    }
    png_read_end(session->png, NULL);
    return VP_OK;
}

static vp_status decode(vp_png_session *session, const vp_info *expected, vp_job *job,
                        const vp_view *band)
{
    vp_info found = *expected;
    int passes = 0;
    vp_status status = read_header(session, &found, &passes);
    if (status != VP_OK) return status;
    /* libpng fills rows of the length that it has just read, whatever we made room for. */
    if (found.size[0] != expected->size[0] || found.size[1] != expected->size[1] ||
        found.type != expected->type || found.components != expected->components)
        return vp_fail(VP_ERR_IO, "the file changed during the update");
    if (setjmp(png_jmpbuf(session->png))) return session->status;
    return decode_rows(session, found.size[1], passes, job, band);
}

vp_status vp_png_read(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels)
{
    const vp_info *info = reader;
    vp_view band = *pixels;
    void *wider = NULL;
    if (pixels->region.size[0] != info->size[0]) {
        vp_region rows = pixels->region;
        rows.index[0] = 0;
        rows.size[0] = info->size[0];
        wider = malloc((size_t)vp_region_pixels(&rows) * vp_info_pixel_bytes(info));
        if (!wider) return vp_fail_memory();
        band = vp_view_packed(wider, &rows, info->type, info->components);
    }
    vp_png_session session;
    vp_status status = vp_png_open(&session, file, false);
    if (status == VP_OK) status = decode(&session, info, job, &band);
    vp_png_close(&session);
    if (status == VP_OK && wider) vp_view_copy(pixels, &band, &pixels->region);
    free(wider);
    return status;
}
