/* The scans that find the range, mean and spread of a filter's first input. If the filter has a
 * second input, that is a mask. */
#ifndef VP_FILTERS_MEASURE_MOMENTS_H
#define VP_FILTERS_MEASURE_MOMENTS_H

#include <voxpipe/filter.h>

typedef struct vp_moments {
    bool finite_only; /* infinities are left out, as NaNs always are */
    double count, left_out, least, most, sum, mean, std;
    double centre; /* from which the present scan measures deviations */
} vp_moments;

/* For `next_pass`: whether another scan is needed before the members above are known. */
bool vp_moments_next(vp_moments *moments, int pass, const vp_totals *totals);
/* For `generate`. */
vp_status vp_moments_scan(vp_job *job, const vp_filter *filter, const vp_moments *moments);

#endif
