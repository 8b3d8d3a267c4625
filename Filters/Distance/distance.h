/* The Euclidean distance transform, as one pass for each axis.
 *
 * Distances are measured to sites: the background or, if they are signed, the object's outline.
 * The pass along x finds each row's sites as bits, and gives each pixel the square of its distance
 * from the nearest. A pass along y or z gives place i of a line the least, over all places j, of
 *
 *     cost(i, j) = |in[j]| + ((i - j) * (i - j)) * weight
 *
 * with each operation rounded, and the sign of in[i]. The last pass takes the root.
 *
 * The best j never falls as i rises. So a probe at one place divides the candidates between the
 * places before it and those after, and further probes narrow them until a block of places can try
 * all that it has left. That takes n log n steps at worst, with no stack and no gather.
 *
 * Rounding could reverse a near tie, so a probe leaves to both sides every candidate whose cost is
 * within a factor `tie` of the least. With u the unit of rounding, one that is over 18 u worse at
 * the probe is still no better, as rounded, at any place up to 1 / (6 u) further from it. The
 * result is therefore exactly the least rounded cost, wherever a device chooses to probe. */
#ifndef VP_FILTERS_DISTANCE_DISTANCE_H
#define VP_FILTERS_DISTANCE_DISTANCE_H

#include "Filters/level.h"

enum { VP_DISTANCE_LONGEST_FLOAT_LINE = 1 << 21 };

/* Its numbers are values of the work type. */
typedef struct vp_distance_pass {
    int axis;
    vp_type work; /* f32 or f64 */
    bool is_signed;
    int64_t length; /* of a line */
    double weight, tie;
    double unit; /* in the last pass, what the root is multiplied by; otherwise 0 */
} vp_distance_pass;

/* distance_host.c and distance_device.c */
vp_status vp_distance_on_host(vp_job *job, const vp_distance_pass *pass);
vp_status vp_distance_on_device(vp_job *job, const vp_distance_pass *pass, const vp_region *region);

/* One component of a row, of which the pixels at `from` up to `to` are wanted. */
typedef struct vp_distance_row {
    const uint64_t *sites; /* a bit for each pixel, and clear ones to the end of the word */
    const uint8_t *mask;
    void *out; /* for `from` */
    int64_t from, to;
    ptrdiff_t step; /* in samples, of `mask` and `out` */
    void (*copy)(void *to, const void *from, size_t bytes);
} vp_distance_row;

/* Lines side by side, of which the places at `from` up to `to` are wanted. */
typedef struct vp_distance_lines {
    const char *in; /* for place 0 */
    char *out;      /* for `from` */
    ptrdiff_t in_pitch, out_pitch;
    int64_t from, to, count;
} vp_distance_lines;

/* distance.level.h; each pair has the one for f32 and the one for f64. */
typedef struct vp_distance_loops {
    /* Sets the bits of the pixels that are 0, and leaves the others as they are. */
    void (*mark_zeros)(uint64_t *bits, const uint8_t *mask, int64_t count, ptrdiff_t step);
    void (*row[2])(const vp_distance_pass *pass, const vp_distance_row *row);
    void (*lines[2])(const vp_distance_pass *pass, const vp_distance_lines *lines);
} vp_distance_loops;
VP_DECLARE_LEVELS(vp_distance_loops, vp_distance_loops);

#endif
