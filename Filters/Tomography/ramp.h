/* The parts of the ramp filter. Their whole has the parameters `window` and VP_CT_SCAN_NAMES, and
 * its state begins with a vp_ramp_whole. */
#ifndef VP_FILTERS_TOMOGRAPHY_RAMP_H
#define VP_FILTERS_TOMOGRAPHY_RAMP_H

#include "orbit.h"

#define VP_RAMP_WINDOW_PARAMETER                                                                   \
    {                                                                                              \
        "window", VP_PARAMETER_CHOICE, "ramp", "from the sharpest to the least noisy", 0, 0, 0,    \
            "ramp|shepp_logan|cosine|hann"                                                         \
    }

typedef struct vp_ramp_whole {
    vp_ct_scan scan; /* first, for the shared hooks */
    vp_ct_orbit orbit;
} vp_ramp_whole;

/* ramp_rows.c: the convolution of each row. It takes `window`, `axis` and `margin`: how many
 * columns to add for what the ramp spreads past the short side of an offset detector. */
extern const vp_filter_class vp_ramp_rows_class;
/* The tap at some distance, for the `window` with that place among the choices. */
double vp_ramp_tap(int window, double pixels);

/* ramp_groups.c: a device's quicker way, for f32 rows of up to so many columns with their margin.
 */
enum { VP_RAMP_GROUP_COLUMNS = 2048 };
typedef struct vp_ramp_rows {
    int window;
    int64_t columns, lines;
    int64_t start, least, end; /* as the kernel takes them */
} vp_ramp_rows;
vp_status vp_ramp_in_groups(vp_job *job, const vp_ramp_rows *rows);

/* level.c: goes between the weights and the rows, for f32. It takes `axis`. */
extern const vp_filter_class vp_level_detector_class;

static inline const vp_ct_scan *vp_ramp_scan(const vp_filter *part)
{
    return vp_filter_state(vp_filter_whole(part));
}

/* Where the detector's first column comes to lie. The margin is on the short side alone, but on
 * both if the scan is given as vectors, which say where the detector's middle is. */
static inline int64_t vp_ramp_start(const vp_ct_scan *scan, double center, int64_t margin)
{
    return !scan->angles || center < (double)(scan->columns - 1) / 2 ? margin : 0;
}

/* The columns that make the detector as wide on its short side as on its long one. */
static inline int64_t vp_ramp_tail(const vp_ct_scan *scan, double center)
{
    const double off = fabs(center - (double)(scan->columns - 1) / 2);
    return off < 1 ? 0 : (int64_t)fmin(ceil(2 * off), (double)scan->columns);
}

/* ramp_filter.c */

/* The whole's `clear`. */
void vp_ramp_clear(vp_filter *filter);
/* The part that weights `stack`, and gives `type`. `axis` is NULL unless the center is auto. */
vp_filter *vp_ramp_part_weights(vp_filter *whole, vp_filter *stack, vp_filter *axis, vp_type type);
/* For the whole's `inform`: warns if the scan cannot give true values. */
void vp_ramp_warn(const vp_filter *filter, const vp_ct_scan *scan, const vp_ct_orbit *orbit);

#endif
