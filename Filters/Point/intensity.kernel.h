/* Linear maps of intensity. The value that they subtract comes in two parts, so that it keeps its
 * digits however far from 0 the samples lie. */

/* Args: the greatest sample that gives the first end and the least that gives the second; those
 * ends; a power of two that brings the window's width near 1; in that scale, the two parts of the
 * window's start and the slope; and the ends again, in ascending order. */
VP_PIXEL_KERNEL(rescale, at)
{
    vp_real value = vp_in(at, 0);
    vp_real offset = (value * vp_arg(at, 4) - vp_arg(at, 5)) - vp_arg(at, 6);
    vp_real mapped = offset * vp_arg(at, 7) + vp_arg(at, 2);
    mapped = vp_min(vp_max(mapped, vp_arg(at, 8)), vp_arg(at, 9));
    mapped = value >= vp_arg(at, 1) ? vp_arg(at, 3) : mapped;
    return value <= vp_arg(at, 0) ? vp_arg(at, 2) : mapped;
}

/* Args: the two parts of the mean, and the standard deviation. */
VP_PIXEL_KERNEL(standardize, at)
{
    return ((vp_in(at, 0) - vp_arg(at, 0)) - vp_arg(at, 1)) / vp_arg(at, 2);
}
