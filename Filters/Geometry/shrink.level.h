/* The loops of `bin` and `collapse`. */
#include "shrink.h"

#define SUM_LOOPS(F)                                                                               \
    static void add_##F(void *restrict totals, const void *restrict values, int64_t count,         \
                        uint64_t flip, uint64_t shift)                                             \
    {                                                                                              \
        (void)flip, (void)shift;                                                                   \
        for (int64_t i = 0; i < count; i++) ((vp_##F *)totals)[i] += ((const vp_##F *)values)[i];  \
    }                                                                                              \
    VP_INLINE void add_columns_of_##F(vp_##F *restrict to, const vp_##F *restrict from,            \
                                      int64_t count, int64_t width, int components)                \
    {                                                                                              \
        for (int64_t i = 0; i < count; i++) {                                                      \
            for (int component = 0; component < components; component++) {                         \
                const vp_##F *first = from + i * width * components + component;                   \
                vp_##F sum = *first;                                                               \
                for (int64_t k = 1; k < width; k++) sum += first[k * components];                  \
                to[i * components + component] = sum;                                              \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    static void add_columns_##F(void *to, const void *from, int64_t count, int64_t width,          \
                                int components)                                                    \
    {                                                                                              \
        switch (components == 1 ? width : 0) {                                                     \
        case 2: add_columns_of_##F(to, from, count, 2, 1); break;                                  \
        case 3: add_columns_of_##F(to, from, count, 3, 1); break;                                  \
        case 4: add_columns_of_##F(to, from, count, 4, 1); break;                                  \
        default: add_columns_of_##F(to, from, count, width, components);                           \
        }                                                                                          \
    }                                                                                              \
    static void divide_##F(void *values, int64_t count, double divisor)                            \
    {                                                                                              \
        const bool is_power_of_two = vp_bits_of_f64(divisor) << 12 == 0;                           \
        if (is_power_of_two)                                                                       \
            for (int64_t i = 0; i < count; i++) ((vp_##F *)values)[i] *= (vp_##F)(1 / divisor);    \
        else                                                                                       \
            for (int64_t i = 0; i < count; i++) ((vp_##F *)values)[i] /= (vp_##F)divisor;          \
    }
SUM_LOOPS(f32)
SUM_LOOPS(f64)

static void add_all(void *values, int64_t count, uint64_t flip, uint64_t shift)
{
    (void)flip, (void)shift;
    double *all = values, lanes[VP_SHRINK_LANES];
    /* Adding minus zero changes nothing, not even a zero's sign. */
    for (int i = 0; i < VP_SHRINK_LANES; i++) lanes[i] = -0.0;
    int64_t done = 0;
    for (; done + VP_SHRINK_LANES <= count; done += VP_SHRINK_LANES)
        for (int i = 0; i < VP_SHRINK_LANES; i++) lanes[i] += all[done + i];
    for (int i = 0; i < count - done; i++) lanes[i] += all[done + i];
    VP_UNROLL
    for (int half = VP_SHRINK_LANES / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++) lanes[i] += lanes[i + half];
    *all = lanes[0];
}

/* The median bisects the range of the keys until a pivot has just the lower half below it, which
 * takes about log2(count) countings. Those vectorise, and no comparison is ever mispredicted. A
 * count is kept in the keys' own width, for as many as that can hold. */
#define KEY_LOOPS(U, most_counted)                                                                 \
    static void keep_##U(void *restrict totals, const void *restrict values, int64_t count,        \
                         uint64_t flip, uint64_t shift)                                            \
    {                                                                                              \
        for (int64_t i = 0; i < count; i++) {                                                      \
            vp_##U old = ((vp_##U *)totals)[i], key = ((const vp_##U *)values)[i];                 \
            bool wins = (vp_##U)((key ^ (vp_##U)flip) + (vp_##U)shift) >                           \
                        (vp_##U)((old ^ (vp_##U)flip) + (vp_##U)shift);                            \
            ((vp_##U *)totals)[i] = wins ? key : old;                                              \
        }                                                                                          \
    }                                                                                              \
    static void keep_all_##U(void *values, int64_t count, uint64_t flip, uint64_t shift)           \
    {                                                                                              \
        vp_##U *keys = values, best = 0;                                                           \
        for (int64_t i = 0; i < count; i++) {                                                      \
            vp_##U turned = (vp_##U)((keys[i] ^ (vp_##U)flip) + (vp_##U)shift);                    \
            best = turned > best ? turned : best;                                                  \
        }                                                                                          \
        *keys = (vp_##U)((vp_##U)(best - (vp_##U)shift) ^ (vp_##U)flip);                           \
    }                                                                                              \
    VP_INLINE int64_t count_up_to_##U(const vp_##U *keys, int64_t count, vp_##U pivot)             \
    {                                                                                              \
        int64_t total = 0;                                                                         \
        for (; count > 0; keys += (most_counted), count -= (most_counted)) {                       \
            vp_##U some = 0;                                                                       \
            int64_t length = count < (most_counted) ? count : (most_counted);                      \
            for (int64_t i = 0; i < length; i++) some += keys[i] <= pivot;                         \
            total += (int64_t)some;                                                                \
            if (length == count) break;                                                            \
        }                                                                                          \
        return total;                                                                              \
    }                                                                                              \
    /* Counting round from just above the pivot: the last key, and the first. */                   \
    VP_INLINE void around_##U(const vp_##U *keys, int64_t count, vp_##U pivot, vp_##U *below,      \
                              vp_##U *above)                                                       \
    {                                                                                              \
        vp_##U start = (vp_##U)(pivot + 1), last = 0, first = (vp_##U) - 1;                        \
        for (int64_t i = 0; i < count; i++) {                                                      \
            vp_##U turned = (vp_##U)(keys[i] - start);                                             \
            last = turned > last ? turned : last;                                                  \
            first = turned < first ? turned : first;                                               \
        }                                                                                          \
        *below = (vp_##U)(last + start);                                                           \
        *above = (vp_##U)(first + start);                                                          \
    }                                                                                              \
    static void middle_##U(const void *keys, int64_t count, uint64_t limit, void *low, void *high) \
    {                                                                                              \
        const int64_t half = (count + 1) / 2;                                                      \
        vp_##U least, most;                                                                        \
        around_##U(keys, count, (vp_##U) - 1, &most, &least);                                      \
        if (most > limit) least = most;                                                            \
        while (least < most) {                                                                     \
            vp_##U pivot = (vp_##U)(least + (most - least) / 2);                                   \
            int64_t below = count_up_to_##U(keys, count, pivot);                                   \
            if (below == half) {                                                                   \
                around_##U(keys, count, pivot, &least, &most);                                     \
                break;                                                                             \
            }                                                                                      \
            least = below < half ? (vp_##U)(pivot + 1) : least;                                    \
            most = below < half ? most : pivot;                                                    \
        }                                                                                          \
        *(vp_##U *)low = least;                                                                    \
        *(vp_##U *)high = count % 2 ? least : most;                                                \
    }
KEY_LOOPS(u8, 192)
KEY_LOOPS(u16, 1 << 15)
KEY_LOOPS(u32, 1 << 30)
KEY_LOOPS(u64, 1 << 30)

const vp_shrink_loops VP_LEVEL_NAME(vp_shrink_loops) = {
    {[4] = add_f32, [8] = add_f64},
    {[1] = keep_u8, [2] = keep_u16, [4] = keep_u32, [8] = keep_u64},
    add_all,
    {[1] = keep_all_u8, [2] = keep_all_u16, [4] = keep_all_u32, [8] = keep_all_u64},
    {[1] = middle_u8, [2] = middle_u16, [4] = middle_u32, [8] = middle_u64},
    {[4] = add_columns_f32, [8] = add_columns_f64},
    {[4] = divide_f32, [8] = divide_f64},
};
