/* A sum of ellipsoids. Each has eight table entries: its value in tenths, its x and y, the inverse
 * of each half axis, and the cosine and sine of its turn about z. Args 0 to 2 are the middle of
 * the image, and 3 to 5 scale a distance from it so that the edges lie at -1 and 1. */

VP_PIXEL_KERNEL(phantom, at)
{
    vp_real x = ((vp_real)(int)vp_index(at, 0) - vp_arg(at, 0)) * vp_arg(at, 3);
    vp_real y = ((vp_real)(int)vp_index(at, 1) - vp_arg(at, 1)) * vp_arg(at, 4);
    vp_real z = ((vp_real)(int)vp_index(at, 2) - vp_arg(at, 2)) * vp_arg(at, 5);
    /* Whole numbers add exactly, so the cavities are 0 and not nearly so. */
    vp_real tenths = 0;
    VP_UNROLL
    for (int e = 0; e < 80; e += 8) {
        vp_real dx = x - vp_table(at, e + 1), dy = y - vp_table(at, e + 2);
        vp_real cosine = vp_table(at, e + 6), sine = vp_table(at, e + 7), value = vp_table(at, e);
        vp_real u = (dx * cosine + dy * sine) * vp_table(at, e + 3);
        vp_real v = (dy * cosine - dx * sine) * vp_table(at, e + 4);
        vp_real w = z * vp_table(at, e + 5);
        tenths += u * u + v * v + w * w <= 1 ? value : 0;
    }
    return tenths / 10;
}
