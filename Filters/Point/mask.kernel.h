/* Input 1 is the mask, and arg 0 the value outside it. */

VP_PIXEL_KERNEL(mask, at)
{
    vp_real value = vp_in(at, 0);
    return vp_in(at, 1) != 0 ? value : vp_arg(at, 0);
}
