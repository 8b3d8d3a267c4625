/* The sparse field over the whole image, in double, with a layer number for each pixel. Levels are
 * in pixels of the least spacing, and are rounded to the filter's 8192ths of one. */
#include "Testing/Harness/reference.h"

#include <stdlib.h>
#include <string.h>

enum { FAR = 3 };
static const double GRAIN = 1.0 / 8192, LONGEST = 0.5 - 1.0 / 8192;

typedef struct field {
    const scene *stage;
    int64_t size[3], count;
    int dimensions;
    double unit, spacing[3];
    double *level, *feature, *slope[3], means[2];
    int *layer;    /* 0 is active */
    double widest; /* the most pixels that were not far before a step */
} field;

static int64_t stride_of(const field *all, int axis)
{
    return (axis > 0 ? all->size[0] : 1) * (axis > 1 ? all->size[1] : 1);
}

/* The pixel that many further along an axis, or the nearest in the image. */
static int64_t shifted(const field *all, int64_t i, int axis, int64_t by)
{
    int64_t at = i / stride_of(all, axis) % all->size[axis], to = at + by;
    to = to < 0 ? 0 : to >= all->size[axis] ? all->size[axis] - 1 : to;
    return i + (to - at) * stride_of(all, axis);
}

static int64_t beside(const field *all, int64_t i, int face)
{
    return shifted(all, i, face / 2, face % 2 ? 1 : -1);
}

static double to_grain(double level)
{
    return rint(level / GRAIN) * GRAIN;
}

static double weight(const field *all, const char *name, double absent)
{
    return setting_number(all->stage, name, 0, absent);
}

static void build_layers(field *all)
{
    for (int64_t i = 0; i < all->count; i++) {
        if (all->layer[i] == 0) continue;
        all->layer[i] = FAR;
        all->level[i] = copysign(FAR, all->level[i]);
    }
    for (int layer = 1; layer < FAR; layer++) {
        for (int64_t i = 0; i < all->count; i++) {
            for (int face = 0; face < 6 && all->layer[i] >= layer; face++) {
                int64_t k = beside(all, i, face);
                if (all->layer[k] != layer - 1) continue;
                all->level[i] = all->level[i] > 0 ? fmin(all->level[i], all->level[k] + 1)
                                                  : fmax(all->level[i], all->level[k] - 1);
                all->layer[i] = layer;
            }
        }
    }
}

static double start_at(const wide *start, int64_t i)
{
    return isnan(start[i]) ? 1e37 : fmin(fmax((float)start[i], -1e37), 1e37);
}

static int sign_of(double value)
{
    return (value > 0) - (value < 0);
}

static void plant(field *all, const wide *start)
{
    for (int64_t i = 0; i < all->count; i++) {
        double here = start_at(start, i), rise[3] = {0};
        all->layer[i] = FAR;
        for (int face = 0; face < 6; face++) {
            double there = start_at(start, beside(all, i, face));
            if (sign_of(here) != sign_of(there) &&
                (fabs(here) < fabs(there) || (here == -there && face % 2)))
                all->layer[i] = 0;
            rise[face / 2] = fmax(rise[face / 2], fabs(there - here) / all->spacing[face / 2]);
        }
        double depth = fabs(here) / hypot(hypot(rise[0], rise[1]), rise[2]) / all->unit;
        all->level[i] = sign_of(here) * to_grain(fmax(fmin(depth, LONGEST), GRAIN));
        if (all->layer[i]) all->level[i] = here > 0 ? FAR : -FAR;
    }
    build_layers(all);
}

/* Replaces values by their sum with weights that reach `radius` either way. */
static void convolve(const field *all, double *values, int axis, const double *weights, int radius)
{
    double *old = allocate((size_t)all->count, sizeof *old);
    memcpy(old, values, (size_t)all->count * sizeof *old);
    for (int64_t i = 0; i < all->count; i++) {
        values[i] = 0;
        for (int k = -radius; k <= radius; k++)
            values[i] += weights[radius + k] * old[shifted(all, i, axis, k)];
    }
    free(old);
}

static void smooth(const field *all, double *values, int axis, double variance)
{
    double sigma = sqrt(variance < 0.33 ? 0.5 / log((2 - 2 * variance) / variance) : variance);
    double weights[33] = {0}, sum = 0;
    int radius = (int)fmin(4 * sigma + 0.5, 16);
    for (int k = -radius; k <= radius; k++)
        sum += weights[radius + k] = exp(-0.5 * k * k / (sigma * sigma));
    for (int k = 0; k <= 2 * radius; k++) weights[k] /= sum;
    convolve(all, values, axis, weights, radius);
}

/* The feature's gradient, by a Gaussian of which a part is left to three-point kernels. */
static void find_slopes(field *all)
{
    double sigma[3];
    for (int axis = 0; axis < 3; axis++)
        sigma[axis] = setting_pixels(all->stage, "sigma", axis, false);
    for (int along = 0; along < 3; along++) {
        double *slope = all->slope[along], half = 0.5 / all->spacing[along];
        memcpy(slope, all->feature, (size_t)all->count * sizeof *slope);
        for (int axis = 0; axis < 3; axis++)
            if (sigma[axis] * sigma[axis] > 1.0 / 3)
                smooth(all, slope, axis, sigma[axis] * sigma[axis] - 1.0 / 3);
        for (int axis = 0; axis < 3; axis++) {
            double side = fmin(1 / (2 + exp(0.5 / (sigma[axis] * sigma[axis]))), 1.0 / 6);
            if (axis != along) convolve(all, slope, axis, (double[]){side, 1 - 2 * side, side}, 1);
        }
        /* The middle pixel has no part in a central difference, even if it is NaN. */
        double *blurred = allocate((size_t)all->count, sizeof *blurred);
        memcpy(blurred, slope, (size_t)all->count * sizeof *slope);
        for (int64_t i = 0; i < all->count; i++)
            slope[i] =
                half * (blurred[shifted(all, i, along, 1)] - blurred[shifted(all, i, along, -1)]);
        free(blurred);
    }
}

/* The level's physical slope into a pixel (side -1) or out of it (1). */
static double one_sided(const field *all, int64_t i, int axis, int side)
{
    double rise = all->level[shifted(all, i, axis, side)] - all->level[i];
    return side * rise * all->unit / all->spacing[axis];
}

static double central(const field *all, int64_t i, int axis)
{
    return (one_sided(all, i, axis, 1) + one_sided(all, i, axis, -1)) / 2;
}

/* The Laplacian, less the second derivative along the gradient. */
static double bend(const field *all, int64_t i)
{
    double squares = 0, laplacian = 0, along = 0;
    for (int a = 0; a < 3; a++) {
        double second = (one_sided(all, i, a, 1) - one_sided(all, i, a, -1)) / all->spacing[a];
        squares += central(all, i, a) * central(all, i, a);
        laplacian += second;
        for (int b = 0; b < 3; b++) {
            double mixed =
                central(all, shifted(all, i, a, 1), b) - central(all, shifted(all, i, a, -1), b);
            along += central(all, i, a) * central(all, i, b) *
                     (a == b ? second : mixed / (2 * all->spacing[a]));
        }
    }
    return (squares * laplacian - along) / (squares + 1e-6);
}

static double upwind(const field *all, int64_t i, double speed)
{
    double squares = 0;
    for (int face = 0; face < 6; face++) {
        int side = face % 2 ? 1 : -1;
        double slope = one_sided(all, i, face / 2, side);
        if ((side * slope < 0) == (speed > 0)) squares += slope * slope;
    }
    return sqrt(squares);
}

/* The feature at the eight pixels around the nearest point of the surface, and their weights. */
typedef struct cell {
    double values[8], weights[8];
    double length; /* of the gradient that leads there */
} cell;

static cell cell_at(const field *all, int64_t i)
{
    double here = all->level[i], normal[3], squares = 1e-6, physical = 1e-6;
    for (int axis = 0; axis < 3; axis++) {
        double before = all->level[shifted(all, i, axis, -1)],
               after = all->level[shifted(all, i, axis, 1)];
        bool ahead =
            before * after < 0 ? after * here < 0 : fabs(after - here) > fabs(here - before);
        normal[axis] = ahead ? after - here : here - before;
        squares += normal[axis] * normal[axis];
        physical += pow(normal[axis] * all->unit / all->spacing[axis], 2);
    }
    cell found = {.length = sqrt(physical)};
    for (int corner = 0; corner < 8; corner++) {
        int64_t k = i;
        found.weights[corner] = 1;
        for (int axis = 0; axis < 3; axis++) {
            double offset = fmax(fmin(-here * normal[axis] / squares, 1), -1);
            int by = (corner >> axis & 1) - (offset < 0);
            k = shifted(all, k, axis, by);
            found.weights[corner] *= 1 - fabs(offset - by);
        }
        found.values[corner] = all->feature[k];
    }
    return found;
}

/* The rate of a level in pixels. `terms` gets the sizes that limit the time step. */
static double front_rate(const field *all, int64_t i, double terms[3])
{
    double speed = all->feature[i], smoothing = speed, carried = 0;
    if (setting_is(all->stage, "method", "threshold")) {
        cell around = cell_at(all, i);
        double lower = weight(all, "lower", -INFINITY), upper = weight(all, "upper", INFINITY);
        speed = 0;
        smoothing = 1;
        for (int k = 0; k < 8; k++)
            speed += around.weights[k] * fmin(around.values[k] - lower, upper - around.values[k]);
    } else {
        for (int axis = 0; axis < 3; axis++) {
            double drift = -weight(all, "advection", 1) * all->slope[axis][i];
            if (!isfinite(drift)) continue;
            carried += drift * one_sided(all, i, axis, drift > 0 ? -1 : 1);
            terms[1] = fmax(terms[1], fabs(drift));
        }
    }
    speed *= weight(all, "propagation", 1);
    smoothing *= weight(all, "curvature", 1) * bend(all, i);
    terms[0] = fabs(speed);
    terms[2] = fabs(smoothing);
    return smoothing - speed * upwind(all, i, speed) - carried;
}

static void find_means(field *all)
{
    double sums[2] = {0}, counts[2] = {0};
    for (int64_t i = 0; i < all->count; i++) {
        if (!isfinite(all->feature[i])) continue;
        sums[all->level[i] > 0] += all->feature[i];
        counts[all->level[i] > 0]++;
    }
    for (int side = 0; side < 2; side++)
        all->means[side] =
            counts[side] > 0 ? sums[side] / counts[side] : sums[!side] / counts[!side];
}

static double chan_vese_change(const field *all, int64_t i)
{
    cell around = cell_at(all, i);
    double fit = -weight(all, "propagation", 0), least = INFINITY, most = -INFINITY;
    for (int k = 0; k < 8; k++) {
        double own = weight(all, "inside_weight", 1) * pow(around.values[k] - all->means[0], 2) -
                     weight(all, "outside_weight", 1) * pow(around.values[k] - all->means[1], 2);
        fit += around.weights[k] * own;
        least = fmin(least, own);
        most = fmax(most, own);
    }
    double curvature = weight(all, "curvature", 1) / around.length;
    return (curvature * bend(all, i) + fit) /
           (2 * all->dimensions * curvature / all->unit + 2 * (most - least));
}

/* A pixel beside one that has left the active range towards its other side takes its place. */
static void hand_over(field *all, const double *moved)
{
    int *layer = allocate((size_t)all->count, sizeof *layer);
    for (int64_t i = 0; i < all->count; i++) {
        all->level[i] = moved[i];
        layer[i] = moved[i] >= -0.5 && moved[i] < 0.5 ? 0 : FAR;
        for (int face = 0; face < 6; face++) {
            int64_t k = beside(all, i, face);
            if (all->layer[k] != 0) continue;
            if (moved[i] >= 0.5 && moved[k] < -0.5)
                all->level[i] = fmin(all->level[i], moved[k] + 1);
            if (moved[i] < -0.5 && moved[k] >= 0.5)
                all->level[i] = fmax(all->level[i], moved[k] - 1);
        }
        if (all->level[i] != moved[i]) layer[i] = 0;
    }
    free(all->layer);
    all->layer = layer;
}

/* Returns the root mean square of the changes. */
static double step(field *all, bool by_means)
{
    double *moved = allocate((size_t)all->count, sizeof *moved), peaks[3] = {0}, near = 0;
    for (int64_t i = 0; i < all->count; i++) near += all->layer[i] < FAR;
    all->widest = fmax(all->widest, near);
    find_means(all);
    for (int64_t i = 0; i < all->count; i++) {
        if (all->layer[i] != 0) continue;
        double terms[3] = {0},
               rate = by_means ? chan_vese_change(all, i) : front_rate(all, i, terms);
        if (!isfinite(rate)) continue;
        moved[i] = rate;
        for (int k = 0; k < 3; k++) peaks[k] = fmax(peaks[k], terms[k]);
    }
    double fastest = fmax(peaks[0] + peaks[1], peaks[2]), squares = 0, active = 0;
    double time_step = fastest > 0 ? 1 / (2 * all->dimensions * fastest) : 1;
    for (int64_t i = 0; i < all->count; i++) {
        double change = to_grain(fmax(fmin(moved[i] * time_step, LONGEST), -LONGEST));
        moved[i] = all->level[i] + change;
        squares += change * change;
        active += all->layer[i] == 0;
    }
    hand_over(all, moved);
    build_layers(all);
    free(moved);
    return sqrt(squares / fmax(active, 1));
}

/* No case runs for long enough to be stopped by an inspection. */
static void evolve(field *all, double *iterations, double *last_change)
{
    bool by_means = setting_is(all->stage, "method", "chan_vese");
    bool is_geodesic = !by_means && !setting_is(all->stage, "method", "threshold");
    double tolerance = weight(all, "tolerance", is_geodesic ? 0.01 : 0.02), change = 0;
    int parts = by_means ? 2 : 1, steps = 0;
    if (is_geodesic) find_slopes(all);
    while (steps < parts * weight(all, "iterations", 0)) {
        change = parts * step(all, by_means);
        steps++;
        if (change == 0 || change < tolerance) break;
    }
    *iterations = fmax(*iterations, ceil((double)steps / parts));
    *last_change = fmax(*last_change, change);
}

void expect_level_set(const scene *stage, expectation *result)
{
    field all = {stage, .count = 1, .unit = INFINITY};
    for (int axis = 0; axis < 3; axis++) {
        all.count *= all.size[axis] = stage->grid.size[axis];
        all.spacing[axis] = stage->grid.spacing[axis];
        all.dimensions += all.size[axis] > 1;
        if (all.size[axis] > 1) all.unit = fmin(all.unit, all.spacing[axis]);
    }
    size_t count = (size_t)all.count;
    all.level = allocate(5 * count, sizeof *all.level);
    all.feature = all.level + count;
    for (size_t axis = 0; axis < 3; axis++) all.slope[axis] = all.level + (2 + axis) * count;
    all.layer = allocate(count, sizeof *all.layer);
    double iterations = 0, change = 0;
    bool is_mask = vp_type_name(stage->input.info.type)[0] == 'u';
    for (size_t first = 0; first < result->count; first += count) {
        for (size_t i = 0; i < count; i++) all.feature[i] = (float)second_at(stage, first + i);
        for (size_t i = first; i < first + count && is_mask; i++)
            result->values[i] = result->values[i] == 0 ? 1 : -1025.0 / 1024;
        plant(&all, result->values + first);
        evolve(&all, &iterations, &change);
        for (size_t i = 0; i < count; i++) result->values[first + i] = all.level[i] * all.unit;
    }
    free(all.level);
    free(all.layer);
    result->tolerance = 8 * GRAIN * all.unit;
    add_number(result, "iterations", iterations, 0.25);
    add_number(result, "change", change, 4 * GRAIN);
    /* It is whole tiles, which hold those pixels. Each of them needs at most four. */
    add_number(result, "band", 513 * all.widest, 512 * all.widest);
}
