/* The CPU's loops for running sums. This file includes itself once for each work type. */
#ifndef REAL
#include "Core/checked.h"
#include "Filters/Smoothing/running.h"

#include <string.h>

#define TYPED(name) VP_JOIN(name##_, REAL)
#define REAL float
#include "Filters/Smoothing/running.level.h"
#undef REAL
#define REAL double
#include "Filters/Smoothing/running.level.h"

const vp_running_loops VP_LEVEL_NAME(vp_running_loops) = {{run_float, run_double}};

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

#endif
