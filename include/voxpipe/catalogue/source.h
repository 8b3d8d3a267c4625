/* Sources. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_SOURCE_H
#define VOXPIPE_CATALOGUE_SOURCE_H

/* Give a 2D source a `z` of 1. */
VP_API vp_filter *vp_phantom(vp_pipeline *pipeline, int64_t x, int64_t y, int64_t z);
VP_API vp_filter *vp_constant(vp_pipeline *pipeline, int64_t x, int64_t y, int64_t z, double value);
VP_API vp_filter *vp_noise(vp_filter *input, double sigma);

#endif
