/* What the reconstructions need besides sums and inner products. */

VP_PIXEL_KERNEL(solver_finite, at)
{
    return vp_in(at, 0) - vp_in(at, 0) == 0 ? 1 : 0;
}

VP_PIXEL_KERNEL(solver_ratio, at)
{
    const vp_real ratio = vp_in(at, 0) / vp_in(at, 1);
    return ratio - ratio == 0 ? ratio : 0;
}
