/* A work-item makes one sample of a calibration. It counts the negative responses if there is a
 * dark. */

#define DEFINE_MEAN(frames)                                                                        \
    VP_INLINE double mean_##frames(VP_INPUT(frames), long4 pixel, int component)                   \
    {                                                                                              \
        const long4 size = vp_whole_size(frames);                                                  \
        const long first = vp_place(frames, vp_box_clamp(frames##_box, pixel)) + component;        \
        double sum = 0;                                                                            \
        for (int t = 0; t < (int)size.w; t++)                                                      \
            for (int z = 0; z < (int)size.z; z++)                                                  \
                sum += VP_CONVERT(f64, VP_TYPE_##frames)(                                          \
                    frames[first + z * frames##_box.stride[2] + t * frames##_box.stride[3]]);      \
        return sum / (double)(size.z * size.w);                                                    \
    }
DEFINE_MEAN(flat)
DEFINE_MEAN(dark)

VP_INLINE bool has_dark_slice(vp_box out_box)
{
    return vp_whole_size(out).z > VP_DARK_SLICE;
}

__kernel void calibrate(VP_INPUT(flat), VP_INPUT(dark), VP_OUTPUT(out), __global uint *negatives)
{
    const uint channels = vp_channels(out), x = (uint)get_global_id(0) / channels;
    const int component = (uint)get_global_id(0) - x * channels;
    const long4 pixel = vp_first(out) + (long4)(x, get_global_id(1), get_global_id(2), 0);
    if (!vp_contains(out, pixel)) return;
    const bool has_dark = has_dark_slice(out_box);
    const long4 first = (long4)(pixel.xy, 0, 0);
    double value;
    if (pixel.z == VP_DARK_SLICE) {
        value = mean_dark(dark, dark_box, first, component);
    } else {
        double around[9];
        VP_UNROLL
        for (int i = 0; i < 9; i++) {
            const long4 other = first + (long4)(i % 3 - 1, i / 3 - 1, 0, 0);
            around[i] = mean_flat(flat, flat_box, other, component) -
                        (has_dark ? mean_dark(dark, dark_box, other, component) : 0);
        }
        if (has_dark && around[4] < 0) atomic_inc(negatives);
        value = vp_live_response(around);
    }
    out[vp_place(out, pixel) + component] = VP_CONVERT(VP_TYPE_out, f64)(value);
}
