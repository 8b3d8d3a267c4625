/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_median_class, vp_rank_class;

const vp_filter_class *const vp_rank_family[] = {&vp_median_class, &vp_rank_class, NULL};
