/* Reconstructions that iterate, on whole images that stay on their devices. */
#ifndef VP_FILTERS_ITERATIVE_SOLVER_H
#define VP_FILTERS_ITERATIVE_SOLVER_H

#include "projector.h"

typedef enum vp_ct_method { VP_CT_CGLS, VP_CT_SIRT } vp_ct_method;

typedef struct vp_ct_solution {
    vp_image *volume; /* f32; the caller releases it */
    int64_t iterations;
    double residual; /* its length as a share of the measurements'; the worst of the channels' */
} vp_ct_solution;

/* For the `next_pass` hook of `filter`, whose devices and progress report it uses. `measured` is
 * the projector's stack in f32. Each component and time point is solved on its own. */
vp_status vp_ct_solve(vp_filter *filter, vp_ct_method method, int64_t iterations,
                      const vp_projector *projector, vp_image *measured, vp_ct_solution *solution);

#endif
