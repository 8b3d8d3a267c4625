/* Map and Zip. A walk is where a region starts, and the steps along y, z and time. */
#ifdef VP_R
#define VP_STEPS 4
#else
/* A function that changes a copy may take long, and small groups then share a GPU out evenly. */
#define VP_STEPS 1
#endif

__kernel void vp_map(__global const uchar *restrict vp_a, long4 vp_a_walk,
                     __global const uchar *restrict vp_b, long4 vp_b_walk,
                     __global uchar *restrict vp_out, long4 vp_out_walk, long4 vp_index_walk,
                     long4 vp_whole, long vp_width, uint vp_depth, VP_EXTRAS)
{
    uint vp_time = get_global_id(2) / vp_depth;
    long4 vp_own_row = (long4)(1, get_global_id(1), get_global_id(2) - vp_time * vp_depth, vp_time);
#define VP_WALKED(vp_own_walk)                                                                     \
    ((vp_own_walk).x + vp_own_row.y * (vp_own_walk).y + vp_own_row.z * (vp_own_walk).z +           \
     vp_own_row.w * (vp_own_walk).w)
    vp_a += VP_WALKED(vp_a_walk);
    vp_b += VP_WALKED(vp_b_walk);
    vp_out += VP_WALKED(vp_out_walk);
    long vp_start = VP_WALKED(vp_index_walk);
    long vp_own_first = get_group_id(0) * (256 * VP_STEPS) + get_local_id(0);
#ifdef VP_R
    /* With all loads before the first store, enough of them are on their way at once. */
    if (vp_own_first + 256 * (VP_STEPS - 1) < vp_width) {
        VP_R vp_results[VP_STEPS];
        VP_UNROLL
        for (int vp_step = 0; vp_step < VP_STEPS; vp_step++)
            vp_results[vp_step] = VP_MAPPED(vp_own_first + 256 * vp_step);
        VP_UNROLL
        for (int vp_step = 0; vp_step < VP_STEPS; vp_step++)
            VP_STORE(vp_out, vp_own_first + 256 * vp_step, vp_results[vp_step]);
        return;
    }
#endif
    for (long vp_own_i = vp_own_first; vp_own_i < min(vp_width, vp_own_first + 256 * VP_STEPS);
         vp_own_i += 256) {
#ifdef VP_R
        VP_STORE(vp_out, vp_own_i, VP_MAPPED(vp_own_i));
#else
        VP_MAPPED(vp_own_i);
#endif
    }
}
