/* Derivatives and edges. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_EDGE_H
#define VOXPIPE_CATALOGUE_EDGE_H

VP_API vp_filter *vp_gradient_magnitude(vp_filter *input);
VP_API vp_filter *vp_laplacian(vp_filter *input);

#endif
