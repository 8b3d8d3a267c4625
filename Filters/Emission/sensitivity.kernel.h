/* The chance that a cylinder around z detects both photons of a decay in the voxel. Args 0 to 2 are
 * its radius, half its length and the voxel's height; 3 and 4 are the cosine and sine of pi / 32.
 *
 * At one azimuth, with the wall `ahead` and `behind`, the steepest line that is detected just
 * reaches the far end of one or the near end of the other. The chance is the sine of its slope,
 * whose integral over z is a difference of two square roots. */

/* The integral of u / sqrt(wall^2 + u^2) from `from` over `extent`, without cancellation. */
VP_INLINE vp_real slopes(vp_real wall, vp_real from, vp_real extent)
{
    vp_real to = from + extent;
    vp_real roots = vp_sqrt(wall * wall + from * from) + vp_sqrt(wall * wall + to * to);
    return roots > 0 ? extent * (from + to) / roots : 0;
}

VP_PIXEL_KERNEL(cylinder_sensitivity, at)
{
    /* Lengths are in radii. */
    vp_real x = vp_position(at, 0) / vp_arg(at, 0), y = vp_position(at, 1) / vp_arg(at, 0);
    vp_real z = vp_position(at, 2) / vp_arg(at, 0), r = vp_sqrt(x * x + y * y);
    vp_real end = vp_arg(at, 1) / vp_arg(at, 0), height = vp_arg(at, 2) / vp_arg(at, 0);
    vp_real low = vp_max(z - height / 2, -end), high = vp_min(z + height / 2, end);
    /* The middles of 16 steps through half a turn. With constants for the first, NVIDIA's compiler
     * gives other bits than the CPU. */
    vp_real cosine = vp_arg(at, 3), sine = vp_arg(at, 4), sum = 0;
    const vp_real turn_cosine = VP_REAL(0.9807852804032304),
                  turn_sine = VP_REAL(0.1950903220161283);
    VP_UNROLL
    for (int k = 0; k < 16; k++) {
        vp_real chord = vp_sqrt(1 - r * sine * (r * sine)), shift = r * cosine;
        vp_real middle = vp_min(vp_max(end * shift / chord, low), high);
        sum += slopes(chord + shift, end + low, middle - low) +
               slopes(chord - shift, end - high, high - middle);
        vp_real turned = cosine * turn_cosine - sine * turn_sine;
        sine = sine * turn_cosine + cosine * turn_sine;
        cosine = turned;
    }
    /* A sliver of a voxel inside the scanner would have its few events magnified enormously. */
    return ((r < 1) & (vp_abs(z) < end)) ? sum / (16 * height) : 0;
}

VP_PIXEL_KERNEL(usable_sensitivity, at)
{
    vp_real value = vp_in(at, 0);
    return ((value > 0) & vp_is_finite(value)) ? value : 0;
}
