/* A tally on a device; tally.h has the rules. Teams of work-items take stretches of rows, and a
 * group counts in local memory. */

enum { RANGE, DIGITS, SEARCH, GUESS };
/* tally_device.c has these too. */
enum { GROUP = 256, TEAM = 32, RUN = 8, STRETCH = 2048, SLOTS = 4096 };

#define LONG_u64 1
#define LONG_i64 1
#define LONG_f64 1
#define MIDDLING_u32 1
#define MIDDLING_i32 1
#if VP_JOIN(LONG_, VP_TYPE_in)
typedef ulong tally_key;
#else
typedef uint tally_key;
#endif
#if VP_JOIN(LONG_, VP_TYPE_in) || VP_JOIN(MIDDLING_, VP_TYPE_in)
typedef double tally_real;
#define real_of_bits(bits) as_double(bits)
#else
typedef float tally_real;
#define real_of_bits(bits) as_float((uint)(bits))
#endif

typedef struct tally_plan {
    long first[4], extent[4];
    ulong least, most, first_start, origin, scale;
    long mode, masked, start_count, counters, shift, bits;
    long slots, copy_bits;
} tally_plan;

#define LEFT_OUT UINT_MAX
#define EACH_OF_RUN(k) VP_UNROLL for (int k = 0; k < RUN; k++)

VP_INLINE uint searched(__global const tally_key *starts, uint count, tally_key key)
{
    uint found = 0;
    for (uint left = count; left > 1; left -= left / 2)
        found += starts[found + left / 2] <= key ? left / 2 : 0;
    return found;
}

/* A key below the first start wraps round, to beyond its digits. */
VP_INLINE uint with_digit(uint group, tally_key offset, int shift, int bits)
{
    tally_key digit = offset >> shift;
    return digit >> bits ? LEFT_OUT : group << bits | (uint)digit;
}

VP_INLINE uint guessed(tally_real value, tally_real origin, tally_real scale, tally_real last)
{
    tally_real place = (value - origin) * scale + (tally_real)1.5f;
    place = place < last ? place : last;
    return (uint)(place > 0 ? place : 0);
}

/* With more counters than slots, a slot goes to the first counter that asks for it, and its tag is
 * that counter plus 1. */
VP_INLINE bool count_in_slot(__local uint *slots, uint slot, uint counter)
{
    volatile __local uint *tag = slots + SLOTS + slot;
    /* A tag is set only once, so a stale 0 costs no more than the exchange. */
    uint owner = *tag;
    if (owner == 0) owner = atomic_cmpxchg(tag, 0, counter + 1);
    if (owner != 0 && owner != counter + 1) return false;
    atomic_inc(slots + slot);
    return true;
}

/* A counter has a second choice, or a float and its negative would often want one slot. Without
 * any it counts in global memory, a run of equal ones at a time. */
VP_INLINE void count_tagged(__local uint *slots, __global uint *counts, uint counter, uint2 *run)
{
    if (count_in_slot(slots, counter % SLOTS, counter) ||
        count_in_slot(slots, (counter + SLOTS / 2) % SLOTS, counter))
        return;
    if (run->x != counter && run->y > 0) atomic_add(counts + run->x, run->y);
    *run = (uint2)(counter, run->x == counter ? run->y + 1 : 1);
}

/* Each work-item has left its least and its greatest key in `memory`. */
VP_INLINE void hand_in_range(__global ulong *outcome, __local const ulong *memory)
{
    tally_key low = ~(tally_key)0, high = 0;
    for (uint item = 0; item < GROUP; item++) {
        low = min(low, (tally_key)memory[2 * item]);
        high = max(high, (tally_key)memory[2 * item + 1]);
    }
    outcome[2 * get_group_id(0)] = low;
    outcome[2 * get_group_id(0) + 1] = high;
}

#define WIDEN(sample)                                                                              \
    {                                                                                              \
        const tally_key key = VP_CONVERT(key, VP_TYPE_in)(sample);                                 \
        low = min(low, key - least <= span ? key : low);                                           \
        high = max(high, key - least <= span ? key : high);                                        \
    }

/* ---- The kernels have the same parameters, so that all are in one program ---- */

/* RANGE without a mask, for samples that are consecutive in memory, 16 bytes at a time. */
__kernel void span_run(VP_INPUT(in), VP_INPUT(mask), __global const uchar *packed_starts,
                       __global ulong *outcome, __local ulong *memory, tally_plan plan)
{
    enum { EACH = 16 / sizeof *in, TOGETHER = EACH > 8 ? 2 : 4 };
    __global const VP_SAMPLE(in) *first = in + vp_place(in, VP_FOUR(plan.first));
    const uint count =
        plan.extent[0] * plan.extent[1] * plan.extent[2] * plan.extent[3] * vp_channels(in);
    const uint head = min(count, (uint)(-(size_t)first % 16 / sizeof *in));
    const uint blocks = (count - head) / EACH, own = get_global_id(0), all = get_global_size(0);
    const tally_key least = (tally_key)plan.least, span = (tally_key)(plan.most - plan.least);
    tally_key low = ~(tally_key)0, high = 0;
    if (own < head) WIDEN(first[own])
    if (own < (count - head) % EACH) WIDEN(first[count - 1 - own])
    for (uint block = own; block < blocks; block += TOGETHER * all) {
        union {
            uint4 words;
            VP_SAMPLE(in) samples[EACH];
        } held[TOGETHER];
        VP_UNROLL
        for (int k = 0; k < TOGETHER; k++)
            held[k].words =
                ((__global const uint4 *)(first + head))[min(block + k * all, blocks - 1)];
        VP_UNROLL
        for (int i = 0; i < TOGETHER * EACH; i++) WIDEN(held[i / EACH].samples[i % EACH])
    }
    memory[2 * get_local_id(0)] = low;
    memory[2 * get_local_id(0) + 1] = high;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) hand_in_range(outcome, memory);
}

/* Many counts are followed by two words that bound those in use: how many there are from the first
 * of them on, and how many up to the last. */
__kernel void clear(VP_INPUT(in), VP_INPUT(mask), __global const uchar *packed_starts,
                    __global ulong *outcome, __local ulong *memory, tally_plan plan)
{
    if (get_global_id(0) < plan.counters + 2) ((__global uint *)outcome)[get_global_id(0)] = 0;
}

__kernel void bound(VP_INPUT(in), VP_INPUT(mask), __global const uchar *packed_starts,
                    __global ulong *outcome, __local ulong *memory, tally_plan plan)
{
    __global uint *counts = (__global uint *)outcome;
    const uint own = get_global_id(0), all = plan.counters;
    if (own >= all || !counts[own]) return;
    if (own == 0 || !counts[own - 1]) atomic_max(counts + all, all - own);
    if (own + 1 == all || !counts[own + 1]) atomic_max(counts + all + 1, own + 1);
}

/* For RANGE, `outcome` takes each group's least and greatest key. Otherwise it is the counts, of 32
 * bits, and they start as zeros. */
__kernel void tally(VP_INPUT(in), VP_INPUT(mask), __global const uchar *packed_starts,
                    __global ulong *outcome, __local ulong *memory, tally_plan plan)
{
    __global const tally_key *starts = (__global const tally_key *)packed_starts;
    __global uint *counts = (__global uint *)outcome;
    __local uint *slots = (__local uint *)memory;
    const uint item = get_local_id(0), items = get_local_size(0), lane = get_global_id(0) % TEAM;
    const int copy_bits = (int)plan.copy_bits;
    const bool tagged = plan.counters > SLOTS;
    for (uint i = item; i < (uint)plan.slots; i += items) slots[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Rows that follow each other in memory pass for one. */
    const bool joins = in_box.stride[1] == plan.extent[0] * vp_channels(in) &&
                       mask_box.stride[1] == plan.extent[0] * vp_channels(mask);
    const uint length = (uint)(plan.extent[0] * (joins ? plan.extent[1] : 1)) * vp_channels(in);
    const uint repeats = vp_channels(in) / vp_channels(mask);
    const uint height = joins ? 1 : (uint)plan.extent[1], depth = (uint)plan.extent[2];
    const uint across = (length + STRETCH - 1) / STRETCH;
    const uint stretches = across * height * depth * (uint)plan.extent[3];
    const tally_key least = (tally_key)plan.least, span = (tally_key)(plan.most - plan.least);
    const int mode = (int)plan.mode, shift = (int)plan.shift, bits = (int)plan.bits;
    const uint start_count = (uint)plan.start_count, copy = lane & ((1 << copy_bits) - 1);
    const tally_key first_start = (tally_key)plan.first_start;
    tally_key low = ~(tally_key)0, high = 0;
    uint2 run = 0;
    for (uint stretch = get_global_id(0) / TEAM; stretch < stretches;
         stretch += get_global_size(0) / TEAM) {
        uint row = stretch / across, slice = row / height, time = slice / depth;
        long4 pixel = VP_FOUR(plan.first) +
                      (long4)(0, row - slice * height, slice - time * depth, (long)time);
        __global const VP_SAMPLE(in) *line = in + vp_place(in, pixel);
        __global const VP_SAMPLE(mask) *mask_line = mask + vp_place(mask, pixel);
        uint from = (stretch - row * across) * STRETCH, end = min(length, from + STRETCH);
        for (from += lane; from < end; from += RUN * TEAM) {
            VP_SAMPLE(in) samples[RUN];
            bool inside[RUN];
            EACH_OF_RUN(k)
            {
                inside[k] = from + k * TEAM < end;
                samples[k] = line[min(from + k * TEAM, end - 1)];
            }
            if (plan.masked) {
                EACH_OF_RUN(k)
                {
                    uint i = min(from + k * TEAM, end - 1);
                    VP_SAMPLE(mask) entry = mask_line[repeats == 1 ? i : i / repeats];
                    inside[k] &= VP_CONVERT(VP_WORK, VP_TYPE_mask)(entry) != 0;
                }
            }
            tally_key keys[RUN];
            uint counters[RUN];
            EACH_OF_RUN(k)
            {
                keys[k] = VP_CONVERT(key, VP_TYPE_in)(samples[k]);
                inside[k] &= keys[k] - least <= span;
            }
            if (mode == RANGE) {
                EACH_OF_RUN(k)
                {
                    low = min(low, inside[k] ? keys[k] : low);
                    high = max(high, inside[k] ? keys[k] : high);
                }
                continue;
            }
            if (mode == GUESS) {
                EACH_OF_RUN(k)
                {
                    uint guess = guessed((tally_real)samples[k], real_of_bits(plan.origin),
                                         real_of_bits(plan.scale), (tally_real)(start_count - 1));
                    counters[k] = guess - (keys[k] < starts[guess]);
                }
            } else if (mode == DIGITS && start_count == 1) {
                EACH_OF_RUN(k) counters[k] = with_digit(0, keys[k] - first_start, shift, bits);
            } else {
                EACH_OF_RUN(k)
                {
                    uint found = searched(starts, start_count, keys[k]);
                    counters[k] = mode == SEARCH
                                      ? found
                                      : with_digit(found, keys[k] - starts[found], shift, bits);
                }
            }
            EACH_OF_RUN(k)
            {
                if (!inside[k] || counters[k] == LEFT_OUT) continue;
                if (tagged)
                    count_tagged(slots, counts, counters[k], &run);
                else
                    atomic_inc(slots + (counters[k] << copy_bits | copy));
            }
        }
    }
    if (run.y > 0) atomic_add(counts + run.x, run.y);
    if (plan.mode == RANGE) {
        memory[2 * item] = low;
        memory[2 * item + 1] = high;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint slot = item; slot < min((uint)plan.counters, (uint)SLOTS); slot += items) {
        uint sum = 0;
        for (uint i = 0; i < 1U << copy_bits; i++) sum += slots[slot << copy_bits | i];
        if (sum > 0) atomic_add(counts + (tagged ? slots[SLOTS + slot] - 1 : slot), sum);
    }
    if (plan.mode == RANGE && item == 0) hand_in_range(outcome, memory);
}
