/* What a child of fork() makes of its parent's contexts. It has none of their threads, so they
 * start again. No OpenCL driver works there once the parent has started it, and most hang; so the
 * devices count as lost, and nothing of theirs is ever handed back to the driver. */
#ifndef VP_CORE_FORK_H
#define VP_CORE_FORK_H

#include "Core/context.h"

/* From when a context is complete until it starts to be freed. */
vp_status vp_fork_add_context(vp_context *context);
void vp_fork_remove_context(vp_context *context);

/* Comes before each use of the back end. It fails in a child whose parent had used it. */
vp_status vp_fork_claim_backend(void);

#endif
