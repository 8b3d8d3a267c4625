/* Hands on labels that a rank can paint only within its portion. They stream if that is all that
 * any rank's readers want. Otherwise they are stored, and the ranks trade them as they do halos. */
#include "Core/plan.h"
#include "Core/ranks.h"
#include "seams.h"

static vp_status inform(vp_filter *part, vp_outline *outline)
{
    part->reads_portion = true;
    part->step_type = VP_U32;
    part->step_components = outline->info->components;
    return VP_OK;
}

static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    const vp_step *step = vp_plan_step(part->pipeline->plan, part);
    uint64_t reaches_out =
        pass == 0 && (step->is_idle || !vp_region_contains(&step->portion, &step->last_region));
    vp_status status = vp_ranks_most(part->pipeline, &reaches_out, 1);
    *kind = reaches_out ? VP_PASS_STEP : VP_PASS_LAST;
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)part, (void)region;
    return vp_run_point(job, NULL);
}

static const vp_filter_class spread_class = {
    VP_FILTER_CLASS,
    .name = "spread_labels",
    .summary = "Gives each rank the labels that it needs of the others' portions",
    .output = VP_OUTPUT_LABELS,
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
};

vp_filter *vp_part_spread(vp_filter *whole, vp_filter *labels)
{
    return vp_part_new(whole, &spread_class, labels);
}
