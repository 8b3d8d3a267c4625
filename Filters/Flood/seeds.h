/* The parameter `seeds`: pixels that a filter starts from, as x,y,z,x,y,z,...
 *
 * Six numbers could be two triples or three pairs, so a picture's seeds have a z too, which is 0.
 * Only a lone seed may leave it out. */
#ifndef VP_FILTERS_FLOOD_SEEDS_H
#define VP_FILTERS_FLOOD_SEEDS_H

#include <voxpipe/filter.h>

#define VP_SEEDS_PARAMETER                                                                         \
    {                                                                                              \
        "seeds", VP_PARAMETER_INTEGER, NULL,                                                       \
            "the x,y,z of each pixel to start from, counted from 0; in a picture z is 0, and a "   \
            "lone seed may be x,y",                                                                \
            VP_PARAMETER_REQUIRED | VP_PARAMETER_LIST                                              \
    }

/* In memory order, with none twice. */
typedef struct vp_seeds {
    int64_t (*at)[3];
    size_t count;
} vp_seeds;

/* For `inform`. On VP_OK there is at least one seed, all are inside the first input, and the caller
 * frees `at`, usually in its `clear` hook. On failure `seeds` is empty. */
vp_status vp_seeds_get(const vp_filter *filter, vp_seeds *seeds);

/* For a constructor: sets the parameter from `count` triples. A failure is left on the filter, for
 * vp_filter_checked(). Accepts NULL. */
void vp_seeds_set(vp_filter *filter, const int64_t *xyz, size_t count);

#endif
