/* Args 0 and 1 are the weights of the two inputs. */

VP_PIXEL_KERNEL(weighted_sum, at)
{
    return vp_arg(at, 0) * vp_in(at, 0) + vp_arg(at, 1) * vp_in(at, 1);
}
