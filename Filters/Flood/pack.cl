/* Between pixels and words; see words.h. */

/* A work-item for each word. */
__kernel void pack(VP_INPUT(in), VP_OUTPUT(out))
{
    long4 word = vp_pixel(out), pixel = (long4)(32 * word.x, word.yzw);
    if (!vp_contains(out, word)) return;
    int count = (int)min(32L, vp_whole_size(in).x - pixel.x), step = vp_channels(in);
    for (int c = 0; c < step; c++) {
        __global const VP_SAMPLE(in) *marks = in + vp_place(in, pixel) + c;
        uint mask = 0, seeds = 0;
        for (int i = 0; i < count; i++) {
            uint mark = marks[i * step];
            mask |= (uint)(mark != 0) << i;
            seeds |= (mark >> 1) << i;
        }
        out[vp_place(out, word) + c] = upsample(seeds, mask);
    }
}

/* A work-item for each eight pixels of a row, counted from the row's start in the whole image. */
__kernel void unpack(VP_INPUT(in), VP_OUTPUT(out))
{
    long4 pixel = vp_pixel(out), end = vp_first(out) + vp_extent(out);
    pixel.x = (vp_first(out).x & ~7L) + 8 * get_global_id(0);
    if (any(pixel >= end)) return;
    int from = (int)max(0L, vp_first(out).x - pixel.x), to = (int)min(8L, end.x - pixel.x);
    int step = vp_channels(out);
    long word = vp_place(in, (long4)(pixel.x >> 5, pixel.yzw)), first = vp_place(out, pixel);
    for (int c = 0; c < step; c++) {
        uchar reached = (uchar)((ulong)in[word + c] >> (32 + (pixel.x & 31)));
        if (step == 1 && to - from == 8 && first % 8 == 0)
            *(__global uchar8 *)(out + first) =
                (uchar8)reached >> (uchar8)(0, 1, 2, 3, 4, 5, 6, 7) & (uchar8)1;
        else
            for (int i = from; i < to; i++) out[first + i * step + c] = reached >> i & 1;
    }
}
