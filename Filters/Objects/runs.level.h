/* The loops of runs.h. */
#include "Filters/Objects/runs.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK = 64 };

/* A bit for each byte, which is 0 or 255. */
VP_INLINE uint64_t bits_of_bytes(const uint8_t bytes[BLOCK])
{
    uint64_t bits = 0;
#ifdef __SSE2__
    for (int i = 0; i < BLOCK; i += 16)
        bits |= (uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const void *)(bytes + i))) << i;
#else
    for (int i = 0; i < BLOCK; i++) bits |= (uint64_t)(bytes[i] & 1) << i;
#endif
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
#define SHORT_ADDER(T, U)                                                                          \
    static void add_##T(vp_levels *to, const void *values, int count, const double scales[2])      \
    {                                                                                              \
        (void)scales;                                                                              \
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
SHORT_ADDER(u8, u8)
SHORT_ADDER(i8, u8)
SHORT_ADDER(u16, u16)
SHORT_ADDER(i16, u16)

static void add_long_levels(vp_levels *to, const uint64_t *levels, int count)
{
    vp_u128 sum = 0, lows = 0, highs = 0;
    for (int i = 0; i < count; i++) {
        const vp_u128 square = (vp_u128)levels[i] * levels[i];
        sum += levels[i];
        lows += (uint64_t)square;
        highs += (uint64_t)(square >> 64);
    }
    vp_add_long(to->sum, sum);
    to->squares[2] += vp_add_long(to->squares, lows);
    vp_add_long(to->squares + 1, highs);
}

#define LONG_ADDER(T, U, F, value_of_sample, level_of_value)                                       \
    static void add_##T(vp_levels *to, const void *values, int count, const double scales[2])      \
    {                                                                                              \
        const vp_##F first = (vp_##F)scales[0], second = (vp_##F)scales[1];                        \
        uint64_t levels[VP_LONGEST_ROW];                                                           \
        vp_##U least = ~(vp_##U)0, most = 0;                                                       \
        uint32_t nans = 0, lost = 0;                                                               \
        for (int i = 0; i < count; i++) {                                                          \
            const vp_##T sample = ((const vp_##T *)values)[i];                                     \
            const vp_##F scaled = (value_of_sample)*first * second;                                \
            const vp_##U key = vp_key_from_##T(sample), kept = scaled == scaled ? key : 0;         \
            const uint64_t level = level_of_value;                                                 \
            least = key < least ? key : least;                                                     \
            most = kept > most ? kept : most;                                                      \
            nans += scaled != scaled;                                                              \
            levels[i] = scaled == scaled ? level : 0;                                              \
        }                                                                                          \
        widen(to, least, most);                                                                    \
        to->nans += nans;                                                                          \
        to->lost |= lost;                                                                          \
        add_long_levels(to, levels, count);                                                        \
    }
LONG_ADDER(u32, u32, i32, 0, key)
LONG_ADDER(i32, u32, i32, 0, key)
LONG_ADDER(u64, u64, i32, 0, key)
LONG_ADDER(i64, u64, i32, 0, key)
LONG_ADDER(f16, u32, f32, vp_f32_from_f16(sample), vp_level_of_f32(scaled, &lost))
LONG_ADDER(f32, u32, f32, sample, vp_level_of_f32(scaled, &lost))
LONG_ADDER(f64, u64, f64, sample, vp_level_of_f64(scaled, &lost))

const vp_run_loops VP_LEVEL_NAME(vp_run_loops) = {
    .find = {NULL, find_u8, find_i8, find_u16, find_i16, find_u32, find_i32, find_u64, find_i64,
             find_f16, find_f32, find_f64},
    .add_levels = {NULL, add_u8, add_i8, add_u16, add_i16, add_u32, add_i32, add_u64, add_i64,
                   add_f16, add_f32, add_f64},
};
