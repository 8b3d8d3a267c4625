/* The medians of 3x3 and 5x5 pixels on vectors. They are common enough to be worth keeping in
 * registers. Each row is sorted once, and two results at a time share the rows between them. */
#ifndef VP_FILTERS_RANK_SQUARES_H
#define VP_FILTERS_RANK_SQUARES_H

#include "lanes.h"
#include "ranking.h"

VP_INLINE void order(vp_lanes *v, int low, int high, int bytes)
{
    vp_lanes a = v[low], b = v[high];
    v[low] = vp_lanes_pick(a, b, bytes, false);
    v[high] = vp_lanes_pick(a, b, bytes, true);
}

VP_INLINE void sort_row(vp_lanes *v, const char *row, ptrdiff_t step, int side, int bytes)
{
    static const int three[][2] = {{0, 1}, {1, 2}, {0, 1}};
    static const int five[][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {0, 3},
                                  {0, 2}, {1, 4}, {1, 3}, {1, 2}};
    VP_UNROLL
    for (int i = 0; i < side; i++) v[i] = vp_lanes_load(row + i * step);
    const int(*pairs)[2] = side == 3 ? three : five, count = side == 3 ? 3 : 9;
    VP_UNROLL
    for (int i = 0; i < count; i++) order(v, pairs[i][0], pairs[i][1], bytes);
}

/* Batcher's odd-even merge. The lists meet in the middle of 2 << levels places, and the others
 * stand for infinities, which no step would move. */
VP_INLINE void merge_lists(vp_lanes *v, const vp_lanes *a, const vp_lanes *b, int count, int levels,
                           int bytes)
{
    int half = 1 << levels, first = half - count, end = half + count;
    VP_UNROLL
    for (int i = 0; i < count; i++) v[i] = a[i], v[count + i] = b[i];
    VP_UNROLL
    for (int level = levels; level >= 0; level--) {
        int gap = 1 << level;
        VP_UNROLL
        for (int i = first; i < end; i++)
            if (i + gap < end && (gap == half || i & gap))
                order(v, i - first, i + gap - first, bytes);
    }
}

/* The median of a row and of the side + 1 middle values of the other rows. */
VP_INLINE vp_lanes median_of(const vp_lanes *middle, const vp_lanes *row, int side, int bytes)
{
    vp_lanes median = middle[side];
    VP_UNROLL
    for (int i = 0; i < side; i++)
        median = vp_lanes_pick(median, vp_lanes_pick(row[i], middle[side - 1 - i], bytes, true),
                               bytes, false);
    return median;
}

VP_INLINE void column_of_3(const char *in, char *out, const vp_square *square, int bytes)
{
    const ptrdiff_t pitch = square->pitch, step = square->step;
    vp_lanes top[3], second[3], third[3], bottom[3], common[6];
    sort_row(top, in, step, 3, bytes);
    sort_row(second, in + pitch, step, 3, bytes);
    for (int left = square->rows; left > 0; left -= 2, in += 2 * pitch, out += 2 * pitch) {
        sort_row(third, in + 2 * pitch, step, 3, bytes);
        sort_row(bottom, in + 3 * pitch, step, 3, bytes);
        merge_lists(common, second, third, 3, 2, bytes);
        *(vp_lanes *)out = median_of(common + 1, top, 3, bytes);
        *(vp_lanes *)(out + pitch) = median_of(common + 1, bottom, 3, bytes);
        VP_UNROLL
        for (int i = 0; i < 3; i++) top[i] = third[i], second[i] = bottom[i];
    }
}

VP_INLINE void column_of_5(const char *in, char *out, const vp_square *square, int bytes)
{
    const ptrdiff_t pitch = square->pitch, step = square->step;
    vp_lanes top[5], third[5], fourth[5], fifth[5], upper[10], lower[10], common[20];
    sort_row(top, in, step, 5, bytes);
    sort_row(fourth, in + pitch, step, 5, bytes);
    sort_row(third, in + 2 * pitch, step, 5, bytes);
    merge_lists(upper, fourth, third, 5, 3, bytes);
    sort_row(fourth, in + 3 * pitch, step, 5, bytes);
    for (int left = square->rows; left > 0; left -= 2, in += 2 * pitch, out += 2 * pitch) {
        sort_row(fifth, in + 4 * pitch, step, 5, bytes);
        merge_lists(lower, fourth, fifth, 5, 3, bytes);
        merge_lists(common, upper, lower, 10, 4, bytes);
        *(vp_lanes *)out = median_of(common + 7, top, 5, bytes);
        sort_row(fourth, in + 5 * pitch, step, 5, bytes);
        *(vp_lanes *)(out + pitch) = median_of(common + 7, fourth, 5, bytes);
        VP_UNROLL
        for (int i = 0; i < 5; i++) top[i] = third[i], third[i] = fifth[i];
        VP_UNROLL
        for (int i = 0; i < 10; i++) upper[i] = lower[i];
    }
}

VP_INLINE void square_strip(const vp_square *square, const char *in, char *out, int bytes)
{
    for (int x = 0; x < VP_STRIP_BYTES; x += VP_VECTOR_BYTES) {
        if (square->side == 3)
            column_of_3(in + x, out + x, square, bytes);
        else
            column_of_5(in + x, out + x, square, bytes);
    }
}

#endif
