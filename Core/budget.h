/* Whether a plan's work fits the memory of the host and of its devices. These are estimates; an
 * update that runs out all the same is tried again with smaller tiles. */
#ifndef VP_CORE_BUDGET_H
#define VP_CORE_BUDGET_H

#include "Core/plan.h"

vp_load vp_budget_room(const vp_plan *plan);
/* Its `host` alone, which takes no walk over the steps. */
double vp_budget_host_room(const vp_plan *plan);

/* The budgets whose room would be `need`, and one of them as an option's value. */
vp_load vp_budget_for(const vp_plan *plan, vp_load need);
vp_short_text vp_budget_text(double bytes);

/* The most that is held at once while the steps that are `in_tile` make their `tile`s. */
vp_load vp_budget_need(vp_plan *plan);
/* What a step needs only while it runs: the images between its passes, on a device those between
 * a separable filter's, a global filter's scratch memory, and a host hook's conversions. */
vp_load vp_budget_working(const vp_plan *plan, const vp_step *step, const vp_region *tile);

static inline vp_load vp_load_plus(vp_load a, vp_load b)
{
    return (vp_load){a.host + b.host, a.device + b.device, fmax(a.buffer, b.buffer)};
}

static inline vp_load vp_load_larger(vp_load a, vp_load b)
{
    return (vp_load){fmax(a.host, b.host), fmax(a.device, b.device), fmax(a.buffer, b.buffer)};
}

static inline bool vp_load_fits(vp_load need, vp_load room)
{
    return need.host <= room.host && need.device <= room.device && need.buffer <= room.buffer;
}

/* Whether every running step can make its whole region at once. */
bool vp_budget_holds_whole(vp_plan *plan);

#endif
