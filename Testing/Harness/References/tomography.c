/* References for phantom_projections, ramp_filter and fbp, on circular scans with even steps. */
#include "Testing/Harness/reference.h"

#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

reference expect_backproject;

static const double DEGREE = M_PI / 180, FILE_SOD = 200, FILE_SDD = 300, FILE_PIXEL = 1.5;

void write_scan_files(int views, double pixel)
{
    FILE *angles = fopen("circle_angles.txt", "w"), *vectors = fopen("circle_vectors.txt", "w");
    ck_assert(angles && vectors);
    for (int view = 0; view < views; view++) {
        const double degrees = 360.0 * view / views, c = cos(degrees * DEGREE),
                     s = sin(degrees * DEGREE);
        const double far = FILE_SDD - FILE_SOD;
        fprintf(angles, "%.17g\n", degrees);
        fprintf(vectors, "%.17g %.17g 0 %.17g %.17g 0 %.17g %.17g 0 0 0 %.17g\n", FILE_SOD * s,
                -FILE_SOD * c, -far * s, far * c, pixel * c, pixel * s, pixel);
    }
    fclose(angles);
    fclose(vectors);
}

/* The stage with the circle that the vectors describe in their place. */
static scene as_circle(const scene *stage)
{
    scene plain = *stage;
    const size_t used = strlen(plain.step);
    if (strstr(stage->step, "vectors="))
        snprintf(plain.step + used, sizeof plain.step - used, " sod=%g sdd=%g pixel=%g", FILE_SOD,
                 FILE_SDD, FILE_PIXEL);
    return plain;
}

typedef struct circle {
    bool is_cone;
    double sod, sdd, arc, tilt, pixel[2], center[2];
} circle;

static circle circle_of(const scene *given, const vp_info *stack)
{
    const scene stage = as_circle(given);
    circle scan = {setting_is(&stage, "geometry", "cone"), setting_number(&stage, "sod", 0, 1),
                   setting_number(&stage, "sdd", 0, 1)};
    scan.arc = setting_number(&stage, "arc", 0, scan.is_cone ? 360 : 180) * DEGREE;
    scan.tilt = setting_number(&stage, "tilt", 0, 0) * DEGREE;
    for (int k = 0; k < 2; k++) {
        scan.pixel[k] = setting_number(&stage, "pixel", k, stack->spacing[k]);
        scan.center[k] = setting_number(&stage, k ? "center_row" : "center", 0,
                                        (double)(stack->size[k] - 1) / 2);
    }
    return scan;
}

/* A pixel's x and z at angle 0. */
static void on_detector(const circle *scan, const int64_t at[4], double *x, double *z)
{
    const double u = ((double)at[0] - scan->center[0]) * scan->pixel[0],
                 v = ((double)at[1] - scan->center[1]) * scan->pixel[1];
    *x = u * cos(scan->tilt) - v * sin(scan->tilt);
    *z = u * sin(scan->tilt) + v * cos(scan->tilt);
}

void expect_phantom_projections(const scene *stage, expectation *result)
{
    vp_info *stack = &result->info;
    for (int k = 0; k < 2; k++) stack->size[k] = (int64_t)setting_number(stage, "detector", k, 0);
    stack->size[2] = (int64_t)setting_number(stage, "views", 0, 0);
    const circle scan = circle_of(stage, stack);
    memcpy(stack->spacing, (double[]){scan.pixel[0], scan.pixel[1], 1}, 3 * sizeof(double));
    free(result->values);
    result->count = sample_count(stack);
    result->values = allocate(result->count, sizeof *result->values);
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4];
        double x, z;
        sample_place(stack, i, at);
        on_detector(&scan, at, &x, &z);
        const double angle = scan.arc * (double)at[2] / (double)stack->size[2],
                     shrink = scan.sod / scan.sdd;
        const double side = scan.is_cone ? x / scan.sdd : 0, up = scan.is_cone ? z / scan.sdd : 0;
        double point[3] = {x * shrink * cos(angle), x * shrink * sin(angle), z * shrink};
        double step[3] = {side * cos(angle) - sin(angle), side * sin(angle) + cos(angle), up};
        for (int axis = 0; axis < 3; axis++) {
            const double half = (double)stage->grid.size[axis] * stage->grid.spacing[axis] / 2;
            point[axis] /= half;
            step[axis] /= half;
        }
        result->values[i] = phantom_integral(point, step) * sqrt(1 + side * side + up * up);
    }
    /* A ray that grazes an ellipsoid keeps only half of the digits. */
    result->tolerance =
        (result->work == VP_F64 ? 1e-7 : 1e-3) * (1 + peak_of(result->values, result->count));
}

/* Twice the integral of f times the window times cos(2 pi f lag) up to 1/2, by Simpson's rule. */
static double tap(const scene *stage, int64_t lag)
{
    const bool shepp_logan = setting_is(stage, "window", "shepp_logan");
    const int cosines =
        setting_is(stage, "window", "cosine") + 2 * setting_is(stage, "window", "hann");
    if (!shepp_logan && !cosines)
        return lag == 0 ? 0.25 : lag % 2 ? -pow(M_PI * (double)lag, -2) : 0;
    const int steps = 2 * (40 + 8 * (int)lag);
    double sum = 0;
    for (int i = 0; i <= steps; i++) {
        const double f = 0.5 * i / steps;
        const double gain = shepp_logan ? sin(M_PI * f) / M_PI : f * pow(cos(M_PI * f), cosines);
        sum += (i == 0 || i == steps ? 1 : i % 2 ? 4 : 2) * gain * cos(2 * M_PI * f * (double)lag);
    }
    return sum / (3 * steps);
}

static double fade(double x)
{
    return pow(sin(M_PI / 2 * fmin(fmax(x, 0), 1)), 2);
}

/* How much of its line a pixel stands for. */
static double share_of(const circle *scan, const vp_info *stack, const int64_t at[4], double x)
{
    const double arc = fabs(scan->arc), last = (double)(stack->size[0] - 1);
    if (arc < 4) return 1;
    if (arc < 6) {
        /* Parker, 1982. */
        const double fan = copysign(1, scan->arc) * atan(x / scan->sdd), spare = (arc - M_PI) / 2;
        const double turned = arc * ((double)at[2] + 0.5) / (double)stack->size[2];
        return (spare + fan > 0 ? fade(turned / (2 * (spare + fan))) : 1) *
               (spare - fan > 0 ? fade((arc - turned) / (2 * (spare - fan))) : 1);
    }
    if (scan->center[0] == last / 2) return 0.5;
    /* The short side is the first. */
    const double width = fmin(last - 2 * scan->center[0], 2 * scan->center[0]);
    const double own = fade((double)at[0] / width),
                 other = fade((2 * scan->center[0] - (double)at[0]) / width);
    return own / (own + other);
}

/* The sample, or the mean of the good ones beside it. */
static double mended(const vp_info *stack, const wide *values, size_t index, int64_t column)
{
    if (fabsl(values[index]) <= 1e20) return (double)values[index];
    double sum = 0, count = 0;
    for (int64_t side = -1; side <= 1; side += 2) {
        if (column + side < 0 || column + side >= stack->size[0]) continue;
        const wide other = values[(int64_t)index + side * stack->components];
        if (fabsl(other) <= 1e20) sum += (double)other, count++;
    }
    return sum / fmax(count, 1);
}

void expect_ramp_filter(const scene *stage, expectation *result)
{
    const vp_info *stack = &stage->grid;
    const circle scan = circle_of(stage, stack);
    const double pitch = scan.pixel[0] * cos(scan.tilt) * scan.sod / scan.sdd;
    double *weighted = allocate(result->count, sizeof *weighted), peak = 0;
    double *taps = allocate((size_t)stack->size[0], sizeof *taps);
    for (int64_t lag = 0; lag < stack->size[0]; lag++) taps[lag] = tap(stage, lag);
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4];
        double x, z;
        sample_place(stack, i, at);
        on_detector(&scan, at, &x, &z);
        weighted[i] = mended(stack, result->values, i, at[0]) * fabs(scan.arc) /
                      (double)stack->size[2] / pitch;
        peak = fmax(peak, fabs(weighted[i]));
        weighted[i] *= share_of(&scan, stack, at, x);
        if (scan.is_cone) weighted[i] *= scan.sdd / sqrt(scan.sdd * scan.sdd + x * x + z * z);
    }
    for (size_t i = 0; i < result->count; i++) {
        const int64_t column = (int64_t)i / stack->components % stack->size[0];
        double sum = 0;
        for (int64_t other = 0; other < stack->size[0]; other++)
            sum += taps[llabs(other - column)] *
                   weighted[(int64_t)i + (other - column) * stack->components];
        result->values[i] = sum;
    }
    free(weighted);
    free(taps);
    /* The weights are polynomials that are good enough for floats. */
    result->tolerance = 1e-5 * peak + FLT_TRUE_MIN;
}

void expect_fbp(const scene *stage, expectation *result)
{
    const scene plain = as_circle(stage);
    expect_ramp_filter(stage, result);
    const wide each_view = result->tolerance;
    expect_backproject(&plain, result);
    result->tolerance += each_view * sqrt((double)stage->grid.size[2]);
}
