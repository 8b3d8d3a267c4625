/* The arithmetic of interpolation, in vp_real. This is C11 and OpenCL C at once. Every path
 * combines along z, then y, then x, and so gives the same bits. */
#ifndef VP_FILTERS_GEOMETRY_INTERPOLATE_H
#define VP_FILTERS_GEOMETRY_INTERPOLATE_H

/* How far a position is past its cell. It is 0 where both neighbours would be the same pixel. */
VP_INLINE vp_real vp_fraction_of(int method, vp_i64 position, vp_i32 size)
{
    vp_i32 bits = (vp_i32)((vp_u32)position >> VP_BY_WIDTH(8, 4));
    bool between = method == VP_CUBIC ? size > 1 : (vp_u32)vp_cell_of(position) < (vp_u32)size - 1;
    return (vp_real)(between ? bits : 0) * VP_BY_WIDTH(0x1p-24f, 0x1p-28);
}

/* `first ? a : b`, which written so would become a branch around the arithmetic, and not vectorise.
 */
VP_INLINE vp_real vp_pick(bool first, vp_real a, vp_real b)
{
#ifdef __OPENCL_VERSION__
    return first ? a : b;
#else
    vp_real_bits mask = 0 - (vp_real_bits)first;
    return vp_of_bits((vp_bits_of(a) & mask) | (vp_bits_of(b) & ~mask));
#endif
}

/* A pixel without weight has no effect, even if it is not finite. */
VP_INLINE vp_real vp_lerp(vp_real a, vp_real b, vp_real fraction)
{
    return vp_pick(fraction == 0, a, a + fraction * (b - a));
}

/* The cubic B-spline's weight for pixel `tap`, which counts from 0 at the one before the cell. */
VP_INLINE vp_real vp_spline_weight(int tap, vp_real fraction)
{
    vp_real t = tap % 2 ? fraction : 1 - fraction;
    return tap == 0 || tap == 3 ? t * t * t * VP_REAL(0.16666666666666667)
                                : VP_REAL(0.66666666666666667) - t * t * (1 - VP_REAL(0.5) * t);
}

/* For numbers or vectors. Along z it is left out if the image has one slice. */
#define VP_SPLINE_SUM(weights, a, b, c, d)                                                         \
    (((weights)[0] * (a) + (weights)[1] * (b)) + ((weights)[2] * (c) + (weights)[3] * (d)))

#endif
