/* What a step requests depends on its transform. So an update that has to find one first does that
 * in a plan of its own, a stage, and then plans again. */
#ifndef VP_CORE_STAGES_H
#define VP_CORE_STAGES_H

#include "Core/plan.h"

/* If a step of the plan awaits a transform, makes the plan the stage that finds it. Call it after
 * the information pass. */
bool vp_plan_make_stage(vp_plan *plan);
/* After a stage has run: marks the images that it has kept for the later plans. */
void vp_plan_mark_carried(const vp_plan *plan);
/* Frees those images, except any that the update was to keep anyway: the image of `target`, which
 * may be NULL, and then also the sources'. */
void vp_pipeline_drop_carried(const vp_pipeline *pipeline, const vp_filter *target);

#endif
