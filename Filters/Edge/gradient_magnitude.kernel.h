/* Central differences. Args 0 to 2 are half the inverse of each spacing, or 0 to skip the axis. */

VP_INLINE vp_real gradient_square(vp_site at, int axis)
{
    int x = axis == 0, y = axis == 1, z = axis == 2;
    vp_real slope = (vp_neighbour(at, x, y, z) - vp_neighbour(at, -x, -y, -z)) * vp_arg(at, axis);
    /* Multiplying by 0 is not enough: an infinite pixel less itself is NaN. */
    return vp_arg(at, axis) != 0 ? slope * slope : 0;
}

VP_PIXEL_KERNEL(gradient_magnitude, at)
{
    return vp_sqrt(gradient_square(at, 0) + gradient_square(at, 1) + gradient_square(at, 2));
}
