/* Reduce and Scan, which keep the elements' order. A group takes a chunk into local memory, and
 * each work-item has VP_EACH consecutive elements of it. The first level's elements are VP_MAPPED;
 * those of the levels above are the totals of chunks. */
#define VP_CHUNK (256 * VP_EACH)
/* The gaps keep work-items off each other's banks. */
#define VP_SLOT(vp_own_i) ((vp_own_i) + (VP_EACH > 4 ? (vp_own_i) / VP_EACH : 0))
#define VP_SUM(vp_own_item) vp_sums[(vp_own_item) + (vp_own_item) / 16]

#define VP_TAKE_CHUNK                                                                              \
    __local VP_T vp_tile[VP_SLOT(VP_CHUNK)], vp_sums[272], vp_tops[16];                            \
    const int vp_item = get_local_id(0);                                                           \
    const long vp_chunk = get_group_id(0) * VP_CHUNK;                                              \
    const int vp_held = (int)min((long)VP_CHUNK, vp_count - vp_chunk);                             \
    const int vp_own = min(VP_EACH, vp_held - vp_item * VP_EACH);                                  \
    const int vp_busy = (vp_held + VP_EACH - 1) / VP_EACH;                                         \
    VP_T vp_values[VP_EACH];                                                                       \
    vp_a += vp_a_at, vp_b += vp_b_at;                                                              \
    if (vp_is_first) {                                                                             \
        VP_UNROLL for (int vp_k = 0; vp_k < VP_EACH; vp_k++) vp_values[vp_k] =                     \
            VP_TO_T(VP_MAPPED(vp_chunk + min(256 * vp_k + vp_item, vp_held - 1)));                 \
    } else {                                                                                       \
        VP_UNROLL for (int vp_k = 0; vp_k < VP_EACH; vp_k++) vp_values[vp_k] =                     \
            ((__global const VP_T *)vp_a)[vp_chunk + min(256 * vp_k + vp_item, vp_held - 1)];      \
    }                                                                                              \
    VP_UNROLL for (int vp_k = 0; vp_k < VP_EACH; vp_k++) vp_tile[VP_SLOT(256 * vp_k + vp_item)] =  \
        vp_values[vp_k];                                                                           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    /* Each level is left holding its running totals. */                                           \
    VP_UNROLL for (int vp_k = 0; vp_k < VP_EACH; vp_k++)                                           \
    {                                                                                              \
        VP_T vp_next = vp_tile[VP_SLOT(vp_item * VP_EACH) + vp_k];                                 \
        if (vp_k == 0)                                                                             \
            vp_values[vp_k] = vp_next;                                                             \
        else if (vp_k < vp_own)                                                                    \
            vp_values[vp_k] = VP_COMBINE(vp_values[vp_k > 0 ? vp_k - 1 : 0], vp_next);             \
        else                                                                                       \
            vp_values[vp_k] = vp_values[vp_k > 0 ? vp_k - 1 : 0];                                  \
    }                                                                                              \
    VP_SUM(vp_item) = vp_values[VP_EACH - 1];                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (vp_item * 16 < vp_busy) {                                                                  \
        VP_T vp_total = VP_SUM(vp_item * 16);                                                      \
        VP_UNROLL for (int vp_k = 1; vp_k < 16; vp_k++) if (vp_item * 16 + vp_k < vp_busy)         \
            VP_SUM(vp_item * 16 + vp_k) = vp_total =                                               \
                VP_COMBINE(vp_total, VP_SUM(vp_item * 16 + vp_k));                                 \
        vp_tops[vp_item] = vp_total;                                                               \
    }                                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (vp_item == 0) {                                                                            \
        VP_T vp_total = vp_tops[0];                                                                \
        VP_UNROLL for (int vp_k = 1; vp_k < 16; vp_k++) if (vp_k * 16 < vp_busy) vp_tops[vp_k] =   \
            vp_total = VP_COMBINE(vp_total, vp_tops[vp_k]);                                        \
        if (vp_keeps_totals) ((__global VP_T *)vp_totals)[get_group_id(0)] = vp_total;             \
    }

__kernel void vp_fold(__global const uchar *vp_a, long vp_a_at, __global const uchar *vp_b,
                      long vp_b_at, long vp_start, long4 vp_whole, long vp_count, int vp_is_first,
                      __global uchar *vp_totals, VP_EXTRAS)
{
    const bool vp_keeps_totals = true;
    VP_TAKE_CHUNK
}

#ifdef VP_STORE
/* With several chunks, `vp_totals` has their running totals. With one, it gets that chunk's. */
__kernel void vp_spread(__global const uchar *vp_a, long vp_a_at, __global const uchar *vp_b,
                        long vp_b_at, long vp_start, long4 vp_whole, long vp_count, int vp_is_first,
                        __global uchar *vp_totals, __global uchar *vp_out, long vp_out_at,
                        VP_EXTRAS)
{
    const bool vp_keeps_totals = get_num_groups(0) == 1;
    VP_TAKE_CHUNK
    barrier(CLK_LOCAL_MEM_FENCE);
    bool vp_any = vp_chunk > 0;
    VP_T vp_before = vp_values[0];
    if (vp_any) vp_before = ((__global const VP_T *)vp_totals)[get_group_id(0) - 1];
    if (vp_own > 0 && vp_item >= 16) {
        vp_before =
            vp_any ? VP_COMBINE(vp_before, vp_tops[vp_item / 16 - 1]) : vp_tops[vp_item / 16 - 1];
        vp_any = true;
    }
    if (vp_own > 0 && vp_item % 16 > 0) {
        vp_before = vp_any ? VP_COMBINE(vp_before, VP_SUM(vp_item - 1)) : VP_SUM(vp_item - 1);
        vp_any = true;
    }
    VP_UNROLL
    for (int vp_k = 0; vp_k < VP_EACH; vp_k++)
        vp_tile[VP_SLOT(vp_item * VP_EACH) + vp_k] =
            vp_any && vp_k < vp_own ? VP_COMBINE(vp_before, vp_values[vp_k]) : vp_values[vp_k];
    /* The levels above the first work in place. */
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    VP_UNROLL
    for (int vp_k = 0; vp_k < VP_EACH; vp_k++) {
        int vp_own_i = 256 * vp_k + vp_item;
        if (vp_own_i >= vp_held) continue;
        if (vp_is_first)
            VP_STORE(vp_out + vp_out_at, vp_chunk + vp_own_i, vp_tile[VP_SLOT(vp_own_i)]);
        else
            ((__global VP_T *)vp_out)[vp_chunk + vp_own_i] = vp_tile[VP_SLOT(vp_own_i)];
    }
}

/* Puts the total of the pieces before it, if there are any, in front of each element. */
__kernel void vp_carry(__global const uchar *vp_a, long vp_a_at, long vp_count,
                       __global uchar *vp_totals, long vp_piece, __global uchar *vp_out,
                       long vp_out_at, VP_EXTRAS)
{
    long vp_own_i = get_global_id(0);
    if (vp_own_i >= vp_count) return;
    VP_T vp_value = VP_TO_T(VP_LOAD_A(vp_a + vp_a_at, vp_own_i));
    if (vp_piece > 0)
        vp_value = VP_COMBINE(((__global const VP_T *)vp_totals)[vp_piece - 1], vp_value);
    VP_STORE(vp_out + vp_out_at, vp_own_i, vp_value);
}
#endif
