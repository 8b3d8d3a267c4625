/* Vector loops for a column of rays that is nearly upright, as on a tilted detector; for
 * sheet.level.h. In each plane such a column crosses only a few lines along z. The arithmetic is
 * that of single rays, which take over where these return false.
 *
 * If a column's rays have one main axis, their u and v in a plane only rise or only fall with the
 * row, so the two ends bound the rest. */
#ifndef VP_FILTERS_ITERATIVE_LEANING_H
#define VP_FILTERS_ITERATIVE_LEANING_H

#include "band.h"
#include "lanes.h"

enum { MOST_LINES = 8, MOST_TAPS = 6 };

/* The rays of some rows, all with one main axis that is not z. */
typedef struct vp_rays {
    floats start, inverse, u, u_step, v, v_step;
} vp_rays;

VP_INLINE floats entries(const float table[3][3], int axis, float column, floats rows)
{
    return table[0][axis] + column * table[1][axis] + rows * table[2][axis];
}

VP_INLINE vp_rays rays_of(const vp_beam *beam, int axis, float column, floats rows)
{
    return (vp_rays){entries(beam->point, axis, column, rows),
                     1 / entries(beam->direction, axis, column, rows),
                     entries(beam->point, 1 - axis, column, rows),
                     entries(beam->direction, 1 - axis, column, rows),
                     entries(beam->point, 2, column, rows),
                     entries(beam->direction, 2, column, rows)};
}

/* The main axis of `count` rows' rays, or 2 if they differ in it. */
VP_INLINE int common_axis(const vp_beam *beam, float column, float row, int count)
{
    ints x = {0}, y = {0}, z = {0};
    for (int i = 0; i < count; i += LANES) {
        const floats rows = clamped(counting_from(row + (float)i), row, row + (float)(count - 1));
        floats size[3];
        for (int k = 0; k < 3; k++) size[k] = magnitudes(entries(beam->direction, k, column, rows));
        x |= size[1] <= size[0];
        y |= size[1] > size[0];
        z |= (size[2] > size[0]) & (size[2] > size[1]);
    }
    const ints found = (x & 1) | (y & 2) | (z & 3);
    int all = 0;
    for (int lane = 0; lane < LANES; lane++) all |= found[lane];
    return all - 1;
}

/* A ray's u and v in LANES planes. */
typedef struct track {
    floats u, v;
} track;

VP_INLINE track track_of(const vp_ray *ray, int plane)
{
    const floats time = (counting_from((float)plane) - ray->start) * ray->inverse;
    return (track){ray->u + time * ray->u_step, ray->v + time * ray->v_step};
}

/* The lowest and highest cells of places between `a` and `b`, clamped along u (k = 0) or v. */
VP_INLINE void cells_between(int cells[2][LANES], floats a, floats b, float slack,
                             const vp_path *path, int k)
{
    const floats middle = (a + b) / 2, reach = magnitudes(a - b) / 2 + slack;
    store_whole(cells[0], round_down(clamped(middle - reach, path->low[k], path->high[k])));
    store_whole(cells[1], round_down(clamped(middle + reach, path->low[k], path->high[k])));
}

/* Whether two rays keep within `lines` and `slices` of each other in all of the slab's planes.
 */
VP_INLINE bool stay_together(const vp_ray ends[2], const vp_slab *slab, float lines, float slices)
{
    bool close = ends[0].inverse * ends[1].inverse > 0;
    for (int k = 0; k < 2; k++) {
        const float plane = (float)(k ? slab->high : slab->low)[ends[0].axis];
        const float a = vp_ray_time(&ends[0], plane), b = vp_ray_time(&ends[1], plane);
        close &= vp_ray_abs(vp_ray_u(&ends[0], a) - vp_ray_u(&ends[1], b)) < lines &&
                 vp_ray_abs(vp_ray_v(&ends[0], a) - vp_ray_v(&ends[1], b)) < slices;
    }
    return close;
}

/* Adds the samples of `count` rows, up to LANES, from `row` on. */
VP_INLINE bool forward_leaning(const vp_sheet *sheet, const vp_slab *slab, float slack, float row,
                               int count, const float *voxels, float *values)
{
    if (WIDEST_STEP == 0) return false;
    const vp_beam *beam = sheet->beam;
    const float last = row + (float)(count - 1);
    const int axis = common_axis(beam, sheet->column, row, count);
    const vp_ray ends[2] = {vp_ray_of(beam, sheet->column, row),
                            vp_ray_of(beam, sheet->column, last)};
    if (axis == 2 || !stay_together(ends, slab, MOST_LINES, 2 * LANES - 3 - 4 * slack))
        return false;
    const vp_path path = vp_path_of(slab, axis);
    const vp_rays rays = rays_of(beam, axis, sheet->column, clamped(counting_from(row), row, last));
    const vp_planes planes = vp_ray_planes(&ends[0], slab, slack + MOST_LINES, false);
    floats sums = load(values);
    for (int from = planes.from; from < planes.to; from += LANES) {
        const track a = track_of(&ends[0], from), b = track_of(&ends[1], from);
        _Alignas(64) int lines[2][LANES], slices[2][LANES];
        cells_between(lines, a.u, b.u, slack, &path, 0);
        cells_between(slices, a.v, b.v, slack, &path, 1);
        for (int i = 0; i < LANES && from + i < planes.to; i++) {
            const floats time = ((float)(from + i) - rays.start) * rays.inverse;
            const floats u = clamped(rays.u + time * rays.u_step, path.low[0], path.high[0]),
                         v = clamped(rays.v + time * rays.v_step, path.low[1], path.high[1]);
            const floats u_cell = round_down(u), v_cell = round_down(v), across = u - u_cell;
            const ints cells = __builtin_convertvector(u_cell, ints),
                       places = __builtin_convertvector(v_cell, ints) - slices[0][i];
            const vp_i64 plane = path.base + (from + i) * path.steps[0] + slices[0][i];
            floats below = {0}, above = {0};
            ints after = {0};
            for (int j = lines[0][i]; j <= lines[1][i] + 1; j++) {
                const float *line = voxels + (plane + j * path.steps[1]);
                const floats weight = (floats)(((ints)(1 - across) & (cells == j)) | after);
                after = (ints)across & (cells == j);
                below += weight * picked(load(line), load(line + LANES), places);
                above += weight * picked(load(line), load(line + LANES), places + 1);
            }
            sums += (1 - (v - v_cell)) * below + (v - v_cell) * above;
        }
    }
    store(values, sums);
    return true;
}

/* A column in LANES planes, by the chord between its ends. Rows count from the sheet's first. */
typedef struct chords {
    _Alignas(64) float run[LANES], offset[LANES]; /* slice z has no row before z * run + offset */
    float u[LANES], lean[LANES], u_reach[LANES];  /* a row's u is within reach of u + row * lean */
    int taps[LANES];
} chords;

/* Rays are nearest to their chord at the ends, and about farthest in the middle. */
VP_INLINE void find_chords(chords *out, const vp_ray rays[3], int plane, float span, float slack)
{
    const track a = track_of(&rays[0], plane), b = track_of(&rays[1], plane),
                middle = track_of(&rays[2], plane);
    const floats run = span / (b.v - a.v), bend = magnitudes(a.v + b.v - 2 * middle.v),
                 reach = (1 + 2 * slack + bend) * magnitudes(run) + slack;
    store(out->run, run);
    store(out->offset, 1 - reach - a.v * run);
    store_whole(out->taps, clamped(2 * reach + 1, 0, MOST_TAPS + 1));
    store(out->u, a.u);
    store(out->lean, (b.u - a.u) / span);
    store(out->u_reach, magnitudes(a.u + b.u - 2 * middle.u) + 2 * slack);
}

/* Adds what the rows give to LANES slices from `z` on, in plane `i` of the chords. */
VP_INLINE void spread_leaning(const vp_sheet *sheet, int axis, const chords *at, int i, int plane,
                              const vp_path *path, int z, float *voxels, const float *values)
{
    const float rows = (float)sheet->rows, run = at->run[i];
    const int taps = at->taps[i];
    const float start =
        vp_ray_clamp((float)(run > 0 ? z : z + LANES - 1) * run + at->offset[i], 0, rows);
    const float half = ((LANES - 1) * vp_ray_abs(run) + (float)taps + 1) / 2,
                u = at->u[i] + (start - 1 + half) * at->lean[i],
                reach = half * vp_ray_abs(at->lean[i]) + at->u_reach[i];
    /* Clamped, these are no less than 0, and so are rounded down. */
    const int from = (int)vp_ray_clamp(u - reach, path->low[0] + 1, path->high[0]),
              to = (int)vp_ray_clamp(u + reach + 2, path->low[0] + 1, path->high[0]);
    if (to <= from) return;

    const floats slices = counting_from((float)z);
    floats row = round_down(clamped(slices * run + at->offset[i], 0, rows));
    const ints places = __builtin_convertvector(row, ints) - (int)start;
    const float *window = values + (int)start;
    floats across[MOST_TAPS], value[MOST_TAPS], weight[MOST_TAPS];
    for (int tap = 0; tap < taps; tap++, row += 1) {
        const vp_rays rays =
            rays_of(sheet->beam, axis, sheet->column, sheet->row + clamped(row, 0, rows - 1));
        const floats time = ((float)plane - rays.start) * rays.inverse;
        across[tap] = rays.u + time * rays.u_step;
        value[tap] = picked(load(window + tap), load(window + tap + LANES), places);
        weight[tap] = (floats)((ints)weights(rays.v + time * rays.v_step, slices) & (row < rows) &
                               (slices < path->high[1]));
    }
    for (int j = from; j < to; j++) {
        float *line = voxels + (path->base + plane * path->steps[0] + j * path->steps[1] + z);
        floats sums = load(line);
        for (int tap = 0; tap < taps; tap++)
            sums += weights(across[tap], (floats){0} + (float)j) * value[tap] * weight[tap];
        store(line, sums);
    }
}

VP_INLINE bool adjoint_leaning(const vp_sheet *given, const vp_slab *slab, float slack,
                               float *voxels, const float *values)
{
    if (WIDEST_STEP == 0 || given->rows < LANES / 2) return false;
    const vp_beam beam = *given->beam; /* the stores cannot change a copy */
    const vp_sheet sheet = {&beam, given->column, given->row, given->rows};
    const float span = (float)(sheet.rows - 1);
    const vp_ray rays[3] = {vp_ray_of(&beam, sheet.column, sheet.row),
                            vp_ray_of(&beam, sheet.column, sheet.row + span),
                            vp_ray_of(&beam, sheet.column, sheet.row + span / 2)};
    const int axis = common_axis(&beam, sheet.column, sheet.row, sheet.rows);
    /* Steps that differ little keep the column's bend like a parabola's. */
    if (axis == 2 || vp_ray_abs(rays[0].inverse / rays[1].inverse - 1) > 0.1F ||
        !stay_together(rays, slab, span * MOST_LINES / LANES, INFINITY))
        return false;
    const int first = slab->low[axis] + 1, end = slab->high[axis];
    chords at[VP_BAND_BLOCK_SIDE / LANES];
    for (int i = 0; i < end - first; i++) {
        chords *own = &at[i / LANES];
        if (i % LANES == 0) find_chords(own, rays, first + i, span, slack);
        if (own->taps[i % LANES] > MOST_TAPS || !(vp_ray_abs(own->run[i % LANES]) < WIDEST_STEP))
            return false;
    }
    const vp_path path = vp_path_of(slab, axis);
    const int top = slab->high[2];
    for (int z = slab->low[2] + 1; z < top; z += LANES)
        for (int i = 0; i < end - first; i++)
            spread_leaning(&sheet, axis, &at[i / LANES], i % LANES, first + i, &path, z, voxels,
                           values);
    return true;
}

#endif
