/* What the linear smoothing filters share: a kernel for each axis, and the choice of how to apply
 * it. Short ones go to the separable engine together; each long one is a part with running sums. */
#ifndef VP_FILTERS_SMOOTHING_WEIGHTS_H
#define VP_FILTERS_SMOOTHING_WEIGHTS_H

#include "Filters/Smoothing/running.h"

/* The state of each of these filters. */
typedef struct vp_weights {
    double *half[3]; /* as for vp_run_separable() */
    int radius[3];
    bool odd[3];
    vp_running running[3]; /* for the long ones */
} vp_weights;

#define VP_WEIGHTS_NON_FINITE                                                                      \
    "A NaN or an infinity makes the pixels within the kernel's reach NaN or infinite, and no "     \
    "others."

/* For `inform`: makes room for the weights of one axis. */
vp_status vp_weights_new(vp_filter *filter, vp_outline *outline, int axis, double radius);
/* Whether running sums with this many terms would be quicker than the separable engine. */
bool vp_weights_are_long(const vp_filter *filter, int axis, int terms);

/* For `expand`, once `running` is filled in: the last part, or the filter if no axis is long. */
vp_filter *vp_weights_parts(vp_filter *filter);

/* Hooks. This `expand` fits waves to each long kernel. */
vp_filter *vp_weights_expand(vp_filter *filter, const vp_outline *outline);
vp_status vp_weights_generate(vp_job *job, const vp_filter *filter, const vp_region *region);
void vp_weights_clear(vp_filter *filter);

#endif
