/* Backprojection. For each batch of views, one kernel packs the window on which a block of the
 * volume lands into texels, and another adds them up for DEPTH voxels along z in each work-item.
 *
 *                    A texel's CHANNELS are                        Its x, y and layer are
 *   VP_CT_FLAT       that many slices, at one column               column, view, slices
 *   Other            one pixel, or the four between which it       column, row, view
 *                    interpolates
 *
 * So one fetch serves several voxels, or is all that one needs. A buffer is ordered by view, row or
 * slices, and column. With HALF the texels are scaled by a power of two into half's range.
 *
 * Every kernel takes both `in` and `out`, which lets them share a program whatever the types. */

#if CHANNELS == 1
#define WIDE(name) name
#else
#define WIDE(name) VP_JOIN(name, CHANNELS)
#endif

/* For functions. With `restrict`, Oclgrind could not run them. */
#define STACK __global const VP_SAMPLE(in) * in, const vp_box in_box
#define VOLUME __global VP_SAMPLE(out) * out, const vp_box out_box

typedef union texel {
#if IMAGE
    float4 all;
    float each[4];
#else
    WIDE(float) all;
    float each[CHANNELS];
#endif
} texel;

VP_INLINE float as_sample(VP_SAMPLE(in) value)
{
    return VP_CONVERT(f32, VP_TYPE_in)(value);
}

/* ---- Scaling ---- */

/* The bits of the largest finite size. A work-item takes one column of one view. */
__kernel void find_peak(VP_INPUT(in), VP_OUTPUT(out), __global uint *peak)
{
    long4 at = vp_first(in) + (long4)(0, 0, get_global_id(1), get_global_id(2));
    if (get_global_id(0) >= vp_extent(in).x * vp_channels(in) || !vp_contains(in, at)) return;
    in += vp_place(in, at) + get_global_id(0);
    uint most = 0;
    for (long row = 0; row < vp_extent(in).y; row++) {
        uint bits = as_uint(fabs(as_sample(in[row * in_box.stride[1]])));
        most = max(most, bits < as_uint(INFINITY) ? bits : 0);
    }
    atomic_max(peak, most);
}

/* With `sign` 1, what brings the peak to between 2^14 and 2^15. With -1, what undoes that. */
VP_INLINE float scale_for(__global const uint *peak, int sign)
{
#if HALF
    return as_float((127 + sign * (14 - max((int)(*peak >> 23) - 127, -100))) << 23);
#else
    return 1;
#endif
}

/* ---- Packing ---- */

VP_INLINE float pixel(STACK, vp_ct_batch batch, long view, long column, long row)
{
    long4 at = (long4)(column - VP_CT_BORDER, row - VP_CT_BORDER, view, batch.first[3]);
    return vp_contains(in, at) ? as_sample(in[vp_place(in, at) + batch.component]) : 0;
}

VP_INLINE float channel(STACK, vp_ct_batch batch, vp_ct_landing view, int x, int y, int c)
{
    long column = (long)view.left + x;
#if FORM == VP_CT_FLAT
    float v = fma(batch.corner[2] + (y * CHANNELS + c), view.v.z, view.v.w);
    v = clamp(v, 0.0f, (float)(vp_whole_size(in).y + VP_CT_BORDER));
    long row = (long)v;
    float down = v - row, value = pixel(in, in_box, batch, view.view, column, row);
    if (down == 0) return value;
    return fma(down, pixel(in, in_box, batch, view.view, column, row + 1) - value, value);
#else
    return pixel(in, in_box, batch, view.view, column + c % 2, (long)view.top + y + c / 2);
#endif
}

/* The work-item's texel. Views past the batch's last are zeros. */
VP_INLINE texel make_texel(STACK, vp_ct_batch batch, __constant vp_ct_landing *views, float scale)
{
    texel made = {0};
    if (get_global_id(2) >= batch.count) return made;
    const vp_ct_landing view = views[get_global_id(2)];
    VP_UNROLL
    for (int c = 0; c < CHANNELS; c++)
        made.each[c] =
            scale * channel(in, in_box, batch, view, get_global_id(0), get_global_id(1), c);
    return made;
}

#if IMAGE
__kernel void pack_image(VP_INPUT(in), VP_OUTPUT(out), __write_only image2d_array_t texels,
                         __constant vp_ct_landing *views, __global const uint *peak,
                         vp_ct_batch batch)
{
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    if (at.x >= batch.width || at.y >= batch.height) return;
    texel made = make_texel(in, in_box, batch, views, scale_for(peak, 1));
    /* write_imagef() is free to round towards zero, which would bias the sums. */
    VP_UNROLL
    for (int c = 0; c < CHANNELS * HALF; c++)
        made.each[c] = vp_f32_from_f16(vp_f16_from_f32(made.each[c]));
    write_imagef(texels, FORM == VP_CT_FLAT ? at.xzyw : at, made.all);
}
#else
__kernel void pack_buffer(VP_INPUT(in), VP_OUTPUT(out), __global float *texels,
                          __constant vp_ct_landing *views, __global const uint *peak,
                          vp_ct_batch batch)
{
    if (get_global_id(0) >= batch.width || get_global_id(1) >= batch.height) return;
    texel made = make_texel(in, in_box, batch, views, scale_for(peak, 1));
    uint at = (get_global_id(2) * batch.height + get_global_id(1)) * batch.width + get_global_id(0);
#if HALF && CHANNELS == 1
    vstore_half(made.all, at, (__global half *)texels);
#elif HALF
    WIDE(vstorea_half)(made.all, at, (__global half *)texels);
#else
    ((__global WIDE(float) *)texels)[at] = made.all;
#endif
}
#endif

/* ---- Sampling ----
 * add_slices() adds one view to a flat scan's DEPTH sums, and add_sample() to one sum of any other.
 * Beyond the window they take its edge, which is zeros wherever a voxel can get there. */

#if IMAGE
#define TEXELS __read_only image2d_array_t

__constant sampler_t smooth =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

VP_INLINE texel fetch(TEXELS texels, float x, float y, int layer)
{
    return (texel){read_imagef(texels, smooth, (float4)(x, y, layer, 0))};
}

VP_INLINE void add_slices(float sums[DEPTH], TEXELS texels, vp_ct_batch batch, int layer, int z,
                          float u)
{
    VP_UNROLL
    for (int k = 0; k < DEPTH / CHANNELS; k++) {
        texel slices = fetch(texels, u, layer + 0.5f, z / CHANNELS + k);
        VP_UNROLL
        for (int c = 0; c < CHANNELS; c++) sums[k * CHANNELS + c] += slices.each[c];
    }
}

VP_INLINE float add_sample(float sum, TEXELS texels, vp_ct_batch batch, int layer, float2 corner,
                           float u, float v, float weight)
{
    return fma(weight, fetch(texels, u - corner.x, v - corner.y, layer).each[0], sum);
}
#else
#define TEXELS __global const float *

VP_INLINE texel load(TEXELS texels, size_t at)
{
#if HALF && CHANNELS == 1
    return (texel){vload_half(at, (__global const half *)texels)};
#elif HALF
    return (texel){WIDE(vloada_half)(at, (__global const half *)texels)};
#else
    return (texel){((__global const WIDE(float) *)texels)[at]};
#endif
}

/* Unlike clamp(), this is defined for NaN. */
VP_INLINE float within(float at, float first, int texels)
{
    return fmin(fmax(at, first), first + (texels - 2));
}

VP_INLINE void add_slices(float sums[DEPTH], TEXELS texels, vp_ct_batch batch, int layer, int z,
                          float u)
{
    u = within(u, 0, batch.width);
    int column = (int)u;
    float right = u - column, left = 1 - right;
    VP_UNROLL
    for (int k = 0; k < DEPTH / CHANNELS; k++) {
        size_t at = (uint)((layer * batch.height + z / CHANNELS + k) * batch.width + column);
        texel a = load(texels, at), b = load(texels, at + 1);
        VP_UNROLL
        for (int c = 0; c < CHANNELS; c++)
            sums[k * CHANNELS + c] =
                fma(right, b.each[c], fma(left, a.each[c], sums[k * CHANNELS + c]));
    }
}

#if FORM != VP_CT_FLAT
VP_INLINE float add_sample(float sum, TEXELS texels, vp_ct_batch batch, int layer, float2 corner,
                           float u, float v, float weight)
{
    u = within(u, corner.x, batch.width);
    v = within(v, corner.y, batch.height);
    int column = (int)u, row = (int)v;
    float right = (u - column) * weight, down = v - row;
    uint start = (uint)(layer * batch.height - (int)corner.y) * batch.width - (int)corner.x;
    size_t at = (uint)row * batch.width + (start + column);
#if CHANNELS == 4
    float4 four = load(texels, at).all;
#else
    size_t below = at + batch.width;
    float4 four = (float4)(load(texels, at).all, load(texels, at + 1).all, load(texels, below).all,
                           load(texels, below + 1).all);
#endif
    sum = fma(weight - right, fma(down, four.z - four.x, four.x), sum);
    return fma(right, fma(down, four.w - four.y, four.y), sum);
}
#endif
#endif

/* ---- Summing ---- */

VP_INLINE float across(vp_ct_row row, float3 at)
{
    return fma(at.x, row.x, fma(at.y, row.y, row.w));
}

/* `at` is the first of the voxels, from the volume's middle, and `z` its slice in the block. The
 * compiler takes out of the loop what the form keeps constant. */
VP_INLINE void add_view(float sums[DEPTH], TEXELS texels, vp_ct_batch batch, int layer,
                        vp_ct_landing view, float3 at, int z)
{
#if FORM == VP_CT_FLAT
    add_slices(sums, texels, batch, layer, z, across(view.u, at) - view.left);
#else
    const float u = across(view.u, at), v = across(view.v, at), w = across(view.w, at);
    VP_UNROLL
    for (int k = 0; k < DEPTH; k++) {
        float height = at.z + k, away = FORM == VP_CT_OBLIQUE ? fma(height, view.w.z, w) : w;
        float near = IMAGE ? native_recip(away) : 1 / away;
        float column = FORM == VP_CT_UPRIGHT ? u * near : fma(height, view.u.z * near, u * near);
        sums[k] = add_sample(sums[k], texels, batch, layer, (float2)(view.left, view.top), column,
                             fma(height, view.v.z * near, v * near), near * near);
    }
#endif
}

/* The work-item's first voxel in the block. */
VP_INLINE int3 own_voxel(vp_ct_batch batch)
{
    uint item = get_global_id(0), tile = item >> VP_CT_TILE_BITS;
    int x = tile % batch.tiles[0], y = tile / batch.tiles[0];
    VP_UNROLL
    for (int bit = VP_CT_TILE_BITS - 1; bit >= 0; bit--) {
        int is_x = batch.x_bits >> bit & 1, set = item >> bit & 1;
        x = is_x ? 2 * x + set : x;
        y = is_x ? y : 2 * y + set;
    }
    return (int3)(x, y, get_global_id(2) * DEPTH);
}

/* Between batches the sums wait in `out`, or in `kept` if that is half. peak[1] is set if a finite
 * sum is too large for half. */
VP_INLINE void sum_batch(VOLUME, __global float *kept, TEXELS texels,
                         __constant vp_ct_landing *views, __global uint *peak, vp_ct_batch batch)
{
    const int3 own = own_voxel(batch);
    if (own.x >= batch.size[0] || own.y >= batch.size[1]) return;
    out += vp_place(out, VP_FOUR(batch.first) + (long4)(own.x, own.y, own.z, 0)) + batch.component;
#if !HALF
    const long step = out_box.stride[2];
    kept = out;
#else
    const long step = (long)batch.size[0] * batch.size[1];
    kept += own.z * step + (long)own.y * batch.size[0] + own.x;
#endif
    const int slices = batch.size[2] - own.z;
    float sums[DEPTH];
    VP_UNROLL
    for (int k = 0; k < DEPTH; k++) sums[k] = !batch.starts && k < slices ? kept[k * step] : 0;

    const float3 at =
        (float3)(batch.corner[0], batch.corner[1], batch.corner[2]) + convert_float3(own);
    for (int layer = 0; layer < batch.count; layer++)
        add_view(sums, texels, batch, layer, views[layer], at, own.z);

    const float scale = scale_for(peak, -1);
    VP_UNROLL
    for (int k = 0; k < DEPTH; k++) {
        if (HALF && k < slices && batch.ends && fabs(scale * sums[k]) >= 65520 && isfinite(sums[k]))
            atomic_or(peak + 1, 1);
        if (k < slices && batch.ends)
            out[k * out_box.stride[2]] = VP_CONVERT(VP_TYPE_out, f32)(scale * sums[k]);
        if (k < slices && !batch.ends) kept[k * step] = sums[k];
    }
}

#if IMAGE
__kernel void sum_image(VP_INPUT(in), VP_OUTPUT(out), __read_only image2d_array_t texels,
                        __constant vp_ct_landing *views, __global uint *peak, vp_ct_batch batch,
                        __global float *kept)
{
    sum_batch(out, out_box, kept, texels, views, peak, batch);
}
#else
__kernel void sum_buffer(VP_INPUT(in), VP_OUTPUT(out), __global const float *restrict texels,
                         __constant vp_ct_landing *views, __global uint *peak, vp_ct_batch batch,
                         __global float *kept)
{
    sum_batch(out, out_box, kept, texels, views, peak, batch);
}
#endif
