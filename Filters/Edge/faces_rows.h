/* The rows of faces.h, for the type REAL; TYPED() makes a name for that type. */
#include "ridge.h"

VP_INLINE REAL TYPED(sample)(const void *run, ptrdiff_t i)
{
    return ((const REAL *)run)[i];
}

/* gradient.cl has the same order of operations. */
VP_INLINE void TYPED(gradient)(REAL *restrict out, vp_faces in, const double *matrix,
                               ptrdiff_t count, int axes)
{
    REAL weights[9];
    for (int i = 0; i < 9; i++) weights[i] = (REAL)matrix[i];
    for (ptrdiff_t i = 0; i < count; i++) {
        REAL span[3];
        for (int k = 0; k < 3; k++)
            span[k] = TYPED(sample)(in.after[k], i) - TYPED(sample)(in.before[k], i);
        for (ptrdiff_t row = 0; row < axes; row++) {
            REAL sum = weights[3 * row] * span[0];
            for (int k = 1; k < axes; k++) sum += weights[3 * row + k] * span[k];
            out[i * axes + row] = sum;
        }
    }
}

static void TYPED(gradient_1d)(void *restrict out, const vp_faces *in, const double *args,
                               ptrdiff_t count)
{
    TYPED(gradient)(out, *in, args, count, 1);
}

static void TYPED(gradient_2d)(void *restrict out, const vp_faces *in, const double *args,
                               ptrdiff_t count)
{
    TYPED(gradient)(out, *in, args, count, 2);
}

static void TYPED(gradient_3d)(void *restrict out, const vp_faces *in, const double *args,
                               ptrdiff_t count)
{
    TYPED(gradient)(out, *in, args, count, 3);
}

static void TYPED(ridge)(void *restrict out, const vp_faces *in, const double *args,
                         ptrdiff_t count)
{
    const vp_faces smooth = in[0], bend = in[1];
    const REAL lower = (REAL)args[0], upper = (REAL)args[1];
    for (ptrdiff_t i = 0; i < count; i++) {
        REAL span[3], before[3], after[3];
        VP_UNROLL
        for (int k = 0; k < 3; k++) {
            span[k] = TYPED(sample)(smooth.after[k], i) - TYPED(sample)(smooth.before[k], i);
            before[k] = TYPED(sample)(bend.before[k], i);
            after[k] = TYPED(sample)(bend.after[k], i);
        }
        ((uint8_t *)out)[i] = (uint8_t)TYPED(ridge_mark)(span, TYPED(sample)(bend.centre, i),
                                                         before, after, lower, upper);
    }
}
