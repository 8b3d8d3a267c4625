/* Reading PNG files. Samples keep their stored values; only palettes are expanded. */
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/text.h"
#include "IO/PNG/codec.h"
#include "IO/cursors.h"
#include "IO/inflate.h"
#include "IO/workers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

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

/* A position counts rows through all passes: libpng takes every row in each. */
typedef struct png_decoders {
    vp_cursors cursors;
    vp_png_session sessions[VP_CURSOR_COUNT];
    unsigned char row[]; /* for regions narrower than the image */
} png_decoders;

typedef struct png_reader {
    vp_info info;
    int passes;
    bool verified;          /* every chunk's checksum has been seen */
    png_decoders *decoders; /* NULL until pixels are read */
} png_reader;

static void take_metadata(const vp_png_session *session, vp_metadata *metadata)
{
    int kind = 0;
    png_uint_32 x = 0, y = 0;
    png_get_pHYs(session->png, session->chunks, &x, &y, &kind);
    double inch = vp_unit_factor(VP_UNIT_INCH, VP_UNIT_M);
    if (kind == PNG_RESOLUTION_METER)
        vp_note_density(metadata, (const double[]){x * inch, y * inch}, VP_UNIT_INCH);
    png_textp texts = NULL;
    int count = png_get_text(session->png, session->chunks, &texts, NULL);
    for (int i = 0; i < count; i++)
        if (strcmp(texts[i].key, VP_PNG_UNIT_KEYWORD) != 0 &&
            strcmp(texts[i].key, VP_PNG_GEOMETRY_KEYWORD) != 0)
            vp_metadata_add(metadata, texts[i].key, "%s", texts[i].text);
}

vp_status vp_png_inspect(vp_inspection *found, const vp_file *file, void **reader)
{
    png_reader *self = *reader = calloc(1, sizeof *self);
    if (!self) return vp_fail_memory();
    vp_png_session session;
    vp_status status = vp_png_open(&session, file, false);
    if (status == VP_OK) status = read_header(&session, &found->info, &self->passes);
    if (status == VP_OK) take_metadata(&session, found->metadata);
    vp_png_close(&session);
    self->info = found->info;
    return status;
}

static void close_decoder(png_decoders *decoders, int slot)
{
    if (decoders->cursors.used[slot]) vp_png_close(&decoders->sessions[slot]);
    decoders->cursors.used[slot] = 0;
}

void vp_png_rest(void *reader)
{
    png_reader *self = reader;
    for (int slot = 0; self->decoders && slot < VP_CURSOR_COUNT; slot++)
        close_decoder(self->decoders, slot);
    free(self->decoders);
    self->decoders = NULL;
}

void vp_png_free_reader(void *reader)
{
    vp_png_rest(reader);
    free(reader);
}

/* A checksum comes after the data that it vouches for, so a region that ends sooner needs this. */
static vp_status verify_chunks(const vp_file *file, vp_job *job)
{
    enum { SIGNATURE_BYTES = 8, PIECE_BYTES = 1 << 14 };
    unsigned char head[8] = {0}, piece[PIECE_BYTES];
    for (uint64_t at = SIGNATURE_BYTES; memcmp(head + 4, "IEND", 4) != 0; at += 4) {
        vp_status status = vp_file_read(file, at, head, sizeof head);
        if (status != VP_OK) return status;
        at += sizeof head;
        uLong sum = crc32(0, head + 4, 4);
        for (uint64_t end = at + png_get_uint_32(head); at < end && status == VP_OK;) {
            size_t bytes = (size_t)vp_least(PIECE_BYTES, (int64_t)(end - at));
            status = vp_file_read(file, at, piece, bytes);
            if (status == VP_OK) sum = crc32(sum, piece, (uInt)bytes);
            if (status == VP_OK) status = vp_io_progress(job, 0);
            at += bytes;
        }
        if (status == VP_OK) status = vp_file_read(file, at, piece, 4);
        if (status != VP_OK) return status;
        if (png_get_uint_32(piece) != sum)
            return vp_fail(VP_ERR_FORMAT, "the file is damaged: a chunk has a CRC error");
    }
    return VP_OK;
}

static vp_status start_decoder(png_reader *self, const vp_file *file, int slot)
{
    vp_png_session *session = &self->decoders->sessions[slot];
    close_decoder(self->decoders, slot);
    vp_cursors_move(&self->decoders->cursors, slot, 0);
    vp_info found = self->info;
    int passes = 0;
    vp_status status = vp_png_open(session, file, false);
    if (status == VP_OK) status = read_header(session, &found, &passes);
    /* libpng fills rows of the length that it has just read, whatever we made room for. */
    if (status == VP_OK && (found.size[0] != self->info.size[0] || found.type != self->info.type ||
                            found.components != self->info.components))
        return vp_fail_changed();
    return status;
}

/* A pass of an interlaced file sets only some of a row's pixels. */
static void decode_row(png_reader *self, png_structp png, const vp_view *pixels, int64_t y)
{
    const vp_region *region = &pixels->region;
    unsigned char *out = vp_view_at(pixels, region->index[0], y, 0, 0);
    if (region->size[0] == self->info.size[0]) {
        png_read_row(png, out, NULL);
        return;
    }
    size_t pixel_bytes = vp_info_pixel_bytes(&self->info);
    unsigned char *part = self->decoders->row + (size_t)region->index[0] * pixel_bytes;
    if (self->passes > 1) memcpy(part, out, (size_t)region->size[0] * pixel_bytes);
    png_read_row(png, self->decoders->row, NULL);
    memcpy(out, part, (size_t)region->size[0] * pixel_bytes);
}

static vp_status decode_rows(png_reader *self, int slot, int pass, vp_job *job,
                             const vp_view *pixels)
{
    png_decoders *decoders = self->decoders;
    png_structp png = decoders->sessions[slot].png;
    int64_t height = self->info.size[1], rows = pixels->region.size[1];
    int64_t first = pass * height + pixels->region.index[1];
    int64_t per_report =
        vp_png_rows_per_report((size_t)self->info.size[0] * vp_info_pixel_bytes(&self->info));
    for (int64_t row = (int64_t)decoders->cursors.position[slot]; row < first + rows; row++) {
        if (row < first)
            png_read_row(png, NULL, NULL);
        else
            decode_row(self, png, pixels, row % height);
        if (row % per_report != 0) continue;
        double done = pass + (double)vp_most(0, row - first) / (double)rows;
        vp_status status = vp_io_progress(job, done / self->passes);
        if (status != VP_OK) return status;
    }
    vp_cursors_move(&decoders->cursors, slot, (uint64_t)(first + rows));
    if (first + rows < self->passes * height) return VP_OK;
    png_read_end(png, NULL);
    self->verified = true;
    close_decoder(decoders, slot);
    return VP_OK;
}

static vp_status decode_guarded(png_reader *self, int slot, int pass, vp_job *job,
                                const vp_view *pixels)
{
    vp_png_session *session = &self->decoders->sessions[slot];
    if (setjmp(png_jmpbuf(session->png))) return session->status;
    return decode_rows(self, slot, pass, job, pixels);
}

static vp_status decode_pass(png_reader *self, const vp_file *file, int pass, vp_job *job,
                             const vp_view *pixels)
{
    const vp_cursors *cursors = &self->decoders->cursors;
    int slot = vp_cursors_nearest(cursors,
                                  (uint64_t)(pass * self->info.size[1] + pixels->region.index[1]));
    if (slot < 0) {
        slot = vp_cursors_spare(cursors);
        vp_status status = start_decoder(self, file, slot);
        if (status != VP_OK) return status;
    }
    self->decoders->sessions[slot].file = file;
    return decode_guarded(self, slot, pass, job, pixels);
}

vp_status vp_png_read(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels)
{
    png_reader *self = reader;
    size_t row_bytes = (size_t)self->info.size[0] * vp_info_pixel_bytes(&self->info);
    if (!self->decoders) self->decoders = calloc(1, sizeof(png_decoders) + row_bytes);
    if (!self->decoders) return vp_fail_memory();
    vp_status status = VP_OK;
    for (int pass = 0; pass < self->passes && status == VP_OK; pass++)
        status = decode_pass(self, file, pass, job, pixels);
    if (status == VP_OK && !self->verified) status = verify_chunks(file, job);
    self->verified = status == VP_OK;
    if (status != VP_OK) vp_png_rest(self);
    return status;
}
