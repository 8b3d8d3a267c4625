/* The slots are those of direct.h. */

VP_REDUCE_KERNEL(compare, at)
{
    vp_real a = vp_in(at, 0), b = vp_in(at, 1);
    vp_real in_a = a != 0 ? 1 : 0, in_b = b != 0 ? 1 : 0, differs = a != b ? 1 : 0;
#if VP_FLOAT_BITS
    differs = ((a != a) & (b != b)) ? 0 : differs;
    double gap = fabs((double)(differs != 0 ? a : 0) - (double)(differs != 0 ? b : 0));
    gap = gap < INFINITY ? gap : INFINITY;
#else
    double gap = (double)((vp_u64)vp_max(a, b) - (vp_u64)vp_min(a, b));
#endif
    vp_reduce_sum(at, 0, gap * gap);
    vp_reduce_sum(at, 1, (double)differs);
    vp_reduce_sum(at, 2, (double)(in_a * in_b));
    vp_reduce_sum(at, 3, (double)(in_a + in_b));
    vp_reduce_max(at, 4, gap);
}

/* The same for two u8 images, which need no choices and so go twice as fast. */
VP_REDUCE_KERNEL(compare_bytes, at)
{
    vp_real a = vp_in(at, 0), b = vp_in(at, 1), low = vp_min(a, b), gap = vp_max(a, b) - low;
    vp_reduce_sum(at, 0, (double)(gap * gap));
    vp_reduce_sum(at, 1, (double)vp_min(1, gap));
    vp_reduce_sum(at, 2, (double)vp_min(1, low));
    vp_reduce_sum(at, 3, (double)(vp_min(1, a) + vp_min(1, b)));
    vp_reduce_max(at, 4, (double)gap);
}
