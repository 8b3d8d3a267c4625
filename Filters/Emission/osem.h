/* A reconstruction, as the filter hands it to the skeletons or to native code. */
#ifndef VP_FILTERS_EMISSION_OSEM_H
#define VP_FILTERS_EMISSION_OSEM_H

#include "list_mode.h"

#define VP_WORK f64
#include <voxpipe/kernel/types.h>

#include <voxpipe/kernel/maths.h>

#include "model.h"

enum { VP_MOST_SUBSETS = 1000 };

typedef struct vp_osem_problem {
    vp_filter *filter; /* whose work this is */
    vp_file file;
    int64_t events;
    int subsets, iterations;
    pet_grid grid;
    vp_image *sensitivity; /* f32, finite and not negative */
    bool events_fit;       /* in memory all at once, on the host and the devices */
} vp_osem_problem;

typedef struct vp_osem_result {
    vp_image *image; /* the caller releases it, after a failure too */
    /* Over the events that this image explains: their number, and the sum of their pet_log_term().
     */
    int64_t used;
    double log_sum;
} vp_osem_result;

/* Subsets are consecutive runs of the file. This is where one begins. */
static inline int64_t vp_osem_first(const vp_osem_problem *problem, int subset)
{
    return problem->events * subset / problem->subsets;
}

static inline int64_t vp_osem_count(const vp_osem_problem *problem, int subset)
{
    return vp_osem_first(problem, subset + 1) - vp_osem_first(problem, subset);
}

/* Says that so many subsets are done; the likelihood counts as one more iteration. It fails if the
 * update has been cancelled. */
vp_status vp_osem_progress(const vp_osem_problem *problem, double subsets_done);

/* Both give the same bits. `pipeline` is empty, and `devices` is a list with OpenCL in it. */
vp_status vp_osem_by_skeletons(const vp_osem_problem *problem, vp_pipeline *pipeline,
                               const char *devices, vp_osem_result *result);
vp_status vp_osem_natively(const vp_osem_problem *problem, vp_osem_result *result);

#endif
