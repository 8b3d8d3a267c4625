/* Part of the kernel prelude: arithmetic on vp_real that vectorises and has the same bits on every
 * device, which neither libm's functions nor OpenCL's promise. C11 and OpenCL C at once. */
#ifndef VOXPIPE_KERNEL_MATHS_H
#define VOXPIPE_KERNEL_MATHS_H

/* VP_WORK names the type that the kernel is being compiled for. */
typedef VP_JOIN(vp_, VP_WORK) vp_real;
#define VP_IS_FLOAT_f32 32
#define VP_IS_FLOAT_f64 64
/* For #if: 32 or 64, or 0 when vp_real is an integer. */
#define VP_FLOAT_BITS VP_JOIN(VP_IS_FLOAT_, VP_WORK)

/* With a NaN on either side these give `a`. */
VP_INLINE vp_real vp_min(vp_real a, vp_real b)
{
    return b < a ? b : a;
}

VP_INLINE vp_real vp_max(vp_real a, vp_real b)
{
    return b > a ? b : a;
}

/* Leaves the smaller in *low and the larger in *high. */
VP_INLINE void vp_order(vp_real *low, vp_real *high)
{
    vp_real a = *low, b = *high;
    *low = vp_min(a, b);
#if defined(__AVX512F__) && !defined(__OPENCL_VERSION__) && !VP_FLOAT_BITS
    /* One port takes 512-bit minima and maxima, and another can do this beside it. */
    *high = a ^ b ^ *low;
#else
    *high = vp_max(b, a);
#endif
}

#if VP_FLOAT_BITS

/* VP_REAL(0.1) is a constant of type vp_real; a plain 0.1 would bring in double arithmetic. */
#if VP_FLOAT_BITS == 32
#define VP_REAL(constant) constant##f
#define VP_BY_WIDTH(narrow, wide) (narrow)
typedef vp_u32 vp_real_bits;
#else
#define VP_REAL(constant) constant
#define VP_BY_WIDTH(narrow, wide) (wide)
typedef vp_u64 vp_real_bits;
#endif
#define VP_FRACTION_BITS VP_BY_WIDTH(23, 52)
#define vp_bits_of VP_JOIN(vp_bits_of_, VP_WORK)
#define vp_of_bits VP_JOIN(VP_JOIN(vp_, VP_WORK), _of_bits)

/* The logarithm of 2 in two parts; the first has so few bits that its multiples are exact. */
#define VP_LN2_HIGH VP_BY_WIDTH(0x1.62ep-1f, 0x1.62e42feep-1)
#define VP_LN2_LOW VP_BY_WIDTH(3.1946184945e-5f, 1.9082149292705877e-10)

VP_INLINE vp_real vp_abs(vp_real x)
{
    return VP_JOIN(VP_BUILTIN_, VP_WORK)(fabs)(x);
}

VP_INLINE vp_real vp_sqrt(vp_real x)
{
    return VP_JOIN(VP_BUILTIN_, VP_WORK)(sqrt)(x);
}

/* To the nearest whole number; ties go to the even one. */
VP_INLINE vp_real vp_round(vp_real x)
{
    return VP_JOIN(vp_round_, VP_WORK)(x);
}

VP_INLINE bool vp_is_finite(vp_real x)
{
    return vp_abs(x) < (vp_real)INFINITY;
}

/* Within two units of the last place. What would be a denormal, and slow, is 0. */
VP_INLINE vp_real vp_exp(vp_real x)
{
    const vp_real lowest = VP_BY_WIDTH(-87.33f, -708.39);
    const vp_real highest = VP_BY_WIDTH(88.72283f, 709.782712893384);
    /* x = n ln 2 + r. Adding `shift` rounds n and leaves it in the low bits. */
    const vp_real shift = VP_BY_WIDTH(0x1.8p23f, 0x1.8p52);
    vp_real shifted = x * VP_REAL(1.4426950408889634) + shift, n = shifted - shift;
    vp_real r = (x - n * VP_LN2_HIGH) - n * VP_LN2_LOW;

    /* Taylor's series, from its last term. */
    vp_real factorial = VP_BY_WIDTH(5040.0f, 6227020800.0), sum = 1 / factorial;
    VP_UNROLL
    for (int k = VP_BY_WIDTH(7, 13); k > 0; k--) {
        factorial /= (vp_real)k;
        sum = sum * r + 1 / factorial;
    }
    vp_real scaled = vp_of_bits(vp_bits_of(sum) + (vp_bits_of(shifted) << VP_FRACTION_BITS));
    scaled = x < lowest ? 0 : scaled;
    return x <= highest ? scaled : x + (vp_real)INFINITY;
}

/* Within two units of the last place. */
VP_INLINE vp_real vp_log(vp_real x)
{
    bool denormal = x < VP_BY_WIDTH(0x1p-126f, 0x1p-1022);
    vp_real_bits bits = vp_bits_of(denormal ? x * VP_REAL(0x1p60) : x);
    /* x = m 2^n, with m from the root of a half to the root of two. */
    vp_real_bits one = vp_bits_of(1), root = vp_bits_of(VP_REAL(0.7071067811865476));
    vp_real_bits exponent = (bits + (one - root)) >> VP_FRACTION_BITS;
    vp_real m = vp_of_bits(bits - (exponent << VP_FRACTION_BITS) + one);
    vp_real n = (vp_real)(vp_i32)exponent - VP_BY_WIDTH(127.0f, 1023.0);
    n = denormal ? n - 60 : n;

    /* log m = 2 atanh s = 2 s + s * tail, and 2 s = f - s f. */
    vp_real f = m - 1, s = f / (m + 1), square = s * s, tail = 0;
    VP_UNROLL
    for (int k = VP_BY_WIDTH(9, 21); k > 1; k -= 2) tail = (tail + 2 / (vp_real)k) * square;
    vp_real result = n * VP_LN2_HIGH + (f - (s * (f - tail) - n * VP_LN2_LOW));
    vp_real special = x == 0 ? -(vp_real)INFINITY : x > 0 ? x : (vp_real)NAN;
    return ((x > 0) & (x < (vp_real)INFINITY)) ? result : special;
}

#endif

#endif
