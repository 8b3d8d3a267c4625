/* Maps a window of intensities onto a range. A window that is given makes it a point filter, which
 * can be fused with the step before it. */
#include "Core/builtin.h"
#include "Filters/Measure/census.h"
#include "Filters/bounds.h"
#include "intensity.kernels.h"

static const vp_parameter parameters[] = {
    {"out_min", VP_PARAMETER_NUMBER, "0", "the result at and below the window's lower end"},
    {"out_max", VP_PARAMETER_NUMBER, "255", "the result at and above its upper end"},
    VP_BOUND_PARAMETERS("the window's lower end; if infinite, the least finite sample",
                        "its upper end; if infinite, the greatest finite sample"),
    {"percentiles", VP_PARAMETER_NUMBER, NULL,
     "two percentiles that are the window's ends, in place of lower and upper", VP_PARAMETER_LIST,
     0, 100},
    {0},
};

typedef struct state {
    vp_census census;
    double percents[2];
    int last_pass; /* -1 during the scans */
} state;

/* The parts have no settings, and read their whole's. */
static double setting(const vp_filter *part, const char *name)
{
    return vp_get_number(vp_filter_whole(part), name);
}

static vp_status map_window(vp_job *job, const vp_filter *part, double lower, double upper)
{
    vp_type work = vp_filter_real_type(part);
    double first = setting(part, "out_min"), second = setting(part, "out_max");
    double half_width = upper / 2 - lower / 2;
    int exponent = upper > lower ? (int)fmax(ilogb(half_width), work == VP_F32 ? -126 : -1022) : 0;
    double scale = ldexp(1, -exponent), start = upper > lower ? lower * scale : 0;
    double head = work == VP_F32 ? (float)start : start;
    double slope = upper > lower ? (second - first) / (upper * scale - start) : 0;
    const vp_launch launch = {VP_LAUNCH(rescale),
                              .args = {vp_bound_below(lower, work), vp_bound_above(upper, work),
                                       first, second, scale, head, start - head, slope,
                                       fmin(first, second), fmax(first, second)}};
    return vp_run_point(job, &launch);
}

static vp_status map_given(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    return map_window(job, part, setting(part, "lower"), setting(part, "upper"));
}

static const vp_filter_class given_window = {
    VP_FILTER_CLASS,          .name = "rescale",     .summary = "Maps a given window",
    .flags = VP_FILTER_POINT, .generate = map_given,
};

static vp_status ask(vp_filter *part, vp_outline *outline)
{
    state *own = vp_filter_state(part);
    size_t count = vp_get_numbers(vp_filter_whole(part), "percentiles", own->percents, 2);
    own->census.question = (vp_census_question){.type = vp_filter_input_info(part, 0)->type,
                                                .needs_range = count == 0,
                                                .percents = own->percents,
                                                .percent_count = count,
                                                .ranks_finite = true};
    outline->passes = vp_census_scans(&own->census.question) + 1;
    outline->cost = 10.0 * outline->passes;
    return VP_OK;
}

static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    state *own = vp_filter_state(part);
    vp_status status = vp_census_next(part, &own->census, pass, VP_PASS_LAST, kind);
    own->last_pass = *kind == VP_PASS_LAST ? pass : -1;
    return status;
}

static vp_status scan_or_map(vp_job *job, const vp_filter *part, const vp_region *region)
{
    state *own = vp_filter_state(part);
    vp_census *census = &own->census;
    if (vp_job_pass(job) != own->last_pass) return vp_census_scan(job, census, region);
    double lower = setting(part, "lower"), upper = setting(part, "upper");
    bool ranked = census->question.percent_count > 0;
    /* fmin() and fmax() pass over the NaN that says that no sample is finite. */
    if (isinf(lower)) lower = fmin(ranked ? census->percentiles[0] : census->least, upper);
    if (isinf(lower)) lower = 0;
    if (isinf(upper)) upper = fmax(ranked ? census->percentiles[1] : census->most, lower);
    return map_window(job, part, lower, upper);
}

static void finish(vp_filter *part)
{
    vp_census_free(&((state *)vp_filter_state(part))->census);
}

static const vp_filter_class measured_window = {
    VP_FILTER_CLASS,
    .name = "rescale",
    .summary = "Measures a window and maps it",
    .state_size = sizeof(state),
    .inform = ask,
    .generate = scan_or_map,
    .next_pass = next_pass,
    .finish = finish,
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    double percents[2];
    size_t count = vp_get_numbers(filter, "percentiles", percents, 2);
    if (count == 0) return vp_bounds_check_ends(filter);
    if (count != 2 || percents[0] > percents[1])
        return vp_fail(VP_ERR_ARGUMENT, "percentiles=%s is not allowed: give two, the lesser first",
                       vp_get_text(filter, "percentiles"));
    if (vp_get_number(filter, "lower") != -INFINITY || vp_get_number(filter, "upper") != INFINITY)
        return vp_fail(VP_ERR_ARGUMENT, "give either percentiles or lower and upper");
    return VP_OK;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    bool given =
        isfinite(vp_get_number(filter, "lower")) && isfinite(vp_get_number(filter, "upper"));
    return vp_part_new(filter, given ? &given_window : &measured_window,
                       vp_filter_input(filter, 0));
}

const vp_filter_class vp_rescale_class = {
    VP_FILTER_CLASS,
    .name = "rescale",
    .summary = "Maps a window of intensities linearly onto out_min to out_max",
    .help = "The window is the image's range unless lower, upper or percentiles set it, and is one "
            "for all components and time points. What lies outside it is clamped. A flat image "
            "gives out_min. Percentiles are exact, as in histogram. NaNs and infinities take no "
            "part in the window; NaN stays NaN.",
    .itk_name = "RescaleIntensity, IntensityWindowing",
    .itk_difference = "The result is floating-point unless it has a type, to which it is rounded "
                      "and not truncated. out_min may be above out_max, which inverts the image.",
    .parameters = parameters,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_rescale(vp_filter *input, double out_min, double out_max)
{
    vp_filter *filter = vp_builtin_after(input, "rescale");
    vp_set_number(filter, "out_min", out_min);
    vp_set_number(filter, "out_max", out_max);
    return vp_filter_checked(filter);
}
