/* One event's projections on a device. It follows model.h. */

VP_INLINE float pet_project(pet_ray ray, __global const float *image)
{
    float mean = 0;
    while (ray.voxels_left > 0) {
        float activity = image[ray.voxel];
        mean += activity * pet_advance(&ray);
    }
    return mean;
}

VP_INLINE void pet_backproject(pet_ray ray, float mean, __global const float *image,
                               __global ulong *errors)
{
    while (ray.voxels_left > 0) {
        long voxel = ray.voxel;
        ulong share = pet_share(image[voxel] * pet_advance(&ray), mean);
        if (share > 0) vp_atomic_add_ulong(errors + voxel, share);
    }
}
