/* Turns a projection in its plane, with Catmull and Rom's cubic. Args 0 and 1 are the pixel that
 * stays, 2 is the cosine less 1, 3 and 4 are the columns moved for each row and the rows for each
 * column, and 5 scales the value. */

/* The weights of the four pixels round `shift`, and the offset of the second. */
VP_INLINE int cubic_weights(vp_real shift, int radius, vp_real weights[4])
{
    vp_real most = (vp_real)(radius - 2);
    shift = shift > -most ? (shift < most ? shift : most) : -most;
    int whole = (int)shift - (shift < (vp_real)(int)shift);
    vp_real t = shift - (vp_real)whole, s = 1 - t;
    weights[0] = VP_REAL(-0.5) * t * s * s;
    weights[1] = s + t * s * (1 - VP_REAL(1.5) * t);
    weights[2] = t + t * s * (1 - VP_REAL(1.5) * s);
    weights[3] = VP_REAL(-0.5) * t * t * s;
    return whole;
}

VP_PIXEL_KERNEL(level_detector, at)
{
    vp_real u = (vp_real)(int)vp_index(at, 0) - vp_arg(at, 0);
    vp_real v = (vp_real)(int)vp_index(at, 1) - vp_arg(at, 1);
    vp_real across[4], up[4], sum = 0;
    int dx = cubic_weights(u * vp_arg(at, 2) + v * vp_arg(at, 3), vp_radius(at, 0), across);
    int dy = cubic_weights(v * vp_arg(at, 2) + u * vp_arg(at, 4), vp_radius(at, 1), up);
    VP_UNROLL
    for (int j = 0; j < 4; j++) {
        vp_real line = 0;
        VP_UNROLL
        for (int i = 0; i < 4; i++) line += across[i] * vp_neighbour(at, dx + i - 1, dy + j - 1, 0);
        sum += up[j] * line;
    }
    return sum * vp_arg(at, 5);
}
