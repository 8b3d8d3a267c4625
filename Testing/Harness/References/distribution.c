/* References for the filters that look at the distribution of the samples. They sort them. */
#include "Testing/Harness/reference.h"

#include <stdlib.h>
#include <string.h>

typedef struct sorted {
    double *values;
    size_t count, nans;
} sorted;

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static sorted sort_samples(const scene *stage, const expectation *result, bool only_finite)
{
    sorted all = {allocate(result->count, sizeof(double))};
    for (size_t i = 0; i < result->count; i++) {
        if (stage->second.samples && second_at(stage, i) == 0) continue;
        all.nans += isnan(result->values[i]) != 0;
        if (only_finite ? isfinite(result->values[i]) : !isnan(result->values[i]))
            all.values[all.count++] = (double)result->values[i];
    }
    qsort(all.values, all.count, sizeof(double), compare);
    return all;
}

static double percentile(const sorted *all, double percent)
{
    if (all->count == 0) return NAN;
    double place = (double)(all->count - 1) * (percent / 100), t = place - floor(place);
    double a = all->values[(size_t)floor(place)], b = all->values[(size_t)ceil(place)];
    if (a == b) return a;
    if (!isfinite(b - a)) return a * (1 - t) + b * t;
    return t >= 0.5 ? b - (b - a) * (1 - t) : a + (b - a) * t;
}

/* The settings' bounds, or else the finite samples' range; false if there is neither. */
static bool window_of(const scene *stage, const sorted *finite, double *lower, double *upper)
{
    *lower = setting_number(stage, "lower", 0, NAN);
    *upper = setting_number(stage, "upper", 0, NAN);
    double least = percentile(finite, 0), most = percentile(finite, 100);
    if (isnan(*lower)) *lower = isnan(least) || least > *upper ? *upper : least;
    if (isnan(*upper)) *upper = isnan(most) || most < *lower ? *lower : most;
    return !isnan(*lower);
}

typedef struct binned {
    size_t bins;
    wide *edges, *counts;
} binned;

static binned count_bins(const scene *stage, const sorted *finite)
{
    double lower, upper;
    if (!window_of(stage, finite, &lower, &upper)) lower = 0, upper = 1;
    if (lower == upper) lower -= 0.5, upper += 0.5;
    size_t bins = (size_t)setting_number(stage, "bins", 0, 256);
    binned made = {bins, allocate(bins + 1, sizeof(wide)), allocate(bins, sizeof(wide))};
    double step = (upper - lower) / (double)bins;
    for (size_t i = 0; i <= bins; i++) {
        double k = (double)i, edge = k * step + lower;
        if (step == 0) edge = k / (double)bins * (upper - lower) + lower;
        if (isinf(step)) edge = 2 * (k * ((upper / 2 - lower / 2) / (double)bins) + lower / 2);
        made.edges[i] = i == bins || edge > upper ? upper : edge;
    }
    for (size_t i = 0, bin = 0; i < finite->count; i++) {
        double value = finite->values[i];
        while (bin + 1 < bins && value >= made.edges[bin + 1]) bin++;
        made.counts[bin] += value >= lower && value <= upper;
    }
    return made;
}

static void add_percentiles(const scene *stage, const sorted *all, expectation *result)
{
    const char *list = strstr(stage->step, "percentiles=");
    if (!list) return;
    wide percents[64], values[64];
    size_t count = 1;
    for (; *list && *list != ' '; list++) count += *list == ',';
    for (size_t i = 0; i < count; i++) {
        percents[i] = setting_number(stage, "percentiles", (int)i, NAN);
        values[i] = percentile(all, (double)percents[i]);
    }
    add_column(result, "percentiles.percent", percents, count);
    add_column(result, "percentiles.value", values, count);
}

void expect_histogram(const scene *stage, expectation *result)
{
    sorted all = sort_samples(stage, result, false), finite = sort_samples(stage, result, true);
    binned made = count_bins(stage, &finite);
    wide below = 0, above = 0;
    for (size_t i = 0; i < all.count; i++) {
        below += all.values[i] < made.edges[0];
        above += all.values[i] > made.edges[made.bins];
    }
    add_number(result, "lower", made.edges[0], 0);
    add_number(result, "upper", made.edges[made.bins], 0);
    add_number(result, "count", all.count - below - above, 0);
    add_number(result, "below", below, 0);
    add_number(result, "above", above, 0);
    add_number(result, "nan_count", all.nans, 0);
    add_column(result, "bins.lower", made.edges, made.bins);
    add_column(result, "bins.upper", made.edges + 1, made.bins);
    add_column(result, "bins.count", made.counts, made.bins);
    add_percentiles(stage, &all, result);
    free(all.values);
    free(finite.values);
    free(made.edges);
    free(made.counts);
}

static wide variance_between(const binned *made, size_t last)
{
    wide counts[2] = {0}, sums[2] = {0};
    for (size_t bin = 0; bin < made->bins; bin++) {
        counts[bin > last] += made->counts[bin];
        sums[bin > last] +=
            made->counts[bin] * (double)((made->edges[bin] + made->edges[bin + 1]) / 2);
    }
    wide gap = sums[0] / counts[0] - sums[1] / counts[1];
    return counts[0] * counts[1] * gap * gap;
}

/* Where cuts that part the samples differently are nearly as good, rounding may choose any. */
void expect_otsu(const scene *stage, expectation *result)
{
    sorted finite = sort_samples(stage, result, true);
    binned made = count_bins(stage, &finite);
    wide first = percentile(&finite, 0), last = first, best = -1;
    wide *variances = allocate(made.bins, sizeof(wide));
    bool flat = !(first < percentile(&finite, 100)), found = false;
    for (size_t bin = 0; bin + 1 < made.bins && !flat; bin++)
        best =
            fmaxl(best, variances[bin] = made.counts[bin] > 0 ? variance_between(&made, bin) : -1);
    for (size_t bin = 0; bin + 1 < made.bins && !flat; bin++) {
        if (!(variances[bin] >= 0 && variances[bin] >= best * (1 - 1e-6L))) continue;
        last = (double)((made.edges[bin] + made.edges[bin + 1]) / 2);
        if (!found) first = last;
        found = true;
    }
    add_number(result, "threshold", (first + last) / 2, last > first ? 0.501L * (last - first) : 0);
    result->open = allocate(result->count, sizeof(bool));
    for (size_t i = 0; i < result->count; i++) {
        double value = (double)result->values[i];
        result->open[i] = value > first && value <= last;
        result->values[i] = value > last || value == INFINITY;
    }
    free(variances);
    free(finite.values);
    free(made.edges);
    free(made.counts);
}

void expect_rescale(const scene *stage, expectation *result)
{
    sorted finite = sort_samples(stage, result, true);
    double lower, upper;
    if (!window_of(stage, &finite, &lower, &upper)) lower = upper = 0;
    if (finite.count > 0 && strstr(stage->step, "percentiles=")) {
        lower = percentile(&finite, setting_number(stage, "percentiles", 0, NAN));
        upper = percentile(&finite, setting_number(stage, "percentiles", 1, NAN));
    }
    wide first = setting_number(stage, "out_min", 0, 0);
    wide second = setting_number(stage, "out_max", 0, 255);
    for (size_t i = 0; i < result->count; i++) {
        wide value = (double)result->values[i];
        wide share = value <= lower   ? 0
                     : value >= upper ? 1
                                      : (value - lower) / ((wide)upper - lower);
        result->values[i] = first + share * (second - first);
    }
    allow_error(result, 1e-6, fmaxl(fabsl(first), fabsl(second)));
    free(finite.values);
}

void expect_normalize(const scene *stage, expectation *result)
{
    sorted finite = sort_samples(stage, result, true);
    wide first = finite.count > 0 ? finite.values[0] : 0, mean = 0, squares = 0;
    for (size_t i = 0; i < finite.count; i++) mean += (finite.values[i] - first) / finite.count;
    mean += first;
    for (size_t i = 0; i < finite.count; i++)
        squares += (finite.values[i] - mean) * (finite.values[i] - mean);
    wide std = squares > 0 ? sqrtl(squares / (finite.count - 1)) : 1;
    wide peak = peak_of(result->values, result->count);
    for (size_t i = 0; i < result->count; i++) result->values[i] = (result->values[i] - mean) / std;
    /* In double, the spread has the precision of `statistics`. */
    allow_error(result, result->work == VP_F64 ? 1e-4 : 1e-6, 1e-3 * peak / std);
    free(finite.values);
}
