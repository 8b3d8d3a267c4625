/* A matched pair of projectors: line integrals through a volume by Joseph's method, and the
 * transpose of that matrix. Both work in float, count input that is not finite as 0, take each
 * component and time point alone, and give the same bits everywhere. */
#ifndef VP_FILTERS_ITERATIVE_PROJECTOR_H
#define VP_FILTERS_ITERATIVE_PROJECTOR_H

#include "Core/geometry.h"
#include "Filters/Tomography/scan.h"
#include "ray.h"

typedef struct vp_projector {
    vp_info volume, stack;
    /* The stack's axes are column, row and view; or column, view and row, in which order it splits
     * as the volume does. */
    int row_axis, view_axis;
    vp_ray_bundle bundle;
    vp_beam *beams;
} vp_projector;

/* `volume` is in its physical place. It fails if that reaches behind the source. Clear the
 * projector after a failure too. */
vp_status vp_projector_init(vp_projector *projector, const vp_ct_scan *scan, const vp_info *volume,
                            const vp_info *stack, int row_axis);
void vp_projector_clear(vp_projector *projector);

/* The slices that the rays of a region of the stack may touch. It may reach outside the volume. */
vp_range vp_projector_slices(const vp_projector *projector, const vp_region *rays);
/* The rows whose rays may touch a region of the volume. It may reach outside the detector. */
vp_range vp_projector_rows(const vp_projector *projector, const vp_region *voxels);
/* The same for one view, as the columns and the rows, either of which may be empty. */
void vp_projector_shadow(const vp_projector *projector, int64_t view, const vp_region *voxels,
                         vp_range shadow[2]);

/* ---- project.c: the hooks, for either direction ---- */

void vp_projector_request(const vp_projector *projector, bool adjoint, const vp_region *region,
                          vp_region *needed);
vp_status vp_projector_generate(vp_job *job, const vp_projector *projector, bool adjoint,
                                const vp_region *region);
/* An outline's cost. */
double vp_projector_cost(const vp_projector *projector, bool adjoint);

/* Adds a step that no context lists to the pipeline of `input`, which is of the size of the volume,
 * or for the adjoint of the stack. The projector must outlive the step's updates. */
vp_filter *vp_projector_step(vp_filter *input, const vp_projector *projector, bool adjoint);

#endif
