/* The second derivative along the gradient, per pixel. `axes` is 2 for a single slice. */

/* The central difference along `axis`, at an offset. */
VP_INLINE vp_real canny_slope(vp_site at, int axis, int dx, int dy, int dz)
{
    int x = axis == 0, y = axis == 1, z = axis == 2;
    return (vp_neighbour(at, dx + x, dy + y, dz + z) - vp_neighbour(at, dx - x, dy - y, dz - z)) /
           2;
}

VP_INLINE vp_real canny_bend(vp_site at, int axes)
{
    /* ITK adds this much to each squared gradient. */
    vp_real strength = VP_REAL(1e-4), centre = vp_in(at, 0), sum = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        if (axis >= axes) continue;
        int x = axis == 0, y = axis == 1, z = axis == 2;
        vp_real slope = canny_slope(at, axis, 0, 0, 0);
        vp_real row = slope * ((vp_neighbour(at, x, y, z) - centre) +
                               (vp_neighbour(at, -x, -y, -z) - centre));
        /* Each mixed derivative counts twice, which undoes the halving of its difference. */
        VP_UNROLL
        for (int other = 0; other < 2; other++)
            if (other < axis)
                row += canny_slope(at, other, 0, 0, 0) *
                       (canny_slope(at, other, x, y, z) - canny_slope(at, other, -x, -y, -z));
        sum += slope * row;
        strength += slope * slope;
    }
    return sum / strength;
}

VP_PIXEL_KERNEL(canny_bend_2d, at)
{
    return canny_bend(at, 2);
}

VP_PIXEL_KERNEL(canny_bend_3d, at)
{
    return canny_bend(at, 3);
}
