/* Makes the windows of running sums: from waves, or by fitting those to a kernel. */
#include "Filters/Smoothing/running.h"

#include "Core/error.h"

#include <stdlib.h>

enum {
    MOST_WAVES = VP_MOST_TERMS / 2,
    MOST_POINTS = 128,       /* at which a fit looks */
    LONGEST_IN_FLOAT = 1024, /* beyond it, the rounding of a sum could pass 1e-5 */
};

void vp_running_plain(vp_running *running, vp_type work, int radius)
{
    int length = 2 * radius + 1;
    *running =
        (vp_running){1, {{-radius, length}}, 1, length > LONGEST_IN_FLOAT ? VP_F64 : work, length};
}

static void put(const vp_running *running, void *table, size_t index, double value)
{
    if (running->work == VP_F64)
        ((double *)table)[index] = value;
    else
        ((float *)table)[index] = (float)value;
}

vp_status vp_running_add(vp_running *running, vp_type work, int start, int length,
                         const vp_wave *waves, int count)
{

    size_t terms = 2 * (size_t)count;

    running->terms = (int)terms;
    if (running->count == 0) running->work = length > LONGEST_IN_FLOAT ? VP_F64 : work;
    running->divisor = 1;
    void *table = calloc((size_t)length * 3 * terms, vp_type_size(running->work));
    if (!table) return vp_fail_memory();
    running->windows[running->count++] = (vp_running_window){start, length, table};
    for (int place = 0; place < length; place++) {
        for (size_t k = 0; k < (size_t)count; k++) {
            /* The input's factor is at most 1, so that no sum overflows before its result would. */
            int peak = creal(waves[k].rate) > 0 ? length - 1 : 0;
            const double complex factors[] = {
                conj(cexp(waves[k].rate * (place - peak))),
                waves[k].factor * cexp(waves[k].rate * (peak - place)),
                waves[k].factor * cexp(waves[k].rate * (peak + length - place))};
            for (size_t kind = 0; kind < 3; kind++) {
                size_t index = ((size_t)place * 3 + kind) * terms + 2 * k;
                put(running, table, index, creal(factors[kind]));
                put(running, table, index + 1, cimag(factors[kind]));
            }
        }
    }
    return VP_OK;
}

typedef struct fit {
    const double *half;
    int radius, count;
    bool odd;
    double step; /* wave k has the frequency (k + 1/2) step */
    double amounts[MOST_WAVES];
} fit;

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* Least squares, by Gram and Schmidt's method with the kernel as the last column. Returns the sum
 * of the errors' sizes, and of what rounding may add, as a share of that of the weights. */
static double solve(fit *tried, double rounding)
{
    int points = tried->radius < MOST_POINTS ? tried->radius + 1 : MOST_POINTS, last = tried->count;
    double columns[MOST_WAVES + 1][MOST_POINTS], shares[MOST_WAVES][MOST_WAVES + 1];
    double error = 0, size = 0;
    for (int i = 0; i < points; i++) {
        int64_t place = (int64_t)i * tried->radius / (points - 1);
        for (int k = 0; k < last; k++)
            columns[k][i] = (tried->odd ? sin : cos)((k + 0.5) * tried->step * (double)place);
        size += fabs(columns[last][i] = tried->half[place]);
    }
    for (int k = 0; k < last; k++) {
        double norm = dot(columns[k], columns[k], points);
        for (int later = k + 1; later <= last; later++) {
            shares[k][later] = dot(columns[k], columns[later], points) / norm;
            for (int i = 0; i < points; i++) columns[later][i] -= shares[k][later] * columns[k][i];
        }
    }
    for (int k = last - 1; k >= 0; k--) {
        tried->amounts[k] = shares[k][last];
        for (int later = k + 1; later < last; later++)
            tried->amounts[k] -= shares[k][later] * tried->amounts[later];
        error += rounding * points * fabs(tried->amounts[k]);
    }
    for (int i = 0; i < points; i++) error += fabs(columns[last][i]);
    return error / size;
}

vp_status vp_running_fit(vp_running *running, vp_type work, const double *half, int radius,
                         bool odd, int most)
{
    /* Three axes together stay within 1e-5 in float, and 1e-12 in double. */
    double allowed = work == VP_F64 ? 2e-13 : 2.5e-6, rounding = work == VP_F64 ? 1e-15 : 2e-7;
    for (int count = 4; 2 * count <= most; count += VP_TERM_GROUP / 2) {
        fit best = {0};
        double least = allowed;
        for (int stretch = 0; stretch < 12; stretch++) {
            fit tried = {half, radius, count, odd, M_PI / radius / (1.05 + 0.06 * stretch)};
            double error = solve(&tried, rounding);
            if (error < least) best = tried, least = error;
        }
        if (!best.half) continue;
        vp_wave waves[MOST_WAVES];
        for (int k = 0; k < count; k++) {
            double complex rate = I * (k + 0.5) * best.step;
            waves[k] = (vp_wave){best.amounts[k] * cexp(-rate * radius) * (odd ? -I : 1), rate};
        }
        return vp_running_add(running, work, -radius, 2 * radius + 1, waves, count);
    }
    return VP_OK;
}

void vp_running_free(vp_running *running)
{
    for (int i = 0; i < running->count; i++) free(running->windows[i].table);
}
