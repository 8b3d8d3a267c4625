/* The weights that come before the ramp. The table has a vp_ct_stop for each view. Args 0 and 1 are
 * the detector's middle, and 2 is 1 for a cone. 3 is 1 for a short scan, whose arc is 4. 5 is 1 for
 * an offset detector; then 6 is how many fades the overlap reaches to each side of the axis, and 7
 * is one over a fade's width, negative if the long side is. */

VP_INLINE vp_real along_ray(vp_site at, int entry, vp_real across, vp_real up)
{
    return vp_table(at, entry) + across * vp_table(at, entry + 1) + up * vp_table(at, entry + 2);
}

/* The square of the sine of x quarter turns; 0 below 0, and 1 above 1. */
VP_INLINE vp_real fade(vp_real x)
{
    vp_real a = (vp_min(vp_max(x, 0), 1) - VP_REAL(0.5)) * VP_REAL(3.14159265358979);
    vp_real s = a * a;
    vp_real high = VP_REAL(-1.98412698e-4) + s * (VP_REAL(2.7557e-6) - s * VP_REAL(2.4654e-8));
    vp_real sine = a + a * s * (VP_REAL(-0.166666667) + s * (VP_REAL(8.33333333e-3) + s * high));
    return VP_REAL(0.5) + VP_REAL(0.5) * sine;
}

/* The angle whose half has this tangent, to 1e-4 at 60 degrees and 2e-6 at 45. */
VP_INLINE vp_real from_half_tangent(vp_real h)
{
    vp_real s = h * h;
    vp_real high = VP_REAL(-0.142857143) + s * (VP_REAL(0.111111111) - s * VP_REAL(0.0909090909));
    return 2 * (h + h * s * (VP_REAL(-0.333333333) + s * (VP_REAL(0.2) + s * high)));
}

/* Larger values could overflow in the sums that follow. */
VP_INLINE bool is_measured(vp_real value)
{
    return vp_abs(value) <= VP_REAL(1e20);
}

VP_INLINE vp_real mended(vp_real left, vp_real own, vp_real right)
{
    bool has_left = is_measured(left), has_right = is_measured(right);
    vp_real sum = (has_left ? left : 0) + (has_right ? right : 0);
    vp_real mean = (has_left & has_right) ? VP_REAL(0.5) * sum : sum;
    return is_measured(own) ? own : mean;
}

/* A pixel's ray, and its weight before any sharing. */
typedef struct pixel_ray {
    vp_real ahead, aside, flat, weight;
} pixel_ray;

VP_INLINE pixel_ray ray_of(vp_site at, int stop)
{
    vp_real across = (vp_real)(int)vp_index(at, 0) - vp_arg(at, 0);
    vp_real down = (vp_real)(int)vp_index(at, 1) - vp_arg(at, 1);
    pixel_ray ray;
    /* A ray that leads away from the axis has next to no weight. */
    ray.ahead = vp_max(along_ray(at, stop, across, down), VP_REAL(1e-9));
    ray.aside = along_ray(at, stop + 3, across, down);
    vp_real up = along_ray(at, stop + 6, across, down);
    ray.flat = ray.ahead * ray.ahead + vp_arg(at, 2) * ray.aside * ray.aside;
    ray.weight = vp_table(at, stop + 9) * ray.ahead / vp_sqrt(ray.flat + up * up);
    return ray;
}

/* For a parallel beam that shares by view, whose table has just each view's weight. */
VP_PIXEL_KERNEL(view_weights, at)
{
    return mended(vp_left(at), vp_in(at, 0), vp_right(at)) * vp_table(at, (int)vp_index(at, 2));
}

/* For a cone that does. */
VP_PIXEL_KERNEL(cosine_weights, at)
{
    return mended(vp_left(at), vp_in(at, 0), vp_right(at)) *
           ray_of(at, 11 * (int)vp_index(at, 2)).weight;
}

/* Every case is computed and then chosen by a factor of 0 or 1, which lets the loop vectorise. */
VP_PIXEL_KERNEL(ramp_weights, at)
{
    vp_real value = mended(vp_left(at), vp_in(at, 0), vp_right(at));
    int stop = 11 * (int)vp_index(at, 2);
    pixel_ray ray = ray_of(at, stop);
    vp_real ahead = ray.ahead, aside = ray.aside;

    /* The same line comes again half a turn later, less twice the fan angle. */
    vp_real is_short = vp_arg(at, 3), arc = vp_arg(at, 4), turned = vp_table(at, stop + 10);
    vp_real spare = arc - VP_REAL(3.14159265358979);
    vp_real fan = 2 * from_half_tangent(is_short * aside / (ahead + vp_sqrt(ray.flat)));
    vp_real starts = is_short * turned / vp_max(spare + fan, VP_REAL(1e-9));
    vp_real ends = is_short * (arc - turned) / vp_max(spare - fan, VP_REAL(1e-9));

    vp_real is_offset = vp_arg(at, 5), place = aside * vp_arg(at, 7) / ahead;
    vp_real a = fade(starts + vp_arg(at, 6) + place), b = fade(ends + vp_arg(at, 6) - place);
    vp_real share = is_short * a * b + is_offset * a / (a + b + (1 - is_offset));
    return value * ray.weight * share;
}
