/* Builds a pyramid on the CPU. A tile of a stage is a band of rows that moves along z, with rings
 * of the last four rows and planes in the caches, so each pixel is read and written once. */
#include "engine.h"

#include "Core/checked.h"
#include "Filters/Geometry/tiles.h"
#include "loops.h"

#include <string.h>

enum { PLANE_PIXELS = 16384, LEAST_BAND = 4, MOST_BAND = 64, RUN = 32, MARGIN = 16 };

typedef struct work {
    const vp_reg_loops *loops;
    const vp_rows *rows;
    const vp_reg_pyramid *pyramid;
    const vp_reg_stage *stage;
    vp_view image, mask;
    ptrdiff_t band, pitch; /* rows of a tile, and floats for a row of any stage with its margins */
    ptrdiff_t own_floats;  /* of `scratch`, for each worker */
    float *scratch;
} work;

/* A worker's rows. `values` has room for all components. */
typedef struct room {
    float *absent, *line, *mask, *rows, *planes, *values;
} room;
enum { SINGLE_ROWS = 7 };

static room room_of(const work *all, int worker)
{
    float *first = all->scratch + worker * all->own_floats + MARGIN;
    const ptrdiff_t pitch = all->pitch;
    return (room){first,
                  first + pitch,
                  first + 2 * pitch,
                  first + 3 * pitch,
                  first + SINGLE_ROWS * pitch,
                  first + (SINGLE_ROWS + 4 * all->band) * pitch};
}

/* A row of an input as floats, with its components averaged. It may be left in `to`. */
static const float *row_of(const work *all, const vp_view *view, int y, int z, float *to)
{
    const int *order = all->pyramid->order, components = view->components;
    const ptrdiff_t count = all->stage->how.from[0], step = view->stride_bytes[order[0]];
    int64_t at[4] = {0};
    at[order[1]] = y, at[order[2]] = z;
    const char *from = vp_view_pixel(view, at);
    if (order[0] == 0 && components == 1 && view->type == VP_F32) return (const float *)from;
    vp_convert_function *convert = all->rows->convert[VP_F32][view->type];
    if (order[0] == 0) convert(to, from, count * components);
    for (ptrdiff_t x = 0; order[0] != 0 && x < count; x++)
        convert(to + x * components, from + x * step, components);
    for (ptrdiff_t x = 0; components > 1 && x < count; x++) {
        float total = to[x * components];
        for (int c = 1; c < components; c++) total += to[x * components + c];
        to[x] = total * (1 / (float)components);
    }
    return to;
}

static void load_line(const work *all, const room *own, int y, int z)
{
    const int32_t *size = all->stage->how.from;
    if (all->stage == all->pyramid->stages) {
        const float *mask = all->pyramid->mask ? row_of(all, &all->mask, y, z, own->mask) : NULL;
        all->loops->clean(own->line, row_of(all, &all->image, y, z, own->values), mask, size[0]);
    } else {
        const float *before = (const float *)all->pyramid->memory + all->stage[-1].start;
        memcpy(own->line, before + ((ptrdiff_t)z * size[1] + y) * size[0],
               (size_t)size[0] * sizeof *before);
    }
}

/* Blends output pixel `at` along an axis, from a ring whose slots are `stride` apart. */
static void blend_ring(const work *all, const room *own, int axis, int at, const float *ring,
                       ptrdiff_t stride, float *to)
{
    const vp_reg_shrinking *how = &all->stage->how;
    const int b = how->step[axis] * at, c = b + how->step[axis] - 1,
              places[4] = {b - 1, b, c, c + 1};
    const float *taps[4];
    for (int k = 0; k < 4; k++)
        taps[k] = places[k] < 0 || places[k] >= how->from[axis] ? own->absent
                                                                : ring + places[k] % 4 * stride;
    all->loops->blend_across(to, taps, how->to[0], how->outer[axis]);
}

/* The first input pixel that output pixel `at` needs, and the one after its last. */
static int first_needed(const vp_reg_shrinking *how, int axis, int at)
{
    return (int)vp_most(0, how->step[axis] * at - 1);
}

static int end_needed(const vp_reg_shrinking *how, int axis, int at)
{
    return (int)vp_least(how->from[axis], how->step[axis] * (at + 1) + 1);
}

static void make_plane(const work *all, const room *own, int top, int bottom, int z)
{
    const vp_reg_shrinking *how = &all->stage->how;
    float *plane = own->planes + z % 4 * all->band * all->pitch;
    for (int y = top, next = first_needed(how, 1, top); y < bottom; y++) {
        for (; next < end_needed(how, 1, y); next++) {
            load_line(all, own, next, z);
            all->loops->blend_along(own->rows + next % 4 * all->pitch, own->line, how->to[0],
                                    how->step[0], how->outer[0]);
        }
        blend_ring(all, own, 1, y, own->rows, all->pitch, plane + (y - top) * all->pitch);
    }
}

static vp_status make_tile(void *user, size_t item, int worker)
{
    const work *all = user;
    const vp_reg_shrinking *how = &all->stage->how;
    const room own = room_of(all, worker);
    const size_t bands = (size_t)vp_divide_up(how->to[1], all->band);
    const int top = (int)(item % bands) * (int)all->band, front = (int)(item / bands) * RUN;
    const int bottom = (int)vp_least(how->to[1], top + all->band),
              back = (int)vp_least(how->to[2], front + RUN);
    for (int x = 0; x < how->to[0]; x++) own.absent[x] = NAN;
    own.line[-1] = own.line[how->from[0]] = own.line[how->from[0] + 1] = NAN;

    float *stage = (float *)all->pyramid->memory + all->stage->start;
    for (int z = front, next = first_needed(how, 2, front); z < back; z++) {
        for (; next < end_needed(how, 2, z); next++) make_plane(all, &own, top, bottom, next);
        for (int y = top; y < bottom; y++)
            blend_ring(all, &own, 2, z, own.planes + (y - top) * all->pitch, all->band * all->pitch,
                       stage + ((ptrdiff_t)z * how->to[1] + y) * how->to[0]);
    }
    return VP_OK;
}

static size_t tile_count(const work *all, const vp_reg_stage *stage)
{
    return (size_t)(vp_divide_up(stage->how.to[1], all->band) *
                    vp_divide_up(stage->how.to[2], RUN));
}

vp_status vp_reg_build_on_host(vp_reg_engine *engine, const vp_reg_pyramid *pyramid)
{
    vp_job *job = engine->job;
    work all = {VP_FOR_JOB(vp_reg_loops, job), vp_tiles_rows(job), pyramid};
    vp_status status = vp_job_input(job, pyramid->input, VP_TYPE_NONE, &all.image);
    if (status == VP_OK && pyramid->mask)
        status = vp_job_input(job, pyramid->mask, VP_TYPE_NONE, &all.mask);
    if (status != VP_OK) return status;

    const int64_t width = pyramid->stages->how.to[0];
    all.band = vp_most(LEAST_BAND, vp_least(PLANE_PIXELS / width, MOST_BAND));
    all.pitch = vp_round_up(width + MARGIN, MARGIN);
    all.own_floats = MARGIN + (SINGLE_ROWS + 4 * all.band + all.image.components) * all.pitch;
    const int64_t workers =
        vp_least(vp_job_workers(job), (int64_t)tile_count(&all, pyramid->stages));
    status = vp_job_memory(job, (size_t)(workers * all.own_floats) * sizeof(float),
                           (void **)&all.scratch);
    for (int i = 0; i < pyramid->stage_count && status == VP_OK; i++) {
        all.stage = &pyramid->stages[i];
        status = vp_job_parallel(job, tile_count(&all, all.stage), make_tile, &all);
    }
    return status;
}
