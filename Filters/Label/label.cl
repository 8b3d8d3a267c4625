/* Numbers the sets that Flood/unite.cl has found, and paints them.
 *
 * Roots are counted as the runs were. The place after their total in `sums` gets the most objects
 * in one volume. */

#define TOP 0x80000000U /* in a parent: the rest is the label */

__kernel void count_roots(__global const uint2 *words, __global uint *sums,
                          __global const uint *parents, __global uint *ranks, uint4 shape)
{
    __local uint room[2 * GROUP];
    uint index = get_global_id(0), roots = 0;
    if (index < shape.w) {
        vp_word word = load_word(words, index);
        for (uint run = word.before; run < end_of(word); run++) roots += parents[run] == run;
    }
    uint before = sum_before(room, roots);
    if (index < shape.w) ranks[index] = before;
    if (get_local_id(0) == GROUP - 1) sums[get_group_id(0)] = before + roots;
}

__kernel void number_roots(__global const uint2 *words, __global uint *sums, __global uint *parents,
                           __global const uint *ranks, uint4 shape)
{
    uint index = get_global_id(0), volume = shape.x * shape.y * shape.z;
    if (index >= shape.w) return;
    uint first = index - index % volume;
    uint label = sums[index / GROUP] + ranks[index] - sums[first / GROUP] - ranks[first];
    vp_word word = load_word(words, index);
    for (uint run = word.before; run < end_of(word); run++)
        if (parents[run] == run) parents[run] = TOP | ++label;
    if (index == first + volume - 1) atomic_max(sums + get_num_groups(0) + 1, label);
}

/* A work-item for each run. Only that writes its parent, and each step shortens the way for the
 * others. */
__kernel void follow_roots(volatile __global uint *parents, uint count)
{
    uint run = get_global_id(0) + 1;
    if (run > count) return;
    for (uint parent = parents[run]; !(parent & TOP);) parents[run] = parent = parents[parent];
}

VP_INLINE uint label_at(__global const uint *labels, vp_word word, uint bit)
{
    return word.mask & bit ? labels[vp_word_run(word, bit)] & ~TOP : 0;
}

/* A work-item for each four pixels of a row. */
__kernel void paint(VP_OUTPUT(out), __global const uint2 *words, __global const uint *parents,
                    uint4 shape)
{
    long4 pixel = vp_pixel(out);
    pixel.x *= 4;
    if (!vp_contains(out, pixel)) return;
    int count = (int)min(4L, vp_whole_size(out).x - pixel.x), step = vp_channels(out);
    long first = vp_place(out, pixel);
    for (int c = 0; c < step; c++) {
        vp_word word = load_word(words, index_of(shape, pixel, step, c));
        uint bit = 1U << (pixel.x & 31);
        if (step == 1 && count == 4 && first % 4 == 0)
            *(__global uint4 *)(out + first) =
                (uint4)(label_at(parents, word, bit), label_at(parents, word, bit << 1),
                        label_at(parents, word, bit << 2), label_at(parents, word, bit << 3));
        else
            for (int i = 0; i < count; i++)
                out[first + i * step + c] = label_at(parents, word, bit << i);
    }
}
