/* What the OpenCL kernels are told of a vp_convolution. C11 and OpenCL C at once. */
#ifndef VP_FILTERS_FOURIER_CONVOLUTION_FRAME_H
#define VP_FILTERS_FOURIER_CONVOLUTION_FRAME_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/border.h>
#endif

/* What is stored for each sum. */
typedef enum vp_combination {
    VP_STORE_SUM,
    VP_STORE_RATIO,  /* the observed pixel over it, or 0 if it is below VP_LEAST_DIVISOR */
    VP_STORE_PRODUCT /* the estimate times it */
} vp_combination;

/* ITK's 1e-5, in a form that a device without doubles can compile. */
#define VP_LEAST_DIVISOR(type) ((type)1 / 100000)

/* A work-group of the direct method is VP_TILE_WIDTH by VP_TILE_STRANDS work-items, each of which
 * makes VP_TILE_RUN pixels of a column. */
enum {
    VP_TILE_WIDTH = 32,
    VP_TILE_STRANDS = 8,
    VP_TILE_RUN = 8,
    VP_TILE_MOST_COLUMNS = 128, /* of a tile with its halo */
    VP_TILE_MOST_ROWS = 320
};

/* The same for sheets.cl, whose work-items each make a run of a row. */
enum { VP_SHEET_RUNS = 8, VP_SHEET_ROWS = 8, VP_SHEET_RUN = 4 };

/* A view, whose first sample is the pixel `low`. Strides are in samples. */
typedef struct vp_samples {
    vp_i64 low[4], high[4], stride[4];
} vp_samples;

typedef struct vp_convolution_frame {
    vp_samples source, target, operand;
    vp_i64 first[4], extent[4], size[3];
    vp_i64 lead[3], end[3];              /* as in vp_blocks; a window has the same two */
    vp_i64 inner_first[3], inner_end[3]; /* the pixels outside the margin */
    vp_i32 channels, border, clears_margin, combination, observed, carries;
    /* The direct method: the window, how much of it a tile serves at once, and the tile's depth. */
    vp_i32 window[3], chunk[3], columns_a_group, depth;
    /* The FFT: as in vp_blocks. */
    vp_i32 length[3], step[3], skip[3], count[3];
    vp_i64 first_block;
} vp_convolution_frame;

#endif
