/* Sums and products. A number in place of the second image is the launch's `absent` value. The
 * integers are u8 and u16, which saturate. */

VP_PIXEL_KERNEL(add, at)
{
    vp_real a = vp_in(at, 0), b = vp_in(at, 1);
#if !VP_FLOAT_BITS
    b = vp_min(b, (vp_real)~a);
#endif
    return a + b;
}

VP_PIXEL_KERNEL(subtract, at)
{
    vp_real a = vp_in(at, 0), b = vp_in(at, 1);
#if !VP_FLOAT_BITS
    a = vp_max(a, b);
#endif
    return a - b;
}

VP_PIXEL_KERNEL(multiply, at)
{
    vp_real a = vp_in(at, 0), b = vp_in(at, 1);
#if VP_FLOAT_BITS
    return a * b;
#else
    const vp_u32 product = (vp_u32)a * b, most = (vp_real)~0U;
    return (vp_real)(product < most ? product : most);
#endif
}
