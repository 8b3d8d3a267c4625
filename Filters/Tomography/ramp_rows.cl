/* The steps round the transforms of a batch of rows. A line of `lines` has `pitch` numbers, and
 * line 0 is number `first` of the region's, counting components, then rows, views and times. */

long4 line_pixel(long line, long4 corner, long4 size)
{
    long slice = line / size.y;
    return corner + (long4)(0, line - slice * size.y, slice % size.z, slice / size.z);
}

/* A work-group takes a line, so that the divisions are done seldom. */
__kernel void load_lines(VP_INPUT(in), __global vp_real *lines, int pitch, long first, long count)
{
    long line = first + get_global_id(1);
    int channels = vp_channels(in), columns = line < count ? (int)vp_extent(in).x : 0;
    long from = columns == 0
                    ? 0
                    : vp_place(in, line_pixel(line / channels, vp_first(in), vp_extent(in))) +
                          line % channels;
    lines += get_global_id(1) * pitch;
    for (int x = get_global_id(0); x < pitch; x += get_global_size(0))
        lines[x] = x < columns ? VP_CONVERT(VP_WORK, VP_TYPE_in)(in[from + (long)x * channels]) : 0;
}

__kernel void multiply_lines(__global vp_real *lines, __global const vp_real *response, int pitch)
{
    lines += get_global_id(1) * pitch;
    for (int x = get_global_id(0); x < pitch; x += get_global_size(0)) lines[x] *= response[x];
}

/* Column `start` of the result is a line's first number. Those from `least` to before `end` are
 * kept, and the ones before the first have wrapped round. */
__kernel void store_lines(VP_OUTPUT(out), __global const vp_real *lines, int pitch, long first,
                          int start, int least, int end)
{
    long line = first + get_global_id(1);
    int channels = vp_channels(out), component = line % channels;
    long4 pixel = line_pixel(line / channels, vp_first(out), vp_extent(out));
    long last = pixel.x + vp_extent(out).x;
    lines += get_global_id(1) * pitch;
    for (pixel.x += get_global_id(0); pixel.x < last; pixel.x += get_global_size(0)) {
        int x = (int)pixel.x - start;
        vp_store(out, pixel, component,
                 x < least || x >= end ? 0 : lines[x < 0 ? x + pitch - 2 : x]);
    }
}
