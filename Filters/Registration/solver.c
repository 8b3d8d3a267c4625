/* Takes a registration through its levels. */
#include "solver.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/vector.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>

enum {
    MOST_LEVELS = VP_REG_MOST_STAGES,
    PROBE_BLOCKS = 4,   /* for the range of a stage's values */
    SEARCH_BLOCKS = 4,  /* where the images are of one size */
    REPORT_BLOCKS = 32, /* for the metric that is reported */
    SEARCH_ITERATIONS = 12,
    SEARCH_ROUNDS = 16,
    FINALISTS = 4
};
/* By dimensions: the fewest pixels of each image that make a level worth having. */
static const double LEAST_PIXELS[] = {[2] = 500, [3] = 1500};
/* The search also uses a level that has only this share of them. */
static const double SEARCH_FILL = 0.2;
/* The share of the values at either end that a range leaves out. */
static const double TAIL = 0.002;
/* The step, in pixels of a level, at which it is done. */
static const double SEARCH_TOLERANCE = 0.1, COARSE_TOLERANCE = 0.02, FINE_TOLERANCE = 0.002;

static const char *const names[] = {"'fixed'", "the input"}, *const masks[] = {"mask",
                                                                               "moving_mask"};

typedef struct run {
    vp_reg_solver solver;
    vp_reg_level levels[MOST_LEVELS]; /* the finest first */
    int level_count;
    int search_count; /* those, and one more if the search can use a coarser one */
    vp_reg_candidate candidates[VP_REG_MOST_CANDIDATES];
    int candidate_count;
} run;

static double determinant(const vp_affine *map)
{
    double across[3];
    vp_cross(map->matrix[1], map->matrix[2], across);
    return vp_dot(map->matrix[0], across);
}

/* The volume or area that is not left out, after a transform. */
static double extent_of(const vp_reg_solver *solver, int which, vp_affine transform)
{
    const vp_reg_image *image = &solver->images[which];
    const vp_affine map = vp_affine_after(transform, image->pyramid.stages->to_space);
    const double(*m)[3] = map.matrix;
    double across[3];
    vp_cross((double[]){m[0][0], m[1][0], m[2][0]}, (double[]){m[0][1], m[1][1], m[2][1]}, across);
    return image->share * (double)image->pyramid.stages->pixels *
           (solver->dimensions == 3 ? fabs(determinant(&map)) : vp_norm(across));
}

/* ---- Getting ready ---- */

static vp_status fail_empty(const vp_reg_task *task, int which)
{
    if (!task->masks[which])
        return vp_fail(VP_ERR_ARGUMENT, "%s has no finite values", names[which]);
    return vp_fail(VP_ERR_ARGUMENT, "'%s' is empty, or %s has no finite values in it", masks[which],
                   names[which]);
}

static vp_status open_images(vp_reg_solver *solver, const vp_filter *filter)
{
    vp_reg_engine *engine = &solver->engine;
    const vp_unit unit = vp_filter_input_info(filter, solver->task->inputs[VP_REG_FIXED])->unit;
    vp_status status = VP_OK;
    for (int i = 0; i < 2; i++) {
        vp_reg_pyramid *pyramid = &solver->images[i].pyramid;
        pyramid->input = solver->task->inputs[i];
        pyramid->mask = solver->task->masks[i];
        const vp_info *info = vp_filter_input_info(filter, pyramid->input);
        status = vp_reg_plan_pyramid(info, unit, pyramid);
        if (status != VP_OK) return status;
        solver->dimensions = vp_reg_dimensions(info);
        const vp_reg_stage *last = &pyramid->stages[pyramid->stage_count - 1];
        status = engine->does->allocate(
            engine->job, (size_t)(last->start + last->pixels) * sizeof(float), &pyramid->memory);
        if (status == VP_OK) status = engine->does->build(engine, pyramid);
        if (status == VP_OK) status = vp_job_progress(engine->job, 0.2 * (i + 1));
        if (status != VP_OK) return status;
    }
    vp_reg_frame(solver->images[VP_REG_FIXED].pyramid.stages, solver->axes);
    for (int i = 0; i < 2 && status == VP_OK; i++) {
        status = vp_reg_survey(engine, &solver->images[i], solver->axes);
        if (status == VP_OK && solver->images[i].share == 0) status = fail_empty(solver->task, i);
    }
    return status;
}

/* The stage whose pixels are nearest in size to `scale`. */
static const vp_reg_stage *stage_near(const vp_reg_pyramid *pyramid, double scale)
{
    const vp_reg_stage *stage = pyramid->stages, *last = stage + pyramid->stage_count - 1;
    while (stage < last && stage[0].scale * stage[1].scale < scale * scale) stage++;
    return stage;
}

static void plan_levels(run *all)
{
    const vp_reg_image *images = all->solver.images;
    const double finest = fmax(images[0].pyramid.stages->scale, images[1].pyramid.stages->scale);
    for (int n = 0; n < MOST_LEVELS && all->level_count < all->solver.task->levels; n++) {
        vp_reg_level level = {0};
        bool is_new = n == 0;
        double fill = INFINITY;
        for (int i = 0; i < 2; i++) {
            const vp_reg_stage *stage = stage_near(&images[i].pyramid, ldexp(finest, n));
            fill = fmin(fill, images[i].share * (double)stage->pixels /
                                  LEAST_PIXELS[all->solver.dimensions]);
            is_new = is_new || stage != all->levels[all->level_count - 1].stages[i];
            level.stages[i] = stage;
            level.scale = fmax(level.scale, stage->scale);
        }
        if (!is_new) continue;
        if (n == 0 || fill >= SEARCH_FILL) all->levels[all->search_count++] = level;
        if (n > 0 && fill < 1) return;
        all->level_count++;
    }
}

/* A level has half the samples of the next finer, and no more than its pixels can use. */
static int blocks_at(const run *all, int level)
{
    const double pixels = (double)all->levels[level].stages[VP_REG_FIXED]->pixels;
    const double wanted = fmin(ldexp(all->solver.task->samples, -level), 4 * pixels);
    return (int)fmax(SEARCH_BLOCKS, ceil(wanted / VP_REG_BLOCK));
}

/* Most samples of a much larger fixed image miss the moving one. */
static int search_blocks(const vp_reg_solver *solver)
{
    const double ratio = extent_of(solver, VP_REG_FIXED, VP_AFFINE_IDENTITY) /
                         extent_of(solver, VP_REG_MOVING, VP_AFFINE_IDENTITY);
    return SEARCH_BLOCKS * (int)fmax(1, fmin(round(ratio), 8));
}

static vp_status allocate(run *all)
{
    vp_reg_solver *solver = &all->solver;
    vp_reg_engine *engine = &solver->engine;
    const int blocks =
        (int)vp_most(vp_most(blocks_at(all, 0), search_blocks(solver)), REPORT_BLOCKS);
    engine->capacity = (int)vp_most(blocks, (int64_t)SEARCH_BLOCKS * VP_REG_MOST_POSES);
    const size_t block = sizeof(float) * VP_REG_BLOCK_FLOATS, capacity = (size_t)engine->capacity,
                 cells = sizeof(float) * VP_REG_MOST_CELLS * VP_REG_MOST_POSES;
    vp_job *job = engine->job;
    vp_status status = engine->does->allocate(job, block * (size_t)blocks, &engine->points);
    if (status == VP_OK) status = engine->does->allocate(job, block * capacity, &engine->warped);
    if (status == VP_OK) status = engine->does->prepare(engine);
    if (status == VP_OK)
        status = vp_job_memory(job, block * (size_t)blocks, (void **)&solver->points);
    if (status == VP_OK) status = vp_job_memory(job, cells, (void **)&solver->tables);
    if (status == VP_OK) status = vp_job_memory(job, cells, (void **)&solver->histograms);
    if (status == VP_OK)
        status = vp_job_memory(job, sizeof(float) * VP_REG_SUMS * capacity, (void **)&solver->sums);
    return status;
}

/* Gives the engine points of an image, as its `chosen` says. */
static vp_status scatter(vp_reg_solver *solver, const vp_reg_image *image, int blocks)
{
    vp_reg_engine *engine = &solver->engine;
    vp_reg_draw(image, blocks, solver->points);
    solver->blocks = blocks;
    return engine->does->write(engine->job, engine->points, solver->points,
                               sizeof(float) * VP_REG_BLOCK_FLOATS * (size_t)blocks);
}

static vp_status look(vp_reg_solver *solver, const vp_reg_image *image, const vp_reg_stage *stage)
{
    const vp_affine identity = VP_AFFINE_IDENTITY;
    const vp_reg_pose pose = vp_reg_pose_of(image, &identity, stage);
    return solver->engine.does->look(&solver->engine, &image->pyramid, stage, &pose,
                                     solver->blocks);
}

/* Puts the points' values that are not left out at the start of `solver->points`. */
static vp_status fetch_values(vp_reg_solver *solver, size_t *count)
{
    vp_reg_engine *engine = &solver->engine;
    float *values = solver->points;
    const vp_status status =
        engine->does->read(engine->job, values, engine->points, 0,
                           sizeof(float) * VP_REG_BLOCK_FLOATS * (size_t)solver->blocks);
    *count = 0;
    for (int block = 0; block < solver->blocks && status == VP_OK; block++)
        for (int i = 0; i < VP_REG_BLOCK; i++) {
            const float value = values[block * VP_REG_BLOCK_FLOATS + VP_REG_VALUES + i];
            if (!isnan(value)) values[(*count)++] = value;
        }
    return status;
}

/* A narrower range is rounding, or its reciprocal is not a float. */
static bool is_range(float low, float high)
{
    return high - low > fmaxf(1e-6f * fmaxf(fabsf(low), fabsf(high)), 1e-36f);
}

/* Sets the levels' ranges for an image, and drops the levels at which it is constant. */
static vp_status find_ranges(run *all, int which)
{
    vp_reg_solver *solver = &all->solver;
    vp_reg_image *image = &solver->images[which];
    vp_reg_choose(image, false, NULL, NULL);
    vp_status status = scatter(solver, image, PROBE_BLOCKS);
    for (int n = 0; n < all->search_count && status == VP_OK; n++) {
        vp_reg_level *level = &all->levels[n];
        size_t count = 0;
        status = look(solver, image, level->stages[which]);
        if (status == VP_OK) status = fetch_values(solver, &count);
        if (status != VP_OK) break;
        float *low = &level->low[which], *high = &level->high[which];
        for (int tries = 0; tries < 2 && count > 0 && !is_range(*low, *high); tries++) {
            *low = vp_reg_quantile(solver->points, count, tries ? 0 : TAIL);
            *high = vp_reg_quantile(solver->points, count, tries ? 1 : 1 - TAIL);
        }
        if (!is_range(*low, *high)) all->search_count = n;
        all->level_count = (int)vp_least(all->level_count, all->search_count);
        if (all->level_count > 0) continue;
        const bool masked = solver->task->masks[which];
        if (count < 2)
            return vp_fail(VP_ERR_ARGUMENT, "too few pixels of %s are %s", names[which],
                           masked ? "finite and in its mask" : "finite");
        return vp_fail(VP_ERR_ARGUMENT, "%s is constant%s, so there is nothing to align",
                       names[which], masked ? " in its mask" : "");
    }
    return status;
}

/* ---- The levels ---- */

static vp_status fail_apart(const vp_reg_task *task)
{
    const bool masked = task->masks[0] || task->masks[1];
    return vp_fail(VP_ERR_ARGUMENT, "the images%s do not overlap, or barely, %s",
                   masked ? ", within their masks," : "",
                   task->searches ? "wherever they are put; are their spacings and units right?"
                                  : "under 'initial', which must take fixed points to moving ones");
}

/* Samples the fixed image for a level; with a transform, only where that finds the moving one. */
static vp_status enter(vp_reg_solver *solver, const vp_reg_level *level, int blocks, bool evenly,
                       const vp_affine *transform)
{
    vp_reg_image *fixed = &solver->images[VP_REG_FIXED];
    if (!vp_reg_choose(fixed, evenly, transform ? level->stages[VP_REG_MOVING] : NULL, transform))
        return fail_apart(solver->task);
    const vp_status status = scatter(solver, fixed, blocks);
    solver->level = level;
    solver->rule = vp_reg_rule_for(solver->task->metric, level, blocks);
    solver->samples = vp_reg_cloud_of(fixed, blocks, solver->points, solver->axes);
    return status != VP_OK ? status : look(solver, fixed, level->stages[VP_REG_FIXED]);
}

/* Leaves the best few of some candidates, or none if none overlaps. */
static vp_status compete(vp_reg_solver *solver, vp_reg_candidate *candidates, int *count,
                         int iterations, double tolerance, int kept)
{
    const vp_status status = vp_reg_descend(
        solver, candidates, *count, (int)vp_least(iterations, solver->task->iterations), tolerance);
    if (status == VP_OK) *count = vp_reg_shortlist(solver, candidates, *count, kept);
    return status;
}

static vp_status improve(run *all, vp_reg_model model, double tolerance, int kept)
{
    vp_reg_solver *solver = &all->solver;
    vp_reg_set_model(solver, model);
    const vp_status status = compete(solver, all->candidates, &all->candidate_count,
                                     solver->task->iterations, tolerance, kept);
    return status == VP_OK && all->candidate_count == 0 ? fail_apart(solver->task) : status;
}

/* An affine transform starts as a rigid one. */
static vp_status enter_search(run *all, int level)
{
    vp_reg_solver *solver = &all->solver;
    const vp_reg_model model = solver->task->model;
    const vp_status status = enter(solver, &all->levels[level], search_blocks(solver), false, NULL);
    vp_reg_set_model(solver, model == VP_REG_AFFINE ? VP_REG_RIGID : model);
    return status;
}

/* Leaves a few candidates that are about right. Most images need one round. Small scattered objects
 * match only from close by, and take more; a coarser level then sees further, but less surely. */
static vp_status search(run *all)
{
    vp_reg_solver *solver = &all->solver;
    vp_status status = VP_OK;
    for (int round = 0; round < SEARCH_ROUNDS && status == VP_OK; round++) {
        vp_reg_candidate found[VP_REG_MOST_CANDIDATES];
        int count = 0;
        status = enter_search(all, (round % 2 ? all->search_count : all->level_count) - 1);
        if (status == VP_OK) status = vp_reg_search(solver, round, found, &count);
        if (status == VP_OK)
            status = compete(solver, found, &count, SEARCH_ITERATIONS, SEARCH_TOLERANCE,
                             VP_REG_MOST_CANDIDATES - FINALISTS);
        for (int i = 0; i < count; i++) all->candidates[all->candidate_count++] = found[i];
        if (status == VP_OK) status = enter_search(all, all->level_count - 1);
        if (status == VP_OK)
            status = compete(solver, all->candidates, &all->candidate_count, SEARCH_ITERATIONS,
                             SEARCH_TOLERANCE, FINALISTS);
        if (status == VP_OK) status = vp_job_progress(solver->engine.job, 0.4);
        if (vp_reg_is_decided(all->candidates, all->candidate_count)) break;
    }
    return status;
}

static vp_status refine(run *all, int n)
{
    vp_reg_solver *solver = &all->solver;
    const vp_reg_task *task = solver->task;
    const bool is_alone = all->candidate_count == 1, is_coarsest = n == all->level_count - 1;
    vp_status status = enter(solver, &all->levels[n], blocks_at(all, n), false,
                             is_alone ? &all->candidates->transform : NULL);
    if (status == VP_OK && is_coarsest && !task->searches && task->model == VP_REG_AFFINE)
        status = improve(all, VP_REG_RIGID, SEARCH_TOLERANCE, 1);
    if (status == VP_OK)
        status = improve(all, task->model, n == 0 ? FINE_TOLERANCE : COARSE_TOLERANCE,
                         is_coarsest && n > 0 ? FINALISTS / 2 : 1);
    return status != VP_OK ? status
                           : vp_job_progress(solver->engine.job, 1 - 0.6 * n / all->level_count);
}

/* The metric is blind across the plane of slices, so the transform is moved into the other's. */
static void land_on_plane(const vp_reg_solver *solver, vp_affine *transform)
{
    double axes[3][3], landed[3], gap = 0;
    vp_reg_frame(solver->images[VP_REG_MOVING].pyramid.stages, axes);
    vp_reg_apply(transform, solver->images[VP_REG_FIXED].pyramid.stages->to_space.offset, landed);
    const double *origin = solver->images[VP_REG_MOVING].pyramid.stages->to_space.offset;
    for (int k = 0; k < 3; k++) gap += (origin[k] - landed[k]) * axes[2][k];
    for (int k = 0; k < 3; k++) transform->offset[k] += gap * axes[2][k];
}

static vp_status report(run *all, vp_reg_outcome *outcome)
{
    vp_reg_solver *solver = &all->solver;
    const vp_reg_candidate *best = all->candidates;
    *outcome = (vp_reg_outcome){best->transform, .information = best->information,
                                .iterations = best->iterations, .settled = best->settled};
    if (solver->dimensions == 2) land_on_plane(solver, &outcome->transform);
    vp_reg_score score = {0};
    size_t count = 0;
    const vp_reg_image *fixed = &solver->images[VP_REG_FIXED];
    vp_status status = enter(solver, all->levels, REPORT_BLOCKS, true, &best->transform);
    if (status == VP_OK) status = vp_reg_evaluate(solver, 1, &best->transform, false, &score);
    if (status == VP_OK) status = fetch_values(solver, &count);
    if (status != VP_OK) return status;
    if (score.count == 0) return fail_apart(solver->task);
    double sampled = 0;
    for (int64_t i = 0; i < fixed->small->pixels; i++) sampled += fixed->chosen[i];
    outcome->metric = score.metric;
    outcome->overlap = fmin(1, score.count / (double)count * sampled /
                                   (fixed->share * (double)fixed->small->pixels));
    outcome->smaller_overlap =
        outcome->overlap * fmax(1, extent_of(solver, VP_REG_FIXED, best->transform) /
                                       extent_of(solver, VP_REG_MOVING, VP_AFFINE_IDENTITY));
    return VP_OK;
}

vp_status vp_reg_solve(vp_job *job, const vp_filter *filter, const vp_reg_task *task,
                       vp_reg_outcome *outcome)
{
    run *all = calloc(1, sizeof *all);
    if (!all) return vp_fail_memory();
    all->solver.task = task;
    all->solver.engine =
        (vp_reg_engine){vp_job_is_opencl(job) ? &vp_reg_on_device : &vp_reg_on_host, job};
    vp_status status = vp_job_progress(job, 0);
    if (status == VP_OK) status = open_images(&all->solver, filter);
    if (status == VP_OK) plan_levels(all);
    if (status == VP_OK) status = allocate(all);
    for (int i = 0; i < 2 && status == VP_OK; i++) status = find_ranges(all, i);
    all->candidates[0] = (vp_reg_candidate){task->initial};
    all->candidate_count = !task->searches;
    if (status == VP_OK && task->searches) status = search(all);
    for (int n = all->level_count - 1; n >= 0 && status == VP_OK; n--) status = refine(all, n);
    if (status == VP_OK) status = report(all, outcome);
    free(all);
    return status;
}
