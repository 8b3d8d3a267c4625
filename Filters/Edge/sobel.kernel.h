/* Sobel's operator. Along each axis it sums the differences across the middle of the window, across
 * its sides and across its corners; args 0 to 2 are their weights. Args 3 to 5 are 0 for an axis
 * that is skipped. */

/* The difference along `axis`, at offsets u and v along the other two in turn. */
VP_INLINE vp_real sobel_span(vp_site at, int axis, int u, int v)
{
    if (axis == 0) return vp_neighbour(at, 1, u, v) - vp_neighbour(at, -1, u, v);
    if (axis == 1) return vp_neighbour(at, u, 1, v) - vp_neighbour(at, u, -1, v);
    return vp_neighbour(at, u, v, 1) - vp_neighbour(at, u, v, -1);
}

VP_INLINE vp_real sobel_pair(vp_site at, int axis, int v)
{
    return sobel_span(at, axis, -1, v) + sobel_span(at, axis, 1, v);
}

VP_INLINE vp_real sobel_square(vp_site at, int axes, int axis)
{
    vp_real sides = sobel_pair(at, axis, 0), sum = vp_arg(at, 0) * sobel_span(at, axis, 0, 0);
    if (axes == 3) {
        sides += sobel_span(at, axis, 0, -1) + sobel_span(at, axis, 0, 1);
        sum += vp_arg(at, 2) * (sobel_pair(at, axis, -1) + sobel_pair(at, axis, 1));
    }
    sum += vp_arg(at, 1) * sides;
    /* Along a skipped axis, an infinite pixel less itself would be NaN. */
    return vp_arg(at, 3 + axis) != 0 ? sum * sum : 0;
}

VP_PIXEL_KERNEL(sobel_2d, at)
{
    return vp_sqrt(sobel_square(at, 2, 0) + sobel_square(at, 2, 1));
}

VP_PIXEL_KERNEL(sobel_3d, at)
{
    return vp_sqrt(sobel_square(at, 3, 0) + sobel_square(at, 3, 1) + sobel_square(at, 3, 2));
}
