/* The state of one run of `demons`, which solve.c, level.c and images.c share. */
#ifndef VP_FILTERS_DEMONS_SOLVER_H
#define VP_FILTERS_DEMONS_SOLVER_H

#include "contrast.h"
#include "plan.h"

/* Both images of the present time point, at each level. */
typedef struct vp_demons_pyramids {
    vp_demons_buffer *fixed[VP_DEMONS_LEVELS], *moving[VP_DEMONS_LEVELS];
    /* The mean squared difference between diagonal neighbours in each level of `fixed`. */
    double roughness[VP_DEMONS_LEVELS];
    double core; /* the share of the range from 1 to 2 that the moving image's usual values take */
} vp_demons_pyramids;

typedef struct vp_demons_solver {
    vp_demons_engine engine;
    const vp_demons_plan *plan;
    vp_filter *part;

    vp_demons_pyramids values, edges; /* a level of edges is made when it is needed */
    vp_demons_pyramids *compared;     /* one of those */
    /* The moving image at the plan's scales. The last is the finest level of `values`. */
    vp_demons_buffer *reduced[VP_DEMONS_MOVING_SCALES];
    vp_demons_buffer *table;
    vp_demons_window windows[2]; /* by the input's number */

    /* These three are of one size. A new field or force goes into `idle`, which swaps with it. */
    vp_demons_buffer *field, *force, *idle;
    vp_demons_buffer *warped, *rival; /* the second is the field that edges gave in a trial */
    vp_demons_blur of_field, of_force;

    vp_demons_tally tally; /* the latest */
    vp_demons_extremes extremes;
    double work, all_work; /* in samples times iterations */
} vp_demons_solver;

/* ---- images.c ---- */

void vp_demons_narrow(float to[12], vp_affine map);
/* With what most stages need: the level's grid, and the way from it to the moving image. */
vp_demons_stage vp_demons_stage_at(const vp_demons_solver *own, int level, int kind);
/* Allocates a buffer, unless it has been already. */
vp_status vp_demons_provide(vp_demons_solver *own, vp_demons_buffer **buffer, vp_demons_grid grid,
                            int channels);

/* Makes the pyramids of values, and leaves the table the identity and the finest level's field
 * clear. `*flat` is set, with a warning, if either image is constant. */
vp_status vp_demons_prepare(vp_demons_solver *own, int64_t time, bool *flat);
/* Makes a level's edges from its values, and has edges compared from now on. It spoils the table.
 */
vp_status vp_demons_turn_to_edges(vp_demons_solver *own, int level);
/* The range of an input's values that lies between 1 and 2 in its pyramid. */
double vp_demons_width(const vp_demons_solver *own, int input);

/* Compares the level's images under the present field and table. */
vp_status vp_demons_take_tally(vp_demons_solver *own, int level);
/* Fits the table to the latest tally, unless the contrasts are the same. */
vp_status vp_demons_renew_table(vp_demons_solver *own);
/* A tally with the table that suits the present field. */
vp_status vp_demons_take_fitted_tally(vp_demons_solver *own, int level);
/* Of the latest tally. The mean square is in widths, and is 0 without any pixels. */
double vp_demons_pixels_tallied(const vp_demons_solver *own);
double vp_demons_mean_square(const vp_demons_solver *own);

/* ---- level.c ---- */

/* The iterations of all levels so far, and how the latest ended. */
typedef struct vp_demons_course {
    int64_t iterations;
    double min_jacobian;
    bool converged;
} vp_demons_course;

/* Takes the field from the level before, or from 0 at the coarsest, and improves it. */
vp_status vp_demons_run_level(vp_demons_solver *own, int level, vp_demons_course *course);

#endif
