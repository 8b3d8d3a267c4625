/* How fast an active pixel's level changes, by each method. C11 and OpenCL C at once.
 *
 * The functions work on one lane of a batch. Those that gather are scalar; a loop over the lanes
 * makes vector code of the others. On OpenCL a batch has one lane. */
#ifndef VP_FILTERS_LEVELSET_RATE_H
#define VP_FILTERS_LEVELSET_RATE_H

#ifdef __OPENCL_VERSION__
#define VP_BAND_LANES 1
#define VP_BAND_FOUR(a, b, c, d) ((float4)(a, b, c, d))
#define VP_BAND_LOAD_FOUR(from) vload4(0, from)
typedef float4 vp_band_four;
#else
#include "band.h"
#define VP_BAND_LANES 64
#define VP_BAND_FOUR(a, b, c, d) ((vp_band_four){a, b, c, d})
#define VP_BAND_LOAD_FOUR(from) (*(const vp_band_four *)(from))
typedef float vp_band_four __attribute__((vector_size(16), aligned(4), may_alias));
#endif

/* One time point of an input; strides are in samples, and along x it is 1. */
typedef struct vp_band_image {
    VP_BAND_GLOBAL const float *samples;
    vp_i64 stride[3];
} vp_band_image;

typedef struct vp_band_batch {
    vp_i32 at[3][VP_BAND_LANES];
    vp_i32 level[VP_BAND_LANES], faces[6][VP_BAND_LANES];
    vp_i32 twist[3][VP_BAND_LANES]; /* four times the mixed derivative of the other two axes */
    /* The nearest point of the surface lies in this cell of eight pixels, this far along it. */
    vp_i32 cell[3][VP_BAND_LANES];
    float along[3][VP_BAND_LANES];
    float feature[8][VP_BAND_LANES];
    float slope[3][VP_BAND_LANES]; /* twice the smoothed feature's at the pixel */
    float rate[VP_BAND_LANES];
    float terms[3][VP_BAND_LANES]; /* the sizes that a tally's `peaks` are the greatest of */
} vp_band_batch;

VP_INLINE void vp_band_gather_levels(const vp_band *band, VP_BAND_GLOBAL const vp_i16 *levels,
                                     vp_band_batch *batch, int lane)
{
    vp_i64 here = 0, hop[3][2];
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vp_i32 at = batch->at[axis][lane];
        vp_i64 place = vp_band_place(band, axis, at);
        hop[axis][0] = vp_band_place(band, axis, at - (at > 0)) - place;
        hop[axis][1] = vp_band_place(band, axis, at + (at + 1 < band->size[axis])) - place;
        here += place;
    }
    levels += here;
    batch->level[lane] = *levels;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int a = (axis + 1) % 3, b = (axis + 2) % 3;
        batch->faces[axis + axis][lane] = levels[hop[axis][0]];
        batch->faces[2 * axis + 1][lane] = levels[hop[axis][1]];
        batch->twist[axis][lane] = levels[hop[a][0] + hop[b][0]] + levels[hop[a][1] + hop[b][1]] -
                                   levels[hop[a][0] + hop[b][1]] - levels[hop[a][1] + hop[b][0]];
    }
}

/* The rise of the level into a pixel along an axis (side 0), or out of it, in pixels. */
VP_INLINE float vp_band_rise(const vp_band_batch *batch, int lane, int axis, int side)
{
    vp_i32 rise = batch->faces[2 * axis + side][lane] - batch->level[lane];
    return (float)(side ? rise : -rise) * (1.0f / VP_BAND_ONE);
}

/* The difference on the side where the surface is, if it is on just one, or else the greater. */
VP_INLINE float vp_band_towards_surface(const vp_band_batch *batch, int lane, int axis)
{
    vp_i32 before = batch->faces[axis + axis][lane], after = batch->faces[2 * axis + 1][lane];
    float in = vp_band_rise(batch, lane, axis, 0), out = vp_band_rise(batch, lane, axis, 1);
    float crossed = after * batch->level[lane] < 0 ? out : in;
    float greater = vp_band_abs(out) > vp_band_abs(in) ? out : in;
    return before * after < 0 ? crossed : greater;
}

VP_INLINE void vp_band_find_cell(vp_band_batch *batch, int lane)
{
    float normal[3], squares = 1e-6f;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        normal[axis] = vp_band_towards_surface(batch, lane, axis);
        squares += normal[axis] * normal[axis];
    }
    float reach = (float)batch->level[lane] * (-1.0f / VP_BAND_ONE) / squares;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float offset = vp_band_max(vp_band_min(normal[axis] * reach, 1), -1);
        batch->cell[axis][lane] = batch->at[axis][lane] - (offset < 0);
        batch->along[axis][lane] = offset < 0 ? offset + 1 : offset;
    }
}

VP_INLINE vp_i64 vp_band_offset(const vp_band *band, const vp_band_image *image, int axis,
                                vp_i32 at)
{
    return vp_band_clamp(band, axis, at) * (axis ? image->stride[axis] : 1);
}

/* As in ITK, the geodesic method reads the feature at the pixel, and the others at the surface. */
VP_INLINE void vp_band_gather_pixel(const vp_band_image *feature, vp_band_batch *batch, int lane)
{
    batch->feature[0][lane] =
        feature->samples[batch->at[0][lane] + batch->at[1][lane] * feature->stride[1] +
                         batch->at[2][lane] * feature->stride[2]];
}

VP_INLINE void vp_band_gather_cell(const vp_band *band, const vp_band_image *feature,
                                   vp_band_batch *batch, int lane)
{
    vp_i64 at[3][2];
    VP_UNROLL
    for (int k = 0; k < 6; k++)
        at[k / 2][k % 2] = vp_band_offset(band, feature, k / 2, batch->cell[k / 2][lane] + k % 2);
    VP_UNROLL
    for (int k = 0; k < 8; k++)
        batch->feature[k][lane] = feature->samples[at[0][k % 2] + at[1][k / 2 % 2] + at[2][k / 4]];
}

/* Of three pixels, or of three rows. */
#define VP_BAND_BLUR(three, side)                                                                  \
    (((three)[0] + (three)[2]) * (side) + (three)[1] * (1 - 2 * (side)))

/* A central difference blurs along its own axis, so each is blurred as much along the other two,
 * which makes it a Gaussian's derivative. The fourth pixel of a row is not used. */
VP_INLINE void vp_band_gather_slopes(const vp_band *band, const vp_band_image *smooth,
                                     vp_band_batch *batch, int lane)
{
    vp_i64 at[3][3];
    VP_UNROLL
    for (int k = 0; k < 9; k++)
        at[k / 3][k % 3] = vp_band_offset(band, smooth, k / 3, batch->at[k / 3][lane] + k % 3 - 1);
    const bool has_room = batch->at[0][lane] > 0 && batch->at[0][lane] + 2 < band->size[0];
    vp_band_four values[3], rises[3];
    VP_UNROLL
    for (int y = 0; y < 3; y++) {
        vp_band_four rows[3];
        VP_UNROLL
        for (int z = 0; z < 3; z++) {
            VP_BAND_GLOBAL const float *row = smooth->samples + at[1][y] + at[2][z];
            rows[z] = has_room ? VP_BAND_LOAD_FOUR(row + at[0][0])
                               : VP_BAND_FOUR(row[at[0][0]], row[at[0][1]], row[at[0][2]], 0);
        }
        values[y] = VP_BAND_BLUR(rows, band->blur[2]);
        rises[y] = rows[2] - rows[0];
    }
    const union {
        vp_band_four row;
        float three[4];
    } x = {VP_BAND_BLUR(values, band->blur[1])}, y = {values[2] - values[0]},
      z = {VP_BAND_BLUR(rises, band->blur[1])};
    batch->slope[0][lane] = x.three[2] - x.three[0];
    batch->slope[1][lane] = VP_BAND_BLUR(y.three, band->blur[0]);
    batch->slope[2][lane] = VP_BAND_BLUR(z.three, band->blur[0]);
}

/* Interpolates at the surface, and uses up the corners. */
VP_INLINE float vp_band_mix(const vp_band_batch *batch, int lane, float corners[8])
{
    VP_UNROLL
    for (int k = 0; k < 4; k++) corners[k] += (corners[k + 4] - corners[k]) * batch->along[2][lane];
    VP_UNROLL
    for (int k = 0; k < 2; k++) corners[k] += (corners[k + 2] - corners[k]) * batch->along[1][lane];
    return corners[0] + (corners[1] - corners[0]) * batch->along[0][lane];
}

/* The sum of the principal curvatures, times the gradient's length. */
VP_INLINE float vp_band_bend(const vp_band *band, const vp_band_batch *batch, int lane)
{
    float first[3], second[3], squares = 1e-6f, sum = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float in = vp_band_rise(batch, lane, axis, 0), out = vp_band_rise(batch, lane, axis, 1);
        first[axis] = (out + in) * (0.5f * band->scale[axis]);
        second[axis] = (out - in) * (band->scale[axis] * band->scale[axis]);
        squares += first[axis] * first[axis];
    }
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int a = (axis + 1) % 3, b = (axis + 2) % 3;
        float mixed = (float)batch->twist[axis][lane] *
                      (band->scale[a] * band->scale[b] * (0.5f / VP_BAND_ONE));
        sum += first[a] * first[a] * second[b] + first[b] * first[b] * second[a] -
               first[a] * first[b] * mixed;
    }
    return sum / squares;
}

/* The gradient's length, from the sides that a front which moves outwards at `speed` comes from. */
VP_INLINE float vp_band_upwind(const vp_band *band, const vp_band_batch *batch, int lane,
                               float speed)
{
    float squares = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float scale = speed > 0 ? band->scale[axis] : -band->scale[axis];
        float in = vp_band_max(vp_band_rise(batch, lane, axis, 0) * scale, 0);
        float out = vp_band_min(vp_band_rise(batch, lane, axis, 1) * scale, 0);
        squares += in * in + out * out;
    }
    return VP_BUILTIN_f32(sqrt)(squares);
}

/* A pixel whose rate is not finite stands still, and has no say in the time step. */
VP_INLINE void vp_band_set_rate(vp_band_batch *batch, int lane, float rate, float propagation,
                                float advection, float curvature)
{
    bool moves = vp_band_is_finite(rate);
    batch->rate[lane] = moves ? rate : 0;
    batch->terms[0][lane] = moves ? vp_band_abs(propagation) : 0;
    batch->terms[1][lane] = moves ? advection : 0;
    batch->terms[2][lane] = moves ? vp_band_abs(curvature) : 0;
}

VP_INLINE void vp_band_geodesic(const vp_band *band, vp_band_batch *batch, int lane)
{
    float carried = 0, fastest = 0;
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float drift = batch->slope[axis][lane] * (-0.5f * band->advection * band->scale[axis]);
        drift = vp_band_is_finite(drift) ? drift : 0;
        float in = vp_band_rise(batch, lane, axis, 0), out = vp_band_rise(batch, lane, axis, 1);
        carried += drift * (drift > 0 ? in : out) * band->scale[axis];
        fastest = vp_band_max(fastest, vp_band_abs(drift));
    }
    float feature = batch->feature[0][lane], speed = band->propagation * feature;
    float bend = band->curvature * feature * vp_band_bend(band, batch, lane);
    float rate = bend - speed * vp_band_upwind(band, batch, lane, speed) - carried;
    vp_band_set_rate(batch, lane, rate, speed, fastest, bend);
}

VP_INLINE void vp_band_threshold(const vp_band *band, vp_band_batch *batch, int lane)
{
    float corners[8];
    VP_UNROLL
    for (int k = 0; k < 8; k++)
        corners[k] = vp_band_min(batch->feature[k][lane] - band->lower,
                                 band->upper - batch->feature[k][lane]);
    float speed = band->propagation * vp_band_mix(batch, lane, corners);
    float bend = band->curvature * vp_band_bend(band, batch, lane);
    float rate = bend - speed * vp_band_upwind(band, batch, lane, speed);
    vp_band_set_rate(batch, lane, rate, speed, 0, bend);
}

/* The means of the whole numbers inside and outside. A side that has none takes the other's. */
VP_INLINE void vp_band_means(const vp_band *band, vp_i64 count, vp_i64 sum, float means[2])
{
    float all = (float)band->sum / (float)band->count;
    means[0] = count ? (float)sum / (float)count : all;
    means[1] = count < band->count ? (float)(band->sum - sum) / (float)(band->count - count) : all;
}

/* Here the rate is the change itself. Each pixel takes a step of its own: the force over a bound on
 * how fast that varies with the level. So the surface comes to rest where the energy's does, but
 * its pace does not depend on the contrast, and no outlier holds the rest of it back. */
VP_INLINE void vp_band_chan_vese(const vp_band *band, vp_band_batch *batch, int lane,
                                 const float means[2])
{
    float corners[8], least = INFINITY, most = -INFINITY, squares = 0;
    VP_UNROLL
    for (int k = 0; k < 8; k++) {
        float value = batch->feature[k][lane] * band->gain;
        float inside = value - means[0], outside = value - means[1];
        corners[k] =
            band->inside_weight * (inside * inside) - band->outside_weight * (outside * outside);
        least = vp_band_min(corners[k], least);
        most = vp_band_max(corners[k], most);
    }
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float rise = vp_band_towards_surface(batch, lane, axis) * band->scale[axis];
        squares += rise * rise;
    }
    float length = VP_BUILTIN_f32(sqrt)(squares + 1e-6f);
    float force = band->curvature * vp_band_bend(band, batch, lane) +
                  length * (vp_band_mix(batch, lane, corners) - band->propagation);
    float stiffness = (float)(2 * band->dimensions) * band->curvature + 2 * length * (most - least);
    vp_band_set_rate(batch, lane, force / vp_band_max(stiffness, vp_band_abs(force)), 0, 0, 0);
}

/* What the rates are divided by: ITK's time step is the least spacing over this. */
VP_INLINE float vp_band_pace(const vp_band *band, const vp_u32 peaks[3])
{
    float wave = vp_f32_of_bits(peaks[0]) + vp_f32_of_bits(peaks[1]);
    float pace = (float)(2 * band->dimensions) * vp_band_max(wave, vp_f32_of_bits(peaks[2]));
    return band->method != VP_BAND_CHAN_VESE && pace > 0 ? pace : 1;
}

/* It is under half a pixel, so only an active pixel ever changes sides. */
VP_INLINE vp_i32 vp_band_change(float rate, float pace)
{
    const float most = VP_BAND_HALF - 1;
    return (vp_i32)vp_round_f32(vp_band_max(vp_band_min(rate / pace * VP_BAND_ONE, most), -most));
}

#endif
