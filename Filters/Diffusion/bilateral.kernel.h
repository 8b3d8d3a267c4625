/* The bilateral filter. Arg 0 is the inverse of range_sigma. The table has the weights of the
 * offsets along x, then those along y and along z. */

/* A difference of u range sigmas has the weight exp(-u^2 / 2). With t = (BILATERAL_SCALE u)^2, the
 * parabola below is the best fit to the 32nd root of that, up to the cut at u = 4. The weight is
 * within 0.27% of itself throughout, at a third of the cost of vp_exp(). */
#define BILATERAL_SCALE VP_REAL(0.10185321230585553)
#define BILATERAL_CUT (16 * BILATERAL_SCALE * BILATERAL_SCALE)

/* Adds the neighbour at an offset to each lane's sums. Taking all lanes through one stage at a time
 * lets the processor overlap their long chains of products. */
VP_INLINE void bilateral_add(vp_site at, int x, int y, int z, vp_real *shift, vp_real *total)
{
    vp_real scale = vp_arg(at, 0) * BILATERAL_SCALE, nearness = vp_table(at, vp_radius(at, 0) + x);
    vp_real difference[VP_LANES], weight[VP_LANES];
    VP_EACH_LANE(lane) {
        vp_real apart = vp_neighbour(vp_lane(at, lane), x, y, z) - vp_in(vp_lane(at, lane), 0);
        vp_real scaled = apart * scale, t = scaled * scaled, gap = VP_REAL(0.748879149438058) - t;
        vp_real root = gap * gap + VP_REAL(0.43909874683600625);
        /* A NaN fails this test too. */
        difference[lane] = vp_of_bits(vp_bits_of(apart) & -(vp_real_bits)(t < BILATERAL_CUT));
        weight[lane] = vp_of_bits(vp_bits_of(root) & -(vp_real_bits)(t < BILATERAL_CUT));
    }
    VP_UNROLL
    for (int i = 0; i < 5; i++)
        VP_EACH_LANE(lane) weight[lane] *= weight[lane];
    VP_EACH_LANE(lane) {
        total[lane] += nearness * weight[lane];
        shift[lane] += nearness * weight[lane] * difference[lane];
    }
}

VP_BLOCK_KERNEL(bilateral, at, out)
{
    int rx = vp_radius(at, 0), ry = vp_radius(at, 1), rz = vp_radius(at, 2);
    int middle_y = 2 * rx + 1 + ry, middle_z = middle_y + ry + 1 + rz;
    /* It averages differences from the centre, which keep their precision on a bright image. */
    vp_real shift[VP_LANES], total[VP_LANES];
    VP_EACH_LANE(lane) shift[lane] = total[lane] = 0;
    for (int z = -rz; z <= rz; z++) {
        for (int y = -ry; y <= ry; y++) {
            vp_real row_shift[VP_LANES], row_total[VP_LANES];
            VP_EACH_LANE(lane) row_shift[lane] = row_total[lane] = 0;
            for (int x = -rx; x <= rx; x++) bilateral_add(at, x, y, z, row_shift, row_total);
            vp_real nearness = vp_table(at, middle_y + y) * vp_table(at, middle_z + z);
            VP_EACH_LANE(lane) {
                total[lane] += nearness * row_total[lane];
                shift[lane] += nearness * row_shift[lane];
            }
        }
    }
    VP_EACH_LANE(lane) {
        vp_real mean = shift[lane] / total[lane];
        out[lane] = vp_in(vp_lane(at, lane), 0) + (total[lane] > 0 ? mean : 0);
    }
}
