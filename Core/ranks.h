/* An update that is divided among ranks.
 *
 * A step that scans, iterates or writes is divided: each rank takes a portion of its image, and
 * requests tell the steps before it what that needs. Everything else is each rank's own affair:
 * its devices, its fusion, its tiles. A rank sweeps until all that is left waits for the others.
 * Which steps those are follows from the graph alone, so all ranks meet for the same ones.
 *
 * Every exchange begins with an agreement that nobody has failed, and nothing can fail within it.
 * So a rank that fails anywhere just returns, and its next agreement pairs with whichever one the
 * others are in. After a failed agreement there are no more messages. */
#ifndef VP_CORE_RANKS_H
#define VP_CORE_RANKS_H

#include "Core/pipeline.h"

#include <voxpipe/ranks.h>

enum { VP_MOST_MESSAGE_BYTES = 1 << 20 };

typedef struct vp_company {
    vp_ranks ranks;
    uint64_t fingerprint; /* of the present plan */
    vp_status verdict;    /* of its agreements so far, with the message */
    char reason[VP_MESSAGE_BYTES];
} vp_company;

/* registry.c: the filters that may be divided although they, or their parts, have several passes
 * or are global. Ends with NULL. */
extern const vp_filter_class *const vp_divisible_filters[];

/* ---- ranks.c. All ranks make these calls in the same order, on the updating thread ---- */

/* Returns the worst of the ranks' statuses, with its message. Without ranks, that is `status`. */
vp_status vp_ranks_agree(const vp_pipeline *pipeline, vp_status status);
/* These agree, and then replace each of `count` uint64_t with the ranks' sum, or their greatest.
 * Where all others give zeros, either one hands a rank's bytes to all. */
vp_status vp_ranks_add(const vp_pipeline *pipeline, void *words, size_t count);
vp_status vp_ranks_most(const vp_pipeline *pipeline, void *words, size_t count);
/* The table's `exchange`, for any length. It must follow an agreement. */
vp_status vp_ranks_exchange(const vp_pipeline *pipeline, int to, const void *sent,
                            size_t sent_bytes, int from, void *received, size_t received_bytes);

/* ---- portions.c ---- */

/* The axis along which an image is divided, and how many ranks get a portion: the first ones. */
int vp_portion_axis(const vp_info *info);
int vp_portion_count(const vp_info *info, int ranks);
/* It has no pixels if the rank gets none. */
vp_region vp_portion_of(const vp_info *info, int rank, int ranks);
/* The second pass, for this rank: refuses what cannot be divided, and narrows the regions. */
vp_status vp_plan_divide(struct vp_plan *plan);

/* ---- meeting.c ---- */

/* Ends the passes of the steps that await the other ranks. `any` is whether there were some. */
vp_status vp_plan_meet(struct vp_plan *plan, bool *any);

#endif
