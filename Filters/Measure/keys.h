/* The sort keys of voxpipe/kernel/types.h, for a pixel type that is known only at run time. */
#ifndef VP_FILTERS_MEASURE_KEYS_H
#define VP_FILTERS_MEASURE_KEYS_H

#include <voxpipe/filter.h>
#include <voxpipe/kernel/types.h>

static inline int vp_key_bits(vp_type type)
{
    return 8 * (int)vp_type_size(type);
}

static inline uint64_t vp_key_top(vp_type type)
{
    return UINT64_MAX >> (64 - vp_key_bits(type));
}

/* The greatest key that is no NaN's. Where that is infinity's, key 0 is minus infinity's. */
static inline uint64_t vp_key_last_number(vp_type type)
{
    if (type == VP_F16) return vp_key_from_f16(vp_f16_from_f32(INFINITY));
    if (type == VP_F32) return vp_key_from_f32(INFINITY);
    return type == VP_F64 ? vp_key_from_f64(INFINITY) : vp_key_top(type);
}

/* The nearest double. */
static inline double vp_key_value(vp_type type, uint64_t key)
{
    switch (type) {
    case VP_I8: return vp_i8_from_key((uint8_t)key);
    case VP_I16: return vp_i16_from_key((uint16_t)key);
    case VP_I32: return vp_i32_from_key((uint32_t)key);
    case VP_I64: return (double)vp_i64_from_key(key);
    case VP_F16: return vp_f64_from_f16(vp_f16_from_key((uint16_t)key));
    case VP_F32: return vp_f32_from_key((uint32_t)key);
    case VP_F64: return vp_f64_from_key(key);
    default: return (double)key;
    }
}

#endif
