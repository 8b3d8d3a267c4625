/* One of the prelude's functions, chosen by integer 0. */

VP_PIXEL_KERNEL(function, at)
{
    vp_real x = vp_in(at, 0);
    return vp_integer(at, 0) == 0 ? vp_exp(x) : vp_integer(at, 0) == 1 ? vp_log(x) : vp_round(x);
}
