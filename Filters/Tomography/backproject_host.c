/* Backprojects on the CPU. A thread takes a block of voxels, whose sums stay in its second cache,
 * through all the views in order. For a batch of views at a time it copies the patches on which
 * the block lands, as floats with zeros around the detector, and hands them to the inner loops. */
#include "backproject.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Filters/Geometry/tiles.h"
#include "backproject_block.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_VIEWS = 16, BATCH_SAMPLES = 48 << 10, SMALLEST_SIDE = 16 };
static const int BORDERS[2] = {VP_PATCH_COLUMNS, VP_PATCH_ROWS};

typedef struct mapping {
    float matrix[3][4], slack[2]; /* as in vp_ct_patch */
    double row, rise;             /* in the flat form: at the volume's middle, and for each slice */
} mapping;

typedef struct work {
    const vp_job *job;
    const vp_backproject_loops *loops;
    vp_view in, out;
    vp_convert_function *load, *store;
    atomic_bool *overflows;
    vp_ct_form form;
    double middle[3];
    mapping *views;
    int64_t count;
    /* The most that a column and a row move by, for a step along both x and y, and for one along z.
     */
    double slopes[2][2], slack;
    int64_t sum_samples, batch_samples, spare_samples; /* a thread's memory has these in turn */
} work;

/* The least and greatest column, row and p[2] of a box's corners. */
typedef struct extent {
    double least[3], most[3];
} extent;

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* `ends` are the box's first and last coordinates. */
static extent extent_of(const float matrix[3][4], const float ends[3][2])
{
    extent found = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int corner = 0; corner < 8; corner++) {
        const double x = ends[0][corner & 1], y = ends[1][corner >> 1 & 1],
                     z = ends[2][corner >> 2];
        double p[3];
        for (int k = 0; k < 3; k++)
            p[k] = matrix[k][0] * x + matrix[k][1] * y + matrix[k][2] * z + matrix[k][3];
        const double nearness = 1 / p[2];
        for (int k = 0; k < 3; k++) {
            const double place = k < 2 ? p[k] * nearness : p[k];
            found.least[k] = lesser(found.least[k], place);
            found.most[k] = greater(found.most[k], place);
        }
    }
    return found;
}

static float place_of(const work *all, int axis, int64_t index)
{
    return (float)((double)index - all->middle[axis]);
}

static void ends_of(const work *all, const vp_region *box, float ends[3][2])
{
    for (int axis = 0; axis < 3; axis++) {
        ends[axis][0] = place_of(all, axis, box->index[axis]);
        ends[axis][1] = place_of(all, axis, box->index[axis] + box->size[axis] - 1);
    }
}

/* ---- The views ---- */

/* Returns the simplest form that it has. */
static vp_ct_form map_view(const vp_backprojection *what, int64_t view, mapping *map)
{
    double matrix[3][4];
    const vp_ct_form form = vp_backprojection_matrix(what, view, matrix);
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 4; i++) map->matrix[k][i] = (float)matrix[k][i];
    map->row = matrix[1][3];
    map->rise = matrix[1][2];
    return form;
}

/* Sets the view's slack, and notes its slopes. */
static void measure_view(work *all, const float ends[3][2], mapping *map)
{
    const extent reach = extent_of((const float(*)[4])map->matrix, ends);
    double terms[3];
    for (int k = 0; k < 3; k++) {
        terms[k] = fabsf(map->matrix[k][3]);
        for (int axis = 0; axis < 3; axis++)
            terms[k] += fabsf(map->matrix[k][axis]) * greater(-ends[axis][0], ends[axis][1]);
    }
    for (int k = 0; k < 2; k++) {
        const double farthest = greater(-reach.least[k], reach.most[k]);
        map->slack[k] = (float)(0x1p-20 * (terms[k] + farthest * terms[2]) / reach.least[2]);
        all->slack = greater(all->slack, map->slack[k]);
        double slope[3];
        for (int axis = 0; axis < 3; axis++) {
            const double own = map->matrix[k][axis], depth = map->matrix[2][axis];
            slope[axis] =
                greater(fabs(own - reach.least[k] * depth), fabs(own - reach.most[k] * depth)) /
                reach.least[2];
        }
        all->slopes[k][0] = greater(all->slopes[k][0], slope[0] + slope[1]);
        all->slopes[k][1] = greater(all->slopes[k][1], slope[2]);
    }
}

/* ---- Patches ---- */

static void load_pixels(const work *all, float *to, const char *from, int64_t count)
{
    if (all->in.components == 1) {
        all->load(to, from, count);
        return;
    }
    for (int64_t i = 0; i < count; i++) all->load(to + i, from + i * all->in.stride_bytes[0], 1);
}

/* `picture` is the first sample that the input has of the view. */
static void load_row(const work *all, const char *picture, int64_t row, vp_range columns, float *to)
{
    const vp_region *held = &all->in.region;
    const int64_t from = vp_most(columns.from, held->index[0]),
                  count = vp_least(columns.to, held->index[0] + held->size[0]) - from;
    const bool is_held = row >= held->index[1] && row < held->index[1] + held->size[1];
    if (!is_held || count < columns.to - columns.from)
        memset(to, 0, (size_t)(columns.to - columns.from) * sizeof *to);
    if (is_held)
        load_pixels(all, to + (from - columns.from),
                    picture + (row - held->index[1]) * all->in.stride_bytes[1] +
                        (from - held->index[0]) * all->in.stride_bytes[0],
                    count);
}

/* It uses the next line's memory. */
static void load_line(const work *all, const char *picture, double place, vp_range columns,
                      float *restrict to, float *restrict next)
{
    const double row = floor(place + VP_CT_NEGLIGIBLE);
    load_row(all, picture, (int64_t)row, columns, to);
    if (place - row < VP_CT_NEGLIGIBLE) return;
    load_row(all, picture, (int64_t)row + 1, columns, next);
    const float down = (float)(place - row);
    for (int64_t i = 0; i < columns.to - columns.from; i++) to[i] += down * (next[i] - to[i]);
}

/* The columns and rows of a view's patch; false if the block misses the detector. */
static bool find_patch(const work *all, const mapping *map, const float ends[3][2],
                       vp_range ranges[2])
{
    const extent reach = extent_of(map->matrix, ends);
    for (int k = 0; k < 2; k++) {
        const vp_range held = vp_range_of(&all->in.region, k);
        /* The windows' own places are rounded too, and then widened by the slack. */
        const double slack = 2 * map->slack[k];
        const double least = reach.least[k] - slack, most = reach.most[k] + slack;
        if (most < (double)(held.from - 1) || least >= (double)held.to) return false;
        /* The cast rounds down, as nothing is negative by then. */
        const double first = (double)(held.from - BORDERS[k]),
                     last = (double)(held.to + BORDERS[k] - 2);
        ranges[k].from = (int64_t)first + (int64_t)(greater(least, first) - first);
        ranges[k].to = (int64_t)first + (int64_t)(lesser(most, last) - first) + 2;
    }
    return true;
}

static int64_t pitch_for(int64_t columns)
{
    return vp_round_up(columns, VP_PATCH_COLUMNS) |
           VP_PATCH_COLUMNS; /* odd, for the cache's sets */
}

static void fill_patch(const work *all, const vp_ct_block *block, const mapping *map,
                       const char *picture, const vp_range ranges[2], vp_ct_patch *patch)
{
    memcpy(patch->matrix, map->matrix, sizeof patch->matrix);
    for (int k = 0; k < 2; k++) {
        patch->slack[k] = map->slack[k];
        patch->first[k] = (float)ranges[k].from;
        patch->last[k] = (float)vp_least(ranges[k].to - 1, vp_range_of(&all->in.region, k).to);
    }
    float *to = patch->pixels;
    if (all->form != VP_CT_FLAT) {
        for (int64_t row = ranges[1].from; row < ranges[1].to; row++, to += patch->pitch)
            load_row(all, picture, row, ranges[0], to);
        return;
    }
    patch->first[1] = patch->last[1] = 0;
    for (int z = 0; z < block->size[2]; z++, to += patch->pitch)
        load_line(all, picture, map->row + map->rise * block->places[2][z], ranges[0], to,
                  to + patch->pitch);
}

/* ---- Blocks ---- */

static void add_all_views(const work *all, const vp_region *box, const vp_ct_block *block,
                          size_t sample_offset)
{
    const int64_t *held = all->in.region.index;
    float ends[3][2], *const batch = block->sums + all->sum_samples;
    ends_of(all, box, ends);
    vp_ct_patch patches[BATCH_VIEWS];
    int count = 0;
    int64_t used = 0;
    for (int64_t view = 0; view < all->count; view++) {
        vp_range ranges[2];
        if (!find_patch(all, &all->views[view], (const float(*)[2])ends, ranges)) continue;
        const int64_t pitch = pitch_for(ranges[0].to - ranges[0].from),
                      rows = all->form == VP_CT_FLAT ? box->size[2] : ranges[1].to - ranges[1].from;
        if (count == BATCH_VIEWS || used + pitch * rows > all->batch_samples) {
            if (vp_job_cancelled(all->job)) return;
            all->loops->add_views(block, patches, count);
            used = count = 0;
        }
        patches[count].pixels = batch + used;
        patches[count].pitch = (int32_t)pitch;
        const char *picture = vp_view_at(&all->in, held[0], held[1], view, box->index[3]);
        fill_patch(all, block, &all->views[view], picture + sample_offset, ranges,
                   &patches[count++]);
        used += pitch * rows;
    }
    all->loops->add_views(block, patches, count);
}

/* From 65520 on, a value rounds to infinity. */
static bool overflows_half(const float *row, int count)
{
    int any = 0;
    for (int x = 0; x < count; x++) any |= (fabsf(row[x]) >= 65520) & (fabsf(row[x]) < INFINITY);
    return any;
}

static void store_block(const work *all, const vp_region *box, const vp_ct_block *block,
                        size_t sample_offset)
{
    const int64_t *at = box->index;
    float row[VP_BLOCK_SIDE];
    for (int z = 0; z < block->size[2]; z++)
        for (int y = 0; y < block->size[1]; y++) {
            char *to = (char *)vp_view_at(&all->out, at[0], at[1] + y, at[2] + z, at[3]);
            all->loops->copy_row(block, y, z, row);
            if (all->out.type == VP_F16 && overflows_half(row, block->size[0]))
                *all->overflows = true;
            if (all->out.components == 1) all->store(to, row, block->size[0]);
            for (int x = 0; x < block->size[0] && all->out.components > 1; x++)
                all->store(to + sample_offset + x * all->out.stride_bytes[0], row + x, 1);
        }
}

static vp_status make_block(const void *user, const vp_region *box, void *scratch)
{
    const work *all = user;
    vp_ct_block block = {all->form, .sums = scratch};
    for (int axis = 0; axis < 3; axis++) {
        block.size[axis] = (int)box->size[axis];
        for (int i = 0; i < VP_BLOCK_SIDE; i++)
            block.places[axis][i] =
                place_of(all, axis, box->index[axis] + vp_least(i, box->size[axis] - 1));
    }
    for (size_t component = 0; component < (size_t)all->in.components; component++) {
        memset(block.sums, 0, (size_t)all->sum_samples * sizeof *block.sums);
        add_all_views(all, box, &block, component * vp_type_size(all->in.type));
        store_block(all, box, &block, component * vp_type_size(all->out.type));
    }
    return VP_OK;
}

/* Sets the memory for blocks of that shape, and returns the samples of their largest patch. */
static int64_t allow_for(work *all, const int64_t shape[4])
{
    int64_t size[2];
    for (int k = 0; k < 2; k++) {
        const double span = all->slopes[k][0] * (double)(vp_most(shape[0], shape[1]) - 1) +
                            all->slopes[k][1] * (double)(shape[2] - 1) + 4 * all->slack;
        size[k] = (int64_t)lesser(span + 4, (double)all->in.region.size[k] + 2.0 * BORDERS[k]);
    }
    const int64_t pitch = pitch_for(size[0]),
                  patch = pitch * (all->form == VP_CT_FLAT ? shape[2] : size[1]);
    all->sum_samples =
        vp_round_up(shape[0], SMALLEST_SIDE) * vp_round_up(shape[1], SMALLEST_SIDE) * shape[2];
    /* Small blocks come with small budgets. */
    all->batch_samples = vp_most(
        patch, vp_least(BATCH_VIEWS * patch, vp_least(BATCH_SAMPLES, 2 * all->sum_samples)));
    all->spare_samples = pitch * (all->form == VP_CT_FLAT ? 1 : VP_PATCH_ROWS) + VP_PATCH_COLUMNS;
    return patch;
}

/* The largest blocks whose patches fit the cache, and of which each thread gets several. */
static void choose_blocks(work *all, const vp_region *region, int64_t shape[4])
{
    const size_t workers = (size_t)vp_job_workers(all->job);
    for (int64_t side = VP_BLOCK_SIDE;; side /= 2) {
        const int64_t most[4] = {side, side, side > SMALLEST_SIDE ? VP_BLOCK_DEPTH : 4, 1};
        for (int axis = 0; axis < 4; axis++) shape[axis] = vp_least(region->size[axis], most[axis]);
        /* A slab of 17 slices is better as 9 and 8 than as 16 and 1. */
        shape[2] = vp_divide_up(region->size[2], vp_divide_up(region->size[2], shape[2]));
        const bool fits = allow_for(all, shape) <= BATCH_SAMPLES;
        if (side == SMALLEST_SIDE ||
            (fits && vp_region_tile_count(region, shape) > 2 * (workers - 1)))
            return;
    }
}

static vp_status run_blocks(vp_job *job, work *all, const vp_backprojection *what,
                            const vp_region *region)
{
    float ends[3][2];
    ends_of(all, region, ends);
    for (int64_t view = 0; view < all->count; view++) {
        const vp_ct_form form = map_view(what, view, &all->views[view]);
        if (form > all->form) all->form = form;
        measure_view(all, (const float(*)[2])ends, &all->views[view]);
    }
    int64_t shape[4];
    choose_blocks(all, region, shape);
    const int64_t samples = all->sum_samples + all->batch_samples + all->spare_samples;
    if (samples > INT32_MAX)
        return vp_fail(VP_ERR_ARGUMENT, "a few voxels cover over 2^31 pixels: bin the projections");
    const vp_status status = vp_tiles_run(job, &all->out.region, shape,
                                          (size_t)samples * sizeof(float), make_block, all);
    return status == VP_OK && vp_job_cancelled(job) ? vp_fail_cancelled() : status;
}

vp_status vp_backproject_on_host(vp_job *job, const vp_backprojection *what,
                                 const vp_region *region)
{
    work all = {job, VP_FOR_JOB(vp_backproject_loops, job), .overflows = what->overflows,
                .count = what->scan->count};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    const vp_rows *rows = vp_tiles_rows(job);
    all.load = all.in.type == VP_F16 && all.loops->widen ? all.loops->widen
                                                         : rows->convert[VP_F32][all.in.type];
    all.store = all.out.type == VP_F16 && all.loops->narrow ? all.loops->narrow
                                                            : rows->convert[all.out.type][VP_F32];
    for (int axis = 0; axis < 3; axis++)
        all.middle[axis] = (double)(what->volume->size[axis] - 1) / 2;
    all.views = calloc((size_t)all.count, sizeof *all.views);
    status = all.views ? run_blocks(job, &all, what, region) : vp_fail_memory();
    free(all.views);
    return status;
}
