/* The parts of a filter that samples an image on another grid. */
#ifndef VP_FILTERS_GEOMETRY_WARP_H
#define VP_FILTERS_GEOMETRY_WARP_H

#include "affine.h"
#include "position.h"

typedef struct vp_warp {
    vp_info grid; /* only its spatial axes and its unit count */
    vp_lattice lattice;
    int method;
    double outside;
} vp_warp;

/* Sets the lattice so that point p of `warp->grid` samples `input` at transform(p + field(p)). The
 * transform is in the grid's unit, and the field in `field_unit`. */
vp_status vp_warp_aim(vp_warp *warp, const vp_info *input, vp_affine transform, vp_unit field_unit);
/* False if no pixel can be inside the input, unless a field moves it there. */
bool vp_warp_may_overlap(const vp_warp *warp, const vp_info *input);
/* Puts an image on the grid, and leaves its type, components and time as they are. */
void vp_warp_regrid(const vp_warp *warp, vp_info *info);

/* For `expand`: adds the parts that sample `input`, and returns the last. The whole's state
 * starts with an array of vp_warp, and `index` chooses one. `field` is NULL, or is on the warp's
 * grid. */
vp_filter *vp_warp_parts(vp_filter *whole, int index, vp_filter *input, vp_filter *field);

/* spline.c: adds a part that makes the coefficients of the cubic B-spline through `input`. */
vp_filter *vp_spline_part(vp_filter *whole, vp_filter *input);

#endif
