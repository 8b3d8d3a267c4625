/* Makes one pixel of each box of the input, on the host or on a device. */
#include "shrink.h"

#include "Core/checked.h"
#include "Core/job.h"
#include "shrink_text.h"
#include "tiles.h"

#include <string.h>
#include <voxpipe/opencl.h>

enum { SHRINK_GROUP = 256, KEEP_LANES = 8 }; /* as in shrink.cl */
/* A tile's totals stay in the first cache, and it reads at least this much of the input. */
enum { TOTAL_SAMPLES = 2048, TILE_SAMPLES = 1 << 16 };

static int64_t box_pixels(const vp_shrink *shrink)
{
    return shrink->box[0] * shrink->box[1] * shrink->box[2] * shrink->box[3];
}

void vp_shrink_outline(const vp_filter *filter, vp_outline *outline)
{
    const vp_shrink *shrink = vp_filter_state(filter);
    if (shrink->op < VP_SHRINK_SUM)
        outline->info->type = vp_filter_input_info(filter, 0)->type;
    else if (vp_filter_cast_type(filter))
        outline->info->type = vp_filter_cast_type(filter);
    outline->cost = (shrink->op == VP_SHRINK_MEDIAN ? 50 : 6) * (double)box_pixels(shrink);
}

/* The boxes of a region of the result, as far as they are within `limits`. */
static vp_region boxes_of(const vp_shrink *shrink, const vp_region *region, const vp_region *limits)
{
    vp_region boxes;
    for (int axis = 0; axis < 4; axis++) {
        boxes.index[axis] = region->index[axis] * shrink->box[axis];
        boxes.size[axis] = vp_least(region->size[axis] * shrink->box[axis],
                                    vp_range_of(limits, axis).to - boxes.index[axis]);
    }
    return boxes;
}

void vp_shrink_request(const vp_filter *filter, int input, const vp_region *region,
                       vp_region *needed)
{
    vp_region whole = vp_info_region(vp_filter_input_info(filter, input));
    *needed = boxes_of(vp_filter_state(filter), region, &whole);
}

uint64_t vp_shrink_nan_keys(vp_type type)
{
    static const int fraction_bits[VP_TYPE_COUNT] = {[VP_F16] = 10, [VP_F32] = 23, [VP_F64] = 52};
    return 2 * ((UINT64_C(1) << fraction_bits[type]) - 1);
}

/* A minimum reverses the keys, and then takes the NaNs round to the top again. */
static void ranking(vp_shrink_op op, vp_type type, uint64_t *flip, uint64_t *shift)
{
    *flip = op == VP_SHRINK_MIN ? UINT64_MAX : 0;
    *shift = op == VP_SHRINK_MIN ? 0 - vp_shrink_nan_keys(type) : 0;
}

/* ---- On the host ---- */

/* Values are floating-point for a sum, and otherwise keys. */
typedef struct work {
    const vp_shrink *shrink;
    const vp_shrink_loops *loops;
    vp_view in, out;
    vp_convert_function *load, *store;
    vp_combine_function *combine;
    vp_fold_function *fold;
    uint64_t flip, shift;
    int64_t value_bytes, room; /* scratch memory is two arrays of `room` values */
    int64_t rows;              /* of the result, which are made together */
} work;

static void finish(const work *all, void *to, void *totals, int64_t samples)
{
    if (all->shrink->op == VP_SHRINK_SUM && all->shrink->divisor != 1)
        all->loops->divide[all->value_bytes](totals, samples, all->shrink->divisor);
    all->store(to, totals, samples);
}

static void shrink_stretch(const work *all, char *to, const char *from, int64_t pixels,
                           char *values)
{
    const int64_t components = all->in.components, bytes = components * all->value_bytes;
    all->load(values, from, pixels * components);
    if (components == 1) {
        all->fold(values, pixels, all->flip, all->shift);
        finish(all, to, values, 1);
        return;
    }
    for (int64_t done = VP_SHRINK_LANES; done < pixels; done += VP_SHRINK_LANES)
        all->combine(values, values + done * bytes,
                     vp_least(VP_SHRINK_LANES, pixels - done) * components, all->flip, all->shift);
    for (int64_t half = VP_SHRINK_LANES / 2; half > 0; half /= 2)
        if (pixels > half)
            all->combine(values, values + half * bytes, vp_least(half, pixels - half) * components,
                         all->flip, all->shift);
    finish(all, to, values, components);
}

static void shrink_in_lanes(const void *user, const vp_region *tile, void *scratch)
{
    const work *all = user;
    const int64_t length = all->shrink->box[0], end = vp_range_of(&all->in.region, 0).to;
    int64_t at[4];
    memcpy(at, tile->index, sizeof at);
    do {
        for (int64_t x = at[0]; x < at[0] + tile->size[0]; x++)
            shrink_stretch(all, vp_view_at(&all->out, x, at[1], at[2], at[3]),
                           vp_view_at(&all->in, x * length, at[1], at[2], at[3]),
                           vp_least(length, end - x * length), scratch);
    } while (vp_tile_next_row(tile, at));
}

/* Makes `rows` rows from `first` on, whose boxes are all of one size. */
static void shrink_rows(const work *all, const int64_t first[4], int64_t width, int64_t rows,
                        char *totals)
{
    const vp_shrink *shrink = all->shrink;
    const vp_region boxes =
        boxes_of(shrink, &(vp_region){{first[0], first[1], first[2], first[3]}, {width, 1, 1, 1}},
                 &all->in.region);
    const int64_t samples = boxes.size[0] * all->in.components, bytes = samples * all->value_bytes;
    char *values = totals + all->room * all->value_bytes;
    int64_t at[4];
    memcpy(at, boxes.index, sizeof at);
    bool started = false;
    do {
        const char *from = vp_view_pixel(&all->in, at);
        for (int64_t row = 0; row < rows; row++)
            all->load((started ? values : totals) + row * bytes,
                      from + row * all->in.stride_bytes[1], samples);
        if (started) all->combine(totals, values, rows * samples, all->flip, all->shift);
        started = true;
    } while (vp_tile_next_row(&boxes, at));

    for (int64_t row = 0; row < rows; row++) {
        char *own = totals + row * bytes;
        if (shrink->box[0] > 1)
            all->loops->add_columns[all->value_bytes](values, own, width, shrink->box[0],
                                                      all->in.components);
        finish(all, vp_view_pixel(&all->out, first) + row * all->out.stride_bytes[1],
               shrink->box[0] > 1 ? values : own, width * all->in.components);
    }
}

static void shrink_boxes(const void *user, const vp_region *tile, void *scratch)
{
    const work *all = user;
    int64_t at[4];
    memcpy(at, tile->index, sizeof at);
    do {
        int64_t rows = vp_least(all->rows, tile->index[1] + tile->size[1] - at[1]);
        shrink_rows(all, at, tile->size[0], rows, scratch);
        at[1] += rows - 1;
    } while (vp_tile_next_row(tile, at));
}

static bool is_short_integer(vp_type type)
{
    return vp_type_size(type) <= 2 && type != VP_F16;
}

/* The sum of so few short integers is exact in a float, and their mean is either half-way between
 * two integers or further from that than the division errs. */
static bool suits_floats(const vp_shrink *shrink, vp_type in, vp_type out)
{
    return !shrink->in_lanes && box_pixels(shrink) <= 128 && is_short_integer(in) &&
           (is_short_integer(out) || out == VP_F32);
}

static vp_status shrink_on_host(vp_job *job, const vp_shrink *shrink, const vp_region *region)
{
    work all = {shrink, VP_FOR_JOB(vp_shrink_loops, job)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    if (shrink->op == VP_SHRINK_MEDIAN) return vp_shrink_medians(job, shrink, &all.in, &all.out);

    const vp_rows *rows = vp_tiles_rows(job);
    const bool sums = shrink->op == VP_SHRINK_SUM;
    const vp_type real = suits_floats(shrink, all.in.type, all.out.type) ? VP_F32 : VP_F64;
    all.value_bytes = (int64_t)vp_type_size(sums ? real : all.in.type);
    all.load = sums ? rows->convert[real][all.in.type] : rows->to_key[all.in.type];
    all.store = sums ? rows->convert[all.out.type][real] : rows->from_key[all.in.type];
    all.combine = sums ? all.loops->add[all.value_bytes] : all.loops->keep[all.value_bytes];
    all.fold = sums ? all.loops->add_all : all.loops->keep_all[all.value_bytes];
    ranking(shrink->op, all.in.type, &all.flip, &all.shift);

    int64_t shape[4], across = shrink->box[0] * all.in.components;
    vp_region_run_shape(
        region,
        vp_most(TOTAL_SAMPLES / across, TILE_SAMPLES / (box_pixels(shrink) * all.in.components)),
        shape);
    if (shrink->in_lanes)
        return vp_tiles_run(job, shape, (size_t)(across * all.value_bytes), shrink_in_lanes, &all);
    shape[0] = vp_least(shape[0], vp_divide_up(2 * (int64_t)TOTAL_SAMPLES, across));
    /* Rows that follow one another in the input too are read in one long stretch. */
    all.rows =
        shrink->box[1] > 1 ? 1 : vp_least(shape[1], vp_divide_up(TOTAL_SAMPLES, shape[0] * across));
    all.room = all.rows * shape[0] * across;
    return vp_tiles_run(job, shape, (size_t)(2 * all.room * all.value_bytes), shrink_boxes, &all);
}

/* ---- On a device ---- */

static const char *kernel_for(const vp_shrink *shrink)
{
    const int64_t *box = shrink->box;
    if (shrink->op == VP_SHRINK_MEDIAN) return "median_of_lines";
    if (shrink->op != VP_SHRINK_SUM) return shrink->in_lanes ? "keep_in_lanes" : "keep_lines";
    if (shrink->in_lanes) return "add_in_lanes";
    return (box[0] > 1) + (box[1] > 1) + (box[2] > 1) + (box[3] > 1) > 1 ? "add_boxes"
                                                                         : "add_lines";
}

static vp_status shrink_on_device(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const vp_shrink *shrink = vp_filter_state(filter);
    const vp_info *input = vp_filter_input_info(filter, 0);
    uint64_t flip, shift,
        limit =
            (UINT64_MAX >> (64 - 8 * vp_type_size(input->type))) - vp_shrink_nan_keys(input->type);
    ranking(shrink->op, input->type, &flip, &shift);
    vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                               VP_BIND_OUTPUT("out"),
                               VP_BIND_DATA("box", shrink->box, sizeof shrink->box),
                               VP_BIND_DATA("flip", &flip, sizeof flip),
                               VP_BIND_DATA("shift", &shift, sizeof shift),
                               {0}};
    if (shrink->op >= VP_SHRINK_SUM) {
        vp_status status = vp_job_need_doubles(job);
        if (status != VP_OK) return status;
        arguments[3] = shrink->op == VP_SHRINK_SUM
                           ? (vp_argument)VP_BIND_NUMBER("divisor", shrink->divisor)
                           : (vp_argument)VP_BIND_DATA("limit", &limit, sizeof limit);
        arguments[4] = (vp_argument){0};
    }
    const int64_t *size = region->size;
    const size_t lanes = !shrink->in_lanes             ? 1
                         : shrink->op == VP_SHRINK_SUM ? VP_SHRINK_LANES
                                                       : KEEP_LANES,
                 width = (size_t)(size[0] * input->components);
    vp_opencl_launch launch = {VP_OPENCL_LAUNCH(vp_shrink_text),
                               kernel_for(shrink),
                               arguments,
                               {width * lanes, (size_t)size[1], (size_t)(size[2] * size[3])}};
    /* What is collapsed along x is narrow, so its work-groups are tall. */
    if (shrink->in_lanes || width == 1) {
        launch.group[0] = lanes;
        launch.group[1] = shrink->in_lanes ? SHRINK_GROUP / lanes : 64;
    }
    return vp_run_opencl(job, &launch);
}

vp_status vp_shrink_generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    return vp_job_is_opencl(job) ? shrink_on_device(job, filter, region)
                                 : shrink_on_host(job, vp_filter_state(filter), region);
}
