/* The loops of bundle.h. */
#include "Filters/Emission/bundle.h"

/* So many steps ahead, voxels are asked for from memory. */
enum { AHEAD = 6 };

/* The members of pet_ray, lane by lane. */
typedef struct lanes {
    int64_t voxel[VP_BUNDLE];
    int stride[3][VP_BUNDLE], voxels_left[VP_BUNDLE], faces_left[3][VP_BUNDLE];
    float at[VP_BUNDLE], last_face[3][VP_BUNDLE], between_faces[3][VP_BUNDLE];
} lanes;

static void advance(lanes *restrict all, vp_crossings *restrict out)
{
    for (int i = 0; i < VP_BUNDLE; i++) {
        pet_ray ray = {
            .voxel = all->voxel[i], .voxels_left = all->voxels_left[i], .at = all->at[i]};
        VP_UNROLL
        for (int k = 0; k < 3; k++) {
            ray.stride[k] = all->stride[k][i];
            ray.faces_left[k] = all->faces_left[k][i];
            ray.last_face[k] = all->last_face[k][i];
            ray.between_faces[k] = all->between_faces[k][i];
        }
        int goes_on = -ray.voxels_left >> 31; /* all bits, or none */
        out->voxels[i] = ray.voxel & goes_on;
        out->terms[i] = pet_advance(&ray) * (float)-goes_on;
        all->voxel[i] = ray.voxel;
        all->voxels_left[i] = ray.voxels_left;
        all->at[i] = ray.at;
        VP_UNROLL
        for (int k = 0; k < 3; k++) all->faces_left[k][i] = ray.faces_left[k];
    }
}

static void project(vp_bundle *bundle, const float *image)
{
    lanes all;
    int length = 0;
    for (int i = 0; i < VP_BUNDLE; i++) {
        const pet_ray *ray = &bundle->rays[i];
        all.voxel[i] = ray->voxel;
        all.voxels_left[i] = ray->voxels_left;
        all.at[i] = ray->at;
        for (int k = 0; k < 3; k++) {
            all.stride[k][i] = ray->stride[k];
            all.faces_left[k][i] = ray->faces_left[k];
            all.last_face[k][i] = ray->last_face[k];
            all.between_faces[k][i] = ray->between_faces[k];
        }
        length = ray->voxels_left > length ? ray->voxels_left : length;
    }
    float means[VP_BUNDLE] = {0};
    for (int step = 0; step < length + AHEAD; step++) {
        if (step < length) {
            advance(&all, &bundle->path[step]);
            for (int i = 0; i < VP_BUNDLE; i++)
                __builtin_prefetch(image + bundle->path[step].voxels[i]);
        }
        if (step < AHEAD) continue;
        vp_crossings *here = &bundle->path[step - AHEAD];
        for (int i = 0; i < VP_BUNDLE; i++) means[i] += here->terms[i] *= image[here->voxels[i]];
    }
    bundle->length = length;
    for (int i = 0; i < VP_BUNDLE; i++) bundle->means[i] = means[i];
}

static void backproject(const vp_bundle *bundle, _Atomic uint64_t *errors)
{
    /* An infinite mean leaves no shares. */
    float means[VP_BUNDLE];
    for (int i = 0; i < VP_BUNDLE; i++)
        means[i] = pet_is_explained(bundle->means[i]) ? bundle->means[i] : INFINITY;
    for (int step = 0; step < bundle->length; step++) {
        const vp_crossings *here = &bundle->path[step];
        for (int i = 0; i < VP_BUNDLE && step + AHEAD < bundle->length; i++)
            __builtin_prefetch(errors + here[AHEAD].voxels[i], 1);
        uint64_t shares[VP_BUNDLE];
        for (int i = 0; i < VP_BUNDLE; i++) shares[i] = pet_share(here->terms[i], means[i]);
        for (int i = 0; i < VP_BUNDLE; i++)
            if (shares[i] > 0)
                atomic_fetch_add_explicit(errors + here->voxels[i], shares[i],
                                          memory_order_relaxed);
    }
}

const vp_bundle_loops VP_LEVEL_NAME(vp_bundle_loops) = {project, backproject};
