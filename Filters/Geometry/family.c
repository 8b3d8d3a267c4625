/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_crop_class;

const vp_filter_class *const vp_geometry_family[] = {&vp_crop_class, NULL};
