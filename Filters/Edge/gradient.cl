/* The gradient, with a work-item for each pixel. `axes` lists the `count` axes that are longer
 * than 1, and `matrix` has rows of 3. */

__kernel void gradient(VP_INPUT(in), VP_OUTPUT(out), int count, int4 axes,
                       __global const vp_real *restrict matrix)
{
    long4 pixel = vp_pixel(out);
    if (!vp_contains(out, pixel)) return;
    const int along[3] = {axes.x, axes.y, axes.z};
    long here = vp_place(in, pixel), before[3], after[3];
    VP_UNROLL
    for (int k = 0; k < 3; k++) {
        long place = along[k] == 0 ? pixel.x : along[k] == 1 ? pixel.y : pixel.z;
        long size = along[k] == 0   ? in_box.whole[0]
                    : along[k] == 1 ? in_box.whole[1]
                                    : in_box.whole[2];
        long stride = along[k] == 0   ? in_box.stride[0]
                      : along[k] == 1 ? in_box.stride[1]
                                      : in_box.stride[2];
        before[k] = place > 0 ? here - stride : here;
        after[k] = place + 1 < size ? here + stride : here;
    }
    __global VP_SAMPLE(out) *to = out + vp_place(out, pixel);
    for (int c = 0; c < vp_channels(in); c++, to += count) {
        vp_real span[3];
        VP_UNROLL
        for (int k = 0; k < 3; k++)
            span[k] = VP_CONVERT(VP_WORK, VP_TYPE_in)(in[after[k] + c]) -
                      VP_CONVERT(VP_WORK, VP_TYPE_in)(in[before[k] + c]);
        VP_UNROLL
        for (int row = 0; row < 3; row++) {
            vp_real sum = matrix[3 * row] * span[0];
            if (count > 1) sum += matrix[3 * row + 1] * span[1];
            if (count > 2) sum += matrix[3 * row + 2] * span[2];
            if (row < count) to[row] = sum;
        }
    }
}
