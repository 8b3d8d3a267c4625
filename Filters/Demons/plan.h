/* What `demons` works out before it sees a pixel. */
#ifndef VP_FILTERS_DEMONS_PLAN_H
#define VP_FILTERS_DEMONS_PLAN_H

#include "Filters/Geometry/affine.h"
#include "engine.h"

enum {
    VP_DEMONS_LEVELS = 20,
    VP_DEMONS_LONGEST = 1 << VP_DEMONS_LEVELS,
    VP_DEMONS_MOVING_SCALES = 3 * VP_DEMONS_LEVELS
};

/* An image at one resolution. */
typedef struct vp_demons_scale {
    vp_demons_grid grid;
    int factor[3];   /* its pixel, in those of the image itself */
    float weight[3]; /* the square of the finest spacing, over that of each axis's */
} vp_demons_scale;

typedef struct vp_demons_level {
    vp_demons_scale fixed;
    int iterations; /* at most */
} vp_demons_level;

/* In the order of the parameter's choices. */
typedef enum vp_demons_contrast {
    VP_DEMONS_AUTO,
    VP_DEMONS_SAME,
    VP_DEMONS_BY_CURVE,
    VP_DEMONS_BY_EDGES
} vp_demons_contrast;

typedef struct vp_demons_plan {
    int axes, level_count, moving_count;
    vp_demons_level levels[VP_DEMONS_LEVELS]; /* the finest first */
    /* Each is the one before, halved along some axes. The finest level uses the last. */
    vp_demons_scale moving[VP_DEMONS_MOVING_SCALES];
    vp_affine map; /* from the fixed image's pixels to that last scale's, by `initial` */
    /* The physical displacement is `gain` of the field's vector, plus `drift` of its pixel. */
    vp_affine gain, drift;

    bool composes;
    vp_demons_contrast contrast;
    double sigma[3], update_sigma[3]; /* in the fixed image's pixels */
    double tolerance;
} vp_demons_plan;

/* plan.c: sets the geometry. `initial` is in the fixed image's unit, and `levels` is the most to
 * make, or 0 to choose. */
vp_status vp_demons_lay_out(vp_demons_plan *plan, const vp_info *fixed, const vp_info *moving,
                            vp_affine initial, int levels);
/* From a scale's pixel coordinates to the image's own, or back. */
vp_affine vp_demons_from_scale(const vp_demons_scale *scale);
vp_affine vp_demons_to_scale(const vp_demons_scale *scale);

/* The inputs of the step that solves. */
enum { VP_DEMONS_FIXED, VP_DEMONS_MOVING };

/* solve.c: makes the job's whole result, and publishes the numbers. */
vp_status vp_demons_solve(vp_job *job, vp_filter *part, const vp_demons_plan *plan);

#endif
