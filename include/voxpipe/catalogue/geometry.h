/* Geometry. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_GEOMETRY_H
#define VOXPIPE_CATALOGUE_GEOMETRY_H

/* A NULL `size` takes all the rest. */
VP_API vp_filter *vp_crop(vp_filter *input, const int64_t index[3], const int64_t size[3]);
/* A NULL list adds nothing. */
VP_API vp_filter *vp_pad(vp_filter *input, const int64_t before[3], const int64_t after[3]);
/* Axes are text, as "x,z" and "z,x,y"; a NULL `to` is "LPS". */
VP_API vp_filter *vp_flip(vp_filter *input, const char *axes);
VP_API vp_filter *vp_permute(vp_filter *input, const char *order);
VP_API vp_filter *vp_reorient(vp_filter *input, const char *to);
VP_API vp_filter *vp_bin(vp_filter *input, int factor);
/* `axis` is "x", "y", "z" or "t", and `op` is "max", "min", "sum", "mean" or "median". */
VP_API vp_filter *vp_collapse(vp_filter *input, const char *axis, const char *op);
/* Set "like", "spacing" or "size", and any "transform" or "field", afterwards. */
VP_API vp_filter *vp_resample(vp_filter *input);
/* Set "like", "spacing", "origin" or "direction" afterwards. */
VP_API vp_filter *vp_change_geometry(vp_filter *input);

#endif
