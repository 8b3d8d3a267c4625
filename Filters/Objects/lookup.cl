/* The labels of the input `in`, and a slice of a lookup; see lookup.h. */

#define FLOAT_f16 1
#define FLOAT_f32 1
#define FLOAT_f64 1
#define LONG_u64 1
#define LONG_i64 1
#define LONG_f64 1

VP_INLINE ulong label_of(VP_SAMPLE(in) sample, bool *bad)
{
#if !VP_JOIN(FLOAT_, VP_TYPE_in)
    return (ulong)sample;
#elif VP_JOIN(LONG_, VP_TYPE_in)
    return vp_label_of_f64(sample, bad);
#else
    return vp_label_of_f32(VP_CONVERT(f32, VP_TYPE_in)(sample), bad);
#endif
}

VP_INLINE bool is_in_slice(vp_lookup_slice slice, ulong label)
{
    return label - slice.first - slice.from <= slice.to - slice.from;
}

/* 0 for a label that is not in the slice. */
VP_INLINE uint look_up(vp_lookup_slice slice, __global const ulong *offsets,
                       __global const uint *values, ulong label)
{
    const ulong offset = label - slice.first;
    if (slice.dense) return offset - slice.from < slice.count ? values[offset - slice.from] : 0;
    uint found = 0;
    for (uint left = (uint)slice.count; left > 1; left -= left / 2)
        found += offsets[found + left / 2] <= offset ? left / 2 : 0;
    return offsets[found] == offset ? values[found] : 0;
}
