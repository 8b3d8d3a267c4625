/* The reference for backproject: each voxel's ray is followed to the plane of each detector. */
#include "Testing/Harness/reference.h"

#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

/* The source or the rays' direction, the detector's middle, and the steps of its columns and rows.
 */
enum { SOURCE, MIDDLE, COLUMN, ROW, VECTORS };

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void turn(double vector[3], int from, int towards, double radians)
{
    const double a = vector[from], b = vector[towards];
    vector[from] = a * cos(radians) - b * sin(radians);
    vector[towards] = a * sin(radians) + b * cos(radians);
}

/* A helix about an axis that leans, seen by a detector that is askew. */
static void odd_view(const scene *stage, int64_t view, double at[VECTORS][3])
{
    const bool is_cone = setting_is(stage, "geometry", "cone");
    const double rise = 0.3 * (double)(view % 7);
    const double start[VECTORS][3] = {{0, is_cone ? -150 : 1, is_cone ? rise : 0},
                                      {0.4, 90, rise},
                                      {1.3, 0.2, 0.1},
                                      {0.05, -0.1, 1.5}};
    memcpy(at, start, sizeof start);
    for (int i = 0; i < VECTORS; i++) {
        turn(at[i], 1, 2, 0.5);
        turn(at[i], 0, 1, 0.9 * (double)view);
    }
}

static double listed_angle(int64_t view)
{
    return 47.5 * (double)(view % 5) - 11 * (double)view;
}

static void circular_view(const scene *stage, int64_t view, double at[VECTORS][3])
{
    const vp_info *stack = &stage->grid;
    const bool is_cone = setting_is(stage, "geometry", "cone");
    const double sod = setting_number(stage, "sod", 0, 0), degree = M_PI / 180;
    memset(at, 0, VECTORS * sizeof *at);
    at[SOURCE][1] = is_cone ? -sod : 1;
    at[MIDDLE][1] = setting_number(stage, "sdd", 0, 0) - sod;
    at[COLUMN][0] = setting_number(stage, "pixel", 0, stack->spacing[0]);
    at[ROW][2] = setting_number(stage, "pixel", 1, stack->spacing[1]);
    for (int k = 0; k < 2; k++) {
        const double middle = (double)(stack->size[k] - 1) / 2;
        const double off = middle - setting_number(stage, k ? "center_row" : "center", 0, middle);
        turn(at[COLUMN + k], 0, 2, setting_number(stage, "tilt", 0, 0) * degree);
        for (int i = 0; i < 3; i++) at[MIDDLE][i] += off * at[COLUMN + k][i];
    }
    const double step =
        setting_number(stage, "arc", 0, is_cone ? 360 : 180) / (double)stack->size[2];
    const double angle =
        setting_is(stage, "angles", "listed.txt") ? listed_angle(view) : step * (double)view;
    for (int i = 0; i < VECTORS; i++) turn(at[i], 0, 1, angle * degree);
}

void prepare_backproject(scene *stage)
{
    const bool has_angles = setting_is(stage, "angles", "listed.txt");
    if (!has_angles && !setting_is(stage, "vectors", "views.txt")) return;
    FILE *file = fopen(has_angles ? "listed.txt" : "views.txt", "w");
    ck_assert_ptr_nonnull(file);
    for (int64_t view = 0; view < stage->grid.size[2]; view++) {
        double at[VECTORS][3];
        odd_view(stage, view, at);
        if (has_angles) fprintf(file, "%.17g\n", listed_angle(view));
        for (int i = 0; i < 12 && !has_angles; i++)
            fprintf(file, "%.17g%c", at[i / 3][i % 3], i < 11 ? ' ' : '\n');
    }
    fclose(file);
}

/* Gives the column and row at which the ray through a point meets the detector, and its weight. */
static double land(const scene *stage, bool is_cone, double at[VECTORS][3], const double point[3],
                   double place[2])
{
    const double *u = at[COLUMN], *v = at[ROW];
    const double normal[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                              u[0] * v[1] - u[1] * v[0]};
    double ray[3], hit[3];
    for (int i = 0; i < 3; i++) ray[i] = is_cone ? point[i] - at[SOURCE][i] : at[SOURCE][i];
    const double length = (dot(at[MIDDLE], normal) - dot(point, normal)) / dot(ray, normal);
    for (int i = 0; i < 3; i++) hit[i] = point[i] + length * ray[i] - at[MIDDLE][i];
    const double area = dot(normal, normal);
    place[0] = (dot(hit, u) * dot(v, v) - dot(hit, v) * dot(u, v)) / area;
    place[1] = (dot(hit, v) * dot(u, u) - dot(hit, u) * dot(u, v)) / area;
    for (int k = 0; k < 2; k++) place[k] += (double)(stage->grid.size[k] - 1) / 2;
    return is_cone ? pow(dot(at[SOURCE], normal) / dot(ray, normal), 2) : 1;
}

static double value_at(const vp_info *stack, const wide *samples, const double place[2])
{
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int64_t column = (int64_t)floor(place[0]) + corner % 2,
                      row = (int64_t)floor(place[1]) + corner / 2;
        if (column >= 0 && column < stack->size[0] && row >= 0 && row < stack->size[1])
            sum += (double)samples[(row * stack->size[0] + column) * stack->components] *
                   (1 - fabs(place[0] - (double)column)) * (1 - fabs(place[1] - (double)row));
    }
    return sum;
}

/* The settings must give size and spacing, in mm, for each axis. */
void expect_backproject(const scene *stage, expectation *result)
{
    const vp_info *stack = &stage->grid;
    vp_info *volume = &result->info;
    for (int axis = 0; axis < 3; axis++) {
        volume->size[axis] = (int64_t)setting_number(stage, "size", axis, 0);
        volume->spacing[axis] = setting_number(stage, "spacing", axis, 0);
        volume->origin[axis] = (double)(1 - volume->size[axis]) / 2 * volume->spacing[axis];
    }
    memcpy(volume->direction, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, sizeof volume->direction);
    if (!stage->recipe.types.cast && setting_is(stage, "precision", "half")) volume->type = VP_F16;
    wide *samples = result->values;
    const wide peak = peak_of(samples, result->count);
    result->work = VP_F32;
    result->count = sample_count(volume);
    result->values = allocate(result->count, sizeof *result->values);

    const bool is_cone = setting_is(stage, "geometry", "cone");
    for (int64_t view = 0; view < stack->size[2]; view++) {
        double vectors[VECTORS][3];
        (setting_is(stage, "vectors", "views.txt") ? odd_view : circular_view)(stage, view,
                                                                               vectors);
        for (size_t i = 0; i < result->count; i++) {
            int64_t at[4];
            double point[3], place[2];
            const int component = sample_place(volume, i, at);
            for (int k = 0; k < 3; k++)
                point[k] = volume->origin[k] + (double)at[k] * volume->spacing[k];
            const double weight = land(stage, is_cone, vectors, point, place);
            const size_t first = sample_index(stack, (int64_t[]){0, 0, view, at[3]});
            result->values[i] += weight * value_at(stack, samples + first + component, place);
        }
    }
    free(samples);
    /* A place is a float, so it is coarser on a larger detector. */
    allow_error(result, 1e-5 + 3e-7 * (double)(stack->size[0] + stack->size[1]),
                peak * sqrt((double)stack->size[2]));
}
