/* The rows of jacobian.h, for the type REAL; TYPED() makes a name for that type. */

/* jacobian.cl has the same order of operations. */
VP_INLINE void TYPED(determinants)(REAL *restrict out, vp_faces in, const double *given,
                                   ptrdiff_t samples, ptrdiff_t components)
{
    REAL args[VP_JACOBIAN_ARGS];
    for (int i = 0; i < VP_JACOBIAN_ARGS; i++) args[i] = (REAL)given[i];
    for (ptrdiff_t i = 0; i < samples / components; i++) {
        REAL m[3][3];
        VP_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const REAL *before = in.before[axis], *after = in.after[axis];
            VP_UNROLL
            for (int row = 0; row < 3; row++) {
                const ptrdiff_t at = i * components + row;
                m[row][axis] = args[VP_JACOBIAN_DIRECTION + 3 * row + axis];
                if (row < components)
                    m[row][axis] += (after[at] - before[at]) * args[VP_JACOBIAN_PER_SPAN + axis];
            }
        }
        out[i] = VP_DETERMINANT(m) * args[VP_JACOBIAN_SCALE];
    }
}

static void TYPED(planar)(void *restrict out, const vp_faces *in, const double *args,
                          ptrdiff_t count)
{
    TYPED(determinants)(out, *in, args, count, 2);
}

static void TYPED(spatial)(void *restrict out, const vp_faces *in, const double *args,
                           ptrdiff_t count)
{
    TYPED(determinants)(out, *in, args, count, 3);
}
