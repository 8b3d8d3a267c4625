/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_cast_class, vp_copy_class, vp_add_class, vp_subtract_class,
    vp_multiply_class, vp_divide_class, vp_minimum_class, vp_maximum_class, vp_expr_class,
    vp_clamp_class, vp_rescale_class, vp_normalize_class, vp_threshold_class, vp_otsu_class,
    vp_mask_class, vp_channel_class, vp_compose_class;

const vp_filter_class *const vp_point_family[] = {
    &vp_cast_class,      &vp_copy_class,     &vp_add_class,
    &vp_subtract_class,  &vp_multiply_class, &vp_divide_class,
    &vp_minimum_class,   &vp_maximum_class,  &vp_expr_class,
    &vp_clamp_class,     &vp_rescale_class,  &vp_normalize_class,
    &vp_threshold_class, &vp_otsu_class,     &vp_mask_class,
    &vp_channel_class,   &vp_compose_class,  NULL};
