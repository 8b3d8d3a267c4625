/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_phantom_projections_class, vp_find_center_class,
    vp_ramp_filter_class, vp_backproject_class, vp_fbp_class;

const vp_filter_class *const vp_tomography_family[] = {
    &vp_phantom_projections_class, &vp_find_center_class, &vp_ramp_filter_class,
    &vp_backproject_class,         &vp_fbp_class,         NULL};
