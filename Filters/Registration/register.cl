/* The pyramids, the warp and the metric's sums on a device; engine.h says what each does. */

typedef struct reg_grid {
    int size[3];
} reg_grid;

typedef struct reg_axes {
    int size[2], order[3];
} reg_axes;

/* A work-item for each pixel. */
__kernel void load(VP_INPUT(in), VP_INPUT(mask), int masked, reg_axes axes, __global float *out)
{
    const long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= axes.size[0] || y >= axes.size[1]) return;
    const long4 along = (long4)(0, 1, 2, 3);
    const long4 pixel = (along == (long4)axes.order[0] & (long4)x) |
                        (along == (long4)axes.order[1] & (long4)y) |
                        (along == (long4)axes.order[2] & (long4)z);
    const long place = vp_place(in, pixel);
    float value = VP_CONVERT(f32, VP_TYPE_in)(in[place]);
    for (int c = 1; c < vp_channels(in); c++) value += VP_CONVERT(f32, VP_TYPE_in)(in[place + c]);
    if (vp_channels(in) > 1) value *= 1 / (float)vp_channels(in);
    if (masked && VP_CONVERT(f32, VP_TYPE_mask)(mask[vp_place(mask, pixel)]) == 0) value = NAN;
    out[(z * axes.size[1] + y) * axes.size[0] + x] = vp_reg_usable(value);
}

/* Blends the four taps of output pixel `at` along an axis; `value` is that of input pixel `index`.
 * They move through a, b, c and d, as a loop that is not unrolled could not keep an array in
 * registers. */
#define BLEND(result, how, axis, at, index, value)                                                 \
    float result = NAN;                                                                            \
    {                                                                                              \
        const int step = how.step[axis];                                                           \
        float a = NAN, b = NAN, c = NAN, d = NAN;                                                  \
        for (int index = step * at - 1; index <= step * at + step; index++) {                      \
            a = b, b = c, c = d;                                                                   \
            d = index >= 0 && index < how.from[axis] ? (value) : NAN;                              \
        }                                                                                          \
        result = vp_reg_blend(step == 2 ? a : b, step == 2 ? b : c, c, d, how.outer[axis]);        \
    }

VP_INLINE float along_x(__global const float *row, vp_reg_shrinking how, int x)
{
    BLEND(blended, how, 0, x, i, row[i])
    return blended;
}

VP_INLINE float along_y(__global const float *slice, vp_reg_shrinking how, int x, int y)
{
    BLEND(blended, how, 1, y, i, along_x(slice + i * how.from[0], how, x))
    return blended;
}

/* A work-item for each pixel of the result. */
__kernel void shrink(__global const float *from, long from_start, __global float *to, long to_start,
                     vp_reg_shrinking how)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= how.to[0] || y >= how.to[1]) return;
    BLEND(blended, how, 2, z, i,
          along_y(from + from_start + i * how.from[0] * how.from[1], how, x, y))
    to[to_start + (z * how.to[1] + y) * how.to[0] + x] = blended;
}

VP_INLINE void gather(__global const float *stage, reg_grid grid, vp_reg_pose pose,
                      __global const float *point, float corners[8], float fractions[3])
{
    int place = 0;
    VP_UNROLL
    for (int axis = 2; axis >= 0; axis--)
        place = place * grid.size[axis] +
                vp_reg_locate(pose.map + 4 * axis, point[0], point[VP_REG_BLOCK],
                              point[2 * VP_REG_BLOCK], grid.size[axis], fractions + axis);
    const int row = grid.size[0], slice = grid.size[2] > 1 ? row * grid.size[1] : 0;
    VP_UNROLL
    for (int i = 0; i < 8; i++)
        corners[i] = stage[place + (i & 1) + (i >> 1 & 1) * row + (i >> 2) * slice];
}

/* From here on, a work-group takes a block of samples, and the second axis counts poses. */
#define EACH_SAMPLE(i) for (int i = get_local_id(0); i < VP_REG_BLOCK; i += get_local_size(0))
#define EACH_BELOW(i, count) for (int i = get_local_id(0); i < (count); i += get_local_size(0))
#define POSED_BLOCK (get_group_id(1) * get_num_groups(0) + get_group_id(0))

__kernel void look(__global const float *pyramid, long start, reg_grid grid, vp_reg_pose pose,
                   __global float *points)
{
    points += get_group_id(0) * VP_REG_BLOCK_FLOATS;
    EACH_SAMPLE(i)
    {
        float corners[8], at[3];
        gather(pyramid + start, grid, pose, points + i, corners, at);
        points[VP_REG_VALUES + i] = vp_reg_look(corners, at[0], at[1], at[2]);
    }
}

__kernel void warp(__global const float *pyramid, long start, reg_grid grid, vp_reg_rule rule,
                   __global const vp_reg_pose *poses, __global const float *points,
                   __global float *warped, __global uint *histograms)
{
    __local uint counts[VP_REG_MOST_CELLS];
    const int columns = rule.bins + VP_REG_TAILS, cells = rule.bins * columns;
    points += get_group_id(0) * VP_REG_BLOCK_FLOATS;
    warped += POSED_BLOCK * VP_REG_BLOCK_FLOATS;
    EACH_BELOW(i, cells) counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_SAMPLE(i)
    {
        float corners[8], at[3], out[4];
        const float fixed = points[VP_REG_VALUES + i];
        gather(pyramid + start, grid, poses[get_group_id(1)], points + i, corners, at);
        vp_reg_warp(rule, corners, at[0], at[1], at[2], fixed, out);
        VP_UNROLL
        for (int k = 0; k < 4; k++) warped[k * VP_REG_BLOCK + i] = out[k];
        if (!rule.bins || out[3] != out[3]) continue;
        const int row = vp_reg_bin(rule, vp_reg_fixed(rule, fixed)), bin = vp_reg_bin(rule, out[3]);
        int weights[4];
        vp_reg_window(out[3], bin, weights);
        VP_UNROLL
        for (int k = 0; k < 4; k++) atomic_add(counts + row * columns + bin + k, (uint)weights[k]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_BELOW(i, cells)
    {
        if (counts[i]) atomic_add(histograms + get_group_id(1) * cells + i, counts[i]);
    }
}

__kernel void sum(int moments, vp_reg_rule rule, __global const vp_reg_pose *poses,
                  __global const float *tables, __global const float *points,
                  __global const float *warped, __global float *sums)
{
    /* The first has a lane's more in each row, so that rows fall on different banks. */
    __local float weights[VP_REG_ROWS][VP_REG_BLOCK + VP_REG_LANES], factors[3][VP_REG_BLOCK];
    __local float lanes[VP_REG_SUMS][VP_REG_LANES + 1];
    const int columns = rule.bins + VP_REG_TAILS, rows = moments ? 1 : VP_REG_ROWS;
    points += get_group_id(0) * VP_REG_BLOCK_FLOATS;
    warped += POSED_BLOCK * VP_REG_BLOCK_FLOATS;
    tables += get_group_id(1) * rule.bins * columns;
    EACH_SAMPLE(i)
    {
        const float fixed = vp_reg_fixed(rule, points[VP_REG_VALUES + i]),
                    moving = warped[VP_REG_VALUES + i];
        float own[VP_REG_ROWS], slope;
        if (moments) {
            vp_reg_moments(fixed, moving, own);
            weights[0][i] = own[0];
            VP_UNROLL
            for (int k = 0; k < 3; k++) factors[k][i] = own[1 + k];
            continue;
        }
        if (rule.bins) {
            const int bin = vp_reg_bin(rule, moving);
            __global const float *steps = tables + vp_reg_bin(rule, fixed) * columns + bin;
            slope = vp_reg_window_slope(moving, bin, steps[0], steps[1], steps[2]);
        } else {
            slope = vp_reg_linear_slope(poses[get_group_id(1)], fixed, moving);
        }
        vp_reg_rows(rule.bins != 0, slope, warped[i], warped[VP_REG_BLOCK + i],
                    warped[2 * VP_REG_BLOCK + i], own);
        VP_UNROLL
        for (int k = 0; k < VP_REG_ROWS; k++) weights[k][i] = own[k];
        VP_UNROLL
        for (int k = 0; k < 3; k++) factors[k][i] = points[k * VP_REG_BLOCK + i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_BELOW(task, rows * VP_REG_LANES)
    {
        const int row = task / VP_REG_LANES, lane = task % VP_REG_LANES;
        float terms[VP_REG_TERMS] = {0};
        for (int i = lane; i < VP_REG_BLOCK; i += VP_REG_LANES)
            VP_REG_ADD_TERMS(terms, weights[row][i], factors[0][i], factors[1][i], factors[2][i]);
        VP_UNROLL
        for (int k = 0; k < VP_REG_TERMS; k++) lanes[row * VP_REG_TERMS + k][lane] = terms[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_BELOW(i, rows * VP_REG_TERMS)
    {
        for (int kept = VP_REG_LANES / 2; kept > 0; kept /= 2)
            for (int k = 0; k < kept; k++) lanes[i][k] += lanes[i][k + kept];
        sums[POSED_BLOCK * rows * VP_REG_TERMS + i] = lanes[i][0];
    }
}
