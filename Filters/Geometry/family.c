/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_crop_class, vp_pad_class, vp_flip_class, vp_permute_class,
    vp_reorient_class, vp_bin_class, vp_collapse_class, vp_resample_class, vp_change_geometry_class;

const vp_filter_class *const vp_geometry_family[] = {&vp_crop_class,
                                                     &vp_pad_class,
                                                     &vp_flip_class,
                                                     &vp_permute_class,
                                                     &vp_reorient_class,
                                                     &vp_bin_class,
                                                     &vp_collapse_class,
                                                     &vp_resample_class,
                                                     &vp_change_geometry_class,
                                                     NULL};
