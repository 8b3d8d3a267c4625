/* Floods a whole image of words (see words.h) by union-find, with a work-item for each word.
 *
 * A node of forest.cl is a run of the mask within one word, and node 0 stands for all seeds. */

VP_INLINE uint lowest_bit(uint bits)
{
    return bits & -bits;
}

VP_INLINE uint first_run(uint mask)
{
    return mask & ~(mask + lowest_bit(mask));
}

/* The node of the run that has `bit`. First runs come before all second runs, and so on, so that
 * the parents in use lie close together. */
VP_INLINE uint node_of(uint words, uint word, uint mask, uint bit)
{
    return (popcount(mask & ~(mask << 1) & (bit | (bit - 1))) - 1) * words + word + 1;
}

VP_INLINE uint widen(uint bits, int full)
{
    return full ? bits | bits << 1 | bits >> 1 : bits;
}

/* Joins the runs of two words that are one above the other. */
VP_INLINE void join_across(forest parents, uint words, int full, uint word, ulong bits, uint other,
                           ulong other_bits)
{
    uint mask = (uint)bits, theirs = (uint)other_bits;
    for (uint rest = mask; rest & widen(theirs, full); rest ^= first_run(rest)) {
        uint run = first_run(rest), touched = widen(run, full) & theirs;
        /* Seeds are in one set from the start. */
        if (run & (uint)(bits >> 32)) touched &= ~(uint)(other_bits >> 32);
        for (; touched; touched ^= first_run(touched))
            join(parents, node_of(words, word, mask, lowest_bit(run)),
                 node_of(words, other, theirs, lowest_bit(touched)));
    }
}

/* Joins the run that ends one word to the run that starts another. */
VP_INLINE void join_along(forest parents, uint words, uint left, uint left_mask, uint right,
                          uint right_mask)
{
    if (left_mask >> 31 & right_mask)
        join(parents, node_of(words, left, left_mask, 1U << 31), right + 1);
}

/* It names the output so that its program serves all the kernels. */
__kernel void plant(VP_INPUT(in), VP_OUTPUT(out), __global uint *parents, uint words)
{
    uint word = get_global_id(0), node = word + 1;
    if (word >= words) return;
    ulong bits = in[word];
    for (uint rest = (uint)bits; rest; rest ^= first_run(rest), node += words)
        parents[node] = first_run(rest) & (uint)(bits >> 32) ? 0 : node;
}

/* A work-item for each of the pixels in `seeds`, in each component and time point. */
__kernel void sow(VP_INPUT(in), __global uint *parents, uint words, __global const long *seeds,
                  long count)
{
    long seed = get_global_id(0);
    if (seed >= count) return;
    long3 at = vload3(seed, seeds);
    uint word = vp_place(in, (long4)(at.x >> 5, at.yz, get_global_id(2))) + get_global_id(1);
    uint mask = (uint)in[word], bit = 1U << (at.x & 31);
    if (mask & bit) atomic_xchg(parents + node_of(words, word, mask, bit), 0);
}

__kernel void unite(VP_INPUT(in), __global uint *parents, uint words, int full, int per_slice)
{
    uint word = get_global_id(0);
    ulong bits = word < words ? in[word] : 0;
    uint mask = (uint)bits;
    if (!mask) return;
    uint4 size = convert_uint4(vp_whole_size(in)), step = convert_uint4(VP_FOUR(in_box.stride));
    uint x = word / step.x % size.x, y = word / step.y % size.y, z = word / step.z % size.z;
    if (x > 0) join_along(parents, words, word - step.x, (uint)in[word - step.x], word, mask);
    /* The row before this one, and three in the slice before. */
    for (int row = 0; row < (full ? 4 : 2); row++) {
        int dy = row == 1 ? 0 : row == 3 ? 1 : -1;
        if (y + dy >= size.y || (row > 0 && (z == 0 || per_slice))) continue;
        uint other = word + dy * step.y - (row > 0 ? step.z : 0);
        join_across(parents, words, full, word, bits, other, in[other]);
        if (full && x > 0 && mask & 1)
            join_along(parents, words, other - step.x, (uint)in[other - step.x], word, mask);
        if (full && x + 1 < size.x && mask >> 31)
            join_along(parents, words, word, mask, other + step.x, (uint)in[other + step.x]);
    }
}

__kernel void harvest(VP_INPUT(in), VP_OUTPUT(out), __global uint *parents, uint words)
{
    uint word = get_global_id(0), node = word + 1, reached = 0;
    if (word >= words) return;
    uint mask = (uint)in[word];
    for (uint rest = mask; rest; rest ^= first_run(rest), node += words)
        if (root_of(parents, node) == 0) reached |= first_run(rest);
    out[word] = upsample(reached, mask);
}
