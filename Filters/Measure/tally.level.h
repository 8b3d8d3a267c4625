/* The loops of tally_loops.h. */
#include "Filters/Measure/tally_loops.h"

#include <string.h>

#define LOADER(T, KEY)                                                                             \
    static void load_##T(vp_tally_chunk *chunk, const vp_tally *tally)                             \
    {                                                                                              \
        (void)tally;                                                                               \
        const vp_##T *restrict samples = chunk->samples;                                           \
        vp_##KEY *restrict keys = chunk->keys.KEY;                                                 \
        for (int i = 0, count = chunk->count; i < count; i++)                                      \
            keys[i] = vp_key_from_##T(samples[i]);                                                 \
    }

#define GUESSER(T, KEY, F)                                                                         \
    LOADER(T, KEY)                                                                                 \
    static void guess_##T(vp_tally_chunk *chunk, const vp_tally *tally)                            \
    {                                                                                              \
        const vp_##T *restrict samples = chunk->samples;                                           \
        const vp_##KEY *restrict starts = tally->packed_starts;                                    \
        const vp_##F origin = (vp_##F)tally->rule.origin, scale = (vp_##F)tally->rule.scale;       \
        const vp_##F last = (vp_##F)(tally->rule.start_count - 1);                                 \
        int32_t *counters = chunk->counters;                                                       \
        const int count = chunk->count;                                                            \
        for (int i = 0; i < count; i++)                                                            \
            counters[i] = vp_tally_guess_##F((vp_##F)samples[i], origin, scale, last);             \
        load_##T(chunk, tally);                                                                    \
        /* Apart, since a look-up would keep the rest from being vectorised. */                    \
        _Pragma("GCC unroll 8") for (int i = 0; i < count; i++) counters[i] -=                     \
                chunk->keys.KEY[i] < starts[(uint32_t)counters[i]];                                \
    }

/* Counted from `least`, the keys that take part are those up to `span`. */
#define KEY_STAGES(KEY)                                                                            \
    VP_INLINE void range_with_##KEY(vp_tally_chunk *chunk, const vp_tally *tally, bool masked)     \
    {                                                                                              \
        const vp_##KEY least = (vp_##KEY)tally->rule.least;                                        \
        const vp_##KEY span = (vp_##KEY)tally->rule.most - least;                                  \
        vp_##KEY low = (vp_##KEY)chunk->lowest, high = (vp_##KEY)chunk->highest;                   \
        for (int i = 0; i < chunk->count; i++) {                                                   \
            vp_##KEY key = chunk->keys.KEY[i];                                                     \
            vp_##KEY keeps = -(vp_##KEY)((key - least <= span) & (!masked || chunk->mask[i]));     \
            vp_##KEY raised = key | ~keeps, lowered = key & keeps;                                 \
            low = raised < low ? raised : low;                                                     \
            high = lowered > high ? lowered : high;                                                \
        }                                                                                          \
        chunk->lowest = low;                                                                       \
        chunk->highest = high;                                                                     \
    }                                                                                              \
    static void range_##KEY(vp_tally_chunk *chunk, const vp_tally *tally)                          \
    {                                                                                              \
        if (chunk->mask)                                                                           \
            range_with_##KEY(chunk, tally, true);                                                  \
        else                                                                                       \
            range_with_##KEY(chunk, tally, false);                                                 \
    }                                                                                              \
    static void digits_##KEY(vp_tally_chunk *chunk, const vp_tally *tally)                         \
    {                                                                                              \
        const vp_tally_rule rule = tally->rule;                                                    \
        const vp_##KEY *restrict keys = chunk->keys.KEY;                                           \
        int32_t *restrict counters = chunk->counters;                                              \
        const int count = chunk->count;                                                            \
        for (int i = 0; i < count; i++) counters[i] = (int32_t)rule.counters;                      \
        for (uint32_t group = 0; group < rule.start_count; group++) {                              \
            uint64_t from = rule.starts[group];                                                    \
            uint64_t to = from + (UINT64_MAX >> (64 - rule.shift - rule.bits));                    \
            const vp_##KEY start = (vp_##KEY)from;                                                 \
            const vp_##KEY least = (vp_##KEY)(from > rule.least ? from : rule.least);              \
            const vp_##KEY span = (vp_##KEY)(to < rule.most ? to : rule.most) - least;             \
            for (int i = 0; i < count; i++) {                                                      \
                int32_t own = (int32_t)(group << rule.bits) +                                      \
                              (int32_t)((keys[i] - start) >> rule.shift & INT32_MAX >> 1);         \
                /* A choice would become a masked store, which some processors are slow at. */     \
                counters[i] ^= (counters[i] ^ own) & -(int32_t)(keys[i] - least <= span);          \
            }                                                                                      \
        }                                                                                          \
    }

LOADER(u8, u32)
LOADER(i8, u32)
LOADER(u16, u32)
LOADER(i16, u32)
LOADER(f16, u32)
GUESSER(f32, u32, f32)
GUESSER(u32, u32, f64)
GUESSER(i32, u32, f64)
GUESSER(u64, u64, f64)
GUESSER(i64, u64, f64)
GUESSER(f64, u64, f64)
KEY_STAGES(u32)
KEY_STAGES(u64)

enum { BLOCK = 16, LINE_BYTES = 64 };

static void count(const vp_tally_chunk *chunk, uint32_t *const ways[VP_TALLY_WAYS],
                  int sample_bytes)
{
    typedef int64_t pairs __attribute__((vector_size(16), may_alias));
    typedef int32_t quartet __attribute__((vector_size(16)));
    uint32_t *const own[VP_TALLY_WAYS] = {ways[0], ways[1], ways[2], ways[3]};
    const int32_t *next = chunk->counters, *end = next + chunk->count;
    uintptr_t ahead = (uintptr_t)chunk->samples + (uintptr_t)sample_bytes * 2 * VP_TALLY_CHUNK;
    for (; end - next >= BLOCK; next += BLOCK, ahead += (uintptr_t)sample_bytes * BLOCK) {
        /* NOLINTBEGIN(performance-no-int-to-ptr): it may lie beyond the image */
        __builtin_prefetch((const void *)ahead);
        if (sample_bytes * BLOCK > LINE_BYTES)
            __builtin_prefetch((const void *)(ahead + LINE_BYTES));
        /* NOLINTEND(performance-no-int-to-ptr) */
        /* A flat background, or samples that are left out, take one addition for the block. */
        const pairs *block = (const pairs *)(const void *)next;
        pairs first = (pairs)((quartet){0} + next[0]);
        pairs differ =
            (block[0] ^ first) | (block[1] ^ first) | (block[2] ^ first) | (block[3] ^ first);
        if ((differ[0] | differ[1]) == 0) {
            own[0][next[0]] += BLOCK;
            continue;
        }
        VP_UNROLL
        for (int i = 0; i < BLOCK; i++) own[i % VP_TALLY_WAYS][(uint32_t)next[i]]++;
    }
    for (; next < end; next++) own[0][*next]++;
}

/* Keys that the rule leaves out are rare, so a row is first taken as if it had none. */
#define SPANNER(T, KEY)                                                                            \
    VP_INLINE void span_with_##T(const vp_##T *samples, int64_t count, vp_##KEY least,             \
                                 vp_##KEY span, vp_##KEY ends[2])                                  \
    {                                                                                              \
        vp_##KEY low = (vp_##KEY) - 1, high = 0;                                                   \
        for (int64_t i = 0; i < count; i++) {                                                      \
            const vp_##KEY key = vp_key_from_##T(samples[i]);                                      \
            const vp_##KEY keeps = (vp_##KEY)(0 - ((vp_##KEY)(key - least) <= span));              \
            const vp_##KEY raised = key | (vp_##KEY) ~keeps, lowered = key & keeps;                \
            low = raised < low ? raised : low;                                                     \
            high = lowered > high ? lowered : high;                                                \
        }                                                                                          \
        ends[0] = low, ends[1] = high;                                                             \
    }                                                                                              \
    static void span_##T(const void *row, int64_t count, const vp_tally_rule *rule,                \
                         uint64_t *lowest, uint64_t *highest)                                      \
    {                                                                                              \
        vp_##KEY ends[2];                                                                          \
        span_with_##T(row, count, 0, (vp_##KEY) - 1, ends);                                        \
        if (ends[0] < rule->least || ends[1] > rule->most)                                         \
            span_with_##T(row, count, (vp_##KEY)rule->least, (vp_##KEY)(rule->most - rule->least), \
                          ends);                                                                   \
        if (ends[0] > ends[1]) return;                                                             \
        if (ends[0] < *lowest) *lowest = ends[0];                                                  \
        if (ends[1] > *highest) *highest = ends[1];                                                \
    }
SPANNER(u8, u8)
SPANNER(u16, u16)
SPANNER(i16, u16)
SPANNER(f32, u32)

/* As in count(), a flat block takes one addition. */
#define OCCURRER(T)                                                                                \
    static void occur_##T(const void *row, int64_t count, uint32_t *const ways[VP_TALLY_WAYS])     \
    {                                                                                              \
        uint32_t *const own[VP_TALLY_WAYS] = {ways[0], ways[1], ways[2], ways[3]};                 \
        const vp_##T *next = row, *end = next + count;                                             \
        for (; end - next > BLOCK; next += BLOCK) {                                                \
            if (memcmp(next, next + 1, BLOCK * sizeof *next) == 0) {                               \
                own[0][vp_key_from_##T(*next)] += BLOCK;                                           \
                continue;                                                                          \
            }                                                                                      \
            VP_UNROLL                                                                              \
            for (int i = 0; i < BLOCK; i++) own[i % VP_TALLY_WAYS][vp_key_from_##T(next[i])]++;    \
        }                                                                                          \
        for (; next < end; next++) own[0][vp_key_from_##T(*next)]++;                               \
    }
OCCURRER(u8)
OCCURRER(u16)
OCCURRER(i16)

const vp_tally_loops VP_LEVEL_NAME(vp_tally_loops) = {
    .load = {NULL, load_u8, load_i8, load_u16, load_i16, load_u32, load_i32, load_u64, load_i64,
             load_f16, load_f32, load_f64},
    .guess = {[VP_U32] = guess_u32,
              [VP_I32] = guess_i32,
              [VP_U64] = guess_u64,
              [VP_I64] = guess_i64,
              [VP_F32] = guess_f32,
              [VP_F64] = guess_f64},
    .range = {range_u32, range_u64},
    .digits = {digits_u32, digits_u64},
    .count = count,
    .span = {[VP_U8] = span_u8, [VP_U16] = span_u16, [VP_I16] = span_i16, [VP_F32] = span_f32},
    .occur = {[VP_U8] = occur_u8, [VP_U16] = occur_u16, [VP_I16] = occur_i16},
};
