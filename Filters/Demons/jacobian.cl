/* The Jacobian determinant, with a work-item for each pixel. jacobian.h describes `args`. */

__kernel void jacobian(VP_INPUT(in), VP_OUTPUT(out), __global const vp_real *restrict args)
{
    const long4 pixel = vp_pixel(out);
    if (!vp_contains(out, pixel)) return;
    const long place[3] = {pixel.x, pixel.y, pixel.z}, here = vp_place(in, pixel);
    vp_real m[3][3];
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const long before = here - (place[axis] > 0 ? in_box.stride[axis] : 0);
        const long after = here + (place[axis] + 1 < in_box.whole[axis] ? in_box.stride[axis] : 0);
        VP_UNROLL
        for (int row = 0; row < 3; row++) {
            m[row][axis] = args[3 * row + axis];
            if (row < vp_channels(in))
                m[row][axis] += (VP_CONVERT(VP_WORK, VP_TYPE_in)(in[after + row]) -
                                 VP_CONVERT(VP_WORK, VP_TYPE_in)(in[before + row])) *
                                args[9 + axis];
        }
    }
    out[vp_place(out, pixel)] = VP_DETERMINANT(m) * args[12];
}
