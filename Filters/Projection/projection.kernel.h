/* The arithmetic of flat_field, remove_outliers and minus_log. */

/* A pixel's response to the beam, or NaN if it is dead. A dead pixel's flat and dark differ by
 * noise of either sign, so it is also known by its neighbours. */
VP_PIXEL_KERNEL(live_response, at)
{
    vp_real own = vp_in(at, 0), brighter = 0;
    VP_EACH_OFFSET(o, 1, 1, 0) brighter += vp_neighbour_at(at, o) > 16 * own ? VP_REAL(1.0) : 0;
    return ((own > 0) & vp_is_finite(own) & (brighter < 3)) ? own : (vp_real)NAN;
}

VP_PIXEL_KERNEL(transmission, at)
{
    return (vp_in(at, 0) - vp_in(at, 1)) / vp_in(at, 2);
}

VP_PIXEL_KERNEL(fill_gaps, at)
{
    vp_real own = vp_in(at, 0), sum = 0, count = 0;
    VP_EACH_OFFSET(o, 1, 1, 0)
    {
        /* In sixteenths, the sum cannot overflow. */
        vp_real value = vp_neighbour_at(at, o) * VP_REAL(0.0625);
        sum += vp_is_finite(value) ? value : 0;
        count += vp_is_finite(value) ? VP_REAL(0.0625) : 0;
    }
    vp_real mean = sum / count;
    return vp_is_finite(own) ? own : vp_is_finite(mean) ? mean : 1;
}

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
