/* The projectors' loops over one column's rays. Where those lie above one another, a vector is
 * consecutive rows or slices, and what it needs is a window of a line. */
#include "band.h"
#include "lanes.h"
#include "leaning.h"

/* The planes that are set up together, and the vectors whose work overlaps. */
enum { CHUNK = 32, GROUP = 4 };

/* Where a ray crosses CHUNK planes. [0] is along u and [1] along v. */
typedef struct crossings {
    _Alignas(64) float time[CHUNK];
    int cell[2][CHUNK];
    float before[2][CHUNK], after[2][CHUNK]; /* the weights of the cell, and of the next */
} crossings;

VP_INLINE void cross_along(crossings *at, int k, int i, floats places, const vp_path *path,
                           bool adjoint)
{
    places = clamped(places, path->low[k], path->high[k]);
    const floats cells = round_down(places);
    store_whole(&at->cell[k][i], cells);
    store(&at->before[k][i], 1 - (places - cells));
    store(&at->after[k][i], adjoint ? weights(places, cells + 1) : places - cells);
}

/* Returns how many of them are wanted. */
VP_INLINE int cross(crossings *at, vp_ray ray, vp_path path, vp_planes planes, bool with_v,
                    bool adjoint)
{
    for (int i = 0; i < CHUNK; i += LANES) {
        const floats time = (counting_from((float)(planes.from + i)) - ray.start) * ray.inverse;
        store(&at->time[i], time);
        cross_along(at, 0, i, ray.u + time * ray.u_step, &path, adjoint);
        if (with_v) cross_along(at, 1, i, ray.v + time * ray.v_step, &path, adjoint);
    }
    return planes.to - planes.from < CHUNK ? planes.to - planes.from : CHUNK;
}

/* Where the line along z starts that is before crossing `i`. */
VP_INLINE vp_i64 line_of(const crossings *at, int i, const vp_path *path, vp_planes planes,
                         const vp_slab *slab)
{
    return path->base + slab->low[2] + (planes.from + i) * path->steps[0] +
           at->cell[0][i] * path->steps[1];
}

/* ---- Rows that see one slice each ---- */

VP_INLINE void add_level_vectors(const crossings *at, int count, const vp_path *path,
                                 vp_planes planes, const vp_slab *slab, const float *voxels,
                                 float *values, int vectors)
{
    floats sums[GROUP];
    for (int k = 0; k < vectors; k++) sums[k] = load(values + (ptrdiff_t)k * LANES);
    for (int i = 0; i < count; i++) {
        const float *line = voxels + line_of(at, i, path, planes, slab);
        for (int k = 0; k < vectors; k++, line += LANES)
            sums[k] +=
                at->before[0][i] * load(line) + at->after[0][i] * load(line + path->steps[1]);
    }
    for (int k = 0; k < vectors; k++) store(values + (ptrdiff_t)k * LANES, sums[k]);
}

static void forward_level(const vp_sheet *sheet, const vp_slab *slab, float slack,
                          const float *voxels, float *values)
{
    (void)slack;
    const vp_path path = vp_path_of(slab, sheet->ray.axis);
    const int rows = sheet->rows;
    crossings at;
    for (vp_planes planes = sheet->planes; planes.from < planes.to; planes.from += CHUNK) {
        const int count = cross(&at, sheet->ray, path, planes, false, false);
        int row = 0;
        for (; row < rows && rows < VP_BAND_LEAST_FOR_VECTORS; row++) {
            float sum = values[row];
            for (int i = 0; i < count; i++) {
                const float *line = voxels + line_of(&at, i, &path, planes, slab) + row;
                sum += at.before[0][i] * line[0] + at.after[0][i] * line[path.steps[1]];
            }
            values[row] = sum;
        }
        for (; row + (GROUP - 1) * LANES < rows; row += GROUP * LANES)
            add_level_vectors(&at, count, &path, planes, slab, voxels + row, values + row, GROUP);
        for (; row < rows; row += LANES)
            add_level_vectors(&at, count, &path, planes, slab, voxels + row, values + row, 1);
    }
}

VP_INLINE void share_out(float *line, vp_i64 step, float before, float after, floats values)
{
    store(line, load(line) + before * values);
    store(line + step, load(line + step) + after * values);
}

VP_INLINE void spread_level_vectors(const crossings *at, int count, const vp_path *path,
                                    vp_planes planes, const vp_slab *slab, float *voxels,
                                    const float *values, int vectors)
{
    const vp_slab shape = *slab; /* the stores cannot change a copy */
    floats own[GROUP];
    for (int k = 0; k < vectors; k++) own[k] = load(values + (ptrdiff_t)k * LANES);
    for (int i = 0; i < count; i++) {
        float *line = voxels + line_of(at, i, path, planes, &shape);
        const float before = at->before[0][i], after = at->after[0][i];
        for (int k = 0; k < vectors; k++, line += LANES)
            share_out(line, path->steps[1], before, after, own[k]);
    }
}

static void adjoint_level(const vp_sheet *sheet, const vp_slab *slab, float slack, float *voxels,
                          const float *values)
{
    (void)slack;
    const vp_path path = vp_path_of(slab, sheet->ray.axis);
    const int rows = sheet->rows;
    crossings at;
    for (vp_planes planes = sheet->planes; planes.from < planes.to; planes.from += CHUNK) {
        const int count = cross(&at, sheet->ray, path, planes, false, true);
        int row = 0;
        for (; row < rows && rows < VP_BAND_LEAST_FOR_VECTORS; row++) {
            const float value = values[row];
            for (int i = 0; i < count; i++) {
                float *line = voxels + line_of(&at, i, &path, planes, slab) + row;
                line[0] += at.before[0][i] * value;
                line[path.steps[1]] += at.after[0][i] * value;
            }
        }
        for (; row + (GROUP - 1) * LANES < rows; row += GROUP * LANES)
            spread_level_vectors(&at, count, &path, planes, slab, voxels + row, values + row,
                                 GROUP);
        for (; row < rows; row += LANES)
            spread_level_vectors(&at, count, &path, planes, slab, voxels + row, values + row, 1);
    }
}

/* ---- Upright columns ---- */

/* Where a column's rays are in each plane of a chunk: a row's v is `middle` + row * `rise`. */
typedef struct fans {
    _Alignas(64) float middle[CHUNK], rise[CHUNK];
    /* Slice z has no row before z * run + offset, counted from the first, nor after `taps` more. */
    float run[CHUNK], offset[CHUNK];
    int taps[CHUNK];
} fans;

VP_INLINE void open_fans(fans *restrict out, const vp_sheet *sheet, const crossings *at)
{
    for (int i = 0; i < CHUNK; i++) {
        out->middle[i] = vp_ray_v(&sheet->ray, at->time[i]);
        out->rise[i] = vp_ray_rise(sheet->beam, at->time[i]);
    }
}

/* Whether windows serve all of `count` steps, which only rise or only fall. */
VP_INLINE bool windows_fit(const float *steps, int count)
{
    return vp_ray_abs(steps[0]) < WIDEST_STEP && vp_ray_abs(steps[count - 1]) < WIDEST_STEP &&
           steps[0] * steps[count - 1] > 0;
}

/* Adds a chunk's samples to some vectors of rows, from `row` on. */
VP_INLINE void add_upright_vectors(const crossings *at, const fans *fan, int count,
                                   const vp_path *path, const float *voxels, vp_i64 plane,
                                   float row, float *values, int vectors, bool fits)
{
    _Alignas(64) int starts[GROUP][CHUNK] = {{0}};
    floats sums[GROUP], rows[GROUP];
    for (int k = 0; k < vectors; k++) {
        sums[k] = load(values + (ptrdiff_t)k * LANES);
        rows[k] = counting_from(row + (float)(k * LANES));
        const float lowest = rows[k][fan->rise[0] > 0 ? 0 : LANES - 1];
        for (int i = 0; i < CHUNK && fits; i += LANES)
            store_whole(&starts[k][i],
                        round_down(clamped(load(&fan->middle[i]) + lowest * load(&fan->rise[i]),
                                           path->low[1], path->high[1])));
    }
    for (int i = 0; i < count; i++, plane += path->steps[0]) {
        const float before = at->before[0][i], after = at->after[0][i];
        const vp_i64 line = plane + at->cell[0][i] * path->steps[1];
        VP_UNROLL
        for (int k = 0; k < vectors; k++) {
            const floats v =
                clamped(fan->middle[i] + rows[k] * fan->rise[i], path->low[1], path->high[1]);
            const floats cell = round_down(v), fraction = v - cell;
            const ints places = __builtin_convertvector(cell, ints) - starts[k][i];
            const float *near = voxels + (line + starts[k][i]), *far = near + path->steps[1];
            floats below, above;
            if (fits) {
                const floats low = before * load(near) + after * load(far),
                             high = before * load(near + LANES) + after * load(far + LANES);
                below = picked(low, high, places);
                above = picked(low, high, places + 1);
            } else {
                below = before * gathered(near, places) + after * gathered(far, places);
                above = before * gathered(near + 1, places) + after * gathered(far + 1, places);
            }
            sums[k] += (1 - fraction) * below + fraction * above;
        }
    }
    for (int k = 0; k < vectors; k++) store(values + (ptrdiff_t)k * LANES, sums[k]);
}

static void forward_upright(const vp_sheet *sheet, const vp_slab *slab, float slack,
                            const float *voxels, float *values)
{
    (void)slack;
    const vp_path path = vp_path_of(slab, sheet->ray.axis);
    crossings at;
    fans fan;
    for (vp_planes planes = sheet->planes; planes.from < planes.to; planes.from += CHUNK) {
        const int count = cross(&at, sheet->ray, path, planes, false, false);
        open_fans(&fan, sheet, &at);
        const bool fits = windows_fit(fan.rise, count);
        const vp_i64 plane = path.base + planes.from * path.steps[0];
        int row = 0;
        for (; fits && row + (GROUP - 1) * LANES < sheet->rows; row += GROUP * LANES)
            add_upright_vectors(&at, &fan, count, &path, voxels, plane, sheet->row + (float)row,
                                values + row, GROUP, true);
        for (; fits && row < sheet->rows; row += LANES)
            add_upright_vectors(&at, &fan, count, &path, voxels, plane, sheet->row + (float)row,
                                values + row, 1, true);
        for (; row < sheet->rows; row += LANES)
            add_upright_vectors(&at, &fan, count, &path, voxels, plane, sheet->row + (float)row,
                                values + row, 1, false);
    }
}

/* Adds what the rows give in a chunk's planes to some vectors of slices, from `z` on. `voxels` has
 * that slice at the start of each line. A lone vector may have fewer `lanes`. */
VP_INLINE void spread_upright_vectors(const crossings *at, const fans *fan, int count,
                                      const vp_path *path, float *voxels, vp_i64 plane, int z,
                                      const vp_sheet *sheet, const float *values, int vectors,
                                      int lanes, bool fits)
{
    const float first_row = sheet->row, rows = (float)sheet->rows;
    _Alignas(64) int starts[GROUP][CHUNK] = {{0}};
    floats slices[GROUP];
    for (int k = 0; k < vectors; k++) {
        slices[k] = counting_from((float)(z + k * LANES));
        const float lowest = slices[k][fan->run[0] > 0 ? 0 : LANES - 1];
        for (int i = 0; i < CHUNK && fits; i += LANES)
            store_whole(
                &starts[k][i],
                round_down(clamped(lowest * load(&fan->run[i]) + load(&fan->offset[i]), 0, rows)));
    }
    for (int i = 0; i < count; i++, plane += path->steps[0]) {
        floats sums[GROUP], row[GROUP];
        ints places[GROUP];
        VP_UNROLL
        for (int k = 0; k < vectors; k++) {
            const floats firsts =
                round_down(clamped(slices[k] * fan->run[i] + fan->offset[i], 0, rows));
            places[k] = __builtin_convertvector(firsts, ints) - starts[k][i];
            row[k] = firsts + first_row;
            sums[k] = (floats){0};
        }
        for (int tap = 0; tap < fan->taps[i]; tap++) {
            VP_UNROLL
            for (int k = 0; k < vectors; k++) {
                const float *window = values + starts[k][i] + tap;
                const floats value = fits ? picked(load(window), load(window + LANES), places[k])
                                          : gathered(window, places[k]);
                const floats weight = weights(fan->middle[i] + row[k] * fan->rise[i], slices[k]);
                sums[k] += (floats)((ints)weight & (row[k] < first_row + rows)) * value;
                row[k] += 1;
            }
        }
        const float before = at->before[0][i], after = at->after[0][i];
        float *line = voxels + (plane + at->cell[0][i] * path->steps[1]);
        VP_UNROLL
        for (int k = 0; k < vectors; k++, line += LANES) {
            if (vectors > 1 || lanes >= VP_BAND_LEAST_FOR_VECTORS) {
                share_out(line, path->steps[1], before, after, sums[k]);
                continue;
            }
            for (int lane = 0; lane < lanes; lane++) {
                line[lane] += before * sums[k][lane];
                line[lane + path->steps[1]] += after * sums[k][lane];
            }
        }
    }
}

static void adjoint_upright(const vp_sheet *sheet, const vp_slab *slab, float slack, float *voxels,
                            const float *values)
{
    const vp_path path = vp_path_of(slab, sheet->ray.axis);
    const int low = slab->low[2], slices = slab->high[2] - low + 1;
    crossings at;
    fans fan;
    for (vp_planes planes = sheet->planes; planes.from < planes.to; planes.from += CHUNK) {
        const int count = cross(&at, sheet->ray, path, planes, false, true);
        open_fans(&fan, sheet, &at);
        for (int i = 0; i < CHUNK; i++) {
            fan.run[i] = 1 / fan.rise[i];
            const float reach = (1 + slack) * vp_ray_abs(fan.run[i]) + slack;
            fan.offset[i] = 1 - reach - fan.middle[i] * fan.run[i] - sheet->row;
            fan.taps[i] = (int)vp_ray_clamp(2 * reach + 1, 0, (float)sheet->rows);
        }
        const bool fits = windows_fit(fan.run, count);
        const vp_i64 plane = path.base + low + planes.from * path.steps[0];
        int z = 0;
        for (; fits && z + (GROUP - 1) * LANES < slices; z += GROUP * LANES)
            spread_upright_vectors(&at, &fan, count, &path, voxels + z, plane, low + z, sheet,
                                   values, GROUP, slices, true);
        for (; fits && z < slices; z += LANES)
            spread_upright_vectors(&at, &fan, count, &path, voxels + z, plane, low + z, sheet,
                                   values, 1, slices, true);
        for (; z < slices; z += LANES)
            spread_upright_vectors(&at, &fan, count, &path, voxels + z, plane, low + z, sheet,
                                   values, 1, slices, false);
    }
}

/* ---- Any rays. Taken singly, only their places and weights are in vectors ---- */

VP_INLINE vp_i64 corner_of(const crossings *at, int i, const vp_path *path, vp_planes planes)
{
    return path->base + (planes.from + i) * path->steps[0] + at->cell[0][i] * path->steps[1] +
           at->cell[1][i] * path->steps[2];
}

static void forward_singly(const vp_sheet *sheet, const vp_slab *slab, float slack, int from,
                           int to, const float *voxels, float *values)
{
    crossings at;
    for (int row = from; row < to; row++) {
        const vp_ray ray = vp_ray_of(sheet->beam, sheet->column, sheet->row + (float)row);
        const vp_path path = vp_path_of(slab, ray.axis);
        const vp_i64 u = path.steps[1], v = path.steps[2];
        float sum = values[row];
        for (vp_planes planes = vp_ray_planes(&ray, slab, slack, true); planes.from < planes.to;
             planes.from += CHUNK) {
            const int count = cross(&at, ray, path, planes, true, false);
            for (int i = 0; i < count; i++) {
                const float *near = voxels + corner_of(&at, i, &path, planes);
                const float before = at.before[0][i], after = at.after[0][i];
                sum += at.before[1][i] * (before * near[0] + after * near[u]) +
                       at.after[1][i] * (before * near[v] + after * near[u + v]);
            }
        }
        values[row] = sum;
    }
}

static void forward_any(const vp_sheet *sheet, const vp_slab *slab, float slack,
                        const float *voxels, float *values)
{
    for (int row = 0; row < sheet->rows; row += LANES) {
        const int count = sheet->rows - row < LANES ? sheet->rows - row : LANES;
        if (count < VP_BAND_LEAST_FOR_VECTORS ||
            !forward_leaning(sheet, slab, slack, sheet->row + (float)row, count, voxels,
                             values + row))
            forward_singly(sheet, slab, slack, row, row + count, voxels, values);
    }
}

static void adjoint_any(const vp_sheet *sheet, const vp_slab *slab, float slack, float *voxels,
                        const float *values)
{
    if (adjoint_leaning(sheet, slab, slack, voxels, values)) return;
    crossings at;
    for (int row = 0; row < sheet->rows; row++) {
        const float value = values[row];
        const vp_ray ray = vp_ray_of(sheet->beam, sheet->column, sheet->row + (float)row);
        const vp_path path = vp_path_of(slab, ray.axis);
        const vp_i64 u = path.steps[1], v = path.steps[2];
        for (vp_planes planes = vp_ray_planes(&ray, slab, slack, true); planes.from < planes.to;
             planes.from += CHUNK) {
            const int count = cross(&at, ray, path, planes, true, true);
            for (int i = 0; i < count; i++) {
                float *near = voxels + corner_of(&at, i, &path, planes);
                const float before = at.before[0][i] * value, after = at.after[0][i] * value;
                const float below = at.before[1][i], above = at.after[1][i];
                near[0] += before * below;
                near[v] += before * above;
                near[u] += after * below;
                near[u + v] += after * above;
            }
        }
    }
}

static void weigh(const vp_sheet *sheet, int kind, float *restrict values)
{
    const vp_beam beam = *sheet->beam;
    const vp_sheet own = *sheet;
    if (kind == VP_RAYS_ANY) {
        for (int i = 0; i < own.rows; i++) {
            const float row = own.row + (float)i;
            values[i] *=
                vp_ray_length(&beam, vp_ray_of(&beam, own.column, row).inverse, own.column, row);
        }
        return;
    }
    for (int i = 0; i < own.rows; i++)
        values[i] *= vp_ray_length(&beam, own.ray.inverse, own.column, own.row + (float)i);
}

const vp_sheet_loops VP_LEVEL_NAME(vp_sheet_loops) = {
    {forward_level, forward_upright, forward_any},
    {adjoint_level, adjoint_upright, adjoint_any},
    weigh,
};
