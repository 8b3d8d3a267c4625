/* A first guess for poisson's solver, by Chebyshev's iteration. */
#ifndef VP_FILTERS_OPERATOR_CHEBYSHEV_H
#define VP_FILTERS_OPERATOR_CHEBYSHEV_H

#include "gradients.h"

/* The matrix 1 - weight * laplacian, whose eigenvalues lie from 1 to `condition`. */
typedef struct vp_screen {
    double pulls[3]; /* the weight over each spacing's square, or 0 on an axis of size 1 */
    double condition;
} vp_screen;

vp_screen vp_screen_of(const vp_info *info, double weight);

/* How many iterations reach the solver's tolerance; 0 if they are not worth it, or not allowed. */
int vp_chebyshev_iterations(const vp_screen *screen, const vp_solver *solver);

/* From the `next_pass` of `filter`, for a `system` of that matrix. It sets the solver's iterations,
 * residual and converged. The caller releases *guess, which stays NULL if it would be of no use. */
vp_status vp_chebyshev_guess(const vp_filter *filter, const vp_screen *screen,
                             const vp_system *system, vp_solver *solver, vp_image **guess);

#endif
