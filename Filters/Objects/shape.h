/* An object's size, place and principal axes in physical space, from its exact moments. */
#ifndef VP_FILTERS_OBJECTS_SHAPE_H
#define VP_FILTERS_OBJECTS_SHAPE_H

#include "Filters/Objects/inventory.h"

/* The plane or the space that an image spans. */
typedef struct vp_shape_space {
    const vp_info *info;
    int dimensions;     /* 3, or 2 if an axis has size 1 */
    int axes[3];        /* those of the image that span it */
    double basis[3][3]; /* orthonormal vectors */
    double steps[3][3]; /* [i][k]: how far along basis[i] a pixel along axes[k] goes */
    double pixel_volume;
} vp_shape_space;

/* It borrows `info`. */
vp_shape_space vp_shape_space_of(const vp_info *info);

typedef struct vp_shape {
    double volume, centroid[3];
    double lengths[3], directions[3][3]; /* one for each dimension, the longest first */
} vp_shape;

vp_shape vp_shape_of(const vp_shape_space *space, const vp_measured *measured);

#endif
