/* Labels a whole image of words (see Flood/words.h) by union-find over its runs (Flood/touch.h).
 *
 * A volume is one component of one time point. `words` has them one after another, each word as its
 * mask and as twice the runs before it, plus the carry. All kernels but `add_up` and
 * `paint` have a work-item for each word, which looks after the runs that start in it.
 *
 * Runs, and then roots, are counted in two levels: within each work-group, and by `add_up` over the
 * groups' `sums`. After those come the total, and the most objects in one volume. */

enum { GROUP = 256 };
#define TOP 0x80000000U /* in a parent: the rest is the label */

VP_INLINE vp_word load_word(__global const uint2 *words, uint index)
{
    uint2 stored = words[index];
    vp_word word = {stored.x, stored.y & 1, stored.y >> 1};
    return word;
}

VP_INLINE uint end_of(vp_word word)
{
    return vp_word_after(word, 0).before;
}

/* The sum of the values of the group's earlier work-items. `room` has 2 * GROUP places. */
VP_INLINE uint sum_before(__local uint *room, uint value)
{
    uint own = get_local_id(0), sum = value, side = 0;
    for (uint step = 1; step < GROUP; step *= 2, side ^= GROUP) {
        room[side + own] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own >= step) sum += room[side + own - step];
    }
    return sum - value;
}

/* `shape` is a volume's width, height and depth in words, and then the number of all words. It
 * names the output so that its program serves all the kernels. */
__kernel void count_runs(VP_INPUT(in), VP_OUTPUT(out), __global uint2 *words, __global uint *sums,
                         uint4 shape)
{
    __local uint room[2 * GROUP];
    uint index = get_global_id(0), row = index / shape.x, slice = row / shape.y;
    uint volume = slice / shape.z, step = vp_channels(in);
    vp_word word = {0, 0, 0};
    if (index < shape.w) {
        long4 at = (long4)(index % shape.x, row % shape.y, slice % shape.z, volume / step);
        long place = vp_place(in, at) + volume % step;
        word.mask = (uint)in[place];
        if (at.x > 0) word.carry = (uint)in[place - step] >> 31;
    }
    word.before = sum_before(room, end_of(word));
    if (index < shape.w) words[index] = (uint2)(word.mask, 2 * word.before + word.carry);
    if (get_local_id(0) == GROUP - 1) sums[get_group_id(0)] = end_of(word);
}

/* One work-group replaces each of the sums with the total of those before it. */
__kernel void add_up(__global uint *sums, uint count)
{
    __local uint room[2 * GROUP];
    uint each = (count + GROUP - 1) / GROUP, from = get_local_id(0) * each;
    uint to = min(from + each, count), total = 0;
    for (uint i = from; i < to; i++) total += sums[i];
    total = sum_before(room, total);
    for (uint i = from; i < to; i++) {
        uint own = sums[i];
        sums[i] = total;
        total += own;
    }
    if (get_local_id(0) == GROUP - 1) sums[count] = total, sums[count + 1] = 0;
}

__kernel void plant(__global uint2 *words, __global const uint *sums, __global uint *parents,
                    uint4 shape)
{
    uint index = get_global_id(0);
    if (index >= shape.w) return;
    words[index].y += 2 * sums[index / GROUP];
    vp_word word = load_word(words, index);
    for (uint run = word.before; run < end_of(word); run++) parents[run] = run;
}

VP_INLINE void join_words(forest parents, vp_word own, vp_word other, bool full, uint implied)
{
    for (uint rest = vp_word_contacts(own, other, full) & ~implied; rest; rest &= rest - 1)
        join(parents, vp_word_run(own, rest), vp_word_run(other, rest));
}

__kernel void unite(__global const uint2 *words, __global uint *parents, uint4 shape, int full)
{
    uint index = get_global_id(0), row = index / shape.x, y = row % shape.y;
    if (index >= shape.w) return;
    vp_word own = load_word(words, index), before = {0, 0, 0}, corner = {0, 0, 0};
    if (!(own.mask | own.carry)) return;
    if (y > 0) before = load_word(words, index - shape.x);
    join_words(parents, own, before, full, 0);
    if (row / shape.y % shape.z == 0) return;
    uint back = index - shape.x * shape.y;
    vp_word behind = load_word(words, back);
    if (y > 0) corner = load_word(words, back - shape.x);
    join_words(parents, own, behind, full, before.mask & corner.mask);
    if (!full) return;
    join_words(parents, own, corner, true, before.mask | behind.mask);
    if (y + 1 < shape.y)
        join_words(parents, own, load_word(words, back + shape.x), true,
                   words[index + shape.x].x | behind.mask);
}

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

/* Only a run's own work-item writes its parent, and each step shortens the way for the others. */
__kernel void follow_roots(__global const uint2 *words, volatile __global uint *parents,
                           uint4 shape)
{
    uint index = get_global_id(0);
    if (index >= shape.w) return;
    vp_word word = load_word(words, index);
    for (uint run = word.before; run < end_of(word); run++)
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
        uint row = (((uint)pixel.w * step + c) * shape.z + (uint)pixel.z) * shape.y + (uint)pixel.y;
        vp_word word = load_word(words, row * shape.x + (uint)(pixel.x >> 5));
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
