/* Allpairs: each row of `vp_a` with each column of `vp_b`. */
#ifndef VP_COMBINE

__kernel void vp_pairs(__global const uchar *restrict vp_a, long4 vp_a_walk,
                       __global const uchar *restrict vp_b, long4 vp_b_walk,
                       __global uchar *restrict vp_out, long4 vp_out_walk, int vp_columns,
                       int vp_rows, int vp_count, VP_EXTRAS)
{
    int vp_own_x = get_global_id(0), vp_y = get_global_id(1);
    if (vp_own_x >= vp_columns || vp_y >= vp_rows) return;
    vp_line vp_own_row = {vp_a + vp_a_walk.x + vp_y * vp_a_walk.y, VP_SAMPLE_BYTES, vp_count};
    vp_line vp_column = {vp_b + vp_b_walk.x + (long)vp_own_x * VP_SAMPLE_BYTES, vp_b_walk.y,
                         vp_count};
    VP_STORE(vp_out + vp_out_walk.x + vp_y * vp_out_walk.y, vp_own_x,
             VP_APPLY(vp_own_row, vp_column));
}

#else

/* A group of 16 by 16 makes a tile, from strips of both matrices that pass through local memory.
 * Each work-item has VP_EACH by VP_EACH results in registers, in blocks of four by four. */
#define VP_TILE (16 * VP_EACH)
#define VP_STRIP (2 * VP_EACH)
#define VP_LOADS (VP_TILE * VP_STRIP / 256)
#define VP_OWN(vp_own_item, vp_own_i) ((vp_own_i) / 4 * 64 + (vp_own_item)*4 + (vp_own_i) % 4)
#define VP_FROM_A(vp_own_row, vp_k)                                                                \
    VP_LOAD_A(vp_a + min(vp_top + (vp_own_row), vp_rows - 1) * vp_a_walk.y, min(vp_k, vp_count - 1))
#define VP_FROM_B(vp_column, vp_k)                                                                 \
    VP_LOAD_B(vp_b + min(vp_k, vp_count - 1) * vp_b_walk.y,                                        \
              min(vp_own_left + (vp_column), vp_columns - 1))
#define VP_FETCH(vp_own_first)                                                                     \
    VP_UNROLL for (int vp_n = 0; vp_n < VP_LOADS; vp_n++)                                          \
    {                                                                                              \
        int vp_own_place = 256 * vp_n + vp_own_item;                                               \
        vp_next_a[vp_n] =                                                                          \
            VP_FROM_A(vp_own_place / VP_STRIP, (vp_own_first) + vp_own_place % VP_STRIP);          \
        vp_next_b[vp_n] =                                                                          \
            VP_FROM_B(vp_own_place % VP_TILE, (vp_own_first) + vp_own_place / VP_TILE);            \
    }
#define VP_ADD_TERMS(vp_k)                                                                         \
    VP_UNROLL for (int vp_own_i = 0; vp_own_i < VP_EACH; vp_own_i++)                               \
        vp_own_a[vp_own_i] = vp_strip_a[vp_k][VP_OWN(vp_y, vp_own_i)],                             \
        vp_own_b[vp_own_i] = vp_strip_b[vp_k][VP_OWN(vp_own_x, vp_own_i)];                         \
    VP_UNROLL for (int vp_own_i = 0; vp_own_i < VP_EACH; vp_own_i++)                               \
        VP_UNROLL for (int vp_j = 0; vp_j < VP_EACH; vp_j++) vp_own_totals[vp_own_i][vp_j] =       \
            VP_COMBINE(vp_own_totals[vp_own_i][vp_j],                                              \
                       VP_TO_T(VP_APPLY(vp_own_a[vp_own_i], vp_own_b[vp_j])));

__kernel void vp_pairs(__global const uchar *restrict vp_a, long4 vp_a_walk,
                       __global const uchar *restrict vp_b, long4 vp_b_walk,
                       __global uchar *restrict vp_out, long4 vp_out_walk, int vp_columns,
                       int vp_rows, int vp_count, VP_EXTRAS)
{
    __local VP_A vp_strip_a[VP_STRIP][VP_TILE + 4] __attribute__((aligned(32)));
    __local VP_B vp_strip_b[VP_STRIP][VP_TILE] __attribute__((aligned(32)));
    const int vp_own_x = get_local_id(0), vp_y = get_local_id(1),
              vp_own_item = 16 * vp_y + vp_own_x;
    const int vp_own_left = get_group_id(0) * VP_TILE, vp_top = get_group_id(1) * VP_TILE;
    vp_a += vp_a_walk.x, vp_b += vp_b_walk.x;
    VP_A vp_own_a[VP_EACH], vp_next_a[VP_LOADS];
    VP_B vp_own_b[VP_EACH], vp_next_b[VP_LOADS];
    VP_T vp_own_totals[VP_EACH][VP_EACH];

    /* The first terms start the totals, so the reduction needs no identity. */
    VP_UNROLL
    for (int vp_own_i = 0; vp_own_i < VP_EACH; vp_own_i++)
        vp_own_a[vp_own_i] = VP_FROM_A(VP_OWN(vp_y, vp_own_i), 0),
        vp_own_b[vp_own_i] = VP_FROM_B(VP_OWN(vp_own_x, vp_own_i), 0);
    VP_UNROLL
    for (int vp_own_i = 0; vp_own_i < VP_EACH; vp_own_i++) {
        VP_UNROLL
        for (int vp_j = 0; vp_j < VP_EACH; vp_j++)
            vp_own_totals[vp_own_i][vp_j] = VP_TO_T(VP_APPLY(vp_own_a[vp_own_i], vp_own_b[vp_j]));
    }

    VP_FETCH(0)
    for (int vp_own_first = 0; vp_own_first < vp_count; vp_own_first += VP_STRIP) {
        VP_UNROLL
        for (int vp_n = 0; vp_n < VP_LOADS; vp_n++) {
            int vp_own_place = 256 * vp_n + vp_own_item;
            vp_strip_a[vp_own_place % VP_STRIP][vp_own_place / VP_STRIP] = vp_next_a[vp_n];
            vp_strip_b[vp_own_place / VP_TILE][vp_own_place % VP_TILE] = vp_next_b[vp_n];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        VP_FETCH(vp_own_first + VP_STRIP)
        if (vp_own_first > 0 && vp_own_first + VP_STRIP <= vp_count) {
            VP_UNROLL
            for (int vp_k = 0; vp_k < VP_STRIP; vp_k++) {
                VP_ADD_TERMS(vp_k)
            }
        } else {
            for (int vp_k = vp_own_first == 0; vp_k < min(VP_STRIP, vp_count - vp_own_first);
                 vp_k++) {
                VP_ADD_TERMS(vp_k)
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    VP_UNROLL
    for (int vp_own_i = 0; vp_own_i < VP_EACH; vp_own_i++) {
        VP_UNROLL
        for (int vp_j = 0; vp_j < VP_EACH; vp_j++) {
            int vp_own_row = vp_top + VP_OWN(vp_y, vp_own_i),
                vp_column = vp_own_left + VP_OWN(vp_own_x, vp_j);
            if (vp_own_row < vp_rows && vp_column < vp_columns)
                VP_STORE(vp_out + vp_out_walk.x + vp_own_row * vp_out_walk.y, vp_column,
                         vp_own_totals[vp_own_i][vp_j]);
        }
    }
}

#endif
