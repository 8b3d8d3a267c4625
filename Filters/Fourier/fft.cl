/* Packs the input's region as complex numbers. A sample that is not finite becomes NaN in both
 * parts, and so reaches all of the result whatever the order of the arithmetic. */
__kernel void make_complex(VP_INPUT(in), __global vp_real *lines, vp_real scale)
{
    long4 pixel = vp_pixel(in), size = vp_extent(in);
    if (!vp_contains(in, pixel)) return;
    long place = vp_place(in, pixel);
    vp_real real = VP_CONVERT(VP_WORK, VP_TYPE_in)(in[place]);
    vp_real imaginary = vp_channels(in) == 2 ? VP_CONVERT(VP_WORK, VP_TYPE_in)(in[place + 1]) : 0;
    vp_real spoilt = real * 0 + imaginary * 0;
    long to = 2 * ((get_global_id(2) * size.y + get_global_id(1)) * size.x + get_global_id(0));
    lines[to] = real * scale + spoilt;
    lines[to + 1] = imaginary * scale + spoilt;
}
