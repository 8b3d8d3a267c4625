/* The chords that a ray cuts from the phantom's ellipsoids. The table has phantom.kernel.h's 80
 * entries, and then a vp_ct_rays for each view. Args 0 and 1 are the detector's middle, and 2 to 4
 * scale mm so that the volume's faces lie at -1 and 1. */

VP_PIXEL_KERNEL(phantom_projections, at)
{
    vp_real across = (vp_real)(int)vp_index(at, 0) - vp_arg(at, 0);
    vp_real up = (vp_real)(int)vp_index(at, 1) - vp_arg(at, 1);
    int rays = 80 + 18 * (int)vp_index(at, 2);
    vp_real p[3], d[3], squared = 0, tenths = 0;
    VP_UNROLL
    for (int i = 0; i < 3; i++) {
        int k = rays + i;
        p[i] = vp_table(at, k) + across * vp_table(at, k + 3) + up * vp_table(at, k + 6);
        d[i] = vp_table(at, k + 9) + across * vp_table(at, k + 12) + up * vp_table(at, k + 15);
        squared += d[i] * d[i];
        p[i] *= vp_arg(at, 2 + i);
        d[i] *= vp_arg(at, 2 + i);
    }
    VP_UNROLL
    for (int e = 0; e < 80; e += 8) {
        /* The ray, in the space where the ellipsoid is the unit ball. */
        vp_real x = p[0] - vp_table(at, e + 1), y = p[1] - vp_table(at, e + 2);
        vp_real cosine = vp_table(at, e + 6), sine = vp_table(at, e + 7);
        vp_real u = (x * cosine + y * sine) * vp_table(at, e + 3);
        vp_real v = (y * cosine - x * sine) * vp_table(at, e + 4);
        vp_real w = p[2] * vp_table(at, e + 5);
        vp_real du = (d[0] * cosine + d[1] * sine) * vp_table(at, e + 3);
        vp_real dv = (d[1] * cosine - d[0] * sine) * vp_table(at, e + 4);
        vp_real dw = d[2] * vp_table(at, e + 5);
        vp_real inverse = 1 / (du * du + dv * dv + dw * dw);
        vp_real past = (u * du + v * dv + w * dw) * inverse;
        u -= past * du;
        v -= past * dv;
        w -= past * dw;
        vp_real inside = 1 - (u * u + v * v + w * w);
        tenths += vp_table(at, e) * vp_sqrt((inside > 0 ? inside : 0) * inverse);
    }
    return tenths * vp_sqrt(squared) / 5;
}
