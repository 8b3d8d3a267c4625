/* Reading a region of an array in the file's order: on all threads, unless it is encoded. */
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/samples.h"
#include "IO/Array/parts.h"
#include "IO/workers.h"

#include <stdlib.h>

enum { PIECE_BYTES = 1 << 19, DIRECT_PIECE_BYTES = 1 << 22 };

typedef struct axis {
    int64_t first, size, extent; /* of the region, and of the file */
    ptrdiff_t step_bytes;        /* in the view */
    bool is_components;
} axis;

typedef struct worker {
    vp_part_reader bytes;
    void *stored, *scaled;
} worker;

/* The region is a box of elements in the file's order. An element is a pixel if its components lie
 * side by side there, and else a sample. A line runs along the box's first axis. */
typedef struct reading {
    const vp_array *array;
    char *pixels;
    axis axes[VP_ARRAY_AXES];
    int axis_count;
    size_t element_samples;
    int64_t elements, piece_elements;
    bool scales, direct; /* the second if lines are read straight into the view */
    worker *workers;
} reading;

/* Axes that follow on from one another both in the file and in the view become one. */
static void add_axis(reading *run, axis next)
{
    axis *last = run->axis_count ? &run->axes[run->axis_count - 1] : NULL;
    if (last && !next.is_components && !last->is_components && last->size == last->extent &&
        next.step_bytes == last->size * last->step_bytes)
        *last = (axis){next.first * last->extent, next.size * last->extent,
                       next.extent * last->extent, last->step_bytes};
    else
        run->axes[run->axis_count++] = next;
    run->elements *= next.size;
}

static void make_box(reading *run, const vp_view *pixels)
{
    const vp_info *info = &run->array->info;
    const vp_layout *layout = &run->array->layout;
    size_t sample_bytes = vp_type_size(info->type);
    run->elements = 1;
    run->element_samples = 1;
    for (int i = 0; i < VP_ARRAY_AXES; i++) {
        int at = layout->order[i];
        if (at == VP_AXIS_C && run->axis_count == 0)
            run->element_samples = (size_t)info->components;
        else if (at == VP_AXIS_C && info->components > 1)
            add_axis(run,
                     (axis){0, info->components, info->components, (ptrdiff_t)sample_bytes, true});
        else if (at != VP_AXIS_C && (info->size[at] > 1 || at == 0))
            add_axis(run, (axis){pixels->region.index[at], pixels->region.size[at], info->size[at],
                                 pixels->stride_bytes[at]});
    }
    size_t element_bytes = run->element_samples * sample_bytes;
    run->scales = layout->slope != 1 || layout->intercept != 0 || layout->negated ||
                  layout->type != info->type;
    run->direct = !run->scales && run->axes[0].step_bytes == (ptrdiff_t)element_bytes;
    /* Those that are touched again should stay in the cache. */
    bool untouched = run->direct && layout->big_endian != vp_host_is_little_endian();
    int64_t most = (untouched ? DIRECT_PIECE_BYTES : PIECE_BYTES) / (int64_t)element_bytes;
    run->piece_elements = vp_least(run->elements, vp_most(1, most));
}

/* Reads `count` elements of one line, from element number `first` of the box on. */
static vp_status read_run(const reading *run, worker *self, int64_t first, size_t count)
{
    const vp_layout *layout = &run->array->layout;
    char *out = run->pixels;
    int64_t position = 0, stride = 1, component = 0;
    for (const axis *along = run->axes; along < run->axes + run->axis_count; along++) {
        int64_t index = first % along->size;
        first /= along->size;
        out += index * along->step_bytes;
        position += (along->first + index) * stride;
        stride *= along->extent;
        if (along->is_components) component = index;
    }
    size_t stored_bytes = vp_type_size(layout->type), samples = count * run->element_samples;
    void *values = run->direct ? out : self->stored;
    vp_status status =
        vp_parts_read(&self->bytes, (uint64_t)position * run->element_samples * stored_bytes,
                      values, samples * stored_bytes);
    if (status != VP_OK) return status;
    if (layout->big_endian == vp_host_is_little_endian())
        vp_samples_swap(values, stored_bytes, samples);
    if (run->direct) return VP_OK;

    vp_type type = run->array->info.type;
    if (run->scales) {
        double sign = component < layout->negated ? -1 : 1;
        vp_samples_rescale(self->scaled, type, values, layout->type, samples, sign * layout->slope,
                           sign * layout->intercept);
        values = self->scaled;
    }
    size_t bytes = run->element_samples * vp_type_size(type);
    vp_samples_copy(out, run->axes[0].step_bytes, values, (ptrdiff_t)bytes, bytes, count);
    return VP_OK;
}

static vp_status read_piece(void *user, size_t item, int worker_number)
{
    const reading *run = user;
    worker *self = &run->workers[worker_number];
    if (!run->direct && !self->stored) {
        /* No stored sample is wider than the image's. */
        size_t bytes = (size_t)run->piece_elements * run->element_samples *
                       vp_type_size(run->array->info.type);
        self->stored = malloc(2 * bytes);
        if (!self->stored) return vp_fail_memory();
        self->scaled = (char *)self->stored + bytes;
    }
    int64_t at = (int64_t)item * run->piece_elements, line = run->axes[0].size;
    int64_t end = vp_least(at + run->piece_elements, run->elements);
    vp_status status = VP_OK;
    for (int64_t count = 0; at < end && status == VP_OK; at += count) {
        count = vp_least(end - at, line - at % line);
        status = read_run(run, self, at, (size_t)count);
    }
    return status;
}

static vp_status read_in_order(reading *run, vp_job *job, size_t pieces)
{
    vp_status status = VP_OK;
    for (size_t piece = 0; piece < pieces && status == VP_OK; piece++) {
        status = vp_io_progress(job, (double)piece / (double)pieces);
        if (status == VP_OK) status = read_piece(run, piece, 0);
    }
    return status;
}

vp_status vp_array_read(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels)
{
    vp_array *array = reader;
    size_t workers = array->layout.decoder ? 1 : vp_io_workers(job);
    reading run = {array, pixels->data, .workers = calloc(workers, sizeof(worker))};
    if (!run.workers) return vp_fail_memory();
    make_box(&run, pixels);
    for (size_t i = 0; i < workers; i++) run.workers[i].bytes = (vp_part_reader){array, file, job};
    size_t pieces = (size_t)vp_divide_up(run.elements, run.piece_elements);
    vp_status status = array->layout.decoder ? read_in_order(&run, job, pieces)
                                             : vp_io_parallel(job, pieces, read_piece, &run);
    for (size_t i = 0; i < workers; i++) {
        status = vp_parts_leave(&run.workers[i].bytes, status);
        free(run.workers[i].stored);
    }
    free(run.workers);
    vp_region whole = vp_info_region(&array->info);
    if (status != VP_OK || vp_region_equal(&pixels->region, &whole)) vp_array_rest(array);
    return status;
}
