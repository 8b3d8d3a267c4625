/* Grey-scale morphology, by default with a ball. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_MORPHOLOGY_H
#define VOXPIPE_CATALOGUE_MORPHOLOGY_H

VP_API vp_filter *vp_dilate(vp_filter *input, int radius);
VP_API vp_filter *vp_erode(vp_filter *input, int radius);
VP_API vp_filter *vp_opening(vp_filter *input, int radius);
VP_API vp_filter *vp_closing(vp_filter *input, int radius);
VP_API vp_filter *vp_tophat(vp_filter *input, int radius);

#endif
