/* What the CPU's backprojector hands to its inner loops: a block of voxels, and for each view the
 * patch of the detector on which the block lands. */
#ifndef VP_FILTERS_TOMOGRAPHY_BACKPROJECT_BLOCK_H
#define VP_FILTERS_TOMOGRAPHY_BACKPROJECT_BLOCK_H

#include "Core/Cpu/rows.h"
#include "Filters/level.h"
#include "backproject_form.h"

enum {
    VP_BLOCK_SIDE = 64,
    VP_BLOCK_DEPTH = 16,
    /* Where a patch is cut off at the detector's edge, it has this many columns and rows of zeros.
     * No window is larger. */
    VP_PATCH_COLUMNS = 16,
    VP_PATCH_ROWS = 11
};

typedef struct vp_ct_patch {
    float matrix[3][4]; /* vp_ct_matrix(), for voxels that count from the volume's middle */
    float slack[2];     /* more than rounding can move a column and a row by */
    /* A window's size of memory can be read from any pixel on. In the flat form the rows are the
     * block's slices, each interpolated between its two rows of the detector. */
    float *pixels;
    int32_t pitch;
    /* The column and row of the first pixel, and of the last one at which a window may start. */
    float first[2], last[2];
} vp_ct_patch;

typedef struct vp_ct_block {
    vp_ct_form
        form; /* the whole scan's, so that a voxel's arithmetic does not depend on the region */
    int size[3];
    /* The voxels' coordinates along each axis. The last is repeated up to the end. */
    float places[3][VP_BLOCK_SIDE];
    /* In the loops' own order. There is room for the size rounded up to 16 along x and y. */
    float *sums;
} vp_ct_block;

typedef struct vp_backproject_loops {
    void (*add_views)(const vp_ct_block *block, const vp_ct_patch *patches, int count);
    /* A row of the sums, rounded up to 4. */
    void (*copy_row)(const vp_ct_block *block, int y, int z, float *row);
    /* From and to half by the processor's instructions; NULL if it has none. */
    vp_convert_function *widen, *narrow;
} vp_backproject_loops;

VP_DECLARE_LEVELS(vp_backproject_loops, vp_backproject_loops);

#endif
