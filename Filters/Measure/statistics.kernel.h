/* Input 1 is the mask. The slots are those of statistics.c. */

VP_REDUCE_KERNEL(statistics, at)
{
    vp_real value = vp_in(at, 0);
    bool inside = vp_in(at, 1) != 0, counts = inside & (value == value);
    double sample = counts ? value : 0, deviation = counts ? sample - vp_arg(at, 0) : 0;
    vp_sum(at, 0, counts ? 1 : 0);
    vp_sum(at, 1, inside ? 1 : 0);
    vp_sum(at, 2, deviation);
    vp_sum(at, 3, deviation * deviation);
    vp_maximum(at, 4, counts ? sample : -INFINITY);
    vp_maximum(at, 5, counts ? -sample : -INFINITY);
}
