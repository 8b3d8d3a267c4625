/* Labels on the host, from a whole image of words (see Flood/words.h).
 *
 * Each volume's rows are cut into slabs. A thread unites a slab's runs (see touch.h) into pieces,
 * which it numbers in raster order. Then the threads unite the pieces where slabs meet. A set's
 * root is always its lowest member, so numbering the roots gives raster order, however the slabs
 * were cut. Any region of the labels can then be painted from the tables.
 *
 * Every stage goes through the tables from front to back, so they may be in temporary files. */
#ifndef VP_FILTERS_LABEL_RUNS_H
#define VP_FILTERS_LABEL_RUNS_H

#include "Core/image.h"
#include "Filters/level.h"
#include "device.h"

/* How many come before the slab's own, in all volumes. */
typedef struct vp_slab {
    uint64_t runs, pieces;
} vp_slab;

/* A row's runs, by their numbers within its slab. */
typedef struct vp_row_runs {
    uint32_t first, count;
} vp_row_runs;

enum { VP_RUNS_IMAGES = 5 };

/* Rows and slabs are numbered through all volumes. */
typedef struct vp_runs {
    const vp_filter *filter;
    const struct vp_run_loops *loops;
    bool full;
    vp_view words;
    int64_t volume_rows, slab_rows, volume_slabs, slab_count;
    vp_slab *slabs; /* with one more, for the totals */
    vp_row_runs *rows;
    uint32_t *run_pieces;             /* each run's parent, and then its piece, within its slab */
    uint64_t *piece_labels;           /* each piece's parent, and then its label */
    vp_image *images[VP_RUNS_IMAGES]; /* these hold the words and the tables */
    int image_count;
    vp_object_count count;
} vp_runs;

/* runs.level.h */
typedef struct vp_run_loops {
    /* These two leave the slab's own count in its vp_slab. */
    void (*count_runs)(const vp_runs *runs, int64_t slab);
    void (*find_pieces)(const vp_runs *runs, int64_t slab);
    /* Unites the slab's pieces with those of earlier slabs. */
    void (*join_pieces)(const vp_runs *runs, int64_t slab);
    /* Sets a part of the view, past the caches if it `streams`. */
    void (*paint)(const vp_runs *runs, const vp_view *labels, const vp_region *part, bool streams);
} vp_run_loops;

VP_DECLARE_LEVELS(vp_run_loops, vp_run_loops);

/* Between two of the filter's passes. `runs` starts as zeros; free it even if this fails. */
vp_status vp_runs_label(vp_runs *runs, vp_filter *filter, vp_image *words, bool full);
/* Makes the job's region of the u32 result. Several jobs may do so at once. */
vp_status vp_runs_paint(const vp_runs *runs, vp_job *job);
/* Leaves zeros. */
void vp_runs_free(vp_runs *runs);

#endif
