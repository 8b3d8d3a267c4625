/* Finds the shift at which pairs of profiles agree. */
#include "center.h"

#include "Core/checked.h"
#include "Core/error.h"

#include <stdlib.h>

enum { LEAST_OVERLAP = 6, MOST_ROUGH_REACH = 16, MOST_STEPS = 64 };
/* A few samples agree by chance: this over their number is added to the misfit. */
static const double CHANCE = 4;
/* The misfit that halves the quality. */
static const double POOR_MISFIT = 0.25;

static void smooth(const vp_ct_pairs *pairs, int reach)
{
    const int64_t columns = pairs->columns;
    for (int64_t row = 0; row < 2 * pairs->count; row++) {
        const float *restrict from = pairs->values + row * columns;
        float *restrict to = pairs->smooth + row * columns;
        for (int64_t u = 0; u < columns; u++) to[u] = u >= reach && u < columns - reach ? 0 : NAN;
        for (int k = -reach; k <= reach; k++) {
            const float weight = (float)(reach + 1 - abs(k)) / (float)((reach + 1) * (reach + 1));
            for (int64_t u = reach; u < columns - reach; u++) to[u] += weight * from[u + k];
        }
    }
}

/* ---- Over all shifts ---- */

typedef struct trial {
    int64_t shift;
    double misfit; /* the mean square difference over the variances: 1 for unrelated profiles */
    double score;
} trial;

static trial try_shift(const vp_ct_pairs *pairs, int64_t shift, int64_t stride)
{
    const int64_t columns = pairs->columns, end = columns - vp_most(0, shift);
    double count = 0, sums[2] = {0, 0}, squares = 0, differences = 0;
    for (int64_t pair = 0; pair < pairs->count; pair++) {
        const float *first = pairs->smooth + 2 * pair * columns, *second = first + columns + shift;
        for (int64_t u = vp_most(0, -shift); u < end; u += stride) {
            const double a = first[u], b = second[u];
            if (isnan(a - b)) continue;
            count++;
            sums[0] += a, sums[1] += b;
            squares += a * a + b * b;
            differences += (a - b) * (a - b);
        }
    }
    const double variances = squares - (sums[0] * sums[0] + sums[1] * sums[1]) / count;
    if (!(variances > 1e-9 * squares)) return (trial){shift, 1, 1};
    const double misfit = differences / variances;
    return (trial){shift, misfit, fmin(1, misfit + CHANCE / (count * (double)stride))};
}

/* The best score beyond a ridge, on one side of the best of all. */
static double rival(const trial *trials, int64_t count, int64_t best, int direction)
{
    double ridge = 0, score = 1;
    for (int64_t i = best; i >= 0 && i < count; i += direction) {
        ridge = fmax(ridge, trials[i].score);
        if (ridge > 1.25 * trials[i].score + 0.02) score = fmin(score, trials[i].score);
    }
    return score;
}

vp_status vp_ct_match_roughly(const vp_ct_pairs *pairs, vp_ct_match *match)
{
    const int64_t columns = pairs->columns;
    *match = (vp_ct_match){0, INFINITY, 0};
    trial *trials = calloc((size_t)(2 * columns), sizeof *trials);
    if (!trials) return vp_fail_memory();
    int64_t count = 0, best = 0;
    /* A wide overlap is smoothed more, and so needs fewer shifts and samples. */
    for (int64_t shift = LEAST_OVERLAP - columns, reach = 0; shift <= columns - LEAST_OVERLAP;
         shift += vp_divide_up(reach, 4)) {
        int wanted = 1;
        while (wanted < MOST_ROUGH_REACH && 32LL * wanted < columns - llabs(shift)) wanted *= 2;
        if (wanted != reach) smooth(pairs, wanted);
        reach = wanted;
        trials[count] = try_shift(pairs, shift, vp_divide_up(reach, 2));
        if (trials[count].score < trials[best].score) best = count;
        count++;
    }
    if (count > 0 && trials[best].score < 1) {
        const double next = fmin(rival(trials, count, best, -1), rival(trials, count, best, 1));
        const double poor = trials[best].misfit / POOR_MISFIT;
        match->shift = (double)trials[best].shift;
        match->quality = (1 - trials[best].score / next) / (1 + poor * poor);
    }
    free(trials);
    return VP_OK;
}

/* ---- Near one shift ---- */

int vp_ct_match_reach(const vp_ct_pairs *pairs, double shift)
{
    int reach = VP_CT_MOST_REACH;
    while (reach > 1 && 8 * reach > (double)pairs->columns - fabs(shift)) reach /= 2;
    return reach;
}

/* The variance of the differences at a shift and the two beside it, over the same samples; gives
 * their number. Leaving out the mean forgives a change in the source's brightness. */
static double residuals(const vp_ct_pairs *pairs, int64_t shift, double variances[3])
{
    const int64_t columns = pairs->columns, end = columns - vp_most(0, shift + 1);
    double count = 0, sums[3] = {0, 0, 0}, squares[3] = {0, 0, 0};
    for (int64_t pair = 0; pair < pairs->count; pair++) {
        const float *first = pairs->smooth + 2 * pair * columns;
        for (int64_t u = vp_most(0, 1 - shift); u < end; u++) {
            const float *second = first + columns + u + shift - 1;
            if (isnan(first[u] + second[0] + second[1] + second[2])) continue;
            count++;
            for (int k = 0; k < 3; k++) {
                const double difference = (double)first[u] - second[k];
                sums[k] += difference;
                squares[k] += difference * difference;
            }
        }
    }
    for (int k = 0; k < 3; k++) variances[k] = (squares[k] - sums[k] * sums[k] / count) / count;
    return count;
}

vp_ct_match vp_ct_match_finely(const vp_ct_pairs *pairs, int reach, vp_ct_match start)
{
    smooth(pairs, reach);
    int64_t shift = llround(start.shift);
    for (int step = 0, before = 0; step < MOST_STEPS; step++) {
        double at[3];
        const double count = residuals(pairs, shift, at);
        const int move = at[0] < fmin(at[1], at[2]) ? -1 : at[2] < at[1];
        if (move != 0 && move != -before) {
            shift += move;
            before = move;
            continue;
        }
        /* The parabola's curvature is the mean square of the profiles' slope. */
        const double slopes = (at[0] + at[2]) / 2 - at[1];
        if (!(slopes > 0)) break;
        const double offset = fmax(-1, fmin(1, (at[0] - at[2]) / (4 * slopes)));
        const double noise = fmax(0, at[1] / slopes - offset * offset), width = reach + 1;
        /* Noise meets the slope of the signal, and that of the noise itself. */
        const double variance = (noise + 0.75 * noise * noise / (width * width)) * 1.5 * width;
        return (vp_ct_match){(double)shift + offset, sqrt(variance / count), start.quality, noise};
    }
    return (vp_ct_match){start.shift, INFINITY, start.quality};
}
