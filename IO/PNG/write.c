/* Writing PNG files, of any image that has at most two axes longer than one pixel. */
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/text.h"
#include "IO/PNG/codec.h"
#include "IO/workers.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MOST_COMPONENTS = 4, CHUNK_BYTES = 1 << 16 };

typedef struct png_writer {
    vp_png_session session;
    size_t row_bytes;
    /* When the picture's rows do not run along x, each is gathered here pixel by pixel. */
    unsigned char *gathered;
    size_t gathered_bytes;
} png_writer;

/* The image's axes that run across and down the picture; false if more than two are long. Either
 * way round, the picture's pixels come in the image's memory order. */
static bool choose_axes(const vp_info *info, int axes[2])
{
    int longer[4], count = 0;
    for (int axis = 0; axis < 4; axis++)
        if (info->size[axis] > 1) longer[count++] = axis;
    axes[0] = count >= 2 ? longer[0] : 0;
    axes[1] = count >= 2 ? longer[1] : count == 1 && longer[0] > 0 ? longer[0] : 1;
    return count <= 2;
}

static bool renames_axes(const int axes[2])
{
    return axes[0] != 0 || axes[1] != 1;
}

static void warn_of_lost_geometry(const vp_filter *filter, const vp_write_plan *plan,
                                  const int axes[2])
{
    if (!renames_axes(axes)) return;
    const vp_info *info = &plan->info, plain = vp_info_make(info->type, 1, 1, 1);
    bool moved = false, turned = false;
    for (int i = 0; i < 4; i++) moved |= info->origin[i] != 0;
    for (int i = 0; i < 9; i++) turned |= info->direction[i] != plain.direction[i];
    if (moved || turned)
        vp_warn(filter, "\"%s\": PNG keeps the %s of x-y images only; TIFF keeps any", plan->path,
                !turned  ? "origin"
                : !moved ? "direction"
                         : "origin and direction");
    vp_warn(filter, "\"%s\": the image's %c and %c axes become the picture's x and y", plan->path,
            "xyzt"[axes[0]], "xyzt"[axes[1]]);
}

vp_status vp_png_check(const vp_filter *filter, const vp_write_plan *plan)
{
    const vp_info *info = &plan->info;
    int axes[2];
    if (!choose_axes(info, axes))
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "PNG holds 2D images, and this one is %s; write a .tif file instead, or a "
                       "series with %%04d in its name, or use preview",
                       vp_size_text(info->size).text);
    if (info->size[axes[0]] > PNG_UINT_31_MAX || info->size[axes[1]] > PNG_UINT_31_MAX)
        return vp_fail(VP_ERR_UNSUPPORTED, "%s pixels is too large for PNG; write a .tif file",
                       vp_size_text(info->size).text);
    if (info->components > MOST_COMPONENTS)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "PNG holds up to 4 components, not %d; write a .tif file instead",
                       info->components);
    if (info->type != VP_U8 && info->type != VP_U16)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "PNG holds u8 or u16, not %s; add type=u8 for values from 0 to 255 or "
                       "type=u16 for values up to 65535 (they are rounded and clipped, not "
                       "rescaled), or write a .tif file",
                       vp_type_name(info->type));
    warn_of_lost_geometry(filter, plan, axes);
    return VP_OK;
}

/* For programs that know only pHYs. Its whole pixels a metre are too coarse for large pixels. */
static void set_density(const vp_png_session *session, const double spacing[2], vp_unit unit)
{
    png_uint_32 per_metre[2];
    for (int i = 0; i < 2; i++) {
        double density = 1 / (spacing[i] * vp_unit_factor(unit, VP_UNIT_M));
        if (density > PNG_UINT_31_MAX || !(fabs(round(density) - density) < 5e-3 * density)) return;
        per_metre[i] = (png_uint_32)round(density);
    }
    png_set_pHYs(session->png, session->chunks, per_metre[0], per_metre[1], PNG_RESOLUTION_METER);
}

static void set_spacing(const vp_png_session *session, const vp_info *info, const int axes[2])
{
    const double spacing[2] = {info->spacing[axes[0]], info->spacing[axes[1]]};
    /* A time step is no length, and a picture has one unit for both its axes. */
    vp_unit unit = axes[1] == 3 ? VP_UNIT_NONE : info->unit;
    if (spacing[0] == 1 && spacing[1] == 1 && unit == VP_UNIT_NONE) return;
    png_set_sCAL_s(session->png, session->chunks, PNG_SCALE_METER, vp_number_text(spacing[0]).text,
                   vp_number_text(spacing[1]).text);
    if (unit == VP_UNIT_NONE) return;
    png_text text = {PNG_TEXT_COMPRESSION_NONE, VP_PNG_UNIT_KEYWORD, (char *)vp_unit_name(unit)};
    png_set_text(session->png, session->chunks, &text, 1);
    set_density(session, spacing, unit);
}

static void set_compression(png_structp png, vp_compression compression)
{
    png_set_compression_buffer_size(png, CHUNK_BYTES);
    if (compression == VP_COMPRESSION_NONE) {
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
        png_set_compression_level(png, Z_NO_COMPRESSION);
        return;
    }
    /* Paeth's predictor leaves runs and small numbers. On scans and photographs, zlib's search for
     * longer matches takes five times as long and saves at most a tenth. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_strategy(png, Z_RLE);
}

static vp_status write_header(vp_png_session *session, const vp_write_plan *plan, const int axes[2])
{
    static const int colour_types[MOST_COMPONENTS] = {
        PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    if (setjmp(png_jmpbuf(session->png))) return session->status;
    const vp_info *info = &plan->info;
    png_set_IHDR(session->png, session->chunks, (png_uint_32)info->size[axes[0]],
                 (png_uint_32)info->size[axes[1]], info->type == VP_U16 ? 16 : 8,
                 colour_types[info->components - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
    set_spacing(session, info, axes);
    if (!renames_axes(axes)) vp_png_set_geometry(session, info);
    set_compression(session->png, plan->compression);
    png_write_info(session->png, session->chunks);
    if (vp_host_is_little_endian()) png_set_swap(session->png);
    return VP_OK;
}

vp_status vp_png_begin(const vp_write_plan *plan, const vp_file *file, void **writer)
{
    png_writer *self = *writer = calloc(1, sizeof *self);
    if (!self) return vp_fail_memory();
    int axes[2];
    choose_axes(&plan->info, axes);
    self->row_bytes = (size_t)plan->info.size[axes[0]] * vp_info_pixel_bytes(&plan->info);
    if (axes[0] != 0) {
        self->gathered = malloc(self->row_bytes);
        if (!self->gathered) return vp_fail_memory();
    }
    vp_status status = vp_png_open(&self->session, file, true);
    return status == VP_OK ? write_header(&self->session, plan, axes) : status;
}

static void add_row(png_writer *self, const unsigned char *row, size_t bytes)
{
    if (self->gathered) {
        memcpy(self->gathered + self->gathered_bytes, row, bytes);
        self->gathered_bytes += bytes;
        if (self->gathered_bytes < self->row_bytes) return;
        self->gathered_bytes = 0;
        row = self->gathered;
    }
    png_write_row(self->session.png, row);
}

static vp_status add_rows(png_writer *self, vp_job *job, const vp_view *pixels)
{
    const int64_t *first = pixels->region.index, *size = pixels->region.size;
    size_t bytes = (size_t)size[0] * vp_type_size(pixels->type) * (size_t)pixels->components;
    int64_t rows = size[1] * size[2] * size[3], per_report = vp_png_rows_per_report(bytes);
    for (int64_t row = 0; row < rows; row++) {
        int64_t y = row % size[1], z = row / size[1] % size[2], t = row / size[1] / size[2];
        add_row(self, vp_view_at(pixels, 0, first[1] + y, first[2] + z, first[3] + t), bytes);
        if (row % per_report != 0) continue;
        vp_status status = vp_io_progress(job, (double)row / (double)rows);
        if (status != VP_OK) return status;
    }
    return VP_OK;
}

vp_status vp_png_write(void *writer, vp_job *job, const vp_view *pixels)
{
    png_writer *self = writer;
    if (setjmp(png_jmpbuf(self->session.png))) return self->session.status;
    return add_rows(self, job, pixels);
}

vp_status vp_png_end(void *writer)
{
    png_writer *self = writer;
    if (setjmp(png_jmpbuf(self->session.png))) return self->session.status;
    png_write_end(self->session.png, NULL);
    return VP_OK;
}

void vp_png_free_writer(void *writer)
{
    png_writer *self = writer;
    vp_png_close(&self->session);
    free(self->gathered);
    free(self);
}
