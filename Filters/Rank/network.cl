/* The loads and stores around a selection network. A work-item makes one tile. The text before this
 * defines the RADIUS_ and TILE_ along each axis and IS_CONSTANT, and the text after it
 * select_tile().
 */

#define EXTENT_X (1 + 2 * RADIUS_X)
#define EXTENT_Y (TILE_Y + 2 * RADIUS_Y)
#define EXTENT_Z (TILE_Z + 2 * RADIUS_Z)

VP_INLINE void select_tile(const WORD *v, WORD *results);

__kernel void network(VP_INPUT(in), VP_OUTPUT(out), int border, long outside)
{
    int components = vp_channels(in);
    long x = components == 1 ? get_global_id(0) : get_global_id(0) / components;
    long component = get_global_id(0) - x * components;
    uint depth = ((uint)vp_extent(out).z + TILE_Z - 1) / TILE_Z, t = (uint)get_global_id(2) / depth;
    long4 first = vp_first(out) +
                  (long4)(x, get_global_id(1) * TILE_Y, (get_global_id(2) - t * depth) * TILE_Z, t);
    if (!vp_contains(out, first)) return;

    long xs[EXTENT_X], ys[EXTENT_Y], zs[EXTENT_Z];
    VP_UNROLL
    for (int i = 0; i < EXTENT_X; i++)
        xs[i] = shown_offset(in_box, border, 0, first.x - RADIUS_X + i);
    VP_UNROLL
    for (int i = 0; i < EXTENT_Y; i++)
        ys[i] = shown_offset(in_box, border, 1, first.y - RADIUS_Y + i);
    VP_UNROLL
    for (int i = 0; i < EXTENT_Z; i++)
        zs[i] = shown_offset(in_box, border, 2, first.z - RADIUS_Z + i);
    __global const SAMPLE *corner =
        in + vp_place(in, (long4)(vp_first(in).xyz, first.w)) + component;
    WORD v[EXTENT_X * EXTENT_Y * EXTENT_Z], results[TILE_Y * TILE_Z];
    VP_UNROLL
    for (int row = 0; row < EXTENT_Y * EXTENT_Z; row++) {
        long y = ys[row % EXTENT_Y], z = zs[row / EXTENT_Y];
        VP_UNROLL
        for (int i = 0; i < EXTENT_X; i++)
            v[row * EXTENT_X + i] =
                IS_CONSTANT && (xs[i] | y | z) < 0 ? (WORD)outside : KEY_OF(corner[y + z + xs[i]]);
    }
    select_tile(v, results);
    long4 left = vp_first(out) + vp_extent(out) - first;
    __global SAMPLE *to = out + vp_place(out, first) + component;
    VP_UNROLL
    for (int i = 0; i < TILE_Y * TILE_Z; i++)
        if (i % TILE_Y < left.y && i / TILE_Y < left.z)
            to[i % TILE_Y * out_box.stride[1] + i / TILE_Y * out_box.stride[2]] =
                SAMPLE_OF(results[i]);
}
