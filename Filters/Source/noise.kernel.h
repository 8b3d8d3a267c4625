/* Gaussian noise that depends only on the seed (integer 0) and the sample's place in the image. */

/* Threefry-2x32 with 20 rounds (Salmon et al. 2011): encrypts `words` under `key`. */
VP_INLINE void noise_threefry(vp_u32 words[2], vp_u64 key)
{
    const int turns[8] = {13, 15, 26, 6, 17, 29, 16, 24};
    vp_u32 keys[3] = {(vp_u32)key, (vp_u32)(key >> 32), 0};
    keys[2] = 0x1bd11bda ^ keys[0] ^ keys[1];
    vp_u32 a = words[0] + keys[0], b = words[1] + keys[1];
    VP_UNROLL
    for (int step = 0; step < 20; step++) {
        a += b;
        b = (b << turns[step % 8] | b >> (32 - turns[step % 8])) ^ a;
        if (step % 4 == 3) {
            a += keys[(step / 4 + 1) % 3];
            b += keys[(step / 4 + 2) % 3] + (vp_u32)(step / 4 + 1);
        }
    }
    words[0] = a;
    words[1] = b;
}

/* Taylor's series, for angles within a quarter turn. */
VP_INLINE vp_real noise_sine(vp_real angle)
{
    vp_real sum = 1;
    VP_UNROLL
    for (int k = VP_BY_WIDTH(13, 21); k > 1; k -= 2)
        sum = 1 - sum * (angle * angle) * (1 / (vp_real)(k * (k - 1)));
    return angle * sum;
}

VP_PIXEL_KERNEL(noise, at)
{
    vp_u64 counter = (vp_u64)vp_sample_index(at);
    vp_u32 words[2] = {(vp_u32)counter, (vp_u32)(counter >> 32)};
    noise_threefry(words, (vp_u64)vp_integer(at, 0));
    /* Box and Muller's method; half a turn of the sine has the same distribution as a whole. */
    vp_real uniform = ((vp_real)(vp_i32)(words[0] >> 9) + VP_REAL(0.5)) * VP_REAL(0x1p-23);
    vp_real angle = ((vp_real)(vp_i32)words[1] + VP_REAL(0.5)) * VP_REAL(7.314590396335798e-10);
    return vp_in(at, 0) + vp_arg(at, 0) * (vp_sqrt(-2 * vp_log(uniform)) * noise_sine(angle));
}
