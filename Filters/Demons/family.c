/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_demons_class, vp_jacobian_class;

const vp_filter_class *const vp_demons_family[] = {&vp_demons_class, &vp_jacobian_class, NULL};
