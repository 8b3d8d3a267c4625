/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_forward_project_class, vp_cgls_class, vp_sirt_class;

const vp_filter_class *const vp_iterative_family[] = {&vp_forward_project_class, &vp_cgls_class,
                                                      &vp_sirt_class, NULL};
