/* The bilateral filter. Arg 0 is the inverse of range_sigma. The table has the weights of the
 * offsets along x, then those along y and along z. */

/* A difference of u range sigmas has the weight exp(-u^2 / 2). With t = (BILATERAL_SCALE u)^2, the
 * parabola below is the best fit to the 32nd root of that, up to the cut at u = 4. The weight is
 * within 0.27% of itself throughout, at a third of the cost of vp_exp(). */
#define BILATERAL_SCALE VP_REAL(0.10185321230585553)
#define BILATERAL_CUT (16 * BILATERAL_SCALE * BILATERAL_SCALE)

/* The 32nd root of a difference's weight. A difference that is left out becomes 0, as does that. */
VP_INLINE vp_real bilateral_root(vp_real *difference, vp_real scale)
{
    vp_real scaled = *difference * scale, t = scaled * scaled, gap = VP_REAL(0.748879149438058) - t;
    vp_real_bits counts = -(vp_real_bits)(t < BILATERAL_CUT); /* a NaN fails this test too */
    *difference = vp_of_bits(vp_bits_of(*difference) & counts);
    return vp_of_bits(vp_bits_of(gap * gap + VP_REAL(0.43909874683600625)) & counts);
}

/* Adds the neighbours at an offset and opposite it to each lane's sums. Taking them all through one
 * stage at a time lets the processor overlap their long chains of products. */
VP_INLINE void bilateral_add(vp_site at, int x, int y, int z, vp_real nearness, vp_real *shift,
                             vp_real *total)
{
    const vp_real scale = vp_arg(at, 0) * BILATERAL_SCALE;
    vp_real ahead[VP_LANES], behind[VP_LANES], weights[2][VP_LANES];
    VP_EACH_LANE(lane) {
        const vp_site own = vp_lane(at, lane);
        ahead[lane] = vp_neighbour(own, x, y, z) - vp_in(own, 0);
        behind[lane] = vp_neighbour(own, -x, -y, -z) - vp_in(own, 0);
        weights[0][lane] = bilateral_root(&ahead[lane], scale);
        weights[1][lane] = bilateral_root(&behind[lane], scale);
    }
    VP_UNROLL
    for (int i = 0; i < 10; i++)
        VP_EACH_LANE(lane) weights[i % 2][lane] *= weights[i % 2][lane];
    VP_EACH_LANE(lane) {
        total[lane] += nearness * (weights[0][lane] + weights[1][lane]);
        shift[lane] +=
            nearness * (weights[0][lane] * ahead[lane] + weights[1][lane] * behind[lane]);
    }
}

VP_BLOCK_KERNEL(bilateral, at, out)
{
    int rx = vp_radius(at, 0), ry = vp_radius(at, 1), rz = vp_radius(at, 2);
    int middle_y = 2 * rx + 1 + ry, middle_z = middle_y + ry + 1 + rz;
    /* It averages differences from the centre, which keep their precision on a bright image. */
    vp_real shift[VP_LANES], total[VP_LANES];
    VP_EACH_LANE(lane) shift[lane] = 0, total[lane] = 1;
    for (int z = 0; z <= rz; z++) {
        for (int y = z > 0 ? -ry : 0; y <= ry; y++) {
            vp_real nearness = vp_table(at, middle_y + y) * vp_table(at, middle_z + z);
            vp_real row_shift[VP_LANES], row_total[VP_LANES];
            VP_EACH_LANE(lane) row_shift[lane] = row_total[lane] = 0;
            for (int x = y == 0 && z == 0 ? 1 : -rx; x <= rx; x++)
                bilateral_add(at, x, y, z, nearness * vp_table(at, rx + x), row_shift, row_total);
            VP_EACH_LANE(lane) total[lane] += row_total[lane], shift[lane] += row_shift[lane];
        }
    }
    VP_EACH_LANE(lane) out[lane] = vp_in(vp_lane(at, lane), 0) + shift[lane] / total[lane];
}
