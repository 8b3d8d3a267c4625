/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_distance_class, vp_fast_marching_class;

const vp_filter_class *const vp_distance_family[] = {&vp_distance_class, &vp_fast_marching_class,
                                                     NULL};
