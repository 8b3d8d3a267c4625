/* Point filters. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_POINT_H
#define VOXPIPE_CATALOGUE_POINT_H

VP_API vp_filter *vp_cast(vp_filter *input, vp_type type);
VP_API vp_filter *vp_copy(vp_filter *input);
VP_API vp_filter *vp_add(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_add_value(vp_filter *input, double value);
VP_API vp_filter *vp_subtract(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_subtract_value(vp_filter *input, double value);
VP_API vp_filter *vp_multiply(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_multiply_value(vp_filter *input, double value);
VP_API vp_filter *vp_divide(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_divide_value(vp_filter *input, double value);
VP_API vp_filter *vp_minimum(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_minimum_value(vp_filter *input, double value);
VP_API vp_filter *vp_maximum(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_maximum_value(vp_filter *input, double value);
VP_API vp_filter *vp_expr(vp_filter *input, const char *expression);
VP_API vp_filter *vp_clamp(vp_filter *input, double lower, double upper);
VP_API vp_filter *vp_rescale(vp_filter *input, double out_min, double out_max);
VP_API vp_filter *vp_normalize(vp_filter *input);
VP_API vp_filter *vp_threshold(vp_filter *input, double lower, double upper);
VP_API vp_filter *vp_otsu(vp_filter *input);
VP_API vp_filter *vp_mask(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_channel(vp_filter *input, int index);
/* For more than two images, give vp_set_inputs() the whole list for "with". */
VP_API vp_filter *vp_compose(vp_filter *input, vp_filter *with);

#endif
