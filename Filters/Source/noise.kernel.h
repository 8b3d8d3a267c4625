/* Gaussian noise that depends only on the seed (integer 0) and the sample's place in the image.
 * Box and Muller's method makes samples 2k and 2k + 1 from the random bits of counter k.
 *
 * The time goes in waiting for each operation's result. So the pairs are innermost, which takes
 * several vectors through a stage side by side, and the series stop at the 23 bits of the draws. */

/* Pairs fill half as many vectors, so the block is the widest that the engine allows. */
#if defined(__AVX2__) && !defined(__OPENCL_VERSION__)
#undef VP_LANES
#define VP_LANES ((int)(VP_BLOCK_BYTES / sizeof(vp_real)))
#endif
#define NOISE_PAIRS ((VP_LANES + 1) / 2)
/* As VP_EACH_LANE. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared, not evaluated */
#define NOISE_EACH(i, count) _Pragma("GCC unroll 4") for (int i = 0; (i) < (count); (i)++)

/* vp_threefry() of each pair of words, a round at a time. Calling that for each pair gives the same
 * bits, but makes the filter a third slower. */
VP_INLINE void noise_encrypt(vp_u32 *a, vp_u32 *b, int count, vp_u64 key)
{
    const int turns[8] = {13, 15, 26, 6, 17, 29, 16, 24};
    const vp_u32 low = (vp_u32)key, high = (vp_u32)(key >> 32);
    const vp_u32 keys[3] = {low, high, 0x1bd11bda ^ low ^ high};
    VP_UNROLL
    for (int step = 0; step <= 20; step++) {
        const int turn = turns[step % 8], group = step / 4;
        NOISE_EACH(i, count)
        {
            if (step % 4 == 0)
                a[i] += keys[group % 3], b[i] += keys[(group + 1) % 3] + (vp_u32)group;
            if (step == 20) continue;
            a[i] += b[i];
            b[i] = (b[i] << turn | b[i] >> (32 - turn)) ^ a[i];
        }
    }
}

/* The root of -2 log u, for the u between 0 and 1 that the top 23 bits give. */
VP_INLINE float noise_length(vp_u32 word)
{
    /* u = m / 2^n, with m from the root of a half to the root of two, and log m = 2 atanh s. */
    const vp_u32 bits = vp_bits_of_f32((float)(vp_i32)(word >> 8 | 1)),
                 root = vp_bits_of_f32(0.70710678f);
    const vp_u32 power = (bits - root) >> 23;
    const float m = vp_f32_of_bits(bits - (power << 23)), n = (float)(24 - (vp_i32)power);
    const float s = (1 - m) / (1 + m), square = s * s;
    const float series =
        (4 + square * (4.0f / 3)) + (square * square) * (4.0f / 5 + square * (4.0f / 7));
    return VP_BUILTIN_f32(sqrt)(n * 1.38629436f + s * series);
}

/* Taylor's series within a quarter turn: the cosine, or if `odd` is 1 the sine over the angle. */
VP_INLINE float noise_series(float square, int odd)
{
    float factorial = odd ? 39916800.0f : 3628800.0f, sum = 1 / factorial;
    VP_UNROLL
    for (int k = 10 + odd; k > 1; k -= 2) {
        factorial /= (float)(k * (k - 1));
        sum = 1 / factorial - sum * square;
    }
    return sum;
}

VP_INLINE void noise_pairs(vp_u64 seed, vp_u64 first, int count, float *normals)
{
    vp_u32 low[NOISE_PAIRS], high[NOISE_PAIRS];
    float lengths[NOISE_PAIRS];
    NOISE_EACH(i, count)
    {
        low[i] = (vp_u32)first + (vp_u32)i;
        high[i] = (vp_u32)(first >> 32) + (low[i] < (vp_u32)first);
    }
    noise_encrypt(low, high, count, seed);
    /* The last bit, as the length's sign, makes a whole turn of the half. */
    NOISE_EACH(i, count)
    lengths[i] = vp_f32_of_bits(vp_bits_of_f32(noise_length(low[i])) | low[i] << 31);
    NOISE_EACH(i, count)
    {
        const float angle = (float)(vp_i32)high[i] * 7.3145904e-10f;
        *normals++ = lengths[i] * (angle * noise_series(angle * angle, 1));
        *normals++ = lengths[i] * noise_series(angle * angle, 0);
    }
}

VP_BLOCK_KERNEL(noise, at, out)
{
    const vp_u64 first = (vp_u64)vp_sample_index(at), seed = (vp_u64)vp_integer(at, 0);
    float normals[VP_LANES + 2];
    noise_pairs(seed, first / 2, NOISE_PAIRS, normals);
    if (first % 2 == 0) {
        VP_EACH_LANE(lane) out[lane] = vp_in(vp_lane(at, lane), 0) + vp_arg(at, 0) * normals[lane];
        return;
    }
    if (VP_LANES > 1) noise_pairs(seed, first / 2 + NOISE_PAIRS, 1, normals + VP_LANES);
    VP_EACH_LANE(lane) out[lane] = vp_in(vp_lane(at, lane), 0) + vp_arg(at, 0) * normals[1 + lane];
}
