/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_maxima_class, vp_watershed_class;

const vp_filter_class *const vp_watershed_family[] = {&vp_maxima_class, &vp_watershed_class, NULL};
