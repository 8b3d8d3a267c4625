/* Finishes a box filter from the window's sum. Arg 0 is the pixels in the window. */

VP_PIXEL_KERNEL(box_mean, at)
{
    return vp_filtered(at) / vp_arg(at, 0);
}

VP_PIXEL_KERNEL(box_sharpen, at)
{
    return 2 * vp_in(at, 0) - vp_filtered(at) / vp_arg(at, 0);
}
