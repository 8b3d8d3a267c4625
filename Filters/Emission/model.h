/* The arithmetic of list-mode OSEM, in C11 and OpenCL C at once. It follows the kernel prelude.
 *
 * An event is shared among the voxels on its line, in proportion to each one's activity times the
 * length of line within it. A voxel's shares add up to its activity times the usual error image.
 * Unlike that image they are bounded, as an event's add up to 1, so they are summed in fixed point:
 * the sum cannot overflow, and is the same in any order and on any number of devices. */
#ifndef VP_FILTERS_EMISSION_MODEL_H
#define VP_FILTERS_EMISSION_MODEL_H

/* With up to PET_MOST_EVENTS in a subset, sums of either kind stay below 2^63. */
#define PET_MOST_EVENTS 0x40000000
#define PET_SHARE_UNIT 0x1p32f
#define PET_LOG_UNIT 0x1p24f

/* The two points of detection, in mm. */
typedef struct {
    float a[3], b[3];
} pet_event;

typedef struct {
    float to_voxels[3][4]; /* from mm; voxel i reaches from i to i + 1 */
    int size[3];           /* a slice has under 2^31 voxels */
} pet_grid;

/* A walk through the voxels on a line, after Siddon. Places on it go from 0 to 1 within the grid.
 */
typedef struct {
    vp_i64 voxel;
    int stride[3], voxels_left, faces_left[3];
    float at, last_face[3], between_faces[3];
    float mm; /* its length within the grid */
} pet_ray;

VP_INLINE float pet_clamp(float value, float low, float high)
{
    value = value > low ? value : low;
    return value < high ? value : high;
}

/* The ray has no voxels if the event misses the grid, has no length or is not finite. */
VP_INLINE pet_ray pet_trace(pet_event event, pet_grid grid)
{
    float from[3], along[3], enter = 0, leave = 1, square = 0;
    bool meets = true;
    VP_UNROLL
    for (int k = 0; k < 3; k++) {
        float to = from[k] = grid.to_voxels[k][3], size = (float)grid.size[k];
        VP_UNROLL
        for (int i = 0; i < 3; i++) {
            from[k] += grid.to_voxels[k][i] * event.a[i];
            to += grid.to_voxels[k][i] * event.b[i];
        }
        along[k] = to - from[k];
        square += (event.b[k] - event.a[k]) * (event.b[k] - event.a[k]);
        meets = meets && along[k] > -INFINITY && along[k] < INFINITY;
        if (along[k] == 0) {
            meets = meets && from[k] >= 0 && from[k] < size;
            continue;
        }
        float low = -from[k] / along[k], high = (size - from[k]) / along[k];
        enter = pet_clamp(along[k] > 0 ? low : high, enter, 1);
        leave = pet_clamp(along[k] > 0 ? high : low, 0, leave);
    }
    pet_ray ray = {0};
    ray.mm = VP_BUILTIN_f32(sqrt)(square) * (leave - enter);
    if (!(meets && ray.mm > 0 && ray.mm < INFINITY)) return ray;

    /* Counting the faces between two voxels of the grid keeps the walk inside, whatever the
     * rounding. */
    vp_i64 stride = 1;
    ray.voxels_left = 1;
    VP_UNROLL
    for (int k = 0; k < 3; k++) {
        float size = (float)grid.size[k];
        float in = pet_clamp(from[k] + enter * along[k], 0, size);
        float out = pet_clamp(from[k] + leave * along[k], 0, size);
        int first = (int)in - (in == size), last = (int)out - (out == size);
        bool rises = last > first;
        ray.voxel += first * stride;
        ray.stride[k] = (int)(rises ? stride : -stride);
        ray.faces_left[k] = rises ? last - first : first - last;
        ray.voxels_left += ray.faces_left[k];
        ray.between_faces[k] = first == last ? 0 : 1 / (rises ? out - in : in - out);
        ray.last_face[k] =
            (rises ? (float)last - in : in - (float)(last + 1)) * ray.between_faces[k];
        stride *= grid.size[k];
    }
    return ray;
}

/* Leaves the ray's voxel, and gives the part of the ray that lay within it. */
VP_INLINE float pet_advance(pet_ray *ray)
{
    float face[3];
    VP_UNROLL
    for (int k = 0; k < 3; k++) {
        float place = ray->last_face[k] - (float)(ray->faces_left[k] - 1) * ray->between_faces[k];
        face[k] = ray->faces_left[k] > 0 ? place : 2;
    }
    /* All bits are set for the axis whose face comes first. Masks vectorise, where branches would
     * not. */
    float nearer = face[1] < face[0] ? face[1] : face[0], before = ray->at;
    int z = -(face[2] < nearer), y = -(face[1] < face[0]) & ~z, x = ~(y | z);
    ray->at = pet_clamp(face[2] < nearer ? face[2] : nearer, before, 1);
    ray->voxel += (ray->stride[0] & x) | (ray->stride[1] & y) | (ray->stride[2] & z);
    ray->faces_left[0] += x;
    ray->faces_left[1] += y;
    ray->faces_left[2] += z;
    ray->voxels_left--;
    return ray->at - before;
}

/* `mean` is the mean activity along an event's ray. Without any, the event is left out. */
VP_INLINE bool pet_is_explained(float mean)
{
    return mean > 0x1p-90f && mean < INFINITY;
}

/* A voxel's share of an event, from its `term` of the mean. */
VP_INLINE vp_u64 pet_share(float term, float mean)
{
    return (vp_u64)(vp_i64)(term * (PET_SHARE_UNIT / mean));
}

VP_INLINE float pet_activity(vp_u64 shares, float sensitivity, float subsets)
{
    float events = (float)(vp_i64)shares * (subsets / PET_SHARE_UNIT);
    return sensitivity > 0 ? pet_clamp(events / sensitivity, 0, 0x1p127f) : 0;
}

/* An event's term of the log-likelihood. vp_real must be double. */
VP_INLINE vp_i64 pet_log_term(float mean, float mm)
{
    return (vp_i64)vp_round(vp_log((vp_real)mean * mm) * PET_LOG_UNIT);
}

#endif
