/* Moves pixels as a vp_move says; see move.h. move.c has these constants too. */
#define MOVE_ROWS 8
#define MOVE_SIDE 64
#define MOVE_GROUP_ROWS 4

/* shuffle(), which some compilers do through memory. Time stays last. */
VP_INLINE long4 reordered(long4 values, long4 order)
{
    return (
        long4)(select(select(values.zzz, values.yyy, order.xyz == 1), values.xxx, order.xyz == 0),
               values.w);
}

/* For a move that keeps x. A work-item takes one sample from each of MOVE_ROWS rows. */
__kernel void move_rows(VP_INPUT(in), VP_OUTPUT(out), long4 from, long4 start, long4 step,
                        int border, ulong outside)
{
    const long4 first = vp_first(out), extent = vp_extent(out);
    const long4 size = reordered(vp_whole_size(in), from);
    const long4 stride = reordered(VP_FOUR(in_box.stride), from);
    const long sample = get_global_id(0), row = get_global_id(1) * MOVE_ROWS;
    if (sample >= extent.x * vp_channels(out) || row >= extent.y) return;
    long4 pixel = vp_pixel(out);
    const long column = vp_channels(out) == 1 ? sample : sample / vp_channels(out);
    const long component = sample - column * vp_channels(out);
    pixel.xy = first.xy + (long2)(column, row);

    const long4 shown = start + step * pixel;
    const long x = vp_border_index(border, shown.x, size.x);
    const long z = vp_border_index(border, shown.z, size.z);
    const long t = vp_border_index(border, shown.w, size.w);
    const long place = in_box.base + x * stride.x + z * stride.z + t * stride.w + component;
    __global VP_SAMPLE(out) *to = out + vp_place(out, pixel) + component;
    const long last = shown.y + step.y * (MOVE_ROWS - 1);
    if ((x | z | t | shown.y | last) >= 0 && max(shown.y, last) < size.y &&
        row + MOVE_ROWS <= extent.y) {
        /* All the loads are under way before the first store. */
        VP_SAMPLE(in) values[MOVE_ROWS];
        VP_UNROLL
        for (int k = 0; k < MOVE_ROWS; k++)
            values[k] = in[place + (shown.y + step.y * k) * stride.y];
        VP_UNROLL
        for (int k = 0; k < MOVE_ROWS; k++) to[k * out_box.stride[1]] = values[k];
        return;
    }
    const union {
        ulong bits;
        VP_SAMPLE(out) value;
    } fill = {outside};
    for (int k = 0; k < min((long)MOVE_ROWS, extent.y - row); k++) {
        const long y = vp_border_index(border, shown.y + step.y * k, size.y);
        to[k * out_box.stride[1]] = (x | y | z | t) < 0 ? fill.value : in[place + y * stride.y];
    }
}

/* For a move that makes the input's x the result's axis `order.y`. A work-group turns a square of
 * the two in local memory, so that both reads and writes run along rows. */
__kernel void move_turned(VP_INPUT(in), VP_OUTPUT(out), long4 from, long4 start, long4 step,
                          long4 order)
{
    /* A gap after each row spreads a column over the banks. With samples of 8 bytes that would not
     * fit 32 KiB, so each row has an order of its own instead. */
    enum { IS_WIDE = sizeof(VP_SAMPLE(in)) == 8 };
    __local VP_SAMPLE(in) square[MOVE_SIDE][MOVE_SIDE + !IS_WIDE];
#define MOVE_CELL(y, x) square[y][IS_WIDE ? (x) ^ (y) : (x)]
    const long4 stride = reordered(VP_FOUR(in_box.stride), from);
    const long4 reads = reordered(stride * step, order);
    const long4 writes = reordered(VP_FOUR(out_box.stride), order);
    const long4 extent = reordered(vp_extent(out), order);
    const long t = extent.w == 1 ? 0 : get_group_id(2) / extent.z;
    const long4 corner = (long4)(get_group_id(0) * MOVE_SIDE, get_group_id(1) * MOVE_SIDE,
                                 get_group_id(2) - t * extent.z, t);
    const long4 source = (start + step * vp_first(out)) * stride + corner * reads;
    const long4 target = corner * writes;
    const int width = min(extent.x - corner.x, (long)MOVE_SIDE);
    const int height = min(extent.y - corner.y, (long)MOVE_SIDE);
    const int lane = get_local_id(0), row = get_local_id(1);
    const long read =
        in_box.base + source.x + source.y + source.z + source.w + min(lane, height - 1) * reads.y;
    const long write = vp_place(out, vp_first(out)) + target.x + target.y + target.z + target.w +
                       lane * writes.x + row * writes.y;

    for (int component = 0; component < vp_channels(in); component++) {
        /* Beyond the edge it reads the last pixels again, so that no load waits on a branch. */
        VP_SAMPLE(in) values[MOVE_SIDE / MOVE_GROUP_ROWS];
        VP_UNROLL
        for (int k = 0; k < MOVE_SIDE / MOVE_GROUP_ROWS; k++)
            values[k] = in[read + min(row + k * MOVE_GROUP_ROWS, width - 1) * reads.x + component];
        VP_UNROLL
        for (int k = 0; k < MOVE_SIDE / MOVE_GROUP_ROWS; k++)
            MOVE_CELL(row + k * MOVE_GROUP_ROWS, lane) = values[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        __global VP_SAMPLE(out) *to = out + write + component;
        VP_UNROLL
        for (int k = 0; k < MOVE_SIDE; k += MOVE_GROUP_ROWS, to += MOVE_GROUP_ROWS * writes.y)
            if (row + k < height && lane < width) *to = MOVE_CELL(lane, row + k);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
