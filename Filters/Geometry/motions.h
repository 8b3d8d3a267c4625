/* Finds chains of alignments that would move an image twice, or leave a stage out. */
#ifndef VP_FILTERS_GEOMETRY_MOTIONS_H
#define VP_FILTERS_GEOMETRY_MOTIONS_H

#include <voxpipe/filter.h>

/* For `inform`, of a filter that applies its transform, and the field at the input `field` unless
 * that is 0, to its first input. It warns, and knows nothing of what comes from files. */
void vp_check_motions(const vp_filter *filter, int field);

#endif
