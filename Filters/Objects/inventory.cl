/* An inventory on a device.
 *
 * A work-item takes a column along y in each of a few slices. It joins runs of one label that
 * follow from slice to slice, and adds them to its group's hash table in local memory, or to the
 * global one if it finds no slot there. The group then adds its table to the global one. A record
 * is 32-bit words that start as 0, so only the core atomics are needed: a long sum is added word by
 * word with the carries, and where a value may have 64 bits, the record holds the place of a pixel
 * that has it. */

/* The words of a record. LOW holds complements, so that it too is a maximum. */
enum { TAG, COUNT, LOW, HIGH = LOW + 3, MOMENTS = VP_BOX_WORDS };
enum { LEAST = VP_MOMENT_WORDS, MOST, NANS, LOST, SUM, SQUARES = SUM + 3 };
/* The odd stride spreads a word of the local records over the banks. */
enum { LOCAL_BITS = 7, LOCAL_SLOTS = 1 << LOCAL_BITS, LOCAL_STRIDE = VP_LEVEL_WORDS + 1 };
enum { LOCAL_PROBES = 6, GLOBAL_PROBES = 512, GROUP = VP_TEAM * VP_TEAMS };

#if VP_JOIN(LONG_, VP_TYPE_values)
typedef ulong value_key;
#define VALUE_REAL f64
#else
typedef uint value_key;
#define VALUE_REAL f32
#endif
#define key_of(sample) VP_CONVERT(key, VP_TYPE_values)(sample)

/* The part of the two images, from its corner on. */
typedef struct part {
    __global const VP_SAMPLE(in) * labels;
    __global const VP_SAMPLE(values) * values;
    long2 label_steps, value_steps; /* along y and z */
    uint x_bits, y_bits;
} part;

#define PART_OF(plan)                                                                              \
    {                                                                                              \
        in + vp_place(in, VP_FOUR(plan.first)), values + vp_place(values, VP_FOUR(plan.first)),    \
            VP_FOUR(in_box.stride).yz, VP_FOUR(values_box.stride).yz, plan.x_bits, plan.y_bits     \
    }

VP_INLINE uint place_of(const part *own, uint x, uint y, uint z)
{
    return (z << own->y_bits | y) << own->x_bits | x;
}

VP_INLINE long offset_of(const part *own, long2 steps, uint place)
{
    const uint row = place >> own->x_bits, z = row >> own->y_bits;
    return (place - (row << own->x_bits)) + (row - (z << own->y_bits)) * steps.x + z * steps.y;
}

VP_INLINE ulong label_at(const part *own, uint place)
{
    bool bad = false;
    return label_of(own->labels[offset_of(own, own->label_steps, place)], &bad);
}

VP_INLINE value_key key_at(const part *own, uint place)
{
    return key_of(own->values[offset_of(own, own->value_steps, place)]);
}

/* A record's LEAST and MOST are marks. The rank of one is its key, complemented for LEAST. */
#if VP_JOIN(LONG_, VP_TYPE_values)
#define mark_of(rank, place) ((place) + 1)
#define rank_of(own, mark, flip) ((mark) ? key_at(own, (mark)-1) ^ (flip) : 0)
#define RAISE(word, own, mark, flip)                                                               \
    for (uint seen = 0, before = 1; (mark) && seen != before;) {                                   \
        before = seen;                                                                             \
        if (!seen || rank_of(own, seen, flip) < rank_of(own, mark, flip))                          \
            seen = atomic_cmpxchg(word, before, mark);                                             \
    }
#else
#define mark_of(rank, place) (rank)
#define rank_of(own, mark, flip) (mark)
#define RAISE(word, own, mark, flip) atomic_max(word, mark)
#endif

#define DEFINE_ADD(space)                                                                          \
    VP_INLINE void add_long_##space(volatile __##space uint *to, const uint *more, int words)      \
    {                                                                                              \
        ulong carry = 0;                                                                           \
        VP_UNROLL                                                                                  \
        for (int i = 0; i < words; i++) {                                                          \
            carry += more[i];                                                                      \
            if ((uint)carry) carry += atomic_add(to + i, (uint)carry);                             \
            carry >>= 32;                                                                          \
        }                                                                                          \
    }                                                                                              \
    VP_INLINE void add_##space(volatile __##space uint *to, const uint *more, const part *own,     \
                               uint detail)                                                        \
    {                                                                                              \
        atomic_add(to + COUNT, more[COUNT]);                                                       \
        VP_UNROLL                                                                                  \
        for (int i = LOW; i < MOMENTS; i++) atomic_max(to + i, more[i]);                           \
        if (detail < VP_DETAIL_MOMENTS) return;                                                    \
        VP_UNROLL                                                                                  \
        for (int i = MOMENTS; i < LEAST; i += 2) add_long_##space(to + i, more + i, 2);            \
        if (detail < VP_DETAIL_LEVELS) return;                                                     \
        RAISE(to + LEAST, own, more[LEAST], ~(value_key)0);                                        \
        RAISE(to + MOST, own, more[MOST], 0);                                                      \
        if (more[NANS]) atomic_add(to + NANS, more[NANS]);                                         \
        if (more[LOST]) atomic_or(to + LOST, 1);                                                   \
        add_long_##space(to + SUM, more + SUM, 3);                                                 \
        add_long_##space(to + SQUARES, more + SQUARES, 5);                                         \
    }
DEFINE_ADD(local)
DEFINE_ADD(global)

/* A record's TAG is the place of one of its pixels, plus 1. This gives NULL if there is no room. */
VP_INLINE __local uint *local_record(__local uint *table, const part *own, ulong label, uint tag)
{
    const uint first = (uint)(vp_scatter(label) >> (64 - LOCAL_BITS));
    for (uint probe = 0; probe < LOCAL_PROBES; probe++) {
        __local uint *record = table + (first + probe) % LOCAL_SLOTS * LOCAL_STRIDE;
        const uint seen = atomic_cmpxchg(record + TAG, 0, tag);
        if (!seen || label_at(own, seen - 1) == label) return record;
    }
    return 0;
}

/* The global memory is the outcome, the numbers of the slots in use, and the slots. */
VP_INLINE uint first_word(vp_inventory_plan plan, uint slot)
{
    return VP_OUTCOME_WORDS + plan.capacity + slot * plan.words;
}

/* False if the table is full. */
VP_INLINE bool hand_in(__global uint *memory, vp_inventory_plan plan, const part *own,
                       const uint *record)
{
    const ulong label = label_at(own, record[TAG] - 1), mixed = vp_scatter(label);
    uint slot = (uint)(vp_scatter(mixed ^ mixed >> 32) >> (64 - plan.slot_bits));
    for (uint probe = 1; probe <= GLOBAL_PROBES; probe++) {
        __global uint *to = memory + first_word(plan, slot);
        const uint seen = atomic_cmpxchg(to + TAG, 0, record[TAG]);
        if (!seen) {
            const uint number = atomic_inc(memory + VP_FOUND);
            if (number >= plan.capacity) break;
            memory[VP_OUTCOME_WORDS + number] = slot;
        }
        if (!seen || label_at(own, seen - 1) == label) {
            add_global(to, record, own, plan.detail);
            return true;
        }
        if (probe % 8 == 0 && atomic_or(memory + VP_IS_FULL, 0)) break;
        slot = (slot + 1) & ((1U << plan.slot_bits) - 1);
    }
    atomic_or(memory + VP_IS_FULL, 1);
    return false;
}

/* A work-item's pixels of one label. Its y and z count from the work-item's first. */
typedef struct run {
    uint tag, count, rows, z_low, z_high; /* `rows` has a bit for each y */
    uint y_sum, z_sum, y_squares, z_squares, products;
    value_key least, most; /* ranks */
    uint least_mark, most_mark, nans, lost;
    ulong2 sum, squares;
    uint squares_top;
} run;

VP_INLINE void add_value(run *to, VP_SAMPLE(values) sample, int shift, uint place)
{
    const value_key key = key_of(sample);
#if VP_JOIN(FLOAT_, VP_TYPE_values)
    typedef VP_JOIN(vp_, VALUE_REAL) real;
    const real scaled = VP_CONVERT(VALUE_REAL, VP_TYPE_values)(sample) * ldexp((real)1, shift / 2) *
                        ldexp((real)1, shift - shift / 2);
    if (isnan(scaled)) {
        to->nans++;
        return;
    }
    const real fitting = VP_JOIN(vp_fitting_, VALUE_REAL)(scaled);
    const ulong level = VP_JOIN(vp_level_of_, VALUE_REAL)(fitting);
    to->lost |= rint(fitting) != scaled;
#else
    const ulong level = key;
#endif
    if (~key >= to->least) to->least = ~key, to->least_mark = mark_of(~key, place);
    if (key >= to->most) to->most = key, to->most_mark = mark_of(key, place);
    to->sum.x += level;
    to->sum.y += to->sum.x < level;
    to->squares.x += level * level;
    const ulong high = mul_hi(level, level) + (to->squares.x < level * level);
    to->squares.y += high;
    to->squares_top += to->squares.y < high;
}

VP_INLINE void put_long(uint *words, ulong value)
{
    words[0] = (uint)value;
    words[1] = (uint)(value >> 32);
}

VP_INLINE uint lowest_bit(uint bits)
{
    return 31 - clz(bits & -bits);
}

VP_INLINE void make_record(uint *record, const run *from, uint3 first)
{
    const ulong n = from->count, x = first.x;
    const ulong y_sum = from->y_sum + n * first.y, z_sum = from->z_sum + n * first.z;
    const ulong y_squares = from->y_squares + (y_sum + from->y_sum) * first.y;
    const ulong z_squares = from->z_squares + (z_sum + from->z_sum) * first.z;
    const ulong products = from->products + y_sum * first.z + (ulong)from->z_sum * first.y;
    const ulong moments[9] = {n * x,     y_sum,     z_sum,    n * x * x, y_squares,
                              z_squares, y_sum * x, products, z_sum * x};
    record[TAG] = from->tag;
    record[COUNT] = from->count;
    record[LOW] = ~first.x;
    record[LOW + 1] = ~(first.y + lowest_bit(from->rows));
    record[LOW + 2] = ~(first.z + from->z_low);
    record[HIGH] = first.x;
    record[HIGH + 1] = first.y + 31 - clz(from->rows);
    record[HIGH + 2] = first.z + from->z_high;
    VP_UNROLL
    for (int i = 0; i < 9; i++) put_long(record + MOMENTS + 2 * i, moments[i]);
    record[LEAST] = from->least_mark;
    record[MOST] = from->most_mark;
    record[NANS] = from->nans;
    record[LOST] = from->lost;
    put_long(record + SUM, from->sum.x);
    record[SUM + 2] = (uint)from->sum.y;
    put_long(record + SQUARES, from->squares.x);
    put_long(record + SQUARES + 2, from->squares.y);
    record[SQUARES + 4] = from->squares_top;
}

/* Of a column of `rows` pixels: a bit for each that is to be counted, and one for each at which a
 * run starts. The background ends no run. */
VP_INLINE uint2 read_column(const part *own, vp_lookup_slice slice, uint top, uint rows,
                            __global uint *memory)
{
    enum { TOGETHER = 16 };
    __global const VP_SAMPLE(in) *column = own->labels + offset_of(own, own->label_steps, top);
    uint filled = 0, starts = 0, wrong = 0;
    ulong current = 0;
    for (uint from = 0; from < rows; from += TOGETHER) {
        VP_SAMPLE(in) samples[TOGETHER];
        VP_UNROLL
        for (uint k = 0; k < TOGETHER; k++)
            samples[k] = column[min(from + k, rows - 1) * own->label_steps.x];
        VP_UNROLL
        for (uint k = 0; k < TOGETHER; k++) {
            bool bad = false;
            const ulong label = label_of(samples[k], &bad);
            const uint bit = 1U << k << from;
            wrong |= bad ? bit : 0;
            if (!label || !is_in_slice(slice, label)) continue;
            filled |= bit;
            starts |= label != current ? bit : 0;
            current = label;
        }
    }
    if (wrong) atomic_max(memory + VP_BAD_PLACE, top + (lowest_bit(wrong) << own->x_bits) + 1);
    return (uint2)(filled & UINT_MAX >> (32 - rows), starts);
}

/* Moves the first run of a column that is `z` slices on. */
VP_INLINE void take_run(run *to, uint2 *column, const part *own, uint top, uint z, uint detail,
                        int shift)
{
    const uint later = column->y & (column->y - 1);
    uint rows = column->x & ((later & -later) - 1);
    *column = (uint2)(column->x - rows, later);
    const uint count = popcount(rows);
    to->count += count;
    to->rows |= rows;
    to->z_high = z;
    if (detail < VP_DETAIL_MOMENTS) return;
    __global const VP_SAMPLE(values) *values = own->values + offset_of(own, own->value_steps, top);
    uint y_sum = 0;
    for (; rows; rows &= rows - 1) {
        const uint y = lowest_bit(rows);
        y_sum += y;
        to->y_squares += y * y;
        if (detail == VP_DETAIL_LEVELS)
            add_value(to, values[y * own->value_steps.x], shift, top + (y << own->x_bits));
    }
    to->y_sum += y_sum;
    to->z_sum += count * z;
    to->z_squares += count * z * z;
    to->products += y_sum * z;
}

__kernel void clear(VP_INPUT(in), VP_INPUT(values), __global uint *memory, uint words)
{
    if (get_global_id(0) < words) memory[get_global_id(0)] = 0;
}

__kernel void survey(VP_INPUT(in), VP_INPUT(values), __global uint *memory,
                     __global const ulong *offsets, __global const uint *shifts,
                     vp_inventory_plan plan)
{
    __local uint table[LOCAL_SLOTS * LOCAL_STRIDE], was_full;
    const uint team = get_local_id(1), item = team * VP_TEAM + get_local_id(0);
    for (uint i = item; i < LOCAL_SLOTS * LOCAL_STRIDE; i += GROUP) table[i] = 0;
    if (item == 0) was_full = atomic_or(memory + VP_IS_FULL, 0);
    barrier(CLK_LOCAL_MEM_FENCE);

    const part own = PART_OF(plan);
    const uint band = ((uint)get_group_id(1) << plan.band_bits) + team % (1U << plan.band_bits);
    const uint layer = ((uint)get_group_id(2) * VP_TEAMS + team) >> plan.band_bits;
    const uint3 first = (uint3)((uint)get_global_id(0), band * VP_TEAM, layer * plan.depth);
    const bool works = !was_full && first.x < plan.extent[0] && first.y < plan.extent[1] &&
                       first.z < plan.extent[2];
    const uint depth = works ? min(plan.depth, plan.extent[2] - first.z) : 0;
    uint2 columns[VP_MOST_DEPTH];
    for (uint z = 0; z < depth; z++)
        columns[z] = read_column(&own, plan.slice, place_of(&own, first.x, first.y, first.z + z),
                                 min((uint)VP_TEAM, plan.extent[1] - first.y), memory);
    uint record[VP_LEVEL_WORDS];
    /* A turn makes one record, so that a team's work-items add theirs at the same time. */
    for (uint z_low = 0;;) {
        while (z_low < depth && !columns[z_low].x) z_low++;
        if (z_low == depth) break;
        const uint start =
            place_of(&own, first.x, first.y + lowest_bit(columns[z_low].x), first.z + z_low);
        const ulong label = label_at(&own, start);
        const int shift = vp_shift_of(look_up(plan.slice, offsets, shifts, label));
        run open = {.tag = start + 1, .z_low = z_low};
        for (uint z = z_low; z < depth; z++) {
            const uint top = place_of(&own, first.x, first.y, first.z + z);
            if (columns[z].x &&
                label_at(&own, top + (lowest_bit(columns[z].x) << own.x_bits)) == label)
                take_run(&open, columns + z, &own, top, z, plan.detail, shift);
        }
        make_record(record, &open, first);
        __local uint *to = local_record(table, &own, label, record[TAG]);
        if (to)
            add_local(to, record, &own, plan.detail);
        else if (!hand_in(memory, plan, &own, record))
            break;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item >= LOCAL_SLOTS || !table[item * LOCAL_STRIDE + TAG]) return;
    VP_UNROLL
    for (int i = 0; i < VP_LEVEL_WORDS; i++) record[i] = table[item * LOCAL_STRIDE + i];
    hand_in(memory, plan, &own, record);
}

VP_INLINE ulong long_at(__global const uint *words)
{
    return upsample(words[1], words[0]);
}

/* A work-item for each of `count` records, from the one that was found as number `from`. */
__kernel void gather(VP_INPUT(in), VP_INPUT(values), __global const uint *memory,
                     __global vp_partial *partials, vp_inventory_plan plan, uint from, uint count)
{
    const uint item = (uint)get_global_id(0);
    if (item >= count) return;
    const part own = PART_OF(plan);
    __global const uint *record = memory + first_word(plan, memory[VP_OUTCOME_WORDS + from + item]);
    __global vp_partial *to = partials + item;
    to->label = label_at(&own, record[TAG] - 1);
    to->count = record[COUNT];
    for (int axis = 0; axis < 3; axis++) {
        to->low[axis] = ~record[LOW + axis];
        to->high[axis] = record[HIGH + axis];
    }
    if (plan.detail < VP_DETAIL_MOMENTS) return;
    for (int i = 0; i < 9; i++) to->moments[i] = long_at(record + MOMENTS + 2 * i);
    if (plan.detail < VP_DETAIL_LEVELS) return;
    to->levels.least = ~(value_key)rank_of(&own, record[LEAST], ~(value_key)0);
    to->levels.most = rank_of(&own, record[MOST], 0);
    to->levels.nans = record[NANS];
    to->levels.lost = record[LOST];
    to->levels.sum[0] = long_at(record + SUM);
    to->levels.sum[1] = record[SUM + 2];
    to->levels.squares[0] = long_at(record + SQUARES);
    to->levels.squares[1] = long_at(record + SQUARES + 2);
    to->levels.squares[2] = record[SQUARES + 4];
}
