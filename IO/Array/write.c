/* Writing a header and a plain array of samples. */
#include "Core/Files/path.h"
#include "Core/Output/replace.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/samples.h"
#include "IO/Array/sink.h"
#include "IO/Array/writer.h"
#include "IO/workers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { GATHER_BYTES = 1 << 19, RUN_BYTES = 1 << 25 };

typedef struct array_writer {
    const vp_info *info;
    const vp_file *file;
    vp_array_output output;
    vp_sink sink;
    uint64_t first_offset;
    int64_t pixels, pixels_done;

    /* The first plane goes to the sink. The others go straight to their places in the file or, if
     * it is compressed, wait in `spare` until the first is complete. */
    int planes;
    vp_file spare;
    void *gathered;
    unsigned char header[];
} array_writer;

vp_status vp_array_check_type(const vp_write_plan *plan, const char *format)
{
    if (plan->info.type != VP_F16) return VP_OK;
    return vp_fail(VP_ERR_UNSUPPORTED, "%s does not hold f16; add type=f32, which loses nothing",
                   format);
}

vp_status vp_array_check_name(const vp_write_plan *plan, const char *attached)
{
    if (!plan->data || !strpbrk(vp_path_name(plan->data->path), "%\r\n")) return VP_OK;
    return vp_fail(VP_ERR_UNSUPPORTED,
                   "a header cannot name a data file with %% or a line break in its name; choose "
                   "another name, or write a %s file",
                   attached);
}

const char *vp_array_name_prefix(const char *name)
{
    bool mistakable = strncasecmp(name, "LIST", 4) == 0 || strncasecmp(name, "LOCAL", 5) == 0 ||
                      strchr(" \t=:", name[0]);
    return mistakable ? "./" : "";
}

vp_status vp_array_begin(const vp_write_plan *plan, const vp_file *file,
                         const vp_array_output *output, void **writer)
{
    array_writer *self = *writer = calloc(1, sizeof *self + output->header_bytes);
    if (!self) return vp_fail_memory();
    self->spare.descriptor = -1;
    vp_region whole = vp_info_region(&plan->info);
    self->info = &plan->info;
    self->file = file;
    self->output = *output;
    self->pixels = vp_region_pixels(&whole);
    self->planes = output->planar ? plan->info.components : 1;
    self->first_offset = plan->data || output->wraps_header ? 0 : output->header_bytes;
    self->sink = (vp_sink){plan->data ? plan->data : file, self->first_offset, output->wrapper};
    if (output->header_bytes) memcpy(self->header, output->header, output->header_bytes);
    self->gathered = malloc(GATHER_BYTES);
    if (!self->gathered) return vp_fail_memory();
    bool waits = self->planes > 1 && output->wrapper != VP_WRAPPER_NONE;
    return waits ? vp_replacement_scratch(file->path, &self->spare) : VP_OK;
}

static vp_status put_plane(array_writer *self, vp_job *job, int plane, int64_t first_pixel,
                           const void *data, size_t bytes)
{
    if (plane == 0) return vp_sink_add(&self->sink, job, data, bytes);
    uint64_t sample_bytes = vp_type_size(self->info->type);
    uint64_t offset = (uint64_t)((plane - 1) * self->pixels + first_pixel) * sample_bytes;
    if (self->spare.descriptor >= 0) return vp_file_write(&self->spare, offset, data, bytes);
    offset += self->first_offset + (uint64_t)self->pixels * sample_bytes;
    return vp_file_write(self->sink.file, offset, data, bytes);
}

/* Adds the next `count` pixels, which are packed. */
static vp_status add_run(array_writer *self, vp_job *job, const char *pixels, int64_t count)
{
    size_t pixel_bytes = vp_info_pixel_bytes(self->info),
           bytes = pixel_bytes / (size_t)self->planes;
    size_t sample_bytes = vp_type_size(self->info->type);
    int64_t first = self->pixels_done, step = GATHER_BYTES / (int64_t)bytes;
    self->pixels_done += count;
    if (self->planes == 1 && vp_host_is_little_endian())
        return vp_sink_add(&self->sink, job, pixels, (size_t)count * bytes);
    vp_status status = VP_OK;
    for (int64_t done = 0; done < count; done += step) {
        size_t some = (size_t)vp_least(step, count - done);
        for (int plane = 0; plane < self->planes && status == VP_OK; plane++) {
            vp_samples_copy(self->gathered, (ptrdiff_t)bytes,
                            pixels + (size_t)done * pixel_bytes + (size_t)plane * bytes,
                            (ptrdiff_t)pixel_bytes, bytes, some);
            if (!vp_host_is_little_endian())
                vp_samples_swap(self->gathered, sample_bytes, some * bytes / sample_bytes);
            status = put_plane(self, job, plane, first + done, self->gathered, some * bytes);
        }
    }
    return status;
}

static vp_status add_rows(array_writer *self, vp_job *job, const vp_view *pixels)
{
    const int64_t *first = pixels->region.index, *size = pixels->region.size;
    int64_t row_bytes = size[0] * (int64_t)vp_info_pixel_bytes(self->info);
    int64_t rows = size[1] * size[2] * size[3];
    const char *run = pixels->data;
    vp_status status = vp_io_progress(job, 0);
    for (int64_t row = 1, length = 1; row <= rows && status == VP_OK; row++, length++) {
        const char *next = row == rows ? NULL
                                       : vp_view_at(pixels, 0, first[1] + row % size[1],
                                                    first[2] + row / size[1] % size[2],
                                                    first[3] + row / size[1] / size[2]);
        if (next == run + length * row_bytes && length * row_bytes < RUN_BYTES) continue;
        status = add_run(self, job, run, length * size[0]);
        if (status == VP_OK) status = vp_io_progress(job, (double)row / (double)rows);
        run = next;
        length = 0;
    }
    return status;
}

static vp_status add_spare(array_writer *self, vp_job *job)
{
    vp_file *spare = &self->spare;
    spare->bytes = (uint64_t)((self->planes - 1) * self->pixels) * vp_type_size(self->info->type);
    vp_status status = VP_OK;
    for (uint64_t at = 0; at < spare->bytes && status == VP_OK; at += GATHER_BYTES) {
        size_t bytes = (size_t)vp_least(GATHER_BYTES, (int64_t)(spare->bytes - at));
        status = vp_file_read(spare, at, self->gathered, bytes);
        if (status == VP_OK) status = vp_sink_add(&self->sink, job, self->gathered, bytes);
    }
    return status;
}

vp_status vp_array_write(void *writer, vp_job *job, const vp_view *pixels)
{
    array_writer *self = writer;
    vp_status status = VP_OK;
    if (self->pixels_done == 0 && self->output.wraps_header)
        status = vp_sink_add(&self->sink, job, self->header, self->output.header_bytes);
    if (status == VP_OK) status = add_rows(self, job, pixels);
    if (status != VP_OK || self->pixels_done < self->pixels) return status;
    if (self->spare.descriptor >= 0) status = add_spare(self, job);
    return status == VP_OK ? vp_sink_close(&self->sink, job) : status;
}

vp_status vp_array_end(void *writer)
{
    array_writer *self = writer;
    if (self->output.wraps_header) return VP_OK;
    if (self->output.length_offset) {
        char digits[VP_ARRAY_LENGTH_DIGITS + 1];
        snprintf(digits, sizeof digits, "%*" PRIu64, VP_ARRAY_LENGTH_DIGITS,
                 self->sink.offset - self->first_offset);
        memcpy(self->header + self->output.length_offset, digits, VP_ARRAY_LENGTH_DIGITS);
    }
    return vp_file_write(self->file, 0, self->header, self->output.header_bytes);
}

vp_status vp_array_lay_out(void *writer, vp_places *places)
{
    array_writer *self = writer;
    *places = (vp_places){self->first_offset, self->planes > 1 ? (uint64_t)self->pixels : 0,
                          !vp_host_is_little_endian()};
    self->sink.offset += (uint64_t)self->pixels * vp_info_pixel_bytes(self->info);
    vp_status status = vp_file_write(self->sink.file, self->sink.offset - 1, "", 1);
    return status == VP_OK ? vp_array_end(self) : status;
}

void vp_array_free_writer(void *writer)
{
    array_writer *self = writer;
    vp_sink_free(&self->sink);
    vp_file_close(&self->spare);
    free(self->gathered);
    free(self);
}
