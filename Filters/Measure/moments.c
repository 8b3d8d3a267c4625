/* The range, mean and spread of an image's samples. */
#include "Filters/Measure/moments.h"

#include "statistics.kernels.h"

#include <float.h>

enum { COUNT, INSIDE, SUM, SQUARES, SUMS, MOST = SUMS, MINUS_LEAST, SLOTS };

/* The centre is 0 at first; if the spread is too small beside the mean to survive in the sum of
 * squares, a second scan uses the mean. */
bool vp_moments_next(vp_moments *moments, int pass, const vp_totals *totals)
{
    if (pass == 0) {
        moments->centre = 0;
        return true;
    }
    double total[SLOTS];
    for (int slot = 0; slot < SLOTS; slot++) total[slot] = vp_total(totals, slot, VP_ALL, VP_ALL);
    double count = total[COUNT], mean = count > 0 ? total[SUM] / count : NAN;
    double spread = total[SQUARES] - total[SUM] * mean;
    bool flat = total[MOST] == -total[MINUS_LEAST] && isfinite(mean);
    moments->std = count < 2 ? NAN : flat || spread < 0 ? 0 : sqrt(spread / (count - 1));
    if (pass > 1) return false;
    moments->count = count;
    moments->left_out = total[INSIDE] - count;
    moments->least = count > 0 ? -total[MINUS_LEAST] : NAN;
    moments->most = count > 0 ? total[MOST] : NAN;
    moments->sum = total[SUM];
    moments->mean = moments->centre = mean;
    return !flat && spread < 1e-4 * total[SQUARES];
}

vp_status vp_moments_scan(vp_job *job, const vp_filter *filter, const vp_moments *moments)
{
    double largest = vp_filter_real_type(filter) == VP_F32 ? FLT_MAX : DBL_MAX;
    const vp_launch launch = {VP_LAUNCH(statistics),
                              .args = {moments->centre, moments->finite_only ? largest : INFINITY},
                              .absent = 1};
    return vp_run_reduce(job, &launch, SUMS, SLOTS - SUMS);
}
