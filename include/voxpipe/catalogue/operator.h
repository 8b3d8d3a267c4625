/* Whole-image operators. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_OPERATOR_H
#define VOXPIPE_CATALOGUE_OPERATOR_H

/* `axis` is "x", "y", "z" or "t". */
VP_API vp_filter *vp_prefix_sum(vp_filter *input, const char *axis);
VP_API vp_filter *vp_poisson(vp_filter *input, double weight);

#endif
