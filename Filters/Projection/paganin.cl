/* The steps of paganin around the transforms, for a batch of frames from number `first` on. A frame
 * is one component of one projection, and is `width` by `height` with its margins. Its rows have
 * two more numbers, for the frequencies. */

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

__kernel void pad_frames(VP_INPUT(in), __global vp_real *frames, long first, long width,
                         long height)
{
    const long x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int component;
    long4 pixel = corner_of(in_box, first + get_global_id(2), &component);
    pixel.x = shown_at(x, vp_whole_size(in).x, width);
    pixel.y = shown_at(y, vp_whole_size(in).y, height);
    const vp_real value = vp_load(in, pixel, component);
    frames[(get_global_id(2) * height + y) * (width + 2) + x] = vp_is_finite(value) ? value : 1;
}

/* `terms` has one for each frequency along x, and then one for each along y. */
__kernel void damp_frames(__global vp_real *frames, __global const vp_real *terms, long width,
                          long height)
{
    const long x = get_global_id(0), y = get_global_id(1);
    if (x >= width + 2 || y >= height) return;
    frames[(get_global_id(2) * height + y) * (width + 2) + x] /= terms[x] + terms[width + 2 + y];
}

__kernel void crop_frames(VP_OUTPUT(out), __global const vp_real *frames, long first, long width,
                          long height)
{
    int component;
    long4 pixel = corner_of(out_box, first + get_global_id(2), &component);
    pixel.x = vp_first(out).x + get_global_id(0);
    pixel.y = vp_first(out).y + get_global_id(1);
    if (!vp_contains(out, pixel)) return;
    vp_store(out, pixel, component,
             frames[(get_global_id(2) * height + pixel.y) * (width + 2) + pixel.x]);
}
