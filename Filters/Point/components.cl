/* Sets `count` components of the result, from `first` on, out of four inputs that are numbered from
 * `first_input`. A source is an input's number and a component of it. */

enum { RUN = 4 }; /* components.c has it too */

__kernel void move_components(VP_INPUT(a), VP_INPUT(b), VP_INPUT(c), VP_INPUT(d), VP_OUTPUT(out),
                              __global const int *sources, int first_input, int first, int count,
                              long start, int length)
{
    long4 pixel = vp_pixel(out);
    pixel.x = start;
    if (!vp_contains(out, pixel)) return;
    VP_SAMPLE(out) samples[RUN];
    uint places[RUN];
    VP_UNROLL
    for (int k = 0; k < RUN; k++) {
        /* Work-items past the end load the last sample, and store nothing. */
        uint i = min((uint)(get_global_id(0) + k * get_global_size(0)), (uint)length - 1);
        uint x = i / (uint)count, own = first + (i - x * count);
        int input = sources[2 * own] - first_input, component = sources[2 * own + 1];
        long line = input == 0   ? vp_place(a, pixel)
                    : input == 1 ? vp_place(b, pixel)
                    : input == 2 ? vp_place(c, pixel)
                                 : vp_place(d, pixel);
        uint step = input == 0   ? vp_channels(a)
                    : input == 1 ? vp_channels(b)
                    : input == 2 ? vp_channels(c)
                                 : vp_channels(d);
        __global const VP_SAMPLE(out) *from = input == 0 ? a : input == 1 ? b : input == 2 ? c : d;
        samples[k] = from[line + (long)x * step + component];
        places[k] = x * vp_channels(out) + own;
    }
    VP_UNROLL
    for (int k = 0; k < RUN; k++)
        if (get_global_id(0) + k * get_global_size(0) < (uint)length)
            out[vp_place(out, pixel) + places[k]] = samples[k];
}
