/* The arithmetic of each stage in stage.h. This is C11 and OpenCL C at once: `floats` is a vector
 * of pixels after lanes.h, and one pixel after lane.cl. Padding is computed like any pixel. */
#ifndef VP_FILTERS_DEMONS_STAGES_H
#define VP_FILTERS_DEMONS_STAGES_H

typedef struct sources {
    VP_BUFFER a;
    VP_BUFFER b;
    VP_BUFFER c;
    VP_BUFFER d;
} sources;

typedef struct site {
    int x, y, z, axes;
    vp_i64 offset, plane;
    int before[3], after[3]; /* the steps to the neighbours along y and z; 0 at an edge */
} site;

VP_INLINE site site_at(const vp_demons_grid *grid, int axes, int x, int y, int z)
{
    const int slice = grid->pitch * grid->size[1];
    const site at = {
        x,
        y,
        z,
        axes,
        z * slice + y * grid->pitch + x,
        vp_demons_plane(*grid),
        {0, y > 0 ? -grid->pitch : 0, z > 0 ? -slice : 0},
        {0, y + 1 < grid->size[1] ? grid->pitch : 0, z + 1 < grid->size[2] ? slice : 0}};
    return at;
}

VP_INLINE floats here(VP_BUFFER image, const site *at, int channel)
{
    return load(image + channel * at->plane + at->offset);
}

VP_INLINE floats before(VP_BUFFER image, const site *at, int channel, int axis)
{
    VP_BUFFER from = image + channel * at->plane + at->offset;
    return axis == 0 ? load_left(from, at->x) : load(from + at->before[axis]);
}

VP_INLINE floats after(VP_BUFFER image, const site *at, int channel, int axis, int width)
{
    VP_BUFFER from = image + channel * at->plane + at->offset;
    return axis == 0 ? load_right(from, at->x, width) : load(from + at->after[axis]);
}

/* Twice the central difference. */
VP_INLINE floats span(VP_BUFFER image, const site *at, int channel, int axis, int width)
{
    return after(image, at, channel, axis, width) - before(image, at, channel, axis);
}

VP_INLINE floats lerp(floats a, floats b, floats fraction)
{
    return a + fraction * (b - a);
}

/* A NaN gives `low`. */
VP_INLINE floats within(floats value, float low, float high)
{
    return least(most(value, splat(low)), splat(high));
}

VP_INLINE floats affine_row(const float *row, floats x, floats y, floats z)
{
    return (row[0] * x + row[1] * y) + (row[2] * z + row[3]);
}

/* Linear interpolation. Beyond the outer pixels' centres, it gives those pixels. */
VP_INLINE floats interpolate(VP_BUFFER image, const vp_demons_grid *grid, const floats place[3])
{
    floats fraction[3], sides[2];
    ints cell[3];
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int size = grid->size[axis];
        const floats inside = within(place[axis], 0, (float)(size - 1));
        const floats first = least(round_down(inside), splat((float)(size > 1 ? size - 2 : 0)));
        fraction[axis] = inside - first;
        cell[axis] = whole(first);
    }
    const int down = grid->size[1] > 1 ? grid->pitch : 0, slice = grid->pitch * grid->size[1];
    const ints index = cell[0] + cell[1] * grid->pitch + cell[2] * slice;
    VP_UNROLL
    for (int z = 0; z < 2; z++) {
        floats rows[2];
        VP_UNROLL
        for (int y = 0; y < 2; y++) {
            floats left, right;
            gather_pair(image + (z * slice + y * down), index, &left, &right);
            rows[y] = grid->size[0] > 1 ? lerp(left, right, fraction[0]) : left;
        }
        sides[z] = lerp(rows[0], rows[1], fraction[1]);
        if (grid->size[2] == 1) return sides[0];
    }
    return lerp(sides[0], sides[1], fraction[2]);
}

/* The moving image where the field leads, from 0 to 1; or NaN. */
VP_INLINE floats sample_moving(const vp_demons_stage *stage, const sources *in, const site *at)
{
    const floats x = columns(at->x) + here(in->a, at, 0), y = (float)at->y + here(in->a, at, 1),
                 z = at->axes > 2 ? (float)at->z + here(in->a, at, 2) : splat(0);
    floats place[3], one = splat(1);
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        place[axis] = affine_row(&stage->map[(vp_i64)4 * axis], x, y, z);
        one = choose(place[axis], splat((float)stage->from.size[axis] - 0.5F), one, splat(NAN));
        one = choose(place[axis], splat(-0.5F), splat(NAN), one);
    }
    return interpolate(in->b, &stage->from, place) - one;
}

/* A NaN stays one. */
VP_INLINE floats look_up(VP_BUFFER table, floats value)
{
    const floats place = value * (float)VP_DEMONS_BINS;
    const floats bin = round_down(within(place, 0, VP_DEMONS_BINS - 1));
    floats low, high;
    gather_pair(table, whole(bin), &low, &high);
    return lerp(low, high, place - bin);
}

VP_INLINE floats normalise(const vp_demons_stage *stage, const sources *in, const site *at)
{
    const floats share = (here(in->a, at, 0) - stage->k[0]) * stage->k[1];
    return most(splat(0), least(splat(1), share)) + 1.0F;
}

VP_INLINE int nearest_inside(int index, int size)
{
    return index < 0 ? 0 : index < size ? index : size - 1;
}

/* The weights are 1, 3, 3, 1 along each axis that is halved. Missing pixels are left out, unless
 * they have half of the weight. */
VP_INLINE floats halve(const vp_demons_stage *stage, const sources *in, const site *at)
{
    const vp_demons_grid *from = &stage->from;
    int taps[3];
    for (int axis = 0; axis < 3; axis++)
        taps[axis] = stage->grid.size[axis] < from->size[axis] ? 4 : 1;
    floats sum = splat(0), found = splat(0);
    float all = 0;
    for (int k = 0; k < taps[2]; k++) {
        const int z = taps[2] > 1 ? nearest_inside(2 * at->z - 1 + k, from->size[2]) : at->z;
        for (int j = 0; j < taps[1]; j++) {
            const int y = taps[1] > 1 ? nearest_inside(2 * at->y - 1 + j, from->size[1]) : at->y;
            VP_BUFFER row = in->a + (vp_i64)(z * from->size[1] + y) * from->pitch;
            for (int i = 0; i < taps[0]; i++) {
                const floats x =
                    taps[0] > 1 ? 2.0F * columns(at->x) + (float)(i - 1) : columns(at->x);
                const floats value = gather(row, whole(within(x, 0, (float)(from->size[0] - 1))));
                const float weight = (float)((i % 3 ? 3 : 1) * (j % 3 ? 3 : 1) * (k % 3 ? 3 : 1));
                sum += choose(splat(0), value, weight * (value - 1.0F), splat(0));
                found += choose(splat(0), value, splat(weight), splat(0));
                all += weight;
            }
        }
    }
    return choose(splat(0.5F * all), found, sum / found + 1.0F, splat(NAN));
}

VP_INLINE floats trim(const vp_demons_stage *stage, const sources *in, const site *at)
{
    const floats place[3] = {columns(at->x), splat((float)at->y), splat((float)at->z)};
    const floats centre = here(in->a, at, 0);
    floats value = centre;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (stage->k[axis] == 0) continue;
        value += 0.125F * ((before(in->a, at, 0, axis) - centre) +
                           (after(in->a, at, 0, axis, stage->grid.size[0]) - centre));
        value = choose(splat(0), place[axis], value, splat(NAN));
        value = choose(place[axis], splat((float)(stage->grid.size[axis] - 1)), value, splat(NAN));
    }
    return value;
}

/* The gradient is Sobel's. The root keeps faint edges from counting for nothing. */
VP_INLINE floats edges(const vp_demons_stage *stage, const sources *in, const site *at)
{
    floats slope[3] = {splat(0), splat(0), splat(0)};
    for (int k = -1; k <= 1; k++) {
        for (int j = -1; j <= 1; j++) {
            const int down = j < 0 ? at->before[1] : j * at->after[1],
                      deep = k < 0 ? at->before[2] : k * at->after[2];
            VP_BUFFER from = in->a + at->offset + (down + deep);
            const floats left = load_left(from, at->x),
                         right = load_right(from, at->x, stage->grid.size[0]);
            const floats along = (left + right) + 2.0F * load(from);
            slope[0] += (float)((2 - j * j) * (2 - k * k)) * (right - left);
            slope[1] += (float)(j * (2 - k * k)) * along;
            slope[2] += (float)(k * (2 - j * j)) * along;
        }
    }
    floats square = splat(0);
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) square += stage->k[axis] * slope[axis] * slope[axis];
    return root(root(square) * (1.0F / 32)) + 1.0F;
}

VP_INLINE void enlarge(const vp_demons_stage *stage, const sources *in, const site *at,
                       floats out[4])
{
    floats place[3];
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++)
        place[axis] = affine_row(&stage->map[(vp_i64)4 * axis], columns(at->x), splat((float)at->y),
                                 splat((float)at->z));
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++)
        if (axis < at->axes)
            out[axis] = stage->k[axis] * interpolate(in->a + axis * vp_demons_plane(stage->from),
                                                     &stage->from, place);
}

/* Keeps what decays in flat regions from becoming denormal, and slow. */
VP_INLINE floats without_dust(floats value)
{
    return (value + 0x1p-24F) - 0x1p-24F;
}

/* The divisor is NaN if a pixel that it depends on is missing, and then there is no force. */
VP_INLINE void force(const vp_demons_stage *stage, const sources *in, const site *at, floats out[4])
{
    const int width = stage->grid.size[0];
    const float of_moving = 0.5F * stage->k[3], of_fixed = 0.5F - of_moving;
    const floats difference = here(in->a, at, 0) - here(in->b, at, 0);
    floats divisor = difference * difference;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (axis >= at->axes) continue;
        const floats slope = of_fixed * span(in->a, at, 0, axis, width) +
                             of_moving * span(in->b, at, 0, axis, width);
        const floats weighted = stage->k[axis] * slope;
        out[axis] = difference * weighted;
        divisor += slope * weighted;
    }
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (axis >= at->axes) continue;
        out[axis] = choose(splat(-1), divisor, out[axis], splat(0));
        if (stage->k[4] > 0) out[axis] += without_dust(stage->k[4] * here(in->c, at, axis));
    }
    out[at->axes] = most(divisor, splat(0));
}

/* A step is cut to one pixel, summed over the axes. So it ends in the tetrahedron of the pixel and
 * one neighbour along each axis, where the field is interpolated without a gather. */
VP_INLINE void advance(const vp_demons_stage *stage, const sources *in, const site *at,
                       bool composes, floats out[4])
{
    floats step[3], length = splat(0);
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        step[axis] = axis < at->axes ? here(in->b, at, axis) : splat(0);
        length += most(step[axis], -step[axis]);
    }
    const floats scale = 1.0F / most(here(in->b, at, at->axes) + stage->k[0], length);
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) step[axis] = without_dust(step[axis] * scale);
    VP_UNROLL
    for (int channel = 0; channel < 3; channel++) {
        if (channel >= at->axes) continue;
        const floats centre = here(in->a, at, channel);
        floats change = step[channel];
        VP_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            if (!composes || axis >= at->axes) continue;
            const floats back = centre - before(in->a, at, channel, axis),
                         forth = after(in->a, at, channel, axis, stage->grid.size[0]) - centre;
            change += step[axis] * choose(step[axis], splat(0), back, forth);
        }
        out[channel] = without_dust(centre + change);
    }
}

/* NaN in the padding. */
VP_INLINE floats jacobian(const vp_demons_stage *stage, const sources *in, const site *at)
{
    const int width = stage->grid.size[0];
    floats m[3][3];
    VP_UNROLL
    for (int row = 0; row < 3; row++) {
        VP_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            m[row][axis] = splat(row == axis ? 1.0F : 0.0F);
            if (row < at->axes) m[row][axis] += 0.5F * span(in->a, at, row, axis, width);
        }
    }
    return choose(columns(at->x), splat((float)width), VP_DETERMINANT(m), splat(NAN));
}

VP_INLINE void total(const vp_demons_stage *stage, const sources *in, const site *at, floats out[4])
{
    const floats z = at->axes > 2 ? here(in->a, at, 2) : splat(0);
    VP_UNROLL
    for (int row = 0; row < 3; row++)
        out[row] =
            affine_row(&stage->map[(vp_i64)4 * row], here(in->a, at, 0), here(in->a, at, 1), z) +
            affine_row(&stage->drift[(vp_i64)4 * row], columns(at->x), splat((float)at->y),
                       splat((float)at->z));
}

VP_INLINE floats in_steps(floats share)
{
    return round_down(within(share * (float)VP_DEMONS_STEPS + 0.5F, 0, VP_DEMONS_STEPS - 1));
}

VP_INLINE void probe(const vp_demons_stage *stage, const sources *in, const site *at, floats out[4])
{
    const floats moving = sample_moving(stage, in, at), fixed = here(in->d, at, 0);
    const floats difference = fixed - look_up(in->c, moving),
                 distance = most(difference, -difference);
    const floats found = choose(splat(-1), distance, in_steps(moving), splat(-1));
    out[0] = choose(columns(at->x), splat((float)stage->grid.size[0]), found, splat(-1));
    out[1] = in_steps(fixed - 1.0F);
    out[2] = in_steps(distance);
}

/* Sets the first vp_demons_channels() of `out`. */
VP_INLINE void run_stage(int kind, const vp_demons_stage *stage, const sources *in, const site *at,
                         floats out[4])
{
    switch (kind) {
    case VP_DEMONS_NORMALISE: out[0] = normalise(stage, in, at); break;
    case VP_DEMONS_MASK:
        out[0] = choose(splat(0), here(in->b, at, 0), here(in->a, at, 0), splat(NAN));
        break;
    case VP_DEMONS_TRIM: out[0] = trim(stage, in, at); break;
    case VP_DEMONS_HALVE: out[0] = halve(stage, in, at); break;
    case VP_DEMONS_EDGES: out[0] = edges(stage, in, at); break;
    case VP_DEMONS_ENLARGE: enlarge(stage, in, at, out); break;
    case VP_DEMONS_WARP: out[0] = look_up(in->c, sample_moving(stage, in, at)); break;
    case VP_DEMONS_FORCE: force(stage, in, at, out); break;
    case VP_DEMONS_COMPOSE: advance(stage, in, at, true, out); break;
    case VP_DEMONS_ADD: advance(stage, in, at, false, out); break;
    case VP_DEMONS_JACOBIAN: out[0] = jacobian(stage, in, at); break;
    case VP_DEMONS_TOTAL: total(stage, in, at, out); break;
    case VP_DEMONS_PROBE: probe(stage, in, at, out); break;
    default:
        VP_UNROLL
        for (int axis = 0; axis < 3; axis++)
            out[axis] =
                kind == VP_DEMONS_COPY && axis < at->axes ? here(in->a, at, axis) : splat(0);
    }
}

#endif
