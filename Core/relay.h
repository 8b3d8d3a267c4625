/* Takes numbered tiles through three stages that run side by side. */
#ifndef VP_CORE_RELAY_H
#define VP_CORE_RELAY_H

#include <voxpipe/voxpipe.h>

/* These are also the lanes of a vp_span. */
typedef enum vp_stage { VP_STAGE_COMPUTE, VP_STAGE_AHEAD, VP_STAGE_BEHIND } vp_stage;

typedef vp_status vp_stage_function(void *user, size_t tile);

/* Each tile goes through `ahead`, `compute` and `behind` in turn, and each stage takes the tiles in
 * order. The caller computes. A stage that is `apart` gets a thread, if the system has one, and is
 * then at most one tile ahead of the computing, or behind it. */
typedef struct vp_relay {
    vp_stage_function *stages[3]; /* by vp_stage */
    bool apart[3];
    void *user;
    size_t tiles;
    bool eager; /* see vp_signal */
} vp_relay;

/* The tiles that can be in the stages' hands at once, with the one that is to be next. */
enum { VP_RELAY_TILES = 4 };

/* After a failure no stage starts another tile, and the first message becomes the caller's. */
vp_status vp_relay_run(const vp_relay *relay);

#endif
