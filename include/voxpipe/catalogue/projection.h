/* What is done to CT projections before reconstruction. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_PROJECTION_H
#define VOXPIPE_CATALOGUE_PROJECTION_H

VP_API vp_filter *vp_flat_field(vp_filter *input, vp_filter *flat);
VP_API vp_filter *vp_minus_log(vp_filter *input);
VP_API vp_filter *vp_remove_outliers(vp_filter *input);
VP_API vp_filter *vp_remove_stripes(vp_filter *input);
/* Set its energy and distance. */
VP_API vp_filter *vp_paganin(vp_filter *input);

#endif
