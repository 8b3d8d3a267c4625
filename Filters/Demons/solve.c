/* `demons` for each time point: what to compare, the levels in turn, and the numbers.
 *
 * A curve from one image's values to the other's is the most exact way to compare them, but fails
 * where no curve exists, as between T1 and T2: there the blend of two tissues at their border has
 * the value of a third. The metric does not show that. Edges suit any contrasts. So the coarse
 * levels, which cost little, are run both ways, and both fields are judged both ways. Each wins its
 * own test, so what counts is by how much. A wrong comparison also crushes tissue to be satisfied,
 * so a small Jacobian counts against a field. */
#include "solver.h"

#include "Core/checked.h"
#include "Core/geometry.h"

#include <voxpipe/opencl.h>

/* The most samples in a level that is run both ways, unless it is the coarsest. */
enum { TRIAL_SAMPLES = 1 << 18 };
/* Edges win only if the curve's fault is more than this many times theirs. */
static const double CLEAR_WIN = 1.5;
/* Images match if their metric is under this share of the roughness: about a tenth of a pixel. */
static const double MATCHED = 0.01;

typedef vp_demons_solver solver;

/* What a time point came to. */
typedef struct outcome {
    double metric_before, metric, overlap, explained;
    vp_demons_course course;
    bool by_edges;
    bool failed; /* the images differ, and the field that was found made that worse */
} outcome;

static vp_status allocate_all(solver *own)
{
    const vp_demons_plan *plan = own->plan;
    vp_demons_engine *engine = &own->engine;
    const size_t plane = (size_t)vp_demons_plane(plan->levels[0].fixed.grid);
    const size_t weights = sizeof own->of_field.weights / sizeof(float);
    engine->widest = plane * (size_t)vp_demons_channels(VP_DEMONS_FORCE, plan->axes);
    const struct {
        vp_demons_buffer **buffer;
        size_t floats;
    } buffers[] = {{&own->field, engine->widest},     {&own->force, engine->widest},
                   {&own->idle, engine->widest},      {&own->warped, plane},
                   {&own->table, VP_DEMONS_BINS + 1}, {&own->of_field.copy, weights},
                   {&own->of_force.copy, weights}};
    vp_status status = VP_OK;
    for (size_t i = 0; i < VP_COUNT(buffers) && status == VP_OK; i++)
        status = engine->calls->allocate(engine, buffers[i].floats, buffers[i].buffer);
    return status;
}

/* ---- Curve or edges ---- */

/* The finest level that is run both ways; `level_count` if none is. */
static int trial_level(const vp_demons_plan *plan)
{
    if (plan->contrast != VP_DEMONS_AUTO) return plan->level_count;
    int level = plan->level_count - 1;
    while (level > 0 && vp_demons_samples(plan->levels[level - 1].fixed.grid) <= TRIAL_SAMPLES)
        level--;
    return level;
}

static vp_status run_levels(solver *own, int coarsest, int finest, outcome *result)
{
    vp_status status = VP_OK;
    own->compared = &own->values;
    for (int level = coarsest; level >= finest && status == VP_OK; level--) {
        if (result->by_edges) status = vp_demons_turn_to_edges(own, level);
        if (status == VP_OK) status = vp_demons_run_level(own, level, &result->course);
    }
    return status;
}

/* Runs the levels down to `finest`, whose edges must be there by then, and marks the field. */
static vp_status try_out(solver *own, int finest, outcome *result, double *fault)
{
    vp_status status = run_levels(own, own->plan->level_count - 1, finest, result);
    *fault = 1 / sqrt(fmax(result->course.min_jacobian, 0.02));
    for (int way = 0; way < 2 && status == VP_OK; way++) {
        own->compared = way ? &own->edges : &own->values;
        status = vp_demons_take_fitted_tally(own, finest);
        *fault *= vp_demons_mean_square(own);
    }
    return status;
}

static vp_status copy_field(solver *own, int level, vp_demons_buffer *to, vp_demons_buffer *from)
{
    const vp_demons_stage stage = vp_demons_stage_at(own, level, VP_DEMONS_COPY);
    return own->engine.calls->make(&own->engine, to, &stage, (vp_demons_sources){from}, NULL);
}

/* Leaves the winner's field and outcome. */
static vp_status hold_trial(solver *own, int level, outcome *result)
{
    const vp_demons_plan *plan = own->plan;
    outcome rival = *result;
    rival.by_edges = true;
    double of_edges = 0, of_curve = 0;
    vp_status status =
        vp_demons_provide(own, &own->rival, plan->levels[level].fixed.grid, plan->axes);
    if (status == VP_OK) status = try_out(own, level, &rival, &of_edges);
    if (status == VP_OK) status = copy_field(own, level, own->rival, own->field);
    if (status == VP_OK) status = try_out(own, level, result, &of_curve);
    if (status != VP_OK || CLEAR_WIN * of_edges >= of_curve) return status;
    *result = rival;
    return copy_field(own, level, own->field, own->rival);
}

/* ---- A time point ---- */

static vp_status compare_images(solver *own, outcome *result)
{
    const int *size = own->plan->levels[0].fixed.grid.size;
    const double width = vp_demons_width(own, VP_DEMONS_FIXED);
    own->compared = &own->values;
    vp_status status = vp_demons_take_fitted_tally(own, 0);
    if (status != VP_OK) return status;
    result->overlap = vp_demons_pixels_tallied(own) / ((double)size[0] * size[1] * size[2]);
    result->metric = vp_demons_mean_square(own) * width * width;
    if (result->overlap > 0) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT,
                   "the images do not overlap; align them with register first, and give its "
                   "transform as initial:\n  input: %s\n  fixed: %s",
                   vp_grid_text(vp_filter_input_info(own->part, VP_DEMONS_MOVING)).text,
                   vp_grid_text(vp_filter_input_info(own->part, VP_DEMONS_FIXED)).text);
}

/* Goes back to no deformation. That is the answer if the images then match, and else a failure. */
static vp_status discard_field(solver *own, outcome *result)
{
    const vp_demons_stage zero = vp_demons_stage_at(own, 0, VP_DEMONS_ZERO);
    vp_status status =
        own->engine.calls->make(&own->engine, own->field, &zero, (vp_demons_sources){0}, NULL);
    if (status == VP_OK) status = compare_images(own, result);
    result->failed = vp_demons_mean_square(own) > MATCHED * own->values.roughness[0];
    result->course.min_jacobian = 1;
    result->course.converged = true;
    return status;
}

static vp_status solve_at(solver *own, int64_t time, outcome *result)
{
    const vp_demons_plan *plan = own->plan;
    bool flat = false;
    *result = (outcome){.explained = 1, .course = {.min_jacobian = 1, .converged = true}};
    vp_status status = vp_demons_prepare(own, time, &flat);
    if (status == VP_OK) status = compare_images(own, result);
    result->metric_before = result->metric;
    if (status == VP_OK && !flat && result->metric > 0) {
        const int tried = trial_level(plan);
        result->by_edges = plan->contrast == VP_DEMONS_BY_EDGES;
        if (tried < plan->level_count) status = hold_trial(own, tried, result);
        if (status == VP_OK) status = run_levels(own, tried - 1, 0, result);
        if (status == VP_OK) status = compare_images(own, result);
        if (status == VP_OK && result->metric > result->metric_before)
            status = discard_field(own, result);
        if (status == VP_OK) result->explained = vp_demons_explained(&own->tally);
    }
    vp_demons_stage total = vp_demons_stage_at(own, 0, VP_DEMONS_TOTAL);
    vp_demons_narrow(total.map, plan->gain);
    vp_demons_narrow(total.drift, plan->drift);
    if (status == VP_OK)
        status = own->engine.calls->make(&own->engine, own->idle, &total,
                                         (vp_demons_sources){own->field}, NULL);
    return status == VP_OK ? own->engine.calls->hand_out(&own->engine, own->idle, total.grid, time)
                           : status;
}

static vp_status publish(vp_filter *part, const vp_demons_plan *plan, const outcome *all)
{
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"metric_before", all->metric_before},
                   {"metric", all->metric},
                   {"overlap", all->overlap},
                   {"min_jacobian", all->course.min_jacobian},
                   {"iterations", (double)all->course.iterations},
                   {"converged", all->course.converged && !all->failed},
                   {"edges", all->by_edges}};
    if (all->overlap < 0.25)
        vp_warn(part, "the input overlaps only %.2g%% of 'fixed'; the rest of the field is a guess",
                100 * all->overlap);
    if (all->explained < 0.1)
        vp_warn(part,
                "the images hardly match: the input explains %.0f%% of the variance of 'fixed'; "
                "if they start far apart, align them with register first",
                100 * all->explained);
    if (all->failed)
        vp_warn(part, "the deformation that it found made the match worse, and is left out; try "
                      "another contrast or fewer levels, or align the images with register first");
    if (!all->course.converged && plan->tolerance > 0)
        vp_warn(part, "it has not converged: the metric was still falling; raise iterations, or "
                      "align the images with register first");
    if (all->course.min_jacobian <= 0)
        vp_warn(part, "the field folds: its least Jacobian is %.3g; raise sigma",
                all->course.min_jacobian);
    vp_status status = VP_OK;
    for (size_t i = 0; i < VP_COUNT(numbers) && status == VP_OK; i++)
        status = vp_filter_set_result(part, numbers[i].name, numbers[i].value);
    return status;
}

vp_status vp_demons_solve(vp_job *job, vp_filter *part, const vp_demons_plan *plan)
{
    const int64_t times = vp_filter_input_info(part, VP_DEMONS_MOVING)->size[3];
    void *memory = NULL;
    vp_status status = vp_job_memory(job, sizeof(solver), &memory);
    if (status != VP_OK) return status;
    solver *own = memory;
    *own = (solver){
        {vp_job_is_opencl(job) ? &vp_demons_on_device : &vp_demons_on_host, job}, plan, part};
    for (int level = 0; level < plan->level_count; level++)
        own->all_work += (level < trial_level(plan) ? 1.0 : 2.0) * (double)times *
                         plan->levels[level].iterations *
                         (double)vp_demons_samples(plan->levels[level].fixed.grid);
    status = vp_job_progress(job, 0);
    if (status == VP_OK) status = allocate_all(own);

    outcome all = {.overlap = 1,
                   .explained = 1,
                   .course = {.min_jacobian = INFINITY, .converged = true}},
            one;
    for (int64_t time = 0; time < times && status == VP_OK; time++) {
        status = solve_at(own, time, &one);
        if (status == VP_ERR_ARGUMENT && times > 1)
            vp_fail(status, "at time point %lld, %s", (long long)time, vp_last_error());
        all.metric_before += one.metric_before / (double)times;
        all.metric += one.metric / (double)times;
        all.overlap = fmin(all.overlap, one.overlap);
        all.explained = fmin(all.explained, one.explained);
        all.course.min_jacobian = fmin(all.course.min_jacobian, one.course.min_jacobian);
        all.course.iterations = vp_most(all.course.iterations, one.course.iterations);
        all.course.converged &= one.course.converged;
        all.by_edges |= one.by_edges;
        all.failed |= one.failed;
    }
    return status == VP_OK ? publish(part, plan, &all) : status;
}
