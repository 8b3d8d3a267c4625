/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_dilate_class, vp_erode_class, vp_opening_class, vp_closing_class,
    vp_tophat_class;

const vp_filter_class *const vp_morphology_family[] = {&vp_dilate_class,  &vp_erode_class,
                                                       &vp_opening_class, &vp_closing_class,
                                                       &vp_tophat_class,  NULL};
