/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_phantom_class, vp_constant_class, vp_noise_class;

const vp_filter_class *const vp_source_family[] = {&vp_phantom_class, &vp_constant_class,
                                                   &vp_noise_class, NULL};
