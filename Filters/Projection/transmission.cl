/* A work-item takes one sample of the detector through VP_FLAT_VIEWS projections. */
#define EACH_VIEW(k) VP_UNROLL for (int k = 0; k < VP_FLAT_VIEWS; k++)

/* The response and the dark. */
#define CALIBRATION(pixel, slice)                                                                  \
    (slice < vp_whole_size(calibration).z                                                          \
         ? vp_load(calibration, (long4)((pixel).xy, slice, 0), component)                          \
         : 0)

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
    const vp_real response = CALIBRATION(pixel, VP_RESPONSE_SLICE),
                  dark = CALIBRATION(pixel, VP_DARK_SLICE);
    uint gaps = 0;
    EACH_VIEW(k)
    {
        const vp_real ratio = (VP_CONVERT(VP_WORK, VP_TYPE_in)(counts[k]) - dark) / response;
        gaps |= (uint)!isfinite(ratio) << k;
        if (k < views) to[k * out_box.stride[2]] = VP_CONVERT(VP_TYPE_out, VP_WORK)(ratio);
    }
    if (!gaps) return;

    vp_real responses[9], darks[9];
    long places[9];
    VP_UNROLL
    for (int i = 0; i < 9; i++) {
        const long4 other = vp_box_clamp(in_box, pixel + (long4)(i % 3 - 1, i / 3 - 1, 0, 0));
        responses[i] = CALIBRATION(other, VP_RESPONSE_SLICE);
        darks[i] = CALIBRATION(other, VP_DARK_SLICE);
        places[i] = vp_place(in, other) + component;
    }
    for (int k = 0; k < views; k++) {
        if (!(gaps >> k & 1)) continue;
        vp_real around[9];
        VP_UNROLL
        for (int i = 0; i < 9; i++)
            around[i] =
                (VP_CONVERT(VP_WORK, VP_TYPE_in)(in[places[i] + k * in_box.stride[2]]) - darks[i]) /
                responses[i];
        to[k * out_box.stride[2]] =
            VP_CONVERT(VP_TYPE_out, VP_WORK)(VP_JOIN(vp_filling_, VP_WORK)(around));
    }
}
