/* Unites the runs (touch.h) of a whole image of words (words.h) in a forest (forest.cl).
 *
 * A volume is one component of one time point. `words` has them one after another, each word as its
 * mask and as twice the number of the next run to start, plus the carry. Runs are numbered from 1.
 * `shape` is a volume's width, height and depth in words, and then the number of all words. Most
 * kernels have a work-item for each word, which looks after the runs that start in it.
 *
 * Runs are counted in two levels: within each work-group, and by `add_up` over the groups' `sums`.
 */

enum { GROUP = 256 };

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

/* Of a word, in an image that has them all. */
VP_INLINE long place_of(vp_box box, uint4 shape, uint index)
{
    uint row = index / shape.x, slice = row / shape.y, volume = slice / shape.z;
    uint step = (uint)box.components;
    long4 at = (long4)(index % shape.x, row % shape.y, slice % shape.z, volume / step);
    return vp_box_offset(box, at) + volume % step;
}

/* Of the word that has a pixel. */
VP_INLINE uint index_of(uint4 shape, long4 pixel, uint components, uint component)
{
    uint slice = ((uint)pixel.w * components + component) * shape.z + (uint)pixel.z;
    return (slice * shape.y + (uint)pixel.y) * shape.x + (uint)(pixel.x >> 5);
}

/* It names the output so that its program serves all the kernels. */
__kernel void count_runs(VP_INPUT(in), VP_OUTPUT(out), __global uint2 *words, __global uint *sums,
                         uint4 shape)
{
    __local uint room[2 * GROUP];
    uint index = get_global_id(0);
    vp_word word = {0, 0, 0};
    if (index < shape.w) {
        long place = place_of(in_box, shape, index);
        word.mask = (uint)in[place];
        if (index % shape.x > 0) word.carry = (uint)in[place - vp_channels(in)] >> 31;
    }
    word.before = sum_before(room, end_of(word));
    if (index < shape.w) words[index] = (uint2)(word.mask, 2 * word.before + word.carry);
    if (get_local_id(0) == GROUP - 1) sums[get_group_id(0)] = end_of(word);
}

/* One work-group replaces each of the sums with the total of those before it. After them come the
 * total of all, and a 0. */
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
    if (index < shape.w) words[index].y += 2 * (1 + sums[index / GROUP]);
    for (uint run = index, last = sums[get_num_groups(0)]; run <= last; run += get_global_size(0))
        parents[run] = run;
}

VP_INLINE void join_words(forest parents, vp_word own, vp_word other, bool full, uint implied)
{
    for (uint rest = vp_word_contacts(own, other, full) & ~implied; rest; rest &= rest - 1)
        join(parents, vp_word_run(own, rest), vp_word_run(other, rest));
}

__kernel void unite(__global const uint2 *words, __global uint *parents, uint4 shape, int full,
                    int per_slice)
{
    uint index = get_global_id(0), row = index / shape.x, y = row % shape.y;
    if (index >= shape.w) return;
    vp_word own = load_word(words, index), before = {0, 0, 0}, corner = {0, 0, 0};
    if (!(own.mask | own.carry)) return;
    if (y > 0) before = load_word(words, index - shape.x);
    join_words(parents, own, before, full, 0);
    if (per_slice || row / shape.y % shape.z == 0) return;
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
