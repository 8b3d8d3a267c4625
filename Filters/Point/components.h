/* Moves components from a filter's inputs to its result, all of one type. */
#ifndef VP_FILTERS_POINT_COMPONENTS_H
#define VP_FILTERS_POINT_COMPONENTS_H

#include "Filters/level.h"

/* Where one of the result's components comes from. components.cl has it too. */
typedef struct vp_component_source {
    int32_t input, component;
} vp_component_source;

/* A `generate` hook's work. `sources` has an entry for each component, in the inputs' order. */
vp_status vp_move_components(vp_job *job, const vp_region *region,
                             const vp_component_source *sources, int count);

/* One row. Component c of pixel x comes from sample x * steps[c] of from[c]. */
typedef void vp_row_mover(void *to, const void *const *from, const int *steps, int components,
                          int64_t pixels);

typedef struct vp_component_loops {
    vp_row_mover *by_bytes[sizeof(uint64_t) + 1];
} vp_component_loops;

VP_DECLARE_LEVELS(vp_component_loops, vp_component_loops);

#endif
