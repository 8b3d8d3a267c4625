/* References for the CT projector and the reconstructions that iterate with it. The matrix is
 * written out, from the conventions of Documentation/tomography.md. */
#include "Testing/Harness/reference.h"
#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct entry {
    size_t ray, voxel;
    double weight;
} entry;

typedef struct matrix {
    vp_info stack, volume;
    size_t rays, voxels, count, capacity;
    entry *entries;
} matrix;

/* What the files describe. The vectors are a helix, at the same angles. */
static const double HELIX_SOD = 300, HELIX_SDD = 450, HELIX_PIXEL = 1.7, HELIX_LIFT = 0.37;

static double listed_degrees(int64_t view)
{
    return (double)(view * view) * 13.1 + (double)view * 27.3 + 3.2;
}

void prepare_iterative(scene *stage)
{
    const bool is_helix = setting_is(stage, "vectors", "helix.txt");
    if (!is_helix && !setting_is(stage, "angles", "uneven.txt")) return;
    FILE *file = fopen(is_helix ? "helix.txt" : "uneven.txt", "w");
    ck_assert_ptr_nonnull(file);
    const int64_t views = (int64_t)setting_number(stage, "views", 0, (double)stage->grid.size[2]);
    for (int64_t view = 0; view < views; view++) {
        const double degrees = listed_degrees(view), c = cos(degrees * M_PI / 180),
                     s = sin(degrees * M_PI / 180), far = HELIX_SDD - HELIX_SOD,
                     z = HELIX_LIFT * (double)view;
        if (is_helix)
            fprintf(file, "%.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g 0 0 0 %.17g\n",
                    HELIX_SOD * s, -HELIX_SOD * c, z, -far * s, far * c, z, HELIX_PIXEL * c,
                    HELIX_PIXEL * s, HELIX_PIXEL);
        else
            fprintf(file, "%.17g\n", degrees);
    }
    ck_assert_int_eq(fclose(file), 0);
}

static void add_entry(matrix *all, size_t ray, const int64_t at[3], double weight)
{
    const int64_t *size = all->volume.size;
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] < 0 || at[axis] >= size[axis]) return;
    if (weight < 1e-9) return;
    if (all->count == all->capacity) {
        entry *grown = allocate(all->capacity *= 2, sizeof *grown);
        memcpy(grown, all->entries, all->count * sizeof *grown);
        free(all->entries);
        all->entries = grown;
    }
    all->entries[all->count++] =
        (entry){ray, (size_t)(at[0] + size[0] * (at[1] + size[1] * at[2])), weight};
}

/* The line from `from` to `to`, in mm. The volume's axes are at right angles. */
static void add_ray(matrix *all, size_t ray, const double from[3], const double to[3])
{
    const vp_info *volume = &all->volume;
    double start[3] = {0}, step[3] = {0}, length = 0;
    int along = 0;
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < 3; i++) {
            const double per_mm = volume->direction[3 * i + axis] / volume->spacing[axis];
            start[axis] += (from[i] - volume->origin[i]) * per_mm;
            step[axis] += (to[i] - from[i]) * per_mm;
        }
        length = hypot(length, to[axis] - from[axis]);
        if (fabs(step[axis]) > fabs(step[along])) along = axis;
    }
    for (int64_t plane = 0; plane < volume->size[along]; plane++) {
        for (int corner = 0; corner < 4; corner++) {
            int64_t at[3];
            double weight = length / fabs(step[along]);
            at[along] = plane;
            for (int k = 0; k < 2; k++) {
                const int axis = (along + 1 + k) % 3;
                const double place =
                    start[axis] + ((double)plane - start[along]) * step[axis] / step[along];
                at[axis] = (int64_t)floor(place) + (corner >> k & 1);
                weight *= 1 - fabs(place - (double)at[axis]);
            }
            add_entry(all, ray, at, weight);
        }
    }
}

static matrix matrix_of(const scene *stage, const vp_info *stack, const vp_info *volume)
{
    const int64_t *size = stack->size;
    matrix all = {*stack, *volume, (size_t)(size[0] * size[1] * size[2]),
                  (size_t)(volume->size[0] * volume->size[1] * volume->size[2]), .capacity = 1024};
    all.entries = allocate(all.capacity, sizeof *all.entries);
    const bool is_cone = setting_is(stage, "geometry", "cone"),
               is_helix = setting_is(stage, "vectors", "helix.txt"),
               is_listed = is_helix || setting_is(stage, "angles", "uneven.txt");
    const double sod = setting_number(stage, "sod", 0, HELIX_SOD),
                 sdd = setting_number(stage, "sdd", 0, HELIX_SDD),
                 arc = setting_number(stage, "arc", 0, is_cone ? 360 : 180) * M_PI / 180,
                 tilt = setting_number(stage, "tilt", 0, 0) * M_PI / 180,
                 center = setting_number(stage, "center", 0, (double)(size[0] - 1) / 2),
                 center_row = setting_number(stage, "center_row", 0, (double)(size[1] - 1) / 2),
                 width = setting_number(stage, "pixel", 0, HELIX_PIXEL),
                 height = setting_number(stage, "pixel", 1, HELIX_PIXEL);
    for (size_t ray = 0; ray < all.rays; ray++) {
        const int64_t column = (int64_t)ray % size[0], row = (int64_t)ray / size[0] % size[1],
                      view = (int64_t)ray / size[0] / size[1];
        const double u = ((double)column - center) * width, v = ((double)row - center_row) * height;
        const double x = u * cos(tilt) - v * sin(tilt), z = u * sin(tilt) + v * cos(tilt);
        double ends[2][3] = {{is_cone ? 0 : x, -sod, is_cone ? 0 : z}, {x, sdd - sod, z}};
        const double angle =
            is_listed ? listed_degrees(view) * M_PI / 180 : arc * (double)view / (double)size[2];
        for (int k = 0; k < 2; k++) {
            const double turned = ends[k][0] * cos(angle) - ends[k][1] * sin(angle);
            ends[k][1] = ends[k][0] * sin(angle) + ends[k][1] * cos(angle);
            ends[k][0] = turned;
            ends[k][2] += is_helix ? HELIX_LIFT * (double)view : 0;
        }
        add_ray(&all, ray, ends[0], ends[1]);
    }
    return all;
}

/* Rays that are not `used` are left out. */
static void multiply(const matrix *all, bool transposed, const bool *used, const double *operand,
                     double *product)
{
    memset(product, 0, (transposed ? all->voxels : all->rays) * sizeof *product);
    for (const entry *at = all->entries; at < all->entries + all->count; at++)
        if (!used || used[at->ray])
            product[transposed ? at->voxel : at->ray] +=
                at->weight * operand[transposed ? at->ray : at->voxel];
}

/* The place of a pixel's sample in a channel, which is a component of a time point. */
static size_t sample_of(const vp_info *info, size_t channel, size_t pixel)
{
    const size_t components = (size_t)info->components;
    const size_t pixels = (size_t)(info->size[0] * info->size[1] * info->size[2]);
    return (channel / components * pixels + pixel) * components + channel % components;
}

static size_t channels_of(const vp_info *info)
{
    return (size_t)info->components * (size_t)info->size[3];
}

/* Gives the result a plain grid, and returns the input's values. */
static wide *reshape(expectation *result, const double size[3], const double spacing[3])
{
    static const double direction[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    memcpy(result->info.direction, direction, sizeof direction);
    for (int axis = 0; axis < 3; axis++) {
        result->info.size[axis] = (int64_t)size[axis];
        result->info.spacing[axis] = spacing[axis];
        result->info.origin[axis] = 0;
    }
    wide *input = result->values;
    result->count = sample_count(&result->info);
    result->values = allocate(result->count, sizeof *result->values);
    result->work = VP_F32;
    return input;
}

static void centre(vp_info *volume)
{
    for (int i = 0; i < 3; i++) {
        volume->origin[i] = 0;
        for (int axis = 0; axis < 3; axis++)
            volume->origin[i] -= volume->direction[3 * i + axis] * volume->spacing[axis] *
                                 (double)(volume->size[axis] - 1) / 2;
    }
}

void expect_forward_project(const scene *stage, expectation *result)
{
    vp_info volume = stage->grid;
    if (!setting_is(stage, "place", "own")) centre(&volume);
    const wide peak = peak_of(result->values, result->count);
    wide *input = reshape(result,
                          (double[]){setting_number(stage, "detector", 0, NAN),
                                     setting_number(stage, "detector", 1, NAN),
                                     setting_number(stage, "views", 0, NAN)},
                          (double[]){setting_number(stage, "pixel", 0, HELIX_PIXEL),
                                     setting_number(stage, "pixel", 1, HELIX_PIXEL), 1});
    matrix all = matrix_of(stage, &result->info, &volume);
    double *voxels = allocate(all.voxels, sizeof *voxels), *rays = allocate(all.rays, sizeof *rays);
    for (size_t channel = 0; channel < channels_of(&volume); channel++) {
        for (size_t i = 0; i < all.voxels; i++) {
            const wide value = input[sample_of(&volume, channel, i)];
            voxels[i] = isfinite(value) ? (double)value : 0;
        }
        multiply(&all, false, NULL, voxels, rays);
        for (size_t i = 0; i < all.rays; i++)
            result->values[sample_of(&result->info, channel, i)] = rays[i];
    }
    double across = 0;
    for (int axis = 0; axis < 3; axis++)
        across = hypot(across, (double)(volume.size[axis] + 1) * volume.spacing[axis]);
    allow_error(result, 1e-5, peak * across);
    free(input);
    free(voxels);
    free(rays);
    free(all.entries);
}

/* One channel. Each array has room for the rays, or for the voxels. */
typedef struct problem {
    const matrix *all;
    bool *used;
    double *b, *x, *residual, *work[3];
    bool *open;
} problem;

static double squares(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i] * values[i];
    return sum;
}

static void find_residual(problem *own)
{
    multiply(own->all, false, own->used, own->x, own->residual);
    for (size_t i = 0; i < own->all->rays; i++) own->residual[i] = own->b[i] - own->residual[i];
}

static void cgls(problem *own, int iterations)
{
    const matrix *all = own->all;
    double *gradient = own->work[0], *direction = own->work[1], *projected = own->work[2];
    double before = INFINITY;
    for (int k = 0; k < iterations; k++) {
        find_residual(own);
        multiply(all, true, own->used, own->residual, gradient);
        const double now = squares(gradient, all->voxels);
        if (now == 0 || (k > 0 && now < 1e-20 * before)) break;
        for (size_t i = 0; i < all->voxels; i++)
            direction[i] = gradient[i] + now / before * direction[i];
        multiply(all, false, own->used, direction, projected);
        const double step = now / squares(projected, all->rays);
        for (size_t i = 0; i < all->voxels; i++) own->x[i] += step * direction[i];
        before = now;
    }
}

static void sirt(problem *own, int iterations)
{
    const matrix *all = own->all;
    double *rows = own->work[0], *columns = own->work[1], *change = own->work[2];
    for (size_t i = 0; i < all->rays || i < all->voxels; i++) change[i] = 1;
    multiply(all, false, own->used, change, rows);
    multiply(all, true, own->used, change, columns);
    for (int k = 0; k < iterations; k++) {
        find_residual(own);
        for (size_t i = 0; i < all->rays; i++)
            own->residual[i] = rows[i] > 0 ? own->residual[i] / rows[i] : 0;
        multiply(all, true, own->used, own->residual, change);
        for (size_t i = 0; i < all->voxels; i++)
            if (columns[i] > 0) own->x[i] += change[i] / columns[i];
    }
    /* Where rays only graze a voxel, the rounding of their places decides. */
    for (size_t i = 0; i < all->voxels; i++) own->open[i] = columns[i] > 0 && columns[i] < 0.05;
}

static void reconstruct(const scene *stage, expectation *result, void (*method)(problem *, int))
{
    double size[3], spacing[3], residual = 0;
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = setting_number(stage, "size", axis, NAN);
        spacing[axis] = setting_number(stage, "spacing", axis, NAN);
    }
    const wide peak = peak_of(result->values, result->count);
    wide *input = reshape(result, size, spacing);
    centre(&result->info);
    result->open = allocate(result->count, sizeof *result->open);
    matrix all = matrix_of(stage, &stage->grid, &result->info);
    const int iterations = (int)setting_number(stage, "iterations", 0, NAN);
    const size_t room = all.rays > all.voxels ? all.rays : all.voxels;
    for (size_t channel = 0; channel < channels_of(&stage->grid); channel++) {
        double *numbers = allocate(6 * room, sizeof *numbers);
        bool *flags = allocate(2 * room, sizeof *flags);
        problem own = {
            &all, flags, numbers, numbers + room, numbers + 2 * room, .open = flags + room};
        for (size_t k = 0; k < 3; k++) own.work[k] = numbers + (3 + k) * room;
        for (size_t i = 0; i < all.rays; i++) {
            const wide value = input[sample_of(&stage->grid, channel, i)];
            own.used[i] = isfinite(value);
            own.b[i] = own.used[i] ? (double)value : 0;
        }
        method(&own, iterations);
        find_residual(&own);
        residual = fmax(residual, sqrt(squares(own.residual, all.rays) / squares(own.b, all.rays)));
        for (size_t i = 0; i < all.voxels; i++) {
            result->values[sample_of(&result->info, channel, i)] = own.x[i];
            result->open[sample_of(&result->info, channel, i)] = own.open[i];
        }
        free(numbers);
        free(flags);
    }
    allow_error(result, 2e-4, peak / 10);
    /* CGLS may stop early; Testing/Tomography checks when. */
    add_number(result, "iterations", iterations, method == cgls ? iterations : 0);
    add_number(result, "residual", residual, 1e-4);
    free(input);
    free(all.entries);
}

void expect_cgls(const scene *stage, expectation *result)
{
    reconstruct(stage, result, cgls);
}

void expect_sirt(const scene *stage, expectation *result)
{
    reconstruct(stage, result, sirt);
}
