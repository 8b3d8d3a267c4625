/* The stages of a pyramid. Each halves the finer axes of the one before, so pixels tend to cubes.
 */
#include "solver.h"

#include "Core/geometry.h"
#include "Core/vector.h"
#include "Filters/hypot.h"

enum { LEAST_HALVED = 10 };
/* An axis counts as fine while its spacing is under this many times the finest. */
static const double FINE = 1.6;

int vp_reg_dimensions(const vp_info *info)
{
    return (info->size[0] > 1) + (info->size[1] > 1) + (info->size[2] > 1);
}

static double spacing_of(const vp_reg_stage *stage, int axis)
{
    const double(*m)[3] = stage->to_space.matrix;
    return vp_hypot(vp_hypot(m[0][axis], m[1][axis]), m[2][axis]);
}

/* Marks the fine ones among the axes of at least `least` pixels, and returns their least spacing.
 */
static double find_fine(const vp_reg_stage *stage, int least, bool fine[3])
{
    double finest = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (stage->how.to[axis] >= least) finest = fmin(finest, spacing_of(stage, axis));
    for (int axis = 0; axis < 3; axis++)
        fine[axis] = stage->how.to[axis] >= least && spacing_of(stage, axis) < FINE * finest;
    return finest;
}

static void plan_first(const vp_info *info, vp_unit unit, vp_reg_pyramid *pyramid)
{
    int *order = pyramid->order, placed = 0;
    for (int axis = 0; axis < 3; axis++) order[info->size[axis] > 1 ? placed++ : 2] = axis;
    const double by = vp_unit_factor(info->unit, unit);
    const vp_affine grid = vp_affine_after(vp_affine_scaling(by, by, by), vp_affine_of_grid(info));
    vp_reg_stage *stage = pyramid->stages;
    *stage =
        (vp_reg_stage){.pixels = info->size[0] * info->size[1] * info->size[2], .to_space = grid};
    for (int axis = 0; axis < 3; axis++) {
        stage->how.from[axis] = stage->how.to[axis] = (int32_t)info->size[order[axis]];
        stage->how.step[axis] = 1;
        for (int row = 0; row < 3; row++)
            stage->to_space.matrix[row][axis] = grid.matrix[row][order[axis]];
    }
    bool fine[3];
    stage->scale = find_fine(stage, 2, fine);
    for (int axis = 0; axis < 3; axis++) stage->how.outer[axis] = fine[axis] ? 0.25f : 0;
}

/* False if `before` is too small to halve. */
static bool plan_next(const vp_reg_stage *before, vp_reg_stage *stage)
{
    bool fine[3];
    const double finest = find_fine(before, LEAST_HALVED, fine);
    if (!fine[0] && !fine[1] && !fine[2]) return false;
    *stage = (vp_reg_stage){.start = before->start + before->pixels, 1, .scale = 2 * finest};
    vp_affine halving = VP_AFFINE_IDENTITY;
    for (int axis = 0; axis < 3; axis++) {
        const int step = fine[axis] ? 2 : 1;
        stage->how.from[axis] = before->how.to[axis];
        stage->how.to[axis] = (before->how.to[axis] + step - 1) / step;
        stage->how.step[axis] = step;
        stage->how.outer[axis] = fine[axis] ? 0.125f : 0;
        stage->pixels *= stage->how.to[axis];
        halving.matrix[axis][axis] = step;
        halving.offset[axis] = (step - 1) / 2.0;
    }
    stage->to_space = vp_affine_after(before->to_space, halving);
    return true;
}

vp_status vp_reg_plan_pyramid(const vp_info *info, vp_unit unit, vp_reg_pyramid *pyramid)
{
    plan_first(info, unit, pyramid);
    vp_reg_stage *stages = pyramid->stages;
    int count = 1;
    while (count < VP_REG_MOST_STAGES && plan_next(&stages[count - 1], &stages[count])) count++;
    pyramid->stage_count = count;
    for (int i = 0; i < count; i++) {
        stages[i].from_space = stages[i].to_space;
        if (!vp_affine_invert(&stages[i].from_space))
            return vp_fail(VP_ERR_ARGUMENT, "the grid's axes are too nearly in one plane: %s",
                           vp_grid_text(info).text);
    }
    return VP_OK;
}

void vp_reg_frame(const vp_reg_stage *stage, double axes[3][3])
{
    for (int axis = 0; axis < 2; axis++) {
        double *own = axes[axis];
        for (int row = 0; row < 3; row++) own[row] = stage->to_space.matrix[row][axis];
        const double along = axis == 1 ? vp_dot(own, axes[0]) : 0;
        for (int row = 0; row < 3; row++) own[row] -= along * axes[0][row];
        const double length = vp_norm(own);
        for (int row = 0; row < 3; row++) own[row] /= length;
    }
    vp_cross(axes[0], axes[1], axes[2]);
}
