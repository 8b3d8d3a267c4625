/* The method of conjugate gradients. */
#ifndef VP_FILTERS_OPERATOR_GRADIENTS_H
#define VP_FILTERS_OPERATOR_GRADIENTS_H

#include <voxpipe/solve.h>

/* As for vp_solve(), whose arguments have been checked. */
typedef struct vp_system {
    vp_filter *operand, *product;
    vp_image *right;
    vp_pipeline *workspace; /* takes the solver's own steps; it may be the operator's */
    bool separate;          /* each component of each time point is a system of its own */
    /* Unless NULL, this is called before each iteration, and may end them with a failure. */
    vp_status (*watch)(void *user, double fraction);
    void *user;
} vp_system;

/* A system in which a value is not finite gets a solution of NaNs, and makes `residual` NaN.
 * Of separate systems, the worst is reported. The caller releases *solution, which is set only on
 * success. */
vp_status vp_conjugate_gradients(const vp_system *system, vp_solver *solver, vp_image **solution);

#endif
