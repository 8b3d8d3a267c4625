/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_gaussian_class, vp_discrete_gaussian_class,
    vp_recursive_gaussian_class, vp_mean_class, vp_blur_class, vp_sharpen_class;

const vp_filter_class *const vp_smoothing_family[] = {&vp_gaussian_class,
                                                      &vp_discrete_gaussian_class,
                                                      &vp_recursive_gaussian_class,
                                                      &vp_mean_class,
                                                      &vp_blur_class,
                                                      &vp_sharpen_class,
                                                      NULL};
