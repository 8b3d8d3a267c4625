/* The count, range, sum, mean and standard deviation of an image's samples. */
#include "Core/builtin.h"
#include "Filters/Measure/moments.h"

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

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    vp_moments *found = vp_filter_state(filter);
    *kind = vp_moments_next(found, pass, totals) ? VP_PASS_MEASURE : VP_PASS_DONE;
    if (*kind == VP_PASS_MEASURE) return VP_OK;
    const struct {
        const char *name;
        double value;
    } results[] = {
        {"count", found->count},        {"min", found->least},
        {"max", found->most},           {"sum", found->sum},
        {"mean", found->mean},          {"std", found->std},
        {"nan_count", found->left_out},
    };
    vp_status status = VP_OK;
    for (size_t i = 0; i < sizeof results / sizeof *results && status == VP_OK; i++)
        status = vp_filter_set_result(filter, results[i].name, results[i].value);
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_moments_scan(job, filter, vp_filter_state(filter));
}

const vp_filter_class vp_statistics_class = {
    VP_FILTER_CLASS,
    .name = "statistics",
    .summary = "Measures count, min, max, sum, mean, std and nan_count",
    .help = "All components and time points are measured together. NaNs are counted in nan_count "
            "and left out of the rest; infinities take part, and make std NaN. std divides by "
            "count - 1. The input is passed on.",
    .itk_name = "Statistics",
    .itk_difference = "NaNs are left out, so that one does not spoil every result.",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .state_size = sizeof(vp_moments),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
};

vp_filter *vp_statistics(vp_filter *input)
{
    return vp_builtin_after(input, "statistics");
}
