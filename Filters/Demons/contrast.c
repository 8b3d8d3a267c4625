/* Windows and the table between them, from the few numbers that an engine hands back. */
#include "contrast.h"

/* A fit looks at least this many bins each way, and further until it has this many pixels. */
enum { NEAREST_BINS = 12, FEWEST_PIXELS = 64 };

/* The value that has `rank` others before it, found a bit of its sort key at a time. */
static float select_rank(const float values[VP_DEMONS_STRANDS], int rank)
{
    uint32_t keys[VP_DEMONS_STRANDS], found = 0;
    for (int i = 0; i < VP_DEMONS_STRANDS; i++) keys[i] = vp_key_from_f32(values[i]);
    for (uint32_t bit = UINT32_C(1) << 31; bit; bit >>= 1) {
        int below = 0;
        for (int i = 0; i < VP_DEMONS_STRANDS; i++) below += keys[i] < (found | bit);
        if (below <= rank) found |= bit;
    }
    return vp_f32_from_key(found);
}

vp_demons_window vp_demons_choose_window(const vp_demons_extremes *extremes)
{
    double least = INFINITY, most = -INFINITY;
    int filled = 0;
    for (int i = 0; i < VP_DEMONS_STRANDS; i++) {
        if (extremes->least[i] < least) least = extremes->least[i];
        if (extremes->most[i] > most) most = extremes->most[i];
        filled += extremes->least[i] < INFINITY;
    }
    /* A hot pixel spoils only its own strand, while a structure reaches many. */
    const double low = select_rank(extremes->least, filled / 16),
                 high = select_rank(extremes->most, VP_DEMONS_STRANDS - 1 - filled / 16);
    if (!(high > low)) return (vp_demons_window){least, most, most - least};
    const double core = high - low;
    return (vp_demons_window){fmax(least, low - 4 * core), fmin(most, high + 4 * core), core};
}

/* Weighted sums for a straight line. */
typedef struct moments {
    double weight, x, y, xx, xy;
} moments;

/* With x counted from `centre`, and a weight that falls to 0 at `reach`. */
static moments gather_moments(const vp_demons_tally *tally, double centre, double reach)
{
    moments sums = {0};
    const int first = (int)fmax(0, (centre - reach) * VP_DEMONS_BINS);
    for (int i = first; i < VP_DEMONS_BINS && i < (centre + reach) * VP_DEMONS_BINS; i++) {
        const vp_demons_bin *bin = &tally->bins[i];
        if (bin->count == 0) continue;
        const double count = (double)bin->count, steps = count * VP_DEMONS_STEPS;
        const double x = (double)bin->moving / steps - centre, y = (double)bin->fixed / steps;
        const double weight = count * fmax(0, 1 - fabs(x) / reach);
        sums.weight += weight;
        sums.x += weight * x;
        sums.y += weight * y;
        sums.xx += weight * x * x;
        sums.xy += weight * x * y;
    }
    return sums;
}

/* Where the values spread over much less than `spread`, they tell no slope, and it is `usual`. */
static double slope_of(moments sums, double spread, double usual)
{
    const double prior = sums.weight * spread * spread;
    return (sums.xy - sums.x * sums.y / sums.weight + prior * usual) /
           (sums.xx - sums.x * sums.x / sums.weight + prior);
}

/* A straight line is fitted around each entry. Unlike a mean, that follows a linear relation to its
 * ends and across empty bins. */
void vp_demons_fit_table(const vp_demons_tally *tally, double core, float table[VP_DEMONS_BINS + 1])
{
    const double overall = slope_of(gather_moments(tally, 0.5, 1e3), 1e-6, 0);
    for (int i = 0; i <= VP_DEMONS_BINS; i++) {
        const double centre = (double)i / VP_DEMONS_BINS;
        double reach = fmax(2, NEAREST_BINS * core) / VP_DEMONS_BINS;
        moments sums = gather_moments(tally, centre, reach);
        while (sums.weight < FEWEST_PIXELS && reach < 2) {
            reach *= 1.5;
            sums = gather_moments(tally, centre, reach);
        }
        const double value = (sums.y - slope_of(sums, reach / 32, overall) * sums.x) / sums.weight;
        table[i] = (float)(1 + fmin(fmax(value, 0), 1));
    }
}

double vp_demons_explained(const vp_demons_tally *tally)
{
    double bins = 0, count = 0, sum = 0, squares = 0;
    for (const vp_demons_bin *bin = tally->bins; bin < tally->bins + VP_DEMONS_BINS; bin++) {
        if (bin->count == 0) continue;
        bins++;
        count += (double)bin->count;
        sum += (double)bin->fixed;
        squares += (double)bin->fixed * (double)bin->fixed / (double)bin->count;
    }
    /* The means of bins differ by chance too. */
    const double chance = (bins - 1) * (double)tally->squares / count;
    const double between = fmax(0, squares - sum * sum / count - chance);
    return tally->squares ? between / (between + (double)tally->squares) : 1;
}
