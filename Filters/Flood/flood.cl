/* A flood with the forest of unite.cl, whose node 0 stands for all seeds. */

__kernel void sow_marked(VP_INPUT(in), __global const uint2 *words, __global uint *parents,
                         uint4 shape)
{
    uint index = get_global_id(0);
    if (index >= shape.w) return;
    uint seeds = (uint)((ulong)in[place_of(in_box, shape, index)] >> 32);
    for (; seeds; seeds = vp_later_runs(seeds))
        atomic_xchg(parents + vp_word_run(load_word(words, index), seeds), 0);
}

/* A work-item for each of the pixels in `seeds`, in each volume. */
__kernel void sow_listed(__global const uint2 *words, __global uint *parents, uint4 shape,
                         __global const long *seeds, long count)
{
    if (get_global_id(0) >= count) return;
    long4 pixel = (long4)(vload3(get_global_id(0), seeds), get_global_id(1));
    vp_word word = load_word(words, index_of(shape, pixel, 1, 0));
    uint bit = 1U << (pixel.x & 31);
    if (word.mask & bit) atomic_xchg(parents + vp_word_run(word, bit), 0);
}

__kernel void harvest(VP_OUTPUT(out), __global const uint2 *words, __global uint *parents,
                      uint4 shape)
{
    uint index = get_global_id(0), reached = 0;
    if (index >= shape.w) return;
    vp_word word = load_word(words, index);
    uint run = vp_word_first_run(word);
    for (uint rest = word.mask; rest; rest = vp_later_runs(rest))
        if (root_of(parents, run++) == 0) reached |= rest ^ vp_later_runs(rest);
    out[place_of(out_box, shape, index)] = upsample(reached, word.mask);
}
