/* Allpairs: each row of `vp_a` with each column of `vp_b`. */
#ifndef VP_COMBINE

__kernel void vp_pairs(__global const uchar *restrict vp_a, long4 vp_a_walk,
                       __global const uchar *restrict vp_b, long4 vp_b_walk,
                       __global uchar *restrict vp_out, long4 vp_out_walk, int vp_columns,
                       int vp_rows, int vp_count, VP_EXTRAS)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= vp_columns || y >= vp_rows) return;
    vp_line row = {vp_a + vp_a_walk.x + y * vp_a_walk.y, VP_SAMPLE_BYTES, vp_count};
    vp_line column = {vp_b + vp_b_walk.x + (long)x * VP_SAMPLE_BYTES, vp_b_walk.y, vp_count};
    VP_STORE(vp_out + vp_out_walk.x + y * vp_out_walk.y, x, VP_APPLY(row, column));
}

#else

/* A group of 16 by 16 makes a tile, from strips of both matrices that pass through local memory.
 * Each work-item has VP_EACH by VP_EACH results in registers, in blocks of four by four. */
#define VP_TILE (16 * VP_EACH)
#define VP_STRIP (2 * VP_EACH)
#define VP_LOADS (VP_TILE * VP_STRIP / 256)
#define VP_OWN(item, i) ((i) / 4 * 64 + (item)*4 + (i) % 4)
#define VP_FROM_A(row, k)                                                                          \
    VP_LOAD_A(vp_a + min(top + (row), vp_rows - 1) * vp_a_walk.y, min(k, vp_count - 1))
#define VP_FROM_B(column, k)                                                                       \
    VP_LOAD_B(vp_b + min(k, vp_count - 1) * vp_b_walk.y, min(left + (column), vp_columns - 1))
#define VP_FETCH(first)                                                                            \
    VP_UNROLL for (int n = 0; n < VP_LOADS; n++)                                                   \
    {                                                                                              \
        int place = 256 * n + item;                                                                \
        next_a[n] = VP_FROM_A(place / VP_STRIP, (first) + place % VP_STRIP);                       \
        next_b[n] = VP_FROM_B(place % VP_TILE, (first) + place / VP_TILE);                         \
    }
#define VP_ADD_TERMS(k)                                                                            \
    VP_UNROLL for (int i = 0; i < VP_EACH; i++) own_a[i] = strip_a[k][VP_OWN(y, i)],               \
                                                own_b[i] = strip_b[k][VP_OWN(x, i)];               \
    VP_UNROLL for (int i = 0; i < VP_EACH; i++) VP_UNROLL for (int j = 0; j < VP_EACH; j++)        \
        totals[i][j] = VP_COMBINE(totals[i][j], VP_TO_T(VP_APPLY(own_a[i], own_b[j])));

__kernel void vp_pairs(__global const uchar *restrict vp_a, long4 vp_a_walk,
                       __global const uchar *restrict vp_b, long4 vp_b_walk,
                       __global uchar *restrict vp_out, long4 vp_out_walk, int vp_columns,
                       int vp_rows, int vp_count, VP_EXTRAS)
{
    __local VP_A strip_a[VP_STRIP][VP_TILE + 4] __attribute__((aligned(32)));
    __local VP_B strip_b[VP_STRIP][VP_TILE] __attribute__((aligned(32)));
    const int x = get_local_id(0), y = get_local_id(1), item = 16 * y + x;
    const int left = get_group_id(0) * VP_TILE, top = get_group_id(1) * VP_TILE;
    vp_a += vp_a_walk.x, vp_b += vp_b_walk.x;
    VP_A own_a[VP_EACH], next_a[VP_LOADS];
    VP_B own_b[VP_EACH], next_b[VP_LOADS];
    VP_T totals[VP_EACH][VP_EACH];

    /* The first terms start the totals, so the reduction needs no identity. */
    VP_UNROLL
    for (int i = 0; i < VP_EACH; i++)
        own_a[i] = VP_FROM_A(VP_OWN(y, i), 0), own_b[i] = VP_FROM_B(VP_OWN(x, i), 0);
    VP_UNROLL
    for (int i = 0; i < VP_EACH; i++) {
        VP_UNROLL
        for (int j = 0; j < VP_EACH; j++) totals[i][j] = VP_TO_T(VP_APPLY(own_a[i], own_b[j]));
    }

    VP_FETCH(0)
    for (int first = 0; first < vp_count; first += VP_STRIP) {
        VP_UNROLL
        for (int n = 0; n < VP_LOADS; n++) {
            int place = 256 * n + item;
            strip_a[place % VP_STRIP][place / VP_STRIP] = next_a[n];
            strip_b[place / VP_TILE][place % VP_TILE] = next_b[n];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        VP_FETCH(first + VP_STRIP)
        if (first > 0 && first + VP_STRIP <= vp_count) {
            VP_UNROLL
            for (int k = 0; k < VP_STRIP; k++) {
                VP_ADD_TERMS(k)
            }
        } else {
            for (int k = first == 0; k < min(VP_STRIP, vp_count - first); k++) {
                VP_ADD_TERMS(k)
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    VP_UNROLL
    for (int i = 0; i < VP_EACH; i++) {
        VP_UNROLL
        for (int j = 0; j < VP_EACH; j++) {
            int row = top + VP_OWN(y, i), column = left + VP_OWN(x, j);
            if (row < vp_rows && column < vp_columns)
                VP_STORE(vp_out + vp_out_walk.x + row * vp_out_walk.y, column, totals[i][j]);
        }
    }
}

#endif
