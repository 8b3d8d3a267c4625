/* Finds the factors of a separable kernel, and lists weights in the direct method's order. */
#include "convolution.h"

#include <stdlib.h>

/* A kernel may be as large as the image. After a cancel no factors are found. */
enum { TAPS_A_CHECK = 1 << 16 };

/* A number to divide a factor by. If that can leave small whole numbers it does, so that a kernel
 * of whole numbers still gives exact sums. */
static double unit_of(const vp_taps *factor, double peak)
{
    double divisor = 0;
    for (int64_t i = 0; i < vp_taps_count(factor); i++) {
        for (double other = fabs(factor->values[i]); other > 0;) {
            double rest = fmod(divisor, other);
            divisor = other;
            other = rest;
        }
    }
    return fabs(peak) <= 65536 * divisor ? divisor : peak;
}

static int sign_of(double value)
{
    return (value > 0) - (value < 0);
}

/* The zeros and signs must match too, as they decide where NaN and infinity go. */
static bool is_product(const vp_job *job, const vp_taps *kernel, const double *const lines[3],
                       double precision)
{
    const double *weight = kernel->values;
    double error = 0, total = 0;
    for (int64_t z = 0; z < kernel->size[2]; z++) {
        for (int64_t y = 0; y < kernel->size[1]; y++) {
            if (vp_job_cancelled(job)) return false;
            for (int64_t x = 0; x < kernel->size[0]; x++, weight++) {
                double product = lines[0][x] * lines[1][y] * lines[2][z];
                if (sign_of(product) != sign_of(*weight)) return false;
                error += fabs(product - *weight);
                total += fabs(*weight);
            }
        }
    }
    return error <= precision * total;
}

vp_status vp_taps_separate(const vp_job *job, const vp_taps *kernel, vp_type work,
                           vp_taps factors[3], int *count)
{
    static const double one = 1;
    const int64_t *size = kernel->size, stride[3] = {1, size[0], size[0] * size[1]};
    const double *values = kernel->values, *lines[3] = {&one, &one, &one};
    int64_t pivot = 0;
    *count = 0;
    for (int64_t i = 0; i < vp_taps_count(kernel); i++) {
        if (!isfinite(values[i]) || (i % TAPS_A_CHECK == 0 && vp_job_cancelled(job))) return VP_OK;
        if (fabs(values[i]) > fabs(values[pivot])) pivot = i;
    }
    int axes = (size[0] > 1) + (size[1] > 1) + (size[2] > 1), made = 0;
    if (axes < 2 || values[pivot] == 0) return VP_OK;

    /* The lines through the greatest weight. The last takes the scale that the others give up. */
    double scale = 1;
    for (int axis = 2; axis >= 0; axis--) {
        if (size[axis] == 1) continue;
        vp_taps *factor = &factors[made++];
        *factor = (vp_taps){{1, 1, 1}, malloc((size_t)size[axis] * sizeof(double))};
        if (!factor->values) return vp_fail_memory();
        factor->size[axis] = size[axis];
        int64_t start = pivot - pivot / stride[axis] % size[axis] * stride[axis];
        for (int64_t i = 0; i < size[axis]; i++)
            factor->values[i] = values[start + i * stride[axis]];
        double unit = made < axes ? unit_of(factor, values[pivot]) : scale;
        for (int64_t i = 0; i < size[axis]; i++) factor->values[i] /= unit;
        scale *= values[pivot] / unit;
        lines[axis] = factor->values;
    }
    if (is_product(job, kernel, lines, work == VP_F64 ? 1e-14 : 1e-6)) *count = axes;
    return VP_OK;
}

double vp_weight_in_turn(const vp_convolution *task, const vp_taps *weights, int64_t turn,
                         int64_t place[3])
{
    const int64_t *size = weights->size;
    int along = vp_column_axis(weights);
    int64_t column = turn / size[along];
    place[along] = turn % size[along];
    place[0] = column % size[0];
    place[3 - along] = column / size[0];
    int64_t index = (place[2] * size[1] + place[1]) * size[0] + place[0];
    double weight = weights->values[task->correlates ? index : vp_taps_count(weights) - 1 - index];
    return task->convolver->work == VP_F64 ? weight : (float)weight;
}
