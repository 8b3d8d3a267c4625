/* Gives the new labels to those pixels of one time point whose old ones are in the slice. */

/* relabel.c has this too. */
enum { ROWS = 8 };

__kernel void paint(VP_INPUT(in), VP_OUTPUT(out), __global const ulong *offsets,
                    __global const uint *values, vp_lookup_slice slice, long time)
{
    const long4 first = vp_first(out), end = first + vp_extent(out);
    const long4 pixel = (long4)(first.x + get_global_id(0), first.y + ROWS * get_global_id(1),
                                first.z + get_global_id(2), time);
    if (any(pixel >= end)) return;
    const int rows = min(end.y - pixel.y, (long)ROWS);
    in += vp_place(in, pixel);
    out += vp_place(out, pixel);
    ulong labels[ROWS];
    uint numbers[ROWS];
    bool bad = false;
    VP_UNROLL
    for (int k = 0; k < ROWS; k++)
        labels[k] = label_of(in[min(k, rows - 1) * in_box.stride[1]], &bad);
    VP_UNROLL
    for (int k = 0; k < ROWS; k++)
        numbers[k] = labels[k] ? look_up(slice, offsets, values, labels[k]) : 0;
    VP_UNROLL
    for (int k = 0; k < ROWS; k++)
        if (k < rows && is_in_slice(slice, labels[k])) out[k * out_box.stride[1]] = numbers[k];
}
