/* What the host tells an OpenCL engine. C11 and OpenCL C at once, with one layout in both. */
#ifndef VP_GPU_ENGINES_FRAME_H
#define VP_GPU_ENGINES_FRAME_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

/* The engines; VP_ENGINE is one of them. */
#define VP_FLAT 1   /* a point kernel over samples that are consecutive in every buffer */
#define VP_GRID 2   /* any point or stencil kernel */
#define VP_REDUCE 3 /* a work-group for each cell and component */
#define VP_LINE 4   /* one pass of a separable filter */
#define VP_PLANE 5  /* its y and x passes together, through local memory */
#define VP_MARCH 6  /* those or all three, for a short filter on a large image */
#define VP_WINDOW 7 /* a stencil kernel of radius 1 */
#define VP_BRICK 8  /* all passes of a separable filter of radius 1 */

#define VP_RUN 8  /* the pixels along a line that a separable work-item makes */
#define VP_TAPS 4 /* the weights whose pixels it fetches together */
#define VP_PLANE_ITEMS 256
#define VP_PLANE_ROWS 32
#define VP_PLANE_SAMPLES 128 /* the most that a group makes of a row */
#define VP_MARCH_ITEMS 256   /* the most in a group */
#define VP_MARCH_RADIUS 16

/* A pixel is in row first_row + t * time_rows + z * slice_rows + y of the buffer, modulo 2^32,
 * and its first sample is base + x * components samples into that row. */
typedef struct vp_layout {
    vp_i64 base;
    vp_u32 first_row, slice_rows, time_rows, row_bytes;
} vp_layout;

typedef struct vp_frame {
    vp_i64 first[4], extent[4]; /* the region to make */
    vp_i64 size[4];             /* of the whole image */
    vp_i64 integers[8];
    vp_u64 geometry[12]; /* the bits of each number, as in vp_task */
    /* `source` is where neighbours come from: the first input, or the pass before. */
    vp_layout in[4], source, out;
    vp_i32 low[3], high[3]; /* the first and last pixels that may be read there */
    vp_i32 radius[3], weights[3], odd[3];
    vp_i32 components, border, sums, slots;
    vp_i32 plane_pixels; /* how much of a row a VP_PLANE group makes */
    vp_i32 tile_samples; /* and a VP_MARCH group */
    vp_i32 march;        /* how far along VP_AXIS a marching work-item goes */
    vp_i32 fused_bytes;  /* where in the table's buffer the vp_fused_calls start */
} vp_frame;

/* As an argument they take no registers. A sign is -1 where the weights are odd. */
typedef struct vp_march_weights {
    float of[3][VP_MARCH_RADIUS + 1], sign[3];
} vp_march_weights;

/* What a fused kernel is given. There can be too many of these to pass as arguments. */
typedef struct vp_fused_call {
    vp_i64 integers[8];
    vp_u64 args[16];    /* storage, as in vp_call */
    vp_i64 table_bytes; /* where its own table starts in the buffer */
} vp_fused_call;

#endif
