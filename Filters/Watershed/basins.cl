/* Merges basins on a device; see cells.h. A basin's number is one of its cells, whose own set is
 * itself. Work-items race only where any value that one of them can read will do. */

#ifdef VP_NARROW_LEVELS
#define lower_level atomic_min
#define raise_level atomic_max
#elif !defined cl_khr_int64_extended_atomics
#error "a level of 64 bits needs cl_khr_int64_extended_atomics"
#else
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define lower_level atom_min
#define raise_level atom_max
#endif

enum { MOST_HOPS = 32 };

/* The work-item's cell, or 0 for one that is too many. */
VP_INLINE uint own_cell(vp_terrain_ref terrain)
{
    uint cell = terrain->first + (uint)get_global_id(0);
    return cell < terrain->end ? cell : 0;
}

/* The same for a kernel that has no work in settled cells. */
VP_INLINE uint open_cell(vp_terrain_ref terrain, __global const uint *list)
{
    if (!terrain->listed) return own_cell(terrain);
    return get_global_id(0) < terrain->listed ? list[get_global_id(0)] : 0;
}

VP_INLINE ulong bits_at(vp_terrain_ref terrain, vp_samples_ref samples, __global const uchar *data,
                        vp_spot spot)
{
    __global const uchar *sample = data + vp_spot_bytes(terrain, samples, spot);
    switch (samples->bytes) {
    case 1: return *sample;
    case 2: return *(__global const ushort *)sample;
    case 4: return *(__global const uint *)sample;
    default: return *(__global const ulong *)sample;
    }
}

VP_INLINE bool is_masked(vp_terrain_ref terrain, __global const uchar *mask, vp_spot spot)
{
    return terrain->mask.bytes &&
           !(bits_at(terrain, &terrain->mask, mask, spot) & terrain->mask.magnitude);
}

/* Whether a cell is inside, and if so its level. */
VP_INLINE bool read_level(vp_terrain_ref terrain, __global const uchar *image,
                          __global const uchar *mask, vp_spot spot, vp_level *level)
{
    if (!vp_spot_is_pixel(terrain, spot) || is_masked(terrain, mask, spot)) return false;
    vp_level bits = (vp_level)bits_at(terrain, &terrain->image, image, spot);
    *level = vp_level_of(terrain, bits);
    return vp_bits_are_number(&terrain->image, bits);
}

VP_INLINE uint parent_of(__global const uint *targets, uint basin)
{
    uint target = targets[basin];
    return vp_is_basin(target) ? vp_basin_parent(basin, target, targets[target]) : target;
}

/* A cell's first set. On a plateau it goes to an earlier one, so that the links form no ring. */
VP_INLINE uint way_down(vp_terrain_ref terrain, __global const vp_level *restrict levels, uint cell)
{
    uint link = cell;
    /* Just under the highest level, so that no link leads outside. */
    vp_level own = levels[cell], best = min(own, VP_HIGHEST - 1);
    for (uint k = 0; k < terrain->neighbours; k++) {
        uint other = cell + (uint)terrain->offsets[k];
        vp_level level = levels[other];
        if (level < best || (level == best && other < link)) best = level, link = other;
    }
    return terrain->drains && best < own ? VP_DRAINED : link;
}

__kernel void descend(__global const vp_terrain *restrict terrain, uint turn,
                      __global const vp_level *restrict levels, __global uint *restrict sets)
{
    uint cell = own_cell(terrain);
    if (sets[cell] == VP_OPEN) sets[cell] = way_down(terrain, levels, cell);
}

/* Shortens every chain many times over, and withdraws the offers to the basins that are left. */
__kernel void jump(__global const vp_terrain *restrict terrain, uint turn, __global uint *sets,
                   __global vp_level *passes, __global uint *targets, __global uint *news,
                   __global const uint *list)
{
    uint cell = open_cell(terrain, list), start = cell ? sets[cell] : VP_OUTSIDE, set = start;
    if (set == cell) {
        passes[cell] = VP_HIGHEST;
        targets[cell] = VP_OUTSIDE;
        if (news[VP_NEWS_BASIN] != turn) news[VP_NEWS_BASIN] = turn;
        return;
    }
    int hops = 0;
    for (uint next; vp_is_basin(set) && hops < MOST_HOPS && (next = sets[set]) != set; hops++)
        set = next;
    if (set != start) sets[cell] = set;
    if (hops == MOST_HOPS && news[VP_NEWS_CHAIN] != turn) news[VP_NEWS_CHAIN] = turn;
}

/* Turn 0 finds each basin's lowest pass, and turn 1 the least basin beyond such a pass. */
__kernel void offer(__global const vp_terrain *restrict terrain, uint turn,
                    __global const vp_level *restrict levels, __global const uint *restrict sets,
                    __global vp_level *passes, __global uint *targets, __global const uint *list)
{
    uint cell = open_cell(terrain, list), basin = sets[cell], target = VP_OUTSIDE;
    if (!vp_is_basin(basin)) return;
    vp_level own = levels[cell], known = passes[basin], best = known;
    if (own > known) return;
    for (uint k = 0; k < terrain->neighbours; k++) {
        uint other = cell + (uint)terrain->offsets[k], beyond = sets[other];
        if (beyond == basin) continue;
        vp_level pass = max(own, levels[other]);
        if (pass < best || (pass == best && beyond < target)) best = pass, target = beyond;
    }
    if (turn == 0 && best < known) lower_level(passes + basin, best);
    if (turn == 1 && target != VP_OUTSIDE && target < targets[basin])
        atomic_min(targets + basin, target);
}
