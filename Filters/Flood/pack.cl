/* Between pixels and words; see words.h. */

/* Bit 0 of each of 16 bytes. */
VP_INLINE uint gather_bits(uint4 bytes)
{
    uint4 nibbles = (bytes & 0x01010101U) * 0x01020408U >> 24;
    return nibbles.x | nibbles.y << 4 | nibbles.z << 8 | nibbles.w << 12;
}

/* A work-item for each word. */
__kernel void pack(VP_INPUT(in), VP_OUTPUT(out), vp_pack_rule rule)
{
    long4 word = vp_pixel(out), pixel = (long4)(32 * word.x, word.yzw);
    if (!vp_contains(out, word)) return;
    int count = (int)min(32L, vp_whole_size(in).x - pixel.x), step = vp_channels(in);
    for (int c = 0; c < step; c++) {
        long first = vp_place(in, pixel) + c;
        uint set = 0, twos = 0;
        int i = 0;
#ifdef __ENDIAN_LITTLE__
        for (; step == 1 && first % 16 == 0 && i + 16 <= count; i += 16) {
            uint4 bytes = *(__global const uint4 *)(in + first + i);
            set |= gather_bits((((bytes & 0x7f7f7f7fU) + 0x7f7f7f7fU) | bytes) >> 7) << i;
            twos |= gather_bits(bytes >> 1) << i;
        }
#endif
        for (; i < count; i++) {
            uint mark = in[first + i * step];
            set |= (uint)(mark != 0) << i;
            twos |= (mark >> 1 & 1) << i;
        }
        out[vp_place(out, word) + c] =
            vp_packed_word(rule, set, twos, count, pixel.x, pixel.y, pixel.z);
    }
}

/* A work-item for each eight pixels of a row, counted from the row's start in the whole image. */
__kernel void unpack(VP_INPUT(in), VP_OUTPUT(out), vp_pack_rule rule)
{
    long4 pixel = vp_pixel(out), end = vp_first(out) + vp_extent(out);
    pixel.x = (vp_first(out).x & ~7L) + 8 * get_global_id(0);
    if (any(pixel >= end)) return;
    int from = (int)max(0L, vp_first(out).x - pixel.x), to = (int)min(8L, end.x - pixel.x);
    int step = vp_channels(out);
    long word = vp_place(in, (long4)(pixel.x >> 5, pixel.yzw)), first = vp_place(out, pixel);
    for (int c = 0; c < step; c++) {
        uchar reached = (uchar)((ulong)in[word + c] >> (32 + (pixel.x & 31)));
        if (rule.inverts) reached = ~reached;
        if (step == 1 && to - from == 8 && first % 8 == 0)
            *(__global uchar8 *)(out + first) =
                (uchar8)reached >> (uchar8)(0, 1, 2, 3, 4, 5, 6, 7) & (uchar8)1;
        else
            for (int i = from; i < to; i++) out[first + i * step + c] = reached >> i & 1;
    }
}
