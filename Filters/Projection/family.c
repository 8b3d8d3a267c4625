/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_flat_field_class, vp_remove_outliers_class, vp_paganin_class,
    vp_minus_log_class, vp_remove_stripes_class;

const vp_filter_class *const vp_projection_family[] = {
    &vp_flat_field_class, &vp_remove_outliers_class, &vp_paganin_class,
    &vp_minus_log_class,  &vp_remove_stripes_class,  NULL};
