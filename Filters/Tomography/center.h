/* The search for the axis. A ray that is measured again from the other side lands on the column
 * that mirrors its own about the axis, so the search is for the shift between two profiles, of
 * which one is reversed. center_pairs.c makes such pairs from a sinogram, and center_match.c finds
 * the shift. */
#ifndef VP_FILTERS_TOMOGRAPHY_CENTER_H
#define VP_FILTERS_TOMOGRAPHY_CENTER_H

#include "scan.h"

typedef struct vp_ct_axis {
    double center, confidence;
    bool turns_back; /* a cone's rays agree much better with the angles negated, and so those count
                      */
} vp_ct_axis;

/* The view's values begin at sinogram[view * pitch], and are finite. Where there is nothing to go
 * by, the axis is in the middle with a confidence of 0. */
vp_status vp_ct_find_axis(const vp_job *job, const vp_ct_scan *scan, const float *sinogram,
                          ptrdiff_t pitch, vp_ct_axis *axis);

/* Column u of a pair's first profile should equal column u + shift of its second, which follows it
 * in memory. NaN is a ray that was not measured. */
typedef struct vp_ct_pairs {
    int64_t columns, count;
    float *values;
    float *smooth; /* working memory, as large as `values` */
} vp_ct_pairs;

typedef struct vp_ct_match {
    double shift;
    double error;   /* the standard error of that; infinite if there is no match */
    double quality; /* 0 to 1: how well the profiles agree, and how much better than elsewhere */
    double scatter; /* the profiles' mean square difference, over that of their slope */
} vp_ct_match;

/* Profiles are smoothed with a triangle, which reaches a power of two of columns either way. */
enum { VP_CT_MOST_REACH = 32 };

/* Tries every shift that leaves an overlap. It gives no `error`. */
vp_status vp_ct_match_roughly(const vp_ct_pairs *pairs, vp_ct_match *match);
/* The greatest reach that suits the overlap at a shift. */
int vp_ct_match_reach(const vp_ct_pairs *pairs, double shift);
/* Goes downhill from `start` to a fraction of a column. It keeps the `quality`. */
vp_ct_match vp_ct_match_finely(const vp_ct_pairs *pairs, int reach, vp_ct_match start);

#endif
