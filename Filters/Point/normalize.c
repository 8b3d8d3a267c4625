/* Shifts and scales an image to a mean of 0 and a standard deviation of 1. */
#include "Core/builtin.h"
#include "Filters/Measure/moments.h"
#include "intensity.kernels.h"

static const vp_parameter parameters[] = {
    {"mask", VP_PARAMETER_INPUT, NULL, "measure only the pixels where this is not 0"},
    {0},
};

typedef struct state {
    vp_moments moments;
    bool scans;
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    ((state *)vp_filter_state(filter))->moments.finite_only = true;
    outline->passes = 2;
    outline->cost = 50;
    return VP_OK;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    state *own = vp_filter_state(filter);
    own->scans = vp_moments_next(&own->moments, pass, totals);
    *kind = own->scans ? VP_PASS_MEASURE : VP_PASS_LAST;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const state *own = vp_filter_state(filter);
    const vp_moments *found = &own->moments;
    if (own->scans) return vp_moments_scan(job, filter, found);
    bool narrow = vp_filter_real_type(filter) == VP_F32;
    /* A sum of equal values need not divide back into them. */
    double mean = found->count == 0 ? 0 : found->least == found->most ? found->most : found->mean;
    double head = narrow ? (float)mean : mean;
    bool spreads = narrow ? (float)found->std > 0 : found->std > 0;
    return vp_run_point(job, &(vp_launch){VP_LAUNCH(standardize),
                                          .args = {head, mean - head, spreads ? found->std : 1}});
}

const vp_filter_class vp_normalize_class = {
    VP_FILTER_CLASS,
    .name = "normalize",
    .summary = "Shifts and scales to a mean of 0 and a standard deviation of 1",
    .help = "All components and time points are measured together, as in statistics. With a mask, "
            "all pixels are still mapped. NaNs and infinities are left out of the measurement, and "
            "stay as they are.",
    .itk_name = "Normalize",
    .itk_difference = "An image without any spread is only shifted, where ITK divides by zero.",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
};

vp_filter *vp_normalize(vp_filter *input)
{
    return vp_builtin_after(input, "normalize");
}
