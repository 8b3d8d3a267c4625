/* A scan as a path round an axis, which is how filtered backprojection has to see it. */
#ifndef VP_FILTERS_TOMOGRAPHY_ORBIT_H
#define VP_FILTERS_TOMOGRAPHY_ORBIT_H

#include "scan.h"

/* What to do about a line that was measured from both of its ends. */
typedef enum vp_ct_sharing {
    VP_CT_SHARE_BY_VIEW, /* the views' own angles have allowed for it */
    VP_CT_SHARE_SHORT,   /* Parker's weights, for a cone that does not go round */
    VP_CT_SHARE_OFFSET   /* a detector that reaches further to one side of the axis */
} vp_ct_sharing;

typedef struct vp_ct_stop {
    /* The pixel's ray as vp_ct_rays has it: towards the axis, to the side of it, and along it. The
     * second over the first is the tangent of a cone's fan angle, or a parallel ray's distance from
     * the axis. */
    double ahead[3], aside[3], up[3];
    double weight; /* the angle that the view stands for, over the pixel at the axis */
    double turned; /* radians since a short scan's start */
} vp_ct_stop;

typedef struct vp_ct_orbit {
    vp_ct_stop *stops; /* one for each view */
    vp_ct_sharing sharing;
    bool goes_round;
    double arc; /* the radians that are covered; for a parallel beam, of half a turn */
    /* Every row of every view sees the rays with aside / ahead from `least` to `most`. */
    double least, most;
    double center[2]; /* the origin's mean column and row */
    bool is_circle;   /* near enough, with the detector's rows running round the axis */
} vp_ct_orbit;

/* Free `stops` afterwards, also after a failure. */
vp_status vp_ct_orbit_make(const vp_ct_scan *scan, vp_ct_orbit *orbit);

#endif
