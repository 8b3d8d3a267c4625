/* Interpolates an image at given positions, on the host. */
#ifndef VP_FILTERS_GEOMETRY_SAMPLE_H
#define VP_FILTERS_GEOMETRY_SAMPLE_H

#include "Core/checked.h"
#include "Filters/level.h"
#include "position.h"
#include "tiles.h"

/* The most positions of one call. */
enum { VP_SAMPLE_CHUNK = 128 };

typedef struct vp_sampler {
    /* One time point. Its region must hold vp_sample_range() for the positions. For VP_CUBIC it has
     * the spline's coefficients, in the loops' own floating-point type. */
    vp_view in;
    int64_t size[3]; /* of the whole image */
    int method;
    vp_type type; /* of the results; for VP_NEAREST, the input's */
    double outside;
    uint64_t outside_bits; /* as a sample of the results */

    ptrdiff_t ahead; /* in bytes: from what one call reads to what a later one is likely to */
    const vp_rows *rows;
    bool streams; /* the results bypass the caches */
} vp_sampler;

/* The pixels along an axis that positions from `least` to `most` can need. It is never empty. */
static inline vp_range vp_sample_range(int method, int64_t least, int64_t most, int64_t size)
{
    int64_t first = method == VP_NEAREST ? vp_nearest_to(least) : vp_cell_of(least);
    int64_t last = method == VP_NEAREST ? vp_nearest_to(most) : vp_cell_of(most);
    /* At an edge, the spline's mirror shows pixels that are two away. */
    int64_t before = method == VP_CUBIC ? 2 : 0, after = method == VP_LINEAR ? 1 : before;
    return (vp_range){vp_most(vp_least(first, size - 1) - before, 0),
                      vp_least(vp_most(last, 0) + after + 1, size)};
}

/* Rows of the result that sample the input along its rows, all at the same positions `x`. */
typedef struct vp_aligned_rows {
    const int64_t *x;
    int count;
    size_t row_count;
    const struct vp_aligned_row {
        int64_t y, z;
        char *out;
    } * rows;
} vp_aligned_rows;

typedef struct vp_sample_loops {
    /* The positions are terms[axis][i] + starts[axis]. Results are packed at `out`. */
    void (*scattered)(const vp_sampler *sampler, const int64_t *const terms[3],
                      const int64_t starts[3], int count, char *out);
    /* The same bits, faster. False, with nothing done, if the positions are too far apart to gain.
     */
    bool (*aligned)(const vp_sampler *sampler, const vp_aligned_rows *work);
    /* Adds what `count` vectors of a field, in f32 or f64, do to the terms along the first `axes`.
     */
    void (*displace)(const vp_lattice *lattice, const void *vectors, vp_type type, int components,
                     int axes, int count, int64_t terms[3][VP_SAMPLE_CHUNK],
                     int64_t displaced[3][VP_SAMPLE_CHUNK]);
} vp_sample_loops;

/* They compute in float and in double. Either serves VP_NEAREST. */
VP_DECLARE_LEVELS(vp_sample_loops, vp_sample_f32);
VP_DECLARE_LEVELS(vp_sample_loops, vp_sample_f64);

#endif
