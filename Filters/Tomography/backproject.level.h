/* The backprojector's inner loops.
 *
 * A vector is a tile of one slice: 4x4, 4x2 or 4x1 voxels. From any direction a tile lands on a few
 * neighbouring pixels, so a window of three rows, each one vector wide, is loaded and the lanes
 * pick their pixels from it by permutes. Where a tile covers more rows, further pairs are loaded;
 * where it covers too many, or too many columns, its pixels are gathered. These ways differ only in
 * how they fetch, so they give the same bits.
 *
 * A group is as many tiles as a vector has lanes, laid out as a tile's voxels are, so the windows
 * of all of them are placed at once. Its sums stay in the first cache for a batch of views. */
#include "backproject_block.h"
#include "backproject_lanes.h"

enum { TILE_WIDTH = 4, TILE_HEIGHT = LANES / TILE_WIDTH };
enum { GROUP_WIDTH = TILE_WIDTH * TILE_WIDTH, GROUP_HEIGHT = TILE_HEIGHT * TILE_HEIGHT };
/* How many pairs of rows a window has, beside its last row. */
enum { GATHERED = 0, MOST_PAIRS = VP_PATCH_ROWS / 2 };

typedef struct group {
    floats x[TILE_WIDTH], y[TILE_HEIGHT]; /* of the voxels, for each column and row of tiles */
    floats edge_x[2], edge_y[2];          /* of each tile's first and last voxel */
    int across, down, depth;              /* how many tiles lie in the block */
    const float *z;
    floats *sums; /* [tile][slice] */
} group;

/* For each slice and tile. */
typedef struct windows {
    ints start[VP_BLOCK_DEPTH];  /* in the patch */
    floats bias[VP_BLOCK_DEPTH]; /* see index_of() */
} windows;

/* ---- Where voxels land ---- */

/* All that does not depend on the slice. */
typedef struct track {
    floats start[3], step[3], weight;
} track;

typedef struct spot {
    floats column, row, weight;
} spot;

INLINE track track_of(vp_ct_form form, const vp_ct_patch *patch, floats x, floats y)
{
    track way;
    for (int k = 0; k < 3; k++) {
        const float *m = patch->matrix[k];
        way.start[k] = mad(y, splat(m[1]), mad(x, splat(m[0]), splat(m[3])));
        way.step[k] = splat(m[2]);
    }
    way.weight = splat(1);
    if (form == VP_CT_FLAT || form == VP_CT_OBLIQUE) return way;
    const floats nearness = 1 / way.start[2];
    for (int k = 0; k < 2; k++) {
        way.start[k] *= nearness;
        way.step[k] *= nearness;
    }
    way.weight = nearness * nearness;
    return way;
}

INLINE spot spot_of(vp_ct_form form, const track *way, float slice)
{
    const floats z = splat(slice);
    spot at = {way->start[0], mad(z, way->step[1], way->start[1]), way->weight};
    if (form >= VP_CT_TILTED) at.column = mad(z, way->step[0], way->start[0]);
    if (form != VP_CT_OBLIQUE) return at;
    const floats nearness = 1 / mad(z, way->step[2], way->start[2]);
    return (spot){at.column * nearness, at.row * nearness, nearness * nearness};
}

INLINE floats in_patch(const vp_ct_patch *patch, int axis, floats place)
{
    return least(most(place, splat(patch->first[axis])), splat(patch->last[axis]));
}

/* For whole numbers that are in the patch. */
INLINE ints offset_of(const vp_ct_patch *patch, floats column, floats row)
{
    return __builtin_convertvector(row - patch->first[1], ints) * patch->pitch +
           __builtin_convertvector(column - patch->first[0], ints);
}

/* ---- Fetching ---- */

/* The pixels around a spot, in the patch's order. */
typedef struct taps {
    floats at[4];
} taps;

#if VP_VECTOR_BYTES > 16

/* A small whole number that is added to this stands in the sum's lowest bits. */
static const float WHOLE = 0x1.8p23F;

/* The pixel's number in its window, plus WHOLE. */
INLINE floats index_of(floats column, floats row, float bias)
{
    return mad(row, splat(LANES), column) + bias;
}

/* The whole column or row before the least of four places; `reach` grows to that of the others. */
INLINE floats first_of(floats a, floats b, floats c, floats d, float slack, floats *reach)
{
    const floats first = round_down(least(least(a, b), least(c, d)) - slack);
    *reach = most(*reach, round_down(most(most(a, b), most(c, d)) + slack) - first);
    return first;
}

/* Returns the pairs of rows that the windows need, or GATHERED. A tile lands between its corners.
 * A window that is moved into the patch has only zeros, there as where it was. */
INLINE int place_windows(vp_ct_form form, const group *tiles, const vp_ct_patch *patch,
                         windows *placed)
{
    const track ways[4] = {track_of(form, patch, tiles->edge_x[0], tiles->edge_y[0]),
                           track_of(form, patch, tiles->edge_x[1], tiles->edge_y[0]),
                           track_of(form, patch, tiles->edge_x[0], tiles->edge_y[1]),
                           track_of(form, patch, tiles->edge_x[1], tiles->edge_y[1])};
    floats wide = {0}, high = {0};
    for (int z = 0; z < (form == VP_CT_FLAT ? 1 : tiles->depth); z++) {
        const float slice = tiles->z[z];
        const spot a = spot_of(form, &ways[0], slice), b = spot_of(form, &ways[1], slice),
                   c = spot_of(form, &ways[2], slice), d = spot_of(form, &ways[3], slice);
        const floats column =
            first_of(a.column, b.column, c.column, d.column, patch->slack[0], &wide);
        const floats row = form == VP_CT_FLAT
                               ? splat(0)
                               : first_of(a.row, b.row, c.row, d.row, patch->slack[1], &high);
        placed->start[z] = offset_of(patch, in_patch(patch, 0, column), in_patch(patch, 1, row));
        placed->bias[z] = WHOLE - mad(row, splat(LANES), column);
    }
    if (any_above(wide, splat(LANES - 2))) return GATHERED;
    for (int pairs = 1; pairs <= MOST_PAIRS; pairs++)
        if (!any_above(high, splat((float)(2 * pairs - 1)))) return pairs;
    return GATHERED;
}

INLINE taps pick_taps(const float *window, ptrdiff_t pitch, floats index)
{
    const floats top = load_once(window), middle = load_once(window + pitch),
                 bottom = load_once(window + 2 * pitch);
    const ints left = (ints)index, right = left + 1;
    return (taps){{pick2(top, middle, left), pick2(top, middle, right), pick2(middle, bottom, left),
                   pick2(middle, bottom, right)}};
}

INLINE taps window_taps(const float *window, ptrdiff_t pitch, floats index, int pairs)
{
    taps found = pick_taps(window, pitch, index);
    floats from = splat(WHOLE);
    for (int pair = 1; pair < pairs; pair++) {
        const taps lower = pick_taps(window += 2 * pitch, pitch, index);
        from += 2 * LANES;
        for (int i = 0; i < 4; i++) found.at[i] = choose(index, from, found.at[i], lower.at[i]);
    }
    return found;
}

#endif

/* ---- Adding a view ---- */

INLINE floats add_taps(floats sum, const taps *near, floats across, floats down, floats weight)
{
    const floats top = mad(across, near->at[1] - near->at[0], near->at[0]),
                 bottom = mad(across, near->at[3] - near->at[2], near->at[2]);
    return mad(mad(down, bottom - top, top), weight, sum);
}

INLINE floats add_pair(floats sum, floats left, floats right, floats across)
{
    return mad(right, across, mad(left, 1 - across, sum));
}

INLINE void gather_tile(vp_ct_form form, const group *tiles, const vp_ct_patch *patch,
                        const track *way, floats *restrict sums)
{
    const ptrdiff_t pitch = patch->pitch;
    for (int z = 0; z < tiles->depth; z++) {
        const spot at = spot_of(form, way, tiles->z[z]);
        const floats u = in_patch(patch, 0, at.column), column = round_down(u);
        if (form == VP_CT_FLAT) {
            const float *line = patch->pixels + z * pitch;
            const ints index = offset_of(patch, column, splat(0));
            sums[z] = add_pair(sums[z], gather(line, index), gather(line + 1, index), u - column);
            continue;
        }
        const floats v = in_patch(patch, 1, at.row), row = round_down(v);
        const ints index = offset_of(patch, column, row);
        const float *top = patch->pixels, *bottom = top + pitch;
        const taps near = {{gather(top, index), gather(top + 1, index), gather(bottom, index),
                            gather(bottom + 1, index)}};
        sums[z] = add_taps(sums[z], &near, u - column, v - row, at.weight);
    }
}

#if VP_VECTOR_BYTES > 16

INLINE void pick_tile(vp_ct_form form, const group *tiles, const vp_ct_patch *patch,
                      const track *way, const windows *placed, int tile, int pairs, int depth,
                      floats *restrict sums)
{
    const ptrdiff_t pitch = patch->pitch;
    const float *pixels = patch->pixels, *slices = tiles->z;
    if (form == VP_CT_FLAT) {
        const floats column = round_down(way->start[0]), across = way->start[0] - column;
        const ints left = (ints)(column + placed->bias[0][tile]), right = left + 1;
        const float *window = pixels + placed->start[0][tile];
        for (int z = 0; z < depth; z++, window += pitch) {
            const floats line = load_once(window);
            sums[z] = add_pair(sums[z], pick(line, left), pick(line, right), across);
        }
        return;
    }
    for (int z = 0; z < depth; z++) {
        const spot at = spot_of(form, way, slices[z]);
        const floats column = round_down(at.column), row = round_down(at.row);
        const taps near = window_taps(pixels + placed->start[z][tile], pitch,
                                      index_of(column, row, placed->bias[z][tile]), pairs);
        sums[z] = add_taps(sums[z], &near, at.column - column, at.row - row, at.weight);
    }
}

/* For a whole group of one slice, as from a sinogram, the loops would cost more than their work. */
INLINE void add_to_slice(vp_ct_form form, const group *tiles, const vp_ct_patch *patch,
                         const windows *placed, floats *restrict sums)
{
#pragma GCC unroll 16
    for (int tile = 0; tile < LANES; tile++) {
        const track way =
            track_of(form, patch, tiles->x[tile % TILE_WIDTH], tiles->y[tile / TILE_WIDTH]);
        pick_tile(form, tiles, patch, &way, placed, tile, 1, 1, sums + tile);
    }
}

#endif

INLINE void add_to_tiles(vp_ct_form form, const group *tiles, const vp_ct_patch *patch,
                         const windows *placed, int pairs)
{
    for (int down = 0; down < tiles->down; down++)
        for (int across = 0; across < tiles->across; across++) {
            const int tile = down * TILE_WIDTH + across;
            const track way = track_of(form, patch, tiles->x[across], tiles->y[down]);
            floats *sums = tiles->sums + (ptrdiff_t)tile * tiles->depth;
            if (pairs == GATHERED) gather_tile(form, tiles, patch, &way, sums);
#if VP_VECTOR_BYTES > 16
            if (pairs != GATHERED)
                pick_tile(form, tiles, patch, &way, placed, tile, pairs, tiles->depth, sums);
#endif
        }
    (void)placed;
}

INLINE void add_to_group(vp_ct_form form, const group *tiles, const vp_ct_patch *patches, int count)
{
    for (int view = 0; view < count; view++) {
        const vp_ct_patch patch = patches[view]; /* which the sums then cannot alias */
#if VP_VECTOR_BYTES > 16
        windows placed;
        const int pairs = place_windows(form, tiles, &patch, &placed);
        if (pairs == 1 && form < VP_CT_TILTED && tiles->depth == 1 &&
            tiles->across * tiles->down == LANES)
            add_to_slice(form, tiles, &patch, &placed, tiles->sums);
        else if (pairs == 1)
            add_to_tiles(form, tiles, &patch, &placed, 1);
        if (pairs > 1 && form != VP_CT_FLAT) add_to_tiles(form, tiles, &patch, &placed, pairs);
        if (pairs != GATHERED) continue;
#endif
        add_to_tiles(form, tiles, &patch, NULL, GATHERED);
    }
}

/* ---- The block ---- */

static int tiles_in(int voxels, int tile)
{
    return voxels < tile * tile ? (voxels + tile - 1) / tile : tile;
}

/* The sums of the tile that holds a voxel, for each slice. */
static floats *sums_at(const vp_ct_block *block, int x, int y)
{
    const int across = (block->size[0] + GROUP_WIDTH - 1) / GROUP_WIDTH;
    const int tile = (y / GROUP_HEIGHT * across + x / GROUP_WIDTH) * LANES +
                     y % GROUP_HEIGHT / TILE_HEIGHT * TILE_WIDTH + x % GROUP_WIDTH / TILE_WIDTH;
    return (floats *)block->sums + (ptrdiff_t)tile * block->size[2];
}

/* For each lane of a tile, the value at `step` times its column or row. */
INLINE floats spread(const float *from, bool by_row, ptrdiff_t step)
{
    float lanes[LANES];
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = from[step * (by_row ? lane / TILE_WIDTH : lane % TILE_WIDTH)];
    return load_once(lanes);
}

LOOP void describe_group(const vp_ct_block *block, int x, int y, group *tiles)
{
    const float *xs = block->places[0] + x, *ys = block->places[1] + y;
    for (ptrdiff_t i = 0; i < TILE_WIDTH; i++) tiles->x[i] = spread(xs + i * TILE_WIDTH, false, 1);
    for (ptrdiff_t i = 0; i < TILE_HEIGHT; i++) tiles->y[i] = spread(ys + i * TILE_HEIGHT, true, 1);
    for (ptrdiff_t end = 0; end < 2; end++) {
        tiles->edge_x[end] = spread(xs + end * (TILE_WIDTH - 1), false, TILE_WIDTH);
        tiles->edge_y[end] = spread(ys + end * (TILE_HEIGHT - 1), true, TILE_HEIGHT);
    }
    tiles->across = tiles_in(block->size[0] - x, TILE_WIDTH);
    tiles->down = tiles_in(block->size[1] - y, TILE_HEIGHT);
    tiles->depth = block->size[2];
    tiles->z = block->places[2];
    tiles->sums = sums_at(block, x, y);
}

LOOP void add_views(const vp_ct_block *block, const vp_ct_patch *patches, int count)
{
    for (int y = 0; y < block->size[1]; y += GROUP_HEIGHT)
        for (int x = 0; x < block->size[0]; x += GROUP_WIDTH) {
            group tiles;
            describe_group(block, x, y, &tiles);
            if (block->form == VP_CT_FLAT) add_to_group(VP_CT_FLAT, &tiles, patches, count);
            if (block->form == VP_CT_UPRIGHT) add_to_group(VP_CT_UPRIGHT, &tiles, patches, count);
            if (block->form == VP_CT_TILTED) add_to_group(VP_CT_TILTED, &tiles, patches, count);
            if (block->form == VP_CT_OBLIQUE) add_to_group(VP_CT_OBLIQUE, &tiles, patches, count);
        }
}

static void copy_row(const vp_ct_block *block, int y, int z, float *row)
{
    for (int x = 0; x < block->size[0]; x += TILE_WIDTH)
        memcpy(row + x,
               (float *)(sums_at(block, x, y) + z) + (ptrdiff_t)(y % TILE_HEIGHT) * TILE_WIDTH,
               TILE_WIDTH * sizeof *row);
}

/* ---- Half ---- */

#if VP_VECTOR_BYTES > 16

LOOP void widen(void *to, const void *from, ptrdiff_t count)
{
    float *out = to;
    const uint16_t *in = from;
    for (; count >= 8; count -= 8, in += 8, out += 8)
        _mm256_storeu_ps(out, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)in)));
    for (ptrdiff_t i = 0; i < count; i++) out[i] = _cvtsh_ss(in[i]);
}

LOOP void narrow(void *to, const void *from, ptrdiff_t count)
{
    uint16_t *out = to;
    const float *in = from;
    for (; count >= 8; count -= 8, in += 8, out += 8)
        _mm_storeu_si128((__m128i *)out,
                         _mm256_cvtps_ph(_mm256_loadu_ps(in), _MM_FROUND_TO_NEAREST_INT));
    for (ptrdiff_t i = 0; i < count; i++) out[i] = vp_f16_from_f32(in[i]);
}

const vp_backproject_loops VP_LEVEL_NAME(vp_backproject_loops) = {add_views, copy_row, widen,
                                                                  narrow};
#else
const vp_backproject_loops VP_LEVEL_NAME(vp_backproject_loops) = {add_views, copy_row};
#endif
