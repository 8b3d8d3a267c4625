/* Input 1 is the mask. Args: the centre, and the greatest magnitude that counts. The slots are
 * those of direct.h. */

VP_REDUCE_KERNEL(statistics, at)
{
    vp_real value = vp_in(at, 0);
    vp_real inside = vp_in(at, 1) != 0 ? 1 : 0,
            counts = vp_abs(value) <= vp_arg(at, 1) ? inside : 0;
    double deviation = (double)(counts != 0 ? value : vp_arg(at, 0)) - vp_arg(at, 0);
    vp_real shown = counts != 0 ? value : (vp_real)NAN;
    vp_reduce_sum(at, 0, counts);
    vp_reduce_sum(at, 1, inside);
    vp_reduce_sum(at, 2, deviation);
    vp_reduce_sum(at, 3, deviation * deviation);
    vp_reduce_max(at, 4, shown);
    vp_reduce_max(at, 5, -shown);
}
