/* Smoothing that keeps edges. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_DIFFUSION_H
#define VOXPIPE_CATALOGUE_DIFFUSION_H

VP_API vp_filter *vp_bilateral(vp_filter *input, double sigma, double range_sigma);
VP_API vp_filter *vp_anisotropic_diffusion(vp_filter *input, int iterations);
VP_API vp_filter *vp_curvature_flow(vp_filter *input, int iterations);

#endif
