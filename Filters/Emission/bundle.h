/* Projections on the host, of several rays side by side in vector lanes. */
#ifndef VP_FILTERS_EMISSION_BUNDLE_H
#define VP_FILTERS_EMISSION_BUNDLE_H

#include "Filters/level.h"
#include "osem.h"

#include <stdatomic.h>

enum { VP_BUNDLE = 16 };

/* One voxel of each ray, with its term of the mean. A ray that has ended adds 0 from voxel 0. */
typedef struct vp_crossings {
    int64_t voxels[VP_BUNDLE];
    float terms[VP_BUNDLE];
} vp_crossings;

typedef struct vp_bundle {
    pet_ray rays[VP_BUNDLE];
    vp_crossings *path; /* with room for the longest ray */
    /* These come from `project`. */
    int length;
    float means[VP_BUNDLE];
} vp_bundle;

typedef struct vp_bundle_loops {
    void (*project)(vp_bundle *bundle, const float *image);
    void (*backproject)(const vp_bundle *bundle, _Atomic uint64_t *errors);
} vp_bundle_loops;

VP_DECLARE_LEVELS(vp_bundle_loops, vp_bundle_loops);

#endif
