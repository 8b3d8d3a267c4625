/* Aligning one image with another. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_REGISTRATION_H
#define VOXPIPE_CATALOGUE_REGISTRATION_H

/* See also vp_result_transform(). */
VP_API vp_filter *vp_register(vp_filter *moving, vp_filter *fixed);
VP_API vp_filter *vp_demons(vp_filter *moving, vp_filter *fixed);
VP_API vp_filter *vp_jacobian(vp_filter *field);

#endif
