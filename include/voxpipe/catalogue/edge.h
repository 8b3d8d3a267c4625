/* Derivatives and edges. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_EDGE_H
#define VOXPIPE_CATALOGUE_EDGE_H

VP_API vp_filter *vp_unsharp(vp_filter *input, double sigma);
VP_API vp_filter *vp_gradient(vp_filter *input);
VP_API vp_filter *vp_gradient_magnitude(vp_filter *input);
VP_API vp_filter *vp_laplacian(vp_filter *input);
VP_API vp_filter *vp_sobel(vp_filter *input);
VP_API vp_filter *vp_gaussian_laplace(vp_filter *input, double sigma);
VP_API vp_filter *vp_dog(vp_filter *input, double sigma, double sigma2);
VP_API vp_filter *vp_canny(vp_filter *input, double sigma, double lower, double upper);

#endif
