/* Reduce and Scan, which keep the elements' order. A group takes a chunk into local memory, and
 * each work-item has VP_EACH consecutive elements of it. The first level's elements are VP_MAPPED;
 * those of the levels above are the totals of chunks. */
#ifdef POCL_DEVICE_ADDRESS_BITS
/* PoCL 5 crashes on vp_fold if its loops are unrolled. */
#undef VP_UNROLL
#define VP_UNROLL
#endif

#define VP_CHUNK (256 * VP_EACH)
/* The gaps keep work-items off each other's banks. */
#define VP_SLOT(vp_own_i) ((vp_own_i) + (VP_EACH > 4 ? (vp_own_i) / VP_EACH : 0))
#define VP_SUM(vp_own_item) vp_sums[(vp_own_item) + (vp_own_item) / 16]

/* A chunk is the `vp_held` elements from `vp_chunk` on. It reaches `vp_tile` in two steps, between
 * which a group can do other work. Constant offsets keep the addresses out of registers. */
#define VP_FETCH_CHUNK                                                                             \
    VP_T vp_fetched[VP_EACH];                                                                      \
    if (vp_is_first && vp_held == VP_CHUNK) {                                                      \
        VP_UNROLL for (int vp_k = 0; vp_k < VP_EACH; vp_k++) vp_fetched[vp_k] =                    \
            VP_TO_T(VP_MAPPED(vp_chunk + vp_item + 256 * vp_k));                                   \
    } else if (!vp_is_first) {                                                                     \
        VP_UNROLL for (int vp_k = 0; vp_k < VP_EACH; vp_k++) if (vp_item + 256 * vp_k < vp_held)   \
            vp_fetched[vp_k] = ((__global const VP_T *)vp_a + vp_chunk + vp_item)[256 * vp_k];     \
    }

#define VP_PLACE_CHUNK                                                                             \
    if (vp_is_first && vp_held < VP_CHUNK) {                                                       \
        for (int vp_k = vp_item; vp_k < vp_held; vp_k += 256)                                      \
            vp_tile[VP_SLOT(vp_k)] = VP_TO_T(VP_MAPPED(vp_chunk + vp_k));                          \
    } else {                                                                                       \
        VP_UNROLL for (int vp_k = 0; vp_k < VP_EACH; vp_k++) if (vp_item + 256 * vp_k < vp_held)(  \
            vp_tile + VP_SLOT(vp_item))[VP_SLOT(256 * vp_k)] = vp_fetched[vp_k];                   \
    }

/* Stores the total of the first `vp_there`, and at most `vp_most`, unless there are none. */
#define VP_ADD_UP(vp_to, vp_terms, vp_there, vp_most)                                              \
    if ((vp_there) > 0) {                                                                          \
        VP_T vp_total = (vp_terms)[0];                                                             \
        VP_UNROLL for (int vp_k = 1; vp_k < (vp_most); vp_k++) if (vp_k < (vp_there)) vp_total =   \
            VP_COMBINE(vp_total, (vp_terms)[vp_k]);                                                \
        vp_to = vp_total;                                                                          \
    }
#define VP_PARTS(vp_things, vp_each) (((vp_things) + (vp_each)-1) / (vp_each))

/* Each group leaves the total of `vp_rounds` chunks, of which there are at most VP_ROUNDS. It adds
 * one up while the next is on its way. */
__kernel void vp_fold(__global const uchar *vp_a, long vp_a_at, __global const uchar *vp_b,
                      long vp_b_at, long vp_start, long4 vp_whole, long vp_count, int vp_is_first,
                      __global uchar *vp_totals, int vp_rounds, VP_EXTRAS)
{
    __local VP_T vp_tile[VP_SLOT(VP_CHUNK)], vp_sums[272], vp_tops[16 * VP_ROUNDS];
    const int vp_item = get_local_id(0);
    const long vp_from = get_group_id(0) * vp_rounds * VP_CHUNK;
    const int vp_all = (int)min((long)vp_rounds * VP_CHUNK, vp_count - vp_from);
    vp_a += vp_a_at, vp_b += vp_b_at;
    int vp_lap = 0;
    do {
        const long vp_chunk = vp_from + vp_lap * VP_CHUNK;
        const int vp_held = min(VP_CHUNK, vp_all - vp_lap * VP_CHUNK);
        const int vp_placed = vp_lap > 0 ? min(VP_CHUNK, vp_all - (vp_lap - 1) * VP_CHUNK) : 0;
        VP_FETCH_CHUNK
        VP_ADD_UP(VP_SUM(vp_item), vp_tile + VP_SLOT(vp_item * VP_EACH),
                  vp_placed - vp_item * VP_EACH, VP_EACH)
        barrier(CLK_LOCAL_MEM_FENCE);
        VP_ADD_UP(vp_tops[(vp_lap - 1) * 16 + vp_item], vp_sums + vp_item * 17,
                  VP_PARTS(vp_placed, VP_EACH) - vp_item * 16, 16)
        VP_PLACE_CHUNK
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (vp_lap++ * VP_CHUNK < vp_all);
    VP_ADD_UP(vp_sums[vp_item], vp_tops + vp_item * 16,
              VP_PARTS(vp_all, 16 * VP_EACH) - vp_item * 16, 16)
    barrier(CLK_LOCAL_MEM_FENCE);
    VP_ADD_UP(((__global VP_T *)vp_totals)[get_group_id(0)], vp_sums,
              vp_item == 0 ? VP_PARTS(vp_all, VP_CHUNK) : 0, VP_ROUNDS)
}

#ifdef VP_STORE
/* With several chunks, `vp_totals` has their running totals. With one, it gets that chunk's. */
__kernel void vp_spread(__global const uchar *vp_a, long vp_a_at, __global const uchar *vp_b,
                        long vp_b_at, long vp_start, long4 vp_whole, long vp_count, int vp_is_first,
                        __global uchar *vp_totals, __global uchar *vp_out, long vp_out_at,
                        VP_EXTRAS)
{
    __local VP_T vp_tile[VP_SLOT(VP_CHUNK)], vp_sums[272], vp_tops[16];
    const int vp_item = get_local_id(0);
    const long vp_chunk = get_group_id(0) * VP_CHUNK;
    const int vp_held = (int)min((long)VP_CHUNK, vp_count - vp_chunk);
    const int vp_own = min(VP_EACH, vp_held - vp_item * VP_EACH);
    const int vp_busy = VP_PARTS(vp_held, VP_EACH);
    vp_a += vp_a_at, vp_b += vp_b_at;
    VP_FETCH_CHUNK
    VP_PLACE_CHUNK
    barrier(CLK_LOCAL_MEM_FENCE);
    /* Each level is left holding its running totals. */
    VP_T vp_values[VP_EACH];
    vp_values[0] = vp_tile[VP_SLOT(vp_item * VP_EACH)];
    VP_UNROLL
    for (int vp_k = 1; vp_k < VP_EACH; vp_k++) {
        VP_T vp_next = vp_tile[VP_SLOT(vp_item * VP_EACH) + vp_k];
        vp_values[vp_k] =
            vp_k < vp_own ? VP_COMBINE(vp_values[vp_k - 1], vp_next) : vp_values[vp_k - 1];
    }
    if (vp_own > 0) VP_SUM(vp_item) = vp_values[VP_EACH - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (vp_item * 16 < vp_busy) {
        VP_T vp_total = vp_sums[vp_item * 17];
        VP_UNROLL
        for (int vp_k = 1; vp_k < 16; vp_k++)
            if (vp_item * 16 + vp_k < vp_busy)
                vp_sums[vp_item * 17 + vp_k] = vp_total =
                    VP_COMBINE(vp_total, vp_sums[vp_item * 17 + vp_k]);
        vp_tops[vp_item] = vp_total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (vp_item == 0) {
        VP_T vp_total = vp_tops[0];
        VP_UNROLL
        for (int vp_k = 1; vp_k < 16; vp_k++)
            if (vp_k * 16 < vp_busy) vp_tops[vp_k] = vp_total = VP_COMBINE(vp_total, vp_tops[vp_k]);
        if (get_num_groups(0) == 1) *(__global VP_T *)vp_totals = vp_total;
    }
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
        if (vp_k < vp_own)
            vp_tile[VP_SLOT(vp_item * VP_EACH) + vp_k] =
                vp_any ? VP_COMBINE(vp_before, vp_values[vp_k]) : vp_values[vp_k];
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
