/* The CPU's inner loops, which take a row as runs of equal labels. */
#ifndef VP_FILTERS_OBJECTS_RUNS_H
#define VP_FILTERS_OBJECTS_RUNS_H

#include "Filters/Objects/inventory.h"
#include "Filters/level.h"

enum { VP_LONGEST_ROW = 1024 };

/* The background is left out. */
typedef struct vp_label_run {
    uint64_t label;
    int start, length;
} vp_label_run;

/* Each is by the pixel type, and takes from 1 to VP_LONGEST_ROW samples. */
typedef struct vp_run_loops {
    /* Returns how many runs there are, or -1 - x if the sample at x is no label. */
    int (*find[VP_F64 + 1])(const void *labels, int count, vp_label_run *runs);
    /* `readable` is how many samples there are from the run's start on. The product of the scales
     * is 2^shift, which one number may not hold. */
    void (*add_levels[VP_F64 + 1])(vp_levels *to, const void *values, int count, int readable,
                                   const double scales[2]);
} vp_run_loops;

VP_DECLARE_LEVELS(vp_run_loops, vp_run_loops);

/* A tile's rows are too far apart for the processor to foresee. */
static inline void vp_fetch_ahead(const char *start, ptrdiff_t bytes)
{
    for (ptrdiff_t done = 0; done < bytes; done += 64) __builtin_prefetch(start + done);
}

#endif
