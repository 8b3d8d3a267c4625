/* Computed tomography. Projections are a stack of column, row and view, and the scan is set by
 * name: see Documentation/tomography.md. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_TOMOGRAPHY_H
#define VOXPIPE_CATALOGUE_TOMOGRAPHY_H

VP_API vp_filter *vp_phantom_projections(vp_pipeline *pipeline, int64_t views);
VP_API vp_filter *vp_backproject(vp_filter *input);
VP_API vp_filter *vp_find_center(vp_filter *input);
VP_API vp_filter *vp_ramp_filter(vp_filter *input);
VP_API vp_filter *vp_fbp(vp_filter *input);

#endif
