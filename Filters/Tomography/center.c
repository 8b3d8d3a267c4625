/* find_center, and the parts behind it and center=auto: one averages rows of the stack into two
 * sinograms, and the next searches them. */
#include "center.h"

#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/text.h"
#include "scan_parameters.h"

#include <stdio.h>
#include <string.h>

/* The first sinogram is of the rows nearest to center_row. The second is of a sixteenth of the
 * detector, within these limits, for when the first shows too little. */
enum { NEAR_ROWS = 8, LEAST_FAR_ROWS = 16, MOST_FAR_ROWS = 64, BANDS = 2 };
/* Confidences: no need to look further; worth a warning; of no use for a volume. */
static const double SURE = 0.95, DOUBTFUL = 0.5, HOPELESS = 0.2;

typedef struct state {
    vp_ct_scan scan; /* first, for the shared hooks */
    vp_range bands[BANDS];
} state;

static vp_range rows_around(const vp_ct_scan *scan, int64_t count)
{
    count = vp_least(count, scan->rows);
    const int64_t first = llround(scan->center_row - (double)(count - 1) / 2);
    const int64_t from = vp_most(0, vp_least(first, scan->rows - count));
    return (vp_range){from, from + count};
}

static vp_status read_state(const vp_filter *whole, const vp_info *stack, state *own)
{
    const vp_status status = vp_ct_scan_read(whole, stack, &own->scan);
    if (status != VP_OK) return status;
    own->bands[0] = rows_around(&own->scan, NEAR_ROWS);
    own->bands[1] = rows_around(
        &own->scan, vp_least(vp_most(own->scan.rows / 32 * 2, LEAST_FAR_ROWS), MOST_FAR_ROWS));
    return VP_OK;
}

/* ---- The sinograms, as the rows of a stack ---- */

static vp_status inform_bands(vp_filter *filter, vp_outline *outline)
{
    vp_info *info = outline->info;
    const vp_status status = read_state(vp_filter_whole(filter), info, vp_filter_state(filter));
    info->type = VP_F32;
    info->size[1] = BANDS;
    info->size[3] = info->components = 1;
    outline->cost = 100;
    return status;
}

static void request_bands(const vp_filter *filter, int input, const vp_region *region,
                          vp_region *needed)
{
    (void)input;
    const state *own = vp_filter_state(filter);
    const vp_range rows = own->bands[BANDS - 1];
    *needed = (vp_region){{0, rows.from, region->index[2], 0},
                          {own->scan.columns, rows.to - rows.from, region->size[2], 1}};
}

typedef struct banding {
    const state *own;
    vp_view in, out;
} banding;

/* So that no sum or square of them overflows. */
static float usable(float value)
{
    return fabsf(value) < 1e30f ? value : 0;
}

/* The median of three columns drops dead pixels and stray counts, and moves no edge. */
static vp_status average_view(void *user, size_t item, int worker)
{
    (void)worker;
    const banding *all = user;
    const vp_region *region = &all->out.region;
    const int64_t z = region->index[2] + (int64_t)item, last = all->own->scan.columns - 1;
    const ptrdiff_t step = all->in.components;
    for (int64_t band = region->index[1]; band < vp_range_of(region, 1).to; band++) {
        const vp_range rows = all->own->bands[band];
        const float share = 1 / (float)(rows.to - rows.from);
        float *mean = vp_view_at(&all->out, region->index[0], band, z, 0);
        memset(mean, 0, (size_t)region->size[0] * sizeof *mean);
        for (int64_t y = rows.from; y < rows.to; y++) {
            const float *row = vp_view_at(&all->in, 0, y, z, 0);
            for (int64_t i = 0, x = region->index[0]; i < region->size[0]; i++, x++) {
                const float a = usable(row[vp_most(x - 1, 0) * step]), b = usable(row[x * step]),
                            c = usable(row[vp_least(x + 1, last) * step]);
                const float low = a < b ? a : b, high = a < b ? b : a, upper = c < high ? c : high;
                mean[i] += share * (upper > low ? upper : low);
            }
        }
    }
    return VP_OK;
}

static vp_status generate_bands(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    banding all = {vp_filter_state(filter)};
    vp_status status = vp_job_input(job, 0, VP_F32, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    return status != VP_OK ? status
                           : vp_job_parallel(job, (size_t)region->size[2], average_view, &all);
}

static const vp_filter_class bands_class = {
    VP_FILTER_CLASS,
    .name = "center_rows",
    .summary = "Averages the rows around center_row",
    .flags = VP_FILTER_HOST,
    .state_size = sizeof(state),
    .inform = inform_bands,
    .request = request_bands,
    .generate = generate_bands,
    .clear = vp_ct_clear_state,
};

/* ---- The axis, as one pixel ---- */

extern const vp_filter_class vp_find_center_class;

static vp_status inform_axis(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    *outline->info = vp_info_make(VP_F64, 1, 1, 1);
    return VP_OK;
}

static vp_status judge(const vp_filter *filter, const state *found, vp_ct_axis axis)
{
    if (axis.turns_back)
        vp_warn(filter, "the scan seems to turn the other way: negate the arc or the angles");
    if (axis.confidence >= DOUBTFUL) return VP_OK;
    char text[400];
    vp_snprintf(
        text, sizeof text,
        "the axis may be at column %.2f, but the confidence is only %.2f. Rows %d to %d were "
        "searched: check that the object is in them (center_row), and that the geometry, the "
        "angles and their direction are right",
        axis.center, axis.confidence, (int)found->bands[BANDS - 1].from,
        (int)found->bands[BANDS - 1].to - 1);
    const bool only_measures =
        strcmp(vp_filter_kind(vp_filter_whole(filter)), vp_find_center_class.name) == 0;
    if (axis.confidence < HOPELESS && !only_measures)
        return vp_fail(VP_ERR_ARGUMENT, "center=auto has failed: %s; or give center a column",
                       text);
    vp_warn(filter, "%s", text);
    return VP_OK;
}

static vp_status generate_axis(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const state *found = vp_filter_state(vp_filter_input(filter, 0));
    vp_ct_axis *best = vp_filter_state(filter);
    vp_view in, out;
    vp_status status = vp_job_input(job, 0, VP_F32, &in);
    if (status == VP_OK) status = vp_job_output(job, &out);
    const int bands = found->scan.rows > NEAR_ROWS ? BANDS : 1;
    for (int band = 0; band < bands && status == VP_OK; band++) {
        vp_ct_axis axis = {0};
        status = vp_ct_find_axis(job, &found->scan, vp_view_at(&in, 0, band, 0, 0),
                                 in.stride_bytes[2] / (ptrdiff_t)sizeof(float), &axis);
        if (band == 0 || axis.confidence > best->confidence) *best = axis;
        if (best->confidence >= SURE) break;
    }
    if (status != VP_OK) return status;
    *(double *)out.data = best->center;
    return judge(filter, found, *best);
}

static void publish(vp_filter *filter)
{
    const vp_ct_axis *axis = vp_filter_state(filter);
    vp_filter_set_result(filter, "center", axis->center);
    vp_filter_set_result(filter, "confidence", axis->confidence);
}

static const vp_filter_class axis_class = {
    VP_FILTER_CLASS,
    .name = "center_search",
    .summary = "Finds the axis in sinograms",
    .flags = VP_FILTER_HOST | VP_FILTER_GLOBAL,
    .state_size = sizeof(vp_ct_axis),
    .inform = inform_axis,
    .generate = generate_axis,
    .finish = publish,
};

vp_filter *vp_ct_part_center(vp_filter *whole, vp_filter *stack)
{
    vp_filter *axis = vp_part_new(whole, &axis_class, vp_part_new(whole, &bands_class, stack));
    /* A later update of another region then needs no second search. */
    vp_set(axis, "keep", "true");
    return vp_part_publish(axis);
}

vp_status vp_ct_read_axis(vp_job *job, int input, double *center)
{
    vp_view axis;
    const vp_status status = vp_job_input(job, input, VP_F64, &axis);
    if (status == VP_OK) *center = *(const double *)axis.data;
    return status;
}

/* ---- find_center ---- */

static vp_status generate_nothing(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)job, (void)filter, (void)region;
    return VP_OK;
}

static const vp_filter_class demand_class = {
    VP_FILTER_CLASS,
    .name = "center_demand",
    .summary = "Asks for the axis, as only a measuring step runs unasked",
    .output = VP_OUTPUT_INPUT,
    .flags = VP_FILTER_HOST,
    .generate = generate_nothing,
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    const vp_info stack = vp_ct_input_stack(filter);
    return read_state(filter, &stack, vp_filter_state(filter));
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return vp_part_new(filter, &demand_class, vp_ct_part_center(filter, vp_ct_part_stack(filter)));
}

static const vp_parameter parameters[] = {VP_CT_CIRCLE_PARAMETERS, {0}};

const vp_filter_class vp_find_center_class = {
    VP_FILTER_CLASS,
    .name = "find_center",
    .summary = "Measures center, the column of the rotation axis, and a confidence in it",
    .help = "The input is a stack of projections or a 2D sinogram, best of attenuation, and is "
            "passed on. Only 16 to 64 rows around center_row are read, of the first component and "
            "time point; NaN and "
            "infinities count as 0. The confidence is from 0 to 1: under 0.5 there is a warning, "
            "and under 0.2 center=auto fails.",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .state_size = sizeof(state),
    .inform = inform,
    .changed = vp_ct_file_changed,
    .clear = vp_ct_clear_state,
    .expand = expand,
};

vp_filter *vp_find_center(vp_filter *input)
{
    return vp_builtin_after(input, "find_center");
}
