/* Map and Zip. A walk is where a region starts, and the steps along y, z and time. */
#define VP_STEPS 4

__kernel void vp_map(__global const uchar *restrict vp_a, long4 vp_a_walk,
                     __global const uchar *restrict vp_b, long4 vp_b_walk,
                     __global uchar *restrict vp_out, long4 vp_out_walk, long4 vp_index_walk,
                     long4 vp_whole, long vp_width, uint vp_depth, VP_EXTRAS)
{
    uint time = get_global_id(2) / vp_depth;
    long4 row = (long4)(1, get_global_id(1), get_global_id(2) - time * vp_depth, time);
#define VP_WALKED(walk) ((walk).x + row.y * (walk).y + row.z * (walk).z + row.w * (walk).w)
    vp_a += VP_WALKED(vp_a_walk);
    vp_b += VP_WALKED(vp_b_walk);
    vp_out += VP_WALKED(vp_out_walk);
    long vp_start = VP_WALKED(vp_index_walk);
    long first = get_group_id(0) * (256 * VP_STEPS) + get_local_id(0);
#ifdef VP_R
    /* With all loads before the first store, enough of them are on their way at once. */
    if (first + 256 * (VP_STEPS - 1) < vp_width) {
        VP_R results[VP_STEPS];
        VP_UNROLL
        for (int step = 0; step < VP_STEPS; step++) results[step] = VP_MAPPED(first + 256 * step);
        VP_UNROLL
        for (int step = 0; step < VP_STEPS; step++)
            VP_STORE(vp_out, first + 256 * step, results[step]);
        return;
    }
#endif
    for (long i = first; i < min(vp_width, first + 256 * VP_STEPS); i += 256) {
#ifdef VP_R
        VP_STORE(vp_out, i, VP_MAPPED(i));
#else
        VP_MAPPED(i);
#endif
    }
}
