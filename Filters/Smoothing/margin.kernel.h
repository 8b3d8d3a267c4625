/* As box.kernel.h, where there may be a margin. They are apart because a file that asks where a
 * sample is runs a row at a time. Integers 0 to 2 are how far from the edges the result is 0, and
 * integer 3 is whether to sharpen. */

VP_INLINE vp_real box_unless_margin(vp_site at, vp_real sharp, vp_real mean)
{
    vp_real sharpened = 2 * sharp - mean, result = (int)vp_integer(at, 3) ? sharpened : mean;
    int x = (int)vp_integer(at, 0), y = (int)vp_integer(at, 1), z = (int)vp_integer(at, 2);
    if ((x | y | z) == 0) return result;
    bool before = vp_inside(at, -x, -y, -z), after = vp_inside(at, x, y, z);
    return (before & after) ? result : 0;
}

VP_PIXEL_KERNEL(box_within, at)
{
    return box_unless_margin(at, vp_in(at, 0), vp_filtered(at) / vp_arg(at, 0));
}

/* After running sums, which have divided already. Input 1 is the one to sharpen. */
VP_PIXEL_KERNEL(box_finish, at)
{
    return box_unless_margin(at, vp_in(at, 1), vp_in(at, 0));
}
