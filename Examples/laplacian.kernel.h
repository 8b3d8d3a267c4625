/* Second differences. Args 0 to 2 are one over the square of each spacing. */

VP_PIXEL_KERNEL(laplacian, at)
{
    vp_real twice = 2 * vp_in(at, 0);
    return vp_arg(at, 0) * (vp_left(at) + vp_right(at) - twice) +
           vp_arg(at, 1) * (vp_up(at) + vp_down(at) - twice) +
           vp_arg(at, 2) * (vp_front(at) + vp_back(at) - twice);
}
