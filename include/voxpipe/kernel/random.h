/* Part of the kernel prelude: random numbers that depend only on a seed and a counter, and so not
 * on the device or the split. C11 and OpenCL C at once. */
#ifndef VOXPIPE_KERNEL_RANDOM_H
#define VOXPIPE_KERNEL_RANDOM_H

/* Threefry-2x32 with 20 rounds (Salmon et al. 2011): encrypts `words` under `key`. */
VP_INLINE void vp_threefry(vp_u32 words[2], vp_u64 key)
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

VP_INLINE vp_u64 vp_random_bits(vp_u64 seed, vp_u64 counter)
{
    vp_u32 words[2] = {(vp_u32)counter, (vp_u32)(counter >> 32)};
    vp_threefry(words, seed);
    return (vp_u64)words[1] << 32 | words[0];
}

/* Uniform, above 0 and below 1. */
VP_INLINE float vp_random_uniform(vp_u64 seed, vp_u64 counter)
{
    return ((float)(vp_i32)((vp_u32)vp_random_bits(seed, counter) >> 9) + 0.5f) * 0x1p-23f;
}

#endif
