/* Finishes a box filter from the window's sum. Arg 0 is the pixels in the window; integers 0 to 2
 * are how far from the edges the result is 0. */

VP_INLINE vp_real box_unless_margin(vp_site at, vp_real result)
{
    int x = (int)vp_integer(at, 0), y = (int)vp_integer(at, 1), z = (int)vp_integer(at, 2);
    if ((x | y | z) == 0) return result;
    bool before = vp_inside(at, -x, -y, -z), after = vp_inside(at, x, y, z);
    return (before & after) ? result : 0;
}

VP_PIXEL_KERNEL(box_mean, at)
{
    return box_unless_margin(at, vp_filtered(at) / vp_arg(at, 0));
}

VP_PIXEL_KERNEL(box_sharpen, at)
{
    return box_unless_margin(at, 2 * vp_in(at, 0) - vp_filtered(at) / vp_arg(at, 0));
}

/* After running sums, which have divided already. Integer 3 is whether to sharpen input 1. */
VP_PIXEL_KERNEL(box_finish, at)
{
    vp_real mean = vp_in(at, 0), sharpened = 2 * vp_in(at, 1) - mean;
    return box_unless_margin(at, (int)vp_integer(at, 3) ? sharpened : mean);
}
