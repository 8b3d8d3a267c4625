/* The native loops of `jacobian`. */
#ifndef VP_FILTERS_DEMONS_JACOBIAN_H
#define VP_FILTERS_DEMONS_JACOBIAN_H

#include "Filters/Edge/faces.h"

/* The args of the loops and of jacobian.cl. With D the direction and u the field, the result is
 * det(D + du/dx) / det(D), where x is the distance along the image's own axes. */
enum {
    VP_JACOBIAN_DIRECTION = 0, /* by rows */
    VP_JACOBIAN_PER_SPAN = 9,  /* for each axis, 1 over twice the spacing */
    VP_JACOBIAN_SCALE = 12,    /* 1 / det(D) */
    VP_JACOBIAN_ARGS = 13
};

typedef struct vp_jacobian_loops {
    vp_faces_loop planar, spatial; /* for two and three components */
} vp_jacobian_loops;

VP_DECLARE_LEVELS(vp_jacobian_loops, vp_jacobian_loops);

#endif
