/* The calling thread's reason for failing. vp_fail() itself is in filter.h. */
#ifndef VP_CORE_ERROR_H
#define VP_CORE_ERROR_H

#include <voxpipe/filter.h>

/* Room for a long path and a compiler's log. Longer messages are cut. */
enum { VP_MESSAGE_BYTES = 4096 };

static inline vp_status vp_fail_memory(void)
{
    vp_fail(VP_ERR_MEMORY, "out of memory");
    return VP_ERR_MEMORY;
}

static inline vp_status vp_fail_cancelled(void)
{
    vp_fail(VP_ERR_CANCELLED, "cancelled");
    return VP_ERR_CANCELLED;
}

/* What to return for a NULL handle. That is usually another call's failure, whose reason stays. */
vp_status vp_fail_null(void);

/* The status that this thread last gave to vp_fail(), for callers of functions that return NULL. */
vp_status vp_last_status(void);
/* Changes with each vp_fail() on this thread, and so tells whether a call has given a reason. */
unsigned vp_failure_count(void);

#endif
