/* Finds the axis in a sinogram. Where the scan measures rays from both sides, those are compared.
 * A parallel half turn has next to none, so there the views at either end are extrapolated to the
 * seam between them. */
#include "center.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/vector.h"
#include "Filters/hypot.h"

#include <stdlib.h>

static const double TURN = 2 * M_PI, SAME_ANGLE = 1e-6;
/* The confidence includes the chance of being this near, in columns. */
static const double NEAR_ENOUGH = 0.5;
enum { ENOUGH_PAIRS = 90, FAKE_SEAMS = 24, MOST_SIDE = 32, MOST_DEGREE = 4 };

typedef struct view {
    double angle;
    const float *values;
} view;

typedef struct search {
    const vp_job *job;
    const vp_ct_scan *scan;
    /* In order, from 0 just after the widest gap. The first comes again, at a whole turn. */
    view *views;
    double arc, step; /* to the last view; the mean between views that differ */
} search;

static int by_angle(const void *first, const void *second)
{
    const view *a = first, *b = second;
    if (a->angle != b->angle) return a->angle < b->angle ? -1 : 1;
    return (a->values > b->values) - (a->values < b->values);
}

static double within_turn(double angle)
{
    angle -= TURN * floor(angle / TURN);
    return angle >= 0 && angle < TURN ? angle : 0;
}

static void order_views(search *all, const float *sinogram, ptrdiff_t pitch)
{
    const int64_t count = all->scan->count;
    view *views = all->views;
    for (int64_t v = 0; v < count; v++)
        views[v] = (view){within_turn(all->scan->angles[v]), sinogram + v * pitch};
    qsort(views, (size_t)count, sizeof *views, by_angle);
    double start = views[0].angle, widest = start + TURN - views[count - 1].angle, steps = 0;
    for (int64_t v = 1; v < count; v++) {
        const double gap = views[v].angle - views[v - 1].angle;
        steps += gap > SAME_ANGLE;
        if (gap > widest + SAME_ANGLE) widest = gap, start = views[v].angle;
    }
    for (int64_t v = 0; v < count; v++) views[v].angle = within_turn(views[v].angle - start);
    qsort(views, (size_t)count, sizeof *views, by_angle);
    views[count] = (view){TURN, views[0].values};
    all->arc = views[count - 1].angle;
    all->step = all->arc / fmax(1, steps);
}

static vp_status pairs_new(int64_t columns, int64_t count, vp_ct_pairs *pairs)
{
    *pairs =
        (vp_ct_pairs){columns, count, calloc((size_t)count, 4 * (size_t)columns * sizeof(float))};
    if (!pairs->values) return vp_fail_memory();
    pairs->smooth = pairs->values + 2 * count * columns;
    return VP_OK;
}

static vp_status check_cancelled(const search *all)
{
    return vp_job_cancelled(all->job) ? vp_fail_cancelled() : VP_OK;
}

/* ---- Rays that are measured from both sides ---- */

/* A column's value at any angle, or NaN in a gap. The search for its views starts at *near. */
static float value_at(const search *all, int64_t column, double angle, int64_t *near)
{
    const view *before = all->views + *near;
    while (before->angle > angle) before--;
    while (before[1].angle <= angle) before++;
    *near = before - all->views;
    const double gap = before[1].angle - before->angle, past = angle - before->angle;
    if (past < SAME_ANGLE) return before->values[column];
    if (gap - past < SAME_ANGLE) return before[1].values[column];
    if (gap > 4 * all->step && gap > TURN / 72) return NAN;
    const float first = before->values[column];
    return first + (float)(past / gap) * (before[1].values[column] - first);
}

/* The mean of the parallel projections at `group` angles, from `first` on. `fans` has each column's
 * angle to the central ray. False if no column is measured at all of them. */
static bool rebin(const search *all, const double *fans, double first, double step, int64_t group,
                  bool reversed, float *profile)
{
    const int64_t columns = all->scan->columns;
    int64_t near = 0;
    bool any = false;
    for (int64_t u = 0; u < columns; u++) {
        float sum = 0;
        for (int64_t i = 0; i < group && !isnan(sum); i++)
            sum += value_at(all, u, within_turn(first + (double)i * step + fans[u]), &near);
        profile[reversed ? columns - 1 - u : u] = sum / (float)group;
        any |= !isnan(sum);
    }
    return any;
}

/* A cone's rays depend on where the axis is, but so little that a guess will do. A
 * `direction` of -1 takes the scan to turn the other way. */
static vp_status opposite_pairs(const search *all, double center, int direction, vp_ct_pairs *pairs)
{
    const vp_ct_scan *scan = all->scan;
    const int64_t columns = scan->columns;
    const double steps = fmin(ceil(M_PI / all->step - 1e-3), 4 * (double)scan->count);
    /* Averaging over angles must leave most of the overlap. */
    const int64_t group =
        (int64_t)fmax(1, fmin(steps / ENOUGH_PAIRS, (all->arc - M_PI) / all->step / 8));
    const int64_t count = vp_divide_up((int64_t)steps, group);
    vp_status status = pairs_new(columns, count, pairs);
    if (status != VP_OK) return status;
    double *fans = calloc((size_t)columns, sizeof *fans);
    if (!fans) return vp_fail_memory();
    for (int64_t u = 0; u < columns && scan->is_cone; u++)
        fans[u] = direction * atan(((double)u - center) * vp_norm(scan->views->column) / scan->sdd);
    pairs->count = 0;
    for (int64_t i = 0; i < count && status == VP_OK; i++) {
        float *pair = pairs->values + 2 * pairs->count * columns;
        const double step = M_PI / steps, angle = (double)(i * group) * step;
        pairs->count += rebin(all, fans, angle + M_PI, step, group, true, pair + columns) &&
                        rebin(all, fans, angle, step, group, false, pair);
        status = check_cancelled(all);
    }
    free(fans);
    return status;
}

static double center_of(const search *all, vp_ct_match match)
{
    return ((double)(all->scan->columns - 1) - match.shift) / 2;
}

/* `best` arrives as the guess. It gets the `scatter` of the smoothest profiles, which have the
 * least noise. */
static vp_status match_opposites(const search *all, int direction, vp_ct_match *best)
{
    vp_ct_pairs pairs = {0};
    vp_ct_match match = *best;
    vp_status status = opposite_pairs(all, center_of(all, *best), direction, &pairs);
    if (status == VP_OK) status = vp_ct_match_roughly(&pairs, &match);
    *best = match;
    double scatter = 0;
    for (int reach = vp_ct_match_reach(&pairs, match.shift);
         reach > 0 && match.quality > 0 && status == VP_OK; reach /= 2) {
        match = vp_ct_match_finely(&pairs, reach, match);
        if (match.error < best->error) *best = match;
        if (scatter == 0) scatter = match.scatter;
    }
    best->scatter = scatter;
    free(pairs.values);
    return status;
}

static vp_status match_cone(const search *all, vp_ct_match *best, bool *turns_back)
{
    vp_ct_match back = *best;
    vp_status status = match_opposites(all, 1, best);
    if (status == VP_OK) status = match_opposites(all, -1, &back);
    /* Where both ways fit all but exactly, the ratio means nothing. */
    *turns_back =
        best->scatter > 3 * back.scatter + 0.01 && back.quality > 0.5 && isfinite(back.error);
    if (*turns_back) *best = back;
    return status != VP_OK ? status : match_opposites(all, *turns_back ? -1 : 1, best);
}

/* ---- The seam of a half turn ---- */

/* A polynomial in the angle, with a jump at the seam, is fitted to some views on each side. */
typedef struct fit {
    int side, degree;
} fit;

/* Takes out of `vector` its part along `unit`. */
static void take_out(double *vector, const double *unit, int count)
{
    double along = 0;
    for (int i = 0; i < count; i++) along += vector[i] * unit[i];
    for (int i = 0; i < count; i++) vector[i] -= along * unit[i];
}

/* Weights whose sum over the views is the jump: a step, less all that a polynomial explains. */
static void jump_weights(fit how, const double *angles, double *weights)
{
    const int count = 2 * how.side;
    double basis[MOST_DEGREE + 1][2 * MOST_SIDE], total = 0;
    for (int i = 0; i < count; i++) weights[i] = i < how.side ? 1 : -1;
    for (int power = 0; power <= how.degree; power++) {
        double *own = basis[power], squares = 0;
        for (int i = 0; i < count; i++) own[i] = power ? basis[power - 1][i] * angles[i] : 1;
        for (int lower = 0; lower < power; lower++) take_out(own, basis[lower], count);
        for (int i = 0; i < count; i++) squares += own[i] * own[i];
        for (int i = 0; i < count; i++) own[i] = squares > 1e-12 ? own[i] / sqrt(squares) : 0;
        take_out(weights, own, count);
    }
    for (int i = 0; i < how.side; i++) total += weights[i];
    for (int i = 0; i < count; i++) weights[i] = total > 1e-9 ? weights[i] / total : NAN;
}

/* The pair whose difference is the jump between the views up to `last` and those from `first` on.
 * At the true seam, the latter are seen from behind. */
static void seam_pair(const search *all, fit how, int64_t last, int64_t first, vp_ct_pairs *pair)
{
    const int64_t columns = pair->columns;
    const bool is_true = first == 0;
    const view *sides[2] = {all->views + last + 1 - how.side, all->views + first};
    double angles[2 * MOST_SIDE] = {0}, weights[2 * MOST_SIDE] = {0};
    for (int i = 0; i < how.side; i++) {
        angles[i] = (sides[0][i].angle - all->views[last].angle) / all->step;
        angles[how.side + i] =
            (sides[1][i].angle + (is_true ? M_PI : 0) - all->views[last].angle) / all->step;
    }
    jump_weights(how, angles, weights);
    float *restrict a = pair->values, *restrict b = a + columns;
    for (int64_t u = 0; u < columns; u++) a[u] = b[u] = 0;
    for (int i = 0; i < how.side; i++) {
        const float before = (float)weights[i], after = (float)-weights[how.side + i];
        for (int64_t u = 0; u < columns; u++) {
            a[u] += before * sides[0][i].values[u];
            b[u] += after * sides[1][i].values[is_true ? columns - 1 - u : u];
        }
    }
}

/* How many views to fit and how much to smooth depend on the noise and on how far things move from
 * view to view. So each way is tried at seams like the true one inside the scan, where the shift
 * must be 0. This gives its error for each reach. */
static void rehearse(const search *all, fit how, int most_reach, vp_ct_pairs *pair, double *errors)
{
    const int64_t room = all->scan->count - 2LL * how.side;
    const double gap = M_PI - all->arc - all->step / 2;
    double squares[VP_CT_MOST_REACH + 1] = {0}, count = 0;
    for (int64_t i = 0; i <= room; i += room / FAKE_SEAMS + 1) {
        int64_t last = i + how.side - 1, first = last + 1;
        while (all->views[first].angle < all->views[last].angle + gap) first++;
        if (first + how.side > all->scan->count) break;
        seam_pair(all, how, last, first, pair);
        vp_ct_match match = {0};
        for (int reach = most_reach; reach > 0; reach /= 2) {
            match = vp_ct_match_finely(pair, reach, match);
            squares[reach] += isfinite(match.error) ? match.shift * match.shift : INFINITY;
        }
        count++;
    }
    for (int reach = most_reach; reach > 0; reach /= 2)
        errors[reach] = count >= 4 ? sqrt(squares[reach] / count) : INFINITY;
}

static vp_status match_seam(const search *all, vp_ct_match *best)
{
    static const fit fits[] = {{1, 0}, {2, 2},  {4, 2},  {4, 4}, {8, 2},
                               {8, 4}, {16, 2}, {16, 4}, {32, 4}};
    const int64_t count = all->scan->count;
    vp_ct_pairs pair;
    vp_ct_match rough = *best;
    vp_status status = pairs_new(all->scan->columns, 1, &pair);
    if (status != VP_OK) return status;
    seam_pair(all, (fit){(int)vp_least(count / 128 + 1, 4), 0}, count - 1, 0, &pair);
    status = vp_ct_match_roughly(&pair, &rough);
    *best = rough;
    const int most_reach = vp_ct_match_reach(&pair, rough.shift);
    double least = INFINITY;
    for (const fit *how = fits; how < fits + VP_COUNT(fits) && 2LL * how->side <= count &&
                                rough.quality > 0 && status == VP_OK;
         how++) {
        double errors[VP_CT_MOST_REACH + 1];
        rehearse(all, *how, most_reach, &pair, errors);
        seam_pair(all, *how, count - 1, 0, &pair);
        vp_ct_match match = rough;
        for (int reach = most_reach; reach > 0; reach /= 2) {
            match = vp_ct_match_finely(&pair, reach, match);
            if (!(errors[reach] < least && isfinite(match.error))) continue;
            least = errors[reach];
            *best = (vp_ct_match){match.shift, least, match.quality};
        }
        status = check_cancelled(all);
    }
    /* A straight line misses a sinusoid by the gap's cube. Few seams as wide as a wide gap fit into
     * the scan, so the rehearsals may not show that. */
    const double gap = fmax(0, M_PI - all->arc);
    best->error = vp_hypot(best->error, (double)all->scan->columns * gap * gap * gap / 32);
    free(pair.values);
    return status;
}

/* ---- Either ---- */

static double confidence_in(vp_ct_match match)
{
    /* The axis moves half as far as the shift. */
    return match.quality * erf(2 * NEAR_ENOUGH / (M_SQRT2 * match.error));
}

vp_status vp_ct_find_axis(const vp_job *job, const vp_ct_scan *scan, const float *sinogram,
                          ptrdiff_t pitch, vp_ct_axis *axis)
{
    search all = {job, scan, calloc((size_t)scan->count + 1, sizeof *all.views)};
    if (!all.views) return vp_fail_memory();
    order_views(&all, sinogram, pitch);
    vp_ct_match best = {0, INFINITY, 0}, seam = best;
    vp_status status = VP_OK;
    *axis = (vp_ct_axis){0};
    if (all.arc > SAME_ANGLE && scan->is_cone) {
        status = match_cone(&all, &best, &axis->turns_back);
    } else if (all.arc > SAME_ANGLE) {
        status = match_opposites(&all, 1, &best);
        if (status == VP_OK && all.arc < M_PI + 8 * all.step) status = match_seam(&all, &seam);
    }
    /* Between two that are about as sure, the more precise. */
    const double lead = confidence_in(seam) - confidence_in(best);
    if (lead > 0.1 || (lead > -0.1 && seam.quality > 0 && seam.error <= best.error)) best = seam;
    axis->center = center_of(&all, best);
    axis->confidence = confidence_in(best);
    free(all.views);
    return status;
}
