/* Whether a plan's work fits the memory of the host and of its devices. These are estimates; an
 * update that runs out all the same is tried again with smaller tiles. */
#ifndef VP_CORE_BUDGET_H
#define VP_CORE_BUDGET_H

#include "Core/plan.h"

vp_load vp_budget_room(const vp_plan *plan);

static inline bool vp_load_fits(vp_load need, vp_load room)
{
    return need.host <= room.host && need.device <= room.device && need.buffer <= room.buffer;
}

/* Whether every running step can make its whole region at once. */
bool vp_budget_holds_whole(vp_plan *plan);

#endif
