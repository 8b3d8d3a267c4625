/* Gives the new labels to those pixels of one time point whose old ones are in the slice. */

/* relabel.c has this too. */
enum { ROWS = 4 };

__kernel void paint(VP_INPUT(in), VP_OUTPUT(out), __global const ulong *offsets,
                    __global const uint *values, vp_lookup_slice slice, long time)
{
    const long4 first = vp_first(out), end = first + vp_extent(out);
    const long4 pixel = (long4)(first.x + get_global_id(0), first.y + ROWS * get_global_id(1),
                                first.z + get_global_id(2), time);
    if (any(pixel >= end)) return;
    ulong labels[ROWS];
    bool bad = false;
    VP_UNROLL
    for (int k = 0; k < ROWS; k++) {
        const long4 below = (long4)(pixel.x, min(pixel.y + k, end.y - 1), pixel.zw);
        labels[k] = label_of(in[vp_place(in, below)], &bad);
    }
    VP_UNROLL
    for (int k = 0; k < ROWS; k++)
        if (pixel.y + k < end.y && is_in_slice(slice, labels[k]))
            out[vp_place(out, pixel + (long4)(0, k, 0, 0))] =
                labels[k] ? look_up(slice, offsets, values, labels[k]) : 0;
}
