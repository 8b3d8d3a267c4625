/* In the flawed kernels, pixel 5,6,2 gains arg 0, and arg 1 with AVX2 or arg 2 on OpenCL. */

VP_INLINE vp_real flawed_value(vp_site at)
{
    vp_real flaw = vp_arg(at, 0);
#ifdef __OPENCL_VERSION__
    flaw += vp_arg(at, 2);
#elif defined(__AVX2__)
    flaw += vp_arg(at, 1);
#endif
    bool here = vp_index(at, 0) == 5 && vp_index(at, 1) == 6 && vp_index(at, 2) == 2;
    return vp_in(at, 0) + (here ? flaw : 0);
}

VP_PIXEL_KERNEL(flawed, at)
{
    return flawed_value(at);
}

VP_REDUCE_KERNEL(flawed_sum, at)
{
    vp_reduce_sum(at, 0, flawed_value(at));
}

VP_PIXEL_KERNEL(placed, at)
{
    return vp_in(at, 0) + vp_position(at, 0);
}
