/* Gaussian noise that depends only on the seed (integer 0) and the sample's place in the image.
 * Each stage is one long chain of operations. With the lanes innermost, several vectors go through
 * it side by side, and none waits for its own last result. */

/* vp_threefry() of each lane's pair of words. */
VP_INLINE void noise_encrypt(vp_u32 a[VP_LANES], vp_u32 b[VP_LANES], vp_u64 key)
{
    const int turns[8] = {13, 15, 26, 6, 17, 29, 16, 24};
    const vp_u32 low = (vp_u32)key, high = (vp_u32)(key >> 32);
    const vp_u32 keys[3] = {low, high, 0x1bd11bda ^ low ^ high};
    VP_UNROLL
    for (int group = 0; group <= 5; group++) {
        VP_EACH_LANE(lane) {
            a[lane] += keys[group % 3];
            b[lane] += keys[(group + 1) % 3] + (vp_u32)group;
        }
        if (group == 5) return;
        VP_UNROLL
        for (int step = 0; step < 4; step++) {
            const int turn = turns[group % 2 * 4 + step];
            VP_EACH_LANE(lane) {
                a[lane] += b[lane];
                b[lane] = (b[lane] << turn | b[lane] >> (32 - turn)) ^ a[lane];
            }
        }
    }
}

/* Taylor's series, for angles within a quarter turn. */
VP_INLINE void noise_sines(vp_real angles[VP_LANES])
{
    vp_real sums[VP_LANES];
    VP_EACH_LANE(lane) sums[lane] = 1;
    VP_UNROLL
    for (int k = VP_BY_WIDTH(13, 21); k > 1; k -= 2) {
        const vp_real factor = 1 / (vp_real)(k * (k - 1));
        VP_EACH_LANE(lane) sums[lane] = 1 - sums[lane] * (angles[lane] * angles[lane]) * factor;
    }
    VP_EACH_LANE(lane) angles[lane] *= sums[lane];
}

/* vp_log() of each lane, for normal numbers above 0. */
VP_INLINE void noise_logs(vp_real values[VP_LANES])
{
    const vp_real_bits one = vp_bits_of(1), root = vp_bits_of(VP_REAL(0.7071067811865476));
    vp_real powers[VP_LANES], ratios[VP_LANES], tails[VP_LANES];
    VP_EACH_LANE(lane) {
        vp_real_bits bits = vp_bits_of(values[lane]),
                     exponent = (bits + (one - root)) >> VP_FRACTION_BITS;
        vp_real m = vp_of_bits(bits - (exponent << VP_FRACTION_BITS) + one);
        powers[lane] = (vp_real)(vp_i32)exponent - VP_BY_WIDTH(127.0f, 1023.0);
        values[lane] = m - 1;
        ratios[lane] = (m - 1) / (m + 1);
        tails[lane] = 0;
    }
    VP_UNROLL
    for (int k = VP_BY_WIDTH(9, 21); k > 1; k -= 2)
        VP_EACH_LANE(lane)
            tails[lane] = (tails[lane] + 2 / (vp_real)k) * (ratios[lane] * ratios[lane]);
    VP_EACH_LANE(lane) {
        vp_real f = values[lane], n = powers[lane];
        values[lane] = n * VP_LN2_HIGH + (f - (ratios[lane] * (f - tails[lane]) - n * VP_LN2_LOW));
    }
}

VP_BLOCK_KERNEL(noise, at, out)
{
    const vp_u64 first = (vp_u64)vp_sample_index(at);
    vp_u32 low[VP_LANES], high[VP_LANES];
    VP_EACH_LANE(lane) {
        low[lane] = (vp_u32)first + (vp_u32)lane;
        high[lane] = (vp_u32)(first >> 32) + (low[lane] < (vp_u32)first);
    }
    noise_encrypt(low, high, (vp_u64)vp_integer(at, 0));
    /* Box and Muller's method; half a turn of the sine has the same distribution as a whole. */
    vp_real lengths[VP_LANES], sines[VP_LANES];
    VP_EACH_LANE(lane) {
        lengths[lane] = ((vp_real)(vp_i32)(low[lane] >> 9) + VP_REAL(0.5)) * VP_REAL(0x1p-23);
    }
    noise_logs(lengths);
    VP_EACH_LANE(lane) lengths[lane] = vp_sqrt(-2 * lengths[lane]);
    VP_EACH_LANE(lane) {
        sines[lane] = ((vp_real)(vp_i32)high[lane] + VP_REAL(0.5)) * VP_REAL(7.314590396335798e-10);
    }
    noise_sines(sines);
    VP_EACH_LANE(lane) {
        vp_real normal = lengths[lane] * sines[lane];
        out[lane] = vp_in(vp_lane(at, lane), 0) + vp_arg(at, 0) * normal;
    }
}
