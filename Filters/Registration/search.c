/* The starts of a registration. The centres of mass are the best guess, but a partial view or a
 * second object moves them, so some hundreds of others are scored too, at the coarsest level. */
#include "solver.h"

#include "Core/checked.h"
#include "Core/error.h"

#include <stdlib.h>

enum { ANCHORS = 3, MOST_STARTS = 512 };
/* By dimensions: how many turns are tried each way about each axis, and shifts along it at most. */
static const int TURNS[] = {[2] = 4, [3] = 1}, SHIFTS[] = {[2] = 10, [3] = 3};
static const double TURN_DEGREES[] = {[2] = 15, [3] = 25};
/* In the level's pixels: how far apart shifts need be, and how near two candidates count as one. */
static const double SHIFT_PIXELS = 2, SAME_PIXELS = 1;
/* So a symmetric object keeps the plainest of its equally good poses. */
static const double CLEARLY = 1.02;

static double merit(const vp_reg_candidate *candidate)
{
    return candidate->count * candidate->information;
}

int vp_reg_shortlist(const vp_reg_solver *solver, vp_reg_candidate *candidates, int count, int kept)
{
    int chosen = 0;
    for (; chosen < kept && chosen < count; chosen++) {
        double most = -INFINITY;
        for (int i = chosen; i < count; i++)
            if (candidates[i].count > 0) most = fmax(most, merit(&candidates[i]));
        int best = chosen;
        while (best < count &&
               (candidates[best].count == 0 || fmax(0, merit(&candidates[best])) * CLEARLY < most))
            best++;
        if (best == count) break;
        const vp_reg_candidate winner = candidates[best];
        int left = chosen;
        for (int i = chosen; i < count; i++)
            if (i != best &&
                vp_reg_distance(solver, &winner.transform, &candidates[i].transform) > SAME_PIXELS)
                candidates[left++] = candidates[i];
        for (int i = left; i > chosen; i--) candidates[i] = candidates[i - 1];
        candidates[chosen] = winner;
        count = left + 1;
    }
    return chosen;
}

typedef struct starts {
    vp_reg_candidate list[MOST_STARTS];
    int count;
    vp_affine transforms[VP_REG_MOST_POSES];
    vp_reg_score scores[VP_REG_MOST_POSES];
} starts;

static void add_start(starts *all, vp_affine map, const double from[3], const double to[3])
{
    vp_reg_anchor(&map, from, to);
    all->list[all->count++] = (vp_reg_candidate){map};
}

/* The vector with `steps[a] * sizes[a]` along each axis, for a place in a box of steps from
 * -reach[a] to reach[a]. False past the box's last place. */
static bool box_vector(const vp_reg_solver *solver, int place, const int reach[3],
                       const double sizes[3], double vector[3])
{
    vector[0] = vector[1] = vector[2] = 0;
    for (int a = 0; a < 3; a++) {
        const int steps = place % (2 * reach[a] + 1) - reach[a];
        for (int k = 0; k < 3; k++) vector[k] += steps * sizes[a] * solver->axes[a][k];
        place /= 2 * reach[a] + 1;
    }
    return place == 0;
}

static void add_turns(const vp_reg_solver *solver, starts *all, const double from[3],
                      const double to[3])
{
    const int turns = TURNS[solver->dimensions], tilts = solver->dimensions == 3 ? turns : 0;
    const double angle = TURN_DEGREES[solver->dimensions] * M_PI / 180;
    double vector[3];
    for (int i = 0; box_vector(solver, i, (int[]){tilts, tilts, turns},
                               (double[]){angle, angle, angle}, vector);
         i++)
        add_start(all, vp_reg_rotation(vector), from, to);
}

/* These take the smaller image all over the larger, and a little beyond. */
static void add_shifts(const vp_reg_solver *solver, starts *all)
{
    const vp_reg_cloud *fixed = &solver->images[VP_REG_FIXED].cloud,
                       *moving = &solver->images[VP_REG_MOVING].cloud;
    int reach[3] = {0};
    double sizes[3] = {0}, to[3];
    for (int a = 0; a < solver->dimensions; a++) {
        const double first = sqrt(12) * fixed->spread[a], second = sqrt(12) * moving->spread[a];
        const double range = fabs(first - second) / 2 + 0.25 * fmin(first, second);
        reach[a] = (int)fmin(SHIFTS[solver->dimensions],
                             round(range / (SHIFT_PIXELS * solver->level->scale)));
        sizes[a] = range / fmax(1, reach[a]);
    }
    for (int i = 0; box_vector(solver, i, reach, sizes, to); i++) {
        for (int k = 0; k < 3; k++) to[k] += moving->centre[k];
        add_start(all, VP_AFFINE_IDENTITY, fixed->centre, to);
    }
}

static vp_status score_starts(vp_reg_solver *solver, starts *all)
{
    for (int done = 0; done < all->count; done += VP_REG_MOST_POSES) {
        vp_reg_candidate *some = all->list + done;
        const int count = (int)vp_least(VP_REG_MOST_POSES, all->count - done);
        for (int i = 0; i < count; i++) all->transforms[i] = some[i].transform;
        const vp_status status =
            vp_reg_evaluate(solver, count, all->transforms, false, all->scores);
        if (status != VP_OK) return status;
        for (int i = 0; i < count; i++) {
            some[i].count = all->scores[i].count;
            some[i].information = all->scores[i].information;
        }
    }
    return VP_OK;
}

vp_status vp_reg_search(vp_reg_solver *solver, vp_reg_candidate *candidates, int *count)
{
    starts *all = malloc(sizeof *all);
    if (!all) return vp_fail_memory();
    const vp_reg_image *fixed = &solver->images[VP_REG_FIXED],
                       *moving = &solver->images[VP_REG_MOVING];
    /* The centres of mass; the places that the images say they have; the middles of their views. */
    const double *anchors[ANCHORS][2] = {{fixed->mass_centre, moving->mass_centre},
                                         {fixed->mass_centre, fixed->mass_centre},
                                         {fixed->cloud.centre, moving->cloud.centre}};
    all->count = 0;
    for (int i = 0; i < ANCHORS; i++)
        add_start(all, VP_AFFINE_IDENTITY, anchors[i][0], anchors[i][1]);
    for (int i = 0; i < ANCHORS && solver->task->model != VP_REG_TRANSLATION; i++)
        add_turns(solver, all, anchors[i][0], anchors[i][1]);
    add_shifts(solver, all);
    const vp_status status = score_starts(solver, all);
    /* The anchors go on whatever their scores, which say little this far from a match. */
    *count = ANCHORS + vp_reg_shortlist(solver, all->list + ANCHORS, all->count - ANCHORS,
                                        VP_REG_MOST_CANDIDATES - ANCHORS);
    for (int i = 0; i < *count; i++) candidates[i] = all->list[i];
    free(all);
    return status;
}
