/* The CT projector, and reconstructions that iterate with it. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_ITERATIVE_H
#define VOXPIPE_CATALOGUE_ITERATIVE_H

VP_API vp_filter *vp_forward_project(vp_filter *input, int64_t views);
VP_API vp_filter *vp_cgls(vp_filter *input, int iterations);
VP_API vp_filter *vp_sirt(vp_filter *input, int iterations);

#endif
