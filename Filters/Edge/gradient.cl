/* The gradient. `axes` lists the `count` axes that are longer than 1, and `matrix` has rows of 3. A
 * work-item takes one sample of the input in each of several rows. The results pass through local
 * memory, so that neighbouring work-items store neighbouring samples. */

enum { ROWS = 4, MOST_ITEMS = 256 }; /* gradient.c has ROWS too */

#define REAL(sample) VP_CONVERT(VP_WORK, VP_TYPE_in)(sample)

__kernel void gradient(VP_INPUT(in), VP_OUTPUT(out), int count, int4 axes,
                       __global const vp_real *restrict matrix)
{
    __local vp_real staged[ROWS][3 * MOST_ITEMS];
    const int channels = vp_channels(in), width = get_local_size(0), item = get_local_id(0);
    const long length = vp_extent(out).x * channels, start = get_group_id(0) * width;
    const long own = min(start + item, length - 1), sample = vp_first(out).x * channels + own;
    long4 pixel = vp_pixel(out);
    pixel.x = vp_first(out).x;
    pixel.y = vp_first(out).y + min((long)get_global_id(1) * ROWS, vp_extent(out).y - 1);
    const int rows = clamp(vp_extent(out).y - (long)get_global_id(1) * ROWS, 0L, (long)ROWS);

    const long4 whole = vp_whole_size(in), stride = VP_FOUR(in_box.stride);
    const long left = sample >= channels ? -channels : 0,
               right = sample + channels < whole.x * channels ? channels : 0,
               front = pixel.z > 0 ? -stride.z : 0, back = pixel.z + 1 < whole.z ? stride.z : 0;
    const int last = max(rows, 1) - 1, deepest = last + (pixel.y + last + 1 < whole.y);
    __global const VP_SAMPLE(in) *from = in + vp_place(in, pixel) + own;
    vp_real column[ROWS + 2], across[ROWS], through[ROWS];
    column[0] = REAL(from[pixel.y > 0 ? -stride.y : 0]);
    VP_UNROLL
    for (int row = 0; row <= ROWS; row++) {
        column[1 + row] = REAL(*from);
        if (row == ROWS) break;
        across[row] = REAL(from[row <= last ? right : 0]) - REAL(from[row <= last ? left : 0]);
        through[row] = REAL(from[row <= last ? back : 0]) - REAL(from[row <= last ? front : 0]);
        from += row < deepest ? stride.y : 0;
    }

    const int along[3] = {axes.x, axes.y, axes.z}, first = get_local_id(1) * width * count;
    VP_UNROLL
    for (int row = 0; row < ROWS; row++) {
        vp_real span[3], down = column[row + 2] - column[row];
        VP_UNROLL
        for (int k = 0; k < 3; k++)
            span[k] = along[k] == 0 ? across[row] : along[k] == 1 ? down : through[row];
        VP_UNROLL
        for (int i = 0; i < 3; i++) {
            vp_real sum = matrix[3 * i] * span[0];
            if (count > 1) sum += matrix[3 * i + 1] * span[1];
            if (count > 2) sum += matrix[3 * i + 2] * span[2];
            if (i < count) staged[row][first + item * count + i] = sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int results = min((long)width, length - start) * count;
    __global VP_SAMPLE(out) *to = out + vp_place(out, pixel) + start * count + item;
    for (int row = 0; row < rows; row++, to += out_box.stride[1]) {
        VP_UNROLL
        for (int i = 0; i < 3; i++)
            if (item + i * width < results) to[i * width] = staged[row][first + item + i * width];
    }
}
