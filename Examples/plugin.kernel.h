/* Arg 0 is the level. */

VP_PIXEL_KERNEL(solarise, at)
{
    vp_real value = vp_in(at, 0), level = vp_arg(at, 0);
    return value > level ? 2 * level - value : value;
}
