/* The range, mean and spread of an image's samples. */
#include "Filters/Measure/moments.h"

#include "Filters/Measure/direct.h"
#include "statistics.kernels.h"

#include <float.h>
#include <voxpipe/opencl.h>

/* The centre is 0 at first; if the spread is too small beside the mean to survive in the sum of
 * squares, a second scan uses the mean. */
bool vp_moments_next(vp_moments *moments, int pass, const vp_totals *totals)
{
    if (pass == 0) {
        moments->centre = 0;
        return true;
    }
    double total[VP_MOMENT_SLOTS];
    for (int slot = 0; slot < VP_MOMENT_SLOTS; slot++)
        total[slot] = vp_total(totals, slot, VP_ALL, VP_ALL);
    double count = total[VP_COUNTED], mean = count > 0 ? total[VP_SUM] / count : NAN;
    double spread = total[VP_SQUARES] - total[VP_SUM] * mean;
    bool flat = total[VP_MOST] == -total[VP_MINUS_LEAST] && isfinite(mean);
    moments->std = count < 2 ? NAN : flat || spread < 0 ? 0 : sqrt(spread / (count - 1));
    if (pass > 1) return false;
    moments->count = count;
    moments->left_out = total[VP_INSIDE] - count;
    moments->least = count > 0 ? -total[VP_MINUS_LEAST] : NAN;
    moments->most = count > 0 ? total[VP_MOST] : NAN;
    moments->sum = total[VP_SUM];
    moments->mean = moments->centre = mean;
    return !flat && spread < 1e-4 * total[VP_SQUARES];
}

vp_status vp_moments_scan(vp_job *job, const vp_filter *filter, const vp_moments *moments)
{
    const vp_info *info = vp_filter_input_info(filter, 0);
    const int sums = VP_MOST, maxima = VP_MOMENT_SLOTS - sums;
    double largest = vp_filter_real_type(filter) == VP_F32 ? FLT_MAX : DBL_MAX;
    if (!moments->finite_only) largest = INFINITY;
    vp_cell_function *direct = VP_FOR_JOB(vp_direct_loops, job)->moments[info->type];
    if (direct && !vp_job_is_opencl(job) && info->components <= VP_DIRECT_COMPONENTS &&
        moments->centre == 0 && !vp_filter_input_info(filter, 1))
        return vp_reduce_directly(job, direct, moments->finite_only ? FLT_MAX : INFINITY, sums,
                                  maxima);
    const vp_launch launch = {VP_LAUNCH(statistics), .args = {moments->centre, largest},
                              .absent = 1};
    return vp_run_reduce(job, &launch, sums, maxima);
}
