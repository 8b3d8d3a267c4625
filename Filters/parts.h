/* For `expand` hooks. */
#ifndef VP_FILTERS_PARTS_H
#define VP_FILTERS_PARTS_H

#include <voxpipe/filter.h>

/* An input as f32: the step itself, or a part that casts it. */
static inline vp_filter *vp_part_floats(const vp_filter *filter, int input)
{
    vp_filter *source = vp_filter_input(filter, input);
    return vp_filter_input_info(filter, input)->type == VP_F32 ? source : vp_cast(source, VP_F32);
}

/* An input as u8 with the same zeros: the step itself, or a part that gives 1 for all the rest. */
static inline vp_filter *vp_part_mask(const vp_filter *filter, int input)
{
    vp_filter *source = vp_filter_input(filter, input);
    if (vp_filter_input_info(filter, input)->type == VP_U8) return source;
    vp_filter *mask = vp_threshold(source, 0, 0);
    vp_set_number(mask, "inside", 0);
    vp_set_number(mask, "outside", 1);
    return mask;
}

#endif
