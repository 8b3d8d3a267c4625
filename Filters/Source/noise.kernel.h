/* Gaussian noise that depends only on the seed (integer 0) and the sample's place in the image. */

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
    vp_threefry(words, (vp_u64)vp_integer(at, 0));
    /* Box and Muller's method; half a turn of the sine has the same distribution as a whole. */
    vp_real uniform = ((vp_real)(vp_i32)(words[0] >> 9) + VP_REAL(0.5)) * VP_REAL(0x1p-23);
    vp_real angle = ((vp_real)(vp_i32)words[1] + VP_REAL(0.5)) * VP_REAL(7.314590396335798e-10);
    return vp_in(at, 0) + vp_arg(at, 0) * (vp_sqrt(-2 * vp_log(uniform)) * noise_sine(angle));
}
