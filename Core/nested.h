/* A pipeline that a filter runs between two of its passes, from its `next_pass` hook. It has a plan
 * of its own, and so splits and streams by itself. */
#ifndef VP_CORE_NESTED_H
#define VP_CORE_NESTED_H

#include "Core/pipeline.h"

/* An empty pipeline on the filter's context, or NULL. */
vp_pipeline *vp_nested_new(const vp_filter *filter);
/* Puts the steps that it has so far on the filter's devices. */
void vp_nested_place(const vp_filter *filter, vp_pipeline *nested);
/* Frees it, and counts its steps' time as the filter's. Accepts NULL. */
void vp_nested_free(vp_filter *filter, vp_pipeline *nested);

/* Reports how much of the filter's work is done; fails if its update has been cancelled. */
vp_status vp_nested_progress(const vp_filter *filter, double fraction);

/* The whole image that the filter's latest VP_PASS_STEP made, which is lent. */
vp_image *vp_nested_input(const vp_filter *filter);
/* The whole image of an input on its own grid whose port `is_lent`, once a pass has run. */
vp_image *vp_nested_lent(const vp_filter *filter, int input);
/* Retains `image` as the first input from now on. It is like what a VP_PASS_STEP makes. */
vp_status vp_nested_replace_input(const vp_filter *filter, vp_image *image);

/* For an image of the filter's own that its next pass will use as `intent` says: if the update is
 * tiled, moves it out of the tiles' way. */
vp_status vp_nested_set_aside(const vp_filter *filter, vp_image *image, vp_intent intent);

#endif
