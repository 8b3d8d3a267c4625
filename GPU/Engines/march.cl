/* The passes of a short separable filter together, for radii that the program is made for. A
 * work-item has VP_STEPS rows of one column, and a group marches along VP_AXIS. The y pass reads
 * global memory, the x pass what the group has left in local memory, and the z pass, if the march
 * is along z, a queue of registers.
 *
 * A group has strands, one below the other, of `tile_samples` columns each. Its last work-items
 * take the columns to either side of those, and make only the y pass. */
#if VP_ENGINE == VP_MARCH

#define VP_SPAN (VP_STEPS + 2 * VP_RADIUS_Y)
#define VP_FRESH (VP_AXIS == 1 ? VP_STEPS : VP_SPAN) /* how many of those each step fetches */
#define VP_REACH (VP_RADIUS_X * VP_COMPONENTS)
#define VP_PACK (VP_STEPS < 4 ? VP_STEPS : 4)
#define VP_EACH_ROW(i) VP_UNROLL for (int i = 0; i < VP_STEPS; i++)

/* One access to local memory moves all of this. */
typedef struct vp_pack {
    float row[VP_PACK];
} __attribute__((aligned(VP_PACK * sizeof(float)))) vp_pack;

/* PIXEL(i, k) is the pixel `k` along the axis from that of row i. */
#define VP_WEIGH_ROWS(axis, PIXEL)                                                                 \
    VP_EACH_ROW(i) sum[i] = weights.of[axis][0] * PIXEL(i, 0);                                     \
    VP_UNROLL for (int k = 1; k <= vp_radius(at, axis); k++)                                       \
    {                                                                                              \
        VP_EACH_ROW(i)                                                                             \
        sum[i] += weights.of[axis][k] * fma(weights.sign[axis], PIXEL(i, -k), PIXEL(i, k));        \
    }
#define VP_IN_COLUMN(i, k) pixels[VP_RADIUS_Y + (i) + (k)]
#define VP_IN_TILE(i, k) own[(i) / VP_PACK * VP_MARCH_ITEMS + (k)*VP_COMPONENTS].row[(i) % VP_PACK]
#define VP_IN_QUEUE(i, k) queue[VP_RADIUS_Z + (k)][i]

/* Starts fetching for the step that is `dy` rows or `dz` slices on. */
#define VP_FETCH_AHEAD(dy, dz)                                                                     \
    {                                                                                              \
        int slice = vp_shown(&frame, 2, at.z + (dz));                                              \
        VP_UNROLL for (int i = 0; i < VP_FRESH; i++) ahead[i] = vp_source_sample_at(               \
            at, shown_x,                                                                           \
            VP_AXIS == 1 ? vp_shown(&frame, 1, at.y + (dy) + VP_RADIUS_Y + i) : rows[i], slice);   \
    }

__kernel void vp_engine(VP_PARAMETERS, const vp_march_weights weights)
{
    __local vp_pack tiles[2][VP_STEPS / VP_PACK * VP_MARCH_ITEMS];
    vp_site at = VP_SITE;
    const uint width = frame.tile_samples, pitch = width + 2 * VP_REACH, item = get_local_id(0);
    const uint strands = (uint)get_local_size(0) / pitch, spare = item - strands * width;
    const bool is_beside = item >= strands * width;
    const uint strand = is_beside ? spare / max(1, 2 * VP_REACH) : item / width;
    uint column = is_beside ? spare - strand * 2 * VP_REACH : item - strand * width + VP_REACH;
    if (is_beside && column >= VP_REACH) column += width;
    const int sample = get_group_id(0) * width + column;
    const bool makes = !is_beside && sample - VP_REACH < frame.extent[0] * VP_COMPONENTS;
    at.x = (int)frame.first[0] - VP_RADIUS_X + sample / VP_COMPONENTS;
    at.component = sample % VP_COMPONENTS;

    const int tall = VP_AXIS == 1 ? frame.march : VP_STEPS, top = get_group_id(1) * strands * tall;
    const int bottom = (int)(frame.first[1] + frame.extent[1]);
    int steps;
    if (VP_AXIS == 1) {
        at.z = (int)frame.first[2] + vp_place_time(&at, (uint)frame.extent[2]);
        steps = (min(tall, (int)frame.extent[1] - top) + VP_STEPS - 1) / VP_STEPS;
    } else {
        steps = vp_place_march(&at) + 2 * VP_RADIUS_Z;
        at.z -= VP_RADIUS_Z;
    }
    at.y = (int)frame.first[1] + top + strand * tall;

    const int shown_x = vp_shown(&frame, 0, at.x);
    int rows[VP_SPAN];
    VP_UNROLL
    for (int i = 0; i < VP_SPAN; i++) rows[i] = vp_shown(&frame, 1, at.y + i - VP_RADIUS_Y);
    float pixels[VP_SPAN], sum[VP_STEPS], queue[2 * VP_RADIUS_Z + 1][VP_STEPS] = {{0}};
    VP_UNROLL
    for (int i = 0; i < VP_SPAN - VP_FRESH; i++)
        pixels[VP_STEPS + i] =
            vp_or_constant(at, 0, i - VP_RADIUS_Y, 0,
                           vp_source_at(at, shown_x, rows[i], vp_shown(&frame, 2, at.z)));
    VP_SAMPLE(SOURCE) ahead[VP_FRESH];
    VP_FETCH_AHEAD(0, 0)
    VP_KEEP_ROLLED
    for (int step = 0; step < steps; step++) {
        VP_UNROLL
        for (int i = 0; i < VP_SPAN - VP_FRESH; i++) pixels[i] = pixels[VP_STEPS + i];
        VP_UNROLL
        for (int i = VP_SPAN - VP_FRESH; i < VP_SPAN; i++)
            pixels[i] = vp_or_constant(at, 0, i - VP_RADIUS_Y, 0,
                                       VP_LOAD(SOURCE)(ahead[i - (VP_SPAN - VP_FRESH)]));
        if (step + 1 < steps) VP_FETCH_AHEAD(VP_STEPS, VP_AXIS == 2)
        VP_WEIGH_ROWS(1, VP_IN_COLUMN)
        /* With two tiles in turn, one barrier is enough. */
        __local vp_pack *own = tiles[step & 1] + strand * pitch + column;
        VP_EACH_ROW(i) VP_IN_TILE(i, 0) = sum[i];
        barrier(CLK_LOCAL_MEM_FENCE);

        if (makes) {
            VP_WEIGH_ROWS(0, VP_IN_TILE)
            VP_UNROLL
            for (int k = -VP_RADIUS_Z; k < VP_RADIUS_Z; k++)
                VP_EACH_ROW(i) VP_IN_QUEUE(i, k) = VP_IN_QUEUE(i, k + 1);
            VP_EACH_ROW(i) VP_IN_QUEUE(i, VP_RADIUS_Z) = sum[i];
        }
        if (makes && step >= 2 * VP_RADIUS_Z) {
            VP_WEIGH_ROWS(2, VP_IN_QUEUE)
            const int y = at.y;
            at.z -= VP_RADIUS_Z;
            VP_EACH_ROW(i)
            {
                at.y = y + i;
                if (at.y >= bottom) continue;
                VP_EACH_INPUT(VP_FETCH_INPUT)
                at.filtered = sum[i];
                VP_OUTPUT = VP_STORE(VP_KERNEL(at));
            }
            at.y = y, at.z += VP_RADIUS_Z;
        }
        at.y += VP_AXIS == 1 ? VP_STEPS : 0, at.z += VP_AXIS == 2;
    }
}

#endif
