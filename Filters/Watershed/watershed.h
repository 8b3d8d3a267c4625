/* What watershed's descriptor and its two back ends share.
 *
 * A flood by a priority queue is sequential, but its outcome has four steps that are not:
 *   1. Merging basins raises each cell to the level at which the water reaches it.
 *   2. On the plateaus of those levels, lakes included, a search counts the steps from the shore.
 *   3. Each cell links to the neighbour with the least level and steps.
 *   4. The links lead to the markers.
 * The first two have one answer in whatever order they are worked out. */
#ifndef VP_FILTERS_WATERSHED_WATERSHED_H
#define VP_FILTERS_WATERSHED_WATERSHED_H

#include "terrain.h"

/* The inputs. The last, if it is connected, has the markers' pieces labelled. */
enum { VP_WATERSHED_MARKERS = 1, VP_WATERSHED_MASK, VP_WATERSHED_PIECES };

/* Chooses the input that has the labels, from what was seen of the markers. */
vp_status vp_watershed_choose(const vp_filter *part, const uint32_t seen[VP_SEEN_WORDS],
                              int *input);

vp_status vp_watershed_on_host(vp_job *job, const vp_filter *part, const vp_terrain *terrain);
vp_status vp_watershed_on_device(vp_job *job, const vp_filter *part, const vp_terrain *terrain,
                                 bool full);

/* For `expand`: the part `labels`, of that type, or one after it if the filter's is narrower. */
vp_filter *vp_watershed_guard(vp_filter *filter, vp_filter *labels, vp_type type);

#endif
