/* The slots are those of compare.c. */

VP_REDUCE_KERNEL(compare, at)
{
    vp_real a = vp_in(at, 0), b = vp_in(at, 1);
#if VP_FLOAT_BITS
    bool same = (a == b) | ((a != a) & (b != b));
    double gap = a > b ? (double)a - b : (double)b - a;
    gap = same ? 0 : gap == gap ? gap : INFINITY;
#else
    bool same = a == b;
    double gap = (double)((vp_u64)vp_max(a, b) - (vp_u64)vp_min(a, b));
#endif
    vp_reduce_sum(at, 0, gap * gap);
    vp_reduce_sum(at, 1, same ? 0 : 1);
    vp_reduce_sum(at, 2, ((a != 0) & (b != 0)) ? 1 : 0);
    vp_reduce_sum(at, 3, (a != 0) != (b != 0) ? 1 : 0);
    vp_reduce_max(at, 4, gap);
}
