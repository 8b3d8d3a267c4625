/* The totals of statistics.kernel.h and compare.kernel.h on the CPU, straight from the pixels of
 * the commonest types. They have the reduce engine's bits: a cell's sums of short integers are
 * exact in any order, and floats are added in the engine's. */
#ifndef VP_FILTERS_MEASURE_DIRECT_H
#define VP_FILTERS_MEASURE_DIRECT_H

#include "Filters/level.h"

/* The slots of the two kernels. The sums come before the maxima. */
enum { VP_COUNTED, VP_INSIDE, VP_SUM, VP_SQUARES, VP_MOST, VP_MINUS_LEAST, VP_MOMENT_SLOTS };
enum { VP_GAP_SQUARES, VP_DIFFERING, VP_IN_BOTH, VP_SIZES, VP_LARGEST_GAP, VP_COMPARE_SLOTS };

enum { VP_DIRECT_COMPONENTS = 4 }; /* at most */

typedef struct vp_cell {
    const char *first[2]; /* in each input */
    ptrdiff_t pitch_bytes[2];
    ptrdiff_t width, rows;
    int components;
    float limit; /* the greatest magnitude that counts */
} vp_cell;

typedef void vp_cell_function(const vp_cell *cell, double *totals);

/* By the pixel type; NULL where the engine must do the work. */
typedef struct vp_direct_loops {
    vp_cell_function *moments[VP_F64 + 1]; /* about 0, without a mask */
    vp_cell_function *compare[VP_F64 + 1]; /* of two images of that type */
} vp_direct_loops;
VP_DECLARE_LEVELS(vp_direct_loops, vp_direct_loops);

/* In place of vp_run_reduce(), for inputs with the same components. The totals are right only
 * over all of those. */
vp_status vp_reduce_directly(vp_job *job, vp_cell_function *function, float limit, int sums,
                             int maxima);

#endif
