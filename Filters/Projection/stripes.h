/* What the forms of remove_stripes share. They work on sort keys, with one for all NaNs.
 *
 * A column is sorted as entries that hold a key above its view, which settles ties. The network is
 * bitonic with every comparison ascending: the first stage of a merge pairs entries that mirror
 * each other. Entries past the end then stay there, so any number can be sorted. Up to three stages
 * are done at once, on eight entries in registers.
 *
 * The median runs along the columns with its window in order, one rank in each lane. */
#ifndef VP_FILTERS_PROJECTION_STRIPES_H
#define VP_FILTERS_PROJECTION_STRIPES_H

#include "Filters/level.h"

enum { VP_STRIPES_MOST_WIDTH = 255, VP_STRIPES_VIEW_BITS = 29 };

/* Some columns of one sinogram, with width - 1 more for the windows. A column is a sample, so the
 * next pixel is `step` columns on. */
typedef struct vp_stripes_tile {
    int64_t views, columns, step;
    int width;
    /* A row of keys for each view, which is read up to a vector past its end. The results replace
     * them, from the row's start. */
    char *rows;
    ptrdiff_t pitch_bytes;
    /* For each column, `ranks` keys in order and their views. That is a multiple of 16. */
    char *sorted;
    uint32_t *order;
    int64_t ranks;
    void *work; /* 64 bytes, aligned, for each view or each of the width, and one more */
} vp_stripes_tile;

typedef struct vp_stripes_loops {
    void (*run[sizeof(uint64_t) + 1])(const vp_stripes_tile *tile); /* for keys of 4 and 8 bytes */
} vp_stripes_loops;

VP_DECLARE_LEVELS(vp_stripes_loops, vp_stripes_loops);

vp_status vp_stripes_on_device(vp_job *job, const vp_region *region, int width);

#endif
