/* Writing TIFF files: strips are prepared on all threads and stored as they come. Once a slice is
 * complete, libtiff writes the directories of its pages. */
#include "Core/Files/path.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/samples.h"
#include "IO/TIFF/writer.h"
#include "IO/workers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

enum { STRIP_BYTES = 1 << 18, STRIPS_PER_WORKER = 8, DIRECTORY_BYTES = 512 };

/* A strip that waits to be written. The buffers stay with its place in the queue. */
typedef struct strip {
    const unsigned char *source; /* its first sample */
    ptrdiff_t source_row_bytes;
    int64_t first_row, rows;
    int channel;

    unsigned char *gathered, *deflated;
    const unsigned char *stored;
    size_t stored_bytes;
} strip;

typedef struct place {
    uint64_t offset;
    size_t bytes;
} place;

typedef struct tiff_writer {
    vp_tiff_handle handle;
    const vp_info *info;
    vp_tiff_resolution resolution;
    bool deflate;
    int channels;     /* pages for each slice */
    size_t row_bytes; /* of a page */
    int64_t strip_rows, page_strips, slices_done;
    /* Plain strips lie in one run before all directories, as in ImageJ's own files. tifffile takes
     * that for granted whenever there is room for it. This is where the run begins. */
    uint64_t pixels_offset;
    place *places; /* of the present slice's strips, channel by channel */

    /* A block is the rows of one strip, in all channels. One that arrives in pieces is put together
     * here. */
    unsigned char *held;

    strip *queue;
    size_t queued, queue_capacity;
    /* For progress: the pages' rows that the present call has written, and will write. */
    double rows_done, rows_due;
} tiff_writer;

/* ---- Layout ---- */

/* Components lie side by side, as other programs expect of colour, only where ImageJ opens that
 * rightly. It refuses floats, loses the axes of a 16-bit stack, scrambles four compressed 16-bit
 * samples, and takes a fourth 8-bit one for alpha, which is likely only in a single picture.
 * Otherwise each component is a channel with pages of its own. */
static int count_channels(const vp_info *info)
{
    bool picture = info->size[2] * info->size[3] == 1;
    bool rgb = info->components == 3 && (info->type == VP_U8 || (info->type == VP_U16 && picture));
    bool rgba = info->components == 4 && info->type == VP_U8 && picture;
    return rgb || rgba ? 1 : info->components;
}

static bool is_ome(const char *path)
{
    return vp_path_ends_with(path, ".ome.tif") || vp_path_ends_with(path, ".ome.tiff");
}

static size_t page_row_bytes(const vp_info *info)
{
    return (size_t)info->size[0] * vp_info_pixel_bytes(info) / (size_t)count_channels(info);
}

static int64_t strip_rows(const vp_info *info)
{
    return vp_least(info->size[1], vp_most(1, STRIP_BYTES / (int64_t)page_row_bytes(info)));
}

bool vp_tiff_needs_big(const vp_info *info)
{
    int64_t rows = strip_rows(info);
    /* Deflate may make a strip a little longer, and each has an offset and a length. */
    double strip_extra = 8 + (double)compressBound(page_row_bytes(info) * (size_t)rows) -
                         (double)page_row_bytes(info) * (double)rows;
    double page = (double)page_row_bytes(info) * (double)info->size[1] + DIRECTORY_BYTES +
                  strip_extra * (double)vp_divide_up(info->size[1], rows);
    /* The margin is for the description, in which OME has a line for each channel. */
    return page * count_channels(info) * (double)info->size[2] * (double)info->size[3] >
           (double)UINT32_MAX - (1 << 20) - 64.0 * count_channels(info);
}

vp_status vp_tiff_check(const vp_filter *filter, const vp_write_plan *plan)
{
    const vp_info *info = &plan->info;
    if (info->size[0] > UINT32_MAX || info->size[1] > UINT32_MAX)
        return vp_fail(VP_ERR_UNSUPPORTED, "%s pixels is too wide or too high for TIFF",
                       vp_size_text(info->size).text);
    const int64_t pages = count_channels(info) * info->size[2] * info->size[3];
    if (pages > VP_TIFF_MOST_PAGES)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "it would have %" PRId64
                       " pages, and libtiff reads at most %d; write a .nrrd file instead",
                       pages, VP_TIFF_MOST_PAGES);
    if (is_ome(plan->path) && !vp_tiff_ome_type(info->type))
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "OME-TIFF cannot hold %s; give type=%s, or leave \".ome\" out of the name",
                       vp_type_name(info->type), info->type == VP_F16 ? "f32" : "f64");
    if (!is_ome(plan->path) && vp_tiff_imagej_resolution(info).density[0] == 0)
        vp_warn(filter,
                "\"%s\": the spacing is out of the range of TIFF's resolution tags, so other "
                "programs will not see it",
                plan->path);
    return VP_OK;
}

/* ---- Directories ---- */

static int sample_format(vp_type type)
{
    if (type >= VP_F16) return SAMPLEFORMAT_IEEEFP;
    return vp_is_signed_integer(type) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

static bool set_resolution(TIFF *tiff, vp_tiff_resolution resolution)
{
    if (resolution.density[0] == 0) return true;
    return TIFFSetField(tiff, TIFFTAG_XRESOLUTION, resolution.density[0]) &&
           TIFFSetField(tiff, TIFFTAG_YRESOLUTION, resolution.density[1]) &&
           TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT,
                        resolution.unit == VP_UNIT_CM     ? RESUNIT_CENTIMETER
                        : resolution.unit == VP_UNIT_INCH ? RESUNIT_INCH
                                                          : RESUNIT_NONE);
}

static bool set_page_tags(const tiff_writer *self)
{
    static const uint16_t fourth_sample = EXTRASAMPLE_UNASSALPHA;
    TIFF *tiff = self->handle.tiff;
    const vp_info *info = self->info;
    int samples = info->components / self->channels;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)info->size[0]) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)info->size[1]) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, samples) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)vp_type_size(info->type)) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_format(info->type)) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                        samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK) &&
           (samples != 4 || TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &fourth_sample)) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION,
                        self->deflate ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)self->strip_rows) &&
           set_resolution(tiff, self->resolution);
}

vp_status vp_tiff_begin(const vp_write_plan *plan, const vp_file *file, void **writer)
{
    tiff_writer *self = *writer = calloc(1, sizeof *self);
    if (!self) return vp_fail_memory();
    const vp_info *info = self->info = &plan->info;
    self->deflate = plan->compression == VP_COMPRESSION_DEFLATE;
    self->channels = count_channels(info);
    self->row_bytes = page_row_bytes(info);
    self->strip_rows = strip_rows(info);
    self->page_strips = vp_divide_up(info->size[1], self->strip_rows);
    self->places = calloc((size_t)(self->channels * self->page_strips), sizeof *self->places);
    if (!self->places) return vp_fail_memory();

    vp_string description = {0};
    bool ome = is_ome(plan->path);
    (ome ? vp_tiff_ome_describe : vp_tiff_imagej_describe)(info, self->channels, &description);
    self->resolution = ome ? vp_tiff_ome_resolution(info) : vp_tiff_imagej_resolution(info);
    vp_status status = description.failed ? vp_fail_memory()
                                          : vp_tiff_open(&self->handle, file,
                                                         vp_tiff_needs_big(info) ? "w8" : "w");
    if (status == VP_OK && !self->deflate) {
        vp_region whole = vp_info_region(info);
        self->pixels_offset = self->handle.file.bytes;
        self->handle.file.bytes += (uint64_t)vp_region_pixels(&whole) * vp_info_pixel_bytes(info);
    }
    if (status == VP_OK) {
        vp_tiff_enter(&self->handle, false);
        status =
            vp_tiff_leave(&self->handle, TIFFSetField(self->handle.tiff, TIFFTAG_IMAGEDESCRIPTION,
                                                      description.text));
    }
    free(description.text);
    return status;
}

/* ---- Strips ---- */

static void gather_row(const tiff_writer *self, const unsigned char *from, unsigned char *to)
{
    size_t pixel_bytes = vp_info_pixel_bytes(self->info);
    size_t bytes = pixel_bytes / (size_t)self->channels;
    vp_samples_copy(to, (ptrdiff_t)bytes, from, (ptrdiff_t)pixel_bytes, bytes,
                    (size_t)self->info->size[0]);
}

static vp_status prepare_strip(void *user, size_t item, int worker)
{
    (void)worker;
    const tiff_writer *self = user;
    strip *part = &self->queue[item];
    size_t most_bytes = self->row_bytes * (size_t)self->strip_rows;
    part->stored = part->source;
    part->stored_bytes = self->row_bytes * (size_t)part->rows;

    if (self->channels > 1 || part->source_row_bytes != (ptrdiff_t)self->row_bytes) {
        if (!part->gathered) part->gathered = malloc(most_bytes);
        if (!part->gathered) return vp_fail_memory();
        for (int64_t y = 0; y < part->rows; y++)
            gather_row(self, part->source + y * part->source_row_bytes,
                       part->gathered + (size_t)y * self->row_bytes);
        part->stored = part->gathered;
    }
    if (self->deflate) {
        uLongf bytes = compressBound(most_bytes);
        if (!part->deflated) part->deflated = malloc(bytes);
        if (!part->deflated || compress2(part->deflated, &bytes, part->stored, part->stored_bytes,
                                         Z_BEST_SPEED) != Z_OK)
            return vp_fail_memory();
        part->stored = part->deflated;
        part->stored_bytes = bytes;
    }
    return VP_OK;
}

static vp_status write_directory(tiff_writer *self, const place *places)
{
    TIFF *tiff = self->handle.tiff;
    vp_tiff_enter(&self->handle, false);
    /* libtiff would crash on writing a tag that it had no memory for. */
    vp_status status = vp_tiff_leave(&self->handle, set_page_tags(self));
    if (status != VP_OK) return status;
    vp_tiff_enter(&self->handle, false);
    bool written = true;
    for (int64_t i = 0; written && i < self->page_strips; i++)
        written =
            vp_tiff_claim_strip(&self->handle, (uint32_t)i, places[i].offset, places[i].bytes);
    return vp_tiff_leave(&self->handle, written && TIFFWriteDirectory(tiff));
}

static vp_status store_strip(tiff_writer *self, const strip *part)
{
    vp_file *file = &self->handle.file;
    int64_t height = self->info->size[1], page = self->slices_done * self->channels + part->channel;
    uint64_t offset =
        self->deflate
            ? file->bytes
            : self->pixels_offset + (uint64_t)(page * height + part->first_row) * self->row_bytes;
    if (self->deflate) file->bytes += part->stored_bytes;
    self->places[part->channel * self->page_strips + part->first_row / self->strip_rows] =
        (place){offset, part->stored_bytes};
    self->rows_done += (double)part->rows;
    vp_status status = vp_file_write(file, offset, part->stored, part->stored_bytes);
    if (part->channel + 1 < self->channels || part->first_row + part->rows < height) return status;
    for (int channel = 0; status == VP_OK && channel < self->channels; channel++)
        status = write_directory(self, self->places + channel * self->page_strips);
    self->slices_done++;
    return status;
}

static vp_status drain_queue(tiff_writer *self, vp_job *job)
{
    size_t count = self->queued;
    self->queued = 0;
    if (count == 0) return VP_OK;
    vp_status status = vp_io_progress(job, self->rows_done / self->rows_due);
    /* Strips that are stored as they lie are not worth waking the threads for. */
    if (self->deflate || self->channels > 1) {
        if (status == VP_OK) status = vp_io_parallel(job, count, prepare_strip, self);
    } else {
        for (size_t i = 0; status == VP_OK && i < count; i++) status = prepare_strip(self, i, 0);
    }
    for (size_t i = 0; status == VP_OK && i < count; i++)
        status = store_strip(self, &self->queue[i]);
    return status;
}

/* `source` must stay as it is until the queue has been drained. */
static vp_status queue_block(tiff_writer *self, vp_job *job, const unsigned char *source,
                             ptrdiff_t source_row_bytes, int64_t first_row, int64_t rows)
{
    for (int channel = 0; channel < self->channels; channel++) {
        strip *part = &self->queue[self->queued++];
        part->source = source + (size_t)channel * vp_type_size(self->info->type);
        part->source_row_bytes = source_row_bytes;
        part->first_row = first_row;
        part->rows = rows;
        part->channel = channel;
        vp_status status = self->queued == self->queue_capacity ? drain_queue(self, job) : VP_OK;
        if (status != VP_OK) return status;
    }
    return VP_OK;
}

/* Takes the view's rows of one block. */
static vp_status add_block(tiff_writer *self, vp_job *job, const vp_view *pixels,
                           const vp_region *block)
{
    vp_region piece;
    vp_region_intersect(block, &pixels->region, &piece);
    const int64_t *at = block->index;
    if (vp_region_equal(&piece, block))
        return queue_block(self, job, vp_view_at(pixels, 0, at[1], at[2], at[3]),
                           pixels->stride_bytes[1], at[1], block->size[1]);

    if (!self->held)
        self->held = malloc(self->row_bytes * (size_t)self->channels * (size_t)self->strip_rows);
    if (!self->held) return vp_fail_memory();
    vp_view held = vp_view_packed(self->held, block, pixels->type, pixels->components);
    vp_view_copy(&held, pixels, &piece);
    if (piece.index[1] + piece.size[1] < at[1] + block->size[1]) return VP_OK;
    vp_status status =
        queue_block(self, job, self->held, held.stride_bytes[1], at[1], block->size[1]);
    return status == VP_OK ? drain_queue(self, job) : status;
}

vp_status vp_tiff_write(void *writer, vp_job *job, const vp_view *pixels)
{
    tiff_writer *self = writer;
    if (!self->queue) {
        size_t capacity = vp_io_workers(job) * STRIPS_PER_WORKER;
        self->queue = calloc(capacity, sizeof *self->queue);
        if (!self->queue) return vp_fail_memory();
        self->queue_capacity = capacity;
    }
    const int64_t *first = pixels->region.index, *size = pixels->region.size;
    int64_t step = self->strip_rows, height = self->info->size[1];
    self->rows_done = 0;
    self->rows_due = (double)(size[1] * size[2] * size[3] * self->channels);
    for (int64_t slice = 0; slice < size[2] * size[3]; slice++) {
        for (int64_t y = first[1] / step * step; y < first[1] + size[1]; y += step) {
            vp_region block = {{0, y, first[2] + slice % size[2], first[3] + slice / size[2]},
                               {size[0], vp_least(step, height - y), 1, 1}};
            vp_status status = add_block(self, job, pixels, &block);
            if (status != VP_OK) return status;
        }
    }
    return drain_queue(self, job);
}

/* Each slice's last strip has brought the directories with it, so nothing is left to write. */
vp_status vp_tiff_end(void *writer)
{
    const tiff_writer *self = writer;
    if (self->slices_done == self->info->size[2] * self->info->size[3]) return VP_OK;
    return vp_fail(VP_ERR_IO, "some pages were not written");
}

vp_status vp_tiff_lay_out(void *writer, vp_places *places)
{
    tiff_writer *self = writer;
    const int64_t *size = self->info->size;
    *places =
        (vp_places){self->pixels_offset, self->channels > 1 ? (uint64_t)(size[0] * size[1]) : 0};
    uint64_t offset = self->pixels_offset;
    vp_status status = VP_OK;
    for (int64_t page = 0; page < self->channels * size[2] * size[3] && status == VP_OK; page++) {
        for (int64_t i = 0; i < self->page_strips; offset += self->places[i++].bytes) {
            const int64_t rows = vp_least(self->strip_rows, size[1] - i * self->strip_rows);
            self->places[i] = (place){offset, (size_t)rows * self->row_bytes};
        }
        status = write_directory(self, self->places);
    }
    return status;
}

void vp_tiff_free_writer(void *writer)
{
    tiff_writer *self = writer;
    vp_tiff_close(&self->handle);
    for (size_t i = 0; i < self->queue_capacity; i++) {
        free(self->queue[i].gathered);
        free(self->queue[i].deflated);
    }
    free(self->queue);
    free(self->held);
    free(self->places);
    free(self);
}
