/* Passes labels on to a narrower type, unless that would make several of them one. */
#include "watershed.h"

#include "Filters/Measure/census.h"
#include "Filters/labels.h"

typedef struct state {
    vp_census census;
    int last_pass; /* -1 during the scans */
} state;

static vp_status inform(vp_filter *part, vp_outline *outline)
{
    vp_census_question *question = &((state *)vp_filter_state(part))->census.question;
    *question = (vp_census_question){.type = outline->info->type, .needs_range = true};
    outline->passes = vp_census_scans(question) + 1;
    return VP_OK;
}

/* The census gives a double, so the limits for the wide types leave room for its rounding. */
static double limit_of(vp_type type)
{
    if (type == VP_F64) return 0x1p53 - 1;
    return type == VP_I64 ? 0x1p63 - 1024 : (double)vp_greatest_label(type);
}

static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    state *own = vp_filter_state(part);
    const vp_status status = vp_census_next(part, &own->census, pass, VP_PASS_LAST, kind);
    own->last_pass = *kind == VP_PASS_LAST ? pass : -1;
    const vp_type type = vp_filter_cast_type(vp_filter_whole(part));
    const double limit = limit_of(type);
    if (status != VP_OK || *kind != VP_PASS_LAST || own->census.most <= limit) return status;
    return vp_fail(VP_ERR_ARGUMENT,
                   "the labels reach %.0f, but those of type %s end at %.0f; choose a wider type",
                   own->census.most, vp_type_name(type), limit);
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    state *own = vp_filter_state(part);
    return vp_job_pass(job) == own->last_pass ? vp_run_point(job, NULL)
                                              : vp_census_scan(job, &own->census, region);
}

static void finish(vp_filter *part)
{
    vp_census_free(&((state *)vp_filter_state(part))->census);
}

static const vp_filter_class guard_class = {
    VP_FILTER_CLASS,
    .name = "fit_labels",
    .summary = "Checks that the whole's type holds every label",
    .output = VP_OUTPUT_SAME_TYPE,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
};

vp_filter *vp_watershed_guard(vp_filter *filter, vp_filter *labels, vp_type type)
{
    const vp_type cast = vp_filter_cast_type(filter);
    const vp_type markers = vp_filter_input_info(filter, VP_WATERSHED_MARKERS)->type;
    const bool is_safe = !cast || cast == type || (cast == VP_I64 && markers == VP_I64) ||
                         (type == VP_U32 && vp_type_size(cast) == sizeof(uint64_t));
    return is_safe ? labels : vp_part_new(filter, &guard_class, labels);
}
