/* The arithmetic of a pyramid's pixel and of a sample. This is C11 and OpenCL C at once.
 *
 * A NaN marks what is to be left out: a pixel that is masked or not finite, and a sample that has
 * fallen on one or outside. Samples come in blocks, each of four planes: a point's x, y and z and
 * the fixed image's value there, or the moving image's gradient and value. */
#ifndef VP_FILTERS_REGISTRATION_SAMPLE_H
#define VP_FILTERS_REGISTRATION_SAMPLE_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

enum {
    VP_REG_BLOCK = 512,
    VP_REG_VALUES = 3 * VP_REG_BLOCK, /* where a block's last plane starts */
    VP_REG_BLOCK_FLOATS = 4 * VP_REG_BLOCK,
    VP_REG_MOST_BINS = 32,
    /* A row of the joint histogram has this many more columns than bins, for the window's tails. */
    VP_REG_TAILS = 3,
    VP_REG_MOST_CELLS = VP_REG_MOST_BINS * (VP_REG_MOST_BINS + VP_REG_TAILS),
    VP_REG_WEIGHT = 4096, /* what a sample adds to the histogram in all */
    /* A block's sums: rows of VP_REG_ADD_TERMS(), three for the gradient and six for the Hessian.
     * Each deals its samples to the lanes, whose upper half is added to the lower until one is
     * left.
     */
    VP_REG_ROWS = 9,
    VP_REG_TERMS = 10,
    VP_REG_SUMS = VP_REG_ROWS * VP_REG_TERMS,
    VP_REG_LANES = 16
};

/* How a stage of a pyramid is made from the one before, or from the image. */
typedef struct vp_reg_shrinking {
    vp_i32 from[3], to[3]; /* the sizes */
    vp_i32 step[3];        /* 1 or 2 */
    float outer[3];        /* the weight of each outer tap */
} vp_reg_shrinking;

/* How values are compared: as (value - low) * scale, held between `least` and `most`. */
typedef struct vp_reg_rule {
    vp_i32 bins; /* 0 unless the metric is mutual information */
    float low[2], scale[2], least, most;
} vp_reg_rule;
enum { VP_REG_FIXED, VP_REG_MOVING };

typedef struct vp_reg_pose {
    float map[12]; /* from a sample's point to a stage's pixels: three rows of four */
    /* Without bins, the cost's slope is per_fixed * fixed + per_moving * moving + offset. */
    float per_fixed, per_moving, offset;
} vp_reg_pose;

/* ---- The pyramid ---- */

/* Larger values could overflow in a sum. */
VP_INLINE float vp_reg_usable(float value)
{
    return VP_BUILTIN_f32(fabs)(value) < 1e37f ? value : NAN;
}

VP_INLINE float vp_reg_or(float value, float other)
{
    return value == value ? value : other;
}

/* Four taps in a row; with a step of 1, b and c are one pixel. What is left out is replaced from
 * within, so a mask's edge leaks nothing, and the result is left out only if b and c both are. */
VP_INLINE float vp_reg_blend(float a, float b, float c, float d, float outer)
{
    const float left = vp_reg_or(b, c), right = vp_reg_or(c, b);
    return (vp_reg_or(a, left) + vp_reg_or(d, right)) * outer + (left + right) * (0.5f - outer);
}

/* ---- Interpolation ---- */

VP_INLINE float vp_reg_clamp(float value, float least, float most)
{
    const float above = value < least ? least : value;
    return above > most ? most : above;
}

/* The pixel before a point along an axis, and how far past it the point is; NaN if it is not
 * between the centres of the outer pixels. */
VP_INLINE vp_i32 vp_reg_locate(const float row[4], float x, float y, float z, vp_i32 size,
                               float *fraction)
{
    const float place = (row[0] * x + row[1] * y) + (row[2] * z + row[3]);
    const float last = (float)(size > 1 ? size - 2 : 0), above = place > 0 ? place : 0;
    const vp_i32 cell = (vp_i32)(above < last ? above : last);
    const float past = place - (float)cell;
    *fraction = ((place >= 0) & (place <= (float)(size - 1))) ? past : NAN;
    return cell;
}

/* `first ? a : b`, without the branch around the arithmetic that would stop it vectorising. */
VP_INLINE float vp_reg_pick(bool first, float a, float b)
{
    const vp_u32 mask = 0 - (vp_u32)first;
    return vp_f32_of_bits((vp_bits_of_f32(a) & mask) | (vp_bits_of_f32(b) & ~mask));
}

/* Left out if the nearer pixel is. */
VP_INLINE float vp_reg_mix(float a, float b, float fraction)
{
    const float between = a + fraction * (b - a);
    const float nearer = vp_reg_pick(fraction < 0.5f, a, vp_reg_pick(fraction >= 0.5f, b, NAN));
    return vp_reg_pick(between == between, between, nearer);
}

/* `c` is the eight pixels around a point, x fastest. */
VP_INLINE float vp_reg_look(const float c[8], float x, float y, float z)
{
    return vp_reg_mix(vp_reg_mix(vp_reg_mix(c[0], c[1], x), vp_reg_mix(c[2], c[3], x), y),
                      vp_reg_mix(vp_reg_mix(c[4], c[5], x), vp_reg_mix(c[6], c[7], x), y), z);
}

VP_INLINE float vp_reg_fixed(vp_reg_rule rule, float value)
{
    return vp_reg_clamp((value - rule.low[VP_REG_FIXED]) * rule.scale[VP_REG_FIXED], rule.least,
                        rule.most);
}

/* The moving image's gradient and value, under the rule. A sample that is left out, or is beyond
 * the rule's limits, has no gradient. */
VP_INLINE void vp_reg_warp(vp_reg_rule rule, const float c[8], float x, float y, float z,
                           float fixed, float out[4])
{
    const float dx0 = c[1] - c[0], dx1 = c[3] - c[2], dx2 = c[5] - c[4], dx3 = c[7] - c[6];
    const float row0 = c[0] + x * dx0, row1 = c[2] + x * dx1, row2 = c[4] + x * dx2,
                row3 = c[6] + x * dx3;
    const float dy0 = row1 - row0, dy1 = row3 - row2;
    const float front = row0 + y * dy0, dz = (row2 + y * dy1) - front;
    const float dx_front = dx0 + y * (dx1 - dx0), dx_back = dx2 + y * (dx3 - dx2);
    const float slopes[3] = {dx_front + z * (dx_back - dx_front), dy0 + z * (dy1 - dy0), dz};

    const float scale = rule.scale[VP_REG_MOVING], steepest = rule.most - rule.least;
    const float found = ((front + z * dz) - rule.low[VP_REG_MOVING]) * scale;
    const float value = vp_reg_pick(fixed == fixed, found, NAN);
    out[3] = vp_reg_clamp(value, rule.least, rule.most);
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const float slope = vp_reg_clamp(slopes[axis] * scale, -steepest, steepest);
        out[axis] = vp_reg_pick(out[3] == value, slope, 0);
    }
}

/* ---- Mutual information ---- */

/* The bin of a value under the rule; 0 for one that is left out. */
VP_INLINE vp_i32 vp_reg_bin(vp_reg_rule rule, float value)
{
    const float last = (float)(rule.bins - 1), above = value > 0 ? value : 0;
    return (vp_i32)(above < last ? above : last);
}

/* A cubic B-spline's weights for the columns from `bin` on. */
VP_INLINE void vp_reg_window(float moving, vp_i32 bin, vp_i32 weights[4])
{
    const float t = vp_reg_or(moving, 0) - (float)bin, s = 1 - t, sixth = VP_REG_WEIGHT / 6.0f;
    const vp_i32 counts = moving == moving ? -1 : 0;
    weights[0] = (vp_i32)(s * s * s * sixth + 0.5f) & counts;
    weights[2] = (vp_i32)((4 - s * s * (6 - 3 * s)) * sixth + 0.5f) & counts;
    weights[3] = (vp_i32)(t * t * t * sixth + 0.5f) & counts;
    weights[1] = (VP_REG_WEIGHT & counts) - weights[0] - weights[2] - weights[3];
}

/* The cost's slope against the moving value, from the three steps of the cost between the window's
 * columns. */
VP_INLINE float vp_reg_window_slope(float moving, vp_i32 bin, float a, float b, float c)
{
    const float t = vp_reg_or(moving, 0) - (float)bin, s = 1 - t;
    return b + 0.5f * (s * s * (a - b) + t * t * (c - b));
}

/* ---- Sums ---- */

VP_INLINE float vp_reg_linear_slope(vp_reg_pose pose, float fixed, float moving)
{
    return vp_reg_or(pose.per_fixed * fixed + pose.per_moving * moving + pose.offset, 0);
}

/* A sample's weight in each row: the cost's gradient in the moving stage's pixels, and the products
 * for its Hessian. For mutual information that is Fisher's estimate, from the squared slope. */
VP_INLINE void vp_reg_rows(bool has_bins, float slope, float x, float y, float z,
                           float rows[VP_REG_ROWS])
{
    rows[0] = slope * x, rows[1] = slope * y, rows[2] = slope * z;
    const float a = has_bins ? rows[0] : x, b = has_bins ? rows[1] : y, c = has_bins ? rows[2] : z;
    rows[3] = a * a, rows[4] = a * b, rows[5] = a * c;
    rows[6] = b * b, rows[7] = b * c, rows[8] = c * c;
}

/* In place of the rows and the point, for the moments of the values: a count, and then the fixed
 * value, the moving one and their difference. */
VP_INLINE void vp_reg_moments(float fixed, float moving, float out[4])
{
    const bool counts = moving == moving;
    out[0] = counts ? 1.0f : 0.0f, out[1] = counts ? fixed : 0, out[2] = counts ? moving : 0;
    out[3] = out[2] - out[1];
}

/* Adds the weight times 1, x, y, z, xx, xy, xz, yy, yz and zz, for numbers or vectors. */
#define VP_REG_ADD_TERMS(sums, weight, x, y, z)                                                    \
    ((sums)[0] += (weight), (sums)[1] += (weight) * (x), (sums)[2] += (weight) * (y),              \
     (sums)[3] += (weight) * (z), (sums)[4] += (weight) * (x) * (x),                               \
     (sums)[5] += (weight) * (x) * (y), (sums)[6] += (weight) * (x) * (z),                         \
     (sums)[7] += (weight) * (y) * (y), (sums)[8] += (weight) * (y) * (z),                         \
     (sums)[9] += (weight) * (z) * (z))

#endif
