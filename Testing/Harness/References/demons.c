/* demons at one level, step by step in double, and the Jacobian determinant. */
#include "Testing/Harness/reference.h"
#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

/* stretch.tfm multiplies each coordinate by the first and adds the second. */
static const double stretch[] = {1.004, 0.997, 1}, shift[] = {0.11, -0.07, 0.05};

void prepare_demons(scene *stage)
{
    if (!setting_is(stage, "initial", "stretch.tfm")) return;
    FILE *file = fopen("stretch.tfm", "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file,
            "Transform: AffineTransform_double_3_3\nFixedParameters: 0 0 0\n"
            "Parameters: %g 0 0 0 %g 0 0 0 %g %g %g %g\n",
            stretch[0], stretch[1], stretch[2], shift[0], shift[1], shift[2]);
    ck_assert_int_eq(fclose(file), 0);
}

static wide determinant(wide m[3][3])
{
    wide sum = 0;
    for (int i = 0; i < 3; i++)
        sum += m[0][i] *
               (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
    return sum;
}

static int64_t coordinate(const vp_info *grid, size_t pixel, int axis)
{
    for (int k = 0; k < axis; k++) pixel /= (size_t)grid->size[k];
    return (int64_t)(pixel % (size_t)grid->size[axis]);
}

/* The pixel that is `by` further along an axis, or the nearest to it. */
static size_t beside(const vp_info *grid, size_t pixel, int axis, int64_t by)
{
    const int64_t at = coordinate(grid, pixel, axis), last = grid->size[axis] - 1;
    by = at + by < 0 ? -at : at + by > last ? last - at : by;
    for (int k = 0; k < axis; k++) by *= grid->size[k];
    return pixel + (size_t)by;
}

void expect_jacobian(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    const size_t components = (size_t)grid->components;
    const wide slope = peak_of(result->values, result->count) / 0.7;
    result->info.components = 1;
    result->count /= components;
    for (size_t i = 0; i < result->count; i++) {
        wide m[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        for (int axis = 0; axis < 3; axis++) {
            for (size_t row = 0; row < components; row++) {
                const wide span =
                    picture_at(&stage->input, beside(grid, i, axis, 1) * components + row) -
                    picture_at(&stage->input, beside(grid, i, axis, -1) * components + row);
                for (int k = 0; k < 3; k++)
                    m[row][k] += span / (2 * grid->spacing[axis]) * grid->direction[3 * k + axis];
            }
        }
        result->values[i] = determinant(m);
    }
    result->any_non_finite = true;
    allow_error(result, 1e-5, powl(1 + slope, (wide)components));
}

/* ---- demons ---- */

typedef struct pixel {
    double fixed, moving, warped, field[3], force[4], next[4];
} pixel;

/* One time point. Both images are on the grid. */
typedef struct pair {
    const scene *stage;
    const vp_info *grid;
    size_t count;
    pixel *at;
} pair;

/* The physical way from pixel i to where its vector and `initial` lead. */
static void displacement(const pair *both, size_t i, double way[3])
{
    const vp_info *grid = both->grid;
    const bool stretches = setting_is(both->stage, "initial", "stretch.tfm");
    for (int row = 0; row < 3; row++) {
        double start = grid->origin[row];
        way[row] = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double step = grid->direction[3 * row + axis] * grid->spacing[axis];
            start += step * (double)coordinate(grid, i, axis);
            way[row] += step * both->at[i].field[axis];
        }
        if (stretches) way[row] = (start + way[row]) * stretch[row] + shift[row] - start;
    }
}

static double moving_at(const pair *both, size_t i)
{
    const vp_info *grid = both->grid;
    double way[3], pixels[3] = {0}, sum = 0;
    displacement(both, i, way);
    for (int axis = 0; axis < 3; axis++) {
        for (int row = 0; row < 3; row++)
            pixels[axis] += way[row] * grid->direction[3 * row + axis] / grid->spacing[axis];
        const double place = (double)coordinate(grid, i, axis) + pixels[axis];
        if (place < -0.5 || place >= (double)grid->size[axis] - 0.5) return NAN;
    }
    for (int corner = 0; corner < 8; corner++) {
        size_t from = i;
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            const double by = floor(pixels[axis]) + (corner >> axis & 1);
            from = beside(grid, from, axis, (int64_t)by);
            weight *= 1 - fabs(pixels[axis] - by);
        }
        sum += weight * both->at[from].moving;
    }
    return sum;
}

/* Warps, and returns the mean squared difference. */
static double warp(pair *both, double *overlap)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < both->count; i++) {
        both->at[i].warped = moving_at(both, i);
        if (isnan(both->at[i].warped)) continue;
        sum += pow(both->at[i].fixed - both->at[i].warped, 2);
        count++;
    }
    *overlap = count / (double)both->count;
    return sum / count;
}

/* Smooths `next`. */
static void smooth(pair *both, const char *setting)
{
    double(*sums)[4] = allocate(both->count, sizeof *sums);
    for (int axis = 0; axis < 3; axis++) {
        const double sigma = setting_pixels(both->stage, setting, axis, false);
        const int radius = (int)round(2.5 * sigma);
        if (radius == 0) continue;
        double total = 0;
        memset(sums, 0, both->count * sizeof *sums);
        for (int k = -radius; k <= radius; k++) {
            const double weight = exp(-k * k / (2 * sigma * sigma));
            total += weight;
            for (size_t i = 0; i < both->count; i++) {
                const pixel *from = &both->at[beside(both->grid, i, axis, k)];
                for (int c = 0; c < 4; c++) sums[i][c] += weight * from->next[c];
            }
        }
        for (size_t i = 0; i < both->count; i++)
            for (int c = 0; c < 4; c++) both->at[i].next[c] = sums[i][c] / total;
    }
    free(sums);
}

static double roughness(const pair *both)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < both->count; i++) {
        size_t other = i;
        bool inside = true;
        for (int axis = 0; axis < 3; axis++) {
            inside &= both->grid->size[axis] == 1 || beside(both->grid, i, axis, 1) != i;
            other = beside(both->grid, other, axis, 1);
        }
        if (inside) sum += pow(both->at[i].fixed - both->at[other].fixed, 2);
        count += inside;
    }
    return sum / count;
}

static void find_force(pair *both, bool classic)
{
    const vp_info *grid = both->grid;
    double finest = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (grid->size[axis] > 1) finest = fmin(finest, grid->spacing[axis]);
    for (size_t i = 0; i < both->count; i++) {
        pixel *own = &both->at[i];
        const double difference = own->fixed - own->warped, share = classic ? 0 : 0.5;
        own->next[3] = difference * difference;
        for (int axis = 0; axis < 3; axis++) {
            const pixel *a = &both->at[beside(grid, i, axis, -1)],
                        *b = &both->at[beside(grid, i, axis, 1)];
            const double length = grid->spacing[axis] / finest;
            const double slope =
                ((1 - share) * (b->fixed - a->fixed) + share * (b->warped - a->warped)) /
                (2 * length);
            own->next[axis] = difference * slope / length;
            own->next[3] += slope * slope;
        }
        if (isnan(own->next[3])) memset(own->next, 0, sizeof own->next);
        for (int axis = 0; axis < 3 && !classic; axis++) own->next[axis] += 0.9 * own->force[axis];
    }
    smooth(both, "update_sigma");
    for (pixel *own = both->at; own < both->at + both->count; own++)
        memcpy(own->force, own->next, sizeof own->force);
}

static void advance(pair *both, bool classic, double damping)
{
    for (size_t i = 0; i < both->count; i++) {
        pixel *own = &both->at[i];
        const double *force = own->force;
        const double divisor =
            fmax(force[3] + damping, fabs(force[0]) + fabs(force[1]) + fabs(force[2]));
        for (int c = 0; c < 3; c++) {
            own->next[c] = own->field[c] + force[c] / divisor;
            for (int axis = 0; axis < 3 && !classic; axis++) {
                const pixel *towards =
                    &both->at[beside(both->grid, i, axis, force[axis] < 0 ? -1 : 1)];
                own->next[c] += fabs(force[axis]) / divisor * (towards->field[c] - own->field[c]);
            }
        }
    }
    smooth(both, "sigma");
    for (pixel *own = both->at; own < both->at + both->count; own++)
        memcpy(own->field, own->next, sizeof own->field);
}

static double least_jacobian(const pair *both)
{
    wide least = INFINITY, m[3][3];
    for (size_t i = 0; i < both->count; i++) {
        for (int axis = 0; axis < 3; axis++)
            for (int c = 0; c < 3; c++)
                m[c][axis] = (c == axis) + (both->at[beside(both->grid, i, axis, 1)].field[c] -
                                            both->at[beside(both->grid, i, axis, -1)].field[c]) /
                                               2;
        least = fminl(least, determinant(m));
    }
    return (double)least;
}

/* False if either image is constant. */
static bool load_pair(pair *both, size_t first)
{
    bool fixed_varies = false, moving_varies = false;
    for (size_t i = 0; i < both->count; i++) {
        both->at[i] = (pixel){(double)picture_at(&both->stage->second, first + i),
                              (double)picture_at(&both->stage->input, first + i)};
        fixed_varies |= both->at[i].fixed != both->at[0].fixed;
        moving_varies |= both->at[i].moving != both->at[0].moving;
    }
    return fixed_varies && moving_varies;
}

void expect_demons(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    const size_t times = (size_t)grid->size[3];
    const bool classic = setting_is(stage, "method", "classic"),
               covered = setting_is(stage, "levels", "1");
    const size_t components =
        grid->size[2] > 1 || setting_is(stage, "initial", "stretch.tfm") ? 3 : 2;
    pair both = {stage, grid, result->count / times, allocate(result->count, sizeof(pixel))};
    free(result->values);
    result->count *= components;
    result->values = allocate(result->count, sizeof *result->values);
    result->info.components = (int)components;
    result->info.type = stage->recipe.types.cast ? stage->recipe.types.cast
                        : grid->type == VP_F64   ? VP_F64
                                                 : VP_F32;
    result->tolerance = covered ? 2e-4 : INFINITY;

    double before = 0, after = 0, overlap = 1, jacobian = INFINITY, iterations = 0;
    for (size_t time = 0; time < times && covered; time++) {
        const double count =
            load_pair(&both, time * both.count) ? setting_number(stage, "iterations", 0, 0) : 0;
        double share, metric = warp(&both, &share);
        const double start = metric;
        before += start / (double)times;
        for (int i = 0; i < (int)count; i++) {
            find_force(&both, classic);
            advance(&both, classic, roughness(&both) / 2 + 1e-30);
            metric = warp(&both, &share);
        }
        if (metric > start) {
            load_pair(&both, time * both.count);
            metric = warp(&both, &share);
        }
        after += metric / (double)times;
        overlap = fmin(overlap, share);
        jacobian = fmin(jacobian, least_jacobian(&both));
        iterations = fmax(iterations, count);
        for (size_t i = 0; i < both.count; i++) {
            double way[3];
            displacement(&both, i, way);
            for (size_t c = 0; c < components; c++)
                result->values[(time * both.count + i) * components + c] = way[c];
        }
    }
    free(both.at);
    add_number(result, "metric_before", before, covered ? 1e-3 * before : INFINITY);
    add_number(result, "metric", after, covered ? 1e-3 * before : INFINITY);
    add_number(result, "overlap", overlap, result->tolerance);
    add_number(result, "min_jacobian", covered ? jacobian : 1, result->tolerance);
    add_number(result, "iterations", iterations, result->tolerance);
    add_number(result, "converged", 0.5, 0.5);
    add_number(result, "edges", 0, covered ? 0 : 1);
}
