/* A double holds the product of two floats exactly. */

VP_REDUCE_KERNEL(inner_product, at)
{
    vp_reduce_sum(at, 0, (double)vp_in(at, 0) * vp_in(at, 1));
}
