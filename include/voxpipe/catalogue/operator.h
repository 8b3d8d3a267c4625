/* Whole-image operators. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_OPERATOR_H
#define VOXPIPE_CATALOGUE_OPERATOR_H

/* `axis` is from 0 for x to 3 for time. */
VP_API vp_filter *vp_prefix_sum(vp_filter *input, int axis);
VP_API vp_filter *vp_poisson(vp_filter *input, double weight);

#endif
