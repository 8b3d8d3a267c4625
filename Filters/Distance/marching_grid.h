/* What the update of an arrival time needs to know of the grid. C11 and OpenCL C at once. */
#ifndef VP_FILTERS_DISTANCE_MARCHING_GRID_H
#define VP_FILTERS_DISTANCE_MARCHING_GRID_H

typedef struct vp_eikonal {
    float rates[3]; /* 1 / spacing */
    float too_late; /* the first float after the stop */
    /* For the estimate: the greatest rate, the square of each one's share of that, and a number of
     * the finest spacing that is beyond the widest. */
    float finest_rate, weights[3], longest_lag;
} vp_eikonal;

#endif
