/* Reading a region of a TIFF file, on all threads. Only the chunks that it touches are read. */
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/samples.h"
#include "IO/TIFF/header.h"
#include "IO/inflate.h"
#include "IO/workers.h"

#include <stdlib.h>

/* A thread takes several bands at once, or two would clear the same fresh huge page. */
enum { BAND_BYTES = 1 << 19, MOST_BANDS_AT_ONCE = 8, TURNS_PER_WORKER = 16 };

/* Some rows of one plane, which no chunk straddles. */
typedef struct band {
    const vp_tiff_page *page;
    int64_t channel, z, t;
    int64_t first_row, end_row;
} band;

typedef struct buffer {
    unsigned char *data;
    size_t bytes;
} buffer;

typedef struct worker {
    /* The file that the worker is in: the one that was named, or `other` of an OME-TIFF's. */
    const vp_file *file;
    vp_file other;
    size_t input;

    vp_tiff_handle handle;    /* opened when first needed */
    const vp_tiff_page *page; /* whose directory the handle has loaded */
    buffer stored;
    vp_tiff_decoded decoded;
} worker;

typedef struct reading {
    const vp_tiff_header *header;
    const vp_file *file;
    const vp_view *pixels;
    worker *workers;
    band *bands;
    size_t band_count, bands_at_once;
} reading;

/* A part of a page that is decoded at once: a strip, a tile, or rows of a contiguous page. */
typedef struct chunk {
    int layer;
    int64_t x, y, rows;
} chunk;

static vp_status reserve(buffer *space, size_t bytes)
{
    if (space->data && bytes <= space->bytes) return VP_OK;
    free(space->data);
    *space = (buffer){malloc(bytes), bytes};
    return space->data ? VP_OK : vp_fail_memory();
}

static vp_status leave_file(const reading *run, worker *self, vp_status status)
{
    vp_tiff_close(&self->handle);
    if (self->file == &self->other)
        status = vp_inputs_close(run->header->inputs, self->input, &self->other, status);
    self->file = NULL;
    self->page = NULL;
    return status;
}

static vp_status turn_to_file(const reading *run, worker *self, size_t input)
{
    if (self->file && self->input == input) return VP_OK;
    vp_status status = leave_file(run, self, VP_OK);
    if (status != VP_OK) return status;
    self->input = input;
    self->file = input == run->header->pages->input ? run->file : &self->other;
    return self->file == run->file ? VP_OK
                                   : vp_inputs_open(run->header->inputs, input, &self->other);
}

static vp_status turn_to_page(worker *self, const vp_tiff_page *page)
{
    if (self->page && self->page->directory_offset == page->directory_offset) return VP_OK;
    vp_tiff_handle *handle = &self->handle;
    self->page = NULL;
    vp_status status = handle->tiff ? VP_OK : vp_tiff_open(handle, self->file, VP_TIFF_READ_MODE);
    if (status != VP_OK) return status;

    vp_tiff_enter(handle, false);
    bool found = TIFFCurrentDirOffset(handle->tiff) == page->directory_offset ||
                 TIFFSetSubDirectory(handle->tiff, page->directory_offset);
    status = vp_tiff_leave(handle, found && vp_tiff_prepare_codec(handle->tiff));
    if (status == VP_OK) self->page = page;
    return status;
}

static vp_status inflate_chunk(worker *self, uint32_t number, unsigned char *out, size_t bytes)
{
    vp_tiff_handle *handle = &self->handle;
    uint64_t offset = TIFFGetStrileOffset(handle->tiff, number);
    size_t stored = TIFFGetStrileByteCount(handle->tiff, number);
    vp_status status = vp_file_check_range(&handle->file, offset, stored);
    if (status == VP_OK) status = reserve(&self->stored, stored);
    if (status == VP_OK) status = vp_file_read(&handle->file, offset, self->stored.data, stored);
    return status == VP_OK ? vp_inflate(self->stored.data, stored, out, bytes) : status;
}

static vp_status render_chunk(worker *self, const vp_tiff_page *page, const chunk *part,
                              unsigned char *out)
{
    uint32_t width = (uint32_t)vp_least(page->chunk_width, page->width - part->x);
    uint32_t rows = (uint32_t)vp_least(part->rows, page->height - part->y);
    vp_status status = reserve(&self->stored, (size_t)width * rows * sizeof(uint32_t));
    if (status != VP_OK) return status;
    uint32_t *colours = (uint32_t *)self->stored.data;
    TIFFRGBAImage image;
    char reason[1024];
    vp_tiff_enter(&self->handle, true);
    if (!TIFFRGBAImageBegin(&image, self->handle.tiff, 1, reason)) {
        self->handle.strict = false;
        status = vp_tiff_leave(&self->handle, true);
        if (status != VP_OK) return status;
        return vp_fail(VP_ERR_UNSUPPORTED, "libtiff cannot make RGB of its YCbCr: %s", reason);
    }
    image.req_orientation = image.orientation;
    image.col_offset = (int)part->x;
    image.row_offset = (int)part->y;
    bool rendered = TIFFRGBAImageGet(&image, colours, width, rows);
    TIFFRGBAImageEnd(&image);
    status = vp_tiff_leave(&self->handle, rendered);
    for (size_t y = 0; y < rows && status == VP_OK; y++)
        for (size_t i = 0; i < (size_t)3 * width; i++)
            out[y * page->row_bytes + i] =
                (unsigned char)(colours[y * width + i / 3] >> 8 * (i % 3));
    return status;
}

/* Leaves the chunk's rows in `out`, in the host's byte order. */
static vp_status decode_chunk(worker *self, const vp_tiff_page *page, const chunk *part,
                              unsigned char *out)
{
    size_t bytes = page->row_bytes * (size_t)part->rows;
    int64_t down = vp_divide_up(page->height, page->chunk_height);
    int64_t across = vp_divide_up(page->width, page->chunk_width);
    uint32_t number = (uint32_t)((part->layer * down + part->y / page->chunk_height) * across +
                                 part->x / page->chunk_width);
    if (page->storage == VP_TIFF_RENDERED) return render_chunk(self, page, part, out);
    if (page->storage == VP_TIFF_ENCODED) {
        vp_tiff_enter(&self->handle, true);
        tmsize_t got = (page->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
            self->handle.tiff, number, out, (tmsize_t)bytes);
        return vp_tiff_leave(&self->handle, got == (tmsize_t)bytes);
    }
    uint64_t row = (uint64_t)part->layer * page->height + (uint64_t)part->y;
    vp_status status =
        page->storage == VP_TIFF_DEFLATED
            ? inflate_chunk(self, number, out, bytes)
            : vp_file_read(self->file, page->pixels_offset + row * page->row_bytes, out, bytes);
    return status == VP_OK ? vp_tiff_restore_rows(page, out, part->rows) : status;
}

static vp_status hold_chunk(worker *self, const vp_tiff_page *page, const chunk *part)
{
    vp_tiff_decoded *held = &self->decoded;
    if (held->page == page && held->layer == part->layer && held->x == part->x &&
        held->y == part->y && held->rows == part->rows)
        return VP_OK;
    buffer space = {held->data, held->bytes};
    vp_status status = reserve(&space, page->row_bytes * (size_t)part->rows);
    if (status == VP_OK) status = decode_chunk(self, page, part, space.data);
    *held = (vp_tiff_decoded){space.data,  space.bytes, status == VP_OK ? page : NULL,
                              part->layer, part->x,     part->y,
                              part->rows};
    return status;
}

static vp_status read_chunk(const reading *run, worker *self, const band *rows, const chunk *part,
                            const vp_tiff_conversion *conversion)
{
    const vp_tiff_page *page = rows->page;
    const vp_view *pixels = run->pixels;
    const vp_region *region = &pixels->region;
    int64_t x = vp_most(part->x, region->index[0]), y = vp_most(part->y, rows->first_row);
    int64_t end_x = vp_least(part->x + page->chunk_width, region->index[0] + region->size[0]);
    int64_t end_y = vp_least(part->y + part->rows, rows->end_row);
    int64_t component =
        rows->channel * (pixels->components / run->header->extent[VP_TIFF_C]) + part->layer;
    unsigned char *out = vp_view_at(pixels, x, y, rows->z, rows->t);
    out += (size_t)component * conversion->sample_bytes;

    if (vp_tiff_is_copy(conversion) && end_x - x == page->chunk_width && end_y - y == part->rows &&
        pixels->stride_bytes[1] == (ptrdiff_t)page->row_bytes)
        return decode_chunk(self, page, part, out);

    vp_status status = hold_chunk(self, page, part);
    for (; status == VP_OK && y < end_y; y++, out += pixels->stride_bytes[1])
        vp_tiff_convert_row(conversion,
                            self->decoded.data + (size_t)(y - part->y) * page->row_bytes,
                            (size_t)(x - part->x), (size_t)(end_x - x), out);
    return status;
}

static vp_status read_layer(const reading *run, worker *self, const band *rows, int layer,
                            const vp_tiff_conversion *conversion)
{
    const vp_tiff_page *page = rows->page;
    chunk part = {layer, 0, rows->first_row, rows->end_row - rows->first_row};
    if (page->storage == VP_TIFF_CONTIGUOUS) return read_chunk(run, self, rows, &part, conversion);

    int64_t width = page->chunk_width, height = page->chunk_height;
    int64_t first_x = run->pixels->region.index[0], end_x = first_x + run->pixels->region.size[0];
    for (part.y = rows->first_row / height * height; part.y < rows->end_row; part.y += height) {
        part.rows = page->tiled ? height : vp_least(height, page->height - part.y);
        for (part.x = first_x / width * width; part.x < end_x; part.x += width) {
            vp_status status = read_chunk(run, self, rows, &part, conversion);
            if (status != VP_OK) return status;
        }
    }
    return VP_OK;
}

/* It has as many colours as the directory's bits say now, whatever they were when it was checked.
 */
static vp_status find_palette(TIFF *tiff, vp_tiff_conversion *conversion)
{
    uint16_t bits = 0;
    const bool found = TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &bits) &&
                       TIFFGetField(tiff, TIFFTAG_COLORMAP, &conversion->palette[0],
                                    &conversion->palette[1], &conversion->palette[2]);
    return found && bits == conversion->page->bits ? VP_OK : vp_fail_changed();
}

static vp_status read_band(const reading *run, worker *self, const band *rows)
{
    const vp_tiff_page *page = rows->page;
    bool as_displayed = !run->header->keeps_values;
    bool colours = as_displayed && page->photometric == PHOTOMETRIC_PALETTE;
    bool is_unsigned = page->type < VP_F16 && !vp_is_signed_integer(page->type);

    vp_status status = turn_to_file(run, self, page->input);
    if (status == VP_OK && (colours || page->storage != VP_TIFF_CONTIGUOUS))
        status = turn_to_page(self, page);
    size_t sample_bytes = vp_type_size(run->pixels->type);
    vp_tiff_conversion conversion = {page, sample_bytes,
                                     sample_bytes * (size_t)run->pixels->components};
    if (status == VP_OK && colours) status = find_palette(self->handle.tiff, &conversion);
    for (int layer = 0; status == VP_OK && layer < vp_tiff_page_layers(page); layer++) {
        conversion.invert = as_displayed && page->photometric == PHOTOMETRIC_MINISWHITE &&
                            is_unsigned && layer == 0;
        status = read_layer(run, self, rows, layer, &conversion);
    }
    if (status == VP_OK || run->header->page_count == 1) return status;
    return vp_tiff_blame(run->header, page,
                         vp_fail(status, "%s (page %zu)", vp_last_error(), page->number));
}

static vp_status read_bands(void *user, size_t item, int worker_number)
{
    const reading *run = user;
    vp_status status = VP_OK;
    size_t first = item * run->bands_at_once, end = first + run->bands_at_once;
    for (size_t i = first; i < end && i < run->band_count && status == VP_OK; i++)
        status = read_band(run, &run->workers[worker_number], &run->bands[i]);
    return status;
}

static int64_t band_height(const vp_tiff_page *page)
{
    int64_t across = vp_divide_up(page->width, page->chunk_width);
    int64_t rows = vp_most(1, BAND_BYTES / (int64_t)page->row_bytes / across);
    if (page->storage == VP_TIFF_CONTIGUOUS) return rows;
    return vp_most(1, rows / page->chunk_height) * page->chunk_height;
}

/* Cuts the region into bands and returns their number. With a NULL `bands` it only counts. */
static size_t list_bands(const vp_tiff_header *header, const vp_region *region, band *bands)
{
    const int64_t *first = region->index, *size = region->size;
    int64_t channels = header->extent[VP_TIFF_C], end_y = first[1] + size[1];
    size_t count = 0;
    for (int64_t plane = 0; plane < channels * size[2] * size[3]; plane++) {
        band rows = {.channel = plane % channels,
                     .z = first[2] + plane / channels % size[2],
                     .t = first[3] + plane / channels / size[2],
                     .end_row = first[1]};
        int64_t place = rows.channel + channels * (rows.z + header->extent[VP_TIFF_Z] * rows.t);
        rows.page = &header->pages[header->planes[place]];
        for (int64_t height = band_height(rows.page); rows.end_row < end_y; count++) {
            rows.first_row = rows.end_row;
            rows.end_row = vp_least(vp_round_up(rows.first_row + 1, height), end_y);
            if (bands) bands[count] = rows;
        }
    }
    return count;
}

vp_status vp_tiff_read(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels)
{
    vp_tiff_header *header = reader;
    size_t workers = vp_io_workers(job), count = list_bands(header, &pixels->region, NULL);
    if (count == 0) return VP_OK;
    int64_t at_once =
        vp_least(MOST_BANDS_AT_ONCE, (int64_t)(count / workers / TURNS_PER_WORKER) + 1);
    reading run = {header,
                   file,
                   pixels,
                   calloc(workers, sizeof(worker)),
                   calloc(count, sizeof(band)),
                   count,
                   (size_t)at_once};
    vp_status status = run.workers && run.bands ? VP_OK : vp_fail_memory();
    if (status == VP_OK) {
        list_bands(header, &pixels->region, run.bands);
        /* A region within one strip is one band, which the first worker takes. */
        run.workers[0].decoded = header->kept;
        status =
            vp_io_parallel(job, (size_t)vp_divide_up((int64_t)count, at_once), read_bands, &run);
        header->kept = run.workers[0].decoded;
    }
    for (size_t i = 0; run.workers && i < workers; i++) {
        status = leave_file(&run, &run.workers[i], status);
        free(run.workers[i].stored.data);
        if (i > 0) free(run.workers[i].decoded.data);
    }
    free(run.workers);
    free(run.bands);
    return status;
}

void vp_tiff_rest(void *reader)
{
    vp_tiff_header *header = reader;
    free(header->kept.data);
    header->kept = (vp_tiff_decoded){0};
}
