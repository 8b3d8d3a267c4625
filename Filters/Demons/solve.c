/* The iterations of `demons`, on either engine.
 *
 * An iteration warps the moving image, finds the force, smooths it, advances the field and smooths
 * that. The force's numerator and divisor are smoothed apart and divided afterwards, so each pixel
 * counts by the strength of its edge, and noise in flat regions does not pull as hard as an edge.
 * Every few iterations a tally gives the metric and renews the table of intensities. */
#include "solver.h"

#include "Core/checked.h"
#include "Core/geometry.h"

#include <voxpipe/opencl.h>

enum { BETWEEN_TALLIES = 5, MOST_REPAIRS = 100 };

/* The share of a force that goes into the next. As it is smoothed again each time, broad motion
 * gathers speed, and crosses regions without edges. */
static const float MOMENTUM = 0.9F;
/* The share of the roughness that is added to each divisor. Without it, flat regions oscillate. */
static const double DAMPING = 0.5;
/* A Gaussian's radius, in sigmas. */
static const double TRUNCATE = 2.5;

typedef vp_demons_solver solver;

/* What a time point came to. */
typedef struct outcome {
    double metric_before, metric, overlap, explained, min_jacobian;
    int64_t iterations;
    bool converged;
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
    for (int i = 0; i < plan->level_count && status == VP_OK; i++)
        status = engine->calls->allocate(
            engine, (size_t)vp_demons_plane(plan->levels[i].fixed.grid), &own->fixed[i]);
    for (int i = 0; i < plan->moving_count && status == VP_OK; i++)
        status = engine->calls->allocate(engine, (size_t)vp_demons_plane(plan->moving[i].grid),
                                         &own->moving[i]);
    return status;
}

static vp_status make(solver *own, vp_demons_buffer *to, vp_demons_stage stage,
                      vp_demons_sources from, const vp_demons_blur *blur)
{
    const bool blurs = blur && blur->radius[0] + blur->radius[1] + blur->radius[2] > 0;
    return own->engine.calls->make(&own->engine, to, &stage, from, blurs ? blur : NULL);
}

/* Replaces the field or the force, which may be among the sources. */
static vp_status renew(solver *own, vp_demons_buffer **buffer, vp_demons_stage stage,
                       vp_demons_sources from, const vp_demons_blur *blur)
{
    vp_demons_buffer *old = *buffer;
    *buffer = own->idle;
    own->idle = old;
    return make(own, *buffer, stage, from, blur);
}

/* ---- A level ---- */

/* A sigma grows with the level's pixels. Along an axis that has been halved less often than the
 * others, it grows in pixels instead, but no further than the greatest of them. */
static vp_status set_blur(solver *own, vp_demons_blur *blur, int level, const double pixels[3])
{
    const vp_demons_scale *scale = &own->plan->levels[level].fixed;
    const double growth =
        (double)vp_most(scale->factor[0], vp_most(scale->factor[1], scale->factor[2]));
    const double greatest = fmax(pixels[0], fmax(pixels[1], pixels[2]));
    for (int axis = 0; axis < 3; axis++) {
        const double sigma = fmin(pixels[axis] * growth / scale->factor[axis], greatest);
        const int radius = blur->radius[axis] =
            scale->grid.size[axis] > 1 ? (int)lround(TRUNCATE * sigma) : 0;
        double weights[VP_DEMONS_REACH + 1] = {1}, sum = 1;
        for (int k = 1; k <= radius; k++) {
            weights[k] = exp(-0.5 * k * k / (sigma * sigma));
            sum += 2 * weights[k];
        }
        for (int k = 0; k <= VP_DEMONS_REACH; k++)
            blur->weights[axis][k] = (float)(weights[k] / sum);
    }
    return own->engine.calls->write(&own->engine, blur->copy, (const float *)blur->weights,
                                    sizeof blur->weights / sizeof(float));
}

/* The coarsest level starts from 0, and the others from the one before. */
static vp_status start_field(solver *own, int level)
{
    const vp_demons_level *at = &own->plan->levels[level];
    vp_demons_stage stage = {VP_DEMONS_ZERO, own->plan->axes, at->fixed.grid};
    if (level + 1 < own->plan->level_count) {
        const vp_demons_scale *fine = &at->fixed, *coarse = &at[1].fixed;
        stage.kind = VP_DEMONS_ENLARGE;
        stage.from = coarse->grid;
        vp_demons_narrow(stage.map,
                         vp_affine_after(vp_demons_to_scale(coarse), vp_demons_from_scale(fine)));
        for (int axis = 0; axis < 3; axis++)
            stage.k[axis] = (float)coarse->factor[axis] / (float)fine->factor[axis];
    }
    return renew(own, &own->field, stage, (vp_demons_sources){own->field}, NULL);
}

static vp_status iterate(solver *own, int level, bool first)
{
    const vp_demons_level *at = &own->plan->levels[level];
    const bool composes = own->plan->composes;
    const vp_demons_stage force = {VP_DEMONS_FORCE, own->plan->axes, at->fixed.grid,
                                   .k = {at->weight[0], at->weight[1], at->weight[2],
                                         composes ? 0.5F : 0, composes && !first ? MOMENTUM : 0}};
    const vp_demons_stage advance = {composes ? VP_DEMONS_COMPOSE : VP_DEMONS_ADD, own->plan->axes,
                                     at->fixed.grid,
                                     .k = {(float)(DAMPING * own->roughness[level] + 1e-10)}};
    vp_status status =
        make(own, own->warped, vp_demons_stage_at(own, level, VP_DEMONS_WARP),
             (vp_demons_sources){own->field, own->moving[at->moving], own->table}, NULL);
    if (status == VP_OK)
        status =
            renew(own, &own->force, force,
                  (vp_demons_sources){own->fixed[level], own->warped, own->force}, &own->of_force);
    if (status == VP_OK)
        status = renew(own, &own->field, advance, (vp_demons_sources){own->field, own->force},
                       &own->of_field);
    own->work += (double)vp_demons_samples(at->fixed.grid);
    return status == VP_OK ? vp_job_progress(own->engine.job, own->work / own->all_work) : status;
}

/* Finds the least Jacobian. A diffeomorphic field that folds is smoothed until it does not. */
static vp_status unfold(solver *own, int level, double *least)
{
    const vp_demons_stage stage = vp_demons_stage_at(own, level, VP_DEMONS_JACOBIAN);
    for (int repairs = 0;; repairs++) {
        vp_status status = make(own, own->warped, stage, (vp_demons_sources){own->field}, NULL);
        if (status == VP_OK)
            status =
                own->engine.calls->extremes(&own->engine, &own->extremes, own->warped, stage.grid);
        if (status != VP_OK) return status;
        *least = INFINITY;
        for (int i = 0; i < VP_DEMONS_STRANDS; i++)
            if (own->extremes.least[i] < *least) *least = own->extremes.least[i];
        /* The margin is for the rounding of the result. */
        if (*least > 0.01 || !own->plan->composes || repairs == MOST_REPAIRS) return VP_OK;
        const double sigma = 0.5 + repairs / 8.0;
        status = set_blur(own, &own->of_field, level, (const double[]){sigma, sigma, sigma});
        if (status == VP_OK)
            status = renew(own, &own->field, vp_demons_stage_at(own, level, VP_DEMONS_COPY),
                           (vp_demons_sources){own->field}, &own->of_field);
        if (status != VP_OK) return status;
    }
}

static vp_status run_level(solver *own, int level, outcome *result)
{
    const vp_demons_plan *plan = own->plan;
    const vp_demons_level *at = &plan->levels[level];
    vp_status status = start_field(own, level);
    if (status == VP_OK) status = set_blur(own, &own->of_field, level, plan->sigma);
    if (status == VP_OK) status = set_blur(own, &own->of_force, level, plan->update_sigma);
    if (status == VP_OK) status = vp_demons_take_fitted_tally(own, level);
    int done = 0;
    for (bool settled = false; done < at->iterations && !settled && status == VP_OK;) {
        const double before = vp_demons_mean_square(own);
        const int count = (int)vp_least(BETWEEN_TALLIES, at->iterations - done);
        if (done > 0) status = vp_demons_renew_table(own);
        for (int i = 0; i < count && status == VP_OK; i++)
            status = iterate(own, level, done++ == 0);
        if (status == VP_OK) status = vp_demons_take_tally(own, level);
        result->converged = before - vp_demons_mean_square(own) <= plan->tolerance * count * before;
        settled = result->converged && plan->tolerance > 0;
    }
    result->iterations += done;
    own->work += (double)(at->iterations - done) * (double)vp_demons_samples(at->fixed.grid);
    return status == VP_OK ? unfold(own, level, &result->min_jacobian) : status;
}

/* ---- A time point ---- */

static vp_status compare_images(solver *own, outcome *result)
{
    const int *size = own->plan->levels[0].fixed.grid.size;
    const double width = vp_demons_width(own, VP_DEMONS_FIXED);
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

static vp_status solve_at(solver *own, int64_t time, outcome *result)
{
    const vp_demons_plan *plan = own->plan;
    bool flat = false;
    *result = (outcome){.explained = 1, .min_jacobian = 1, .converged = true};
    vp_status status = vp_demons_prepare(own, time, &flat);
    if (status == VP_OK) status = compare_images(own, result);
    result->metric_before = result->metric;
    if (!flat && result->metric > 0) {
        for (int level = plan->level_count - 1; level >= 0 && status == VP_OK; level--)
            status = run_level(own, level, result);
        if (status == VP_OK) status = compare_images(own, result);
        if (status == VP_OK) result->explained = vp_demons_explained(&own->tally);
    }
    vp_demons_stage total = vp_demons_stage_at(own, 0, VP_DEMONS_TOTAL);
    vp_demons_narrow(total.map, plan->gain);
    vp_demons_narrow(total.drift, plan->drift);
    if (status == VP_OK)
        status = make(own, own->idle, total, (vp_demons_sources){own->field}, NULL);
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
                   {"min_jacobian", all->min_jacobian},
                   {"iterations", (double)all->iterations},
                   {"converged", all->converged}};
    if (all->overlap < 0.25)
        vp_warn(part, "the input overlaps only %.2g%% of 'fixed'; the rest of the field is a guess",
                100 * all->overlap);
    if (all->explained < 0.1)
        vp_warn(part,
                "the images hardly match: the input explains %.0f%% of the variance of 'fixed'; "
                "if they start far apart, align them with register first",
                100 * all->explained);
    if (!all->converged && plan->tolerance > 0)
        vp_warn(part, "it has not converged: the metric was still falling; raise iterations, or "
                      "align the images with register first");
    if (all->min_jacobian <= 0)
        vp_warn(part, "the field folds: its least Jacobian is %.3g; raise sigma",
                all->min_jacobian);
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
    for (const vp_demons_level *at = plan->levels; at < plan->levels + plan->level_count; at++)
        own->all_work += (double)times * at->iterations * (double)vp_demons_samples(at->fixed.grid);
    status = vp_job_progress(job, 0);
    if (status == VP_OK) status = allocate_all(own);

    outcome all = {.overlap = 1, .explained = 1, .min_jacobian = INFINITY, .converged = true}, one;
    for (int64_t time = 0; time < times && status == VP_OK; time++) {
        status = solve_at(own, time, &one);
        if (status == VP_ERR_ARGUMENT && times > 1)
            vp_fail(status, "at time point %lld, %s", (long long)time, vp_last_error());
        all.metric_before += one.metric_before / (double)times;
        all.metric += one.metric / (double)times;
        all.overlap = fmin(all.overlap, one.overlap);
        all.explained = fmin(all.explained, one.explained);
        all.min_jacobian = fmin(all.min_jacobian, one.min_jacobian);
        all.iterations = vp_most(all.iterations, one.iterations);
        all.converged &= one.converged;
    }
    return status == VP_OK ? publish(part, plan, &all) : status;
}
