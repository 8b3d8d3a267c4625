/* Input 0 is the estimate and input 1 the right side. Args 0 to 2 are a vp_screen's pulls. */

/* Differences come first, which are exact where the image is smooth. */
VP_INLINE vp_real pull_along(vp_site at, int axis)
{
    int x = axis == 0, y = axis == 1, z = axis == 2;
    vp_real centre = vp_neighbour(at, 0, 0, 0);
    return vp_arg(at, axis) *
           ((vp_neighbour(at, x, y, z) - centre) + (vp_neighbour(at, -x, -y, -z) - centre));
}

VP_INLINE vp_real residual_of(vp_site at, vp_real scale)
{
    return (vp_in(at, 1) - scale * vp_neighbour(at, 0, 0, 0)) +
           scale * (pull_along(at, 0) + pull_along(at, 1) + pull_along(at, 2));
}

/* Arg 3 scales the estimate, and arg 4 is the step's length. */
VP_PIXEL_KERNEL(chebyshev_step, at)
{
    return vp_arg(at, 3) * vp_neighbour(at, 0, 0, 0) +
           vp_arg(at, 4) * residual_of(at, vp_arg(at, 3));
}

VP_REDUCE_KERNEL(chebyshev_check, at)
{
    double right = vp_in(at, 1), residual = residual_of(at, 1);
    vp_reduce_sum(at, 0, right * right);
    vp_reduce_sum(at, 1, residual * residual);
}
