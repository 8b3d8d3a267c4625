/* Moves pixels as a vp_move says, on the host or on a device. */
#include "move.h"

#include "Core/Cpu/sweep.h"
#include "move_text.h"
#include "tiles.h"

#include <string.h>
#include <voxpipe/kernel/border.h>
#include <voxpipe/opencl.h>

enum { MOVE_ROWS = 8, MOVE_SIDE = 64, MOVE_GROUP_ROWS = 4 }; /* as in move.cl */
enum { TILE_BYTES = 64 << 10, TURNED_ROW_BYTES = 1024, TURNED_ROWS = 128 };
enum { SHORT_ROW_BYTES = 1024, SHORT_RUN = 7, SHORT_REVERSED_BYTES = 96, BAND_BYTES = 8 << 10 };

/* Consecutive pixels of the result that show evenly spaced ones, or the constant if `index` is -1.
 */
typedef struct run {
    int64_t index, step, length;
} run;

/* The run that starts at coordinate `at` of the result, and ends by `end`. */
static run run_at(const vp_move *move, const int64_t sizes[4], int axis, int64_t at, int64_t end)
{
    int64_t size = sizes[move->from[axis]], shown = move->start[axis] + move->step[axis] * at;
    run found = {vp_border_index(move->border, shown, size), move->step[axis], end - at};
    const bool outside = shown < 0 || shown >= size;
    if (outside && (move->border <= VP_BORDER_CONSTANT || size == 1)) {
        found.step = 0;
        if (shown < 0) found.length = vp_least(found.length, -shown);
        return found;
    }
    if (outside) found.step = vp_border_index(move->border, shown + 1, size) - found.index;
    /* The border is about to repeat a pixel, or to start again. */
    if (found.step != 1 && found.step != -1) return (run){found.index, 1, 1};

    found.length = vp_least(found.length, found.step > 0 ? size - found.index : found.index + 1);
    return found;
}

void vp_move_request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    const vp_move *move = vp_filter_state(filter);
    const int64_t *sizes = vp_filter_input_info(filter, input)->size;
    for (int axis = 0; axis < 4; axis++) {
        int64_t size = sizes[move->from[axis]], least = size, most = -1;
        vp_range range = vp_range_of(region, axis);
        while (range.from < range.to && most - least + 1 < size) {
            run part = run_at(move, sizes, axis, range.from, range.to);
            /* A request cannot be empty, so the constant asks for the nearest pixel. */
            if (part.index < 0) part.index = move->start[axis] + range.from < 0 ? 0 : size - 1;
            int64_t last = part.index + part.step * (part.length - 1);
            least = vp_least(least, vp_least(part.index, last));
            most = vp_most(most, vp_most(part.index, last));
            range.from += part.length;
        }
        *needed = vp_region_along(needed, (int)move->from[axis], (vp_range){least, most + 1});
    }
}

/* The result's axis that shows the input's x. */
static int turned_axis(const vp_move *move)
{
    int axis = 0;
    while (move->from[axis] != 0) axis++;
    return axis;
}

/* The bits of the border's value, in the input's type. */
static uint64_t constant_of(const vp_filter *filter)
{
    double value = vp_has(filter, "border_value") ? vp_get_number(filter, "border_value") : 0;
    return vp_sample_bits(vp_filter_input_info(filter, 0)->type, value);
}

/* ---- On the host ---- */

typedef struct work {
    const vp_move *move;
    const vp_move_loops *loops;
    const vp_rows *rows;
    const int64_t *sizes;
    vp_view in, out;
    uint64_t constant;
    bool streams; /* the result bypasses the caches */
} work;

/* Where the input's row for a row of the result has its first requested pixel, or NULL. */
static const char *source_row(const work *all, const int64_t at[4])
{
    const vp_move *move = all->move;
    int64_t shown[4] = {all->in.region.index[0]};
    for (int axis = 1; axis < 4; axis++) {
        int64_t from = move->from[axis];
        shown[from] = vp_border_index(move->border, move->start[axis] + move->step[axis] * at[axis],
                                      all->sizes[from]);
        if (shown[from] < 0) return NULL;
    }
    return vp_view_pixel(&all->in, shown);
}

static void move_rows(const work *all, const vp_region *tile, const vp_view *to)
{
    const ptrdiff_t bytes = to->stride_bytes[0];
    int64_t at[4], end = tile->index[0] + tile->size[0];
    memcpy(at, tile->index, sizeof at);
    /* The processor does not foresee reads that go backwards within a row, or from row to row. */
    const run first = run_at(all->move, all->sizes, 0, at[0], end);
    const bool prefetches = first.step < 0 || all->move->step[1] < 0;
    const int64_t lowest =
        first.index - (first.step < 0 ? first.length - 1 : 0) - all->in.region.index[0];
    const char *next = source_row(all, at);
    for (bool more = true; more;) {
        const char *source = next;
        char *out = vp_view_pixel(to, at);
        more = vp_tile_next_row(tile, at);
        next = source_row(all, at);
        for (int64_t k = 0; prefetches && next && k < vp_least(first.length * bytes, 4096); k += 64)
            __builtin_prefetch(next + lowest * bytes + k);
        for (int64_t x = at[0]; x < end;) {
            run part = source ? run_at(all->move, all->sizes, 0, x, end) : (run){-1, 0, end - x};
            if (part.index < 0)
                all->loops->pack(out, (const char *)&all->constant, 0, part.length * to->components,
                                 bytes / to->components);
            else
                all->loops->pack(out, source + (part.index - all->in.region.index[0]) * bytes,
                                 part.step * bytes, part.length, bytes);
            out += part.length * bytes;
            x += part.length;
        }
    }
}

/* A run along x, in each of some rows that are evenly spaced. */
static void move_columns(const work *all, char *to, ptrdiff_t to_pitch, const char *source,
                         ptrdiff_t pitch, run part, int64_t rows)
{
    const ptrdiff_t bytes = all->out.stride_bytes[0], length = part.length * bytes;
    const int components = all->out.components;
    if (part.index < 0) {
        all->loops->pack(to, (const char *)&all->constant, 0, part.length * components,
                         bytes / components);
        vp_copy_rows(to + to_pitch, to_pitch, to, 0, length, rows - 1);
        return;
    }
    const char *from = source + (part.index - all->in.region.index[0]) * bytes;
    if (part.step == -1 && pitch == length && length <= SHORT_REVERSED_BYTES) {
        /* As one long row, which leaves the rows in reverse order too. */
        char reversed[BAND_BYTES];
        all->loops->pack(reversed, from + (rows - 1) * pitch, -bytes, rows * part.length, bytes);
        vp_copy_rows(to, to_pitch, reversed + (rows - 1) * length, -length, length, rows);
        return;
    }
    if (part.step == 1)
        vp_copy_rows(to, to_pitch, from, pitch, length, rows);
    else if (part.length <= SHORT_RUN)
        for (int64_t x = 0; x < part.length; x++)
            vp_copy_rows(to + x * bytes, to_pitch, from + x * part.step * bytes, pitch, bytes,
                         rows);
    else
        for (int64_t y = 0; y < rows; y++)
            all->loops->pack(to + y * to_pitch, from + y * pitch, part.step * bytes, part.length,
                             bytes);
}

/* Finding a short row's runs would cost more than moving them, so a band of rows shares that. */
static void move_bands(const work *all, const vp_region *tile, const vp_view *to)
{
    const int64_t end = tile->index[0] + tile->size[0], bottom = tile->index[1] + tile->size[1];
    const int64_t most = BAND_BYTES / (tile->size[0] * to->stride_bytes[0]);
    int64_t at[4];
    memcpy(at, tile->index, sizeof at);
    do {
        const run band = run_at(all->move, all->sizes, 1, at[1], vp_least(bottom, at[1] + most));
        const char *source = source_row(all, at);
        for (int64_t x = at[0]; x < end;) {
            run part = source ? run_at(all->move, all->sizes, 0, x, end) : (run){-1, 0, end - x};
            move_columns(all, vp_view_at(to, x, at[1], at[2], at[3]), to->stride_bytes[1], source,
                         band.step * all->in.stride_bytes[all->move->from[1]], part, band.length);
            x += part.length;
        }
        at[1] += band.length - 1;
    } while (vp_tile_next_row(tile, at));
}

/* The tile is flat along the two axes that do not take part. */
static void move_turned(const work *all, const vp_region *tile, const vp_view *to)
{
    const vp_move *move = all->move;
    int turned = turned_axis(move);
    int64_t at[4], shown[4];
    memcpy(at, tile->index, sizeof at);
    /* The input's rows are always read forwards. */
    if (move->step[turned] < 0) at[turned] += tile->size[turned] - 1;
    for (int axis = 0; axis < 4; axis++)
        shown[move->from[axis]] = move->start[axis] + move->step[axis] * at[axis];
    all->loops->transpose(vp_view_pixel(to, at), move->step[turned] * to->stride_bytes[turned],
                          vp_view_pixel(&all->in, shown),
                          move->step[0] * all->in.stride_bytes[move->from[0]], tile->size[0],
                          tile->size[turned], to->stride_bytes[0]);
}

/* With scratch memory, the tile is made there first. */
static vp_status move_tile(const void *user, const vp_region *tile, void *scratch)
{
    const work *all = user;
    int turned = turned_axis(all->move);
    vp_view draft = vp_view_packed(scratch, tile, all->out.type, all->out.components);
    /* Rows whose length is a power of two would fall on the same few sets of the cache. */
    if (turned) draft.stride_bytes[turned] += 64;
    const bool is_short = tile->size[0] * all->out.stride_bytes[0] < SHORT_ROW_BYTES;
    (turned     ? move_turned
     : is_short ? move_bands
                : move_rows)(all, tile, scratch ? &draft : &all->out);
    if (scratch && all->streams) vp_view_copy_by(&all->out, &draft, tile, all->rows->stream);
    if (scratch && !all->streams) vp_view_copy(&all->out, &draft, tile);
    return VP_OK;
}

static vp_status move_on_host(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    work all = {vp_filter_state(filter), VP_FOR_JOB(vp_move_loops, job), vp_tiles_rows(job),
                vp_filter_input_info(filter, 0)->size, .constant = constant_of(filter)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    int turned = turned_axis(all.move);
    int64_t bytes = all.out.stride_bytes[0],
            shape[4] = {vp_divide_up(TURNED_ROW_BYTES, bytes), 1, 1, 1};
    if (turned)
        shape[turned] = bytes < 4 ? 2 * TURNED_ROWS : TURNED_ROWS;
    else
        vp_region_run_shape(region, TILE_BYTES / bytes, shape);
    all.streams = vp_tiles_should_stream(&all.out);
    /* A small result would pay more for the scratch memory than it gained. */
    bool drafts =
        bytes <= TURNED_ROW_BYTES &&
        (all.streams || (turned && vp_region_pixels(region) * bytes >= 16 * (int64_t)TILE_BYTES));
    int64_t scratch = (shape[0] * bytes + (turned ? 64 : 0)) * shape[1] * shape[2] * shape[3];
    return vp_tiles_run(job, region, shape, drafts ? (size_t)scratch : 0, move_tile, &all);
}

/* ---- On a device ---- */

static vp_status move_on_device(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const vp_move *move = vp_filter_state(filter);
    const int turned = turned_axis(move);
    const int64_t *size = region->size, order[4] = {0, turned, turned == 1 ? 2 : 1, 3};
    const uint64_t constant = constant_of(filter);
    vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                               VP_BIND_OUTPUT("out"),
                               VP_BIND_DATA("from", move->from, sizeof move->from),
                               VP_BIND_DATA("start", move->start, sizeof move->start),
                               VP_BIND_DATA("step", move->step, sizeof move->step),
                               VP_BIND_INTEGER("border", move->border),
                               VP_BIND_DATA("outside", &constant, sizeof constant),
                               {0}};
    vp_opencl_launch launch = {VP_OPENCL_LAUNCH(vp_move_text),
                               "move_rows",
                               arguments,
                               {(size_t)(size[0] * vp_filter_input_info(filter, 0)->components),
                                (size_t)vp_divide_up(size[1], MOVE_ROWS),
                                (size_t)(size[2] * size[3])}};
    if (!turned) return vp_run_opencl(job, &launch);
    arguments[5] = (vp_argument)VP_BIND_DATA("order", order, sizeof order);
    arguments[6] = (vp_argument){0};
    launch = (vp_opencl_launch){VP_OPENCL_LAUNCH(vp_move_text),
                                "move_turned",
                                arguments,
                                {(size_t)size[0],
                                 (size_t)vp_divide_up(size[turned], MOVE_SIDE) * MOVE_GROUP_ROWS,
                                 (size_t)(size[order[2]] * size[3])},
                                {MOVE_SIDE, MOVE_GROUP_ROWS}};
    return vp_run_opencl(job, &launch);
}

vp_status vp_move_generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    return (vp_job_is_opencl(job) ? move_on_device : move_on_host)(job, filter, region);
}
