/* The terrain that maxima and watershed work on, and their rules. C11 and OpenCL C at once.
 *
 * Each pixel is a cell of one long array. A spare cell ends each row, a spare row each slice and a
 * spare slice each volume, and there are more at both ends. They are outside, as masked pixels are,
 * so a neighbour is always a fixed offset away. A cell's level is an unsigned number in the order
 * of the samples, or in the reverse order, so that water always rises and peaks are pits.
 *
 * Both filters merge basins, as in Boruvka's spanning tree. At first each cell joins its lowest
 * neighbour. Then, round by round, each basin finds its lowest pass and joins the basin beyond it.
 * That halves their number, however the terrain winds. */
#ifndef VP_FILTERS_WATERSHED_CELLS_H
#define VP_FILTERS_WATERSHED_CELLS_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

#ifdef VP_NARROW_LEVELS
typedef vp_u32 vp_level;
#else
typedef vp_u64 vp_level;
#endif

/* The level of the cells outside. Some inside may have it too. */
#define VP_HIGHEST (~(vp_level)0)

/* In place of a cell's basin. DRAINED is the one of all that is settled: what is joined to a
 * marker, or to a peak that has been found. In place of a cell's steps across its plateau, they
 * mean none, not yet known and outside. */
#define VP_DRAINED 0U
#define VP_OPEN 0xfffffffeU
#define VP_OUTSIDE 0xffffffffU

/* How an image's samples lie in memory and what their bits mean. It is not compiled in, so that one
 * OpenCL program serves all types. */
typedef struct vp_samples {
    vp_i64 stride_bytes[4];
    vp_i64 component_bytes; /* 0 if one component stands for all */
    vp_u64 sign;            /* that bit, or 0 */
    vp_u64 magnitude;       /* every bit but a floating-point sign */
    vp_u64 greatest;        /* a greater magnitude is a NaN */
    vp_u32 bytes;           /* 0 if there is no such image */
    vp_u32 fraction_bits;   /* 0 for integers */
} vp_samples;

/* A batch of volumes, each of them one component at one time, and the filter's settings. */
typedef struct vp_terrain {
    vp_samples image, mask, markers, out;
    vp_u64 flip;        /* the bits that reverse the order of the levels, or 0 */
    vp_u64 height;      /* for maxima: a whole number, or the bits of an f32 or f64 */
    vp_u64 peak_limit;  /* for maxima: peaks are below this level */
    vp_i64 offsets[26]; /* the neighbours, in the order that breaks ties */
    vp_i64 first_time;
    vp_u32 first_component, components, volumes;
    vp_u32 size[3], stride[4]; /* the last stride is a volume's */
    vp_u32 first, end, cells;  /* pixels lie from `first` to before `end`, in whole blocks */
    vp_u32 neighbours;
    vp_u32 radius[3];
    vp_u32 drains; /* a cell with a lower neighbour is settled at once */
    vp_u32 listed; /* on a device, unless 0: only this many cells, in a list, are not settled */
} vp_terrain;

typedef struct vp_spot {
    vp_u32 at[3], volume;
} vp_spot;

/* The pixels at a peak's top: the box around them, and the cell of the one that stands for all. */
typedef struct vp_peak {
    vp_u32 low[3], high[3], cell;
} vp_peak;

#ifdef __OPENCL_VERSION__
typedef __global const vp_terrain *restrict vp_terrain_ref;
typedef __global const vp_samples *restrict vp_samples_ref;
#else
typedef const vp_terrain *vp_terrain_ref;
typedef const vp_samples *vp_samples_ref;
#endif

/* ---- Places ---- */

VP_INLINE vp_spot vp_spot_of(vp_terrain_ref terrain, vp_u32 cell)
{
    vp_spot spot;
    vp_u32 rest = cell - terrain->first;
    spot.volume = rest / terrain->stride[3];
    rest %= terrain->stride[3];
    spot.at[2] = rest / terrain->stride[2];
    rest %= terrain->stride[2];
    spot.at[1] = rest / terrain->stride[1];
    spot.at[0] = rest % terrain->stride[1];
    return spot;
}

VP_INLINE bool vp_spot_is_pixel(vp_terrain_ref terrain, vp_spot spot)
{
    return spot.at[0] < terrain->size[0] && spot.at[1] < terrain->size[1] &&
           spot.at[2] < terrain->size[2] && spot.volume < terrain->volumes;
}

VP_INLINE vp_u32 vp_spot_cell(vp_terrain_ref terrain, vp_spot spot)
{
    return terrain->first + spot.at[0] + spot.at[1] * terrain->stride[1] +
           spot.at[2] * terrain->stride[2] + spot.volume * terrain->stride[3];
}

/* Where a pixel's sample is in an image. */
VP_INLINE vp_i64 vp_spot_bytes(vp_terrain_ref terrain, vp_samples_ref samples, vp_spot spot)
{
    vp_u32 later = terrain->first_component + spot.volume;
    return spot.at[0] * samples->stride_bytes[0] + spot.at[1] * samples->stride_bytes[1] +
           spot.at[2] * samples->stride_bytes[2] +
           (terrain->first_time + later / terrain->components) * samples->stride_bytes[3] +
           later % terrain->components * samples->component_bytes;
}

/* ---- Samples ---- */

/* Both zeros get one level. */
VP_INLINE vp_level vp_level_of(vp_terrain_ref terrain, vp_level bits)
{
    vp_level sign = (vp_level)terrain->image.sign, size = bits & (vp_level)terrain->image.magnitude;
    return (size != bits ? sign - size : bits ^ sign) ^ (vp_level)terrain->flip;
}

VP_INLINE vp_u64 vp_level_bits(vp_terrain_ref terrain, vp_level level)
{
    vp_u64 sign = terrain->image.sign, key = level ^ terrain->flip;
    return terrain->image.fraction_bits && key < sign ? (sign - key) | sign : key ^ sign;
}

VP_INLINE bool vp_bits_are_number(vp_samples_ref samples, vp_level bits)
{
    return (bits & (vp_level)samples->magnitude) <= (vp_level)samples->greatest;
}

/* A marker's label, or 0 if it is not a whole number that the result can hold. */
VP_INLINE vp_u64 vp_label_of(vp_samples_ref markers, vp_u64 bits)
{
    if (bits & markers->sign) return 0;
    vp_u32 point = markers->fraction_bits;
    if (!point) return bits;
    vp_u64 one = (vp_u64)1 << point, digits = one | (bits & (one - 1));
    vp_u64 exponent = (bits >> point) - (markers->greatest >> point) / 2;
    if (exponent > 31 || bits >= markers->greatest) return 0;
    if (exponent >= point) return digits << (exponent - point);
    return digits & ((one >> exponent) - 1) ? 0 : digits >> (point - exponent);
}

/* ---- Basins and peaks ---- */

VP_INLINE bool vp_is_basin(vp_u32 basin)
{
    return basin != VP_DRAINED && basin != VP_OUTSIDE;
}

/* Of equal passes a basin takes the one to the lowest-numbered basin, so the only rings are pairs.
 * One of each pair stays as it is. */
VP_INLINE vp_u32 vp_basin_parent(vp_u32 basin, vp_u32 target, vp_u32 targets_target)
{
    return targets_target == basin && basin < target ? basin : target;
}

/* Whether the way from a summit to a pass is far enough for the summit to be a peak. */
VP_INLINE bool vp_is_prominent(vp_terrain_ref terrain, vp_level summit, vp_level pass)
{
    if (pass <= summit) return false;
    if (!terrain->image.fraction_bits || !terrain->height) return pass - summit >= terrain->height;
    vp_u64 top = vp_level_bits(terrain, summit), foot = vp_level_bits(terrain, pass);
#ifndef VP_NARROW_LEVELS
    if (terrain->image.bytes == 8)
        return vp_f64_of_bits(top) - vp_f64_of_bits(foot) >= vp_f64_of_bits(terrain->height);
#endif
    vp_f32 drop = terrain->image.bytes == 2
                      ? vp_f32_from_f16((vp_f16)top) - vp_f32_from_f16((vp_f16)foot)
                      : vp_f32_of_bits((vp_u32)top) - vp_f32_of_bits((vp_u32)foot);
    return drop >= vp_f32_of_bits((vp_u32)terrain->height);
}

/* Pixels from this level on can neither be peaks nor join two. `ground` is the volume's highest. */
VP_INLINE vp_level vp_peak_cutoff(vp_terrain_ref terrain, vp_level ground)
{
    return terrain->drains && terrain->peak_limit < ground ? (vp_level)terrain->peak_limit : ground;
}

VP_INLINE bool vp_peak_counts(vp_terrain_ref terrain, vp_level summit, vp_level ground)
{
    return summit < terrain->peak_limit && vp_is_prominent(terrain, summit, ground);
}

VP_INLINE vp_u64 vp_peak_distance(vp_terrain_ref terrain, vp_peak peak, vp_u32 cell)
{
    vp_spot spot = vp_spot_of(terrain, cell);
    vp_u64 total = 0;
    for (int axis = 0; axis < 3; axis++) {
        vp_u64 halves = 2 * (vp_u64)spot.at[axis] - peak.low[axis] - peak.high[axis];
        total += halves * halves;
    }
    return total;
}

/* Whether `cell` stands for the peak better than the one that it has so far. */
VP_INLINE bool vp_peak_prefers(vp_terrain_ref terrain, vp_peak peak, vp_u32 cell)
{
    if (peak.cell == VP_OUTSIDE) return true;
    vp_u64 mine = vp_peak_distance(terrain, peak, cell);
    vp_u64 theirs = vp_peak_distance(terrain, peak, peak.cell);
    return mine < theirs || (mine == theirs && cell < peak.cell);
}

/* A peak looks for a higher pixel in boxes that double. Those that get as far as some reach lie
 * that far apart, so each size of box costs only a few looks for each pixel of the image.
 * Moves `spot` to the box's corner, and returns whether it is the last. */
VP_INLINE bool vp_search_box(vp_terrain_ref terrain, vp_u32 reach, vp_spot *spot, vp_u32 size[3])
{
    bool is_last = true;
    for (int axis = 0; axis < 3; axis++) {
        vp_u32 radius = terrain->radius[axis], own = reach < radius ? reach : radius;
        vp_u32 back = spot->at[axis], ahead = terrain->size[axis] - 1 - back;
        back = back < own ? back : own;
        spot->at[axis] -= back;
        size[axis] = back + 1 + (ahead < own ? ahead : own);
        is_last = is_last && own == radius;
    }
    return is_last;
}

/* The most cells along a side of a block of blocks.cl. */
enum { VP_BLOCK = 4 };

VP_INLINE vp_u32 vp_block_side(vp_terrain_ref terrain, int axis)
{
    return terrain->radius[axis] < VP_BLOCK ? terrain->radius[axis] + 1 : VP_BLOCK;
}

VP_INLINE vp_u32 vp_block_count(vp_terrain_ref terrain, int axis)
{
    return (terrain->size[axis] - 1) / vp_block_side(terrain, axis) + 1;
}

/* ---- Markers and tiles ---- */

/* What the non-zero markers are like: the bits that are set in any and clear in any, as the low
 * and the high word, and whether any is no label. */
enum { VP_SEEN_SET = 0, VP_SEEN_CLEAR = 2, VP_SEEN_BAD = 4, VP_SEEN_WORDS = 5 };

/* The words in which kernels report to the host, and count for each other. */
enum {
    VP_NEWS_CHAIN,
    VP_NEWS_BASIN,
    VP_NEWS_LISTED,
    VP_NEWS_PLATEAU,
    VP_NEWS_COUNTS,
    VP_NEWS_WORDS = VP_NEWS_COUNTS + 3
};

/* The first kernels of maxima give each work-item several cells, a group apart. */
enum { VP_SWEEP_GROUP = 256, VP_SWEEP_CELLS = 8 };

enum { VP_TILE_GROUP = 256, VP_TILE_CELLS = 1024, VP_TILE_ROOM = 18 * 10 * 10 };

/* The cells as a grid without its axes of size 1, and the volumes stacked along its last. */
typedef struct vp_plateau_tiles {
    vp_u32 span[3], stride[3];
    vp_u32 bits[3], halo[3], count[3], total; /* a tile is 2^bits wide */
    vp_i32 offsets[26];                       /* the neighbours, in a tile with its halo */
} vp_plateau_tiles;

#endif
