/* Second differences. Args 0 to 2 are the inverse square of each spacing, or 0 to skip the axis. */

VP_INLINE vp_real laplacian_along(vp_site at, int axis)
{
    int x = axis == 0, y = axis == 1, z = axis == 2;
    vp_real centre = vp_neighbour(at, 0, 0, 0);
    /* Differences first, which are exact where the image is smooth. */
    vp_real bend = (vp_neighbour(at, x, y, z) - centre) + (vp_neighbour(at, -x, -y, -z) - centre);
    /* Multiplying by 0 is not enough: an infinite pixel less itself is NaN. */
    return vp_arg(at, axis) != 0 ? bend * vp_arg(at, axis) : 0;
}

VP_PIXEL_KERNEL(laplacian, at)
{
    return laplacian_along(at, 0) + laplacian_along(at, 1) + laplacian_along(at, 2);
}
