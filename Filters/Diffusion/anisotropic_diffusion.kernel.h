/* Perona and Malik's diffusion, and Whitaker and Xue's curvature diffusion, in ITK's
 * discretisation. Args 0 to 2 are the inverse of each spacing and arg 3 the time step. The table
 * has -1 / (2 conductance^2 mean|gradient|^2) for each time point and component. `axes` is 2 for a
 * single slice, whose z terms would all be 0. */

/* The central difference along `axis`, at an offset, in pixels. */
VP_INLINE vp_real diffusion_span(vp_site at, int axis, int dx, int dy, int dz)
{
    int x = axis == 0, y = axis == 1, z = axis == 2;
    return vp_neighbour(at, dx + x, dy + y, dz + z) - vp_neighbour(at, dx - x, dy - y, dz - z);
}

VP_REDUCE_KERNEL(diffusion_energy, at)
{
    vp_real energy = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vp_real slope = diffusion_span(at, axis, 0, 0, 0) * (vp_arg(at, axis) / 2);
        energy += vp_arg(at, axis) != 0 ? slope * slope : 0;
    }
    /* One bad pixel must not spoil the conductance of the whole image. */
    vp_reduce_sum(at, 0, vp_is_finite(energy) ? energy : 0);
}

/* The slope towards the neighbour on `side` (1 or -1) along `axis`. */
VP_INLINE vp_real diffusion_slope(vp_site at, int axis, int side)
{
    int x = axis == 0 ? side : 0, y = axis == 1 ? side : 0, z = axis == 2 ? side : 0;
    return (vp_neighbour(at, x, y, z) - vp_in(at, 0)) * vp_arg(at, axis);
}

/* What flows in through that face. For `curvature`, only the gradient's direction drives it. */
VP_INLINE vp_real diffusion_inflow(vp_site at, int axes, bool curvature, int axis, int side)
{
    int x = axis == 0 ? side : 0, y = axis == 1 ? side : 0, z = axis == 2 ? side : 0;
    vp_real slope = diffusion_slope(at, axis, side);
    vp_real energy = slope * slope;
    VP_UNROLL
    for (int other = 0; other < 3; other++) {
        if (other == axis || other >= axes) continue;
        vp_real across = (diffusion_span(at, other, 0, 0, 0) + diffusion_span(at, other, x, y, z)) *
                         (vp_arg(at, other) / 4);
        energy += across * across;
    }
    if (curvature) slope /= vp_sqrt(energy + VP_REAL(1e-10));
    /* Beyond this the flow is nothing, and the products would be slow denormals. */
    vp_real exponent = energy * vp_channel_entry(at);
    return slope * vp_exp(exponent < -50 ? -50 : exponent);
}

/* The gradient's length, from only the neighbours that the pixel is moving towards. */
VP_INLINE vp_real diffusion_upwind(vp_site at, int axes, vp_real inflow)
{
    vp_real sign = inflow > 0 ? 1 : -1, energy = 0;
    VP_UNROLL
    for (int face = 0; face < 6; face++) {
        if (face >= 2 * axes) continue;
        vp_real slope = vp_max(sign * diffusion_slope(at, face / 2, face % 2 ? 1 : -1), 0);
        energy += slope * slope;
    }
    return vp_sqrt(energy);
}

VP_INLINE vp_real diffusion_step(vp_site at, int axes, bool curvature)
{
    vp_real inflow = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++)
        if (axis < axes)
            inflow += diffusion_inflow(at, axes, curvature, axis, 1) +
                      diffusion_inflow(at, axes, curvature, axis, -1);
    if (curvature) inflow *= diffusion_upwind(at, axes, inflow);
    return vp_in(at, 0) + vp_arg(at, 3) * inflow;
}

VP_PIXEL_KERNEL(diffusion_2d, at)
{
    return diffusion_step(at, 2, false);
}

VP_PIXEL_KERNEL(diffusion_3d, at)
{
    return diffusion_step(at, 3, false);
}

VP_PIXEL_KERNEL(curvature_diffusion_2d, at)
{
    return diffusion_step(at, 2, true);
}

VP_PIXEL_KERNEL(curvature_diffusion_3d, at)
{
    return diffusion_step(at, 3, true);
}
