/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_gradient_magnitude_class, vp_laplacian_class;

const vp_filter_class *const vp_edge_family[] = {&vp_gradient_magnitude_class, &vp_laplacian_class,
                                                 NULL};
