/* A work-item takes one sample of the detector through VP_FLAT_VIEWS projections. */
#define EACH_VIEW(k) VP_UNROLL for (int k = 0; k < VP_FLAT_VIEWS; k++)

__kernel void transmit(VP_INPUT(in), VP_INPUT(calibration), VP_OUTPUT(out))
{
    const uint channels = vp_channels(out), sample = get_global_id(0);
    const uint x = channels == 1 ? sample : sample / channels;
    const int component = sample - x * channels;
    const long4 size = vp_extent(out);
    if (x >= size.x || get_global_id(1) >= size.y) return;
    const uint slabs = (size.z + VP_FLAT_VIEWS - 1) / VP_FLAT_VIEWS, slab = get_global_id(2);
    const uint time = size.w == 1 ? 0 : slab / slabs;
    const long z = (long)(slab - time * slabs) * VP_FLAT_VIEWS;
    const long4 pixel = vp_first(out) + (long4)(x, get_global_id(1), z, time);
    const int views = min(size.z - z, (long)VP_FLAT_VIEWS);
    __global const VP_SAMPLE(in) *from = in + vp_place(in, pixel) + component;
    __global VP_SAMPLE(out) *to = out + vp_place(out, pixel) + component;
    VP_SAMPLE(in) counts[VP_FLAT_VIEWS];
    EACH_VIEW(k) counts[k] = from[min(k, views - 1) * in_box.stride[2]];
    __global const VP_SAMPLE(calibration) *own =
        calibration + vp_place(calibration, (long4)(pixel.xy, 0, 0)) + component;
    const bool has_dark = vp_whole_size(calibration).z > VP_DARK_SLICE;
    const vp_real response = *own, dark = has_dark ? own[calibration_box.stride[2]] : 0;
    uint gaps = 0;
    EACH_VIEW(k)
    {
        const vp_real ratio = (VP_CONVERT(VP_WORK, VP_TYPE_in)(counts[k]) - dark) / response;
        gaps |= (uint)!isfinite(ratio) << k;
        if (k < views) to[k * out_box.stride[2]] = VP_CONVERT(VP_TYPE_out, VP_WORK)(ratio);
    }
    if (!gaps) return;

    /* The steps to the neighbours, of which the edge's pixels stand for those outside. */
    const long4 first = vp_first(in), last = first + vp_extent(in) - 1;
    const int left = pixel.x > first.x, right = pixel.x < last.x;
    const int up = pixel.y > first.y, down = pixel.y < last.y;
#pragma unroll 1
    for (int k = 0; k < views; k++) {
        if (!(gaps >> k & 1)) continue;
        vp_real around[9];
        VP_UNROLL
        for (int i = 0; i < 9; i++) {
            const int dx = (i % 3 == 0 ? -left : i % 3 == 2 ? right : 0) * (int)channels;
            const int dy = i < 3 ? -up : i >= 6 ? down : 0;
            const long place = dx + dy * calibration_box.stride[1];
            const VP_SAMPLE(in) count = from[dx + dy * in_box.stride[1] + k * in_box.stride[2]];
            around[i] = (VP_CONVERT(VP_WORK, VP_TYPE_in)(count) -
                         (has_dark ? own[place + calibration_box.stride[2]] : 0)) /
                        own[place];
        }
        to[k * out_box.stride[2]] =
            VP_CONVERT(VP_TYPE_out, VP_WORK)(VP_JOIN(vp_filling_, VP_WORK)(around));
    }
}
