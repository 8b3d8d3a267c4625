/* Takes a chain of fused steps, or a step alone, through its passes. `first` is its first step.
 * A failure's message names the step. */
#ifndef VP_CORE_CHAIN_H
#define VP_CORE_CHAIN_H

#include "Core/plan.h"

/* Chooses the first pass. vp_chain_stop() must follow, after a failure too. */
vp_status vp_chain_start(const vp_plan *plan, vp_step *first);
/* The type and components of the image that the filter's VP_PASS_STEP makes, on its result's grid.
 */
vp_info vp_chain_step_info(const vp_filter *filter);
/* Makes `first->out`, unless the pass is a scan. */
vp_status vp_chain_make_output(const vp_plan *plan, vp_step *first);
/* Runs the present pass over `region`. `stage` is only for the spans. */
vp_status vp_chain_run(vp_plan *plan, vp_step *first, const vp_region *region, const vp_piece *out,
                       vp_stage stage);
/* Ends the present pass, and chooses the next. A writer only starts to wait. */
vp_status vp_chain_advance(const vp_plan *plan, vp_step *first);
void vp_chain_stop(const vp_plan *plan, vp_step *first, vp_status status);
/* Stops the writers that wait, and lets them finish in turn while `status`, the update's so far, is
 * VP_OK. Writers finish last, so that a failure of the work replaces no file, and none that is
 * still to be read. If one fails, the message names those that had finished. */
vp_status vp_chain_commit_all(vp_plan *plan, vp_status status);

/* For the `next_pass` of a measuring step that also writes a file, as it chooses VP_PASS_DONE. The
 * step then waits as a writer does, and the hook is called once more if all else has succeeded. */
void vp_chain_finish_last(const vp_filter *filter);
/* Whether the update is only being timed, and so must write no file. */
bool vp_chain_rehearses(const vp_filter *filter);

#endif
