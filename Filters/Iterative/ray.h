/* The arithmetic of Joseph's projector that all devices share. This is C11 and OpenCL C at once.
 *
 * Coordinates are the volume's voxels. A ray has a main axis, along which it runs most nearly, and
 * takes one sample in each plane of voxels across that: at u and v on the two other axes, in x,y,z
 * order. Samples are interpolated linearly, with zeros around the volume.
 *
 * A ray adds up its planes in rising order, and a voxel its rays by view, then column, then row.
 * All values are finite, so a term with no weight changes no bit, and a loop may take any range
 * that includes the others. */
#ifndef VP_FILTERS_ITERATIVE_RAY_H
#define VP_FILTERS_ITERATIVE_RAY_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

/* What the whole scan is like. Each kind rounds in its own way. */
enum {
    VP_RAYS_LEVEL,   /* each row of the detector sees one slice, and the next row the next */
    VP_RAYS_UPRIGHT, /* a column's rays lie above one another, and their main axis is not z */
    VP_RAYS_ANY
};

/* One view. The first three are [0] + [1] * column + [2] * row, counted from the detector's middle.
 */
typedef struct vp_beam {
    float point[3][3], direction[3][3];
    float direction_mm[3][3];
    float matrix[3][4];   /* from a voxel to that column and row, as in vp_ct_matrix() */
    float entrance, exit; /* the volume lies between these multiples of the direction */
} vp_beam;

/* What all views have in common. */
typedef struct vp_ray_bundle {
    float middle[2]; /* the detector's column and row */
    float slack;     /* more than rounding can move a sample by, in voxels or in pixels */
    int kind;
    int shift;    /* for VP_RAYS_LEVEL, the slice that row 0 sees */
    int is_steep; /* some ray's main axis may be z */
} vp_ray_bundle;

/* Voxels with z fastest, then x. Places are clamped between `low` and `high`, which are outside the
 * voxels that count, and there is room for one more. The exception is z where nothing is
 * interpolated along it: then those two are the first and last that count. */
typedef struct vp_slab {
    int low[3], high[3];
    int pitch, width; /* the samples in a line along z, and the lines along x */
} vp_slab;

typedef struct vp_ray {
    int axis;
    float start, inverse; /* plane i is (i - start) * inverse directions from the point */
    float u, u_step, v, v_step;
} vp_ray;

typedef struct vp_planes {
    int from, to; /* `to` is past the last */
} vp_planes;

VP_INLINE float vp_ray_abs(float value)
{
    return VP_BUILTIN_f32(fabs)(value);
}

/* NaN gives `low`. */
VP_INLINE float vp_ray_clamp(float value, float low, float high)
{
#ifdef __OPENCL_VERSION__
    return fmin(fmax(value, low), high);
#else
    value = value > low ? value : low;
    return value < high ? value : high;
#endif
}

VP_INLINE float vp_finite_or_zero(float value)
{
    return vp_ray_abs(value) <= 0x1.fffffep127F ? value : 0;
}

VP_INLINE float vp_ray_blend(float low, float high, float fraction)
{
    return (1 - fraction) * low + fraction * high;
}

/* The weight of a voxel for a sample at `place`. */
VP_INLINE float vp_ray_weight(float place, float voxel)
{
    return vp_ray_clamp(1 - vp_ray_abs(place - voxel), 0, 1);
}

VP_INLINE float vp_beam_entry(const float table[3][3], int axis, float column, float row)
{
    return table[0][axis] + column * table[1][axis] + row * table[2][axis];
}

/* The ray of row 0 stands for its column's, unless the kind is VP_RAYS_ANY. Ties go to the lower
 * axis. */
VP_INLINE vp_ray vp_ray_of(const vp_beam *beam, float column, float row)
{
    const float px = vp_beam_entry(beam->point, 0, column, row),
                py = vp_beam_entry(beam->point, 1, column, row),
                pz = vp_beam_entry(beam->point, 2, column, row),
                dx = vp_beam_entry(beam->direction, 0, column, row),
                dy = vp_beam_entry(beam->direction, 1, column, row),
                dz = vp_beam_entry(beam->direction, 2, column, row);
    const bool is_y = vp_ray_abs(dy) > vp_ray_abs(dx);
    const float level = is_y ? dy : dx, start = is_y ? py : px;
    const bool is_z = vp_ray_abs(dz) > vp_ray_abs(level);
    vp_ray ray;
    ray.axis = is_z ? 2 : is_y;
    ray.start = is_z ? pz : start;
    ray.inverse = 1 / (is_z ? dz : level);
    ray.u = (is_z || is_y) ? px : py;
    ray.u_step = (is_z || is_y) ? dx : dy;
    ray.v = is_z ? py : pz;
    ray.v_step = is_z ? dy : dz;
    return ray;
}

/* The mm from one plane to the next. */
VP_INLINE float vp_ray_length(const vp_beam *beam, float inverse, float column, float row)
{
    const float x = vp_beam_entry(beam->direction_mm, 0, column, row),
                y = vp_beam_entry(beam->direction_mm, 1, column, row),
                z = vp_beam_entry(beam->direction_mm, 2, column, row);
    return VP_BUILTIN_f32(sqrt)(x * x + y * y + z * z) * vp_ray_abs(inverse);
}

VP_INLINE float vp_ray_time(const vp_ray *ray, float plane)
{
    return (plane - ray->start) * ray->inverse;
}

VP_INLINE float vp_ray_u(const vp_ray *ray, float time)
{
    return ray->u + time * ray->u_step;
}

VP_INLINE float vp_ray_v(const vp_ray *ray, float time)
{
    return ray->v + time * ray->v_step;
}

/* For VP_RAYS_UPRIGHT, a row's v is vp_ray_v() plus the row times this. */
VP_INLINE float vp_ray_rise(const vp_beam *beam, float time)
{
    return beam->point[2][2] + time * beam->direction[2][2];
}

/* Leaves the planes in which `place`, with its step, may be between `low` and `high`. */
VP_INLINE vp_planes vp_planes_within(vp_planes planes, const vp_ray *ray, float place, float step,
                                     float low, float high)
{
    const float slope = step * ray->inverse,
                run = 1 / (vp_ray_abs(slope) > 1e-12F ? slope : 1e-12F);
    const float a = ray->start + (low - place) * run, b = ray->start + (high - place) * run;
    const float from = (float)planes.from, to = (float)planes.to;
    planes.from = (int)vp_ray_clamp(a < b ? a : b, from, to);
    planes.to = (int)vp_ray_clamp((a < b ? b : a) + 2, from, to);
    return planes;
}

/* The planes in which a ray, or a column of them, may touch the slab's voxels. */
VP_INLINE vp_planes vp_ray_planes(const vp_ray *ray, const vp_slab *slab, float slack, bool alone)
{
    const bool is_x = ray->axis == 0, is_z = ray->axis == 2;
    vp_planes planes;
    planes.from = (is_x ? slab->low[0] : is_z ? slab->low[2] : slab->low[1]) + 1;
    planes.to = is_x ? slab->high[0] : is_z ? slab->high[2] : slab->high[1];
    planes = vp_planes_within(planes, ray, ray->u, ray->u_step,
                              (float)(is_x ? slab->low[1] : slab->low[0]) - slack,
                              (float)(is_x ? slab->high[1] : slab->high[0]) + slack);
    if (!alone) return planes;
    return vp_planes_within(planes, ray, ray->v, ray->v_step,
                            (float)(is_z ? slab->low[1] : slab->low[2]) - slack,
                            (float)(is_z ? slab->high[1] : slab->high[2]) + slack);
}

/* A slab as one ray sees it: along its main axis, u and v. */
typedef struct vp_path {
    vp_i64 base, steps[3]; /* in samples; `base` is for coordinates of 0 */
    float low[2], high[2]; /* of u and v */
} vp_path;

VP_INLINE vp_path vp_path_of(const vp_slab *slab, int axis)
{
    const vp_i64 x = slab->pitch, y = x * slab->width;
    vp_path path;
    path.base = -(slab->low[0] * x + slab->low[1] * y + slab->low[2]);
    path.steps[0] = axis == 0 ? x : axis == 1 ? y : 1;
    path.steps[1] = axis == 0 ? y : x;
    path.steps[2] = axis == 2 ? y : 1;
    path.low[0] = (float)(axis == 0 ? slab->low[1] : slab->low[0]);
    path.high[0] = (float)(axis == 0 ? slab->high[1] : slab->high[0]);
    path.low[1] = (float)(axis == 2 ? slab->low[1] : slab->low[2]);
    path.high[1] = (float)(axis == 2 ? slab->high[1] : slab->high[2]);
    return path;
}

#endif
