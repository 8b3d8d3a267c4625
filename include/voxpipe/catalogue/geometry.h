/* Geometry. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_GEOMETRY_H
#define VOXPIPE_CATALOGUE_GEOMETRY_H

/* A NULL `size` takes all the rest. */
VP_API vp_filter *vp_crop(vp_filter *input, const int64_t index[3], const int64_t size[3]);

#endif
