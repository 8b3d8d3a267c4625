/* A mask of the pixels above Otsu's threshold. */
#include "Core/builtin.h"
#include "Core/error.h"
#include "Filters/Measure/census.h"
#include "Filters/bounds.h"
#include "threshold.kernels.h"

#include <stdlib.h>

static const vp_parameter parameters[] = {
    {"bins", VP_PARAMETER_INTEGER, "256", "how many bins the image's range is cut into", 0, 2,
     VP_MOST_BINS},
    {0},
};

typedef struct state {
    vp_census census;
    bool scans;
    double threshold;
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_census_question *question = &((state *)vp_filter_state(filter))->census.question;
    *question = (vp_census_question){.type = vp_filter_input_info(filter, 0)->type,
                                     .bins = (size_t)vp_get_number(filter, "bins"),
                                     .lower = -INFINITY,
                                     .upper = INFINITY};
    outline->passes = vp_census_scans(question) + 1;
    outline->cost = 15.0 * outline->passes;
    return VP_OK;
}

static double centre_of(const vp_census *census, size_t bin)
{
    const double *edges = census->edges + bin;
    double sum = edges[0] + edges[1];
    return isfinite(sum) ? sum / 2 : edges[0] / 2 + edges[1] / 2;
}

/* The centre of the first bin after which a cut leaves the most variance between the two sides. */
static vp_status find_threshold(const vp_census *census, double *threshold)
{
    *threshold = census->most;
    if (!(census->least < census->most)) return VP_OK;
    const size_t bins = census->question.bins;
    const uint64_t *counts = census->counts + 1;
    /* A power of two changes no rounding, and keeps the squares within range. */
    const int exponent = ilogb(fmax(fabs(census->least), fabs(census->most)));
    double *above = calloc(bins + 1, sizeof *above), total = 0;
    if (!above) return vp_fail_memory();
    for (size_t bin = bins; bin-- > 0;) {
        above[bin] =
            above[bin + 1] + (double)counts[bin] * ldexp(centre_of(census, bin), -exponent);
        total += (double)counts[bin];
    }
    double count = 0, below = 0, best = -1;
    *threshold = census->least;
    for (size_t bin = 0; bin + 1 < bins; bin++) {
        count += (double)counts[bin];
        below += (double)counts[bin] * ldexp(centre_of(census, bin), -exponent);
        double gap = below / count - above[bin + 1] / (total - count);
        /* scikit-image has this product as a float, which decides between near ties. */
        double variance = (float)(count * (total - count)) * (gap * gap);
        if (!(variance > best)) continue;
        best = variance;
        *threshold = centre_of(census, bin);
    }
    free(above);
    return VP_OK;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    state *own = vp_filter_state(filter);
    vp_status status = vp_census_next(filter, &own->census, pass, VP_PASS_LAST, kind);
    own->scans = *kind == VP_PASS_MEASURE;
    if (status != VP_OK || own->scans) return status;
    if (!(own->census.least < own->census.most))
        vp_warn(filter,
                "no two finite values of the input differ, so there is nothing to separate");
    status = find_threshold(&own->census, &own->threshold);
    return status != VP_OK ? status : vp_filter_set_result(filter, "threshold", own->threshold);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    state *own = vp_filter_state(filter);
    if (own->scans) return vp_census_scan(job, &own->census, region);
    vp_type work = vp_filter_real_type(filter);
    double lower = isnan(own->threshold) ? INFINITY : nextafter(own->threshold, INFINITY);
    return vp_run_point(job, &(vp_launch){VP_LAUNCH(threshold),
                                          .args = {vp_bound_above(lower, work), INFINITY, 1, 0},
                                          .work = work});
}

static void finish(vp_filter *filter)
{
    vp_census_free(&((state *)vp_filter_state(filter))->census);
}

const vp_filter_class vp_otsu_class = {
    VP_FILTER_CLASS,
    .name = "otsu",
    .summary = "A mask of the pixels above Otsu's threshold",
    .help = "It also gives the number threshold, which is scikit-image's for the samples as "
            "doubles: the centre of a bin. A flat image gives its value, an empty mask and a "
            "warning. All "
            "components and time points are measured together, without NaNs and infinities. NaN is "
            "outside the mask, and infinity inside.",
    .itk_name = "OtsuThreshold",
    .itk_difference = "The bright side is 1, as in every other mask here. The bins are 256 and "
                      "span just the image's range, as scikit-image's do.",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
};

vp_filter *vp_otsu(vp_filter *input)
{
    return vp_builtin_after(input, "otsu");
}
