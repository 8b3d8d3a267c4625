/* The step that samples an image on another grid. */
#include "warp.h"

#include "Core/job.h"
#include "sample.h"
#include "warp_text.h"

#include <stdlib.h>
#include <string.h>
#include <voxpipe/opencl.h>

enum { WARP_ROWS = 8 }; /* as in warp.cl */
/* Tiles are thick, so that what a turned one reads is used again while it is in the cache. */
enum { TILE_SIDE = 16, TILE_ROWS = TILE_SIDE * TILE_SIDE, SHORT_ROW = 12 };
enum { FIELD = 1 };

/* ---- The lattice ---- */

vp_status vp_warp_aim(vp_warp *warp, const vp_info *input, vp_affine transform, vp_unit field_unit)
{
    const vp_info *grid = &warp->grid;
    vp_affine to_pixels = vp_affine_of_grid(input);
    if (!vp_affine_invert(&to_pixels))
        return vp_fail(VP_ERR_ARGUMENT, "the input's axes lie in one plane");
    double factor = vp_unit_factor(grid->unit, input->unit);
    to_pixels = vp_affine_after(
        to_pixels, vp_affine_after(vp_affine_scaling(factor, factor, factor), transform));
    const vp_affine map = vp_affine_after(to_pixels, vp_affine_of_grid(grid));

    vp_lattice *lattice = &warp->lattice;
    for (int axis = 0; axis < 3; axis++) {
        if (input->size[axis] >= VP_FARTHEST || grid->size[axis] >= VP_FARTHEST)
            return vp_fail(VP_ERR_UNSUPPORTED, "a size along %c is over the limit of %d pixels",
                           "xyz"[axis], VP_FARTHEST - 1);
        double reach = fabs(map.offset[axis]);
        for (int along = 0; along < 3; along++)
            reach += fabs(map.matrix[axis][along]) * (double)(grid->size[along] - 1);
        if (!(reach < VP_FARTHEST))
            return vp_fail(VP_ERR_ARGUMENT,
                           "the result lies up to %g pixels from the input along %c, over the "
                           "limit of %d; are their units and the transform right?",
                           reach, "xyz"[axis], VP_FARTHEST);
        /* Half of 2^-28 pixel, so that cutting a position to that rounds it. */
        lattice->start[axis] = llround(ldexp(map.offset[axis], 32)) + 8;
        for (int along = 0; along < 3; along++) {
            double step = ldexp(map.matrix[axis][along], 32);
            /* Noise would hide that two grids are aligned. */
            if (!(fabs(step) * (double)(grid->size[along] - 1) >= 0.5)) step = 0;
            lattice->step[axis][along] = (int64_t)floor(step);
            lattice->fine[axis][along] = (uint64_t)ldexp(step - floor(step), 32);
            lattice->per_field[axis][along] = vp_bits_of_f64(
                to_pixels.matrix[axis][along] * vp_unit_factor(field_unit, grid->unit));
        }
    }
    return VP_OK;
}

/* The least and the greatest position along an axis, over a region of the result. */
static void extremes(const vp_lattice *lattice, int axis, const vp_region *region, int64_t *least,
                     int64_t *most)
{
    *least = *most = lattice->start[axis];
    for (int along = 0; along < 3; along++) {
        int64_t first = vp_lattice_term(lattice, axis, along, region->index[along]);
        int64_t last = vp_lattice_term(lattice, axis, along, vp_range_of(region, along).to - 1);
        *least += vp_least(first, last);
        *most += vp_most(first, last);
    }
}

bool vp_warp_may_overlap(const vp_warp *warp, const vp_info *input)
{
    const vp_region whole = vp_info_region(&warp->grid);
    for (int axis = 0; axis < 3; axis++) {
        int64_t least, most;
        extremes(&warp->lattice, axis, &whole, &least, &most);
        if (vp_nearest_to(most) < 0 || vp_nearest_to(least) >= input->size[axis]) return false;
    }
    return true;
}

void vp_warp_regrid(const vp_warp *warp, vp_info *info)
{
    for (int axis = 0; axis < 3; axis++) {
        info->size[axis] = warp->grid.size[axis];
        info->spacing[axis] = warp->grid.spacing[axis];
        info->origin[axis] = warp->grid.origin[axis];
    }
    memcpy(info->direction, warp->grid.direction, sizeof info->direction);
    info->unit = warp->grid.unit;
}

/* ---- The step ---- */

static const vp_parameter parameters[] = {
    {"field", VP_PARAMETER_INPUT, NULL, "displacements, on the result's grid",
     VP_PARAMETER_OWN_GRID},
    {"warp", VP_PARAMETER_INTEGER, NULL, "which of the whole's warps", VP_PARAMETER_REQUIRED},
    {0},
};

typedef struct state {
    const vp_warp *warp;
    vp_type type; /* that it makes */
} state;

static const vp_warp *warp_of(const vp_filter *part)
{
    return ((const state *)vp_filter_state(part))->warp;
}

static vp_status inform(vp_filter *part, vp_outline *outline)
{
    static const double costs[] = {[VP_NEAREST] = 30, [VP_LINEAR] = 80, [VP_CUBIC] = 250};
    const vp_warp *warps = vp_filter_state(vp_filter_whole(part)),
                  *warp = &warps[(int)vp_get_number(part, "warp")];

    vp_warp_regrid(warp, outline->info);
    if (warp->method == VP_NEAREST)
        outline->info->type = vp_filter_input_info(part, 0)->type;
    else if (vp_filter_cast_type(part))
        outline->info->type = vp_filter_cast_type(part);
    outline->cost = costs[warp->method];
    *(state *)vp_filter_state(part) = (state){warp, outline->info->type};
    return VP_OK;
}

static void request(const vp_filter *part, int input, const vp_region *region, vp_region *needed)
{
    const vp_warp *warp = warp_of(part);
    const vp_info *info = vp_filter_input_info(part, input);
    *needed = info->size[3] > 1 ? *region : vp_region_along(region, 3, (vp_range){0, 1});
    for (int axis = 0; axis < 3 && input != FIELD; axis++) {
        int64_t least, most;
        extremes(&warp->lattice, axis, region, &least, &most);
        /* A field can lead anywhere. */
        *needed =
            vp_region_along(needed, axis,
                            vp_filter_input_info(part, FIELD)
                                ? (vp_range){0, info->size[axis]}
                                : vp_sample_range(warp->method, least, most, info->size[axis]));
    }
}

/* An interpolator's results all pass through the type that it computes in. */
static uint64_t outside_bits(const vp_filter *part)
{
    const state *own = vp_filter_state(part);
    const bool narrow = own->warp->method != VP_NEAREST && vp_filter_real_type(part) == VP_F32;
    return vp_sample_bits(own->type, narrow ? (float)own->warp->outside : own->warp->outside);
}

typedef struct work {
    const vp_lattice *lattice;
    const vp_sample_loops *loops;
    vp_sampler sampler;
    vp_view out, field; /* the field's `data` is NULL if there is none */
    int moved_axes;     /* the first so many are those along which it displaces */
} work;

static int64_t row_start(const vp_lattice *lattice, int axis, const int64_t at[4])
{
    return lattice->start[axis] + vp_lattice_term(lattice, axis, 1, at[1]) +
           vp_lattice_term(lattice, axis, 2, at[2]);
}

static bool is_aligned(const work *all)
{
    const vp_lattice *lattice = all->lattice;
    for (int other = 1; other < 3; other++)
        if (lattice->step[0][other] || lattice->fine[0][other] || lattice->step[other][0] ||
            lattice->fine[other][0])
            return false;
    return !all->field.data;
}

static bool try_aligned(const work *all, const vp_sampler *sampler, const vp_region *tile,
                        const int64_t *terms)
{
    int64_t x[VP_SAMPLE_CHUNK], at[4];
    struct vp_aligned_row rows[TILE_ROWS];
    vp_aligned_rows some = {x, (int)tile->size[0], 0, rows};
    for (int i = 0; i < some.count; i++) x[i] = all->lattice->start[0] + terms[i];
    memcpy(at, tile->index, sizeof at);
    do
        rows[some.row_count++] =
            (struct vp_aligned_row){row_start(all->lattice, 1, at), row_start(all->lattice, 2, at),
                                    vp_view_pixel(&all->out, at)};
    while (vp_tile_next_row(tile, at));
    return all->loops->aligned(sampler, &some);
}

/* Whether the tile's rows are better sampled several at a time, as one. */
static bool takes_bands(const work *all, const vp_region *tile)
{
    return tile->size[0] <= SHORT_ROW && !all->field.data && all->sampler.method != VP_CUBIC &&
           all->out.stride_bytes[1] == tile->size[0] * all->out.stride_bytes[0];
}

static void sample_bands(const work *all, const vp_sampler *sampler, const vp_region *tile,
                         int64_t terms[3][VP_SAMPLE_CHUNK], int64_t positions[3][VP_SAMPLE_CHUNK])
{
    const int64_t width = tile->size[0], end = tile->index[1] + tile->size[1];
    int64_t at[4];
    memcpy(at, tile->index, sizeof at);
    do {
        const int64_t rows = vp_least(VP_SAMPLE_CHUNK / width, end - at[1]);
        char *out = vp_view_pixel(&all->out, at);
        for (int64_t row = 0; row < rows; row++, at[1]++) {
            for (int axis = 0; axis < 3; axis++) {
                const int64_t start = row_start(all->lattice, axis, at);
                for (int64_t i = 0; i < width; i++)
                    positions[axis][row * width + i] = terms[axis][i] + start;
            }
        }
        all->loops->scattered(sampler,
                              (const int64_t *[]){positions[0], positions[1], positions[2]},
                              (const int64_t[3]){0}, (int)(rows * width), out);
        at[1]--;
    } while (vp_tile_next_row(tile, at));
}

static void displace_row(const work *all, const vp_region *tile, const int64_t at[4],
                         int64_t terms[3][VP_SAMPLE_CHUNK], int64_t displaced[3][VP_SAMPLE_CHUNK])
{
    const vp_view *field = &all->field;
    const int count = (int)tile->size[0];
    const char *vectors = vp_view_at(field, at[0], at[1], at[2],
                                     vp_least(at[3], vp_range_of(&field->region, 3).to - 1));
    if (at[1] + 2 < tile->index[1] + tile->size[1])
        for (ptrdiff_t i = 0; i < count * field->stride_bytes[0]; i += 64)
            __builtin_prefetch(vectors + 2 * field->stride_bytes[1] + i);
    _Alignas(64) double converted[3 * VP_SAMPLE_CHUNK];
    const bool is_float = field->type == VP_F32;
    if (!is_float)
        all->sampler.rows->convert[VP_F64][field->type](converted, vectors,
                                                        (ptrdiff_t)count * field->components);
    all->loops->displace(all->lattice, is_float ? (const void *)vectors : converted,
                         is_float ? VP_F32 : VP_F64, field->components, all->moved_axes, count,
                         terms, displaced);
}

static vp_status warp_tile(const void *user, const vp_region *tile, void *scratch)
{
    (void)scratch;
    const work *all = user;
    const int count = (int)tile->size[0];
    vp_sampler sampler = all->sampler;
    sampler.in.region.index[3] = tile->index[3];
    sampler.in.data = vp_view_pixel(&all->sampler.in, sampler.in.region.index);

    _Alignas(64) int64_t terms[3][VP_SAMPLE_CHUNK], displaced[3][VP_SAMPLE_CHUNK];
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < count; i++)
            terms[axis][i] = vp_lattice_term(all->lattice, axis, 0, tile->index[0] + i);
    if (takes_bands(all, tile)) {
        sample_bands(all, &sampler, tile, terms, displaced);
        return VP_OK;
    }
    if (is_aligned(all) && try_aligned(all, &sampler, tile, terms[0])) return VP_OK;

    const int64_t *used[3];
    for (int axis = 0; axis < 3; axis++)
        used[axis] = axis < all->moved_axes ? displaced[axis] : terms[axis];
    int64_t at[4], starts[3];
    memcpy(at, tile->index, sizeof at);
    do {
        if (all->field.data) displace_row(all, tile, at, terms, displaced);
        for (int axis = 0; axis < 3; axis++) starts[axis] = row_start(all->lattice, axis, at);
        all->loops->scattered(&sampler, used, starts, count, vp_view_pixel(&all->out, at));
    } while (vp_tile_next_row(tile, at));
    return VP_OK;
}

/* The way from a position's first tap to its furthest, two slices of the result later; in a result
 * of one slice, eight rows later. */
static ptrdiff_t look_ahead(const vp_warp *warp, const vp_view *in, bool deep)
{
    const int64_t reach = warp->method == VP_CUBIC ? 3 : warp->method == VP_LINEAR;
    int64_t bytes = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t step = warp->lattice.step[axis][deep ? 2 : 1], size = in->region.size[axis];
        int64_t pixels =
            step / (INT64_C(1) << (deep ? 31 : 29)) + (step > 0 && axis > 0 ? reach : 0);
        bytes += vp_most(1 - size, vp_least(pixels, size - 1)) * in->stride_bytes[axis];
    }
    return bytes;
}

static vp_status warp_on_host(vp_job *job, const vp_filter *part, const vp_region *region)
{
    const vp_warp *warp = warp_of(part);
    work all = {&warp->lattice,
                vp_filter_real_type(part) == VP_F64 ? VP_FOR_JOB(vp_sample_f64, job)
                                                    : VP_FOR_JOB(vp_sample_f32, job),
                {.method = warp->method,
                 .outside = warp->outside,
                 .outside_bits = outside_bits(part),
                 .rows = vp_tiles_rows(job)}};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.sampler.in);
    if (status == VP_OK && vp_filter_input_info(part, FIELD))
        status = vp_job_input(job, FIELD, VP_TYPE_NONE, &all.field);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    memcpy(all.sampler.size, vp_filter_input_info(part, 0)->size, sizeof all.sampler.size);
    all.sampler.type = all.out.type;
    /* The other axes lead outside where the field is not finite, so z need not. */
    const uint64_t *along_z = warp->lattice.per_field[2];
    if (all.field.data) all.moved_axes = (along_z[0] | along_z[1]) << 1 ? 3 : all.field.components;
    all.sampler.ahead = look_ahead(warp, &all.sampler.in, region->size[2] > 1);
    /* A chunk that shares a cache line with the next would have to read it after all. */
    all.sampler.streams = vp_tiles_should_stream(&all.out) &&
                          ((uintptr_t)all.out.data | (uintptr_t)all.out.stride_bytes[1]) % 64 == 0;
    int64_t depth = vp_least(region->size[2], region->size[0] <= SHORT_ROW ? 4 : TILE_SIDE);
    const int64_t shape[4] = {VP_SAMPLE_CHUNK, vp_least(TILE_ROWS / depth, 4 * (int64_t)TILE_SIDE),
                              depth, 1};
    return vp_tiles_run(job, region, shape, 0, warp_tile, &all);
}

/* The failure has the update tried again in smaller tiles. */
static vp_status check_strides(vp_job *job, const vp_info *input)
{
    vp_view view = {0};
    vp_status status = vp_job_read(job, 0, job->device, &view, &(vp_region){0});
    for (int axis = 1; axis < 3 && status == VP_OK; axis++)
        if (input->size[axis] > 1 &&
            llabs(view.stride_bytes[axis]) / (int64_t)vp_type_size(view.type) > INT32_MAX)
            return vp_fail(VP_ERR_MEMORY,
                           "on OpenCL a %s must have under 2^31 samples; use device=cpu",
                           axis == 1 ? "row" : "slice");
    return status;
}

static vp_status warp_on_device(vp_job *job, const vp_filter *part, const vp_region *region)
{
    static const char *const kernels[] = {
        [VP_LINEAR] = "warp_linear", [VP_NEAREST] = "warp_nearest", [VP_CUBIC] = "warp_cubic"};
    const vp_warp *warp = warp_of(part);
    const bool displaced = vp_filter_input_info(part, FIELD);
    vp_status status = displaced ? vp_job_need_doubles(job) : VP_OK;
    if (status == VP_OK) status = check_strides(job, vp_filter_input_info(part, 0));
    if (status != VP_OK) return status;
    const uint64_t outside = outside_bits(part);

    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_INPUT("field", displaced ? FIELD : 0),
                                     VP_BIND_DATA("lattice", &warp->lattice, sizeof warp->lattice),
                                     VP_BIND_INTEGER("displaced", displaced),
                                     VP_BIND_DATA("outside", &outside, sizeof outside),
                                     {0}};
    const int64_t *size = region->size;
    return vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_warp_text),
                                 kernels[warp->method],
                                 arguments,
                                 {(size_t)size[0], (size_t)vp_divide_up(size[1], WARP_ROWS),
                                  (size_t)(size[2] * size[3])},
                                 {32, 4}});
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    return (vp_job_is_opencl(job) ? warp_on_device : warp_on_host)(job, part, region);
}

static const vp_filter_class warp_class = {
    VP_FILTER_CLASS,
    .name = "warp",
    .summary = "Samples the image on another grid",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .request = request,
    .generate = generate,
};

vp_filter *vp_warp_parts(vp_filter *whole, int index, vp_filter *input, vp_filter *field)
{
    const vp_warp *warp = (const vp_warp *)vp_filter_state(whole) + index;

    vp_filter *part = vp_part_new(whole, &warp_class,
                                  warp->method == VP_CUBIC ? vp_spline_part(whole, input) : input);
    vp_set_number(part, "warp", index);
    if (field) vp_set_input(part, "field", field);
    return part;
}
