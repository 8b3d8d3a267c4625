/* The metrics, from the engine's totals. Each takes two passes over the samples: the first gives
 * its value and its slope against a moving value, and the second its gradient and Hessian. */
#include "solver.h"

#include "Core/checked.h"

#include <string.h>

enum { LEAST_SAMPLES = 32, FEW_BLOCKS = 8, ENTRIES = 12 };
/* Each cell of the histogram counts as having this much of a sample more, for its logarithm. */
static const double PRIOR = 0.02;
/* Without bins, values are held within this many of their range, so that no square overflows. */
static const float FARTHEST = 1e6f;
/* A match counts as no better than this share of unexplained variance. */
static const double CLOSEST = 1e-3;

vp_reg_rule vp_reg_rule_for(vp_reg_metric metric, const vp_reg_level *level, int blocks)
{
    vp_reg_rule rule = {.least = -FARTHEST, .most = FARTHEST};
    if (metric == VP_REG_MI) {
        rule.bins = blocks <= FEW_BLOCKS ? VP_REG_MOST_BINS / 2 : VP_REG_MOST_BINS;
        rule.least = 0, rule.most = (float)rule.bins;
    }
    for (int i = 0; i < 2; i++) {
        const bool shared = metric == VP_REG_MSE;
        const float low = shared ? fminf(level->low[0], level->low[1]) : level->low[i],
                    high = shared ? fmaxf(level->high[0], level->high[1]) : level->high[i];
        /* With bins, the range runs from the middle of the first to that of the last. */
        rule.scale[i] = (rule.bins ? rule.most - 1 : 1) / (high - low);
        rule.low[i] = low + (rule.bins ? -0.5f : 0.5f) / rule.scale[i];
    }
    return rule;
}

/* The cost is minus the information. `table` may be NULL. */
static void score_histogram(int bins, const uint32_t *histogram, float *table, vp_reg_score *score)
{
    const int columns = bins + VP_REG_TAILS;
    const double prior = PRIOR * VP_REG_WEIGHT;
    double in_row[VP_REG_MOST_BINS] = {0}, in_column[VP_REG_MOST_BINS + VP_REG_TAILS] = {0};
    double total = 0, information = 0;
    for (int row = 0; row < bins; row++) {
        for (int column = 0; column < columns; column++) {
            in_row[row] += histogram[row * columns + column];
            in_column[column] += histogram[row * columns + column];
        }
        total += in_row[row];
    }
    if (total < LEAST_SAMPLES * VP_REG_WEIGHT) total = 0;
    for (int column = 0; column < columns; column++)
        in_column[column] = log(in_column[column] + bins * prior);
    const double of_none = log(prior);
    for (int row = 0; row < bins; row++) {
        double before = 0;
        for (int column = 0; column < columns; column++) {
            const double weight = histogram[row * columns + column];
            const double likelihood =
                (weight > 0 ? log(weight + prior) : of_none) - in_column[column];
            information += weight * likelihood;
            if (table && column > 0)
                table[row * columns + column - 1] = (float)(before - likelihood);
            before = likelihood;
        }
        if (table) table[row * columns + columns - 1] = 0;
        if (in_row[row] > 0 && total > 0) information -= in_row[row] * log(in_row[row] / total);
    }
    if (total == 0) return;
    score->count = total / VP_REG_WEIGHT;
    score->metric = score->information = fmax(0, information / total);
    score->cost = -information / total;
}

/* Sets the pose's slope, and returns what the products of the moving gradient weigh in the Hessian.
 */
static double score_moments(const vp_reg_solver *solver, const double sums[VP_REG_TERMS],
                            vp_reg_pose *pose, vp_reg_score *score)
{
    const double count = sums[0];
    if (count < LEAST_SAMPLES) return 0;
    const double fixed = sums[1] / count, moving = sums[2] / count, squared = sums[9] / count;
    const double fixed_variance = sums[4] / count - fixed * fixed,
                 covariance = sums[5] / count - fixed * moving,
                 moving_variance = sums[7] / count - moving * moving;
    /* Below this, a variance is the rounding of the sums. */
    const bool varies =
        fixed_variance > 1e-6 * sums[4] / count && moving_variance > 1e-6 * sums[7] / count;
    score->count = count;
    if (solver->task->metric == VP_REG_MSE) {
        const double scale = solver->rule.scale[VP_REG_FIXED], unrelated = squared + 2 * covariance;
        score->metric = squared / (scale * scale);
        score->cost = squared / 2;
        if (varies && covariance > 0) score->information = -log(squared / unrelated + CLOSEST) / 2;
        pose->per_fixed = -1, pose->per_moving = 1;
        return 1;
    }
    score->cost = 0.5;
    if (!varies) return 0;
    /* The cost is half the share of the fixed values' variance that a line fit leaves. */
    const double gain = covariance / moving_variance;
    score->metric = fmax(-1, fmin(1, covariance / sqrt(fixed_variance * moving_variance)));
    score->cost = (1 - score->metric * score->metric) / 2;
    score->information = -log(2 * score->cost + CLOSEST) / 2;
    pose->per_fixed = (float)(-gain / fixed_variance);
    pose->per_moving = (float)(gain * gain / fixed_variance);
    pose->offset = (float)(gain * (fixed - gain * moving) / fixed_variance);
    return gain * gain / fixed_variance;
}

static void add_blocks(const float *sums, int blocks, int count, double *totals)
{
    memset(totals, 0, (size_t)count * sizeof *totals);
    for (int block = 0; block < blocks; block++, sums += count)
        for (int i = 0; i < count; i++) totals[i] += sums[i];
}

/* The sums are for the entries of the pose's map; the chain rule takes them to the unknowns. */
static void differentiate(const vp_reg_solver *solver, const vp_affine *transform,
                          const double sums[VP_REG_SUMS], double weight, vp_reg_score *score)
{
    static const int row_of[3][3] = {{3, 4, 5}, {4, 6, 7}, {5, 7, 8}};
    static const int term_of[4][4] = {{4, 5, 6, 1}, {5, 7, 8, 2}, {6, 8, 9, 3}, {1, 2, 3, 0}};
    vp_affine outer = vp_affine_after(solver->level->stages[VP_REG_MOVING]->from_space, *transform);
    memset(outer.offset, 0, sizeof outer.offset);
    double changes[VP_REG_MOST_UNKNOWNS][ENTRIES];
    for (int i = 0; i < solver->unknowns; i++) {
        const vp_affine change =
            vp_affine_after(outer, vp_affine_after(solver->motions[i],
                                                   solver->images[VP_REG_FIXED].point_to_space));
        double curved[ENTRIES] = {0};
        for (int a = 0; a < ENTRIES; a++) {
            changes[i][a] = a % 4 < 3 ? change.matrix[a / 4][a % 4] : change.offset[a / 4];
            score->gradient[i] +=
                changes[i][a] * sums[a / 4 * VP_REG_TERMS + term_of[a % 4][3]] / score->count;
            for (int b = 0; b < ENTRIES; b++)
                curved[b] += changes[i][a] *
                             sums[row_of[a / 4][b / 4] * VP_REG_TERMS + term_of[a % 4][b % 4]];
        }
        for (int k = 0; k <= i; k++) {
            double product = 0;
            for (int b = 0; b < ENTRIES; b++) product += curved[b] * changes[k][b];
            score->hessian[i][k] = score->hessian[k][i] = product * weight / score->count;
        }
    }
}

static vp_status evaluate_batch(vp_reg_solver *solver, int count, const vp_affine *transforms,
                                bool differentiates, vp_reg_score *scores)
{
    vp_reg_engine *engine = &solver->engine;
    vp_reg_batch batch = {&solver->images[VP_REG_MOVING].pyramid,
                          solver->level->stages[VP_REG_MOVING], solver->rule, solver->blocks,
                          count};
    for (int i = 0; i < count; i++)
        batch.poses[i] = vp_reg_pose_of(&solver->images[VP_REG_FIXED], &transforms[i], batch.stage);
    const ptrdiff_t cells = vp_reg_cells(&batch.rule), blocks = batch.blocks;
    vp_status status = engine->does->warp(engine, &batch, solver->histograms);
    if (status == VP_OK && !cells)
        status = engine->does->sum(engine, &batch, true, solver->tables, solver->sums);
    if (status != VP_OK) return status;

    double weights[VP_REG_MOST_POSES], totals[VP_REG_SUMS];
    for (int i = 0; i < count; i++) {
        scores[i] = (vp_reg_score){0};
        if (cells) {
            score_histogram(batch.rule.bins, solver->histograms + i * cells,
                            differentiates ? solver->tables + i * cells : NULL, &scores[i]);
            weights[i] = 1;
        } else {
            add_blocks(solver->sums + i * blocks * VP_REG_TERMS, batch.blocks, VP_REG_TERMS,
                       totals);
            weights[i] = score_moments(solver, totals, &batch.poses[i], &scores[i]);
        }
    }
    if (!differentiates) return VP_OK;
    status = engine->does->sum(engine, &batch, false, solver->tables, solver->sums);
    for (int i = 0; i < count && status == VP_OK; i++) {
        add_blocks(solver->sums + i * blocks * VP_REG_SUMS, batch.blocks, VP_REG_SUMS, totals);
        if (scores[i].count > 0)
            differentiate(solver, &transforms[i], totals, weights[i], &scores[i]);
    }
    return status;
}

vp_status vp_reg_evaluate(vp_reg_solver *solver, int count, const vp_affine *transforms,
                          bool differentiates, vp_reg_score *scores)
{
    const int most = (int)vp_least(VP_REG_MOST_POSES, solver->engine.capacity / solver->blocks);
    vp_status status = VP_OK;
    for (int done = 0; done < count && status == VP_OK; done += most)
        status = evaluate_batch(solver, (int)vp_least(most, count - done), transforms + done,
                                differentiates, scores + done);
    return status;
}
