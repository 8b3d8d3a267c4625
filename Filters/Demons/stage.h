/* What the solver of `demons` asks of a device. This is C11 and OpenCL C at once.
 *
 * Images are floats from 1 to 2, where no difference is a denormal, and NaN where a value is
 * missing. A field has a channel for each axis, and is in its own pixels. */
#ifndef VP_FILTERS_DEMONS_STAGE_H
#define VP_FILTERS_DEMONS_STAGE_H

enum {
    VP_DEMONS_PITCH = 16,      /* rows are padded to a multiple of this many samples */
    VP_DEMONS_BINS = 256,      /* of the moving image's values; the table has one more entry */
    VP_DEMONS_STEPS = 1 << 16, /* a tally counts values in this many steps */
    VP_DEMONS_STRANDS = 4093,  /* sample i is in strand i modulo this prime */
    VP_DEMONS_WIDEST = 32,     /* the greatest sigma, in pixels */
    VP_DEMONS_REACH = 80       /* its radius */
};

/* Each stage makes a pixel's channels from up to four buffers: a, b, c and d. */
enum {
    VP_DEMONS_ZERO,      /* a field of zeros */
    VP_DEMONS_NORMALISE, /* image a, from (a - k[0]) * k[1] = 0 to 1, moved to between 1 and 2 */
    VP_DEMONS_MASK,      /* image a, but missing wherever image b is */
    /* Image a, a little smoother along each axis i with k[i] > 0, and missing where that needs a
     * pixel that is missing or beyond the border. */
    VP_DEMONS_TRIM,
    VP_DEMONS_HALVE, /* image a, on the grid `from`, reduced along the axes that are shorter */
    VP_DEMONS_EDGES, /* the root of the length of image a's gradient; axis i has the weight k[i] */
    VP_DEMONS_ENLARGE, /* field a, on the grid `from`, at `map`, with axis i scaled by k[i] */
    VP_DEMONS_WARP,    /* image b, on the grid `from`, at `map` after field a, through table c */
    /* Image a less image b, times their gradient, and in a last channel what that is to be divided
     * by. Axis i has the weight k[i], and b's gradient the share k[3]. The earlier force c is
     * added, times k[4]. */
    VP_DEMONS_FORCE,
    VP_DEMONS_COMPOSE, /* field a after the step that force b gives; k[0] is added to the divisor */
    VP_DEMONS_ADD,     /* the same, added */
    VP_DEMONS_COPY,    /* field a */
    VP_DEMONS_JACOBIAN, /* the determinant of field a */
    VP_DEMONS_TOTAL,    /* `map` of field a, plus `drift` of the pixel; always three channels */
    /* For a tally: image b as WARP samples it, image d, and the distance of d from what WARP gives;
     * all in steps, or -1 where either is missing. */
    VP_DEMONS_PROBE
};

typedef struct vp_demons_grid {
    int size[3], pitch;
} vp_demons_grid;

typedef struct vp_demons_stage {
    int kind;
    int axes; /* 3, or 2 if the fixed image is one slice */
    vp_demons_grid grid, from;
    float map[12], drift[12]; /* affine maps, as three rows of four */
    float k[5];
} vp_demons_stage;

/* The pixels whose moving value is in one bin, and the sums of both images' steps. */
typedef struct vp_demons_bin {
    vp_u64 count, moving, fixed;
} vp_demons_bin;

/* Whole numbers, which add up to the same in any order. */
typedef struct vp_demons_tally {
    vp_demons_bin bins[VP_DEMONS_BINS];
    vp_u64 squares; /* of the distances */
} vp_demons_tally;

VP_INLINE int vp_demons_channels(int kind, int axes)
{
    switch (kind) {
    case VP_DEMONS_NORMALISE:
    case VP_DEMONS_MASK:
    case VP_DEMONS_TRIM:
    case VP_DEMONS_HALVE:
    case VP_DEMONS_EDGES:
    case VP_DEMONS_WARP:
    case VP_DEMONS_JACOBIAN: return 1;
    case VP_DEMONS_FORCE: return axes + 1;
    case VP_DEMONS_TOTAL:
    case VP_DEMONS_PROBE: return 3;
    default: return axes;
    }
}

/* A channel's samples, with the padding. They are fewer than 2^31. */
VP_INLINE vp_i64 vp_demons_samples(vp_demons_grid grid)
{
    return (vp_i64)grid.pitch * grid.size[1] * grid.size[2];
}

/* From one channel to the next. The gap keeps them in different sets of a cache. */
VP_INLINE vp_i64 vp_demons_plane(vp_demons_grid grid)
{
    return vp_demons_samples(grid) + (vp_i64)10 * VP_DEMONS_PITCH;
}

#endif
