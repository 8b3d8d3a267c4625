/* The loops of loops.h. Those that chase addresses are kept apart from those that vectorise. */
#include "Filters/floats.h"
#include "loops.h"

#include <stdalign.h>
#include <string.h>

enum { BLOCK = VP_REG_BLOCK };

static void clean(float *restrict to, const float *restrict from, const float *restrict mask,
                  int count)
{
    if (mask)
        for (int i = 0; i < count; i++) {
            const float value = vp_reg_usable(from[i]);
            to[i] = mask[i] == 0 ? NAN : value;
        }
    else
        for (int i = 0; i < count; i++) to[i] = vp_reg_usable(from[i]);
}

static void blend_along(float *restrict to, const float *restrict from, int count, int step,
                        float outer)
{
    if (step == 1)
        for (ptrdiff_t i = 0; i < count; i++)
            to[i] = vp_reg_blend(from[i - 1], from[i], from[i], from[i + 1], outer);
    else
        for (ptrdiff_t i = 0; i < count; i++)
            to[i] =
                vp_reg_blend(from[2 * i - 1], from[2 * i], from[2 * i + 1], from[2 * i + 2], outer);
}

static void blend_across(float *restrict to, const float *const taps[4], int count, float outer)
{
    const float *a = taps[0], *b = taps[1], *c = taps[2], *d = taps[3];
    if (b == c)
        for (int i = 0; i < count; i++) to[i] = vp_reg_blend(a[i], b[i], b[i], d[i], outer);
    else
        for (int i = 0; i < count; i++) to[i] = vp_reg_blend(a[i], b[i], c[i], d[i], outer);
}

/* The pixels around a block's points, in pairs along x. */
typedef struct gathered {
    alignas(64) float fractions[3][BLOCK], pairs[4][BLOCK][2];
} gathered;

static void gather_pixels(gathered *restrict out, const float *restrict points, const float *stage,
                          const int32_t size[3], const vp_reg_pose *pose)
{
    alignas(64) int32_t places[BLOCK];
    const vp_reg_pose own = *pose;
    const int32_t sizes[3] = {size[0], size[1], size[2]};
    for (int i = 0; i < BLOCK; i++) {
        int32_t place = 0;
        VP_UNROLL
        for (ptrdiff_t axis = 2; axis >= 0; axis--)
            place = place * sizes[axis] + vp_reg_locate(own.map + 4 * axis, points[i],
                                                        points[BLOCK + i], points[2 * BLOCK + i],
                                                        sizes[axis], &out->fractions[axis][i]);
        places[i] = place;
    }
    const ptrdiff_t row = size[0], slice = size[2] > 1 ? row * size[1] : 0;
    for (int i = 0; i < BLOCK; i++) {
        VP_UNROLL
        for (int k = 0; k < 4; k++)
            memcpy(out->pairs[k][i], stage + places[i] + k % 2 * row + k / 2 * slice,
                   sizeof out->pairs[k][i]);
    }
}

VP_INLINE void corners_of(const gathered *all, int i, float corners[8])
{
    VP_UNROLL
    for (int k = 0; k < 8; k++) corners[k] = all->pairs[k / 2][i][k % 2];
}

static void look(float *points, const float *stage, const int32_t size[3], const vp_reg_pose *pose)
{
    gathered all;
    gather_pixels(&all, points, stage, size, pose);
    for (int i = 0; i < BLOCK; i++) {
        float corners[8];
        corners_of(&all, i, corners);
        points[VP_REG_VALUES + i] =
            vp_reg_look(corners, all.fractions[0][i], all.fractions[1][i], all.fractions[2][i]);
    }
}

static void warp(float *restrict warped, const float *restrict points, const float *stage,
                 const int32_t size[3], const vp_reg_pose *pose, const vp_reg_rule *rule)
{
    const vp_reg_rule own = *rule;
    gathered all;
    gather_pixels(&all, points, stage, size, pose);
    for (int i = 0; i < BLOCK; i++) {
        float corners[8], out[4];
        corners_of(&all, i, corners);
        vp_reg_warp(own, corners, all.fractions[0][i], all.fractions[1][i], all.fractions[2][i],
                    points[VP_REG_VALUES + i], out);
        VP_UNROLL
        for (int k = 0; k < 4; k++) warped[k * BLOCK + i] = out[k];
    }
}

static void count(vp_reg_windows *histogram, const float *points, const float *warped,
                  const vp_reg_rule *rule)
{
    const vp_reg_rule own = *rule;
    alignas(64) int32_t cells[BLOCK], weights[BLOCK][4];
    for (int i = 0; i < BLOCK; i++) {
        const float moving = warped[VP_REG_VALUES + i];
        const int32_t bin = vp_reg_bin(own, moving);
        cells[i] = vp_reg_bin(own, vp_reg_fixed(own, points[VP_REG_VALUES + i])) * own.bins + bin;
        vp_reg_window(moving, bin, weights[i]);
    }
    for (int i = 0; i < BLOCK; i++) {
        vp_reg_windows window;
        memcpy(&window, weights[i], sizeof window);
        histogram[cells[i]] += window;
    }
}

/* `factors` is three planes. */
static void add_row(float *restrict sums, const float *weights, const float *factors)
{
    alignas(64) float lanes[VP_REG_TERMS][VP_REG_LANES];
    for (int lane = 0; lane < VP_REG_LANES; lane += LANES) {
        floats terms[VP_REG_TERMS] = {{0}};
        for (int i = lane; i < BLOCK; i += VP_REG_LANES) {
            const floats weight = load(weights + i), x = load(factors + i),
                         y = load(&factors[BLOCK + i]), z = load(&factors[2 * BLOCK + i]);
            VP_REG_ADD_TERMS(terms, weight, x, y, z);
        }
        VP_UNROLL
        for (int k = 0; k < VP_REG_TERMS; k++) memcpy(&lanes[k][lane], &terms[k], sizeof terms[k]);
    }
    for (int k = 0; k < VP_REG_TERMS; k++) {
        float *own = lanes[k];
        VP_UNROLL
        for (int kept = VP_REG_LANES / 2; kept > 0; kept /= 2)
            for (int i = 0; i < kept; i++) own[i] += own[i + kept];
        sums[k] = own[0];
    }
}

static void moments(float *sums, const float *points, const float *warped, const vp_reg_rule *rule)
{
    const vp_reg_rule own = *rule;
    alignas(64) float planes[4 * BLOCK];
    for (int i = 0; i < BLOCK; i++) {
        float out[4];
        vp_reg_moments(vp_reg_fixed(own, points[VP_REG_VALUES + i]), warped[VP_REG_VALUES + i],
                       out);
        VP_UNROLL
        for (int k = 0; k < 4; k++) planes[k * BLOCK + i] = out[k];
    }
    add_row(sums, planes, planes + BLOCK);
}

static void window_slopes(float *restrict out, const float *fixed, const float *moving,
                          vp_reg_rule rule, const float *table)
{
    alignas(64) int32_t cells[BLOCK];
    alignas(64) float steps[BLOCK][4];
    for (int i = 0; i < BLOCK; i++)
        cells[i] = vp_reg_bin(rule, vp_reg_fixed(rule, fixed[i])) * (rule.bins + VP_REG_TAILS) +
                   vp_reg_bin(rule, moving[i]);
    for (int i = 0; i < BLOCK; i++) memcpy(steps[i], table + cells[i], sizeof steps[i]);
    for (int i = 0; i < BLOCK; i++)
        out[i] = vp_reg_window_slope(moving[i], vp_reg_bin(rule, moving[i]), steps[i][0],
                                     steps[i][1], steps[i][2]);
}

VP_INLINE void fill_rows(float rows[restrict VP_REG_ROWS][BLOCK], bool has_bins, const float *slope,
                         const float *warped)
{
    for (int i = 0; i < BLOCK; i++) {
        float out[VP_REG_ROWS];
        vp_reg_rows(has_bins, slope[i], warped[i], warped[BLOCK + i], warped[2 * BLOCK + i], out);
        VP_UNROLL
        for (int k = 0; k < VP_REG_ROWS; k++) rows[k][i] = out[k];
    }
}

static void slopes(float *sums, const float *points, const float *warped, const vp_reg_rule *rule,
                   const vp_reg_pose *pose, const float *table)
{
    const vp_reg_rule own = *rule;
    const float *fixed = points + VP_REG_VALUES, *moving = warped + VP_REG_VALUES;
    alignas(64) float slope[BLOCK], rows[VP_REG_ROWS][BLOCK];
    if (own.bins) {
        window_slopes(slope, fixed, moving, own, table);
        fill_rows(rows, true, slope, warped);
    } else {
        for (int i = 0; i < BLOCK; i++)
            slope[i] = vp_reg_linear_slope(*pose, vp_reg_fixed(own, fixed[i]), moving[i]);
        fill_rows(rows, false, slope, warped);
    }
    for (ptrdiff_t k = 0; k < VP_REG_ROWS; k++) add_row(sums + k * VP_REG_TERMS, rows[k], points);
}

const vp_reg_loops VP_LEVEL_NAME(vp_reg_loops) = {clean, blend_along, blend_across, look,
                                                  warp,  count,       moments,      slopes};
