/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_label_class, vp_fill_holes_class, vp_region_grow_class;

const vp_filter_class *const vp_label_family[] = {&vp_label_class, &vp_fill_holes_class,
                                                  &vp_region_grow_class, NULL};
