/* The CPU's loops for running sums. This file includes itself once for each work type. */
#ifndef REAL
#include "Core/checked.h"
#include "Filters/Smoothing/running.h"

#include <string.h>

#ifdef __AVX512F__
/* Interleaving a square's upper rows with its lower ones, four times, transposes it. */
VP_INLINE void transpose_sixteen(float *to, ptrdiff_t to_pitch, const float *from,
                                 ptrdiff_t from_pitch)
{
    typedef float line __attribute__((vector_size(64), aligned(4)));
    line rows[16], next[16];
    VP_UNROLL
    for (int i = 0; i < 16; i++) rows[i] = *(const line *)(from + i * from_pitch);
    VP_UNROLL
    for (int round = 0; round < 4; round++) {
        VP_UNROLL
        for (ptrdiff_t i = 0; i < 8; i++) {
            next[2 * i] = __builtin_shufflevector(rows[i], rows[i + 8], 0, 16, 1, 17, 2, 18, 3, 19,
                                                  4, 20, 5, 21, 6, 22, 7, 23);
            next[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 8], 8, 24, 9, 25, 10, 26,
                                                      11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        }
        VP_UNROLL
        for (int i = 0; i < 16; i++) rows[i] = next[i];
    }
    VP_UNROLL
    for (int i = 0; i < 16; i++) *(line *)(to + i * to_pitch) = rows[i];
}
#endif

#define TYPED(name) VP_JOIN(name##_, REAL)
#define REAL float
#include "Filters/Smoothing/running.level.h"
#undef REAL
#define REAL double
#include "Filters/Smoothing/running.level.h"

const vp_running_loops VP_LEVEL_NAME(vp_running_loops) = {{run_float, run_double},
                                                          {transpose_float, transpose_double}};

#else

typedef enum TYPED(use) { TYPED(UNWANTED), TYPED(FRESH), TYPED(ADDED) } TYPED(use);

VP_INLINE void TYPED(plain)(REAL *restrict out, REAL *restrict sums, const REAL *restrict in,
                            ptrdiff_t lanes, TYPED(use) use, REAL divisor)
{
    for (ptrdiff_t i = 0; i < lanes; i++) {
        sums[i] += in[i];
        if (use == TYPED(FRESH)) out[i] = sums[i];
        if (use == TYPED(ADDED)) out[i] = (out[i] + sums[i]) / divisor;
    }
}

VP_INLINE void TYPED(group)(REAL *restrict out, REAL *restrict sums, const REAL *restrict in,
                            ptrdiff_t lanes, TYPED(use) use, const REAL *inward,
                            const REAL *outward)
{
    REAL into[VP_TERM_GROUP], from[VP_TERM_GROUP];
    memcpy(into, inward, sizeof into);
    memcpy(from, outward, sizeof from);
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (ptrdiff_t i = 0; i < lanes; i++) {
        REAL total = 0;
        for (int k = 0; k < VP_TERM_GROUP; k++) {
            REAL sum = sums[k * lanes + i] += into[k] * in[i];
            total = k ? total + from[k] * sum : from[k] * sum;
        }
        if (use != TYPED(UNWANTED)) out[i] = use == TYPED(FRESH) ? total : out[i] + total;
    }
}

VP_INLINE void TYPED(advance)(const vp_running_lines *lines, const REAL *in, REAL *out,
                              TYPED(use) use, const REAL *inward, const REAL *outward)
{
    const vp_running *running = lines->running;
    ptrdiff_t lanes = lines->lanes;
    REAL *sums = lines->scratch;
    if (!inward) {
        TYPED(plain)(out, sums, in, lanes, use, (REAL)running->divisor);
        return;
    }
    TYPED(group)(out, sums, in, lanes, use, inward, outward);
    for (int k = VP_TERM_GROUP; k < running->terms; k += VP_TERM_GROUP) TYPED(group)
    (out, sums + k * lanes, in, lanes, use == TYPED(FRESH) ? TYPED(ADDED) : use, inward + k,
     outward + k);
}

static void TYPED(sweep)(const vp_running_lines *lines, const vp_running_window *window,
                         int64_t first, int forwards)
{
    const vp_running *running = lines->running;
    const ptrdiff_t length = window->length, terms = running->terms, lanes = lines->lanes;
    int64_t from = vp_most(lines->from - first, 0), to = vp_least(lines->to - first, length);
    int64_t offset =
        first - lines->from + window->start - running->windows[0].start + forwards * (length - 1);
    REAL *converted = (REAL *)lines->scratch + terms * lanes;
    memset(lines->scratch, 0, (size_t)(terms * lanes) * sizeof(REAL));
    for (int64_t place = forwards ? 1 : length - 1; forwards ? place < to : place >= from;
         place += forwards ? 1 : -1) {
        const REAL *in = lines->in[offset + place], *inward = NULL, *outward = NULL;
        if (lines->convert && in != lines->outside) {
            lines->convert(converted, in, lanes);
            in = converted;
        }
        if (terms > 1) {
            inward = (const REAL *)window->table + 3 * terms * (place - forwards);
            outward = (const REAL *)window->table + terms * (3 * place + 1 + forwards);
        }
        if (place < from || place >= to) {
            TYPED(advance)(lines, in, NULL, TYPED(UNWANTED), inward, outward);
            continue;
        }
        REAL *out = (void *)(lines->out + (first + place - lines->from) * lines->out_pitch);
        if (forwards || window != running->windows)
            TYPED(advance)(lines, in, out, TYPED(ADDED), inward, outward);
        else
            TYPED(advance)(lines, in, out, TYPED(FRESH), inward, outward);
    }
    if (!forwards || terms > 1 || from > 0) return;
    REAL *restrict out = (void *)(lines->out + (first - lines->from) * lines->out_pitch),
                   divisor = (REAL)running->divisor;
    for (ptrdiff_t i = 0; i < lanes; i++) out[i] /= divisor;
}

static void TYPED(run)(const vp_running_lines *lines)
{
    const vp_running *running = lines->running;
    for (const vp_running_window *window = running->windows;
         window < running->windows + running->count; window++)
        for (int64_t first = lines->from - lines->from % window->length; first < lines->to;
             first += window->length)
            for (int forwards = 0; forwards < 2; forwards++)
                TYPED(sweep)(lines, window, first, forwards);
}

static void TYPED(transpose)(void *to, ptrdiff_t to_pitch, const void *from, ptrdiff_t from_pitch,
                             ptrdiff_t rows, ptrdiff_t samples)
{
#ifdef __AVX512F__
    if (sizeof(REAL) == 4 && rows >= 16 && samples >= 16) {
        /* The last square of each side overlaps the one before it. */
        for (ptrdiff_t down = 0; down < rows; down += 16)
            for (ptrdiff_t across = 0; across < samples; across += 16) {
                ptrdiff_t i = vp_least(down, rows - 16), k = vp_least(across, samples - 16);
                transpose_sixteen((float *)to + k * to_pitch + i, to_pitch,
                                  (const float *)from + i * from_pitch + k, from_pitch);
            }
        return;
    }
#endif
    typedef REAL four __attribute__((vector_size(4 * sizeof(REAL)), aligned(sizeof(REAL))));
    REAL *out = to;
    const REAL *in = from;
    ptrdiff_t whole_rows = rows / 4 * 4, whole_samples = samples / 4 * 4;
    /* Sixteen samples at a time fill a cache line of each row that is written. */
    for (ptrdiff_t band = 0; band < whole_rows; band += 16)
        for (ptrdiff_t k = 0; k < whole_samples; k += 4)
            for (ptrdiff_t i = band; i < band + 16 && i < whole_rows; i += 4) {
                four v[4], pairs[4];
                for (int j = 0; j < 4; j++) v[j] = *(const four *)(in + (i + j) * from_pitch + k);
                for (int j = 0; j < 4; j += 2) {
                    pairs[j] = __builtin_shufflevector(v[j], v[j + 1], 0, 4, 1, 5);
                    pairs[j + 1] = __builtin_shufflevector(v[j], v[j + 1], 2, 6, 3, 7);
                }
                for (ptrdiff_t j = 0; j < 2; j++) {
                    REAL *row = out + (k + 2 * j) * to_pitch + i;
                    *(four *)row = __builtin_shufflevector(pairs[j], pairs[j + 2], 0, 1, 4, 5);
                    *(four *)(row + to_pitch) =
                        __builtin_shufflevector(pairs[j], pairs[j + 2], 2, 3, 6, 7);
                }
            }
    for (ptrdiff_t i = 0; i < rows; i++)
        for (ptrdiff_t k = i < whole_rows ? whole_samples : 0; k < samples; k++)
            out[k * to_pitch + i] = in[i * from_pitch + k];
}

#endif
