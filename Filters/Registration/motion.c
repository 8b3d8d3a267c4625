/* The unknowns of a registration, and the transforms that they make. */
#include "solver.h"

#include "Core/vector.h"
#include "Filters/hypot.h"

/* Along a thin axis, the samples count as spread over this many pixels, so that a step of one pixel
 * does not turn or stretch it wildly. */
static const double LEAST_SPREAD = 4;

void vp_reg_apply(const vp_affine *map, const double point[3], double result[3])
{
    for (int row = 0; row < 3; row++)
        result[row] = vp_dot(map->matrix[row], point) + map->offset[row];
}

void vp_reg_anchor(vp_affine *map, const double from[3], const double to[3])
{
    for (int row = 0; row < 3; row++) map->offset[row] = to[row] - vp_dot(map->matrix[row], from);
}

vp_affine vp_reg_rotation(const double vector[3])
{
    const double angle = vp_norm(vector), x = vector[0], y = vector[1], z = vector[2];
    vp_affine map = VP_AFFINE_IDENTITY;
    if (angle == 0) return map;
    const vp_affine cross = {{{0, -z, y}, {z, 0, -x}, {-y, x, 0}}};
    const vp_affine twice = vp_affine_after(cross, cross);
    const double first = sin(angle) / angle, half = sin(angle / 2) / angle;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            map.matrix[row][column] +=
                first * cross.matrix[row][column] + 2 * half * half * twice.matrix[row][column];
    return map;
}

/* Makes a point move along `to` by `factor` times how far along `from` it is. */
static void add_shear(vp_affine *motion, const double to[3], const double from[3], double factor)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            motion->matrix[row][column] += factor * to[row] * from[column];
}

void vp_reg_set_model(vp_reg_solver *solver, vp_reg_model model)
{
    const double scale = solver->level->scale;
    double spread[3];
    for (int a = 0; a < 3; a++) spread[a] = fmax(solver->samples.spread[a], LEAST_SPREAD * scale);
    vp_affine *next = solver->motions;
    const int dimensions = solver->dimensions < 3 ? solver->dimensions : 3;
    for (int a = 0; a < dimensions; a++) {
        const double *axis = solver->axes[a];
        *next++ = (vp_affine){.offset = {scale * axis[0], scale * axis[1], scale * axis[2]}};
        for (int b = 0; b < dimensions && model != VP_REG_TRANSLATION; b++) {
            if (model == VP_REG_RIGID && b <= a) continue;
            const double factor =
                scale / (model == VP_REG_RIGID ? vp_hypot(spread[a], spread[b]) : spread[b]);
            *next = (vp_affine){0};
            add_shear(next, axis, solver->axes[b], factor);
            if (model == VP_REG_RIGID) add_shear(next, solver->axes[b], axis, -factor);
            vp_reg_anchor(next++, solver->samples.centre, (double[3]){0});
        }
    }
    solver->model = model;
    solver->unknowns = (int)(next - solver->motions);
}

vp_affine vp_reg_move(const vp_reg_solver *solver, const vp_affine *transform, const double *step)
{
    vp_affine motion = VP_AFFINE_IDENTITY;
    for (int i = 0; i < solver->unknowns; i++)
        for (int row = 0; row < 3; row++) {
            for (int column = 0; column < 3; column++)
                motion.matrix[row][column] += step[i] * solver->motions[i].matrix[row][column];
            motion.offset[row] += step[i] * solver->motions[i].offset[row];
        }
    if (solver->model == VP_REG_RIGID) {
        double centre[3];
        vp_reg_apply(&motion, solver->samples.centre, centre);
        motion = vp_reg_rotation(
            (double[3]){motion.matrix[2][1], motion.matrix[0][2], motion.matrix[1][0]});
        vp_reg_anchor(&motion, solver->samples.centre, centre);
    }
    return vp_affine_after(*transform, motion);
}

double vp_reg_distance(const vp_reg_solver *solver, const vp_affine *a, const vp_affine *b)
{
    const vp_reg_cloud *samples = &solver->samples;
    double squares = 0;
    for (int row = 0; row < 3; row++) {
        double gap[3];
        for (int k = 0; k < 3; k++) gap[k] = a->matrix[row][k] - b->matrix[row][k];
        const double shift = vp_dot(gap, samples->centre) + a->offset[row] - b->offset[row];
        squares += shift * shift;
        for (int axis = 0; axis < 3; axis++) {
            const double stray = vp_dot(gap, solver->axes[axis]) * samples->spread[axis];
            squares += stray * stray;
        }
    }
    return sqrt(squares) / solver->level->scale;
}

vp_reg_pose vp_reg_pose_of(const vp_reg_image *image, const vp_affine *transform,
                           const vp_reg_stage *stage)
{
    const vp_affine map =
        vp_affine_after(stage->from_space, vp_affine_after(*transform, image->point_to_space));
    vp_reg_pose pose = {0};
    /* Whatever a slice's distance, its points fall in the other's plane. */
    for (int row = 0; row < 3 && stage->how.to[row] > 1; row++) {
        for (int k = 0; k < 3; k++) pose.map[4 * row + k] = (float)map.matrix[row][k];
        pose.map[4 * row + 3] = (float)map.offset[row];
    }
    return pose;
}
