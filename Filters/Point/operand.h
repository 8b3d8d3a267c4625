/* The second operand of a point filter: an image or a number. */
#ifndef VP_FILTERS_POINT_OPERAND_H
#define VP_FILTERS_POINT_OPERAND_H

#include <voxpipe/filter.h>

/* `with` and `value`, and an `inform` hook that asks for exactly one of them. */
extern const vp_parameter vp_operand_parameters[];
vp_status vp_operand_check(vp_filter *filter, vp_outline *outline);

/* The two constructors of the filter `name`. */
vp_filter *vp_operand_image(const char *name, vp_filter *input, vp_filter *with);
vp_filter *vp_operand_value(const char *name, vp_filter *input, double value);

#endif
