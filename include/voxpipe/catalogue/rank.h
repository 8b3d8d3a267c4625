/* Rank filters. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_RANK_H
#define VOXPIPE_CATALOGUE_RANK_H

VP_API vp_filter *vp_median(vp_filter *input, int radius);
VP_API vp_filter *vp_rank(vp_filter *input, int radius, double percentile);

#endif
