/* Dilation by one small shape, for which planes.c writes the program. As in morphology.cl, 0 is the
 * word that never wins.
 *
 * A work-group takes a tile along z, and holds one plane of it at a time in local memory. A
 * work-item dilates ROWS samples of a column by each layer of the shape, and keeps in registers
 * every result that the plane reaches. */

#define GROUP (GROUP_X * GROUP_Y)
#define PITCH (GROUP_X + 2 * RADIUS_X * COMPONENTS)
#define LOADS ((PITCH * (GROUP_Y * ROWS + 2 * RADIUS_Y) + GROUP - 1) / GROUP)
#define FLIP (erodes ? ~(WORD)0 >> (8 * sizeof(WORD) - KEY_BITS) : 0)
#define EACH(i, count) VP_UNROLL for (int i = 0; i < (count); i++)
#define AT(row, dx) cells[(row)*PITCH + (RADIUS_X + (dx)) * COMPONENTS]

/* Raises layers[dz][row] by those chords of layer dz that are longer than the next layer's. */
VP_INLINE void dilate_plane(__local const WORD *cells, WORD layers[RADIUS_Z + 1][ROWS]);

/* A group makes `run` slices, and `runs` groups make a volume's. */
__kernel void planes(VP_INPUT(in), VP_OUTPUT(out), int4 shift, int run, uint runs, int erodes)
{
    __local WORD cells[LOADS * GROUP];
    const int me = get_local_id(1) * GROUP_X + get_local_id(0);
    const uint t = (uint)get_group_id(2) / runs;
    /* From the region's corner, with x in samples. */
    const long x = get_group_id(0) * GROUP_X, y = get_group_id(1) * GROUP_Y * ROWS,
               z = (long)((uint)get_group_id(2) - t * runs) * run;
    const long4 corner = vp_first(out) + convert_long4(shift) +
                         (long4)(-RADIUS_X, y - RADIUS_Y, z - RADIUS_Z, t),
                within = corner - vp_first(in);

    int places[LOADS];
    EACH(i, LOADS)
    {
        const int row = (me + i * GROUP) / PITCH, column = (me + i * GROUP) % PITCH;
        const bool inside =
            row < GROUP_Y * ROWS + 2 * RADIUS_Y && (ulong)(within.y + row) < vp_extent(in).y &&
            (ulong)(within.x * COMPONENTS + x + column) < vp_extent(in).x * COMPONENTS;
        places[i] = inside ? row * (int)in_box.stride[1] + column : -1;
    }
    const long own_y = y + get_local_id(1) * ROWS, own_x = x + get_local_id(0);
    const int rows =
        own_x < vp_extent(out).x * COMPONENTS ? min((long)ROWS, vp_extent(out).y - own_y) : 0;
    const int count = min((long)run, vp_extent(out).z - z) + 2 * RADIUS_Z;
    const int begin = clamp(-within.z, 0L, (long)count),
              end = clamp(vp_extent(in).z - within.z, 0L, (long)count);
    in += vp_place(in, corner) + x;
    out += vp_place(out, vp_first(out) + (long4)(0, own_y, z - 2 * RADIUS_Z, t)) + own_x;

    /* Each plane is loaded while the one before it is dilated. */
    const SAMPLE neutral = SAMPLE_OF(FLIP);
    SAMPLE loaded[LOADS];
    WORD best[2 * RADIUS_Z + 2][ROWS] = {{0}};
    EACH(i, LOADS) loaded[i] = begin == 0 && end > 0 && places[i] >= 0 ? in[places[i]] : neutral;
#pragma unroll 1
    for (int plane = 0; plane < count; plane++, out += out_box.stride[2]) {
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH(i, LOADS) cells[me + i * GROUP] = KEY_OF(loaded[i]) ^ FLIP;
        barrier(CLK_LOCAL_MEM_FENCE);
        in += in_box.stride[2];
        const bool exists = plane + 1 >= begin && plane + 1 < end;
        EACH(i, LOADS) loaded[i] = exists && places[i] >= 0 ? in[places[i]] : neutral;

        WORD layers[RADIUS_Z + 1][ROWS] = {{0}};
        if (rows > 0 && plane >= begin && plane < end)
            dilate_plane(cells + get_local_id(1) * ROWS * PITCH + get_local_id(0), layers);
        EACH(k, ROWS)
        {
            EACH(i, RADIUS_Z)
            layers[RADIUS_Z - 1 - i][k] = max(layers[RADIUS_Z - 1 - i][k], layers[RADIUS_Z - i][k]);
            EACH(i, 2 * RADIUS_Z + 1)
            best[i][k] = max(best[i + 1][k], layers[abs(i - RADIUS_Z)][k]);
            if (plane >= 2 * RADIUS_Z && k < rows)
                out[k * (int)out_box.stride[1]] = SAMPLE_OF(best[0][k] ^ FLIP);
        }
    }
}
