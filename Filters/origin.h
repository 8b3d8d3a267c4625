/* Which step made an input, so that `inform` can warn of steps that are joined by mistake. */
#ifndef VP_FILTERS_ORIGIN_H
#define VP_FILTERS_ORIGIN_H

#include "Core/builtin.h"
#include "Core/pipeline.h"

#include <string.h>

/* It looks past writers and measuring steps. NULL if there is no such input, or if the filter is a
 * part, which no user has joined. */
static inline const vp_filter *vp_origin(const vp_filter *filter, int input)
{
    const vp_filter *step = filter && !filter->whole ? vp_filter_input(filter, input) : NULL;
    while (step && vp_filter_passes_on(step)) step = vp_filter_input(step, 0);
    return step;
}

static inline bool vp_origin_is(const vp_filter *step, const char *name)
{
    return step && step->descriptor == vp_builtin_find(name);
}

/* For a filter that takes all that is not 0 as inside. */
static inline void vp_warn_of_level_set(const vp_filter *filter)
{
    if (vp_origin_is(vp_origin(filter, 0), "level_set"))
        vp_warn(filter, "the result of level_set is no mask, but negative inside and positive "
                        "outside; put 'threshold upper=0' after it");
}

#endif
