/* Samples the input on another grid. position.h and interpolate.h come before this. */
#define WARP_ROWS 8 /* for each work-item; warp.c has it too */
#define WARP_BATCH 4

#define LOAD(pointer) VP_CONVERT(VP_WORK, VP_TYPE_in)(*(pointer))

typedef __global const VP_SAMPLE(in) * source;
typedef VP_SAMPLE(out) result;

VP_INLINE vp_real linear_at(source from, int4 stride, int4 size, const long position[3])
{
    const int4 cell =
        max((int4)(vp_cell_of(position[0]), vp_cell_of(position[1]), vp_cell_of(position[2]), 0),
            (int4)0);
    const vp_real x = vp_fraction_of(VP_LINEAR, position[0], size.x),
                  y = vp_fraction_of(VP_LINEAR, position[1], size.y),
                  z = vp_fraction_of(VP_LINEAR, position[2], size.z);
    from += (long)cell.x * stride.x + (long)cell.y * stride.y + (long)cell.z * stride.z;
    const int right = x != 0 ? stride.x : 0, down = y != 0 ? stride.y : 0,
              back = z != 0 ? stride.z : 0;
    vp_real columns[2];
    VP_UNROLL
    for (int k = 0; k < 2; k++, from += right)
        columns[k] = vp_lerp(vp_lerp(LOAD(from), LOAD(from + back), z),
                             vp_lerp(LOAD(from + down), LOAD(from + down + back), z), y);
    return vp_lerp(columns[0], columns[1], x);
}

VP_INLINE vp_real spline_of(source from, const long xs[4], long offsets[3][4],
                            vp_real weights[3][4], bool deep)
{
    vp_real rows[4][4], columns[4];
    VP_UNROLL
    for (int y = 0; y < 4; y++) {
        const source row = from + offsets[1][y];
        VP_UNROLL
        for (int x = 0; x < 4; x++)
            rows[x][y] = deep ? VP_SPLINE_SUM(weights[2], LOAD(row + offsets[2][0] + xs[x]),
                                              LOAD(row + offsets[2][1] + xs[x]),
                                              LOAD(row + offsets[2][2] + xs[x]),
                                              LOAD(row + offsets[2][3] + xs[x]))
                              : LOAD(row + xs[x]);
    }
    VP_UNROLL
    for (int x = 0; x < 4; x++)
        columns[x] = VP_SPLINE_SUM(weights[1], rows[x][0], rows[x][1], rows[x][2], rows[x][3]);
    return VP_SPLINE_SUM(weights[0], columns[0], columns[1], columns[2], columns[3]);
}

/* vp_tap() for an index at most 2 outside, without its division. */
VP_INLINE int mirrored(int index, int size)
{
    index = abs(index);
    return size == 1 ? 0 : abs(min(index, 2 * size - 2 - index));
}

VP_INLINE vp_real cubic_at(source from, int4 stride, int4 size, const long position[3])
{
    const int sizes[3] = {size.x, size.y, size.z}, first = vp_cell_of(position[0]) - 1;
    const long strides[3] = {stride.x, stride.y, stride.z}, consecutive[4] = {0, 1, 2, 3};
    long offsets[3][4];
    vp_real weights[3][4];
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        VP_UNROLL
        for (int tap = 0; tap < 4; tap++) {
            offsets[axis][tap] =
                mirrored(vp_cell_of(position[axis]) - 1 + tap, sizes[axis]) * strides[axis];
            weights[axis][tap] =
                vp_spline_weight(tap, vp_fraction_of(VP_CUBIC, position[axis], sizes[axis]));
        }
    }
    if (size.z == 1) return spline_of(from, offsets[0], offsets, weights, false);
    /* Four loads then share one address. */
    if (stride.x == 1 && first >= 0 && first + 3 < size.x)
        return spline_of(from + first, consecutive, offsets, weights, true);
    return spline_of(from, offsets[0], offsets, weights, true);
}

VP_INLINE uint3 nearest_pixel(const long position[3])
{
    return (uint3)((uint)vp_nearest_to(position[0]), (uint)vp_nearest_to(position[1]),
                   (uint)vp_nearest_to(position[2]));
}

VP_INLINE result sample_at(int method, source from, int4 stride, int4 size, const long position[3])
{
    const long3 nearest = convert_long3(as_int3(nearest_pixel(position)));
    if (method == VP_NEAREST)
        return from[nearest.x * stride.x + nearest.y * stride.y + nearest.z * stride.z];
    return VP_CONVERT(VP_TYPE_out, VP_WORK)(method == VP_LINEAR
                                                ? linear_at(from, stride, size, position)
                                                : cubic_at(from, stride, size, position));
}

/* `outside` is the bits of a sample of the result. Without a field, `field` is not read. */
VP_INLINE void warp(int method, source in, vp_box in_box, __global VP_SAMPLE(out) * out,
                    vp_box out_box, __global const VP_SAMPLE(field) * field, vp_box field_box,
                    const vp_lattice *lattice, int displaced, ulong outside)
{
    const union {
        ulong bits;
        VP_SAMPLE(out) value;
    } fill = {outside};
    const int4 size = convert_int4(vp_whole_size(in));
    /* Products of 32-bit numbers are much quicker. warp.c has seen that those in use fit. */
    const int4 stride = convert_int4(VP_FOUR(in_box.stride));
    long4 pixel = vp_pixel(out);
    pixel.y = vp_first(out).y + get_global_id(1) * WARP_ROWS;
    if (!vp_contains(out, pixel)) return;
    const int rows = min((long)WARP_ROWS, vp_first(out).y + vp_extent(out).y - pixel.y);
    long starts[3];
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++)
        starts[axis] = lattice->start[axis] + vp_lattice_term(lattice, axis, 0, pixel.x) +
                       vp_lattice_term(lattice, axis, 2, pixel.z);
    in += in_box.base + pixel.w * in_box.stride[3];
    out += vp_place(out, pixel);
    field += vp_place(field, (long4)(pixel.xyz, min(pixel.w, vp_whole_size(field).w - 1)));
    const long4 corner = vp_first(in) << 32;
    const long harmless[3] = {corner.x, corner.y, corner.z};

    /* A batch of rows has no branches, so all its loads are under way at once. For that, a row
     * beyond the last repeats it, and a position outside reads the region's corner. */
    const int batch = method == VP_CUBIC ? 1 : method == VP_LINEAR ? 2 : WARP_BATCH;
#pragma unroll 1
    for (int first = 0; first < rows; first += batch) {
        long positions[WARP_BATCH][3];
        int own[WARP_BATCH];
        bool inside[WARP_BATCH], any_inside = false;
        VP_UNROLL
        for (int k = 0; k < batch; k++) {
            own[k] = min(first + k, rows - 1);
            VP_UNROLL
            for (int axis = 0; axis < 3; axis++)
                positions[k][axis] =
                    starts[axis] + vp_lattice_term(lattice, axis, 1, (uint)pixel.y + own[k]);
        }
#ifdef VP_HAS_F64
        if (displaced) {
            VP_UNROLL
            for (int k = 0; k < batch; k++) {
                __global const VP_SAMPLE(field) *vector = field + own[k] * field_box.stride[1];
                const double x = VP_CONVERT(f64, VP_TYPE_field)(vector[0]),
                             y = VP_CONVERT(f64, VP_TYPE_field)(vector[1]);
                const double last = VP_CONVERT(f64, VP_TYPE_field)(vector[vp_channels(field) - 1]);
                VP_UNROLL
                for (int axis = 0; axis < 3; axis++)
                    positions[k][axis] +=
                        vp_lattice_shift(lattice, axis, x, y, vp_channels(field) == 3 ? last : 0);
            }
        }
#endif
        VP_UNROLL
        for (int k = 0; k < batch; k++) {
            const uint3 nearest = nearest_pixel(positions[k]);
            inside[k] = (nearest.x < (uint)size.x) & (nearest.y < (uint)size.y) &
                        (nearest.z < (uint)size.z);
            any_inside |= inside[k];
            VP_UNROLL
            for (int axis = 0; axis < 3; axis++)
                positions[k][axis] = inside[k] ? positions[k][axis] : harmless[axis];
        }
#pragma unroll 1
        for (int component = 0; component < vp_channels(in); component++) {
            VP_SAMPLE(out) values[WARP_BATCH] = {0};
            if (any_inside) {
                VP_UNROLL
                for (int k = 0; k < batch; k++)
                    values[k] = sample_at(method, in + component, stride, size, positions[k]);
            }
            VP_UNROLL
            for (int k = 0; k < batch; k++)
                out[own[k] * out_box.stride[1] + component] = inside[k] ? values[k] : fill.value;
        }
    }
}

__kernel void warp_linear(VP_INPUT(in), VP_OUTPUT(out), VP_INPUT(field), vp_lattice lattice,
                          int displaced, ulong outside)
{
    warp(VP_LINEAR, in, in_box, out, out_box, field, field_box, &lattice, displaced, outside);
}

__kernel void warp_nearest(VP_INPUT(in), VP_OUTPUT(out), VP_INPUT(field), vp_lattice lattice,
                           int displaced, ulong outside)
{
    warp(VP_NEAREST, in, in_box, out, out_box, field, field_box, &lattice, displaced, outside);
}

__kernel void warp_cubic(VP_INPUT(in), VP_OUTPUT(out), VP_INPUT(field), vp_lattice lattice,
                         int displaced, ulong outside)
{
    warp(VP_CUBIC, in, in_box, out, out_box, field, field_box, &lattice, displaced, outside);
}
