/* The state of one run of `demons`, which solve.c and images.c share. */
#ifndef VP_FILTERS_DEMONS_SOLVER_H
#define VP_FILTERS_DEMONS_SOLVER_H

#include "contrast.h"
#include "plan.h"

typedef struct vp_demons_solver {
    vp_demons_engine engine;
    const vp_demons_plan *plan;
    vp_filter *part;

    /* The images of the present time point. */
    vp_demons_buffer *fixed[VP_DEMONS_LEVELS], *moving[VP_DEMONS_MOVING_SCALES], *table;
    vp_demons_window windows[2]; /* by the input's number */
    /* The mean squared difference between diagonal neighbours in each level of `fixed`. */
    double roughness[VP_DEMONS_LEVELS];

    /* These three are of one size. A new field or force goes into `idle`, which swaps with it. */
    vp_demons_buffer *field, *force, *idle;
    vp_demons_buffer *warped;
    vp_demons_blur of_field, of_force;

    vp_demons_tally tally; /* the latest */
    vp_demons_extremes extremes;
    double work, all_work; /* in samples times iterations */
} vp_demons_solver;

void vp_demons_narrow(float to[12], vp_affine map);
/* With what most stages need: the level's grid, and the way from it to the moving image. */
vp_demons_stage vp_demons_stage_at(const vp_demons_solver *own, int level, int kind);

/* Makes both pyramids, and leaves the table the identity and the finest level's field clear.
 * `*flat` is set, with a warning, if either image is constant. */
vp_status vp_demons_prepare(vp_demons_solver *own, int64_t time, bool *flat);
/* The range of an input's values that lies between 1 and 2 in its pyramid. */
double vp_demons_width(const vp_demons_solver *own, int input);

/* Compares the level's images under the present field and table. */
vp_status vp_demons_take_tally(vp_demons_solver *own, int level);
/* Fits the table to the latest tally, if the contrasts are to be matched. */
vp_status vp_demons_renew_table(vp_demons_solver *own);
/* A tally with the table that suits the present field. */
vp_status vp_demons_take_fitted_tally(vp_demons_solver *own, int level);
/* Of the latest tally. The mean square is in widths, and is 0 without any pixels. */
double vp_demons_pixels_tallied(const vp_demons_solver *own);
double vp_demons_mean_square(const vp_demons_solver *own);

#endif
