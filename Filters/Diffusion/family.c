/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_bilateral_class, vp_anisotropic_diffusion_class,
    vp_curvature_flow_class;

const vp_filter_class *const vp_diffusion_family[] = {
    &vp_bilateral_class, &vp_anisotropic_diffusion_class, &vp_curvature_flow_class, NULL};
