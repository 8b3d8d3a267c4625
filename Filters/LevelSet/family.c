/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_level_set_class;

const vp_filter_class *const vp_level_set_family[] = {&vp_level_set_class, NULL};
