/* Conversions between f32 and the short integers, by the rule of kernel/types.h. A compiler does
 * not see that the instructions that pack also saturate, and takes about three times as long. */
#ifndef VP_CORE_CPU_CONVERT_H
#define VP_CORE_CPU_CONVERT_H

#include <voxpipe/filter.h>
#include <voxpipe/kernel/types.h>

#ifdef __AVX2__
#include <immintrin.h>

#ifdef __AVX512F__
#define VP_WIDE(name) _mm512_##name
typedef __m512i vp_integers;
typedef __m512 vp_floats;
#else
#define VP_WIDE(name) _mm256_##name
typedef __m256i vp_integers;
typedef __m256 vp_floats;
#endif
typedef vp_integers vp_loose_integers __attribute__((aligned(1), may_alias));
enum { VP_FLOAT_LANES = sizeof(vp_floats) / sizeof(float) };

VP_INLINE vp_integers vp_widened(const void *from, int type)
{
#ifdef __AVX512F__
    if (type == VP_U8) return _mm512_cvtepu8_epi32(_mm_loadu_si128(from));
    const __m256i shorts = _mm256_loadu_si256(from);
#else
    if (type == VP_U8) return _mm256_cvtepu8_epi32(_mm_loadl_epi64(from));
    const __m128i shorts = _mm_loadu_si128(from);
#endif
    return type == VP_U16 ? VP_WIDE(cvtepu16_epi32)(shorts) : VP_WIDE(cvtepi16_epi32)(shorts);
}

/* A NaN passes the minimum. Like what is too negative, it becomes the least integer. */
VP_INLINE vp_integers vp_rounded(const float *from, int type)
{
    const vp_floats values = VP_WIDE(loadu_ps)(from);
    /* NOLINTNEXTLINE(misc-redundant-expression): it finds the NaNs */
    const vp_integers numbers = (vp_integers)(values == values);
    const vp_integers whole =
        VP_WIDE(cvtps_epi32)(VP_WIDE(min_ps)(VP_WIDE(set1_ps)(UINT16_MAX), values));
    if (type == VP_I16) return whole & numbers;
    return whole;
}

/* Packing interleaves its operands in pieces of four samples, which these put back in order. */
VP_INLINE vp_integers vp_bytes_in_order(vp_integers packed)
{
#ifdef __AVX512F__
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), packed);
#else
    return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#endif
}

VP_INLINE vp_integers vp_shorts_in_order(vp_integers packed)
{
#ifdef __AVX512F__
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
#else
    return _mm256_permute4x64_epi64(packed, 0xd8);
#endif
}

VP_INLINE vp_integers vp_packed_pair(const float *from, int type)
{
    const vp_integers a = vp_rounded(from, type), b = vp_rounded(from + VP_FLOAT_LANES, type);
    return type == VP_U16 ? VP_WIDE(packus_epi32)(a, b) : VP_WIDE(packs_epi32)(a, b);
}

/* Converts as many of the samples as fill whole vectors, and gives their number. */
VP_INLINE ptrdiff_t vp_convert_vectors(void *to, int to_type, const void *from, int from_type,
                                       ptrdiff_t count)
{
    const int other = to_type == VP_F32 ? from_type : from_type == VP_F32 ? to_type : VP_TYPE_NONE;
    if (other != VP_U8 && other != VP_U16 && other != VP_I16) return 0;
    const ptrdiff_t bytes = other == VP_U8 ? 1 : 2, lanes = VP_FLOAT_LANES;
    const ptrdiff_t step = to_type == VP_F32 ? lanes : 4 * lanes / bytes;
    ptrdiff_t i = 0;
#pragma GCC unroll 2
    for (; i + step <= count; i += step) {
        if (to_type == VP_F32) {
            const vp_integers whole = vp_widened((const char *)from + i * bytes, other);
            VP_WIDE(storeu_ps)((float *)to + i, VP_WIDE(cvtepi32_ps)(whole));
            continue;
        }
        const float *values = (const float *)from + i;
        const vp_integers pair = vp_packed_pair(values, other);
        vp_loose_integers *out = (void *)((char *)to + i * bytes);
        if (bytes == 2)
            *out = vp_shorts_in_order(pair);
        else
            *out = vp_bytes_in_order(
                VP_WIDE(packus_epi16)(pair, vp_packed_pair(values + 2 * lanes, other)));
    }
    return i;
}
#else
VP_INLINE ptrdiff_t vp_convert_vectors(void *to, int to_type, const void *from, int from_type,
                                       ptrdiff_t count)
{
    (void)to, (void)to_type, (void)from, (void)from_type, (void)count;
    return 0;
}
#endif

#endif
