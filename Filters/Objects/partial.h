/* What a part of an image tells of an object, and the arithmetic that the host and the devices
 * share to find it. C11 and OpenCL C at once.
 *
 * A label is 64 bits: a u64's own, and otherwise an i64's. An intensity is summed as a level, which
 * is an unsigned integer: the sort key of an integer sample, and 2^63 + sample * 2^shift of a
 * floating-point one. Sums of levels and of their squares are exact, so their order is free. */
#ifndef VP_FILTERS_OBJECTS_PARTIAL_H
#define VP_FILTERS_OBJECTS_PARTIAL_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

/* With this shift, every f32 from 2^-17 up to 2^23 has a level of its own. A lookup of shifts holds
 * 0 for it, and others with the bias added. */
enum { VP_USUAL_SHIFT = 40, VP_SHIFT_BIAS = 2048 };

/* An object's intensities. Long numbers start with their lowest word. */
typedef struct vp_levels {
    vp_u64 least, most; /* sort keys */
    vp_u64 nans;        /* they take no part in the rest */
    vp_u64 lost;        /* not 0 if a sample's level was not exact */
    vp_u64 sum[2], squares[3];
} vp_levels;

/* Coordinates count from the part's corner, and are small enough for no sum to overflow. */
typedef struct vp_partial {
    vp_u64 label, count;
    vp_u32 low[3], high[3];
    vp_u64 moments[9]; /* the sums of x, y, z, xx, yy, zz, xy, yz and zx */
    vp_levels levels;
} vp_partial;

/* How much is found of each object. Each includes those before it. */
enum { VP_DETAIL_BOX, VP_DETAIL_MOMENTS, VP_DETAIL_LEVELS };

/* The part of a lookup that a device holds: the labels `first + from` to `first + to`. */
typedef struct vp_lookup_slice {
    vp_u64 first, from, to;
    vp_u64 count, dense;
} vp_lookup_slice;

/* One launch of inventory.cl, over a part of one time point. */
typedef struct vp_inventory_plan {
    vp_i64 first[4];
    vp_lookup_slice slice;
    vp_u32 extent[3];
    vp_u32 x_bits, y_bits; /* of a place, which is a pixel's coordinates in 31 bits */
    vp_u32 band_bits;      /* how a group's teams lie: so many along y, and the rest along z */
    vp_u32 depth;          /* the slices that a team takes */
    vp_u32 detail, words;  /* `words` is the length of a record */
    vp_u32 slot_bits, capacity;
} vp_inventory_plan;

/* A group is VP_TEAMS teams, each of which takes squares of VP_TEAM pixels a side. */
enum { VP_TEAM = 32, VP_TEAM_BITS = 3, VP_TEAMS = 1 << VP_TEAM_BITS, VP_MOST_DEPTH = 4 };
enum { VP_BOX_WORDS = 8, VP_MOMENT_WORDS = 26, VP_LEVEL_WORDS = 38 };
/* The words that tell how a launch went. The last is a place plus 1. */
enum { VP_FOUND, VP_IS_FULL, VP_BAD_PLACE, VP_OUTCOME_WORDS };

VP_INLINE vp_u64 vp_scatter(vp_u64 label)
{
    return label * 0x9e3779b97f4a7c15;
}

VP_INLINE int vp_shift_of(vp_u32 looked_up)
{
    return looked_up ? (int)looked_up - VP_SHIFT_BIAS : VP_USUAL_SHIFT;
}

/* vp_fitting_F() gives 0 for what is beyond an i64. vp_label_of_F() gives 0 for NaN, and also,
 * setting `bad`, for what no i64 equals. vp_level_of_F() takes a fitting sample times 2^shift. */
#define VP_DEFINE_FLOAT_SAMPLES(F)                                                                 \
    VP_INLINE vp_##F vp_fitting_##F(vp_##F value)                                                  \
    {                                                                                              \
        return VP_BUILTIN_##F(fabs)(value) < 0x1p63f ? value : 0;                                  \
    }                                                                                              \
    VP_INLINE vp_u64 vp_label_of_##F(vp_##F value, bool *bad)                                      \
    {                                                                                              \
        const vp_i64 whole = (vp_i64)vp_fitting_##F(value);                                        \
        if ((vp_##F)whole == value) return (vp_u64)whole;                                          \
        if (!isnan(value)) *bad = true;                                                            \
        return 0;                                                                                  \
    }                                                                                              \
    VP_INLINE vp_u64 vp_level_of_##F(vp_##F fitting)                                               \
    {                                                                                              \
        return (vp_u64)(vp_i64)fitting ^ VP_TOP_BIT(u64);                                          \
    }
VP_DEFINE_FLOAT_SAMPLES(f32)
#ifdef VP_HAS_F64
VP_DEFINE_FLOAT_SAMPLES(f64)
#endif

#endif
