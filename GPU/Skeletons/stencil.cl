/* MapOverlap and Stencil. Each work-item makes four elements along y before it stores any, so the
 * compiler shares the loads that they have in common. */
__kernel void vp_stencil(__global const uchar *restrict vp_a, long4 vp_a_walk,
                         __global uchar *restrict vp_out, long4 vp_out_walk, int4 vp_corner,
                         int4 vp_extent, int4 vp_low, int4 vp_high, int4 vp_whole, ulong vp_neutral,
                         __global int *vp_flags, VP_EXTRAS)
{
    int vp_own_sample = get_global_id(0), vp_own_row = get_global_id(1) * 4;
    if (vp_own_sample >= vp_extent.x * VP_LANES || vp_own_row >= vp_extent.y) return;
    int vp_time = vp_extent.w == 1 ? 0 : (uint)get_global_id(2) / vp_extent.z,
        vp_slice = get_global_id(2) - vp_time * vp_extent.z;
    union {
        ulong vp_bits;
        VP_NEUTRAL_SAMPLE vp_own_value;
    } vp_own_neutral = {vp_neutral};
    vp_site vp_own_site = {vp_a + vp_a_walk.x + (vp_corner.w + vp_time) * vp_a_walk.w,
                           vp_flags,
                           vp_a_walk,
                           vp_corner +
                               (int4)(vp_own_sample / VP_LANES, vp_own_row, vp_slice, vp_time),
                           vp_low,
                           vp_high,
                           vp_whole,
                           vp_own_sample % VP_LANES,
                           vp_own_neutral.vp_own_value};
    vp_out += vp_out_walk.x + vp_own_row * vp_out_walk.y + vp_slice * vp_out_walk.z +
              vp_time * vp_out_walk.w;
    bool vp_moved = false;
    VP_R vp_results[4];
#ifdef VP_SETTLED
#define VP_MAKE(vp_step)                                                                           \
    vp_results[vp_step] = VP_APPLY(vp_own_site);                                                   \
    vp_moved |=                                                                                    \
        !VP_SETTLED(VP_TO_BEFORE(vp_in(vp_own_site, 0)), VP_TO_AFTER(vp_results[vp_step]));        \
    vp_own_site.vp_at.y++
#else
#define VP_MAKE(vp_step) vp_results[vp_step] = VP_APPLY(vp_own_site), vp_own_site.vp_at.y++
#endif
    if (vp_own_row + 4 <= vp_extent.y) {
        VP_UNROLL
        for (int vp_step = 0; vp_step < 4; vp_step++) {
            VP_MAKE(vp_step);
        }
        VP_UNROLL
        for (int vp_step = 0; vp_step < 4; vp_step++)
            VP_STORE(vp_out + vp_step * vp_out_walk.y, vp_own_sample, vp_results[vp_step]);
    } else {
        for (int vp_step = 0; vp_own_row + vp_step < vp_extent.y; vp_step++) {
            VP_MAKE(0);
            VP_STORE(vp_out + vp_step * vp_out_walk.y, vp_own_sample, vp_results[0]);
        }
    }
    if (vp_moved && !vp_flags[1]) atomic_or(vp_flags + 1, 1);
}
