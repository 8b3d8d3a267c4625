/* What Reduce and Scan share. A job takes its region run by run; the totals of the runs meet on
 * the host, which puts them in memory order. */
#ifndef VP_GPU_SKELETONS_FOLD_H
#define VP_GPU_SKELETONS_FOLD_H

#include "GPU/Skeletons/skeleton.h"

/* Through these, Reduce reads the inputs of a map before it, in place of the map's result. */
enum {
    VP_ELEMENT_PORTS = 2,
    VP_CONTAINER_PORTS = 4,
    VP_MAP_PORTS = VP_ELEMENT_PORTS + VP_CONTAINER_PORTS
};

/* Consecutive elements, at offsets in bytes: a feed's, or else totals in `buffers[0]`. */
typedef struct vp_stretch {
    const vp_feed *feed;
    vp_scratch *buffers[2];
    int64_t at[2];
    int64_t start, count; /* `start` counts elements of the whole image */
} vp_stretch;

typedef struct vp_run_total {
    int64_t start, count;
    char value[VP_MOST_ELEMENT_BYTES];
} vp_run_total;

/* The filter's state. Jobs add to it under the pipeline's lock. */
typedef struct vp_fold_state {
    vp_run_total *runs;
    size_t count, capacity;
} vp_fold_state;

static inline const vp_c_type *vp_fold_type(const vp_filter *filter)
{
    return &vp_function_of(filter, 0)->is->result;
}

/* Checks the function against the input. */
vp_status vp_fold_inform(vp_filter *filter, int *lanes);
void vp_fold_finish(vp_filter *filter);

/* Makes the program. Its elements are the first input's or, unless that is NULL, `map`'s, whose
 * inputs are at the last VP_MAP_PORTS ports. With a NULL `feed` it takes only totals. */
void vp_glue_fold(vp_glue *glue, const vp_filter *map, bool scans, vp_feed *feed);
vp_stretch vp_stretch_of(const vp_feed *feed, const vp_region *run);
/* Leaves the totals of consecutive parts in new scratch memory. */
vp_status vp_fold_chunks(vp_glue *glue, const vp_stretch *from, vp_stretch *totals);
/* Writes the running totals, and gives the stretch whose last element is the total of all. */
vp_status vp_fold_spread(vp_glue *glue, const vp_stretch *from, vp_scratch *out, int64_t out_at,
                         vp_stretch *totals);

/* Records the last element of `totals` as the total of `run`. */
vp_status vp_fold_record(vp_job *job, const vp_stretch *run, const vp_stretch *totals);
/* Between passes: puts the runs in order. Then a job may fetch their totals. */
void vp_fold_sort(vp_filter *filter);
vp_status vp_fold_fetch(vp_job *job, vp_stretch *totals);

#endif
