/* Labels among ranks. Each has numbered the objects of its own portion. */
#ifndef VP_FILTERS_LABEL_SEAMS_H
#define VP_FILTERS_LABEL_SEAMS_H

#include "host.h"

/* All ranks call it, after vp_label_pieces(). It joins the objects that touch across their faces,
 * and leaves the labels and the count of the whole image. */
vp_status vp_label_across_ranks(const vp_runs *runs, vp_object_count *count);

/* spread.c, for `expand`: gives any region of u32 labels that each rank can make only for its own
 * portion. */
vp_filter *vp_part_spread(vp_filter *whole, vp_filter *labels);

#endif
