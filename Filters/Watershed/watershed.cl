/* The watershed on a device; see watershed.h. Once the levels are known, `sets` holds the steps. */

VP_INLINE void note(__global uint *word, uint bits)
{
    if (bits & ~*word) atomic_or(word, bits);
}

__kernel void survey(__global const vp_terrain *restrict terrain, uint turn,
                     __global const uchar *markers, __global uint *seen)
{
    vp_spot spot = vp_spot_of(terrain, own_cell(terrain));
    if (!vp_spot_is_pixel(terrain, spot)) return;
    ulong bits = bits_at(terrain, &terrain->markers, markers, spot);
    if (!(bits & terrain->markers.magnitude)) return;
    for (int word = 0; word < 2; word++) {
        note(seen + VP_SEEN_SET + word, (uint)(bits >> 32 * word));
        note(seen + VP_SEEN_CLEAR + word, ~(uint)(bits >> 32 * word));
    }
    note(seen + VP_SEEN_BAD, !vp_label_of(&terrain->markers, bits));
}

/* A work-item for every cell. */
__kernel void load(__global const vp_terrain *restrict terrain, uint turn,
                   __global const uchar *image, __global const uchar *mask,
                   __global const uchar *markers, __global vp_level *levels, __global uint *sets,
                   __global uchar *marks)
{
    uint cell = get_global_id(0);
    if (cell >= terrain->cells) return;
    vp_spot spot = vp_spot_of(terrain, cell);
    vp_level level = VP_HIGHEST;
    bool inside = read_level(terrain, image, mask, spot, &level);
    bool marked = inside && (bits_at(terrain, &terrain->markers, markers, spot) &
                             terrain->markers.magnitude) != 0;
    levels[cell] = inside ? level : VP_HIGHEST;
    sets[cell] = marked ? VP_DRAINED : inside ? VP_OPEN : VP_OUTSIDE;
    marks[cell] = marked;
}

/* No way to a marker is lower than the basin's lowest pass. */
__kernel void fill(__global const vp_terrain *restrict terrain, uint turn,
                   __global vp_level *levels, __global uint *sets, __global const vp_level *passes,
                   __global const uint *targets)
{
    uint cell = own_cell(terrain), basin = sets[cell];
    if (!vp_is_basin(basin)) return;
    if (passes[basin] > levels[cell]) levels[cell] = passes[basin];
    if (basin == cell) sets[cell] = parent_of(targets, basin);
}

/* ---- The steps ----
 *
 * `tiles` holds the latest round for which each tile was woken, and then two lists of tiles, for
 * even and odd rounds. Their lengths take turns in three words of the news. */

VP_INLINE void wake(__global const vp_plateau_tiles *tiling, __global uint *tiles,
                    __global uint *news, uint tile, uint round)
{
    if (tiles[tile] == round || atomic_xchg(tiles + tile, round) == round) return;
    uint place = atomic_inc(news + VP_NEWS_COUNTS + round % 3);
    tiles[(1 + round % 2) * tiling->total + place] = tile;
}

__kernel void open_plateaus(__global const vp_terrain *restrict terrain, uint turn,
                            __global const vp_level *restrict levels, __global uint *sets,
                            __global const uchar *marks, __global const vp_plateau_tiles *tiling,
                            __global uint *tiles)
{
    if (get_global_id(0) < tiling->total) tiles[get_global_id(0)] = 0;
    uint cell = own_cell(terrain);
    if (sets[cell] != VP_DRAINED || marks[cell]) return;
    vp_level own = levels[cell];
    bool is_flat = true;
    for (uint k = 0; k < terrain->neighbours; k++)
        is_flat &= levels[cell + (uint)terrain->offsets[k]] >= own;
    if (is_flat) sets[cell] = VP_OPEN;
}

__kernel void first_step(__global const vp_terrain *restrict terrain, uint turn,
                         __global const vp_level *restrict levels, __global uint *sets,
                         __global uint *news, __global const vp_plateau_tiles *tiling,
                         __global uint *tiles)
{
    uint cell = own_cell(terrain);
    if (sets[cell] != VP_OPEN) return;
    vp_level own = levels[cell];
    bool touches = false;
    for (uint k = 0; k < terrain->neighbours; k++) {
        uint other = cell + (uint)terrain->offsets[k];
        touches |= sets[other] == 0 && levels[other] == own;
    }
    if (touches) {
        sets[cell] = 1;
        return;
    }
    uint rest = cell - terrain->first, tile = 0;
    for (int axis = 2; axis >= 0; rest %= tiling->stride[axis--])
        tile = tile * tiling->count[axis] + (rest / tiling->stride[axis] >> tiling->bits[axis]);
    wake(tiling, tiles, news, tile, 1);
}

/* One round, in which each tile that is awake comes to rest with the steps that it sees around it.
 * Steps only fall, and a tile wakes any neighbour that it could lower, so a value that another
 * group is just changing does no harm. Two open cells that touch are on one plateau, as neither has
 * a lower neighbour; so no levels are needed. */
__kernel void relax(__global const vp_terrain *restrict terrain, uint turn, __global uint *sets,
                    __global uint *news, __global const vp_plateau_tiles *restrict tiling,
                    __global uint *tiles)
{
    enum { SHARE = VP_TILE_CELLS / VP_TILE_GROUP };
    __local uint near[VP_TILE_ROOM], busy, sides;
    const uint me = get_local_id(0), awake = news[VP_NEWS_COUNTS + turn % 3];
    const uint neighbours = terrain->neighbours;
    if (get_global_id(0) == 0) news[VP_NEWS_COUNTS + (turn + 2) % 3] = 0;
    const uint3 bits = vload3(0, tiling->bits), halo = vload3(0, tiling->halo);
    const uint3 count = vload3(0, tiling->count), stride = vload3(0, tiling->stride);
    const uint3 span = vload3(0, tiling->span), shape = (uint3)1 << bits, room = shape + 2 * halo;

    for (uint task = get_group_id(0); task < awake; task += get_num_groups(0)) {
        const uint tile = tiles[(1 + turn % 2) * tiling->total + task];
        const uint3 corner =
            ((uint3)(tile % count.x, tile / count.x % count.y, tile / count.x / count.y) << bits) -
            halo;
        for (uint i = me; i < room.x * room.y * room.z; i += VP_TILE_GROUP) {
            uint3 at = corner + (uint3)(i % room.x, i / room.x % room.y, i / room.x / room.y);
            uint steps = 0;
            if (all(at < span))
                steps = sets[terrain->first + at.x + at.y * stride.y + at.z * stride.z];
            near[i] = steps ? steps : VP_OUTSIDE;
        }
        if (me == 0) busy = sides = 0;
        barrier(CLK_LOCAL_MEM_FENCE);

        uint place[SHARE], cell[SHARE], start[SHARE], steps[SHARE];
        VP_UNROLL
        for (int j = 0; j < SHARE; j++) {
            uint i = me + j * VP_TILE_GROUP;
            uint3 in = ((uint3)(i, i >> bits.x, i >> (bits.x + bits.y)) & (shape - 1)) + halo;
            uint3 at = corner + in;
            place[j] = (in.z * room.y + in.y) * room.x + in.x;
            cell[j] = terrain->first + at.x + at.y * stride.y + at.z * stride.z;
            steps[j] = start[j] = near[place[j]];
        }
        for (uint sweep = 1;; sweep++) {
            uint least[SHARE];
            VP_UNROLL
            for (int j = 0; j < SHARE; j++) least[j] = VP_OPEN - 1;
            for (uint k = 0; k < neighbours; k++) {
                int offset = tiling->offsets[k];
                VP_UNROLL
                for (int j = 0; j < SHARE; j++) least[j] = min(least[j], near[place[j] + offset]);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            VP_UNROLL
            for (int j = 0; j < SHARE; j++) {
                if (steps[j] == VP_OUTSIDE || least[j] + 1 >= steps[j]) continue;
                near[place[j]] = steps[j] = least[j] + 1;
                busy = sweep;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (busy != sweep) break;
        }

        VP_UNROLL
        for (int j = 0; j < SHARE; j++) {
            if (steps[j] == start[j]) continue;
            sets[cell[j]] = steps[j];
            for (uint k = 0; k < neighbours; k++) {
                uint i = place[j] + tiling->offsets[k];
                if (near[i] == VP_OUTSIDE || near[i] <= steps[j] + 1) continue;
                uint3 in = (uint3)(i % room.x, i / room.x % room.y, i / room.x / room.y);
                uint3 side = (in + shape - halo) >> bits;
                uint bit = 1U << (side.x + 3 * side.y + 9 * side.z);
                atomic_or(&sides, bit);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < 27 && sides >> me & 1)
            wake(tiling, tiles, news,
                 tile + me % 3 - 1 + (me / 3 % 3 - 1 + (me / 9 - 1) * count.y) * count.x, turn + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* ---- The labels ---- */

__kernel void upstream(__global const vp_terrain *restrict terrain, uint turn,
                       __global const vp_level *restrict levels, __global const uint *restrict sets,
                       __global uint *restrict targets, __global const uchar *marks)
{
    uint cell = own_cell(terrain), fewest = sets[cell];
    if (!cell) return;
    uint link = fewest == VP_OUTSIDE ? VP_OUTSIDE : cell;
    if (link == cell && !marks[cell]) {
        vp_level best = levels[cell];
        for (uint k = 0; k < terrain->neighbours; k++) {
            uint other = cell + (uint)terrain->offsets[k], steps = sets[other];
            vp_level level = levels[other];
            if (level < best || (level == best && steps < fewest))
                best = level, fewest = steps, link = other;
        }
    }
    targets[cell] = link;
}

__kernel void paint(__global const vp_terrain *restrict terrain, uint turn,
                    __global const uchar *markers, __global uchar *out, __global const uint *sets)
{
    uint cell = own_cell(terrain);
    vp_spot spot = vp_spot_of(terrain, cell);
    if (!vp_spot_is_pixel(terrain, spot)) return;
    ulong label = 0;
    if (sets[cell] != VP_OUTSIDE)
        label = vp_label_of(&terrain->markers, bits_at(terrain, &terrain->markers, markers,
                                                       vp_spot_of(terrain, sets[cell])));
    __global uchar *to = out + vp_spot_bytes(terrain, &terrain->out, spot);
    if (terrain->out.bytes == 8)
        *(__global ulong *)to = label;
    else
        *(__global uint *)to = (uint)label;
}
