/* The arithmetic of prefix_sum, which has one order on every device.
 *
 * A line is cut into blocks at fixed places. A block's sums start from 0, in double, and then get
 * its carry: the sum of the blocks before it.
 *
 * Where lines lie side by side in memory, a block is simply added up in order. A line that is
 * consecutive in memory has blocks of VP_SCAN_RUNS runs. Each run is added up in order. Then, for
 * d = 1, 2, 4 and so on, every run's total gets the one d runs back added to it. A sample's sum is
 * (the carry + the total that leaves in the run before) + its sum within its run. */
#ifndef VP_FILTERS_OPERATOR_SCAN_H
#define VP_FILTERS_OPERATOR_SCAN_H

#include <voxpipe/filter.h>

/* scan.cl has these too. */
enum { VP_SCAN_RUN = 16, VP_SCAN_RUNS = 128, VP_SCAN_BLOCK = VP_SCAN_RUN * VP_SCAN_RUNS };

/* One job's work. */
typedef struct vp_scan {
    int axis;
    bool consecutive;
    int64_t block;    /* its length */
    int64_t from, to; /* the job's region along the axis */
    vp_region blocks; /* those to do: the region, but counted in blocks along the axis */
    /* A double for each block of each line, on the job's device. If `totals_only`, it takes their
     * totals. Otherwise entry b is the carry of block b + 1, and `data` is NULL if none is needed.
     */
    vp_view table;
    bool totals_only;
} vp_scan;

vp_status vp_scan_on_host(vp_job *job, const vp_scan *scan);
vp_status vp_scan_on_device(vp_job *job, const vp_scan *scan);

#endif
