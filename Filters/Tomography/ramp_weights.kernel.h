/* The weights that come before the ramp. The table has a vp_ct_stop for each view. Args 0 and 1 are
 * the detector's middle, 2 is 1 for a cone, and 3 is a vp_ct_sharing. For a short scan 4 is the
 * arc. For an offset detector, 4 is how far the overlap reaches to each side of the axis, and 5 is
 * one over the width of a fade, negative if the long side is. */

VP_INLINE vp_real along_ray(vp_site at, int entry, vp_real across, vp_real up)
{
    return vp_table(at, entry) + across * vp_table(at, entry + 1) + up * vp_table(at, entry + 2);
}

/* The square of the sine of x quarter turns; 0 below 0, and 1 above 1. */
VP_INLINE vp_real fade(vp_real x)
{
    vp_real a = ((x > 0 ? (x < 1 ? x : 1) : 0) - VP_REAL(0.5)) * VP_REAL(3.14159265358979);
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

VP_PIXEL_KERNEL(ramp_weights, at)
{
    vp_real own = vp_in(at, 0), left = vp_left(at), right = vp_right(at);
    vp_real one = is_measured(left) ? left : is_measured(right) ? right : 0;
    vp_real value =
        is_measured(own) ? own : VP_REAL(0.5) * (one + (is_measured(right) ? right : one));

    vp_real across = (vp_real)(int)vp_index(at, 0) - vp_arg(at, 0);
    vp_real down = (vp_real)(int)vp_index(at, 1) - vp_arg(at, 1);
    int stop = 11 * (int)vp_index(at, 2);
    vp_real ahead = along_ray(at, stop, across, down),
            aside = along_ray(at, stop + 3, across, down);
    vp_real up = along_ray(at, stop + 6, across, down), turned = vp_table(at, stop + 10);
    vp_real flat = ahead * ahead + vp_arg(at, 2) * aside * aside;
    vp_real weight = vp_table(at, stop + 9) * ahead / vp_sqrt(flat + up * up);

    /* The same line comes again half a turn later, less twice the fan angle. */
    vp_real arc = vp_arg(at, 4), spare = arc - VP_REAL(3.14159265358979);
    vp_real fan = 2 * from_half_tangent(aside / (ahead + vp_sqrt(flat)));
    vp_real starts = turned / (spare + fan > VP_REAL(1e-9) ? spare + fan : VP_REAL(1e-9));
    vp_real ends = (arc - turned) / (spare - fan > VP_REAL(1e-9) ? spare - fan : VP_REAL(1e-9));

    vp_real place = aside / ahead * vp_arg(at, 5), overlap = vp_arg(at, 4) * vp_abs(vp_arg(at, 5));
    bool is_short = vp_arg(at, 3) == 1;
    vp_real a = fade(is_short ? starts : overlap + place),
            b = fade(is_short ? ends : overlap - place);
    vp_real share = is_short ? a * b : a / (a + b);
    weight *= vp_arg(at, 3) == 0 ? 1 : share;
    /* A ray that leads away from the axis has no weight. */
    return ahead > 0 ? value * weight : 0;
}
