/* The arithmetic of remove_outliers and minus_log. */

/* The second input is the median. The limit is the first argument, plus the second as a share of
 * the median. */
VP_PIXEL_KERNEL(keep_unless_outlier, at)
{
    vp_real own = vp_in(at, 0), median = vp_in(at, 1);
    bool is_near = vp_abs(own - median) <= vp_arg(at, 0) + vp_arg(at, 1) * vp_abs(median);
    return (is_near | !vp_is_finite(median)) ? own : median;
}

VP_PIXEL_KERNEL(minus_log, at)
{
    vp_real value = vp_max(vp_in(at, 0), vp_arg(at, 0));
    /* A negation would make -0 of 1. */
    return 0 - vp_log(vp_is_finite(value) ? value : 1);
}
