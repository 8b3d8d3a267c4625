/* The short way to maxima without a height. A block's cells are all within the radius of each
 * other, so only those at its lowest level can be marked, and the blocks around it rule out most of
 * these. A block's `passes` are that level, and its `targets` have a bit for each cell at it.
 *
 * The few plateaus that matter are explored where they are met. One that is too large for that is
 * reported in the news, and left to the basins. */

enum { MOST_PLATEAU = 24 };

/* The cell that stands for the plateau of `cell` if that is a peak, and else 0. VP_OPEN if it is
 * too large to tell. */
VP_INLINE uint top_of(vp_terrain_ref terrain, __global const vp_level *levels, uint cell,
                      __global uint *news)
{
    const vp_level own = levels[cell];
    uint members[MOST_PLATEAU], count = 1;
    members[0] = cell;
    for (uint next = 0; next < count; next++)
        for (uint k = 0; k < terrain->neighbours; k++) {
            const uint other = members[next] + (uint)terrain->offsets[k];
            const vp_level level = levels[other];
            if (level < own) return 0;
            if (level > own) continue;
            uint place = 0;
            while (place < count && members[place] != other) place++;
            if (place == MOST_PLATEAU) {
                atomic_xchg(news + VP_NEWS_PLATEAU, 1);
                return VP_OPEN;
            }
            if (place == count) members[count++] = other;
        }
    if (count == 1) return cell;
    vp_peak peak = {{UINT_MAX, UINT_MAX, UINT_MAX}, {0, 0, 0}, VP_OUTSIDE};
    for (uint i = 0; i < count; i++) {
        const vp_spot spot = vp_spot_of(terrain, members[i]);
        for (int axis = 0; axis < 3; axis++) {
            peak.low[axis] = min(peak.low[axis], spot.at[axis]);
            peak.high[axis] = max(peak.high[axis], spot.at[axis]);
        }
    }
    for (uint i = 0; i < count; i++)
        if (vp_peak_prefers(terrain, peak, members[i])) peak.cell = members[i];
    return peak.cell;
}

typedef struct block {
    int3 sides, counts, place;
    uint volume;
} block;

VP_INLINE block own_block(vp_terrain_ref terrain)
{
    const uint3 sides =
        (uint3)(vp_block_side(terrain, 0), vp_block_side(terrain, 1), vp_block_side(terrain, 2));
    const uint3 counts =
        (uint3)(vp_block_count(terrain, 0), vp_block_count(terrain, 1), vp_block_count(terrain, 2));
    const uint id = get_global_id(0), row = id / counts.x, slice = row / counts.y;
    return (block){as_int3(sides), as_int3(counts),
                   as_int3((uint3)(id % counts.x, row % counts.y, slice % counts.z)),
                   slice / counts.z};
}

VP_INLINE uint cell_at(vp_terrain_ref terrain, int3 at, uint volume)
{
    return vp_spot_cell(terrain, (vp_spot){{at.x, at.y, at.z}, volume});
}

/* Where in its block the first of some cells is. */
VP_INLINE int3 first_of(ulong cells)
{
    const int bit = 63 - (int)clz(cells & -cells);
    return (int3)(bit % VP_BLOCK, bit / VP_BLOCK % VP_BLOCK, bit / VP_BLOCK / VP_BLOCK);
}

/* `turn` is how many blocks there are. */
__kernel void sound_blocks(__global const vp_terrain *restrict terrain, uint turn,
                           __global const vp_level *restrict levels,
                           __global vp_level *restrict passes, __global ulong *restrict targets)
{
    if (get_global_id(0) >= turn) return;
    const block own = own_block(terrain);
    const int3 corner = own.place * own.sides,
               size = min(own.sides,
                          as_int3((uint3)(terrain->size[0], terrain->size[1], terrain->size[2])) -
                              corner);
    levels += cell_at(terrain, corner, own.volume);
    vp_level lowest = VP_HIGHEST;
    ulong cells = 0;
    for (int z = 0; z < size.z; z++, levels += terrain->stride[2]) {
        vp_level seen[VP_BLOCK * VP_BLOCK], least = lowest;
        VP_UNROLL
        for (int i = 0; i < VP_BLOCK * VP_BLOCK; i++) {
            const int x = i % VP_BLOCK, y = i / VP_BLOCK;
            seen[i] = x < size.x && y < size.y ? levels[y * terrain->stride[1] + x] : VP_HIGHEST;
            least = min(least, seen[i]);
        }
        uint bits = 0;
        VP_UNROLL
        for (int i = 0; i < VP_BLOCK * VP_BLOCK; i++) bits |= seen[i] == least ? 1U << i : 0;
        cells = (least < lowest ? 0 : cells) | (ulong)bits << (z * VP_BLOCK * VP_BLOCK);
        lowest = least;
    }
    passes[get_global_id(0)] = lowest;
    targets[get_global_id(0)] = cells;
}

/* Whether a block beside `own` shows a cell below `level` within the radius of `at`. */
VP_INLINE bool is_undercut(vp_terrain_ref terrain, block own, int3 at, vp_level level,
                           __global const vp_level *restrict passes,
                           __global const ulong *restrict targets)
{
    const uint3 radius = (uint3)(terrain->radius[0], terrain->radius[1], terrain->radius[2]);
    bool found = false;
    for (int row = 0; row < 9 && !found; row++) {
        VP_UNROLL
        for (int x = -1; x <= 1; x++) {
            const int3 place =
                clamp(own.place + (int3)(x, row % 3 - 1, row / 3 - 1), (int3)0, own.counts - 1);
            const uint other =
                ((own.volume * own.counts.z + place.z) * own.counts.y + place.y) * own.counts.x +
                place.x;
            const uint3 apart = abs(place * own.sides + first_of(targets[other]) - at);
            found |= (passes[other] < level) & (apart.x <= radius.x) & (apart.y <= radius.y) &
                     (apart.z <= radius.z);
        }
    }
    return found;
}

/* Lists the peaks that the blocks do not rule out. */
__kernel void list_peaks(__global const vp_terrain *restrict terrain, uint turn,
                         __global const vp_level *levels, __global const vp_level *restrict passes,
                         __global const ulong *restrict targets, __global uint *news,
                         __global const vp_level *grounds, __global uint *list)
{
    if (get_global_id(0) >= turn) return;
    const block own = own_block(terrain);
    const vp_level level = passes[get_global_id(0)];
    if (level >= vp_peak_cutoff(terrain, grounds[own.volume])) return;
    for (ulong cells = targets[get_global_id(0)]; cells && !news[VP_NEWS_PLATEAU];
         cells &= cells - 1) {
        const int3 at = own.place * own.sides + first_of(cells);
        const uint cell = cell_at(terrain, at, own.volume);
        if (!is_undercut(terrain, own, at, level, passes, targets) &&
            top_of(terrain, levels, cell, news) == cell)
            list[atomic_inc(news + VP_NEWS_LISTED)] = cell;
    }
}
