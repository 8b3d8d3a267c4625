/* Whitaker's sparse field, in a form that no order of execution affects. C11 and OpenCL C at once.
 *
 * The level is a 16-bit distance from the surface, in pixels. A pixel within half of one is active:
 * only those are moved. Around them lie two layers, each pixel of which is one further out than its
 * nearest face neighbour, and all the rest is far. Between a pixel inside and one outside, at least
 * one is always active.
 *
 * The levels are kept in tiles, twice over, and a step visits only the listed tiles:
 *   1. finds the rate of each active pixel, and from the greatest rates the time step;
 *   2. moves those pixels, and makes all others far;
 *   3. spreads three times, from one copy to the other. The first activates the neighbours of the
 *      pixels that have left, and the others rebuild the layers;
 *   4. lists the tiles in which either copy is not far, and those whose faces the layers touch.
 * So a tile that is not listed is far in both copies. */
#ifndef VP_FILTERS_LEVELSET_BAND_H
#define VP_FILTERS_LEVELSET_BAND_H

#ifdef __OPENCL_VERSION__
#define VP_BAND_GLOBAL __global
#else
#include <voxpipe/kernel/types.h>
#define VP_BAND_GLOBAL
#endif

enum {
    VP_BAND_ONE = 8192,
    VP_BAND_HALF = VP_BAND_ONE / 2,
    VP_BAND_FAR = 3 * VP_BAND_ONE, /* outside; inside it is the complement of this */
    VP_BAND_ABSENT = 32767,        /* a tile's pixel that is not in the image */
    VP_BAND_TILE = 256,            /* pixels */
    VP_BAND_GROUP = 64             /* work-items, which take one tile at a time */
};

/* Bits 2 * axis and 2 * axis + 1 stand for a tile's lower and upper face, and this for the tile. */
enum { VP_BAND_SELF = 1 << 6 };

enum { VP_BAND_GEODESIC, VP_BAND_THRESHOLD, VP_BAND_CHAN_VESE };
enum { VP_BAND_NEGATIVE = 1, VP_BAND_POSITIVE = 2 }; /* the signs that an image has */

/* One time point's problem. Lengths are in pixels of the least spacing. */
typedef struct vp_band {
    vp_i32 size[3], tiles[3];
    /* A tile is 2 to the power of `bits` long. That many bits of a pixel's number in its tile, from
     * bit `shift` on, are its coordinate there. */
    vp_i32 bits[3], shift[3];
    float scale[3]; /* the least spacing over each axis's own */
    float blur[3];  /* the weight of each neighbour, as the feature's slopes are blurred */
    float unit;     /* the least spacing */
    vp_i32 method;
    vp_i32 dimensions; /* axes longer than 1 */
    float propagation, curvature, advection, lower, upper, inside_weight, outside_weight;
    float gain;        /* for Chan-Vese: a power of 2 by which the feature is made whole numbers */
    float tolerance;   /* squared, in levels */
    vp_i64 count, sum; /* of all those whole numbers */
} vp_band;

/* What a step starts from, and what it finds. All of it is exact in any order. */
typedef struct vp_band_tally {
    vp_i64 count, sum;      /* as the band's, for the pixels inside */
    vp_i64 active, squares; /* the pixels that it moves, and their changes squared */
    vp_u32 listed;          /* tiles */
    vp_u32 peaks[3];        /* the bits of the greatest propagation, advection and curvature */
    vp_u32 inspected, has_strayed; /* see vp_band_is_close() */
} vp_band_tally;

/* What is found before the steps: `tally` is what the first one starts from. */
typedef struct vp_band_census {
    vp_band_tally tally;
    vp_i64 count, sum; /* for the band's */
    vp_u32 peak;       /* the bits of the feature's greatest finite magnitude */
    vp_u32 signs;
} vp_band_census;

VP_INLINE bool vp_band_has_settled(const vp_band *band, VP_BAND_GLOBAL const vp_band_tally *tally)
{
    return tally->squares == 0 || (tally->inspected && !tally->has_strayed) ||
           (float)tally->squares < band->tolerance * (float)tally->active;
}

/* ---- Places ---- */

VP_INLINE vp_i32 vp_band_clamp(const vp_band *band, int axis, vp_i32 at)
{
    return at < 0 ? 0 : at < band->size[axis] ? at : band->size[axis] - 1;
}

/* In tiles. */
VP_INLINE vp_u32 vp_band_stride(const vp_band *band, int axis)
{
    return (vp_u32)((axis > 0 ? band->tiles[0] : 1) * (axis > 1 ? band->tiles[1] : 1));
}

/* A pixel's place among the levels is the sum of this for each axis. */
VP_INLINE vp_i64 vp_band_place(const vp_band *band, int axis, vp_i32 at)
{
    vp_u32 tiles = (vp_u32)(at >> band->bits[axis]) * vp_band_stride(band, axis);
    return (vp_i64)tiles * VP_BAND_TILE +
           ((at & ((1 << band->bits[axis]) - 1)) << band->shift[axis]);
}

/* Finds a tile's first pixel, and returns the faces behind which there are other tiles. */
VP_INLINE vp_u32 vp_band_locate(const vp_band *band, vp_u32 tile, vp_i32 corner[3])
{
    vp_u32 row = tile / (vp_u32)band->tiles[0], slice = row / (vp_u32)band->tiles[1], faces = 0;
    const vp_i32 at[3] = {(vp_i32)(tile - row * (vp_u32)band->tiles[0]),
                          (vp_i32)(row - slice * (vp_u32)band->tiles[1]), (vp_i32)slice};
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        corner[axis] = at[axis] << band->bits[axis];
        faces |= (vp_u32)((at[axis] > 0) | (at[axis] + 1 < band->tiles[axis]) << 1) << 2 * axis;
    }
    return faces;
}

VP_INLINE vp_u32 vp_band_behind(const vp_band *band, vp_u32 tile, int face)
{
    return face & 1 ? tile + vp_band_stride(band, face / 2) : tile - vp_band_stride(band, face / 2);
}

VP_INLINE vp_i32 vp_band_within(const vp_band *band, int axis, int pixel)
{
    return pixel >> band->shift[axis] & ((1 << band->bits[axis]) - 1);
}

/* The tile and the faces of it that one of its pixels lies on. */
VP_INLINE vp_u32 vp_band_faces(const vp_band *band, int pixel)
{
    vp_u32 faces = VP_BAND_SELF;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vp_i32 at = vp_band_within(band, axis, pixel);
        faces |= (vp_u32)((at == 0) | (at + 1 == 1 << band->bits[axis]) << 1) << 2 * axis;
    }
    return faces;
}

/* From a pixel's number to that of its neighbour towards a face, which may be in the next tile. */
VP_INLINE int vp_band_hop(const vp_band *band, int face, bool crosses)
{
    int hop = (crosses ? 1 - (1 << band->bits[face / 2]) : 1) * (1 << band->shift[face / 2]);
    return face & 1 ? hop : -hop;
}

/* ---- Levels ---- */

/* The complement takes the inside onto the outside, and the active range onto itself. */
VP_INLINE vp_i16 vp_band_depth(vp_i16 level)
{
    return (vp_i16)(level ^ (level >> 15));
}

VP_INLINE bool vp_band_is_active(vp_i16 level)
{
    return vp_band_depth(level) < VP_BAND_HALF;
}

VP_INLINE bool vp_band_is_near(vp_i16 level)
{
    return vp_band_depth(level) < VP_BAND_FAR;
}

/* A surface at rest may quiver for ever. So some steps begin with an inspection, which notes the
 * pixels that are close, and whether any is active that was not close at the one before. */
VP_INLINE bool vp_band_is_close(vp_i16 level)
{
    return vp_band_depth(level) < 3 * VP_BAND_HALF;
}

/* The level if it is active or absent, and otherwise that depth on its side. */
VP_INLINE vp_i16 vp_band_deepen(vp_i16 level, vp_i16 depth)
{
    vp_i16 deep = (vp_i16)(depth ^ (level >> 15));
    bool stays = (int)vp_band_is_active(level) | (level == VP_BAND_ABSENT);
    return (vp_i16)(stays ? level : deep);
}

VP_INLINE vp_i16 vp_band_clear(vp_i16 level)
{
    return vp_band_deepen(level, VP_BAND_FAR);
}

/* Folds a face neighbour into the nearest so far, which starts as 65535. In this unsigned form, one
 * that is far on the other side wraps round to the top, and so never counts. */
VP_INLINE vp_u16 vp_band_nearer(vp_u16 nearest, vp_i16 level, vp_i16 neighbour)
{
    vp_u16 offered = (vp_u16)((neighbour ^ (level >> 15)) + VP_BAND_FAR);
    return offered < nearest ? offered : nearest;
}

VP_INLINE vp_i16 vp_band_spread(vp_i16 level, vp_u16 nearest)
{
    vp_i16 further = (vp_i16)(nearest - VP_BAND_FAR + VP_BAND_ONE);
    bool is_near = nearest < VP_BAND_FAR + 3 * VP_BAND_HALF;
    return vp_band_deepen(level, (vp_i16)(is_near ? further : (vp_i16)VP_BAND_FAR));
}

VP_INLINE vp_u32 vp_band_sign(vp_i16 level)
{
    return level <= 0 ? VP_BAND_NEGATIVE : VP_BAND_POSITIVE;
}

/* The result. */
VP_INLINE float vp_band_distance(const vp_band *band, vp_i16 level)
{
    return (float)(level < -VP_BAND_FAR ? -VP_BAND_FAR : level) * (band->unit / VP_BAND_ONE);
}

/* ---- The start ---- */

VP_INLINE float vp_band_abs(float value)
{
    return VP_BUILTIN_f32(fabs)(value);
}

/* `b` if either is NaN. */
VP_INLINE float vp_band_min(float a, float b)
{
    return a < b ? a : b;
}

VP_INLINE float vp_band_max(float a, float b)
{
    return a > b ? a : b;
}

VP_INLINE bool vp_band_is_finite(float value)
{
    return vp_band_abs(value) < INFINITY;
}

/* NaN is far outside, and no difference of two of these overflows. */
VP_INLINE float vp_band_tame(float value)
{
    return vp_band_max(vp_band_min(value, 1e37f), -1e37f);
}

VP_INLINE int vp_band_differs(float a, float b)
{
    return ((a < 0) != (b < 0)) | ((a > 0) != (b > 0));
}

/* A pixel's first level, from the start there and across each face. Of two neighbours that differ
 * in sign, the one nearer to 0 is active, or else the earlier. */
VP_INLINE vp_i16 vp_band_plant(const vp_band *band, float start, const float around[6])
{
    float here = vp_band_tame(start), size = vp_band_abs(here), squares = 0;
    int active = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = vp_band_tame(around[axis + axis]),
              after = vp_band_tame(around[2 * axis + 1]);
        active |= vp_band_differs(here, before) & (size < vp_band_abs(before));
        active |= vp_band_differs(here, after) & (size <= vp_band_abs(after));
        float rise = vp_band_max(vp_band_abs(here - before), vp_band_abs(after - here));
        float steepness = rise / size * band->scale[axis];
        squares += steepness * steepness;
    }
    float depth = VP_BAND_ONE / VP_BUILTIN_f32(sqrt)(squares);
    vp_i32 whole = (vp_i32)vp_round_f32(vp_band_max(vp_band_min(depth, VP_BAND_HALF - 1), 1));
    vp_i32 level = whole * ((here > 0) - (here < 0)), far = VP_BAND_FAR ^ -(here <= 0);
    return (vp_i16)((level & -active) | (far & ~-active));
}

/* What a pixel of the feature adds to the sums of Chan-Vese. One that is not finite adds 0. */
VP_INLINE vp_i32 vp_band_whole(const vp_band *band, float feature)
{
    return (vp_i32)vp_round_f32(vp_band_is_finite(feature) ? feature * band->gain : 0);
}

#endif
