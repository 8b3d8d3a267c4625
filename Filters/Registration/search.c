/* The starts of a registration. The centres of mass are the best guess, but a partial view or a
 * second object moves them, so some hundreds of others are scored too, at the coarsest level. */
#include "solver.h"

#include "Core/checked.h"
#include "Core/error.h"

#include <stdlib.h>
#include <string.h>
#include <voxpipe/kernel/random.h>

enum { ANCHORS = 3, MOST_STARTS = 512 };
/* By dimensions: how many turns are tried each way about each axis, and shifts along it at most. */
static const int TURNS[] = {[2] = 4, [3] = 1}, SHIFTS[] = {[2] = 10, [3] = 3};
static const double TURN_DEGREES[] = {[2] = 15, [3] = 25}, WIDEST_DEGREES[] = {[2] = 60, [3] = 30};
/* In the level's pixels: how far apart shifts need be, and how near two candidates count as one. */
static const double SHIFT_PIXELS = 2, SAME_PIXELS = 1;
/* So a symmetric object keeps the plainest of its equally good poses. */
static const double CLEARLY = 1.02;

/* The nats that decide a match if it has no near rival, and if several starts agree on it. */
static const double FAIR_INFORMATION = 0.25, GOOD_INFORMATION = 0.4, FAR_AHEAD = 1.6;
enum { ENOUGH_TWINS = 3 };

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
        vp_reg_candidate winner = candidates[best];
        int left = chosen;
        for (int i = chosen; i < count; i++) {
            if (i == best) continue;
            if (vp_reg_distance(solver, &winner.transform, &candidates[i].transform) > SAME_PIXELS)
                candidates[left++] = candidates[i];
            else
                winner.twins += 1 + candidates[i].twins;
        }
        for (int i = left; i > chosen; i--) candidates[i] = candidates[i - 1];
        candidates[chosen] = winner;
        count = left + 1;
    }
    return chosen;
}

bool vp_reg_is_decided(const vp_reg_candidate *candidates, int count)
{
    if (count == 0) return false;
    if (count == 1 || merit(candidates) > FAR_AHEAD * merit(candidates + 1))
        return candidates->information >= FAIR_INFORMATION;
    return candidates->information >= GOOD_INFORMATION && candidates->twins >= ENOUGH_TWINS;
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

/* Shifts take the smaller image all over the larger, and a little beyond. */
static double shift_range(const vp_reg_solver *solver, int axis)
{
    const double first = sqrt(12) * solver->images[VP_REG_FIXED].cloud.spread[axis],
                 second = sqrt(12) * solver->images[VP_REG_MOVING].cloud.spread[axis];
    return fabs(first - second) / 2 + 0.25 * fmin(first, second);
}

static void add_shifts(const vp_reg_solver *solver, starts *all)
{
    const vp_reg_cloud *fixed = &solver->images[VP_REG_FIXED].cloud,
                       *moving = &solver->images[VP_REG_MOVING].cloud;
    int reach[3] = {0};
    double sizes[3] = {0}, to[3];
    for (int a = 0; a < solver->dimensions; a++) {
        const double range = shift_range(solver, a);
        reach[a] = (int)fmin(SHIFTS[solver->dimensions],
                             round(range / (SHIFT_PIXELS * solver->level->scale)));
        sizes[a] = range / fmax(1, reach[a]);
    }
    for (int i = 0; box_vector(solver, i, reach, sizes, to); i++) {
        for (int k = 0; k < 3; k++) to[k] += moving->centre[k];
        add_start(all, VP_AFFINE_IDENTITY, fixed->centre, to);
    }
}

/* Turns and shifts together, more densely the smaller they are. */
static void add_scattered(const vp_reg_solver *solver, int round, starts *all)
{
    const int dimensions = solver->dimensions;
    const double widest =
        solver->task->model == VP_REG_TRANSLATION ? 0 : WIDEST_DEGREES[dimensions] * M_PI / 180;
    uint64_t counter = (uint64_t)round << 32;
    while (all->count < MOST_STARTS) {
        const double size = 0.6 + 0.4 * vp_random_uniform(0, counter++);
        double turn[3] = {0}, to[3];
        memcpy(to, solver->images[VP_REG_MOVING].cloud.centre, sizeof to);
        for (int a = 0; a < 3; a++) {
            const double angle = size * widest * (2 * vp_random_uniform(0, counter++) - 1),
                         shift = shift_range(solver, a) * (2 * vp_random_uniform(0, counter++) - 1);
            for (int k = 0; k < 3; k++) {
                if (dimensions == 3 || a == 2) turn[k] += angle * solver->axes[a][k];
                if (a < dimensions) to[k] += shift * solver->axes[a][k];
            }
        }
        add_start(all, vp_reg_rotation(turn), solver->images[VP_REG_FIXED].cloud.centre, to);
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

vp_status vp_reg_search(vp_reg_solver *solver, int round, vp_reg_candidate *candidates, int *count)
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
    const int used = round == 0 ? ANCHORS : 0;
    for (int i = 0; i < used; i++) add_start(all, VP_AFFINE_IDENTITY, anchors[i][0], anchors[i][1]);
    for (int i = 0; i < used && solver->task->model != VP_REG_TRANSLATION; i++)
        add_turns(solver, all, anchors[i][0], anchors[i][1]);
    if (round == 0)
        add_shifts(solver, all);
    else
        add_scattered(solver, round, all);
    const vp_status status = score_starts(solver, all);
    /* The anchors go on whatever their scores, which say little this far from a match. */
    *count = used + vp_reg_shortlist(solver, all->list + used, all->count - used,
                                     VP_REG_MOST_CANDIDATES - used);
    for (int i = 0; i < *count; i++) candidates[i] = all->list[i];
    free(all);
    return status;
}
