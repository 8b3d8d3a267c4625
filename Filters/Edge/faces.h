/* Native loops over each sample and its six nearest neighbours, for what the stencil engine cannot
 * do: change the number of components, or see the neighbours in two images. */
#ifndef VP_FILTERS_EDGE_FACES_H
#define VP_FILTERS_EDGE_FACES_H

#include "Filters/level.h"

/* A run of samples, and its neighbours along three axes. Past an edge they are the run itself. */
typedef struct vp_faces {
    const void *centre, *before[3], *after[3];
} vp_faces;

/* Makes the results for `count` samples. `in` has one entry for each input. */
typedef void vp_faces_row(void *out, const vp_faces *in, const double *args, ptrdiff_t count);

typedef struct vp_faces_loop {
    vp_faces_row *f32, *f64;
} vp_faces_loop;

/* Makes the job's region from the filter's one or two inputs, in its real type. It must have
 * requested a pixel more of each, along those of `axes` that are longer than 1. */
vp_status vp_run_faces(vp_job *job, const vp_filter *filter, const vp_faces_loop *loop,
                       const int32_t axes[3], const double *args);

typedef struct vp_edge_loops {
    /* For 1 to 3 axes. The args are a matrix with rows of 3, which multiplies the differences. */
    vp_faces_loop gradient[3];
    /* See ridge.h; the args are its bounds. */
    vp_faces_loop ridge;
} vp_edge_loops;

VP_DECLARE_LEVELS(vp_edge_loops, vp_edge_loops);

#endif
