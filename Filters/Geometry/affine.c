/* Affine maps of space. */
#include "affine.h"

#include "Core/geometry.h"

vp_affine vp_affine_scaling(double x, double y, double z)
{
    return (vp_affine){{{x, 0, 0}, {0, y, 0}, {0, 0, z}}};
}

vp_affine vp_affine_rotation(int axis, double radians)
{
    vp_affine map = VP_AFFINE_IDENTITY;
    int from = (axis + 1) % 3, to = (axis + 2) % 3;
    map.matrix[from][from] = map.matrix[to][to] = cos(radians);
    map.matrix[to][from] = sin(radians);
    map.matrix[from][to] = -sin(radians);
    return map;
}

vp_affine vp_affine_of_grid(const vp_info *grid)
{
    vp_affine map;
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            map.matrix[row][axis] = grid->direction[3 * row + axis] * grid->spacing[axis];
        map.offset[row] = grid->origin[row];
    }
    return map;
}

vp_affine vp_affine_after(vp_affine outer, vp_affine inner)
{
    vp_affine both = {0};
    for (int row = 0; row < 3; row++) {
        for (int k = 0; k < 3; k++) {
            for (int column = 0; column < 3; column++)
                both.matrix[row][column] += outer.matrix[row][k] * inner.matrix[k][column];
            both.offset[row] += outer.matrix[row][k] * inner.offset[k];
        }
        both.offset[row] += outer.offset[row];
    }
    return both;
}

bool vp_affine_invert(vp_affine *map)
{
    const vp_affine given = *map;
    const double(*m)[3] = given.matrix;
    double determinant = 0, volume = 1;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3,
                c2 = (column + 2) % 3;
            map->matrix[column][row] = m[r1][c1] * m[r2][c2] - m[r1][c2] * m[r2][c1];
        }
        determinant += m[row][0] * map->matrix[0][row];
        volume *= hypot(hypot(m[0][row], m[1][row]), m[2][row]);
    }
    /* Against the columns' lengths, so that the unit does not matter. */
    if (!(fabs(determinant) > 1e-12 * volume)) return false;
    for (int row = 0; row < 3; row++) {
        map->offset[row] = 0;
        for (int column = 0; column < 3; column++) {
            map->matrix[row][column] /= determinant;
            map->offset[row] -= map->matrix[row][column] * given.offset[column];
        }
    }
    return true;
}

vp_status vp_affine_from_mm(const vp_info *grid, vp_affine *map)
{
    const double mm = vp_unit_factor(grid->unit, VP_UNIT_MM);
    *map = vp_affine_after(vp_affine_scaling(mm, mm, mm), vp_affine_of_grid(grid));
    if (vp_affine_invert(map)) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "the grid's axes are too nearly in one plane: %s",
                   vp_grid_text(grid).text);
}
