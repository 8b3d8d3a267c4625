/* A number in place of the second image is the launch's `absent` value. */

VP_PIXEL_KERNEL(divide, at)
{
    return vp_in(at, 0) / vp_in(at, 1);
}
