/* Local maxima on a device; see maxima.h. `tops` holds the basin of each cell at a peak's top, and
 * else 0. A peak's basin keeps its target, which later becomes its place among the `peaks`. */

/* Finds the ground, and clears the result on the way. */
__kernel void start(__global const vp_terrain *restrict terrain, uint turn,
                    __global const uchar *image, __global uchar *out, __global vp_level *grounds)
{
    vp_spot spot = vp_spot_of(terrain, own_cell(terrain));
    if (!vp_spot_is_pixel(terrain, spot)) return;
    out[vp_spot_bytes(terrain, &terrain->out, spot)] = 0;
    vp_level bits = (vp_level)bits_at(terrain, &terrain->image, image, spot);
    vp_level level = vp_level_of(terrain, bits);
    if (vp_bits_are_number(&terrain->image, bits) && level > grounds[spot.volume])
        raise_level(grounds + spot.volume, level);
}

/* A work-item for every cell. */
__kernel void load(__global const vp_terrain *restrict terrain, uint turn,
                   __global const uchar *image, __global const uchar *mask,
                   __global vp_level *levels, __global uint *sets, __global const vp_level *grounds,
                   __global vp_level *summits, __global uint *tops)
{
    uint cell = get_global_id(0);
    if (cell >= terrain->cells) return;
    vp_spot spot = vp_spot_of(terrain, cell);
    vp_level level = VP_HIGHEST;
    bool inside = read_level(terrain, image, mask, spot, &level) &&
                  level < vp_peak_cutoff(terrain, grounds[spot.volume]);
    summits[cell] = levels[cell] = inside ? level : VP_HIGHEST;
    sets[cell] = inside ? VP_OPEN : VP_OUTSIDE;
    tops[cell] = 0;
}

__kernel void climb(__global const vp_terrain *restrict terrain, uint turn,
                    __global const vp_level *levels, __global const uint *sets,
                    __global vp_level *summits)
{
    uint cell = own_cell(terrain), basin = sets[cell];
    if (vp_is_basin(basin) && levels[cell] < summits[basin])
        lower_level(summits + basin, levels[cell]);
}

__kernel void judge(__global const vp_terrain *restrict terrain, uint turn,
                    __global const vp_level *levels, __global uint *sets,
                    __global const vp_level *passes, __global const uint *targets,
                    __global uint *news, __global const vp_level *summits, __global uint *tops)
{
    uint cell = own_cell(terrain), basin = sets[cell];
    if (!vp_is_basin(basin)) return;
    bool is_peak =
        targets[basin] == VP_OUTSIDE || vp_is_prominent(terrain, summits[basin], passes[basin]);
    if (is_peak && levels[cell] == summits[basin]) tops[cell] = basin;
    if (basin != cell) return;
    sets[cell] = is_peak ? VP_DRAINED : parent_of(targets, basin);
    if (is_peak) atomic_inc(news + VP_NEWS_COUNTS);
}

/* One cell of each top claims the basin's, which has drained. */
__kernel void number(__global const vp_terrain *restrict terrain, uint turn, __global uint *sets,
                     __global uint *targets, __global uint *news, __global const uint *tops,
                     __global vp_peak *peaks)
{
    uint basin = tops[own_cell(terrain)];
    if (!basin || sets[basin] == VP_OPEN || atomic_xchg(sets + basin, VP_OPEN) == VP_OPEN) return;
    uint place = targets[basin] = atomic_inc(news + VP_NEWS_COUNTS + 1);
    peaks[place] = (vp_peak){{UINT_MAX, UINT_MAX, UINT_MAX}, {0, 0, 0}, VP_OUTSIDE};
}

/* Turn 0 finds the box around each top, and turn 1 the cell nearest to its centre. */
__kernel void centre(__global const vp_terrain *restrict terrain, uint turn,
                     __global const uint *targets, __global const uint *tops,
                     __global vp_peak *peaks)
{
    uint cell = own_cell(terrain);
    if (!tops[cell]) return;
    __global vp_peak *peak = peaks + targets[tops[cell]];
    vp_peak seen = *peak;
    if (turn == 0) {
        vp_spot spot = vp_spot_of(terrain, cell);
        for (int axis = 0; axis < 3; axis++) {
            if (spot.at[axis] < seen.low[axis]) atomic_min(peak->low + axis, spot.at[axis]);
            if (spot.at[axis] > seen.high[axis]) atomic_max(peak->high + axis, spot.at[axis]);
        }
        return;
    }
    while (vp_peak_prefers(terrain, seen, cell)) {
        uint before = atomic_cmpxchg(&peak->cell, seen.cell, cell);
        if (before == seen.cell) return;
        seen.cell = before;
    }
}

/* A work-group takes a peak at a time; `turn` is how many there are. */
__kernel void mark(__global const vp_terrain *restrict terrain, uint turn, __global uchar *out,
                   __global const vp_level *levels, __global const uint *targets,
                   __global const vp_level *grounds, __global const uint *tops,
                   __global const vp_peak *peaks)
{
    __local uint beaten;
    const uint me = get_local_id(0);
    for (uint place = get_group_id(0); place < turn; place += get_num_groups(0)) {
        const uint cell = peaks[place].cell;
        const vp_level own = levels[cell];
        const vp_spot spot = vp_spot_of(terrain, cell);
        if (me == 0) beaten = !vp_peak_counts(terrain, own, grounds[spot.volume]);
        barrier(CLK_LOCAL_MEM_FENCE);
        bool is_done = false;
        for (uint reach = 2; !is_done; reach *= 2) {
            vp_spot corner = spot;
            uint size[3];
            is_done = vp_search_box(terrain, reach, &corner, size);
            const uint first = vp_spot_cell(terrain, corner), count = size[0] * size[1] * size[2];
            bool loses = false;
            for (uint i = me; i < count; i += get_local_size(0)) {
                uint row = i / size[0];
                uint other = first + i % size[0] + row % size[1] * terrain->stride[1] +
                             row / size[1] * terrain->stride[2];
                vp_level level = levels[other];
                loses |= level < own || (level == own && other < cell && tops[other] &&
                                         peaks[targets[tops[other]]].cell == other);
            }
            if (loses) beaten = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            is_done |= beaten != 0;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (me == 0 && !beaten) out[vp_spot_bytes(terrain, &terrain->out, spot)] = 1;
    }
}
