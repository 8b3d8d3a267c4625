/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_prefix_sum_class, vp_poisson_class;

const vp_filter_class *const vp_operator_family[] = {&vp_prefix_sum_class, &vp_poisson_class, NULL};
