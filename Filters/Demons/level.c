/* The iterations of `demons` at one level, on either engine.
 *
 * An iteration warps the moving image, finds the force, smooths it, advances the field and smooths
 * that. The force's numerator and divisor are smoothed apart and divided afterwards, so each pixel
 * counts by the strength of its edge, and noise in flat regions does not pull as hard as an edge.
 * Every few iterations a tally gives the metric and renews the table of intensities. */
#include "solver.h"

#include "Core/checked.h"

enum { BETWEEN_TALLIES = 5, MOST_REPAIRS = 100 };

/* The share of a force that goes into the next. As it is smoothed again each time, broad motion
 * gathers speed, and crosses regions without edges. */
static const float MOMENTUM = 0.9F;
/* The share of the roughness that is added to each divisor. Without it, flat regions oscillate. */
static const double DAMPING = 0.5;
/* A Gaussian's radius, in sigmas. */
static const double TRUNCATE = 2.5;

typedef vp_demons_solver solver;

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
                                   .k = {at->fixed.weight[0], at->fixed.weight[1],
                                         at->fixed.weight[2], composes ? 0.5F : 0,
                                         composes && !first ? MOMENTUM : 0}};
    const vp_demons_stage advance = {
        composes ? VP_DEMONS_COMPOSE : VP_DEMONS_ADD, own->plan->axes, at->fixed.grid,
        .k = {(float)(DAMPING * own->compared->roughness[level] + 1e-10)}};
    vp_status status =
        make(own, own->warped, vp_demons_stage_at(own, level, VP_DEMONS_WARP),
             (vp_demons_sources){own->field, own->compared->moving[level], own->table}, NULL);
    if (status == VP_OK)
        status = renew(own, &own->force, force,
                       (vp_demons_sources){own->compared->fixed[level], own->warped, own->force},
                       &own->of_force);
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

vp_status vp_demons_run_level(vp_demons_solver *own, int level, vp_demons_course *course)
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
        course->converged = before - vp_demons_mean_square(own) <= plan->tolerance * count * before;
        settled = course->converged && plan->tolerance > 0;
    }
    course->iterations += done;
    own->work += (double)(at->iterations - done) * (double)vp_demons_samples(at->fixed.grid);
    return status == VP_OK ? unfold(own, level, &course->min_jacobian) : status;
}
