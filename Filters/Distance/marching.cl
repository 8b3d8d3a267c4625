/* Arrival times on a device; see marching.h.
 *
 * Tiles are coloured as a chessboard, and rounds take the colours in turn. Each round has a list of
 * tiles, in a ring of four: it adds those that it wakes to the next, and those that it puts off to
 * the one after. A tile's key has the bits of the earliest time that waits for it. */

#define GROUP 256
#define LISTS 4
#define ASLEEP INT_MAX

typedef struct rounds {
    int counts[LISTS];
    int latest; /* the key above which the present round puts tiles off */
} rounds;

/* Along x, y and z, a tile has 1 << shifts pixels, which make twice GROUP, and there are
 * `counts`.xyz tiles. `counts`.w is how many there are in all. */

VP_INLINE void enlist(__global rounds *state, __global int *lists, int4 counts, int round, int tile)
{
    lists[(long)(round % LISTS) * counts.w + atomic_inc(&state->counts[round % LISTS])] = tile;
}

VP_INLINE void wake(__global rounds *state, __global int *keys, __global int *lists, int4 counts,
                    int round, int tile, int key)
{
    if (atomic_min(&keys[tile], key) == ASLEEP) enlist(state, lists, counts, round, tile);
}

/* The tile beyond a face, or -1. Faces are the one before and the one after for x, y and z. */
VP_INLINE int beyond(int4 counts, int tile, int face)
{
    const int step = face < 2 ? 1 : face < 4 ? counts.x : counts.x * counts.y;
    const int count = face < 2 ? counts.x : face < 4 ? counts.y : counts.z;
    const int place = tile / step % count;
    if (face % 2) return place + 1 < count ? tile + step : -1;
    return place > 0 ? tile - step : -1;
}

/* Any number of work-items. */
__kernel void reset(VP_OUTPUT(out), __global rounds *state, __global int *keys, int4 counts)
{
    const long4 size = vp_extent(out);
    const long samples = size.x * vp_channels(out), rows = size.y * size.z * size.w;
    for (long row = get_global_id(1); row < rows; row += get_global_size(1)) {
        const long slice = row / size.y, t = slice / size.z;
        const long first = vp_place(out, (long4)(0, row - slice * size.y, slice - t * size.z, t));
        for (long i = get_global_id(0); i < samples; i += get_global_size(0))
            out[first + i] = INFINITY;
    }
    const long item = get_global_id(1) * get_global_size(0) + get_global_id(0);
    for (long i = item; i < counts.w; i += get_global_size(0) * get_global_size(1))
        keys[i] = ASLEEP;
    if (item < LISTS) state->counts[item] = 0;
}

/* A work-item for each seed, and each component of each time point. */
__kernel void plant(VP_OUTPUT(out), __global rounds *state, __global int *keys, __global int *lists,
                    int4 counts, int4 shifts, __global const long *seeds, long seed_count)
{
    if (get_global_id(0) >= seed_count) return;
    const int channel = get_global_id(1);
    const long4 seed = (long4)(vload3(get_global_id(0), seeds), channel / vp_channels(out));
    const int4 at = convert_int4(seed >> convert_long4(shifts));
    const int tile = ((channel * counts.z + at.z) * counts.y + at.y) * counts.x + at.x;
    const int colour = (at.x + at.y + at.z) & 1;
    out[vp_place(out, seed) + channel % vp_channels(out)] = 0;
    wake(state, keys, lists, counts, colour, tile, 0);
    for (int face = 0; face < 6; face++)
        if (beyond(counts, tile, face) >= 0)
            wake(state, keys, lists, counts, 1 - colour, beyond(counts, tile, face), 0);
}

/* One group, which finds from a sample of the round's keys one that lets about `least_count` tiles
 * through, or one in `share` if that is more. */
__kernel void ration(__global rounds *state, __global const int *keys, __global const int *lists,
                     int4 counts, int round, int least_count, int share)
{
    __local int sample[GROUP];
    const int own = get_local_id(0), count = state->counts[round % LISTS];
    const bool takes_all = count <= least_count;
    lists += (long)(round % LISTS) * counts.w;
    sample[own] = takes_all ? ASLEEP : keys[lists[(long)own * count / GROUP]];
    barrier(CLK_LOCAL_MEM_FENCE);
    int rank = own;
    if (!takes_all) {
        rank = 0;
        for (int i = 0; i < GROUP; i++) rank += sample[i] < sample[own] + (i < own);
    }
    if (rank != (takes_all ? 0 : (long)max(least_count, count / share) * (GROUP - 1) / count))
        return;
    state->latest = sample[own];
    state->counts[(round + LISTS - 1) % LISTS] = 0;
}

typedef struct pixel {
    int cell; /* in the tile's copy */
    float speed, time, before[3];
} pixel;

/* The pixel of one colour from a work-item's pair, by its place in the tile. */
VP_INLINE int4 place_of(int4 shifts, int colour)
{
    const int pair = 2 * get_local_id(0), y = pair >> shifts.x & ((1 << shifts.y) - 1);
    const int z = pair >> (shifts.x + shifts.y);
    return (int4)((pair & ((1 << shifts.x) - 1)) + ((y + z + colour) & 1), y, z, 0);
}

VP_INLINE int4 toward(int face)
{
    return (int4)(face / 2 == 0, face / 2 == 1, face / 2 == 2, 0) * (face % 2 ? 1 : -1);
}

VP_INLINE bool is_in_tile(int4 shifts, int4 place)
{
    return all(place >> shifts == 0);
}

VP_INLINE int cell_of(int4 shifts, int4 place)
{
    return ((place.z + 1) * ((1 << shifts.y) + 2) + place.y + 1) * ((1 << shifts.x) + 2) + place.x +
           1;
}

/* Whether the pixel's time falls. */
VP_INLINE bool update(const vp_eikonal *grid, __local float *times, int4 shifts, pixel *own)
{
    bool has_news = false;
    VP_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        const int step = cell_of(shifts, toward(2 * axis + 1)) - cell_of(shifts, 0);
        const float before = fmin(times[own->cell - step], times[own->cell + step]);
        has_news |= before < fmin(own->before[axis], own->time);
        own->before[axis] = before;
    }
    if (!has_news) return false;
    const float time = earlier_time(grid, own->time, own->before, own->speed,
                                    estimate_time(grid, own->before, own->speed));
    if (time == own->time) return false;
    times[own->cell] = own->time = time;
    return true;
}

/* The next of the group's tiles from `entry` on that is not put off, or -1. */
VP_INLINE int next_tile(__global rounds *state, __global int *keys, __global int *lists,
                        int4 counts, int round, int *entry)
{
    for (; *entry < state->counts[round % LISTS]; *entry += get_num_groups(0)) {
        const int tile = lists[(long)(round % LISTS) * counts.w + *entry];
        if (keys[tile] <= state->latest) {
            keys[tile] = ASLEEP;
            return tile;
        }
        enlist(state, lists, counts, round + 2, tile);
    }
    return -1;
}

/* Any number of groups, which share the round's list. `times` is for a tile with a border. */
__kernel void march(VP_INPUT(in), VP_OUTPUT(out), __global rounds *state, __global int *keys,
                    __global int *lists, int4 counts, int4 shifts, int round, vp_eikonal grid,
                    __local float *times)
{
    __local int chosen, last_change[2], earliest[6];
    const int item = get_local_id(0);
    const vp_eikonal constants = grid;
    /* Each branch that decides on a barrier comes straight after one, as PoCL needs. */
    for (int entry = get_group_id(0);; entry += get_num_groups(0)) {
        if (item == 0) chosen = next_tile(state, keys, lists, counts, round, &entry);
        barrier(CLK_LOCAL_MEM_FENCE);
        const int tile = chosen;
        if (tile < 0) break;
        const int row = tile / counts.x, slice = row / counts.y, channel = slice / counts.z;
        const int component = channel % vp_channels(out);
        const long4 corner =
            (long4)(tile % counts.x, row % counts.y, slice % counts.z, channel / vp_channels(out))
            << convert_long4(shifts);
        pixel pair[2];
        float old[2];
        VP_UNROLL for (int colour = 0; colour < 2; colour++)
        {
            const int4 place = place_of(shifts, colour);
            const long4 at = corner + convert_long4(place);
            const bool exists = all(at < vp_extent(out));
            old[colour] = exists ? out[vp_place(out, at) + component] : INFINITY;
            pair[colour] = (pixel){cell_of(shifts, place),
                                   exists ? fmax(in[vp_place(in, at) + component], 0.0f) : 0,
                                   old[colour],
                                   {INFINITY, INFINITY, INFINITY}};
            times[pair[colour].cell] = old[colour];
            for (int face = 0; face < 6; face++) {
                if (is_in_tile(shifts, place + toward(face))) continue;
                const long4 there = at + convert_long4(toward(face));
                times[cell_of(shifts, place + toward(face))] =
                    vp_contains(out, there) ? out[vp_place(out, there) + component] : INFINITY;
            }
        }
        if (item < 6) earliest[item] = ASLEEP;
        if (item < 2) last_change[item] = -1;
        barrier(CLK_LOCAL_MEM_FENCE);

        /* The pixels of one colour depend only on the other's. */
        for (int turn = 0;; turn++) {
            if (update(&constants, times, shifts, &pair[0])) last_change[turn & 1] = turn;
            const pixel other = pair[1];
            pair[1] = pair[0];
            pair[0] = other;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (turn > 0 && last_change[turn & 1] != turn) break;
        }

        VP_UNROLL for (int colour = 0; colour < 2; colour++)
        {
            const int4 place = place_of(shifts, colour);
            const float time = times[cell_of(shifts, place)];
            if (time == old[colour]) continue;
            out[vp_place(out, corner + convert_long4(place)) + component] = time;
            for (int face = 0; face < 6; face++)
                if (!is_in_tile(shifts, place + toward(face)) &&
                    time < times[cell_of(shifts, place + toward(face))])
                    atomic_min(&earliest[face], as_int(time));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < 6 && earliest[item] != ASLEEP && beyond(counts, tile, item) >= 0)
            wake(state, keys, lists, counts, round + 1, beyond(counts, tile, item), earliest[item]);
    }
}
