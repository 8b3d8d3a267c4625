/* Canny's test of one sample: 2 for a strong edge, 1 for a weak one, or 0. This is C11 and OpenCL C
 * at once, for the type REAL; TYPED() makes a name for that type.
 *
 * The bend is the second derivative along the gradient. An edge is where that passes through 0,
 * falling along the gradient. Of the two pixels there, it is the one whose bend is nearer to 0. */

/* `span` has the smoothed image's differences across the pixel, and `before` and `after` the
 * neighbours' bends. The bounds are for the square of the gradient. */
VP_INLINE int TYPED(ridge_mark)(const REAL span[3], REAL bend, const REAL before[3],
                                const REAL after[3], REAL lower, REAL upper)
{
    REAL strength = 0, rise = 0, away = bend < 0 ? 1 : -1, size = -away * bend;
    int crosses = 0, differs = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        strength += span[axis] * span[axis];
        rise += (after[axis] - before[axis]) * span[axis];
        /* A tie goes to the earlier pixel. */
        crosses |= (before[axis] * away > size) | (after[axis] * away >= size);
        differs |= (before[axis] != 0) | (after[axis] != 0);
    }
    strength = strength / 4 + (REAL)1e-4f;
    int is_edge = ((crosses & (bend != 0)) | (differs & (bend == 0))) & (rise <= 0) &
                  (rise > -(REAL)INFINITY);
    return (is_edge & (strength >= lower)) + (is_edge & (strength >= upper));
}
