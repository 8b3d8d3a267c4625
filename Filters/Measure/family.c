/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_statistics_class, vp_histogram_class, vp_compare_class,
    vp_inner_product_class, vp_preview_class;

const vp_filter_class *const vp_measure_family[] = {&vp_statistics_class, &vp_histogram_class,
                                                    &vp_compare_class,    &vp_inner_product_class,
                                                    &vp_preview_class,    NULL};
