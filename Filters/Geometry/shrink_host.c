/* Makes one pixel of each box of the input on the host. Short rows are packed into a band, which
 * passes for one long row. */
#include "shrink.h"

#include "Core/Cpu/sweep.h"
#include "move.h"
#include "tiles.h"

#include <string.h>

/* A tile's totals stay in the first cache, and it reads at least this much of the input. */
enum { TOTAL_SAMPLES = 2048, TILE_SAMPLES = 1 << 16, SHORT_ROW = 64, ABREAST_ROW = 40 };

/* Values are floating-point for a sum, and otherwise keys. */
typedef struct work {
    const vp_shrink *shrink;
    const vp_shrink_loops *loops;
    const vp_move_loops *moves;
    vp_view in, out;
    vp_convert_function *load, *store;
    vp_combine_function *combine;
    vp_fold_function *fold;
    vp_means_function *means;              /* NULL unless it suits */
    vp_convert_function *store_means;      /* NULL for f32 */
    ptrdiff_t offsets[VP_MEANS_MOST_ROWS]; /* of a box's rows, for `means` */
    bool is_abreast;
    uint64_t flip, shift;
    int64_t value_bytes;
    int64_t
        room_bytes; /* scratch memory is the totals, values and packed rows, of this size each */
    int64_t rows;   /* the most rows of the result in a band */
    int axis;       /* along which those follow one another */
} work;

/* Rows of the result whose boxes are all of one size. */
typedef struct band {
    int64_t first[4], width, rows;
    char *totals, *values, *packed;
} band;

static void finish(const work *all, void *to, void *totals, int64_t samples)
{
    if (all->shrink->op == VP_SHRINK_SUM && all->shrink->divisor != 1)
        all->loops->divide[all->value_bytes](totals, samples, all->shrink->divisor);
    all->store(to, totals, samples);
}

/* Combines `count` runs of `samples` values into the first, in the order of the lanes. */
static void combine_lanes(const work *all, char *values, int64_t count, int64_t samples)
{
    const int64_t bytes = samples * all->value_bytes;
    for (int64_t done = VP_SHRINK_LANES; done < count; done += VP_SHRINK_LANES)
        all->combine(values, values + done * bytes,
                     vp_least(VP_SHRINK_LANES, count - done) * samples, all->flip, all->shift);
    for (int64_t half = VP_SHRINK_LANES / 2; half > 0; half /= 2)
        if (count > half)
            all->combine(values, values + half * bytes, vp_least(half, count - half) * samples,
                         all->flip, all->shift);
}

static ptrdiff_t input_pitch(const work *all)
{
    return all->shrink->box[all->axis] * all->in.stride_bytes[all->axis];
}

/* The band's input for one row of its boxes, without gaps. */
static const char *pack(const work *all, const band *own, const char *from, ptrdiff_t bytes,
                        char *room)
{
    if (own->rows == 1 || input_pitch(all) == bytes) return from;
    vp_copy_rows(room, bytes, from, input_pitch(all), bytes, own->rows);
    return room;
}

/* Where the band's results go, without gaps. If that is not the output, unpack() must follow. */
static char *results_of(const work *all, const band *own)
{
    const bool is_packed =
        own->rows == 1 || all->out.stride_bytes[all->axis] == own->width * all->out.stride_bytes[0];
    return is_packed ? vp_view_pixel(&all->out, own->first) : own->packed;
}

static void unpack(const work *all, const band *own)
{
    const ptrdiff_t bytes = own->width * all->out.stride_bytes[0];
    if (results_of(all, own) == own->packed)
        vp_copy_rows(vp_view_pixel(&all->out, own->first), all->out.stride_bytes[all->axis],
                     own->packed, bytes, bytes, own->rows);
}

/* Each row has one short box, and the band is turned so that those are side by side. */
static void shrink_abreast(const work *all, const band *own, const vp_region *boxes)
{
    const int64_t length = boxes->size[0], samples = own->rows * all->in.components;
    const ptrdiff_t pixel = all->in.stride_bytes[0];
    all->moves->transpose(own->packed, own->rows * pixel, vp_view_pixel(&all->in, boxes->index),
                          input_pitch(all), own->rows, length, pixel);
    all->load(own->totals, own->packed, length * samples);
    combine_lanes(all, own->totals, length, samples);
    finish(all, results_of(all, own), own->totals, samples);
}

static void shrink_in_lanes(const work *all, const band *own, const vp_region *boxes)
{
    const int64_t length = all->shrink->box[0], components = all->in.components;
    const ptrdiff_t bytes = components * all->value_bytes;
    const char *row = vp_view_pixel(&all->in, boxes->index);
    char *total = own->totals;
    for (int64_t i = 0; i < own->rows; i++) {
        for (int64_t x = 0; x < boxes->size[0]; x += length, total += bytes) {
            const int64_t pixels = vp_least(length, boxes->size[0] - x);
            all->load(own->values, row + i * input_pitch(all) + x * all->in.stride_bytes[0],
                      pixels * components);
            if (components == 1)
                all->fold(own->values, pixels, all->flip, all->shift);
            else
                combine_lanes(all, own->values, pixels, components);
            vp_copy_small(total, own->values, bytes);
        }
    }
    finish(all, results_of(all, own), own->totals, own->rows * own->width * components);
}

static void shrink_in_steps(const work *all, const band *own, const vp_region *boxes)
{
    const int64_t samples = own->rows * boxes->size[0] * all->in.components;
    const int64_t width = all->shrink->box[0], pixels = own->rows * own->width;
    int64_t at[4];
    memcpy(at, boxes->index, sizeof at);
    bool started = false;
    do {
        all->load(started ? own->values : own->totals,
                  pack(all, own, vp_view_pixel(&all->in, at),
                       boxes->size[0] * all->in.stride_bytes[0], own->packed),
                  samples);
        if (started) all->combine(own->totals, own->values, samples, all->flip, all->shift);
        started = true;
    } while (vp_tile_next_row(boxes, at));
    if (width > 1)
        all->loops->add_columns[all->value_bytes](own->values, own->totals, pixels, width,
                                                  all->in.components);
    finish(all, results_of(all, own), width > 1 ? own->values : own->totals,
           pixels * all->in.components);
}

static void shrink_at_once(const work *all, const band *own, const vp_region *boxes)
{
    const int rows = (int)(boxes->size[1] * boxes->size[2] * boxes->size[3]);
    const ptrdiff_t bytes = boxes->size[0] * all->in.stride_bytes[0];
    const char *from = vp_view_pixel(&all->in, boxes->index);
    char *results = results_of(all, own);
    float *means = (void *)(all->store_means ? own->totals : results);
    if (own->width < VP_MEANS_BLOCK) {
        ptrdiff_t offsets[VP_MEANS_MOST_ROWS];
        for (int i = 0; i < rows; i++) {
            offsets[i] = i * own->rows * bytes;
            vp_copy_rows(own->values + offsets[i], bytes, from + all->offsets[i], input_pitch(all),
                         bytes, own->rows);
        }
        all->means(means, own->values, offsets, rows, own->rows * own->width);
    }
    for (int64_t i = 0; i < own->rows && own->width >= VP_MEANS_BLOCK; i++)
        all->means(means + i * own->width, from + i * input_pitch(all), all->offsets, rows,
                   own->width);
    if (all->store_means) all->store_means(results, means, own->rows * own->width);
}

static vp_status shrink_tile(const void *user, const vp_region *tile, void *scratch)
{
    const work *all = user;
    const int axis = all->axis;
    band own = {.width = tile->size[0], .totals = scratch};
    own.values = own.totals + all->room_bytes;
    own.packed = own.values + all->room_bytes;
    memcpy(own.first, tile->index, sizeof own.first);
    const int64_t *first = own.first;
    /* A box that is cut short has a band of its own. */
    const int64_t end = vp_least(vp_range_of(tile, axis).to,
                                 vp_range_of(&all->in.region, axis).to / all->shrink->box[axis]);
    do {
        own.rows = vp_most(1, vp_least(all->rows, end - first[axis]));
        const vp_region row = {{first[0], first[1], first[2], first[3]}, {own.width, 1, 1, 1}};
        const vp_region boxes = vp_shrink_boxes(all->shrink, &row, &all->in.region);
        if (all->shrink->in_lanes)
            (all->is_abreast ? shrink_abreast : shrink_in_lanes)(all, &own, &boxes);
        else if (all->means && own.rows * own.width >= VP_MEANS_BLOCK)
            shrink_at_once(all, &own, &boxes);
        else
            shrink_in_steps(all, &own, &boxes);
        unpack(all, &own);
        own.first[axis] += own.rows - 1;
    } while (vp_tile_next_row(tile, own.first));
    return VP_OK;
}

static bool is_short_integer(vp_type type)
{
    return vp_type_size(type) <= 2 && type != VP_F16;
}

/* The sum of so few short integers is exact in a float, and their mean is either half-way between
 * two integers or further from that than the division errs. */
static bool suits_floats(const vp_shrink *shrink, vp_type in, vp_type out)
{
    return !shrink->in_lanes && vp_shrink_pixels(shrink) <= 128 && is_short_integer(in) &&
           (is_short_integer(out) || out == VP_F32);
}

static void choose_loops(work *all, const vp_rows *rows)
{
    const vp_shrink *shrink = all->shrink;
    const vp_type in = all->in.type, out = all->out.type;
    const bool sums = shrink->op == VP_SHRINK_SUM;
    const vp_type real = suits_floats(shrink, in, out) ? VP_F32 : VP_F64;
    all->value_bytes = (int64_t)vp_type_size(sums ? real : in);
    all->load = sums ? rows->convert[real][in] : rows->to_key[in];
    all->store = sums ? rows->convert[out][real] : rows->from_key[in];
    all->combine = sums ? all->loops->add[all->value_bytes] : all->loops->keep[all->value_bytes];
    all->fold = sums ? all->loops->add_all : all->loops->keep_all[all->value_bytes];
    vp_shrink_ranking(shrink->op, in, &all->flip, &all->shift);

    const int64_t *box = shrink->box, box_rows = box[1] * box[2] * box[3];
    if (shrink->in_lanes || all->in.components > 1 || box[0] != 2 ||
        box_rows > VP_MEANS_MOST_ROWS || (real != VP_F32 && (in != VP_F32 || out != VP_F32)))
        return;
    all->means = all->loops->means[in];
    all->store_means = out == VP_F32 ? NULL : rows->convert[out][VP_F32];
    const ptrdiff_t *strides = all->in.stride_bytes;
    for (int64_t i = 0; i < box_rows; i++)
        all->offsets[i] = i % box[1] * strides[1] + i / box[1] % box[2] * strides[2] +
                          i / (box[1] * box[2]) * strides[3];
}

static void choose_bands(work *all, const vp_region *region, int64_t shape[4])
{
    const vp_shrink *shrink = all->shrink;
    const int64_t across = shrink->box[0] * all->in.components;
    const int64_t box_samples = vp_shrink_pixels(shrink) * all->in.components;
    vp_region_run_shape(region, vp_most(TOTAL_SAMPLES / across, TILE_SAMPLES / box_samples), shape);
    if (!shrink->in_lanes)
        shape[0] = vp_least(shape[0], vp_divide_up(2 * (int64_t)TOTAL_SAMPLES, across));
    all->axis = shape[1] > 1 ? 1 : 2;
    /* The samples that a row takes in scratch memory. */
    int64_t held = shape[0] * across, most = shape[all->axis];
    const bool has_gaps = input_pitch(all) != shape[0] * shrink->box[0] * all->in.stride_bytes[0];
    all->is_abreast = shrink->in_lanes && shape[0] == 1 && held < ABREAST_ROW;
    if (all->means && shape[0] < VP_MEANS_BLOCK)
        held = shape[0] * box_samples;
    else if (shrink->in_lanes && !all->is_abreast)
        held = shape[0] * all->in.components;
    else if (!all->means && has_gaps && held >= SHORT_ROW)
        most = 1;
    all->rows = vp_least(most, vp_divide_up(TOTAL_SAMPLES, held));
    all->room_bytes =
        vp_round_up(vp_most(all->rows * held, across) * (int64_t)sizeof(double), VP_CACHE_LINE);
}

vp_status vp_shrink_on_host(vp_job *job, const vp_shrink *shrink, const vp_region *region)
{
    work all = {shrink, VP_FOR_JOB(vp_shrink_loops, job), VP_FOR_JOB(vp_move_loops, job)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    if (shrink->op == VP_SHRINK_MEDIAN) return vp_shrink_medians(job, shrink, &all.in, &all.out);
    int64_t shape[4];
    choose_loops(&all, vp_tiles_rows(job));
    choose_bands(&all, region, shape);
    return vp_tiles_run(job, region, shape, 3 * (size_t)all.room_bytes, shrink_tile, &all);
}
