/* The steps of paganin around the transforms, for a batch of frames from number `first` on. A frame
 * is one component of one projection, and is `width` by `height` with its margins. Its rows have
 * two more numbers, for the frequencies. A work-item takes a number of each of ROWS rows, and
 * loads them all before it stores any. */
#define ROWS 8 /* as in paganin.c */
#define EACH_ROW(k) VP_UNROLL for (int k = 0; k < ROWS; k++)

/* The pixel at the frame's corner, and its component. */
VP_INLINE long4 corner_of(vp_box box, long frame, int *component)
{
    const long slice = frame / box.components;
    *component = frame - slice * box.components;
    return (long4)(0, 0, box.first[2] + slice % box.size[2], box.first[3] + slice / box.size[2]);
}

/* The margin follows the pixels. Its second half is before the first of them, as it wraps round. */
VP_INLINE long shown_at(long index, long size, long padded)
{
    return index < size ? index : index < (size + padded) / 2 ? size - 1 : 0;
}

__kernel void pad_frames(VP_INPUT(in), __global vp_real *restrict frames, long first, long width,
                         long height)
{
    const long x = get_global_id(0), y = get_global_id(1) * ROWS;
    if (x >= width || y >= height) return;
    int component;
    long4 pixel = corner_of(in_box, first + get_global_id(2), &component);
    pixel.x = shown_at(x, vp_whole_size(in).x, width);
    in += vp_place(in, pixel) + component;
    frames += (get_global_id(2) * height + y) * (width + 2) + x;
    vp_real values[ROWS];
    EACH_ROW(k)
    values[k] = VP_CONVERT(VP_WORK, VP_TYPE_in)(
        in[shown_at(y + k, vp_whole_size(in).y, height) * in_box.stride[1]]);
    EACH_ROW(k)
    {
        if (y + k < height) frames[k * (width + 2)] = vp_is_finite(values[k]) ? values[k] : 1;
    }
}

/* `terms` has one for each frequency along x, and then one for each along y. */
__kernel void damp_frames(__global vp_real *restrict frames, __global const vp_real *restrict terms,
                          long width, long height)
{
    const long x = get_global_id(0), y = get_global_id(1) * ROWS;
    if (x >= width + 2 || y >= height) return;
    const int rows = min(height - y, (long)ROWS);
    frames += (get_global_id(2) * height + y) * (width + 2) + x;
    vp_real values[ROWS], divisors[ROWS];
    EACH_ROW(k)
    {
        values[k] = frames[min(k, rows - 1) * (width + 2)];
        divisors[k] = terms[x] + terms[width + 2 + y + min(k, rows - 1)];
    }
    EACH_ROW(k)
    {
        if (k < rows) frames[k * (width + 2)] = values[k] / divisors[k];
    }
}

__kernel void crop_frames(VP_OUTPUT(out), __global const vp_real *restrict frames, long first,
                          long width, long height)
{
    int component;
    long4 pixel = corner_of(out_box, first + get_global_id(2), &component);
    pixel.x = vp_first(out).x + get_global_id(0);
    pixel.y = vp_first(out).y + get_global_id(1) * ROWS;
    if (!vp_contains(out, pixel)) return;
    const int rows = min(vp_first(out).y + vp_extent(out).y - pixel.y, (long)ROWS);
    frames += (get_global_id(2) * height + pixel.y) * (width + 2) + pixel.x;
    out += vp_place(out, pixel) + component;
    vp_real values[ROWS];
    EACH_ROW(k) values[k] = frames[min(k, rows - 1) * (width + 2)];
    EACH_ROW(k)
    {
        if (k < rows) out[k * out_box.stride[1]] = VP_CONVERT(VP_TYPE_out, VP_WORK)(values[k]);
    }
}
