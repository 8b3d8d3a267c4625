/* The loops of runs.h. */
#include "Filters/Objects/runs.h"

#include "Filters/bytes.h"

#include <string.h>

enum { BLOCK = 64 };

/* A bit for each byte, which is 0 or 255. */
VP_INLINE uint64_t bits_of_bytes(const uint8_t bytes[BLOCK])
{
    uint64_t bits = 0;
    for (int i = 0; i < BLOCK; i += 16)
        bits |= (uint64_t)vp_top_bits(*(const vp_bytes *)(bytes + i)) << i;
    return bits;
}

/* Lists 0, each place where the bits of the samples change, and `count`. */
#define EDGE_FINDER(U)                                                                             \
    typedef vp_##U __attribute__((may_alias)) bits_##U;                                            \
    static void find_edges_##U(const bits_##U *samples, int count, int *edges)                     \
    {                                                                                              \
        *edges++ = 0;                                                                              \
        int done = 1;                                                                              \
        for (; done < count && count > BLOCK; done += BLOCK) {                                     \
            /* The last block overlaps the one before. */                                          \
            const int back = done + BLOCK > count ? done + BLOCK - count : 0;                      \
            const bits_##U *block = samples + done - back;                                         \
            uint8_t changes[BLOCK];                                                                \
            for (int i = 0; i < BLOCK; i++) changes[i] = block[i] != block[i - 1] ? 255 : 0;       \
            for (uint64_t bits = bits_of_bytes(changes) >> back; bits; bits &= bits - 1)           \
                *edges++ = done + __builtin_ctzll(bits);                                           \
        }                                                                                          \
        for (; done < count; done++) {                                                             \
            *edges = done;                                                                         \
            edges += samples[done] != samples[done - 1];                                           \
        }                                                                                          \
        *edges = count;                                                                            \
    }
EDGE_FINDER(u8)
EDGE_FINDER(u16)
EDGE_FINDER(u32)
EDGE_FINDER(u64)

#define RUN_FINDER(T, U, label_of_sample)                                                          \
    static int find_##T(const void *labels, int count, vp_label_run *runs)                         \
    {                                                                                              \
        int edges[VP_LONGEST_ROW + 1], found = 0;                                                  \
        find_edges_##U(labels, count, edges);                                                      \
        for (const int *edge = edges; *edge < count; edge++) {                                     \
            const vp_##T sample = ((const vp_##T *)labels)[*edge];                                 \
            bool bad = false;                                                                      \
            const uint64_t label = label_of_sample;                                                \
            if (bad) return -1 - *edge;                                                            \
            runs[found] = (vp_label_run){label, edge[0], edge[1] - edge[0]};                       \
            found += label != 0;                                                                   \
        }                                                                                          \
        return found;                                                                              \
    }
RUN_FINDER(u8, u8, sample)
RUN_FINDER(i8, u8, (uint64_t)sample)
RUN_FINDER(u16, u16, sample)
RUN_FINDER(i16, u16, (uint64_t)sample)
RUN_FINDER(u32, u32, sample)
RUN_FINDER(i32, u32, (uint64_t)sample)
RUN_FINDER(u64, u64, sample)
RUN_FINDER(i64, u64, (uint64_t)sample)
RUN_FINDER(f16, u16, vp_label_of_f32(vp_f32_from_f16(sample), &bad))
RUN_FINDER(f32, u32, vp_label_of_f32(sample, &bad))
RUN_FINDER(f64, u64, vp_label_of_f64(sample, &bad))

VP_INLINE void widen(vp_levels *to, uint64_t least, uint64_t most)
{
    to->least = least < to->least ? least : to->least;
    to->most = most > to->most ? most : to->most;
}

/* For keys of up to 16 bits, a part's sums stay within one word. */
#define SHORT_ADDER(T)                                                                             \
    static void add_##T(vp_levels *to, const void *values, int count, int readable,                \
                        const double scales[2])                                                    \
    {                                                                                              \
        (void)readable, (void)scales;                                                              \
        uint32_t least = UINT32_MAX, most = 0, sum = 0;                                            \
        uint64_t squares = 0;                                                                      \
        for (int i = 0; i < count; i++) {                                                          \
            const uint32_t key = vp_key_from_##T(((const vp_##T *)values)[i]), square = key * key; \
            least = key < least ? key : least;                                                     \
            most = key > most ? key : most;                                                        \
            sum += key;                                                                            \
            squares += square;                                                                     \
        }                                                                                          \
        widen(to, least, most);                                                                    \
        to->sum[0] += sum;                                                                         \
        to->squares[0] += squares;                                                                 \
    }
SHORT_ADDER(u8)
SHORT_ADDER(i8)
SHORT_ADDER(u16)
SHORT_ADDER(i16)

typedef struct long_sums {
    vp_u128 sum, squares;
    uint64_t carries;
} long_sums;

VP_INLINE void add_level(long_sums *to, uint64_t level)
{
    to->sum += level;
    to->carries += __builtin_add_overflow(to->squares, (vp_u128)level * level, &to->squares);
}

VP_INLINE void add_sums(vp_levels *to, const long_sums *more)
{
    vp_add_long(to->sum, more->sum);
    to->squares[2] += more->carries + vp_add_long(to->squares, more->squares);
}

#define LONG_ADDER(T, U)                                                                           \
    static void add_##T(vp_levels *to, const void *values, int count, int readable,                \
                        const double scales[2])                                                    \
    {                                                                                              \
        (void)readable, (void)scales;                                                              \
        vp_##U least = ~(vp_##U)0, most = 0;                                                       \
        long_sums sums = {0};                                                                      \
        for (int i = 0; i < count; i++) {                                                          \
            const vp_##U key = vp_key_from_##T(((const vp_##T *)values)[i]);                       \
            least = key < least ? key : least;                                                     \
            most = key > most ? key : most;                                                        \
            add_level(&sums, key);                                                                 \
        }                                                                                          \
        widen(to, least, most);                                                                    \
        add_sums(to, &sums);                                                                       \
    }
LONG_ADDER(u32, u32)
LONG_ADDER(i32, u32)
LONG_ADDER(u64, u64)
LONG_ADDER(i64, u64)

/* Whole vectors do all that they can, with the lanes beyond the run masked, and leave only the long
 * sums. What has no level goes into those as a 0, and the NaNs are then taken out again. */
#define FLOAT_ADDER(T, F, U, I)                                                                    \
    static void add_##T(vp_levels *to, const void *values, int count, int readable,                \
                        const double scales[2])                                                    \
    {                                                                                              \
        enum { LANES = VP_VECTOR_BYTES / sizeof(vp_##T) };                                         \
        const vp_##F first = (vp_##F)scales[0], second = (vp_##F)scales[1];                        \
        const vp_##I padded = (count + LANES - 1) & -LANES;                                        \
        vp_##T copy[VP_LONGEST_ROW];                                                               \
        const vp_##T *samples = values;                                                            \
        if (padded > readable) {                                                                   \
            memset(copy + padded - LANES, 0, VP_VECTOR_BYTES);                                     \
            samples = memcpy(copy, values, (size_t)count * sizeof *copy);                          \
        }                                                                                          \
        vp_##F fitting[VP_LONGEST_ROW];                                                            \
        vp_##U least = ~(vp_##U)0, most = 0, numbers = 0, lost = 0;                                \
        for (vp_##I i = 0; i < padded; i++) {                                                      \
            const vp_##F scaled = VP_CONVERT(F, T)(samples[i]) * first * second;                   \
            const vp_##U counts = -(vp_##U)((i < count) & !isnan(scaled)),                         \
                         key = vp_key_from_##T(samples[i]);                                        \
            fitting[i] = vp_fitting_##F(scaled);                                                   \
            least = (key | ~counts) < least ? key | ~counts : least;                               \
            most = (key & counts) > most ? key & counts : most;                                    \
            numbers -= counts;                                                                     \
            lost |= counts & (vp_round_##F(fitting[i]) != scaled);                                 \
        }                                                                                          \
        long_sums sums = {0};                                                                      \
        for (int i = 0; i < count; i++) add_level(&sums, vp_level_of_##F(fitting[i]));             \
        const uint64_t nans = (uint64_t)count - numbers;                                           \
        sums.sum -= (vp_u128)nans << 63;                                                           \
        sums.carries -= (nans >> 2) +                                                              \
                        __builtin_sub_overflow(sums.squares, (vp_u128)nans << 126, &sums.squares); \
        widen(to, least, most);                                                                    \
        to->nans += nans;                                                                          \
        to->lost |= lost;                                                                          \
        add_sums(to, &sums);                                                                       \
    }
/* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): `padded` is at least `count` */
FLOAT_ADDER(f16, f32, u32, i32)
FLOAT_ADDER(f32, f32, u32, i32)
FLOAT_ADDER(f64, f64, u64, i64)
/* NOLINTEND(clang-analyzer-core.CallAndMessage) */

const vp_run_loops VP_LEVEL_NAME(vp_run_loops) = {
    .find = {NULL, find_u8, find_i8, find_u16, find_i16, find_u32, find_i32, find_u64, find_i64,
             find_f16, find_f32, find_f64},
    .add_levels = {NULL, add_u8, add_i8, add_u16, add_i16, add_u32, add_i32, add_u64, add_i64,
                   add_f16, add_f32, add_f64},
};
