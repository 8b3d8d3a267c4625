/* Convolves rows within a work-group's local memory; ramp_groups.c has the method. A row of 2^bits
 * complex numbers is shared by an eighth as many work-items. In a pass each holds eight that lie
 * 2^shift apart, and takes them through up to three levels of the tree. */
#define GROUP 256 /* as in ramp_groups.c */
#ifndef BITS      /* a large image has a program in which these are constants */
#define BITS bits
#define CHANNELS vp_channels(in)
#define WRAPS true
#define UNROLL_PASSES
#else
#define UNROLL_PASSES VP_UNROLL
#endif
#define EACH(j, count) VP_UNROLL for (int j = 0; j < (count); j++)

VP_INLINE float2 times(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* The last `levels` of the three under the work-item's node. */
VP_INLINE void split(float2 held[8], __global const float2 *restrict roots, int node, int levels)
{
    EACH(level, 3)
    {
        if (level < 3 - levels) continue;
        const int half_way = 4 >> level;
        EACH(pair, 4)
        {
            const int block = pair / half_way, j = pair + block * half_way;
            const float2 turned = times(held[j + half_way], roots[(node << level) + block]);
            held[j + half_way] = held[j] - turned;
            held[j] += turned;
        }
    }
}

/* Undoes split(), but for a factor of two at each level. */
VP_INLINE void join(float2 held[8], __global const float2 *restrict roots, int node, int levels)
{
    EACH(step, 3)
    {
        if (step >= levels) continue;
        const int half_way = 1 << step;
        EACH(pair, 4)
        {
            const int block = pair / half_way, j = pair + block * half_way;
            const float2 root = roots[(node << (2 - step)) + block],
                         gap = held[j] - held[j + half_way];
            held[j] += held[j + half_way];
            held[j + half_way] = times(gap, (float2)(root.x, -root.y));
        }
    }
}

/* A gap after every eight spreads them over the banks. */
VP_INLINE int slot_of(int shift, int j)
{
    const int item = get_local_id(0), low = item & ((1 << shift) - 1),
              i = (item - low) * 8 + low + (j << shift);
    return i + (i >> 3);
}

/* A work-item writes only where it has last read, so one barrier is enough. */
VP_INLINE void regroup(float2 held[8], __local float2 *slots, int from, int to)
{
    EACH(j, 8) slots[slot_of(from, j)] = held[j];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(j, 8) held[j] = slots[slot_of(to, j)];
}

/* `table` has the roots, and then the gains. Column `start` of the result is the input's first, and
 * from there those from `least` to before `end` are kept. */
__kernel void convolve_in_groups(VP_INPUT(in), VP_OUTPUT(out), __global const float *restrict table,
                                 int bits, long lines, int start, int least, int end)
{
    __local float2 slots[GROUP * 9];
    __global const float2 *restrict roots = (__global const float2 *)table;
    const int top = BITS - 3, length = 1 << BITS, member = get_local_id(0) & ((1 << top) - 1);
    const ulong own = get_global_id(0) >> top, line = min(own, (ulong)lines - 1);
    const ulong4 size = as_ulong4(vp_extent(out));
    const int channels = CHANNELS, columns = (int)vp_whole_size(in).x;
    const ulong row = channels == 1 ? line : line / channels, slice = row / size.y,
                time = size.w == 1 ? 0 : slice / size.z;
    const long4 pixel =
        (long4)(0, vp_first(out).yzw + (long3)(row - slice * size.y, slice - time * size.z, time));
    in += vp_place(in, pixel) + (line - row * channels);
    out += vp_place(out, pixel) + (line - row * channels);

    float2 held[8];
    EACH(j, 8)
    {
        const int x = member + (j << top);
        held[j] =
            (float2)(x < columns ? VP_CONVERT(f32, VP_TYPE_in)(in[(long)x * channels]) : 0, 0);
    }
    const int node = (1 << top) + member;
    split(held, roots, 1, 3);
    UNROLL_PASSES
    for (int shift = top; shift > 0; shift -= 3) {
        const int next = max(shift - 3, 0);
        regroup(held, slots, shift, next);
        split(held, roots, node >> next, shift - next);
    }
    EACH(j, 8) held[j] *= table[2 * length + 8 * member + j];
    UNROLL_PASSES
    for (int shift = (top + 2) % 3 + 1; shift <= top; shift += 3) {
        const int before = max(shift - 3, 0);
        join(held, roots, node >> before, shift - before);
        regroup(held, slots, before, shift);
    }
    join(held, roots, 1, 3);

    const int first = (int)vp_first(out).x - start;
    const uint count = own < lines ? (uint)size.x : 0;
    EACH(j, 16)
    {
        if (j >= 8 && !WRAPS) break;
        const int x = member + (j % 8 << top) - (j < 8 ? 0 : length);
        const float value = x < least || x >= end ? 0 : j < 8 ? held[j % 8].x : -held[j % 8].y;
        if ((uint)(x - first) < count)
            out[(long)(x + start) * channels] = VP_CONVERT(VP_TYPE_out, f32)(value);
    }
}
