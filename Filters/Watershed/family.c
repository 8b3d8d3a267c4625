/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

const vp_filter_class *const vp_watershed_family[] = {NULL};
