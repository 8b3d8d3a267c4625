/* Interpolation along the input's own rows. Those are combined whole, into one line, from which
 * the taps along x are then gathered. */
#ifndef VP_FILTERS_GEOMETRY_SAMPLE_ALIGNED_H
#define VP_FILTERS_GEOMETRY_SAMPLE_ALIGNED_H

#include "sample_stages.h"

/* The line has MARGIN pixels on either side, for what an edge shows. */
enum { LINE_SAMPLES = 9 * CHUNK, MARGIN = 2 };

typedef struct columns {
    int count, insides;
    vp_range span;       /* the pixels of the line */
    int64_t least, most; /* the taps, which may be in its margins */
    _Alignas(64) int32_t inside[CHUNK];
    int64_t offsets[CHUNK]; /* of the first tap, in bytes */
    vp_real fractions[CHUNK], weights[4][CHUNK];
} columns;

static void find_columns(const vp_sampler *sampler, const int64_t *x, columns *at)
{
    const int method = sampler->method, before = method == VP_CUBIC;
    const int32_t size = (int32_t)sampler->size[0];
    int64_t least = INT64_MAX, most = INT64_MIN;
    at->insides = 0;
    for (int i = 0; i < at->count; i++) {
        at->inside[i] = (uint32_t)vp_nearest_to(x[i]) < (uint32_t)size;
        at->fractions[i] = vp_fraction_of(method, x[i], size);
        if (!at->inside[i]) continue;
        at->insides++;
        least = vp_least(least, x[i]);
        most = vp_most(most, x[i]);
    }
    if (at->insides == 0) return;
    at->span = vp_sample_range(method, least, most, size);
    at->least = vp_cell_of(least) - before;
    at->most = vp_cell_of(most) - before + taps_of(method) - 1;
    const int64_t bytes = method == VP_NEAREST ? sampler->in.stride_bytes[0]
                                               : sampler->in.components * (int64_t)sizeof(vp_real);
    for (int i = 0; i < at->count; i++) {
        int64_t position = at->inside[i] ? x[i] : least;
        at->offsets[i] =
            ((method == VP_NEAREST ? vp_nearest_to(position) : vp_cell_of(position) - before) -
             at->span.from) *
            bytes;
    }
    if (method == VP_CUBIC) spline_weights(at->weights, at->fractions, at->count);
}

static const void *row_at(const vp_sampler *sampler, const columns *at, int64_t y, int64_t z)
{
    return vp_view_at(&sampler->in, at->span.from, vp_tap(sampler->method, y, sampler->size[1]),
                      vp_tap(sampler->method, z, sampler->size[2]), sampler->in.region.index[3]);
}

static void linear_line(const vp_sampler *sampler, const columns *at, int64_t y, int64_t z,
                        vp_real *restrict line, int64_t samples)
{
    const vp_real along_y = vp_fraction_of(VP_LINEAR, y, (int32_t)sampler->size[1]);
    const vp_real along_z = vp_fraction_of(VP_LINEAR, z, (int32_t)sampler->size[2]);
    const int weighted = (along_y != 0) + 2 * (along_z != 0);
    _Alignas(64) vp_real converted[4][LINE_SAMPLES];
    const vp_real *rows[4] = {0};
    for (int row = 0; row < 4; row++) {
        if (row & ~weighted) {
            rows[row] = rows[0];
            continue;
        }
        const void *own = row_at(sampler, at, vp_cell_of(y) + row % 2, vp_cell_of(z) + row / 2);
        if (sampler->in.type != REAL)
            sampler->rows->convert[REAL][sampler->in.type](converted[row], own, samples);
        rows[row] = sampler->in.type != REAL ? converted[row] : own;
    }
    for (int64_t i = 0; i < samples; i++)
        line[i] = vp_lerp(vp_lerp(rows[0][i], rows[2][i], along_z),
                          vp_lerp(rows[1][i], rows[3][i], along_z), along_y);
}

static void spline_rows(vp_real *restrict to, const vp_real *const rows[4], vp_real fraction,
                        int64_t samples)
{
    vp_real weights[4];
    for (int tap = 0; tap < 4; tap++) weights[tap] = vp_spline_weight(tap, fraction);
    for (int64_t i = 0; i < samples; i++)
        to[i] = VP_SPLINE_SUM(weights, rows[0][i], rows[1][i], rows[2][i], rows[3][i]);
}

/* Rows that have been combined along z. The next row of the result needs most of them again. */
typedef struct spline_ring {
    struct {
        int64_t y, z;
    } holds[4];
    _Alignas(64) vp_real rows[4][LINE_SAMPLES];
} spline_ring;

static void cubic_line(const vp_sampler *sampler, const columns *at, int64_t y, int64_t z,
                       spline_ring *ring, vp_real *line, int64_t samples)
{
    const vp_real *rows[4], *slices[4];
    for (int tap = 0; tap < 4; tap++) {
        const int64_t own = vp_cell_of(y) - 1 + tap, slot = (own + 4) % 4;
        rows[tap] = sampler->size[2] > 1 ? ring->rows[slot] : row_at(sampler, at, own, 0);
        if (sampler->size[2] == 1 || (ring->holds[slot].y == own && ring->holds[slot].z == z))
            continue;
        for (int k = 0; k < 4; k++) slices[k] = row_at(sampler, at, own, vp_cell_of(z) - 1 + k);
        spline_rows(ring->rows[slot], slices,
                    vp_fraction_of(VP_CUBIC, z, (int32_t)sampler->size[2]), samples);
        ring->holds[slot].y = own;
        ring->holds[slot].z = z;
    }
    spline_rows(line, rows, vp_fraction_of(VP_CUBIC, y, (int32_t)sampler->size[1]), samples);
}

static void fill_margins(const vp_sampler *sampler, const columns *at, vp_real *line)
{
    const int64_t size = sampler->size[0], components = sampler->in.components;
    const vp_range margins[2] = {{at->least, 0}, {size, at->most + 1}};
    for (int side = 0; side < 2; side++)
        for (int64_t x = margins[side].from; x < margins[side].to; x++)
            for (int64_t component = 0; component < components; component++)
                line[(x - at->span.from) * components + component] =
                    line[(vp_tap(sampler->method, x, size) - at->span.from) * components +
                         component];
}

static void along_line(const vp_sampler *sampler, columns *at, const vp_real *line, char *out)
{
    const int components = sampler->in.components, count = at->count;
    const vp_real outside = (vp_real)sampler->outside;
    _Alignas(64) vp_real taps[4 * CHUNK], values[CHUNK];
    for (int component = 0; component < components; component++) {
        gather_taps(taps, (const char *)(line + component), at->offsets, count,
                    taps_of(sampler->method), components * (ptrdiff_t)sizeof(vp_real),
                    sizeof(vp_real));
        if (sampler->method == VP_CUBIC) {
            spline_along_x(values, taps, at->weights, at->inside, outside, count);
        } else {
            for (ptrdiff_t i = 0; i < count; i++) {
                vp_real value = vp_lerp(taps[2 * i], taps[2 * i + 1], at->fractions[i]);
                values[i] = vp_pick(at->inside[i], value, outside);
            }
        }
        emit(sampler, out, component, values, count);
    }
}

static bool aligned(const vp_sampler *sampler, const vp_aligned_rows *work)
{
    const int64_t components = sampler->in.components;
    columns at;
    at.count = work->count;
    at.span = (vp_range){0, 0};
    find_columns(sampler, work->x, &at);
    const int64_t samples = (at.span.to - at.span.from) * components;
    if (sampler->method != VP_NEAREST && samples + components * 2 * MARGIN > LINE_SAMPLES)
        return false;

    _Alignas(64) vp_real room[LINE_SAMPLES];
    spline_ring ring;
    for (int slot = 0; slot < 4; slot++) ring.holds[slot].y = ring.holds[slot].z = INT64_MIN;
    for (const struct vp_aligned_row *row = work->rows; row < work->rows + work->row_count; row++) {
        const int32_t y = vp_nearest_to(row->y), z = vp_nearest_to(row->z);
        if (at.insides == 0 || y < 0 || y >= sampler->size[1] || z < 0 || z >= sampler->size[2]) {
            emit_outside(sampler, row->out, at.count);
        } else if (sampler->method == VP_NEAREST) {
            emit_nearest(sampler, row->out, row_at(sampler, &at, y, z), at.offsets,
                         at.insides < at.count ? at.inside : NULL, at.count);
        } else {
            vp_real *line = room + MARGIN * components;
            if (sampler->method == VP_LINEAR)
                linear_line(sampler, &at, row->y, row->z, line, samples);
            else
                cubic_line(sampler, &at, row->y, row->z, &ring, line, samples);
            fill_margins(sampler, &at, line);
            along_line(sampler, &at, line, row->out);
        }
    }
    return true;
}

#endif
