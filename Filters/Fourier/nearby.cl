/* A convolution with 3x3 or 3x3x3 weights, for the stencil engine. The table has them in the order
 * of vp_weight_in_turn(), and all their columns are one group. */

VP_INLINE vp_real nearby_sum(vp_site at, bool dense)
{
    const int deep = vp_radius(at, 2);
    vp_real sum = 0;
    VP_UNROLL
    for (int turn = 0; turn < 9 + 18 * deep; turn++) {
        vp_real weight = vp_table(at, turn);
        vp_real more =
            sum + weight * vp_neighbour(at, turn / 3 % 3 - 1, turn % 3 - 1, turn / 9 - deep);
        sum = dense || weight != 0 ? more : sum;
    }
    return sum;
}

VP_PIXEL_KERNEL(dense, at)
{
    return nearby_sum(at, true);
}

VP_PIXEL_KERNEL(with_zeros, at)
{
    return nearby_sum(at, false);
}
