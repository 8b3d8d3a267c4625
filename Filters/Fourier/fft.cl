/* Brings lines into and out of VkFFT's arrays. A work-item takes a pixel of each of ROWS rows, and
 * loads them all before it stores any. */
#define ROWS 8 /* as in fft.c */
#define EACH_ROW(k) VP_UNROLL for (int k = 0; k < ROWS; k++)

#ifdef VP_HAS_F64
typedef double2 pair_f64;
#endif
typedef float2 pair_f32;
typedef VP_JOIN(pair_, VP_WORK) pair;

/* NaN if either part is not finite, and else 0. */
VP_INLINE vp_real flaw_of(pair value)
{
    return value.x * 0 + value.y * 0;
}

/* Packs the input's region as complex numbers, or as real ones in rows with two to spare. A sample
 * that is not finite becomes NaN, and so reaches all of the result whatever the order of the
 * arithmetic. */
__kernel void pack(VP_INPUT(in), __global vp_real *lines, vp_real scale, int is_real)
{
    long4 pixel = vp_pixel(in), size = vp_extent(in);
    const long y = get_global_id(1) * ROWS, row = get_global_id(2) * size.y + y;
    pixel.y = vp_first(in).y + y;
    if (!vp_contains(in, pixel)) return;
    const int rows = min(size.y - y, (long)ROWS);
    in += vp_place(in, pixel);
    pair values[ROWS];
    EACH_ROW(k)
    {
        const long place = min(k, rows - 1) * in_box.stride[1];
        values[k].x = VP_CONVERT(VP_WORK, VP_TYPE_in)(in[place]);
        values[k].y = vp_channels(in) == 2 ? VP_CONVERT(VP_WORK, VP_TYPE_in)(in[place + 1]) : 0;
    }
    const long pitch = is_real ? size.x + 2 : 2 * size.x;
    lines += row * pitch + (is_real ? 1 : 2) * get_global_id(0);
    EACH_ROW(k)
    {
        const pair value = values[k] * scale + flaw_of(values[k]);
        if (k < rows && is_real) lines[k * pitch] = value.x;
        if (k < rows && !is_real) *(__global pair *)(lines + k * pitch) = value;
    }
}

/* Makes whole spectra of real slices from their first width / 2 + 1 columns: the others are the
 * conjugates of the opposite frequencies. The inverse transform is the conjugate of it all. */
__kernel void unfold(__global const vp_real *restrict halves, __global vp_real *restrict lines,
                     int width, int height, int inverse)
{
    const int x = get_global_id(0), first = get_global_id(1) * ROWS, kept = width / 2 + 1;
    if (x >= width) return;
    const long top = get_global_id(2) * height;
    const bool is_opposite = x >= kept;
    const vp_real flaw = flaw_of(((__global const pair *)halves)[top * kept]);
    pair values[ROWS];
    EACH_ROW(k)
    {
        const int y = min(first + k, height - 1), from = is_opposite && y ? height - y : y;
        values[k] =
            ((__global const pair *)halves)[(top + from) * kept + (is_opposite ? width - x : x)];
    }
    EACH_ROW(k)
    {
        if (is_opposite != (inverse != 0)) values[k].y = -values[k].y;
        if (first + k < height)
            ((__global pair *)lines)[(top + first + k) * width + x] = values[k] + flaw;
    }
}

/* A group takes a spectrum of `length` samples. Frequency 0 is the sum of all that were
 * transformed, so it shows whether one was not finite. */
__kernel void spoil(__global vp_real *lines, long length)
{
    __global pair *spectrum = (__global pair *)lines + get_group_id(0) * length;
    const vp_real flaw = flaw_of(spectrum[0]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (long i = get_local_id(0); flaw != 0 && i < length; i += get_local_size(0))
        spectrum[i] = flaw;
}
