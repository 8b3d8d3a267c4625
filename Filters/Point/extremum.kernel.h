/* The lesser or greater of two samples. A NaN on either side wins, and the input wins a tie. */

VP_PIXEL_KERNEL(minimum, at)
{
    vp_real a = vp_in(at, 0), b = vp_in(at, 1);
#if VP_FLOAT_BITS
    a = b == b ? a : b;
#endif
    return vp_min(a, b);
}

VP_PIXEL_KERNEL(maximum, at)
{
    vp_real a = vp_in(at, 0), b = vp_in(at, 1);
#if VP_FLOAT_BITS
    a = b == b ? a : b;
#endif
    return vp_max(a, b);
}

/* Args: the lower and upper bounds. */
VP_PIXEL_KERNEL(clamp_value, at)
{
    return vp_min(vp_max(vp_in(at, 0), vp_arg(at, 0)), vp_arg(at, 1));
}
