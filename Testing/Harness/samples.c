/* Single samples of every pixel type, read, rounded and written without the library's help. */
#include "Testing/Harness/samples.h"

static const struct {
    wide least, most;
} ranges[] = {
    [VP_U8] = {0, UINT8_MAX},       [VP_I8] = {INT8_MIN, INT8_MAX},
    [VP_U16] = {0, UINT16_MAX},     [VP_I16] = {INT16_MIN, INT16_MAX},
    [VP_U32] = {0, UINT32_MAX},     [VP_I32] = {INT32_MIN, INT32_MAX},
    [VP_U64] = {0, UINT64_MAX},     [VP_I64] = {INT64_MIN, INT64_MAX},
    [VP_F16] = {-65504, 65504},     [VP_F32] = {-FLT_MAX, FLT_MAX},
    [VP_F64] = {-DBL_MAX, DBL_MAX},
};

bool is_floating(vp_type type)
{
    return type == VP_F16 || type == VP_F32 || type == VP_F64;
}

bool needs_double(vp_type type)
{
    return type != VP_F32 && vp_type_size(type) >= 4;
}

wide least_of(vp_type type)
{
    return ranges[type].least;
}

wide most_of(vp_type type)
{
    return ranges[type].most;
}

/* The power of two of the leading place of a half. Denormals share that of the least normal. */
static int half_exponent(wide size)
{
    return size < 0x1p-14 ? -14 : ilogb((double)size);
}

static wide round_to_half(wide value)
{
    if (!isfinite(value)) return value;
    if (fabsl(value) >= 65520) return value < 0 ? -INFINITY : INFINITY;
    wide step = ldexp(1, half_exponent(fabsl(value)) - 10);
    return rintl(value / step) * step;
}

wide round_to(vp_type type, wide value)
{
    if (type == VP_F64) return (double)value;
    if (type == VP_F32) return (float)value;
    if (type == VP_F16) return round_to_half(value);
    if (isnan(value)) return 0;
    if (value <= least_of(type)) return least_of(type);
    if (value >= most_of(type)) return most_of(type);
    return rintl(value) + 0; /* an integer has no -0 */
}

static wide from_half(uint16_t bits)
{
    int field = bits >> 10 & 31, fraction = bits & 1023;
    double size = field == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, field - 25);
    if (field == 31) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

/* `value` is one that a half holds. */
static uint16_t to_half(double value)
{
    int sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value)) return (uint16_t)(sign | (isnan(value) ? 0x7e00 : 0x7c00));
    int exponent = half_exponent(fabs(value));
    return (uint16_t)(sign + (exponent + 14) * 1024 + (int)ldexp(fabs(value), 10 - exponent));
}

wide load_sample(vp_type type, const void *samples, size_t index)
{
    switch (type) {
    case VP_I8: return ((const int8_t *)samples)[index];
    case VP_I16: return ((const int16_t *)samples)[index];
    case VP_I32: return ((const int32_t *)samples)[index];
    case VP_I64: return ((const int64_t *)samples)[index];
    case VP_F16: return from_half(((const uint16_t *)samples)[index]);
    case VP_F32: return ((const float *)samples)[index];
    case VP_F64: return ((const double *)samples)[index];
    default: return load_bits(type, samples, index);
    }
}

void store_sample(vp_type type, void *samples, size_t index, wide value)
{
    value = round_to(type, value);
    if (type == VP_F64)
        ((double *)samples)[index] = (double)value;
    else if (type == VP_F32)
        ((float *)samples)[index] = (float)value;
    else if (type == VP_F16)
        store_bits(type, samples, index, to_half((double)value));
    else
        store_bits(type, samples, index, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
}

uint64_t load_bits(vp_type type, const void *samples, size_t index)
{
    switch (vp_type_size(type)) {
    case 1: return ((const uint8_t *)samples)[index];
    case 2: return ((const uint16_t *)samples)[index];
    case 4: return ((const uint32_t *)samples)[index];
    default: return ((const uint64_t *)samples)[index];
    }
}

void store_bits(vp_type type, void *samples, size_t index, uint64_t bits)
{
    switch (vp_type_size(type)) {
    case 1: ((uint8_t *)samples)[index] = (uint8_t)bits; break;
    case 2: ((uint16_t *)samples)[index] = (uint16_t)bits; break;
    case 4: ((uint32_t *)samples)[index] = (uint32_t)bits; break;
    default: ((uint64_t *)samples)[index] = bits;
    }
}

bool same_value(wide a, wide b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* A counter, scrambled by odd multipliers and shifts. */
uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    for (int turn = 0; turn < 3; turn++) bits = (bits ^ bits >> 31) * 0xd1342543de82ef95;
    return bits ^ bits >> 32;
}

wide random_share(uint64_t *state)
{
    return random_bits(state) * 0x1p-64L;
}
