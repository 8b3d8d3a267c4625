/* What a raw kernel may use; Documentation/opencl.md describes it. For each input or output,
 * run.c defines VP_TYPE_name and, if it is an OpenCL image, VP_SAMPLER_name. */

#define VP_SAMPLE(name) VP_JOIN(vp_, VP_TYPE_##name)
#define VP_INPUT(name) __global const VP_SAMPLE(name) *restrict name, const vp_box name##_box
#define VP_OUTPUT(name) __global VP_SAMPLE(name) *restrict name, const vp_box name##_box
#define VP_INPUT_1D(name) __read_only image1d_t name, const vp_box name##_box
#define VP_INPUT_2D(name) __read_only image2d_t name, const vp_box name##_box
#define VP_INPUT_3D(name) __read_only image3d_t name, const vp_box name##_box

#define VP_FOUR(values) ((long4)((values)[0], (values)[1], (values)[2], (values)[3]))
#define vp_first(name) VP_FOUR(name##_box.first)
#define vp_extent(name) VP_FOUR(name##_box.size)
#define vp_whole_size(name) VP_FOUR(name##_box.whole)
#define vp_channels(name) ((int)name##_box.components)

VP_INLINE long4 vp_box_pixel(vp_box box)
{
    long t = box.size[3] == 1 ? 0 : get_global_id(2) / box.size[2];
    return VP_FOUR(box.first) +
           (long4)(get_global_id(0), get_global_id(1), get_global_id(2) - t * box.size[2], t);
}

VP_INLINE bool vp_box_contains(vp_box box, long4 pixel)
{
    return all(pixel >= VP_FOUR(box.first) & pixel < VP_FOUR(box.first) + VP_FOUR(box.size));
}

VP_INLINE long vp_box_offset(vp_box box, long4 pixel)
{
    long4 steps = pixel * VP_FOUR(box.stride);
    return box.base + steps.x + steps.y + steps.z + steps.w;
}

VP_INLINE long4 vp_box_clamp(vp_box box, long4 pixel)
{
    return clamp(pixel, VP_FOUR(box.first), VP_FOUR(box.first) + VP_FOUR(box.size) - 1);
}

#define vp_pixel(name) vp_box_pixel(name##_box)
#define vp_contains(name, pixel) vp_box_contains(name##_box, pixel)
#define vp_place(name, pixel) vp_box_offset(name##_box, pixel)
#define vp_load(name, pixel, component)                                                            \
    VP_CONVERT(VP_WORK, VP_TYPE_##name)                                                            \
    (name[vp_box_offset(name##_box, vp_box_clamp(name##_box, pixel)) + (component)])
#define vp_store(name, pixel, component, value)                                                    \
    (name[vp_box_offset(name##_box, pixel) + (component)] =                                        \
         VP_CONVERT(VP_TYPE_##name, VP_WORK)(value))
#define vp_sample(name, position)                                                                  \
    VP_SAMPLER_##name(name, name##_box, vp_box_texel(name##_box, position))

/* An OpenCL image has the further axes stacked along its last, so the edges are kept here. */
VP_INLINE float4 vp_box_texel(vp_box box, float4 position)
{
    return clamp(position - convert_float4(VP_FOUR(box.first)), (float4)0,
                 convert_float4(VP_FOUR(box.size) - 1));
}

#ifdef VP_HAS_IMAGES
__constant sampler_t vp_linear =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

#define VP_STACKED(name, at, from)                                                                 \
    ((from <= 1 ? rint(at.y) * name##_box.stride[1] : 0) +                                         \
     (from <= 2 ? rint(at.z) * name##_box.stride[2] : 0) + rint(at.w) * name##_box.stride[3])
VP_INLINE float4 vp_sample_1d(__read_only image1d_t image, vp_box image_box, float4 at)
{
    return read_imagef(image, vp_linear, at.x + 0.5f + VP_STACKED(image, at, 1));
}

VP_INLINE float4 vp_sample_2d(__read_only image2d_t image, vp_box image_box, float4 at)
{
    return read_imagef(image, vp_linear, at.xy + (float2)(0.5f, 0.5f + VP_STACKED(image, at, 2)));
}

VP_INLINE float4 vp_sample_3d(__read_only image3d_t image, vp_box image_box, float4 at)
{
    return read_imagef(image, vp_linear,
                       (float4)(at.xyz + (float3)(0.5f, 0.5f, 0.5f + VP_STACKED(image, at, 3)), 0));
}
#endif

/* Many work-items may add to one float. The order is not fixed, and so nor are the last bits. */
VP_INLINE void vp_atomic_add(volatile __global float *total, float value)
{
    uint seen = as_uint(*total), before;
    do {
        before = seen;
        seen = atomic_cmpxchg((volatile __global uint *)total, before,
                              as_uint(as_float(before) + value));
    } while (seen != before);
}

/* Whole numbers add up to the same in any order. Without the extension, each half is added on its
 * own, with the carry, so the total is right only once the kernel has ended. */
VP_INLINE void vp_private_add_halves(volatile __global ulong *total, ulong value)
{
    int low = as_uint2((ulong)1).y;
    volatile __global uint *halves = (volatile __global uint *)total;
    uint sum = atomic_add(halves + low, (uint)value) + (uint)value;
    uint high = (uint)(value >> 32) + (sum < (uint)value);
    if (high) atomic_add(halves + 1 - low, high);
}

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
VP_INLINE void vp_atomic_add_ulong(volatile __global ulong *total, ulong value)
{
#ifdef cl_khr_int64_base_atomics
    atom_add(total, value);
#else
    vp_private_add_halves(total, value);
#endif
}
