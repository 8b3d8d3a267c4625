/* The input less its opening, which is never the greater. */

VP_PIXEL_KERNEL(tophat, at)
{
    vp_real input = vp_in(at, 0), opened = vp_in(at, 1);
#if VP_FLOAT_BITS
    return input == opened ? 0 : input - opened;
#else
    vp_u64 height = (vp_u64)input - (vp_u64)opened;
    bool is_signed = (vp_real)-1 < 1;
    return (vp_real)(is_signed && height > (vp_u64)VP_I64_MAX ? (vp_u64)VP_I64_MAX : height);
#endif
}
