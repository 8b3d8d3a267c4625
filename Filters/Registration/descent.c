/* The optimiser: limited-memory BFGS within a trust radius, on top of the metric's own Hessian.
 *
 * That Hessian has the right shape from the first step on, but noise inflates it, and the secants
 * correct that. The cost jumps a little as samples cross the moving image's edge, so short steps
 * are judged by the gradients at their ends instead. Lengths are in pixels of the level. */
#include "solver.h"

#include "Core/error.h"

#include <stdlib.h>
#include <string.h>

enum { UNKNOWNS = VP_REG_MOST_UNKNOWNS, MEMORY = 6 };
static const double FIRST_RADIUS = 1, MOST_RADIUS = 2, SHORT_STEP = 0.25;
/* The share of the Hessian's mean diagonal that is added to it, for what the images leave open. */
static const double DAMPING = 1e-3;
/* Limits on how much longer than the Hessian says steps are made. */
static const double LEAST_GAIN = 0.05, MOST_GAIN = 200;

typedef struct secant {
    double step[UNKNOWNS], change[UNKNOWNS], product;
} secant;

typedef struct descent {
    vp_reg_candidate *candidate;
    vp_reg_score score;                /* the candidate's */
    double factor[UNKNOWNS][UNKNOWNS]; /* Cholesky's, of its Hessian */
    double step[UNKNOWNS], length;     /* to the transform that is on trial */
    double radius, gain;
    secant secants[MEMORY]; /* the latest first */
    int secant_count;
} descent;

static double dot(int n, const double *a, const double *b)
{
    double total = 0;
    for (int i = 0; i < n; i++) total += a[i] * b[i];
    return total;
}

/* False if the cost is flat. */
static bool factorise(int n, descent *own)
{
    double damping = 0;
    for (int i = 0; i < n; i++) damping += DAMPING * own->score.hessian[i][i] / n;
    for (int i = 0; i < n; i++)
        for (int k = 0; k <= i; k++) {
            const double rest = own->score.hessian[i][k] - dot(k, own->factor[i], own->factor[k]);
            if (k == i && !(rest + damping > 0)) return false;
            own->factor[i][k] = k == i ? sqrt(rest + damping) : rest / own->factor[k][k];
        }
    return true;
}

static void divide_by_hessian(int n, const descent *own, double *vector)
{
    for (int i = 0; i < n; i++)
        vector[i] = (vector[i] - dot(i, own->factor[i], vector)) / own->factor[i][i];
    for (int i = n - 1; i >= 0; i--) {
        for (int k = i + 1; k < n; k++) vector[i] -= own->factor[k][i] * vector[k];
        vector[i] /= own->factor[i][i];
    }
}

/* Learns the curvature along the step that has been tried. */
static void remember(int n, descent *own, const vp_reg_score *trial)
{
    secant latest;
    double divided[UNKNOWNS];
    for (int i = 0; i < n; i++) {
        latest.step[i] = own->step[i];
        divided[i] = latest.change[i] = trial->gradient[i] - own->score.gradient[i];
    }
    latest.product = dot(n, latest.step, latest.change);
    if (!(latest.product > 0)) {
        own->secant_count = 0;
        own->gain = fmin(3 * own->gain, MOST_GAIN);
        return;
    }
    divide_by_hessian(n, own, divided);
    own->gain = fmax(LEAST_GAIN, fmin(latest.product / dot(n, latest.change, divided), MOST_GAIN));
    memmove(own->secants + 1, own->secants, (MEMORY - 1) * sizeof latest);
    own->secants[0] = latest;
    own->secant_count += own->secant_count < MEMORY;
}

static void choose_step(int n, descent *own)
{
    double *step = own->step, shares[MEMORY] = {0};
    for (int i = 0; i < n; i++) step[i] = -own->score.gradient[i];
    for (int k = 0; k < own->secant_count; k++) {
        const secant *past = &own->secants[k];
        shares[k] = dot(n, past->step, step) / past->product;
        for (int i = 0; i < n; i++) step[i] -= shares[k] * past->change[i];
    }
    divide_by_hessian(n, own, step);
    for (int i = 0; i < n; i++) step[i] *= own->gain;
    for (int k = own->secant_count - 1; k >= 0; k--) {
        const secant *past = &own->secants[k];
        const double share = shares[k] - dot(n, past->change, step) / past->product;
        for (int i = 0; i < n; i++) step[i] += share * past->step[i];
    }
    const double length = sqrt(dot(n, step, step));
    own->length = fmin(length, own->radius);
    for (int i = 0; i < n && length > own->radius; i++) step[i] *= own->radius / length;
}

static bool is_better(int n, const descent *own, const vp_reg_score *trial)
{
    if (trial->count == 0) return false;
    if (own->length > SHORT_STEP) return trial->cost < own->score.cost;
    return dot(n, own->step, own->score.gradient) + dot(n, own->step, trial->gradient) < 0;
}

/* Takes in the score of a trial, and returns whether there is to be another. */
static bool go_on(int n, descent *own, const vp_affine *tried, const vp_reg_score *trial,
                  bool is_first, double tolerance)
{
    vp_reg_candidate *candidate = own->candidate;
    const bool accepts = is_first || is_better(n, own, trial);
    const double taken = own->length;
    if (!is_first) {
        candidate->iterations++;
        if (trial->count > 0) remember(n, own, trial);
        own->radius = accepts ? fmin(fmax(own->radius, 1.5 * taken), MOST_RADIUS) : 0.4 * taken;
    }
    if (accepts) {
        own->score = *trial;
        candidate->transform = *tried;
        candidate->count = trial->count;
        candidate->information = trial->information;
        if (!factorise(n, own)) return false;
    }
    choose_step(n, own);
    if (!isfinite(dot(n, own->step, own->step))) return false;
    /* Until a secant has tested the Hessian, a short step proves nothing. */
    const bool is_tested = own->secant_count > 0 || own->gain == MOST_GAIN || own->length == 0;
    candidate->settled =
        own->radius < tolerance || (is_tested && own->length < tolerance && taken < 8 * tolerance);
    return !candidate->settled;
}

typedef struct team {
    descent descents[VP_REG_MOST_CANDIDATES], *active[VP_REG_MOST_CANDIDATES];
    vp_affine trials[VP_REG_MOST_CANDIDATES];
    vp_reg_score scores[VP_REG_MOST_CANDIDATES];
} team;

vp_status vp_reg_descend(vp_reg_solver *solver, vp_reg_candidate *candidates, int count,
                         int iterations, double tolerance)
{
    team *all = malloc(sizeof *all);
    if (!all) return vp_fail_memory();
    for (int i = 0; i < count; i++) {
        all->descents[i] = (descent){&candidates[i], .radius = FIRST_RADIUS, .gain = 1};
        all->active[i] = &all->descents[i];
        all->trials[i] = candidates[i].transform;
        candidates[i].settled = false;
    }
    vp_status status = VP_OK;
    for (int round = 0; round <= iterations && count > 0; round++) {
        status = vp_reg_evaluate(solver, count, all->trials, true, all->scores);
        if (status != VP_OK) break;
        int left = 0;
        for (int i = 0; i < count; i++) {
            descent *own = all->active[i];
            if (!go_on(solver->unknowns, own, &all->trials[i], &all->scores[i], round == 0,
                       tolerance))
                continue;
            all->trials[left] = vp_reg_move(solver, &own->candidate->transform, own->step);
            all->active[left++] = own;
        }
        count = left;
    }
    free(all);
    return status;
}
