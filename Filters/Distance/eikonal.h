/* One pixel's arrival time from its neighbours'. This is C11 and OpenCL C at once: whoever includes
 * it supplies `floats` and `ints`, which may be vectors, and the functions on them.
 *
 * The time is the root of the upwind equation, sum(max(time - before, 0)^2 (speed / spacing)^2) =
 * 1, where `before` is the earlier neighbour on each axis. But the formula for that root, as
 * rounded, can rise when a neighbour falls, and then the order of the updates would show in the
 * result. So the time is defined as the least float at which the sum, as rounded, reaches 1. Each
 * operation of the sum keeps order, so this never rises as neighbours fall, and updates in any
 * order lead from infinity to the same times. The formula only says where to look. */
#ifndef VP_FILTERS_DISTANCE_EIKONAL_H
#define VP_FILTERS_DISTANCE_EIKONAL_H

VP_INLINE floats upwind_sum(floats time, const floats before[3], const floats rates[3])
{
    /* Nearly half of the last place, so that times are rounded to the nearest and not upwards. */
    const floats nudge = floats_of(bits_of(time) & 0x7f800000) * 0x1.ffp-25f;
    floats shares[3];
    VP_UNROLL for (int i = 0; i < 3; i++)
    {
        shares[i] = most(time - before[i] + nudge, splat(0)) * rates[i];
    }
    return shares[0] * shares[0] + shares[1] * shares[1] + shares[2] * shares[2];
}

/* The root by the formula, in units of the time that the finest spacing takes. */
VP_INLINE floats estimate_time(const vp_eikonal *grid, const floats before[3], floats speed)
{
    const floats soonest = least(least(before[0], before[1]), before[2]);
    const floats rate = speed * grid->finest_rate;
    floats lags[3], gaps[3], weights[3];
    VP_UNROLL for (int i = 0; i < 3; i++)
    {
        lags[i] = least((before[i] - soonest) * rate, splat(grid->longest_lag));
    }
    VP_UNROLL for (int i = 0; i < 3; i++) gaps[i] = lags[i] - lags[(i + 1) % 3];
    /* An axis counts if the sum is still below 1 at its neighbour's time. */
    VP_UNROLL for (int i = 0; i < 3; i++)
    {
        const floats after = most(gaps[i], splat(0)), ahead = least(gaps[(i + 2) % 3], splat(0));
        const floats sum =
            after * after * grid->weights[(i + 1) % 3] + ahead * ahead * grid->weights[(i + 2) % 3];
        weights[i] = choose(sum, splat(1), splat(grid->weights[i]), splat(0));
    }
    const floats total = weights[0] + weights[1] + weights[2];
    const floats middle = weights[0] * lags[0] + weights[1] * lags[1] + weights[2] * lags[2];
    floats square = total;
    VP_UNROLL for (int i = 0; i < 3; i++)
    {
        square -= weights[i] * weights[(i + 1) % 3] * (gaps[i] * gaps[i]);
    }
    return soonest + quotient(middle + root(square), total * rate);
}

/* The earlier of `time` and the one that the neighbours give, unless that is after the stop. The
 * search is among the bits of floats, with strides that double and then halve. `speed` is neither
 * negative nor NaN. */
VP_INLINE floats earlier_time(const vp_eikonal *grid, floats time, const floats before[3],
                              floats speed, floats estimate)
{
    const floats soonest = least(least(before[0], before[1]), before[2]);
    const floats bound = least(time, splat(grid->too_late));
    floats rates[3];
    VP_UNROLL for (int i = 0; i < 3; i++) rates[i] = least(speed * grid->rates[i], splat(FLT_MAX));
    ints enough = bits_of(bound), early = bits_of(least(soonest, bound)) - 1;
    ints tried = bits_of(least(most(estimate, soonest), bound));
    tried = least_bits(tried, enough - 1);
    for (int stride = 1;; stride += stride < 1 << 30 ? stride : 0) {
        const floats sum = upwind_sum(floats_of(tried), before, rates);
        early = bits_of(choose(sum, splat(1), floats_of(tried), floats_of(early)));
        enough = bits_of(choose(sum, splat(1), floats_of(enough), floats_of(tried)));
        const ints step = least_bits((enough - early) >> 1, (ints){0} + stride);
        /* Most searches take two tries, and a branch that could end one sooner costs more. */
        if (stride > 1 && !any_set(step)) break;
        tried = bits_of(choose(sum, splat(1), floats_of(early + step), floats_of(enough - step)));
    }
    return choose(floats_of(enough), bound, floats_of(enough), time);
}

#endif
