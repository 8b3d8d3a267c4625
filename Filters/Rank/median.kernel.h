/* Medians of keys. The networks work on whole rows and slices of the window, so that a compiler
 * which sees neighbouring pixels together can share the sorting between them. */

VP_INLINE void median_sort_3(vp_real *a, vp_real *b, vp_real *c)
{
    vp_order(a, b);
    vp_order(b, c);
    vp_order(a, b);
}

/* Loads the 3x3 pixels of one slice, with each row and each column in order. */
VP_INLINE void median_tableau(vp_site at, int dz, vp_real v[9])
{
    VP_UNROLL
    for (int i = 0; i < 9; i++) v[i] = vp_neighbour(at, i % 3 - 1, i / 3 - 1, dz);
    VP_UNROLL
    for (int i = 0; i < 9; i += 3) median_sort_3(&v[i], &v[i + 1], &v[i + 2]);
    VP_UNROLL
    for (int i = 0; i < 3; i++) median_sort_3(&v[i], &v[i + 3], &v[i + 6]);
}

VP_PIXEL_KERNEL(median_9, at)
{
    vp_real v[9];
    median_tableau(at, 0, v);
    median_sort_3(&v[2], &v[4], &v[6]);
    return v[4];
}

VP_INLINE void median_sorted_slice(vp_site at, int dz, vp_real v[9])
{
    median_tableau(at, dz, v);
    vp_order(&v[1], &v[3]);
    vp_order(&v[5], &v[7]);
    vp_order(&v[2], &v[6]);
    vp_order(&v[4], &v[6]);
    vp_order(&v[2], &v[4]);
    vp_order(&v[2], &v[3]);
    vp_order(&v[5], &v[6]);
}

/* Batcher's odd-even merge of two sorted nines. They lie at 7 to 24 of 32 places; the others
 * stand for infinities, which no step would move. */
VP_INLINE void median_merge(vp_real v[18])
{
    VP_UNROLL
    for (int level = 4; level >= 0; level--) {
        int gap = 1 << level;
        VP_UNROLL
        for (int i = 7; i < 25; i++)
            if (i + gap < 25 && (gap == 16 || (i & gap))) vp_order(&v[i - 7], &v[i + gap - 7]);
    }
}

VP_PIXEL_KERNEL(median_27, at)
{
    vp_real two[18], third[9];
    median_sorted_slice(at, -1, two);
    median_sorted_slice(at, 0, two + 9);
    median_sorted_slice(at, 1, third);
    median_merge(two);
    /* The 14th of all is the least top of any 14 taken from the bottoms of the two lists. */
    vp_real median = two[13];
    VP_UNROLL
    for (int i = 0; i < 9; i++) median = vp_min(median, vp_max(third[i], two[12 - i]));
    return median;
}
