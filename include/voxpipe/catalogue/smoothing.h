/* Linear smoothing. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_SMOOTHING_H
#define VOXPIPE_CATALOGUE_SMOOTHING_H

VP_API vp_filter *vp_gaussian(vp_filter *input, double sigma);
VP_API vp_filter *vp_discrete_gaussian(vp_filter *input, double sigma);
VP_API vp_filter *vp_recursive_gaussian(vp_filter *input, double sigma);
VP_API vp_filter *vp_mean(vp_filter *input, int radius);
VP_API vp_filter *vp_blur(vp_filter *input, int width);
VP_API vp_filter *vp_sharpen(vp_filter *input, int width);

#endif
