/* Scan. In one piece it is one pass. Otherwise the first scans each run by itself, and the second
 * puts the total of the runs before it in front. */
#include "GPU/Skeletons/fold.h"

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    int lanes = 1;
    vp_status status = vp_fold_inform(filter, &lanes);
    if (status == VP_OK)
        status = vp_element_describe(filter, vp_fold_type(filter), lanes, outline->info);
    filter->step_type = outline->info->type;
    filter->step_components = outline->info->components;
    return status;
}

/* `totals` has the running totals of the first pass's runs, which need not be this pass's. */
static vp_status carry(vp_glue *glue, const vp_stretch *run, const vp_stretch *totals,
                       vp_scratch *out, int64_t out_at)
{
    const vp_fold_state *state = vp_filter_state(glue->job->filter);
    const vp_c_type *type = vp_fold_type(glue->job->filter);
    int64_t bytes = (int64_t)vp_type_size(type->sample) * type->count;
    vp_status status = VP_OK;
    for (size_t i = 0; i < state->count && status == VP_OK; i++) {
        int64_t from = vp_most(run->start, state->runs[i].start),
                skipped = (from - run->start) * bytes;
        int64_t count =
            vp_least(run->start + run->count, state->runs[i].start + state->runs[i].count) - from;
        if (count <= 0) continue;
        const vp_argument arguments[] = {VP_BIND_SCRATCH("vp_a", run->buffers[0]),
                                         VP_BIND_INTEGER("vp_a_at", run->at[0] + skipped),
                                         VP_BIND_INTEGER("vp_count", count),
                                         VP_BIND_SCRATCH("vp_totals", totals->buffers[0]),
                                         VP_BIND_INTEGER("vp_piece", i),
                                         VP_BIND_SCRATCH("vp_out", out),
                                         VP_BIND_INTEGER("vp_out_at", out_at + skipped),
                                         {0}};
        status = vp_glue_launch(glue, "vp_carry", arguments, (int64_t[]){count, 1, 1}, 1);
    }
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    vp_glue glue = {job};
    vp_feed feed;
    vp_view out = {0};
    vp_stretch totals = {0};
    vp_glue_fold(&glue, NULL, true, &feed);
    vp_status status =
        glue.status != VP_OK ? glue.status : vp_job_own_output(job, job->device, &out);
    if (status == VP_OK && job->pass > 0) status = vp_fold_fetch(job, &totals);
    if (status == VP_OK && job->pass > 0)
        status = vp_fold_spread(&glue, &totals, totals.buffers[0], 0, &(vp_stretch){0});
    int64_t shape[4];
    vp_feed_runs(job, &feed, &out, shape);
    for (size_t i = 0; i < vp_region_tile_count(region, shape) && status == VP_OK; i++) {
        vp_region part = vp_region_tile(region, shape, i);
        vp_stretch run = vp_stretch_of(&feed, &part);
        int64_t out_at = vp_walk_of(&out, &part).steps[0];
        status = job->pass > 0
                     ? carry(&glue, &run, &totals, vp_view_scratch(&out), out_at)
                     : vp_fold_spread(&glue, &run, vp_view_scratch(&out), out_at, &totals);
        if (status == VP_OK && job->kind == VP_PASS_STEP)
            status = vp_fold_record(job, &run, &totals);
    }
    return vp_glue_end(&glue, status);
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass > 0 || filter->in_one_piece ? VP_PASS_LAST : VP_PASS_STEP;
    vp_fold_sort(filter);
    return VP_OK;
}

vp_filter *vp_scan(vp_filter *input, const char *source)
{
    static const vp_filter_class model = {VP_FILTER_CLASS,
                                          "scan",
                                          .tolerance = VP_SUM_TOLERANCE,
                                          .state_size = sizeof(vp_fold_state),
                                          .inform = inform,
                                          .generate = generate,
                                          .next_pass = next_pass,
                                          .finish = vp_fold_finish};
    return vp_filter_checked(
        vp_skeleton_after(input, &model, &(vp_role){source, 2, "T f(T earlier, T later)"}, 1));
}
