/* Evolving a level set, on the host or on a device. band.h describes the method. */
#ifndef VP_FILTERS_LEVELSET_EVOLVE_H
#define VP_FILTERS_LEVELSET_EVOLVE_H

#include "band.h"

#include <voxpipe/filter.h>

enum { VP_LEVEL_SET_ITERATIONS = 1000 }; /* the parameter's default */

enum { VP_EVOLVE_START, VP_EVOLVE_FEATURE, VP_EVOLVE_SMOOTH }; /* the part's inputs, all f32 */

typedef struct vp_evolution {
    vp_job *job;
    const vp_filter *filter; /* level_set itself */
    vp_band band;
    size_t tile_count;
    int64_t time, times;
    int64_t steps, most_steps;
    int64_t period;     /* the steps from one inspection to the next, or 0 for none */
    vp_band_tally last; /* the latest step's */
    struct vp_evolve_results *results;
} vp_evolution;

/* A back end calls these. The first sets the weights, given the greatest finite magnitude in the
 * feature, which only Chan-Vese needs. The second fails unless the start has a surface. */
void vp_evolution_weigh(vp_evolution *run, float peak);
vp_status vp_evolution_check(const vp_evolution *run, uint32_t signs);
/* Whether the step that is `ahead` after the next begins with an inspection. */
bool vp_evolution_inspects(const vp_evolution *run, int ahead);
/* Counts a step, and tells whether it is the last. */
bool vp_evolution_ends(vp_evolution *run, const vp_band_tally *tally);
vp_status vp_evolution_progress(const vp_evolution *run);

/* These take each time point in turn, and call vp_evolution_report() with each result's signs. */
vp_status vp_evolve_on_host(vp_evolution *run);
vp_status vp_evolve_on_device(vp_evolution *run);
void vp_evolution_report(vp_evolution *run, uint32_t signs);

/* The state of level_set itself: how the Gaussian of advection is divided. */
typedef struct vp_level_set_state {
    double sigma[3]; /* in pixels, for smoothing the whole feature */
    double blur[3];  /* for the band's */
} vp_level_set_state;

/* The part that does it all. Its further inputs are `feature` and `smooth`. */
extern const vp_filter_class vp_evolve_class;

bool vp_level_set_starts_from_mask(const vp_filter *filter);

/* The least spacing of the axes that are longer than 1. */
double vp_evolve_unit(const vp_info *info);

#endif
