/* The loops of counting.h. */
#include "counting.h"

#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define STEP(d)                                                                                    \
    {                                                                                              \
        (d) <= 0, (d) <= 1, (d) <= 2, (d) <= 3, (d) <= 4, (d) <= 5, (d) <= 6, (d) <= 7, (d) <= 8,  \
            (d) <= 9, (d) <= 10, (d) <= 11, (d) <= 12, (d) <= 13, (d) <= 14, 1                     \
    }
/* The counts of a single key with each digit. */
static const vp_counts single[VP_DIGITS] = {
    STEP(0), STEP(1), STEP(2),  STEP(3),  STEP(4),  STEP(5),  STEP(6),  STEP(7),
    STEP(8), STEP(9), STEP(10), STEP(11), STEP(12), STEP(13), STEP(14), STEP(15)};

static void exchange(const vp_columns *shared, const uint8_t *entering, const uint8_t *leaving)
{
    const vp_columns columns = *shared;
    vp_counts *coarse = columns.counts, *fine = coarse + columns.pitch;
    for (ptrdiff_t x = 0; x < columns.count; x++) {
        const unsigned gained = entering[x * columns.step];
        vp_counts change = single[gained / VP_DIGITS];
        fine[gained / VP_DIGITS * columns.pitch + x] += single[gained % VP_DIGITS];
        if (leaving) {
            const unsigned lost = leaving[x * columns.step];
            change -= single[lost / VP_DIGITS];
            fine[lost / VP_DIGITS * columns.pitch + x] -= single[lost % VP_DIGITS];
        }
        coarse[x] += change;
    }
}

/* The digit of the key that has `rank` others before it. */
VP_INLINE int digit_at(const vp_counts *counts, uint16_t rank)
{
#ifdef __AVX2__
    return __builtin_popcount((unsigned)_mm256_movemask_epi8((__m256i)(*counts <= rank))) / 2;
#else
    int digit = 0;
    for (int half = VP_DIGITS / 2; half > 0; half /= 2)
        digit += (*counts)[digit + half - 1] <= rank ? half : 0;
    return digit;
#endif
}

/* Brings the sum over a window from the place `from` to the place `to`. */
VP_INLINE void move_window(vp_counts *sum, const vp_counts *columns, ptrdiff_t from, ptrdiff_t to,
                           ptrdiff_t window)
{
    vp_counts moved = {0};
    if (2 * (to - from) > window) {
        for (ptrdiff_t x = to; x < to + window; x++) moved += columns[x];
    } else {
        moved = *sum;
        for (ptrdiff_t x = from; x < to; x++) moved += columns[x + window] - columns[x];
    }
    *sum = moved;
}

static void select_row(const vp_columns *shared, uint8_t *results)
{
    const vp_columns columns = *shared;
    const ptrdiff_t window = columns.window, count = columns.count - window + 1;
    vp_counts coarse = {0}, fine[VP_DIGITS] = {{0}};
    ptrdiff_t places[VP_DIGITS];
    for (int digit = 0; digit < VP_DIGITS; digit++) places[digit] = -window;
    for (ptrdiff_t x = 0; x < window - 1; x++) coarse += columns.counts[x];
    _Alignas(vp_counts) uint16_t before[2 * VP_DIGITS] = {0};
    for (ptrdiff_t x = 0; x < count; x++) {
        coarse += columns.counts[x + window - 1];
        const int digit = digit_at(&coarse, (uint16_t)columns.rank);
        memcpy(before + VP_DIGITS, &coarse, sizeof coarse);
        coarse -= columns.counts[x];
        const vp_counts *own = columns.counts + (1 + digit) * columns.pitch;
        if (places[digit] == x - 1 && x > 0)
            fine[digit] += own[x + window - 1] - own[x - 1];
        else
            move_window(&fine[digit], own, places[digit], x, window);
        places[digit] = x;
        const uint16_t rest = (uint16_t)(columns.rank - before[VP_DIGITS + digit - 1]);
        results[x * columns.step] = (uint8_t)(digit * VP_DIGITS + digit_at(&fine[digit], rest));
    }
}

const vp_counting VP_LEVEL_NAME(vp_counting) = {exchange, select_row};
