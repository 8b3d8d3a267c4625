/* What every device needs done to a separable filter's weights. */
#ifndef VP_CORE_WEIGHTS_H
#define VP_CORE_WEIGHTS_H

#include "Core/device.h"

/* Beyond the image's own length, a border shows nothing new. So weights that reach further are
 * added to the nearer ones that see the same pixel, which bounds the work by the image's size.
 * `folded` starts as zeros. Returns the new radius. */
int vp_fold_weights(const double *weights, int radius, bool odd, vp_border border, int64_t size,
                    double *folded);

/* Takes a task's constant border through the y and x passes, rounding each step as they do. */
void vp_weigh_border(vp_task *task);

#endif
