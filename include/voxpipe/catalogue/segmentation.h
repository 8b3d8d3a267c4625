/* Masks, labels and level sets. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_SEGMENTATION_H
#define VOXPIPE_CATALOGUE_SEGMENTATION_H

VP_API vp_filter *vp_label(vp_filter *mask);
VP_API vp_filter *vp_fill_holes(vp_filter *mask);
VP_API vp_filter *vp_distance(vp_filter *mask);
VP_API vp_filter *vp_maxima(vp_filter *input, int radius);
VP_API vp_filter *vp_watershed(vp_filter *input, vp_filter *markers);
VP_API vp_filter *vp_relabel(vp_filter *labels);
/* Its table is "objects". */
VP_API vp_filter *vp_measure(vp_filter *labels);

/* `seeds` holds the x, y and z of each of `seed_count` pixels; z is 0 in a picture. */
VP_API vp_filter *vp_region_grow(vp_filter *input, const int64_t *seeds, size_t seed_count,
                                 double lower, double upper);
VP_API vp_filter *vp_fast_marching(vp_filter *speed, const int64_t *seeds, size_t seed_count);
VP_API vp_filter *vp_level_set(vp_filter *start, vp_filter *feature);

#endif
