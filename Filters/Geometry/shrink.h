/* Makes one pixel of each box of the input: the mechanism of `bin` and `collapse`, whose state is a
 * vp_shrink.
 *
 * Sums are in double, in one order on every device. A box's rows are added up first, in memory
 * order, and then the columns of that from left to right. A box that is a stretch of one row
 * instead deals its pixels to VP_SHRINK_LANES totals, whose upper half is added to the lower until
 * one is left. The host takes floats where those are exact too. */
#ifndef VP_FILTERS_GEOMETRY_SHRINK_H
#define VP_FILTERS_GEOMETRY_SHRINK_H

#include "Filters/level.h"

enum { VP_SHRINK_LANES = 32 }; /* as in shrink.cl */
typedef enum vp_shrink_op {
    VP_SHRINK_MAX,
    VP_SHRINK_MIN,
    VP_SHRINK_SUM,
    VP_SHRINK_MEDIAN
} vp_shrink_op;

typedef struct vp_shrink {
    int64_t box[4]; /* the last along an axis may be cut short */
    vp_shrink_op op;
    bool in_lanes;  /* the box is a stretch of one row; only such a box can be cut short along x */
    double divisor; /* of a sum */
} vp_shrink;

/* Sets the outline's cost and type. A computed result is rounded once, to the type that is asked
 * for. */
void vp_shrink_outline(const vp_filter *filter, vp_outline *outline);
void vp_shrink_request(const vp_filter *filter, int input, const vp_region *region,
                       vp_region *needed);
vp_status vp_shrink_generate(vp_job *job, const vp_filter *filter, const vp_region *region);

#define VP_SHRINK_HOOKS                                                                            \
    .state_size = sizeof(vp_shrink), .request = vp_shrink_request, .generate = vp_shrink_generate

/* Of two keys, `op` keeps the one for which (key ^ flip) + shift is greater. */
void vp_shrink_ranking(vp_shrink_op op, vp_type type, uint64_t *flip, uint64_t *shift);
/* The boxes of a region of the result, as far as they are within `limits`. */
vp_region vp_shrink_boxes(const vp_shrink *shrink, const vp_region *region,
                          const vp_region *limits);

static inline int64_t vp_shrink_pixels(const vp_shrink *shrink)
{
    return shrink->box[0] * shrink->box[1] * shrink->box[2] * shrink->box[3];
}

/* shrink_host.c */
vp_status vp_shrink_on_host(vp_job *job, const vp_shrink *shrink, const vp_region *region);
/* line_median.c: VP_SHRINK_MEDIAN on the host. Its box is a whole line. */
vp_status vp_shrink_medians(vp_job *job, const vp_shrink *shrink, const vp_view *in,
                            const vp_view *out);

/* Combines each of `count` values with its total. */
typedef void vp_combine_function(void *totals, const void *values, int64_t count, uint64_t flip,
                                 uint64_t shift);
typedef void vp_fold_function(void *values, int64_t count, uint64_t flip, uint64_t shift);
/* Finds the two middle ones of `count` keys, or the one twice; or the greatest twice, if that is
 * above `limit`. */
typedef void vp_middle_function(const void *keys, int64_t count, uint64_t limit, void *low,
                                void *high);

/* The means of at least VP_MEANS_BLOCK boxes that are two samples wide, whose rows begin at
 * `offsets` bytes from `from`. */
enum { VP_MEANS_BLOCK = 16, VP_MEANS_MOST_ROWS = 16 };
typedef void vp_means_function(float *to, const char *from, const ptrdiff_t *offsets, int rows,
                               int64_t count);

typedef struct vp_shrink_loops {
    vp_combine_function *add[9], *keep[9]; /* all are by the size of a value */
    /* Leaves in the first of `count` values what combining them in lanes gives. */
    vp_fold_function *add_all, *keep_all[9];
    vp_middle_function *middle[9];
    /* Adds up each `width` consecutive pixels, for `count` pixels of the result. */
    void (*add_columns[9])(void *to, const void *from, int64_t count, int64_t width,
                           int components);
    void (*divide[9])(void *values, int64_t count, double divisor);
    vp_means_function *means[VP_F32 + 1]; /* by type, or NULL */
} vp_shrink_loops;

VP_DECLARE_LEVELS(vp_shrink_loops, vp_shrink_loops);

#endif
