/* Measurements. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_MEASURE_H
#define VOXPIPE_CATALOGUE_MEASURE_H

VP_API vp_filter *vp_statistics(vp_filter *input);
VP_API vp_filter *vp_histogram(vp_filter *input, int bins);
VP_API vp_filter *vp_compare(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_inner_product(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_preview(vp_filter *input, const char *path);

#endif
