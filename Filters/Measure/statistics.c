/* The count, range, sum, mean and standard deviation of an image's samples. */
#include "statistics.kernels.h"

enum { COUNT, INSIDE, SUM, SQUARES, SUMS, MOST = SUMS, MINUS_LEAST, SLOTS };

static const vp_parameter parameters[] = {
    {"mask", VP_PARAMETER_INPUT, NULL, "count only the pixels where this is not 0"},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->cost = 40;
    return VP_OK;
}

static vp_status publish(vp_filter *filter, const double total[SLOTS])
{
    double count = total[COUNT];
    const struct {
        const char *name;
        double value;
    } results[] = {
        {"count", count},
        {"min", count > 0 ? -total[MINUS_LEAST] : NAN},
        {"max", count > 0 ? total[MOST] : NAN},
        {"sum", total[SUM]},
        {"mean", count > 0 ? total[SUM] / count : NAN},
        {"std", NAN},
        {"nan_count", total[INSIDE] - count},
    };
    vp_status status = VP_OK;
    for (size_t i = 0; i < sizeof results / sizeof *results && status == VP_OK; i++)
        status = vp_filter_set_result(filter, results[i].name, results[i].value);
    return status;
}

/* The state is the value from which deviations are measured. That is 0 at first; if the spread is
 * too small beside the mean to survive in the sum of squares, a second pass uses the mean. */
static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    double *centre = vp_filter_state(filter), total[SLOTS];
    *kind = VP_PASS_MEASURE;
    if (pass == 0) {
        *centre = 0;
        return VP_OK;
    }
    for (int slot = 0; slot < SLOTS; slot++) total[slot] = vp_total(totals, slot, VP_ALL, VP_ALL);
    vp_status status = pass == 1 ? publish(filter, total) : VP_OK;
    double count = total[COUNT], mean = total[SUM] / count;
    double spread = total[SQUARES] - total[SUM] * mean;
    bool flat = total[MOST] == -total[MINUS_LEAST] && isfinite(mean);
    if (pass == 1 && !flat && spread < 1e-4 * total[SQUARES]) {
        *centre = mean;
        return status;
    }
    *kind = VP_PASS_DONE;
    if (status != VP_OK || count < 2) return status;
    return vp_filter_set_result(filter, "std", flat || spread < 0 ? 0 : sqrt(spread / (count - 1)));
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const double *centre = vp_filter_state(filter);
    return vp_run_reduce(job, &(vp_launch){VP_LAUNCH(statistics), .args = {*centre}, .absent = 1},
                         SUMS, SLOTS - SUMS);
}

const vp_filter_class vp_statistics_class = {
    VP_FILTER_CLASS,
    .name = "statistics",
    .summary = "Measures count, min, max, sum, mean, std and nan_count",
    .help = "All components and time points are measured together. NaNs are counted in nan_count "
            "and left out of the rest. std divides by count - 1. The input is passed on.",
    .itk_name = "Statistics",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .state_size = sizeof(double),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
};

vp_filter *vp_statistics(vp_filter *input)
{
    return vp_filter_after(input, "statistics");
}
