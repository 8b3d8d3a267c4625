/* The loops of bytes.h. */
#include "Filters/Smoothing/bytes.h"

#include <string.h>

static void slide(uint16_t *restrict sums, const uint8_t *enters, const uint8_t *leaves,
                  ptrdiff_t count)
{
    if (leaves)
        for (ptrdiff_t i = 0; i < count; i++) sums[i] += (uint16_t)(enters[i] - leaves[i]);
    else
        for (ptrdiff_t i = 0; i < count; i++) sums[i] += enters[i];
}

/* Adding 2^23 rounds to the nearest even, as every store does. */
static inline uint8_t rounded(float mean)
{
    return (uint8_t)(int32_t)(mean + 0x1p23f);
}

/* clang-format off */
#define STORE(sum)                                                                                 \
    if (rounds)                                                                                    \
        for (ptrdiff_t i = 0; i < count; i++) ((uint8_t *)out)[i] = rounded((float)(sum) / pixels);\
    else                                                                                           \
        for (ptrdiff_t i = 0; i < count; i++) ((float *)out)[i] = (float)(sum) / pixels
/* clang-format on */

/* Totals from the row's start. Each is made from the one a stride before it, which vectorises. */
static const int32_t *total(const uint16_t *restrict sums, int32_t *restrict work, ptrdiff_t length,
                            ptrdiff_t step)
{
    const ptrdiff_t lead = VP_BYTES_STRIDE * step;
    int32_t *fours = work + lead, *totals = fours + length + lead;
    memset(work, 0, (size_t)lead * sizeof *work);
    memset(totals - lead, 0, (size_t)lead * sizeof *work);
    for (ptrdiff_t i = 0; i < length; i++)
        fours[i] = sums[i] + sums[i - step] + sums[i - 2 * step] + sums[i - 3 * step];
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (ptrdiff_t i = 0; i < length; i++)
        totals[i] = totals[i - lead] +
                    (fours[i] + fours[i - 4 * step] + fours[i - 8 * step] + fours[i - 12 * step]);
    return totals;
}

static void finish(void *restrict out, bool rounds, const uint16_t *restrict sums, int32_t *work,
                   ptrdiff_t count, ptrdiff_t width, ptrdiff_t step, float pixels)
{
    if (width == 3 && pixels < 256) {
        STORE((uint16_t)(sums[i] + sums[i + step] + sums[i + 2 * step]));
    } else if (width == 5 && pixels < 256) {
        STORE((uint16_t)(sums[i] + sums[i + step] + sums[i + 2 * step] + sums[i + 3 * step] +
                         sums[i + 4 * step]));
    } else {
        const int32_t *totals = total(sums, work, count + (width - 1) * step, step);
        STORE(totals[i + (width - 1) * step] - totals[i - step]);
    }
}

const vp_bytes_loops VP_LEVEL_NAME(vp_bytes_loops) = {slide, finish};
