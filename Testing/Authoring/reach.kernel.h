/* Kernels of each form that read at the offset in integers 0 to 2. */

VP_INLINE vp_real peek(vp_site at)
{
    return vp_neighbour(at, (int)vp_integer(at, 0), (int)vp_integer(at, 1), (int)vp_integer(at, 2));
}

VP_PIXEL_KERNEL(peek_pixel, at)
{
    return peek(at);
}

VP_BLOCK_KERNEL(peek_block, at, out)
{
    VP_EACH_LANE(lane) out[lane] = peek(vp_lane(at, lane));
}

VP_REDUCE_KERNEL(peek_sum, at)
{
    vp_reduce_sum(at, 0, peek(at));
}
