/* Args: the lower and upper bounds, then the values inside and outside. */

VP_PIXEL_KERNEL(threshold, at)
{
    vp_real value = vp_in(at, 0);
    bool above = value >= vp_arg(at, 0), below = value <= vp_arg(at, 1);
    return (above & below) ? vp_arg(at, 2) : vp_arg(at, 3);
}
