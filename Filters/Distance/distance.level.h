/* The native loops of the distance transform, for one vector level. */
#include "Core/checked.h"
#include "Filters/bytes.h"
#include "Filters/floats.h"
#include "distance.h"

#include <string.h>

/* A block's costs stay in registers. The candidates are taken a batch at a time. */
enum { BLOCK = VP_VECTOR_BYTES == 64 ? 16 : 8, BATCH = 32, PIECE_PIXELS = 1024 };

/* Of 64 consecutive pixels. */
VP_INLINE uint64_t zeros_of(const uint8_t *mask)
{
    uint64_t bits = 0;
#if VP_VECTOR_BYTES == 64
    bits = _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(mask), _mm512_setzero_si512());
#else
    for (int i = 0; i < 64; i += 16) bits |= (uint64_t)vp_zero_bits(mask + i) << i;
#endif
    return bits;
}

static void mark_zeros(uint64_t *bits, const uint8_t *mask, int64_t count, ptrdiff_t step)
{
    int64_t x = 0;
    for (; step == 1 && x + 64 <= count; x += 64) bits[x / 64] |= zeros_of(mask + x);
    for (; x < count; x += 64) {
        uint64_t word = 0;
        for (int64_t i = 0; i < vp_least(64, count - x); i++)
            word |= (uint64_t)(mask[(x + i) * step] == 0) << i;
        bits[x / 64] |= word;
    }
}

/* The first bit from `x` on that differs from those of `skipped`, or else `count`. The bits after
 * the last are clear. */
VP_INLINE int64_t next_bit(const uint64_t *bits, int64_t x, int64_t count, uint64_t skipped)
{
    for (; x < count; x = (x | 63) + 1) {
        uint64_t word = (bits[x >> 6] ^ skipped) >> (x & 63);
        if (word) return x + __builtin_ctzll(word);
    }
    return count;
}

typedef double doubles __attribute__((vector_size(VP_VECTOR_BYTES)));
typedef int64_t longs __attribute__((vector_size(VP_VECTOR_BYTES)));

VP_INLINE doubles choose_f64(doubles a, doubles b, doubles c, doubles d)
{
    const longs below = a < b;
    return (doubles)((below & (longs)c) | (~below & (longs)d));
}

#define REAL float
#define REALS floats
#define BITS ints
#define SUFFIX f32
#define CHOOSE(a, b, c, d) ((floats)choose(a, b, c, d))
#define LEAST(a, b) ((floats)least(a, b))
#define MOST(a, b) ((floats)most(a, b))
#include "distance_loops.h"

#define REAL double
#define REALS doubles
#define BITS longs
#define SUFFIX f64
#define CHOOSE choose_f64
#define LEAST(a, b) choose_f64(a, b, a, b)
#define MOST(a, b) choose_f64(b, a, a, b)
#include "distance_loops.h"

const vp_distance_loops VP_LEVEL_NAME(vp_distance_loops) = {
    mark_zeros, {row_f32, row_f64}, {lines_f32, lines_f64}};
