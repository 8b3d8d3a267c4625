/* What the kernels of backproject.cl are told. C11 and OpenCL C at once. */
#ifndef VP_FILTERS_TOMOGRAPHY_BACKPROJECT_FRAME_H
#define VP_FILTERS_TOMOGRAPHY_BACKPROJECT_FRAME_H

#ifdef __OPENCL_VERSION__
typedef float4 vp_ct_row;
#else
#include <voxpipe/kernel/types.h>
typedef float vp_ct_row[4];
#endif

/* The kernels count columns and rows from this many zeros before the detector's first. With two,
 * a voxel that misses the detector touches none of its pixels, even with a weight of 0. */
#define VP_CT_BORDER 2

/* A tile is a patch of x and y, with 2 to this power of work-items. */
#define VP_CT_TILE_BITS 8

/* How a block of the volume lands on one view. */
typedef struct vp_ct_landing {
    /* vp_ct_matrix(), for voxels counted from the volume's middle. It is the same for every block,
     * so that the way in which a volume is cut changes no bit. */
    vp_ct_row u, v, w;
    float left, top; /* the corner of the window that is packed; whole numbers */
    vp_i64 view;
} vp_ct_landing;

/* Some views, for a block of the volume. */
typedef struct vp_ct_batch {
    vp_i64 first[4]; /* the block's corner */
    float corner[3]; /* the same, from the volume's middle */
    vp_i32 size[3];
    vp_i32 width, height; /* of each view's window, in texels */
    vp_i32 count;
    vp_i32 starts, ends; /* whether it is the block's first, and last */
    vp_i32 component;
    vp_i32 x_bits; /* those bits of a work-item's number in its tile that make its x; the rest, y */
    vp_i32 tiles[2];
} vp_ct_batch;

#endif
