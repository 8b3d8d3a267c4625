/* Local maxima on a device; see maxima.h. `tops` holds the basin of each cell at a peak's top, and
 * else 0. A peak's basin keeps its target, which later becomes its place among the `peaks`. */

/* Which of all that are swept is the work-item's k-th cell. */
VP_INLINE ulong swept(int k)
{
    return ((ulong)get_group_id(0) * VP_SWEEP_CELLS + k) * VP_SWEEP_GROUP + get_local_id(0);
}

/* Adds two spots, with carries, which is far quicker than dividing again. */
VP_INLINE vp_spot spot_after(vp_terrain_ref terrain, vp_spot spot, vp_spot step)
{
    uint carry = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const uint span = terrain->size[axis] + (terrain->size[axis] > 1);
        spot.at[axis] += step.at[axis] + carry;
        carry = spot.at[axis] >= span;
        spot.at[axis] -= carry ? span : 0;
    }
    spot.volume += step.volume + carry;
    return spot;
}

/* Sweeps the cells from the first pixel on. It finds the ground, and clears the result. */
__kernel void load(__global const vp_terrain *restrict terrain, uint turn,
                   __global const uchar *restrict image, __global const uchar *restrict mask,
                   __global uchar *restrict out, __global vp_level *restrict levels,
                   __global vp_level *grounds)
{
    for (size_t cell = get_global_id(0); cell < terrain->first; cell += get_global_size(0))
        levels[cell] = VP_HIGHEST;
    const vp_spot step = vp_spot_of(terrain, terrain->first + VP_SWEEP_GROUP);
    vp_spot spot = vp_spot_of(terrain, terrain->first + (uint)swept(0));
    vp_level ground = 0;
    for (int k = 0; k < VP_SWEEP_CELLS && terrain->first + swept(k) < terrain->cells; k++) {
        vp_level level = VP_HIGHEST;
        if (vp_spot_is_pixel(terrain, spot)) {
            const vp_level bits = (vp_level)bits_at(terrain, &terrain->image, image, spot);
            out[vp_spot_bytes(terrain, &terrain->out, spot)] = 0;
            if (vp_bits_are_number(&terrain->image, bits)) {
                ground = max(ground, vp_level_of(terrain, bits));
                if (!is_masked(terrain, mask, spot)) level = vp_level_of(terrain, bits);
            }
        }
        levels[terrain->first + swept(k)] = level;
        const uint volume = spot.volume;
        spot = spot_after(terrain, spot, step);
        if (ground && (spot.volume != volume || k == VP_SWEEP_CELLS - 1 ||
                       terrain->first + swept(k + 1) >= terrain->cells)) {
            if (ground > grounds[volume]) raise_level(grounds + volume, ground);
            ground = 0;
        }
    }
}

/* Sweeps all cells, and gives each its first set. If they drain, it lists the few that do not. */
__kernel void sift(__global const vp_terrain *restrict terrain, uint turn,
                   __global const vp_level *levels, __global uint *restrict sets,
                   __global uint *news, __global const vp_level *restrict grounds,
                   __global vp_level *summits, __global uint *restrict tops, __global uint *list)
{
    __local uint found[VP_SWEEP_GROUP * VP_SWEEP_CELLS], count, place;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    vp_level own[VP_SWEEP_CELLS], lowest[VP_SWEEP_CELLS];
    VP_UNROLL
    for (int k = 0; k < VP_SWEEP_CELLS; k++)
        lowest[k] = own[k] = swept(k) < terrain->cells ? levels[swept(k)] : VP_HIGHEST;
    /* The nearest neighbours come first, and settle nearly all. */
    for (uint i = 0; terrain->drains && i < min(terrain->neighbours, 6U); i++) {
        __global const vp_level *beside = levels + swept(0) + terrain->offsets[i];
        VP_UNROLL
        for (int k = 0; k < VP_SWEEP_CELLS; k++)
            if (own[k] != VP_HIGHEST) lowest[k] = min(lowest[k], beside[k * VP_SWEEP_GROUP]);
    }
    VP_UNROLL
    for (int k = 0; k < VP_SWEEP_CELLS; k++) {
        if (swept(k) >= terrain->cells) continue;
        const uint cell = swept(k), volume = terrain->volumes > 1 && own[k] != VP_HIGHEST
                                                 ? (cell - terrain->first) / terrain->stride[3]
                                                 : 0;
        const bool inside = own[k] < vp_peak_cutoff(terrain, grounds[volume]);
        tops[cell] = 0;
        if (!terrain->drains) summits[cell] = own[k];
        if (inside && lowest[k] == own[k])
            found[atomic_inc(&count)] = cell;
        else
            sets[cell] = inside ? VP_DRAINED : VP_OUTSIDE;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && count && terrain->drains)
        place = atomic_add(news + VP_NEWS_LISTED, count);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < count; i += VP_SWEEP_GROUP) {
        sets[found[i]] = way_down(terrain, levels, found[i]);
        if (terrain->drains) list[place + i] = found[i];
    }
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
                    __global uint *news, __global const vp_level *summits, __global uint *tops,
                    __global const uint *list)
{
    uint cell = open_cell(terrain, list), basin = sets[cell];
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
                     __global vp_peak *peaks, __global const uint *list)
{
    uint basin = tops[open_cell(terrain, list)];
    if (!basin || sets[basin] == VP_OPEN || atomic_xchg(sets + basin, VP_OPEN) == VP_OPEN) return;
    uint place = targets[basin] = atomic_inc(news + VP_NEWS_COUNTS + 1);
    peaks[place] = (vp_peak){{UINT_MAX, UINT_MAX, UINT_MAX}, {0, 0, 0}, VP_OUTSIDE};
}

/* Turn 0 finds the box around each top, and turn 1 the cell nearest to its centre. */
__kernel void centre(__global const vp_terrain *restrict terrain, uint turn,
                     __global const uint *targets, __global const uint *tops,
                     __global vp_peak *peaks, __global const uint *list)
{
    uint cell = open_cell(terrain, list);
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

/* Whether a peak is marked at `cell`, or may be. */
VP_INLINE bool may_be_marked(vp_terrain_ref terrain, __global const vp_level *levels, uint cell,
                             __global uint *news)
{
    const uint top = top_of(terrain, levels, cell, news);
    return top == cell || top == VP_OPEN;
}

/* A work-group takes a peak at a time. `turn` is how many `peaks` there are, or 0 for those that
 * list_peaks has found. */
__kernel void mark(__global const vp_terrain *restrict terrain, uint turn, __global uchar *out,
                   __global const vp_level *levels, __global const uint *targets,
                   __global const vp_level *grounds, __global const uint *tops,
                   __global const vp_peak *peaks, __global uint *news, __global const uint *list)
{
    __local uint beaten;
    const uint me = get_local_id(0), total = turn ? turn : news[VP_NEWS_LISTED];
    for (uint place = get_group_id(0); place < total; place += get_num_groups(0)) {
        const uint cell = turn ? peaks[place].cell : list[place];
        const vp_level own = levels[cell];
        const vp_spot spot = vp_spot_of(terrain, cell);
        if (me == 0) beaten = !vp_peak_counts(terrain, own, grounds[spot.volume]);
        barrier(CLK_LOCAL_MEM_FENCE);
        bool is_done = false, has_lost = false;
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
                loses |= level < own;
                if (level == own && other < cell && !loses)
                    loses = turn ? tops[other] && peaks[targets[tops[other]]].cell == other
                                 : may_be_marked(terrain, levels, other, news);
            }
            if (loses) beaten = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            has_lost = beaten != 0;
            is_done |= has_lost;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (me == 0 && !has_lost) out[vp_spot_bytes(terrain, &terrain->out, spot)] = 1;
    }
}
