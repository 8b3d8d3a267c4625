/* The arithmetic of whole images as vectors. An absent second input is 0. */

VP_PIXEL_KERNEL(vectors_combine, at)
{
    return vp_arg(at, 0) * vp_in(at, 0) + vp_in(at, 1);
}

VP_PIXEL_KERNEL(vectors_combine_channels, at)
{
    return vp_channel_entry(at) * vp_in(at, 0) + vp_in(at, 1);
}

VP_REDUCE_KERNEL(vectors_peak, at)
{
    vp_reduce_max(at, 0, vp_abs(vp_in(at, 0)));
}
