/* The same value everywhere. */

VP_PIXEL_KERNEL(constant_value, at)
{
    return vp_arg(at, 0);
}
