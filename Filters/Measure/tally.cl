/* A tally on a device; tally.h has the rules. Teams of work-items take stretches of rows, and a
 * group counts in local memory. */

enum { RANGE, DIGITS, SEARCH, GUESS };
/* tally_device.c has these too. */
enum { TEAM = 32, RUN = 8, STRETCH = 1024, SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS };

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
    ulong least, most, origin, scale;
    long mode, masked, start_count, counters, shift, bits;
    long slots, copy_bits;
} tally_plan;

VP_INLINE uint searched(tally_plan plan, __global const tally_key *starts, tally_key key)
{
    uint found = 0;
    for (uint left = (uint)plan.start_count; left > 1; left -= left / 2)
        found += starts[found + left / 2] <= key ? left / 2 : 0;
    if (plan.mode == SEARCH) return found;
    /* A key below the first start wraps round, to beyond its digits. */
    tally_key digit = (key - starts[found]) >> (int)plan.shift;
    return digit >> (int)plan.bits ? UINT_MAX : found << (int)plan.bits | (uint)digit;
}

VP_INLINE uint guessed(tally_plan plan, __global const tally_key *starts, tally_key key,
                       tally_real value)
{
    tally_real last = (tally_real)(int)(plan.start_count - 1);
    tally_real place =
        (value - real_of_bits(plan.origin)) * real_of_bits(plan.scale) + (tally_real)1.5f;
    place = place < last ? place : last;
    uint guess = (uint)(place > 0 ? place : 0);
    return guess - (key < starts[guess]);
}

/* With more counters than slots, a slot goes to the first counter that asks for it, and a tag says
 * which that was. The others count in global memory, a run of equal ones at a time. */
VP_INLINE void count_tagged(__local uint *slots, __global uint *counts, uint counter, uint2 *run)
{
    volatile __local uint *tags = slots + SLOTS;
    uint slot = counter % SLOTS, tag = (counter >> SLOT_BITS) + 1, owner = tags[slot];
    if (owner == 0) owner = atomic_cmpxchg(tags + slot, 0, tag);
    if (owner == 0 || owner == tag) {
        atomic_inc(slots + slot);
        return;
    }
    if (run->x != counter && run->y > 0) atomic_add(counts + run->x, run->y);
    *run = (uint2)(counter, run->x == counter ? run->y + 1 : 1);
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

    const uint length = (uint)plan.extent[0] * vp_channels(in);
    const uint repeats = vp_channels(in) / vp_channels(mask);
    const uint height = (uint)plan.extent[1], depth = (uint)plan.extent[2];
    const uint across = (length + STRETCH - 1) / STRETCH;
    const uint stretches = across * height * depth * (uint)plan.extent[3];
    const tally_key least = (tally_key)plan.least, span = (tally_key)(plan.most - plan.least);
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
            VP_UNROLL
            for (int k = 0; k < RUN; k++) {
                inside[k] = from + k * TEAM < end;
                samples[k] = line[min(from + k * TEAM, end - 1)];
            }
            if (plan.masked) {
                VP_UNROLL
                for (int k = 0; k < RUN; k++) {
                    uint i = min(from + k * TEAM, end - 1);
                    VP_SAMPLE(mask) entry = mask_line[repeats == 1 ? i : i / repeats];
                    inside[k] &= VP_CONVERT(VP_WORK, VP_TYPE_mask)(entry) != 0;
                }
            }
            VP_UNROLL
            for (int k = 0; k < RUN; k++) {
                tally_key key = VP_CONVERT(key, VP_TYPE_in)(samples[k]);
                if (!inside[k] || key - least > span) continue;
                if (plan.mode == RANGE) {
                    low = min(low, key);
                    high = max(high, key);
                    continue;
                }
                uint counter = plan.mode == GUESS
                                   ? guessed(plan, starts, key, (tally_real)samples[k])
                                   : searched(plan, starts, key);
                if (counter == UINT_MAX) continue;
                if (tagged)
                    count_tagged(slots, counts, counter, &run);
                else
                    atomic_inc(slots + (counter << copy_bits | (lane & ((1 << copy_bits) - 1))));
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
        for (uint copy = 0; copy < 1U << copy_bits; copy++) sum += slots[slot << copy_bits | copy];
        if (sum > 0)
            atomic_add(counts + (tagged ? (slots[SLOTS + slot] - 1) << SLOT_BITS | slot : slot),
                       sum);
    }
    if (plan.mode != RANGE || item > 0) return;
    for (uint other = 1; other < items; other++) {
        low = min(low, (tally_key)memory[2 * other]);
        high = max(high, (tally_key)memory[2 * other + 1]);
    }
    outcome[2 * get_group_id(0)] = low;
    outcome[2 * get_group_id(0) + 1] = high;
}
