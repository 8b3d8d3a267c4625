/* Part of the kernel prelude: sample types, and the one rule for converting between them.
 * This is C11 and OpenCL C at once, and has no branch that would stop a vectoriser.
 *
 * To an integer: round to nearest even, saturate, NaN to 0. To a floating-point type: round to
 * nearest even, as IEEE 754 does, so that what is too large becomes infinite. */
#ifndef VOXPIPE_KERNEL_TYPES_H
#define VOXPIPE_KERNEL_TYPES_H

#ifdef __OPENCL_VERSION__
#ifndef VP_CONTRACTS
#pragma OPENCL FP_CONTRACT OFF
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define VP_HAS_F64 1
#endif
#define VP_INLINE static inline __attribute__((always_inline))
#define VP_UNROLL _Pragma("unroll")
typedef uchar vp_u8;
typedef char vp_i8;
typedef ushort vp_u16;
typedef short vp_i16;
typedef uint vp_u32;
typedef int vp_i32;
typedef ulong vp_u64;
typedef long vp_i64;
#define VP_BUILTIN_f32(name) name
#define VP_BUILTIN_f64(name) name
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#define VP_HAS_F64 1
#define VP_INLINE static inline __attribute__((always_inline, unused))
#define VP_UNROLL _Pragma("GCC unroll 64")
typedef uint8_t vp_u8;
typedef int8_t vp_i8;
typedef uint16_t vp_u16;
typedef int16_t vp_i16;
typedef uint32_t vp_u32;
typedef int32_t vp_i32;
typedef uint64_t vp_u64;
typedef int64_t vp_i64;
#define VP_BUILTIN_f32(name) __builtin_##name##f
#define VP_BUILTIN_f64(name) __builtin_##name
#endif

typedef vp_u16 vp_f16; /* the bits */
typedef float vp_f32;
#ifdef VP_HAS_F64
typedef double vp_f64;
#endif

#define VP_JOIN_(a, b) a##b
#define VP_JOIN(a, b) VP_JOIN_(a, b)
#define VP_CONVERT_(to, from) vp_##to##_from_##from
/* VP_CONVERT(u8, f32)(value). One side is f32, f64, i64, u64 or key. */
#define VP_CONVERT(to, from) VP_CONVERT_(to, from)

/* `big` is the size from which every value of the type is whole. Adding and subtracting it rounds
 * where the processor has no vector instruction for that. */
#if defined(__x86_64__) && !defined(__SSE4_1__) && !defined(__OPENCL_VERSION__)
#define VP_ROUND(F, big, v)                                                                        \
    (VP_BUILTIN_##F(fabs)(v) < (big)                                                               \
         ? VP_BUILTIN_##F(copysign)((VP_BUILTIN_##F(fabs)(v) + (big)) - (big), v)                  \
         : (v))
#else
#define VP_ROUND(F, big, v) VP_BUILTIN_##F(rint)(v)
#endif

#define VP_DEFINE_FLOAT(F, U, big)                                                                 \
    VP_INLINE vp_##U vp_bits_of_##F(vp_##F value)                                                  \
    {                                                                                              \
        union {                                                                                    \
            vp_##F value;                                                                          \
            vp_##U bits;                                                                           \
        } both = {.value = value};                                                                 \
        return both.bits;                                                                          \
    }                                                                                              \
    VP_INLINE vp_##F vp_##F##_of_bits(vp_##U bits)                                                 \
    {                                                                                              \
        union {                                                                                    \
            vp_##F value;                                                                          \
            vp_##U bits;                                                                           \
        } both = {.bits = bits};                                                                   \
        return both.value;                                                                         \
    }                                                                                              \
    VP_INLINE vp_##F vp_round_##F(vp_##F v)                                                        \
    {                                                                                              \
        return VP_ROUND(F, big, v);                                                                \
    }

#define VP_DEFINE_CAST(to, from)                                                                   \
    VP_INLINE vp_##to vp_##to##_from_##from(vp_##from v)                                           \
    {                                                                                              \
        return (vp_##to)v;                                                                         \
    }

/* For limits that F holds exactly. */
#define VP_DEFINE_NARROW(T, F, least, most)                                                        \
    VP_DEFINE_CAST(F, T)                                                                           \
    VP_INLINE vp_##T vp_##T##_from_##F(vp_##F v)                                                   \
    {                                                                                              \
        vp_##F above = v > (vp_##F)(least) ? v : (vp_##F)(least);                                  \
        vp_##F within = above < (vp_##F)(most) ? above : (vp_##F)(most);                           \
        return (vp_##T)(vp_i32)vp_round_##F((least) == 0 || v == v ? within : 0);                  \
    }

/* `most` may round up in F, and a cast of that would overflow. */
#define VP_DEFINE_WIDE(T, F, least, most)                                                          \
    VP_DEFINE_CAST(F, T)                                                                           \
    VP_INLINE vp_##T vp_##T##_from_##F(vp_##F v)                                                   \
    {                                                                                              \
        vp_##F whole = vp_round_##F(v == v ? v : 0);                                               \
        vp_##F above = whole > (vp_##F)(least) ? whole : (vp_##F)(least);                          \
        vp_##T cast = (vp_##T)(above < (vp_##F)(most) ? above : 0);                                \
        return above < (vp_##F)(most) ? cast : (most);                                             \
    }

#define VP_I64_MAX ((vp_i64)(~(vp_u64)0 >> 1))

#define VP_DEFINE_INTEGERS_OF(F)                                                                   \
    VP_DEFINE_NARROW(u8, F, 0, 255)                                                                \
    VP_DEFINE_NARROW(i8, F, -128, 127)                                                             \
    VP_DEFINE_NARROW(u16, F, 0, 65535)                                                             \
    VP_DEFINE_NARROW(i16, F, -32768, 32767)                                                        \
    VP_DEFINE_WIDE(u32, F, 0, 0xffffffffU)                                                         \
    VP_DEFINE_WIDE(i32, F, -0x7fffffff - 1, 0x7fffffff)                                            \
    VP_DEFINE_WIDE(u64, F, 0, ~(vp_u64)0)                                                          \
    VP_DEFINE_WIDE(i64, F, -VP_I64_MAX - 1, VP_I64_MAX)

VP_DEFINE_FLOAT(f32, u32, 0x1p23f)
VP_DEFINE_CAST(f32, f32)
VP_DEFINE_INTEGERS_OF(f32)

VP_INLINE vp_f32 vp_f32_from_f16(vp_f16 half_bits)
{
    vp_u32 sign = (vp_u32)(half_bits & 0x8000) << 16, rest = half_bits & 0x7fff;
    vp_u32 normal = (rest << 13) + (rest >= 0x7c00 ? 224U << 23 : 112U << 23);
    vp_u32 denormal = vp_bits_of_f32((vp_f32)(vp_i32)rest * 0x1p-24f);
    return vp_f32_of_bits(sign | (rest < 0x400 ? denormal : normal));
}

VP_INLINE vp_f16 vp_f16_from_f32(vp_f32 v)
{
    vp_u32 bits = vp_bits_of_f32(v), rest = bits & 0x7fffffff;
    vp_u32 normal = (rest - (112U << 23) + 0xfff + (rest >> 13 & 1)) >> 13;
    /* Beside 0.5 a float's last bit is worth 2^-24, as a denormal half's is. */
    vp_u32 denormal = vp_bits_of_f32(vp_f32_of_bits(rest) + 0.5f) - 0x3f000000;
    vp_u32 special = rest > 0x7f800000 ? 0x7e00 : 0x7c00;
    vp_u32 size = rest < 113U << 23 ? denormal : rest < 143U << 23 ? normal : special;
    return (vp_f16)((bits >> 16 & 0x8000) | size);
}

#ifdef VP_HAS_F64
VP_DEFINE_FLOAT(f64, u64, 0x1p52)
VP_DEFINE_CAST(f64, f64)
VP_DEFINE_CAST(f64, f32)
VP_DEFINE_CAST(f32, f64)
VP_DEFINE_INTEGERS_OF(f64)

VP_INLINE vp_f64 vp_f64_from_f16(vp_f16 half_bits)
{
    return vp_f32_from_f16(half_bits);
}

VP_INLINE vp_f16 vp_f16_from_f64(vp_f64 v)
{
    /* Rounding twice could meet a false tie. So cut to a float, noting in its last bit whether
     * anything was lost. */
    vp_u64 bits = vp_bits_of_f64(v), lost = bits & 0x1fffffff;
    return vp_f16_from_f32((vp_f32)vp_f64_of_bits((bits - lost) | (lost ? 0x20000000 : 0)));
}
#endif

/* 64-bit integers, which no floating-point type holds, go straight to the other types. */
#define VP_DEFINE_FROM_LONG(T, least, most)                                                        \
    VP_INLINE vp_##T vp_##T##_from_i64(vp_i64 v)                                                   \
    {                                                                                              \
        return (vp_##T)(v < (least) ? (least) : v > (most) ? (most) : v);                          \
    }                                                                                              \
    VP_INLINE vp_##T vp_##T##_from_u64(vp_u64 v)                                                   \
    {                                                                                              \
        return (vp_##T)(v > (vp_u64)(most) ? (vp_u64)(most) : v);                                  \
    }
VP_DEFINE_FROM_LONG(u8, 0, 255)
VP_DEFINE_FROM_LONG(i8, -128, 127)
VP_DEFINE_FROM_LONG(u16, 0, 65535)
VP_DEFINE_FROM_LONG(i16, -32768, 32767)
VP_DEFINE_FROM_LONG(u32, 0, (vp_i64)0xffffffffU)
VP_DEFINE_FROM_LONG(i32, -0x7fffffff - 1, 0x7fffffff)
VP_DEFINE_CAST(i64, i64)
VP_DEFINE_CAST(u64, u64)

VP_INLINE vp_i64 vp_i64_from_u64(vp_u64 v)
{
    return v > (vp_u64)VP_I64_MAX ? VP_I64_MAX : (vp_i64)v;
}

VP_INLINE vp_u64 vp_u64_from_i64(vp_i64 v)
{
    return v < 0 ? 0 : (vp_u64)v;
}

VP_INLINE vp_f16 vp_f16_from_i64(vp_i64 v)
{
    return vp_f16_from_f32((vp_f32)v);
}

VP_INLINE vp_f16 vp_f16_from_u64(vp_u64 v)
{
    return vp_f16_from_f32((vp_f32)v);
}

/* Keys: unsigned integers of a sample's own width that sort as the samples do, with -0 before +0
 * and every NaN last. A sample comes back from its key bit for bit. */
#define VP_TOP_BIT(U) ((vp_##U)((vp_##U)1 << (8 * sizeof(vp_##U) - 1)))

#define VP_DEFINE_INTEGER_KEY(T, U, flip)                                                          \
    VP_INLINE vp_##U vp_key_from_##T(vp_##T v)                                                     \
    {                                                                                              \
        return (vp_##U)((vp_##U)v ^ (flip));                                                       \
    }                                                                                              \
    VP_INLINE vp_##T vp_##T##_from_key(vp_##U key)                                                 \
    {                                                                                              \
        return (vp_##T)(key ^ (flip));                                                             \
    }
VP_DEFINE_INTEGER_KEY(u8, u8, 0)
VP_DEFINE_INTEGER_KEY(i8, u8, VP_TOP_BIT(u8))
VP_DEFINE_INTEGER_KEY(u16, u16, 0)
VP_DEFINE_INTEGER_KEY(i16, u16, VP_TOP_BIT(u16))
VP_DEFINE_INTEGER_KEY(u32, u32, 0)
VP_DEFINE_INTEGER_KEY(i32, u32, VP_TOP_BIT(u32))
VP_DEFINE_INTEGER_KEY(u64, u64, 0)
VP_DEFINE_INTEGER_KEY(i64, u64, VP_TOP_BIT(u64))

/* Subtracting the number of negative NaNs wraps them from the bottom round to the top. */
#define VP_DEFINE_FLOAT_KEY(T, U, I, bits_of, of_bits, nans)                                       \
    VP_INLINE vp_##U vp_key_from_##T(vp_##T v)                                                     \
    {                                                                                              \
        vp_##U bits = bits_of(v), negative = (vp_##U)((vp_##I)bits >> (8 * sizeof bits - 1));      \
        return (vp_##U)((bits ^ (negative | VP_TOP_BIT(U))) - (nans));                             \
    }                                                                                              \
    VP_INLINE vp_##T vp_##T##_from_key(vp_##U key)                                                 \
    {                                                                                              \
        vp_##U bits = (vp_##U)(key + (nans));                                                      \
        vp_##U negative = (vp_##U) ~((vp_##I)bits >> (8 * sizeof bits - 1));                       \
        return of_bits(bits ^ (negative | VP_TOP_BIT(U)));                                         \
    }
VP_DEFINE_FLOAT_KEY(f16, u16, i16, (vp_u16), (vp_f16), 0x3ff)
VP_DEFINE_FLOAT_KEY(f32, u32, i32, vp_bits_of_f32, vp_f32_of_bits, 0x7fffffU)
#ifdef VP_HAS_F64
VP_DEFINE_FLOAT_KEY(f64, u64, i64, vp_bits_of_f64, vp_f64_of_bits, ((vp_u64)1 << 52) - 1)
#endif

#endif
