/* The loops of `bin` and `collapse`. */
#include "shrink.h"
#include "tiles.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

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
        switch (components == 1 ? width : -(components == 3 && width == 2)) {                      \
        case -1: add_columns_of_##F(to, from, count, 2, 3); break;                                 \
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

#ifdef __AVX2__
/* The processor does not foresee short rows that are read in turns. */
enum { AHEAD_BYTES = 2048 };

/* The sums of 16 boxes of short integers. */
VP_INLINE void add_short_boxes(vp_type type, const char *from, const ptrdiff_t *offsets, int rows,
                               __m256i sums[2])
{
    sums[0] = sums[1] = _mm256_setzero_si256();
    for (int row = 0; row < rows; row++) {
        for (int half = 0; half < (type == VP_U8 ? 1 : 2); half++) {
            const __m256i pairs = _mm256_loadu_si256((const __m256i *)(from + offsets[row]) + half);
            /* A sum of bytes fits 16 bits, so two of them can be added to as one. */
            const __m256i both = type == VP_U8 ? _mm256_maddubs_epi16(pairs, _mm256_set1_epi8(1))
                                 : type == VP_I16
                                     ? _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))
                                     : _mm256_add_epi32(pairs & _mm256_set1_epi32(UINT16_MAX),
                                                        _mm256_srli_epi32(pairs, 16));
            sums[half] = _mm256_add_epi32(sums[half], both);
        }
    }
    if (type != VP_U8) return;
    sums[1] = _mm256_cvtepu16_epi32(_mm256_extracti128_si256(sums[0], 1));
    sums[0] = _mm256_cvtepu16_epi32(_mm256_castsi256_si128(sums[0]));
}

/* The sums of 16 boxes of floats. Each vector has its four in the order 0 2 1 3. */
VP_INLINE void add_float_boxes(const char *from, const ptrdiff_t *offsets, int rows,
                               __m256d sums[4])
{
    __m256d columns[8];
    VP_UNROLL
    for (ptrdiff_t i = 0; i < 8; i++)
        columns[i] = _mm256_cvtps_pd(_mm_loadu_ps((const float *)(from + *offsets) + 4 * i));
    for (int row = 1; row < rows; row++) {
        VP_UNROLL
        for (ptrdiff_t i = 0; i < 8; i++)
            columns[i] +=
                _mm256_cvtps_pd(_mm_loadu_ps((const float *)(from + offsets[row]) + 4 * i));
    }
    VP_UNROLL
    for (ptrdiff_t i = 0; i < 4; i++)
        sums[i] = _mm256_unpacklo_pd(columns[2 * i], columns[2 * i + 1]) +
                  _mm256_unpackhi_pd(columns[2 * i], columns[2 * i + 1]);
}

/* The last block overlaps the one before it. */
VP_INLINE void means_of(vp_type type, float *to, const char *from, const ptrdiff_t *offsets,
                        int rows, int64_t count)
{
    const ptrdiff_t pair_bytes = type == VP_U8 ? 2 : type == VP_F32 ? 8 : 4;
    const bool divides = rows & (rows - 1);
    const float divisor = 2 * (float)rows, inverse = 1 / divisor;
    for (int64_t done = 0; done < count; done += VP_MEANS_BLOCK) {
        const int64_t x = done + VP_MEANS_BLOCK > count ? count - VP_MEANS_BLOCK : done;
        for (int row = 0; row < rows && type != VP_U8; row++)
            for (ptrdiff_t i = 0; i < VP_MEANS_BLOCK * pair_bytes; i += 64)
                vp_prefetch(from, offsets[row] + x * pair_bytes + i + AHEAD_BYTES);
        if (type == VP_F32) {
            __m256d sums[4];
            add_float_boxes(from + x * pair_bytes, offsets, rows, sums);
            VP_UNROLL
            for (ptrdiff_t i = 0; i < 4; i++) {
                const __m256d means =
                    divides ? sums[i] / (double)divisor : sums[i] * (double)inverse;
                _mm_storeu_ps(to + x + 4 * i, _mm_permute_ps(_mm256_cvtpd_ps(means), 0xd8));
            }
            continue;
        }
        __m256i sums[2];
        add_short_boxes(type, from + x * pair_bytes, offsets, rows, sums);
        VP_UNROLL
        for (ptrdiff_t i = 0; i < 2; i++) {
            const __m256 sum = _mm256_cvtepi32_ps(sums[i]);
            _mm256_storeu_ps(to + x + 8 * i, divides ? sum / divisor : sum * inverse);
        }
    }
}

#define MEANS(name, type)                                                                          \
    static void name(float *to, const char *from, const ptrdiff_t *offsets, int rows,              \
                     int64_t count)                                                                \
    {                                                                                              \
        if (rows == 2)                                                                             \
            means_of(type, to, from, offsets, 2, count);                                           \
        else                                                                                       \
            means_of(type, to, from, offsets, rows, count);                                        \
    }
MEANS(means_u8, VP_U8)
MEANS(means_u16, VP_U16)
MEANS(means_i16, VP_I16)
MEANS(means_f32, VP_F32)
#endif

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
#ifdef __AVX2__
    {[VP_U8] = means_u8, [VP_U16] = means_u16, [VP_I16] = means_i16, [VP_F32] = means_f32},
#endif
};
