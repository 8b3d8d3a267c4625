/* A work-group sorts one component of a tile and its halo, makes the masks, and counts through them
 * for each result. A sample's tag is its coordinates in the tile, in fields of `shifts` bits. The
 * masks take the room of the keys once those are in order. */

#define GROUP 256
#ifndef LOCAL_ENTRIES
#define LOCAL_ENTRIES 4096
#endif
/* Without these gaps, work-items that hold neighbouring entries would meet in the same banks. */
#define SPREAD(i) ((i) + ((i) >> 4))

#ifdef IN_GLOBAL_MEMORY
#define SPACE __global
#define TAG uint
#define FENCE CLK_GLOBAL_MEM_FENCE
#else
#define SPACE __local
#define TAG ushort
#define FENCE CLK_LOCAL_MEM_FENCE
#endif

/* Where it fits, the tag goes in the low bits of the entry. */
#if KEY_BITS <= 16 && !defined IN_GLOBAL_MEMORY
#define ENTRY uint
#else
#define ENTRY ulong
#endif
#define HOLDS_TAG (KEY_BITS < 64)

/* Three steps of a bitonic sort at once, on the eight entries that differ in the bits from `low`
 * up. It is merging runs into ones of 1 << level. */
VP_INLINE void sort_eight(SPACE ENTRY *entries, SPACE TAG *tags, uint item, int level, int low,
                          int steps)
{
    uint first = (item >> low << (low + 3)) | (item & ((1U << low) - 1));
    ENTRY own[8];
    TAG own_tags[8];
    VP_UNROLL
    for (uint k = 0; k < 8; k++) {
        own[k] = entries[SPREAD(first + (k << low))];
        own_tags[k] = HOLDS_TAG ? 0 : tags[first + (k << low)];
    }
    VP_UNROLL
    for (int step = 2; step >= 0; step--) {
        if (step >= steps) continue;
        VP_UNROLL
        for (uint k = 0; k < 8; k++) {
            uint other = k | 1U << step;
            if (other == k) continue;
            bool swaps = (own[k] > own[other]) != ((first + (k << low)) >> level & 1);
            ENTRY entry = own[k];
            TAG tag = own_tags[k];
            own[k] = swaps ? own[other] : entry;
            own[other] = swaps ? entry : own[other];
            own_tags[k] = swaps ? own_tags[other] : tag;
            own_tags[other] = swaps ? tag : own_tags[other];
        }
    }
    VP_UNROLL
    for (uint k = 0; k < 8; k++) {
        entries[SPREAD(first + (k << low))] = own[k];
        if (!HOLDS_TAG) tags[first + (k << low)] = own_tags[k];
    }
}

VP_INLINE int4 coordinates_of(uint index, int4 size)
{
    uint row = index / size.x, z = row / size.y;
    return (int4)(index - row * size.x, row - z * size.y, z, 0);
}

VP_INLINE WORD key_at(__global const SAMPLE *start, vp_box box, int border, long outside, long4 at)
{
    long x = shown_offset(box, border, 0, at.x), y = shown_offset(box, border, 1, at.y);
    long z = shown_offset(box, border, 2, at.z);
    return (x | y | z) < 0 ? (WORD)outside : KEY_OF(start[x + y + z]);
}

/* The place in the order of the window's sample that has `rank`. */
VP_INLINE uint find_place(SPACE const uint *masks, int lines, int4 own, int rank)
{
    uint bits, place = 0;
    for (;; masks += lines, place += 32) {
        bits = masks[own.x] & masks[own.y] & masks[own.z];
        if (rank < (int)popcount(bits)) break;
        rank -= popcount(bits);
    }
    for (; rank > 0; rank--) bits &= bits - 1;
    return place + 31 - clz(bits & -bits);
}

/* There are 1 << levels entries. In global memory a work-group has `group_bytes` of `room`. */
__kernel void sorted(VP_INPUT(in), VP_OUTPUT(out), __global uchar *room, long group_bytes,
                     long first_tile, int4 size, int4 radius, int4 shifts, int levels, int rank,
                     int border, long outside)
{
    uint count = 1U << levels, item = get_local_id(0);
#ifdef IN_GLOBAL_MEMORY
    SPACE TAG *tags = (SPACE TAG *)(room + get_group_id(0) * group_bytes);
    SPACE ulong *cells = (SPACE ulong *)(tags + count);
#else
    __local TAG tags[LOCAL_ENTRIES];
    __local ulong cells[SPREAD(LOCAL_ENTRIES)];
#endif
    SPACE ENTRY *entries = (SPACE ENTRY *)cells;
    SPACE uint *masks = (SPACE uint *)cells;

    long number = first_tile + get_group_id(0), component = number % vp_channels(in);
    long4 tiles = (vp_extent(out) + convert_long4(size) - 1) / convert_long4(size);
    number /= vp_channels(in);
    long row = number / tiles.x, slice = row / tiles.y, t = slice / tiles.z;
    long4 first = vp_first(out) +
                  (long4)(number - row * tiles.x, row - slice * tiles.y, slice - t * tiles.z, t) *
                      convert_long4(size);
    long4 corner = first - convert_long4(radius);
    __global const SAMPLE *start =
        in + vp_place(in, (long4)(vp_first(in).xyz, first.w)) + component;
    int4 extent = size + 2 * radius, fields = (((int4)1) << (shifts.yzww - shifts)) - 1;
    uint samples = extent.x * extent.y * extent.z;

    /* Entries beyond the samples have a tag that is in no window. */
    for (uint i = item; i < count; i += GROUP) {
        int4 at = coordinates_of(min(i, samples - 1), extent);
        TAG tag = i < samples ? at.x | at.y << shifts.y | at.z << shifts.z : (TAG)~0U;
        ENTRY key = i < samples ? key_at(start, in_box, border, outside, corner + convert_long4(at))
                                : ~(ENTRY)0;
        entries[SPREAD(i)] = HOLDS_TAG ? key << 8 * sizeof(TAG) | tag : key;
        if (!HOLDS_TAG) tags[i] = tag;
    }
    for (int level = 1, left = 1; level <= levels;) {
        int low = max(0, left - 3);
        barrier(FENCE);
        for (uint i = item; i < count / 8; i += GROUP)
            sort_eight(entries, tags, i, level, low, left - low);
        left = low > 0 ? low : ++level;
    }
    barrier(FENCE);
    for (uint i = item; HOLDS_TAG && i < count; i += GROUP) tags[i] = (TAG)entries[SPREAD(i)];
    barrier(FENCE);

    int lines = size.x + size.y + size.z;
    for (uint i = item; i < count / 32 * lines; i += GROUP) {
        uint word = i / lines, from = i - word * lines, mask = 0;
        int axis = (from >= size.x) + (from >= size.x + size.y);
        from -= axis == 0 ? 0 : axis == 1 ? size.x : size.x + size.y;
        uint shift = axis == 0 ? 0 : axis == 1 ? shifts.y : shifts.z;
        uint field = (uint)(axis == 0 ? fields.x : axis == 1 ? fields.y : fields.z) << shift;
        uint reach = 2U * (axis == 0 ? radius.x : axis == 1 ? radius.y : radius.z) << shift;
        VP_UNROLL
        for (int bit = 0; bit < 32; bit++)
            mask |= (uint)((tags[32 * word + bit] & field) - (from << shift) <= reach) << bit;
        masks[i] = mask;
    }
    barrier(FENCE);

    for (uint i = item; i < size.x * size.y * size.z; i += GROUP) {
        int4 at = coordinates_of(i, size);
        long4 pixel = first + convert_long4(at);
        if (!vp_contains(out, pixel)) continue;
        int tag = tags[find_place(masks, lines, at + (int4)(0, size.x, size.x + size.y, 0), rank)];
        out[vp_place(out, pixel) + component] = SAMPLE_OF(key_at(
            start, in_box, border, outside, corner + convert_long4((int4)tag >> shifts & fields)));
    }
}
