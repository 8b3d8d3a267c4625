/* What the descriptor of maxima and its two back ends share.
 *
 * Basins merge only across passes that are too near their summits. One whose lowest pass is far
 * enough is a peak, and drains, and so does any that later joins it: that one's summit is nearer
 * to a pass that is no lower. The cells at a peak's own level are its top. */
#ifndef VP_FILTERS_WATERSHED_MAXIMA_H
#define VP_FILTERS_WATERSHED_MAXIMA_H

#include "terrain.h"

enum { VP_MAXIMA_MASK = 1 };

vp_status vp_maxima_on_host(vp_job *job, const vp_info *info, const vp_terrain *terrain);
vp_status vp_maxima_on_device(vp_job *job, const vp_info *info, const vp_terrain *terrain);

#endif
