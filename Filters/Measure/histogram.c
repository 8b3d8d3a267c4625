/* How many samples lie in each of some equal bins, and their percentiles. */
#include "Core/builtin.h"
#include "Filters/Measure/census.h"
#include "Filters/bounds.h"

#include <string.h>
#include <voxpipe/table.h>

enum { MOST_PERCENTILES = 1024 };

static const vp_parameter parameters[] = {
    {"bins", VP_PARAMETER_INTEGER, "256", "how many bins", 0, 1, VP_MOST_BINS},
    VP_BOUND_PARAMETERS("the first bin's lower edge; if infinite, the least finite sample",
                        "the last bin's upper edge; if infinite, the greatest finite sample"),
    {"mask", VP_PARAMETER_INPUT, NULL, "count only the pixels where this is not 0"},
    {"percentiles", VP_PARAMETER_NUMBER, NULL, "the percentiles to find", VP_PARAMETER_LIST, 0,
     100},
    {0},
};

typedef struct state {
    vp_census census;
    double percents[MOST_PERCENTILES];
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    vp_census_question *question = &own->census.question;
    *question = (vp_census_question){
        .type = vp_filter_input_info(filter, 0)->type,
        .mask = vp_has(filter, "mask"),
        .bins = (size_t)vp_get_number(filter, "bins"),
        .lower = vp_get_number(filter, "lower"),
        .upper = vp_get_number(filter, "upper"),
        .percents = own->percents,
        .percent_count = vp_get_numbers(filter, "percentiles", own->percents, MOST_PERCENTILES)};
    if (question->percent_count > MOST_PERCENTILES)
        return vp_fail(VP_ERR_ARGUMENT, "%zu percentiles are over the limit of %d",
                       question->percent_count, MOST_PERCENTILES);
    outline->passes = vp_census_scans(question);
    outline->cost = 20.0 * outline->passes;
    return vp_bounds_check_ends(filter);
}

static void add_column(vp_data_table *table, const char *name, vp_type type, const void *values)
{
    void *column = vp_data_table_add(table, name, type);
    if (column) memcpy(column, values, vp_data_table_rows(table) * vp_type_size(type));
}

static vp_status publish_tables(vp_filter *filter, const vp_census *census)
{
    const vp_census_question *question = &census->question;
    vp_data_table *table = vp_data_table_new(question->bins);
    add_column(table, "lower", VP_F64, census->edges);
    add_column(table, "upper", VP_F64, census->edges + 1);
    add_column(table, "count", VP_I64, census->counts + 1);
    vp_status status = vp_filter_set_table(filter, "bins", table);
    if (status != VP_OK || question->percent_count == 0) return status;
    table = vp_data_table_new(question->percent_count);
    add_column(table, "percent", VP_F64, question->percents);
    add_column(table, "value", VP_F64, census->percentiles);
    return vp_filter_set_table(filter, "percentiles", table);
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    vp_census *census = &((state *)vp_filter_state(filter))->census;
    vp_status status = vp_census_next(filter, census, pass, VP_PASS_DONE, kind);
    if (status != VP_OK || *kind != VP_PASS_DONE) return status;
    size_t bins = census->question.bins;
    uint64_t count = 0;
    for (size_t bin = 1; bin <= bins; bin++) count += census->counts[bin];
    static const char *const names[] = {"lower", "upper", "count", "below", "above", "nan_count"};
    const double values[] = {census->edges[0],
                             census->edges[bins],
                             (double)count,
                             (double)census->counts[0],
                             (double)census->counts[bins + 1],
                             (double)census->counts[bins + 2]};
    for (size_t i = 0; i < sizeof names / sizeof *names && status == VP_OK; i++)
        status = vp_filter_set_result(filter, names[i], values[i]);
    return status != VP_OK ? status : publish_tables(filter, census);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    return vp_census_scan(job, &((state *)vp_filter_state(filter))->census, region);
}

static void finish(vp_filter *filter)
{
    vp_census_free(&((state *)vp_filter_state(filter))->census);
}

const vp_filter_class vp_histogram_class = {
    VP_FILTER_CLASS,
    .name = "histogram",
    .summary = "Counts the samples in equal bins, and finds percentiles",
    .help = "The results are NumPy's for the samples as doubles, with all components and time "
            "points together. The table bins has the columns lower, upper and count; a bin "
            "includes its lower edge, and the last its upper edge too. The numbers count, below, "
            "above and nan_count say how many samples are in the bins, on either side of them, as "
            "infinities always are, and NaN. The table percentiles has the columns percent and "
            "value. They are exact, interpolated linearly between the two nearest samples, and "
            "leave out NaNs but not what is outside the bins. The input is passed on.",
    .itk_name = "ImageToHistogram",
    .itk_difference = "The edges are NumPy's: the last is not moved beyond the greatest sample, "
                      "and the components share one histogram.",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
};

vp_filter *vp_histogram(vp_filter *input, int bins)
{
    vp_filter *filter = vp_builtin_after(input, "histogram");
    vp_set_number(filter, "bins", bins);
    return vp_filter_checked(filter);
}
