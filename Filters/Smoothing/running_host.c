/* Running sums on the CPU. They go down many lines at once, so rows are turned for the x axis,
 * and for the y axis the short rows of several slices are put side by side. */
#include "Core/Cpu/sweep.h"
#include "Core/checked.h"
#include "Filters/Geometry/move.h"
#include "Filters/Smoothing/running.h"

#include <voxpipe/kernel/border.h>

enum {
    SUMS_BYTES = 16 << 10, /* they stay in the first cache */
    MOST_ROW_BYTES = 4096,
    TURNED_ROWS = 64,
    SHORT_ROW = 16,
    CONVERTED_ROWS = 16,
    LEAST_RUN = 256
};

typedef struct plan {
    const vp_running *running;
    const vp_running_loops *loops;
    const vp_move_loops *moves;
    vp_convert_function *convert; /* NULL if the input has the work type */
    vp_view in, out;
    int axis, border;
    bool is_gathered; /* the lines are copied to lie side by side */
    int64_t size;     /* of the image along the axis */
    int64_t span;     /* how many more inputs than results a run has */
    vp_region blocks; /* the job's region, from the start of its first block */
    int64_t shape[4]; /* of an item */
    ptrdiff_t bytes, lanes;
    char *outside, *memory;
    size_t worker_bytes;
} plan;

typedef struct workspace {
    const void **rows;
    char *sums, *turned, *results, *converted;
} workspace;

/* Returns the bytes that it takes. */
static size_t lay_out(const plan *all, char *base, workspace *own)
{
    int64_t run = all->shape[all->axis], inputs = run + all->span, turned = all->is_gathered;
    const int64_t bytes[] = {
        inputs * (int64_t)sizeof(void *), (all->running->terms + 1) * all->lanes * all->bytes,
        turned * inputs * all->lanes * all->bytes, turned * run * all->lanes * all->bytes,
        (all->axis == 0 && all->convert) * inputs * all->in.components * CONVERTED_ROWS *
            all->bytes};
    char *starts[VP_COUNT(bytes)];
    size_t used = 0;
    for (size_t i = 0; i < VP_COUNT(bytes); i++) {
        starts[i] = base ? base + used : NULL;
        used += (size_t)vp_round_up(bytes[i], 64);
    }
    *own = (workspace){(void *)starts[0], starts[1], starts[2], starts[3], starts[4]};
    return used;
}

static char *address(const vp_view *view, const vp_region *item, int axis, int64_t place)
{
    int64_t at[4] = {item->index[0], item->index[1], item->index[2], item->index[3]};
    at[axis] = place;
    return vp_view_at(view, at[0], at[1], at[2], at[3]);
}

/* Turns `count` pixels of the item's rows, from `x` on. */
static void turn(const plan *all, const workspace *own, const vp_region *item, int64_t x,
                 int64_t count, char *to)
{
    ptrdiff_t samples = count * all->in.components, rows = item->size[1],
              pitch = all->in.stride_bytes[1];
    for (ptrdiff_t first = 0; first < rows; first += CONVERTED_ROWS) {
        const char *from = address(&all->in, item, 0, x) + first * pitch;
        ptrdiff_t band = vp_least(CONVERTED_ROWS, rows - first);
        for (ptrdiff_t i = 0; i < band && all->convert; i++)
            all->convert(own->converted + i * samples * all->bytes, from + i * pitch, samples);
        all->moves->transpose(
            to + first * all->bytes, rows * all->bytes, all->convert ? own->converted : from,
            all->convert ? samples * all->bytes : pitch, band, samples, all->bytes);
    }
}

/* Puts `count` rows of each of the item's slices side by side, from `y` on. They keep their type.
 */
static void join_slices(const plan *all, const workspace *own, const vp_region *item, int64_t y,
                        int64_t count, char *to)
{
    (void)own;
    const ptrdiff_t bytes = item->size[0] * all->in.stride_bytes[0];
    const ptrdiff_t pitch = item->size[2] * item->size[0] * all->in.components * all->bytes;
    for (int64_t z = 0; z < item->size[2]; z++)
        vp_copy_rows(to + z * bytes, pitch,
                     address(&all->in, item, 1, y) + z * all->in.stride_bytes[2],
                     all->in.stride_bytes[1], bytes, count);
}

static void scatter(const plan *all, const vp_region *item, const vp_running_lines *lines)
{
    char *to = address(&all->out, item, all->axis, lines->from);
    const ptrdiff_t *strides = all->out.stride_bytes, bytes = item->size[0] * strides[0];
    if (all->axis == 0)
        all->moves->transpose(to, strides[1], lines->out, item->size[1] * all->bytes,
                              item->size[0] * all->in.components, item->size[1], all->bytes);
    for (int64_t z = 0; z < item->size[2] && all->axis == 1; z++)
        vp_copy_rows(to + z * strides[2], strides[1], lines->out + z * bytes, lines->out_pitch,
                     bytes, item->size[1]);
}

static void run_gathered(const plan *all, const workspace *own, const vp_region *item,
                         vp_running_lines *lines)
{
    const int axis = all->axis;
    int64_t first = lines->from + all->running->windows[0].start,
            count = item->size[axis] + all->span;
    int64_t low = vp_most(first, 0), high = vp_least(first + count, all->size);
    lines->lanes = item->size[1 - axis] * item->size[2] * all->in.components;
    lines->convert = axis == 1 ? all->convert : NULL;
    lines->out = own->results;
    lines->out_pitch = lines->lanes * all->bytes;
    (axis == 0 ? turn : join_slices)(all, own, item, low, high - low,
                                     own->turned + (low - first) * lines->out_pitch);
    for (int64_t i = 0; i < count; i++) {
        int64_t shown = vp_border_index(all->border, first + i, all->size);
        bool is_turned = shown >= low && shown < high;
        char *row = own->turned + (is_turned ? shown - first : i) * lines->out_pitch;
        if (!is_turned && shown >= 0)
            (axis == 0 ? turn : join_slices)(all, own, item, shown, 1, row);
        own->rows[i] = shown < 0 ? all->outside : row;
    }
    all->loops->run[all->bytes == 8](lines);
    scatter(all, item, lines);
}

static void run_across_rows(const plan *all, const workspace *own, const vp_region *item,
                            vp_running_lines *lines)
{
    int64_t first = lines->from + all->running->windows[0].start;
    for (int64_t i = 0; i < item->size[all->axis] + all->span; i++) {
        int64_t shown = vp_border_index(all->border, first + i, all->size);
        own->rows[i] = shown < 0 ? all->outside : address(&all->in, item, all->axis, shown);
    }
    lines->lanes = item->size[0] * (all->axis == 2 ? item->size[1] : 1) * all->in.components;
    lines->convert = all->convert;
    lines->out = address(&all->out, item, all->axis, lines->from);
    lines->out_pitch = all->out.stride_bytes[all->axis];
    all->loops->run[all->bytes == 8](lines);
}

static vp_status run_item(void *user, size_t index, int worker)
{
    const plan *all = user;
    workspace own;
    lay_out(all, all->memory + (size_t)worker * all->worker_bytes, &own);
    vp_region item = vp_region_tile(&all->blocks, all->shape, index);
    vp_region_intersect(&item, &all->out.region, &item);
    vp_running_lines lines = {
        all->running,   item.index[all->axis],   item.index[all->axis] + item.size[all->axis],
        .in = own.rows, .outside = all->outside, .scratch = own.sums};
    (all->is_gathered ? run_gathered : run_across_rows)(all, &own, &item, &lines);
    return VP_OK;
}

/* Along x, slices that follow one another in both images pass for one. */
static void merge_slices(plan *all)
{
    vp_view *const views[] = {&all->in, &all->out};
    const int64_t rows = all->out.region.size[1], slices = all->out.region.size[2];
    for (int i = 0; i < 2; i++)
        if (views[i]->region.size[1] != rows || views[i]->region.size[2] != slices ||
            views[i]->stride_bytes[2] != rows * views[i]->stride_bytes[1])
            return;
    for (int i = 0; i < 2; i++) views[i]->region.size[1] *= slices, views[i]->region.size[2] = 1;
}

static void choose_shape(plan *all)
{
    const vp_running *running = all->running;
    int axis = all->axis, beside = axis == 0;
    int64_t early = all->out.region.index[axis] % running->windows[0].length;
    all->blocks = all->out.region;
    all->blocks.index[axis] -= early;
    all->blocks.size[axis] += early;
    int64_t lanes =
        axis == 0
            ? TURNED_ROWS
            : vp_least(MOST_ROW_BYTES, vp_round_up(SUMS_BYTES / running->terms, 256)) / all->bytes;
    for (int i = 0; i < 4; i++) all->shape[i] = 1;
    all->shape[beside] =
        vp_least(all->blocks.size[beside], vp_divide_up(lanes, all->in.components));
    all->shape[axis] =
        vp_least(all->blocks.size[axis],
                 vp_round_up(vp_most(LEAST_RUN, 2 * all->span), running->windows[0].length));
    all->lanes = all->shape[beside] * all->in.components;
    /* Joined rows keep their type, and have only the room of the work type. */
    const bool can_join =
        all->blocks.size[2] > 1 && (ptrdiff_t)vp_type_size(all->in.type) <= all->bytes;
    all->is_gathered = axis == 0 || (axis == 1 && all->lanes <= SHORT_ROW && can_join);
    if (axis == 1 && all->is_gathered) {
        all->shape[2] = vp_least(all->blocks.size[2], TURNED_ROWS / all->lanes);
        all->lanes *= all->shape[2];
    }
    /* Along z, rows that follow one another in both images pass for one. */
    if (axis == 2 && all->in.stride_bytes[1] == all->shape[0] * all->in.stride_bytes[0] &&
        all->out.stride_bytes[1] == all->shape[0] * all->out.stride_bytes[0]) {
        all->shape[1] = vp_least(all->blocks.size[1], vp_most(1, lanes / all->lanes));
        all->lanes *= all->shape[1];
    }
}

vp_status vp_running_on_host(vp_job *job, const vp_filter *part, const vp_running *running,
                             int axis)
{
    plan all = {running,
                VP_FOR_JOB(vp_running_loops, job),
                VP_FOR_JOB(vp_move_loops, job),
                .axis = axis,
                .border = (int)vp_get_number(part, "border"),
                .size = vp_filter_input_info(part, 0)->size[axis],
                .span = vp_running_end(running) - running->windows[0].start,
                .bytes = (ptrdiff_t)vp_type_size(running->work)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    const vp_rows *rows = VP_FOR_JOB(vp_rows, job);
    if (all.in.type != running->work) all.convert = rows->convert[running->work][all.in.type];
    if (axis == 0) merge_slices(&all);
    choose_shape(&all);
    all.worker_bytes = lay_out(&all, NULL, &(workspace){0});
    size_t items = vp_region_tile_count(&all.blocks, all.shape);
    size_t workers = all.worker_bytes * (size_t)vp_least(vp_job_workers(job), (int64_t)items);
    void *memory = NULL;
    status = vp_job_memory(job, workers + (size_t)(all.lanes * all.bytes), &memory);
    if (status != VP_OK) return status;
    all.memory = memory;
    all.outside = all.memory + workers;
    for (ptrdiff_t i = 0; i < all.lanes; i++)
        rows->convert[running->work][VP_F64](all.outside + i * all.bytes, &running->outside, 1);
    return vp_job_parallel(job, items, run_item, &all);
}
