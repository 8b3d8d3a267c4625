/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_relabel_class, vp_measure_class;

const vp_filter_class *const vp_objects_family[] = {&vp_relabel_class, &vp_measure_class, NULL};
