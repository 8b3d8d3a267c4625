/* One step of curvature flow. Args 0 to 2 are the inverse of each spacing and arg 3 the time step.
 * `axes` is 2 for a single slice. */

/* The difference across two pixels along `axis`, at `side` (-1 to 1) along `other`. */
VP_INLINE vp_real flow_span(vp_site at, int axis, int other, int side)
{
    int x = axis == 0, y = axis == 1, z = axis == 2;
    int dx = other == 0 ? side : 0, dy = other == 1 ? side : 0, dz = other == 2 ? side : 0;
    return vp_neighbour(at, dx + x, dy + y, dz + z) - vp_neighbour(at, dx - x, dy - y, dz - z);
}

VP_INLINE vp_real flow_step(vp_site at, int axes)
{
    vp_real centre = vp_in(at, 0), slope[3] = {0}, bend[3] = {0}, energy = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (axis >= axes) continue;
        int x = axis == 0, y = axis == 1, z = axis == 2;
        slope[axis] = flow_span(at, axis, 0, 0) * (vp_arg(at, axis) / 2);
        bend[axis] =
            ((vp_neighbour(at, x, y, z) - centre) + (vp_neighbour(at, -x, -y, -z) - centre)) *
            (vp_arg(at, axis) * vp_arg(at, axis));
        energy += slope[axis] * slope[axis];
    }
    /* The second derivatives across the gradient. Dividing early keeps cubes from overflowing. */
    vp_real inverse = 1 / vp_max(energy, VP_REAL(1e-9)), speed = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        VP_UNROLL
        for (int other = 0; other < 2; other++) {
            if (axis >= axes || other >= axis) continue;
            vp_real twist = (flow_span(at, other, axis, 1) - flow_span(at, other, axis, -1)) *
                            (vp_arg(at, axis) * vp_arg(at, other) / 2);
            vp_real a = slope[axis] * inverse, b = slope[other] * inverse;
            speed += a * slope[axis] * bend[other] + b * slope[other] * bend[axis] -
                     a * slope[other] * twist;
        }
    }
    /* Where there is no gradient to give a direction, ITK leaves the pixel alone. */
    return centre + (energy < VP_REAL(1e-9) ? 0 : vp_arg(at, 3) * speed);
}

VP_PIXEL_KERNEL(curvature_flow_2d, at)
{
    return flow_step(at, 2);
}

VP_PIXEL_KERNEL(curvature_flow_3d, at)
{
    return flow_step(at, 3);
}
