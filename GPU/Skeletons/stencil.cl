/* MapOverlap and Stencil. Each work-item makes four elements along y before it stores any, so the
 * compiler shares the loads that they have in common. */
__kernel void vp_stencil(__global const uchar *restrict vp_a, long4 vp_a_walk,
                         __global uchar *restrict vp_out, long4 vp_out_walk, int4 vp_corner,
                         int4 vp_extent, int4 vp_low, int4 vp_high, int4 vp_whole, ulong vp_neutral,
                         __global int *vp_flags, VP_EXTRAS)
{
    int sample = get_global_id(0), row = get_global_id(1) * 4;
    if (sample >= vp_extent.x * VP_LANES || row >= vp_extent.y) return;
    int time = vp_extent.w == 1 ? 0 : (uint)get_global_id(2) / vp_extent.z,
        slice = get_global_id(2) - time * vp_extent.z;
    union {
        ulong bits;
        VP_NEUTRAL_SAMPLE value;
    } neutral = {vp_neutral};
    vp_site site = {vp_a + vp_a_walk.x + (vp_corner.w + time) * vp_a_walk.w,
                    vp_flags,
                    vp_a_walk,
                    vp_corner + (int4)(sample / VP_LANES, row, slice, time),
                    vp_low,
                    vp_high,
                    vp_whole,
                    sample % VP_LANES,
                    neutral.value};
    vp_out += vp_out_walk.x + row * vp_out_walk.y + slice * vp_out_walk.z + time * vp_out_walk.w;
    bool moved = false;
    VP_R results[4];
#ifdef VP_SETTLED
#define VP_MAKE(step)                                                                              \
    results[step] = VP_APPLY(site);                                                                \
    moved |= !VP_SETTLED(VP_TO_BEFORE(vp_in(site, 0)), VP_TO_AFTER(results[step]));                \
    site.vp_at.y++
#else
#define VP_MAKE(step) results[step] = VP_APPLY(site), site.vp_at.y++
#endif
    if (row + 4 <= vp_extent.y) {
        VP_UNROLL
        for (int step = 0; step < 4; step++) {
            VP_MAKE(step);
        }
        VP_UNROLL
        for (int step = 0; step < 4; step++)
            VP_STORE(vp_out + step * vp_out_walk.y, sample, results[step]);
    } else {
        for (int step = 0; row + step < vp_extent.y; step++) {
            VP_MAKE(0);
            VP_STORE(vp_out + step * vp_out_walk.y, sample, results[0]);
        }
    }
    if (moved && !vp_flags[1]) atomic_or(vp_flags + 1, 1);
}
