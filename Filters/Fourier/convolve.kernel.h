/* Direct convolution. The table is the kernel image, whose size is integers 0 to 2 and whose
 * centre is at the radius. If integer 3 is set, the result is 0 where the kernel overhangs. */

VP_BLOCK_KERNEL(convolve, at, out)
{
    int nx = (int)vp_integer(at, 0), ny = (int)vp_integer(at, 1), nz = (int)vp_integer(at, 2);
    int rx = vp_radius(at, 0), ry = vp_radius(at, 1), rz = vp_radius(at, 2);
    VP_EACH_LANE(lane) out[lane] = 0;
    for (int z = 0; z < nz; z++) {
        for (int y = 0; y < ny; y++) {
            /* Summing each row by itself keeps the rounding error of a large kernel small. */
            vp_real row[VP_LANES];
            VP_EACH_LANE(lane) row[lane] = 0;
            for (int x = 0; x < nx; x++) {
                vp_real weight = vp_table(at, (z * ny + y) * nx + x);
                if (weight == 0) continue;
                VP_EACH_LANE(lane)
                    row[lane] += weight * vp_neighbour(vp_lane(at, lane), rx - x, ry - y, rz - z);
            }
            VP_EACH_LANE(lane) out[lane] += row[lane];
        }
    }
    if (!vp_integer(at, 3)) return;
    VP_EACH_LANE(lane) {
        vp_site here = vp_lane(at, lane);
        bool before = vp_inside(here, rx + 1 - nx, ry + 1 - ny, rz + 1 - nz);
        bool after = vp_inside(here, rx, ry, rz);
        out[lane] = (before & after) ? out[lane] : 0;
    }
}
