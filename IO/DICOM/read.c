/* The DICOM format's table, and reading frames on all threads: plain ones straight from their
 * files, and others through a helper for each thread. */
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/pipeline.h"
#include "Core/samples.h"
#include "IO/DICOM/client.h"
#include "IO/DICOM/dicom.h"
#include "IO/workers.h"

#include <stdlib.h>
#include <string.h>

enum { PREAMBLE_BYTES = 128, BAND_BYTES = 1 << 18 };

typedef struct worker {
    vp_dicom_client client;
    const vp_dicom_frame *decoded; /* the one that the client's answer holds */
    unsigned char *stored, *scaled;
} worker;

typedef struct dicom_reader {
    const vp_inputs *inputs;
    vp_dicom_file *files;
    size_t file_count;
    vp_dicom_frame *frames; /* by z, then time */
    vp_info info;
    worker *workers;
    size_t worker_count;
    const vp_view *pixels; /* during a read */
} dicom_reader;

/* Old files have no preamble, and begin with a short little-endian element of group 2 or 8. */
static bool recognises(const unsigned char *head, size_t bytes)
{
    if (bytes >= PREAMBLE_BYTES + 6 && memcmp(head + PREAMBLE_BYTES, "DICM", 4) == 0)
        return head[PREAMBLE_BYTES + 4] <= 8 && head[PREAMBLE_BYTES + 5] <= 8;
    size_t at = 0;
    for (int element = 0; element < 3; element++) {
        if (at + 8 > bytes || (head[at] != 2 && head[at] != 8) || head[at + 1]) return false;
        const unsigned char *rest = head + at + 4;
        bool named = rest[0] >= 'A' && rest[0] <= 'Z' && rest[1] >= 'A' && rest[1] <= 'Z';
        if (named && rest[0] == 'O') return element > 0;
        if (rest[3] || (!named && (rest[1] || rest[2]))) return false;
        at += 8 + (size_t)rest[named ? 2 : 0];
    }
    return true;
}

/* ---- Inspecting ---- */

static vp_status describe_file(const vp_inputs *inputs, vp_dicom_client *client, vp_dicom_file *own)
{
    if (vp_pipeline_cancelled(inputs->pipeline)) return vp_fail_cancelled();
    vp_file file;
    vp_status status = vp_inputs_open(inputs, own->input, &file);
    if (status == VP_OK) status = vp_dicom_ask(client, own->path, VP_DICOM_ATTRIBUTES);
    if (status == VP_OK) status = vp_dicom_describe(client->answer, client->bytes, file.bytes, own);
    return vp_inputs_close(inputs, own->input, &file, status);
}

static vp_status name_the_file(vp_status status, const dicom_reader *self,
                               const vp_dicom_file *file)
{
    return self->file_count > 1 ? vp_blame_file(status, "its file", file->path) : status;
}

/* A helper holds the file, and the frame both as decoded and as it is sent. */
static size_t most_decoded_bytes(const vp_dicom_frame *frames, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        const vp_dicom_file *file = frames[i].file;
        double frame = (double)file->columns * (double)file->rows * file->components *
                       (double)vp_type_size(file->type);
        if (!file->native_offset) most = fmax(most, (double)file->bytes + 2 * frame);
    }
    return (size_t)fmin(most, (double)(SIZE_MAX / 2));
}

vp_status vp_dicom_inspect_files(vp_inspection *found, const vp_source *sources, size_t count,
                                 void **reader)
{
    dicom_reader *self = *reader = calloc(1, sizeof *self);
    if (!self) return vp_fail_memory();
    self->inputs = found->inputs;
    self->files = calloc(count, sizeof *self->files);
    if (!self->files) return vp_fail_memory();
    self->file_count = count;
    vp_dicom_client client = {0};
    vp_status status = VP_OK;
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        vp_dicom_file *file = &self->files[i];
        *file = (vp_dicom_file){vp_inputs_path(found->inputs, sources[i].input), sources[i].input};
        status = name_the_file(describe_file(found->inputs, &client, file), self, file);
    }
    if (status == VP_OK && count == 1 && self->files->fault)
        status = vp_fail(self->files->fault_status, "%s", self->files->fault);
    size_t frames = 0;
    if (status == VP_OK)
        status = vp_dicom_choose(self->files, count, vp_get_text(found->filter, "series"), found,
                                 &self->frames, &frames);
    if (status == VP_OK) status = vp_dicom_arrange(self->frames, frames, found);
    if (status == VP_OK) found->decoded_bytes = most_decoded_bytes(self->frames, frames);
    if (status == VP_OK && count > 1)
        status = vp_dicom_ask(&client, self->frames[0].file->path, VP_DICOM_ATTRIBUTES);
    if (status == VP_OK) vp_dicom_take_metadata(client.answer, client.bytes, found->metadata);
    vp_dicom_hang_up(&client);
    self->info = found->info;
    return status;
}

static vp_status inspect(vp_inspection *found, const vp_file *file, void **reader)
{
    (void)file;
    return vp_dicom_inspect_files(found, &(vp_source){.input = found->input}, 1, reader);
}

/* ---- Reading ---- */

/* The bits beside the stored ones may hold anything, such as an overlay. */
static void keep_stored_bits(const vp_dicom_file *file, void *samples, size_t count)
{
    if (file->bits_stored == file->bits_allocated) return;
    uint32_t mask = (UINT32_C(1) << file->bits_stored) - 1;
    uint32_t sign = vp_is_signed_integer(file->type) ? mask / 2 + 1 : 0;
    int shift = file->shift, bits = file->bits_allocated;
    uint8_t *bytes = samples;
    uint16_t *shorts = samples;
    uint32_t *words = samples;
    for (size_t i = 0; i < count && bits == 8; i++)
        bytes[i] = (uint8_t)(((bytes[i] >> shift & mask) ^ sign) - sign);
    for (size_t i = 0; i < count && bits == 16; i++)
        shorts[i] = (uint16_t)(((shorts[i] >> shift & mask) ^ sign) - sign);
    for (size_t i = 0; i < count && bits == 32; i++)
        words[i] = ((words[i] >> shift & mask) ^ sign) - sign;
}

/* Leaves `count` samples, from number `first` of the frame on, in the worker's `stored`. */
static vp_status fetch(worker *self, const vp_dicom_frame *frame, const vp_file *open, size_t first,
                       size_t count)
{
    const vp_dicom_file *file = frame->file;
    size_t samples = (size_t)(file->columns * file->rows * file->components);
    size_t bytes = vp_type_size(file->type);
    if (!file->native_offset) {
        const vp_dicom_frame *held = self->decoded;
        self->decoded = NULL;
        vp_status status =
            held == frame ? VP_OK : vp_dicom_ask(&self->client, file->path, frame->number);
        if (status != VP_OK) return status;
        if (self->client.bytes != samples * bytes)
            return vp_fail(VP_ERR_FORMAT,
                           "the file is damaged: a frame decodes to %zu bytes where %zu are due",
                           self->client.bytes, samples * bytes);
        self->decoded = frame;
        memcpy(self->stored, self->client.answer + first * bytes, count * bytes);
        return VP_OK;
    }
    first += (size_t)frame->number * samples;
    if (file->bits_allocated > 1) {
        vp_status status =
            vp_file_read(open, file->native_offset + first * bytes, self->stored, count * bytes);
        if (!vp_host_is_little_endian()) vp_samples_swap(self->stored, bytes, count);
        return status;
    }
    /* Bits run from the lowest of each byte up, and on across rows and frames. */
    vp_status status = vp_file_read(open, file->native_offset + first / 8, self->scaled,
                                    (first % 8 + count + 7) / 8);
    for (size_t i = 0, bit = first % 8; i < count && status == VP_OK; i++, bit++)
        self->stored[i] = self->scaled[bit / 8] >> bit % 8 & 1;
    return status;
}

static size_t row_samples(const dicom_reader *reader)
{
    return (size_t)reader->info.size[0] * (size_t)reader->info.components;
}

static int64_t band_rows(const dicom_reader *reader)
{
    return vp_most(1, BAND_BYTES / (int64_t)(row_samples(reader) * sizeof(double)));
}

static vp_status read_rows(const dicom_reader *reader, worker *self, const vp_dicom_frame *frame,
                           const vp_file *open, vp_region rows)
{
    const vp_info *info = &reader->info;
    int64_t end = rows.index[1] + rows.size[1];
    for (; rows.index[1] < end; rows.index[1] += rows.size[1]) {
        rows.size[1] = vp_least(band_rows(reader), end - rows.index[1]);
        size_t count = (size_t)rows.size[1] * row_samples(reader);
        vp_status status =
            fetch(self, frame, open, (size_t)rows.index[1] * row_samples(reader), count);
        if (status != VP_OK) return status;
        keep_stored_bits(frame->file, self->stored, count);
        bool scales = frame->slope != 1 || frame->intercept != 0 || frame->file->type != info->type;
        if (scales)
            vp_samples_rescale(self->scaled, info->type, self->stored, frame->file->type, count,
                               frame->slope, frame->intercept);
        vp_region wide = rows;
        wide.index[0] = 0;
        wide.size[0] = info->size[0];
        vp_view band = vp_view_packed(scales ? self->scaled : self->stored, &wide, info->type,
                                      info->components);
        vp_view_copy(reader->pixels, &band, &rows);
    }
    return VP_OK;
}

static vp_status read_frame(void *user, size_t item, int worker_number)
{
    const dicom_reader *reader = user;
    worker *self = &reader->workers[worker_number];
    if (!self->stored) {
        size_t bytes = (size_t)band_rows(reader) * row_samples(reader) * sizeof(double);
        self->stored = malloc(2 * bytes);
        if (!self->stored) return vp_fail_memory();
        self->scaled = self->stored + bytes;
    }
    const vp_region *region = &reader->pixels->region;
    vp_region rows =
        vp_region_tile(region, (const int64_t[]){region->size[0], region->size[1], 1, 1}, item);
    const vp_dicom_frame *frame =
        &reader->frames[rows.index[2] + reader->info.size[2] * rows.index[3]];
    vp_file file;
    vp_status status = vp_inputs_open(reader->inputs, frame->file->input, &file);
    if (status == VP_OK) status = read_rows(reader, self, frame, &file, rows);
    return name_the_file(vp_inputs_close(reader->inputs, frame->file->input, &file, status), reader,
                         frame->file);
}

static void rest(void *reader)
{
    dicom_reader *self = reader;
    for (size_t i = 0; i < self->worker_count; i++) {
        vp_dicom_hang_up(&self->workers[i].client);
        free(self->workers[i].stored);
    }
    free(self->workers);
    self->workers = NULL;
    self->worker_count = 0;
}

static vp_status read_frames(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels)
{
    (void)file;
    dicom_reader *self = reader;
    if (self->worker_count < vp_io_workers(job)) {
        rest(self);
        self->workers = calloc(vp_io_workers(job), sizeof *self->workers);
        if (!self->workers) return vp_fail_memory();
        self->worker_count = vp_io_workers(job);
    }
    self->pixels = pixels;
    const int64_t *size = pixels->region.size;
    return vp_io_parallel(job, (size_t)(size[2] * size[3]), read_frame, self);
}

static void free_reader(void *reader)
{
    dicom_reader *self = reader;
    rest(self);
    for (size_t i = 0; i < self->file_count; i++) {
        free(self->files[i].frames);
        free(self->files[i].fault);
    }
    free(self->files);
    free(self->frames);
    free(self);
}

const vp_format vp_format_dicom = {
    .name = "DICOM",
    .extensions = (const char *const[]){NULL},
    .recognises = recognises,
    .inspect = inspect,
    .read = read_frames,
    .rest = rest,
    .rests_after_update = true,
    .free_reader = free_reader,
};
