/* The pyramids of `demons`. An axis is halved only while its pixels are not much the longest, so
 * thick slices are left alone until the others catch up. For the finest level the moving image
 * stays on its own grid, and is halved wherever its pixels are finer than the fixed one's that they
 * meet. At the other levels it has the fixed one's grid. */
#include "plan.h"

#include "Core/checked.h"
#include "Core/geometry.h"

/* In pixels: a shorter axis is not halved, and an image with no longer axis needs no more levels.
 */
enum { SHORTEST_HALVED = 12, COARSE_ENOUGH = 24 };

static vp_status first_scale(const vp_info *image, const char *role, vp_demons_scale *scale)
{
    const int64_t *size = image->size, pitch = vp_round_up(size[0], VP_DEMONS_PITCH);
    if (vp_most(size[0], vp_most(size[1], size[2])) > VP_DEMONS_LONGEST ||
        pitch * size[1] * size[2] > INT32_MAX)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "%s is %s, but must have under 2^31 pixels in a time point, and at most "
                       "2^20 along an axis; register copies from bin, and resample by their field",
                       role, vp_size_text(size).text);
    *scale = (vp_demons_scale){{{(int)size[0], (int)size[1], (int)size[2]}, (int)pitch}, {1, 1, 1}};
    return VP_OK;
}

static void halve_axis(vp_demons_scale *scale, int axis)
{
    scale->grid.size[axis] = (scale->grid.size[axis] + 1) / 2;
    scale->grid.pitch = (int)vp_round_up(scale->grid.size[0], VP_DEMONS_PITCH);
    scale->factor[axis] *= 2;
}

vp_affine vp_demons_from_scale(const vp_demons_scale *scale)
{
    vp_affine map = vp_affine_scaling(scale->factor[0], scale->factor[1], scale->factor[2]);
    for (int axis = 0; axis < 3; axis++) map.offset[axis] = (scale->factor[axis] - 1) / 2.0;
    return map;
}

vp_affine vp_demons_to_scale(const vp_demons_scale *scale)
{
    vp_affine map = vp_demons_from_scale(scale);
    vp_affine_invert(&map);
    return map;
}

/* The least spacing among the axes that have at least `shortest` pixels; infinite without one. */
static double finest_spacing(const vp_demons_scale *scale, const vp_info *image, int shortest)
{
    double finest = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (scale->grid.size[axis] >= shortest)
            finest = fmin(finest, image->spacing[axis] * scale->factor[axis]);
    return finest;
}

/* False if no axis is long enough. */
static bool coarsen_fixed(vp_demons_scale *scale, const vp_info *fixed)
{
    const double finest = finest_spacing(scale, fixed, SHORTEST_HALVED);
    for (int axis = 0; axis < 3; axis++)
        if (scale->grid.size[axis] >= SHORTEST_HALVED &&
            fixed->spacing[axis] * scale->factor[axis] < 1.55 * finest)
            halve_axis(scale, axis);
    return isfinite(finest);
}

/* Adds moving scales until one suits the fixed image. `between` takes the images' own pixels. */
static void pair_with_moving(vp_demons_plan *plan, const vp_info *fixed, vp_affine between)
{
    plan->moving_count = 1;
    for (bool halved = true; halved;) {
        vp_demons_scale next = plan->moving[plan->moving_count - 1];
        plan->map = vp_affine_after(vp_demons_to_scale(&next), between);
        halved = false;
        for (int axis = 0; axis < 3; axis++) {
            double square = 0; /* of the moving pixels that a fixed one covers */
            for (int along = 0; along < 3; along++)
                if (fixed->size[along] > 1)
                    square += plan->map.matrix[axis][along] * plan->map.matrix[axis][along];
            if (!(square > 1.55 * 1.55) || next.grid.size[axis] < 4) continue;
            halve_axis(&next, axis);
            halved = true;
        }
        if (halved) plan->moving[plan->moving_count++] = next;
    }
}

static void weigh_axes(vp_demons_scale *scale, const vp_info *image)
{
    const double finest = finest_spacing(scale, image, 2);
    for (int axis = 0; axis < 3; axis++) {
        const double ratio = finest / (image->spacing[axis] * scale->factor[axis]);
        /* The floor keeps forces from being denormal. */
        scale->weight[axis] = scale->grid.size[axis] > 1 ? (float)fmax(ratio * ratio, 1e-6) : 0;
    }
}

vp_status vp_demons_lay_out(vp_demons_plan *plan, const vp_info *fixed, const vp_info *moving,
                            vp_affine initial, int levels)
{
    vp_demons_scale scale = {0};
    vp_status status = first_scale(fixed, "'fixed'", &scale);
    if (status == VP_OK) status = first_scale(moving, "the input", &plan->moving[0]);
    if (status != VP_OK) return status;
    vp_affine between = vp_affine_of_grid(moving);
    if (!vp_affine_invert(&between))
        return vp_fail(VP_ERR_ARGUMENT, "the input's axes lie in one plane");
    const double factor = vp_unit_factor(fixed->unit, moving->unit);
    const vp_affine grid = vp_affine_of_grid(fixed);
    plan->gain = vp_affine_after(initial, grid);
    between = vp_affine_after(
        between, vp_affine_after(vp_affine_scaling(factor, factor, factor), plan->gain));
    for (int row = 0; row < 3; row++) {
        plan->gain.offset[row] = 0;
        initial.matrix[row][row] -= 1;
    }
    plan->drift = vp_affine_after(initial, grid);

    plan->axes = fixed->size[2] > 1 ? 3 : 2;
    pair_with_moving(plan, fixed, between);
    plan->level_count = 0;
    for (bool more = true; more;) {
        vp_demons_level *level = &plan->levels[plan->level_count++];
        const int *size = scale.grid.size;
        level->fixed = scale;
        weigh_axes(&level->fixed, fixed);
        more = levels ? plan->level_count < levels
                      : vp_most(size[0], vp_most(size[1], size[2])) > COARSE_ENOUGH;
        more = more && plan->level_count < VP_DEMONS_LEVELS && coarsen_fixed(&scale, fixed);
    }
    for (int i = 0; i < plan->moving_count; i++) weigh_axes(&plan->moving[i], moving);
    return VP_OK;
}
