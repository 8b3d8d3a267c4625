/* Gathers a bit from each of 16 bytes, for which C has no operator. */
#ifndef VP_FILTERS_BYTES_H
#define VP_FILTERS_BYTES_H

#include <voxpipe/filter.h>
#include <voxpipe/kernel/types.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__AARCH64EL__)
#include <arm_neon.h>
#endif

typedef uint8_t vp_bytes __attribute__((vector_size(16), aligned(1), may_alias));

/* Bit i is the top bit of byte i. */
VP_INLINE uint32_t vp_top_bits(vp_bytes bytes)
{
#if defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)bytes);
#elif defined(__AARCH64EL__)
    const int8x16_t places = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
    const uint8x16_t bits = vshlq_u8((uint8x16_t)(bytes >> 7), places);
    return vaddv_u8(vget_low_u8(bits)) | (uint32_t)vaddv_u8(vget_high_u8(bits)) << 8;
#else
    uint32_t bits = 0;
    for (int i = 0; i < 16; i++) bits |= (uint32_t)(bytes[i] >> 7) << i;
    return bits;
#endif
}

/* Bit i is set if byte i of the 16 is zero. */
VP_INLINE uint32_t vp_zero_bits(const uint8_t *bytes)
{
    return vp_top_bits((vp_bytes)(*(const vp_bytes *)bytes == 0));
}

#endif
