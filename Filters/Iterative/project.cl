/* Both projectors on a device, in the order that ray.h lays down. `first` and `count` are a band's
 * part of the result: x, y and z for voxels, and column, row and view for rays. `channel` is the
 * component and the time point. */
#define RUN 4       /* slices for a work-item of the adjoint; project_device.c has both too */
#define LEVEL_RUN 8 /* the same for VP_RAYS_LEVEL */

#define READ(pixel, channel)                                                                       \
    vp_finite_or_zero(VP_CONVERT(f32, VP_TYPE_in)(in[vp_place(in, pixel) + (channel).x]))
#define RESULT(pixel, channel) out[vp_place(out, pixel) + (channel).x]

VP_INLINE long4 stack_pixel(int column, int row, long view, int row_axis, long2 channel)
{
    return (long4)(column, row_axis == 1 ? row : view, row_axis == 1 ? view : row, channel.y);
}

/* ---- Forward: a work-item for each ray, with the rows fastest ---- */

__kernel void copy_voxels(VP_INPUT(in), __global float *restrict copy, vp_slab slab, long2 present,
                          long2 channel)
{
    const int z = get_global_id(0), x = get_global_id(1), y = get_global_id(2);
    if (z >= slab.pitch || x >= slab.width) return;
    const long4 voxel = (long4)(slab.low[0] + x, slab.low[1] + y, slab.low[2] + z, channel.y);
    const bool inside = voxel.x >= 0 && voxel.x < slab.high[0] && voxel.y >= 0 &&
                        voxel.y < slab.high[1] && voxel.z >= present.x && voxel.z < present.y;
    copy[((long)y * slab.width + x) * slab.pitch + z] = inside ? READ(voxel, channel) : 0;
}

VP_INLINE float sum_planes(__global const float *copy, const vp_slab *slab, const vp_beam *beam,
                           const vp_ray *ray, float slack, float row, int slice, int kind)
{
    const vp_path path = vp_path_of(slab, ray->axis);
    const vp_planes planes = vp_ray_planes(ray, slab, slack, kind == VP_RAYS_ANY);
    /* No step is longer than a plane of the slab, which is under 2^31 samples. */
    const int u_step = (int)path.steps[1], v_step = kind == VP_RAYS_ANY ? (int)path.steps[2] : 1;
    long base = path.base + planes.from * path.steps[0] + (kind == VP_RAYS_LEVEL ? slice : 0);
    float sum = 0, plane = planes.from;
#pragma unroll 4
    for (int i = planes.from; i < planes.to; i++) {
        const float time = vp_ray_time(ray, plane);
        const float u = vp_ray_clamp(vp_ray_u(ray, time), path.low[0], path.high[0]);
        const float u_cell = floor(u), across = u - u_cell;
        __global const float *near = copy + (base + (long)(int)u_cell * u_step);
        plane += 1;
        base += path.steps[0];
        if (kind == VP_RAYS_LEVEL) {
            sum += vp_ray_blend(near[0], near[u_step], across);
            continue;
        }
        float v = vp_ray_v(ray, time);
        if (kind == VP_RAYS_UPRIGHT) v += row * vp_ray_rise(beam, time);
        v = vp_ray_clamp(v, path.low[1], path.high[1]);
        const float v_cell = floor(v);
        near += (long)(int)v_cell * v_step;
        __global const float *far = near + u_step;
        sum += vp_ray_blend(vp_ray_blend(near[0], far[0], across),
                            vp_ray_blend(near[v_step], far[v_step], across), v - v_cell);
    }
    return sum;
}

__kernel void project(VP_OUTPUT(out), __global const float *restrict copy,
                      __global const float *restrict beams, vp_ray_bundle bundle, vp_slab slab,
                      long4 first, long4 count, int row_axis, long2 channel)
{
    if (get_global_id(0) >= count.y || get_global_id(1) >= count.x) return;
    const int row = first.y + get_global_id(0), column = first.x + get_global_id(1);
    const vp_beam beam = ((__global const vp_beam *)beams)[get_global_id(2)];
    const float c = column - bundle.middle[0], r = row - bundle.middle[1];
    const vp_ray ray = vp_ray_of(&beam, c, bundle.kind == VP_RAYS_ANY ? r : 0);
    const int slice = row + bundle.shift;
    float sum;
    if (bundle.kind == VP_RAYS_LEVEL)
        sum = sum_planes(copy, &slab, &beam, &ray, bundle.slack, r, slice, VP_RAYS_LEVEL);
    else if (bundle.kind == VP_RAYS_UPRIGHT)
        sum = sum_planes(copy, &slab, &beam, &ray, bundle.slack, r, slice, VP_RAYS_UPRIGHT);
    else
        sum = sum_planes(copy, &slab, &beam, &ray, bundle.slack, r, slice, VP_RAYS_ANY);
    RESULT(stack_pixel(column, row, first.z + get_global_id(2), row_axis, channel), channel) =
        VP_CONVERT(VP_TYPE_out, f32)(sum * vp_ray_length(&beam, ray.inverse, c, r));
}

/* ---- Adjoint: a work-item for each run of voxels along z, which looks for its rays ---- */

/* The copy has the measurements times their rays' lengths between planes, in the stack's usual
 * order. */
__kernel void copy_rays(VP_INPUT(in), __global float *restrict copy,
                        __global const float *restrict beams, vp_ray_bundle bundle, long4 first,
                        long4 count, long2 present, int row_axis, long2 channel)
{
    if (get_global_id(0) >= count.x || get_global_id(1) >= count.y) return;
    const int column = get_global_id(0), row = first.y + get_global_id(1), view = get_global_id(2);
    const vp_beam beam = ((__global const vp_beam *)beams)[view];
    const float c = column - bundle.middle[0], r = row - bundle.middle[1];
    const vp_ray ray = vp_ray_of(&beam, c, bundle.kind == VP_RAYS_ANY ? r : 0);
    const float value =
        row >= present.x && row < present.y
            ? READ(stack_pixel(column, row, first.z + view, row_axis, channel), channel)
            : 0;
    copy[(view * count.y + get_global_id(1)) * count.x + column] =
        value * vp_ray_length(&beam, ray.inverse, c, r);
}

/* The pixels from `least` to `most`, as far as they are below `count`; `to` is past the last. */
VP_INLINE vp_planes pixels_between(float least, float most, int count)
{
    vp_planes pixels;
    pixels.from = (int)ceil(vp_ray_clamp(least, 0, count));
    pixels.to = (int)vp_ray_clamp(most + 1, 0, count);
    return pixels;
}

/* The columns (k = 0) or rows whose rays may touch a run of voxels with its middle at `at`. Such a
 * ray is in the plane of a voxel, and within 1 of it along the two other axes. */
VP_INLINE vp_planes shadow_of(const vp_beam *beam, const vp_ray_bundle *bundle, int k, float3 at,
                              int run, float middle, int count)
{
    const float3 top = (float3)(beam->matrix[k][0], beam->matrix[k][1], beam->matrix[k][2]),
                 bottom = (float3)(beam->matrix[2][0], beam->matrix[2][1], beam->matrix[2][2]);
    const float depth = bottom.x * at.x + bottom.y * at.y + bottom.z * at.z + beam->matrix[2][3];
    const float place = (top.x * at.x + top.y * at.y + top.z * at.z + beam->matrix[k][3]) / depth;
    const float3 slope = fabs(top - place * bottom), tilt = fabs(bottom);
    const float height = 0.5f * (run + 1), slack = bundle->slack;
    const float across = bundle->is_steep ? slope.x + slope.y : fmax(slope.x, slope.y);
    const float nearest = depth - (tilt.x + tilt.y + height * tilt.z) * (1 + slack);
    const float reach =
        (across + height * slope.z + slack * (slope.x + slope.y + slope.z)) / nearest + slack;
    const vp_planes every = {0, count};
    return nearest > 0 ? pixels_between(place + middle - reach, place + middle + reach, count)
                       : every;
}

/* `column` is the first of the `rows` that the copy has, which are `step` apart. */
VP_INLINE void add_level(float *sums, const vp_beam *beam, float c, float3 voxel,
                         __global const float *column, int step, int row, int rows)
{
    const vp_ray ray = vp_ray_of(beam, c, 0);
    const float time = vp_ray_time(&ray, ray.axis == 0 ? voxel.x : voxel.y);
    const float weight = vp_ray_weight(vp_ray_u(&ray, time), ray.axis == 0 ? voxel.y : voxel.x);
    VP_UNROLL
    for (int k = 0; k < LEVEL_RUN; k++)
        if (row + k < rows) sums[k] += weight * column[(row + k) * step];
}

VP_INLINE void add_upright(float *sums, const vp_beam *beam, float c, float3 voxel,
                           __global const float *column, int step, float first_row, int rows,
                           float slack)
{
    const vp_ray ray = vp_ray_of(beam, c, 0);
    const float time = vp_ray_time(&ray, ray.axis == 0 ? voxel.x : voxel.y);
    const float weight = vp_ray_weight(vp_ray_u(&ray, time), ray.axis == 0 ? voxel.y : voxel.x);
    if (weight == 0) return;
    const float middle = vp_ray_v(&ray, time), rise = vp_ray_rise(beam, time), run = 1 / rise;
    const float place = (voxel.z + 0.5f * (RUN - 1) - middle) * run - first_row,
                reach = (0.5f * (RUN + 1) + slack) * fabs(run) + slack;
    const vp_planes near = pixels_between(place - reach, place + reach, rows);
    float parts[RUN] = {0}, r = first_row + near.from;
    for (int row = near.from; row < near.to; row++, r += 1) {
        const float value = column[row * step], v = middle + r * rise;
        VP_UNROLL
        for (int k = 0; k < RUN; k++) parts[k] += vp_ray_weight(v, voxel.z + k) * value;
    }
    VP_UNROLL
    for (int k = 0; k < RUN; k++) sums[k] += weight * parts[k];
}

VP_INLINE void add_ray(float *sums, const vp_ray *ray, float3 voxel, float value)
{
    if (ray->axis == 2) {
        VP_UNROLL
        for (int k = 0; k < RUN; k++) {
            const float time = vp_ray_time(ray, voxel.z + k);
            sums[k] += vp_ray_weight(vp_ray_u(ray, time), voxel.x) * value *
                       vp_ray_weight(vp_ray_v(ray, time), voxel.y);
        }
        return;
    }
    const float time = vp_ray_time(ray, ray->axis == 0 ? voxel.x : voxel.y),
                v = vp_ray_v(ray, time);
    const float part =
        vp_ray_weight(vp_ray_u(ray, time), ray->axis == 0 ? voxel.y : voxel.x) * value;
    VP_UNROLL
    for (int k = 0; k < RUN; k++) sums[k] += part * vp_ray_weight(v, voxel.z + k);
}

/* `rays` is the copy's columns, rows and views, and its first row. */
VP_INLINE void add_views(float *sums, __global const float *copy, __global const vp_beam *beams,
                         const vp_ray_bundle *bundle, int4 rays, int3 at, int kind)
{
    const int run = kind == VP_RAYS_LEVEL ? LEVEL_RUN : RUN;
    const float3 voxel = convert_float3(at), middle = voxel + (float3)(0, 0, 0.5f * (run - 1));
    const float first_row = rays.w - bundle->middle[1];
    for (int view = 0; view < rays.z; view++, copy += rays.x * rays.y) {
        const vp_beam beam = beams[view];
        const vp_planes columns =
            shadow_of(&beam, bundle, 0, middle, run, bundle->middle[0], rays.x);
        vp_planes rows = {0, 0};
        if (kind == VP_RAYS_ANY)
            rows = shadow_of(&beam, bundle, 1, middle, run, -first_row, rays.y);
        float c = columns.from - bundle->middle[0];
        for (int column = columns.from; column < columns.to; column++, c += 1) {
            if (kind == VP_RAYS_LEVEL)
                add_level(sums, &beam, c, voxel, copy + column, rays.x,
                          at.z - bundle->shift - rays.w, rays.y);
            if (kind == VP_RAYS_UPRIGHT)
                add_upright(sums, &beam, c, voxel, copy + column, rays.x, first_row, rays.y,
                            bundle->slack);
            for (int row = rows.from; row < rows.to; row++) {
                const vp_ray ray = vp_ray_of(&beam, c, first_row + row);
                add_ray(sums, &ray, voxel, copy[row * rays.x + column]);
            }
        }
    }
}

/* With `resumes`, it adds these views to what the earlier ones have left. */
__kernel void gather(VP_OUTPUT(out), __global const float *restrict copy,
                     __global const float *restrict beams, vp_ray_bundle bundle, int4 rays,
                     long4 first, long4 count, int resumes, long2 channel)
{
    if (get_global_id(0) >= count.x || get_global_id(1) >= count.y) return;
    const int run = bundle.kind == VP_RAYS_LEVEL ? LEVEL_RUN : RUN, z = get_global_id(2) * run;
    const int slices = min(run, (int)count.z - z);
    const long4 voxel =
        (long4)(first.x + get_global_id(0), first.y + get_global_id(1), first.z + z, channel.y);
    float sums[LEVEL_RUN];
    VP_UNROLL
    for (int k = 0; k < LEVEL_RUN; k++)
        sums[k] = resumes && k < slices
                      ? VP_CONVERT(f32, VP_TYPE_out)(RESULT(voxel + (long4)(0, 0, k, 0), channel))
                      : 0;
    __global const vp_beam *views = (__global const vp_beam *)beams;
    const int3 at = convert_int3(voxel.xyz);
    if (bundle.kind == VP_RAYS_LEVEL)
        add_views(sums, copy, views, &bundle, rays, at, VP_RAYS_LEVEL);
    else if (bundle.kind == VP_RAYS_UPRIGHT)
        add_views(sums, copy, views, &bundle, rays, at, VP_RAYS_UPRIGHT);
    else
        add_views(sums, copy, views, &bundle, rays, at, VP_RAYS_ANY);
    VP_UNROLL
    for (int k = 0; k < LEVEL_RUN; k++)
        if (k < slices)
            RESULT(voxel + (long4)(0, 0, k, 0), channel) = VP_CONVERT(VP_TYPE_out, f32)(sums[k]);
}
