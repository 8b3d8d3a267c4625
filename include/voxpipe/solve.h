/* Solves a linear system whose matrix is a pipeline, by conjugate gradients. */
#ifndef VOXPIPE_SOLVE_H
#define VOXPIPE_SOLVE_H

#include <voxpipe/voxpipe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Start from vp_solver_make(). */
typedef struct vp_solver {
    size_t struct_size;
    /* It stops when the residual's length has fallen to `tolerance` times the right side's, or
     * after `max_iterations`. */
    double tolerance;
    int64_t max_iterations;
    vp_image *guess; /* where to start, on the right side's grid; NULL for zeros */

    /* vp_solve() sets the rest when it succeeds. */
    int64_t iterations;
    bool converged; /* false if `max_iterations` stopped it */
    /* |right - A x| / |right|, measured afresh from the solution. Rounding can leave this above a
     * `tolerance` that the iteration's own residual has reached. */
    double residual;
} vp_solver;

static inline vp_solver vp_solver_make(double tolerance, int64_t max_iterations)
{
    vp_solver solver = {sizeof(vp_solver), tolerance, max_iterations, NULL, 0, false, 0};
    return solver;
}

/* Finds x such that A x = `right`. A is the steps from `operand`, a vp_input(), to `product`. It
 * must be linear, symmetric and positive definite, and give floating-point pixels on its operand's
 * grid. An image is one vector, with all its components and time points.
 *
 * Each iteration gives `operand` another image and updates `product`. The solver's own vectors
 * stay on the devices where `product` runs. They and the solution are f32, or f64 if `right` is f64
 * or has integers of 32 bits or more. `operand` has its own image again afterwards.
 *
 * The caller releases the solution. On failure it is NULL, and the reason is on the pipeline.
 * vp_pipeline_cancel() ends a solve. */
VP_API vp_image *vp_solve(vp_filter *operand, vp_filter *product, vp_image *right,
                          vp_solver *solver);

#ifdef __cplusplus
}
#endif

#endif
