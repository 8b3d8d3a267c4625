/* The shapes of shape.h. Axes come from the eigenvectors of the covariance, by Jacobi's method. */
#include "Filters/Objects/shape.h"

#include "Core/vector.h"

#include <float.h>

enum { MOST_SWEEPS = 32 };
/* Files round their directions, which should not show in a volume as a shear does. */
static const double LEAST_SHEAR = 1e-5;

vp_shape_space vp_shape_space_of(const vp_info *info)
{
    int flat = 2;
    while (flat >= 0 && info->size[flat] > 1) flat--;
    vp_shape_space space = {info, .pixel_volume = 1};
    double shear = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (axis == flat) continue;
        const int k = space.dimensions++;
        double *own = space.basis[k];
        for (int row = 0; row < 3; row++) own[row] = info->direction[3 * row + axis];
        for (int i = 0; i < k; i++) {
            const double along = vp_dot(own, space.basis[i]);
            for (int row = 0; row < 3; row++) own[row] -= along * space.basis[i][row];
            space.steps[i][k] = along * info->spacing[axis];
        }
        const double length = sqrt(vp_dot(own, own));
        for (int row = 0; row < 3; row++) own[row] /= length;
        space.axes[k] = axis;
        space.steps[k][k] = length * info->spacing[axis];
        space.pixel_volume *= info->spacing[axis];
        shear *= length;
    }
    if (fabs(shear - 1) > LEAST_SHEAR) space.pixel_volume *= shear;
    return space;
}

/* The subtraction is exact, so an object far from the origin loses nothing. */
static double index_covariance(const vp_measured *measured, int a, int b)
{
    const uint64_t count = measured->object.count;
    const int pair = a == b ? a : 3 + ((a + 1) % 3 == b ? a : b);
    const vp_i128 spread = (vp_i128)(measured->products[pair] * count) -
                           (vp_i128)((vp_u128)measured->sums[a] * measured->sums[b]);
    const double near = spread == (int64_t)spread ? (double)(int64_t)spread : (double)spread;
    return near / ((double)count * (double)count);
}

static void find_covariance(const vp_shape_space *space, const vp_measured *measured,
                            double covariance[3][3])
{
    double of_index[3][3] = {{0}}, half[3][3];
    for (int a = 0; a < space->dimensions; a++)
        for (int b = a; b < space->dimensions; b++)
            of_index[a][b] = of_index[b][a] =
                index_covariance(measured, space->axes[a], space->axes[b]);
    for (int i = 0; i < 3; i++)
        for (int b = 0; b < 3; b++) half[i][b] = vp_dot(space->steps[i], of_index[b]);
    for (int i = 0; i < 3; i++)
        for (int j = i; j < 3; j++)
            covariance[i][j] = covariance[j][i] = vp_dot(half[i], space->steps[j]);
}

static void turn(double *a, double *b, double cosine, double sine)
{
    const double old = *a;
    *a = cosine * old - sine * *b;
    *b = sine * old + cosine * *b;
}

/* Turns two of the vectors so that matrix[p][q] becomes 0; false if it as good as is. */
static bool rotate(double matrix[3][3], double vectors[3][3], int p, int q)
{
    const double off = matrix[p][q], gap = matrix[q][q] - matrix[p][p];
    if (!(fabs(off) > DBL_EPSILON / 4 * (fabs(matrix[p][p]) + fabs(matrix[q][q])))) return false;
    const double cotangent = gap / (2 * off);
    const double tangent =
        copysign(1, cotangent) / (fabs(cotangent) + sqrt(cotangent * cotangent + 1));
    const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
    const int other = 3 - p - q;
    matrix[p][p] -= tangent * off;
    matrix[q][q] += tangent * off;
    matrix[p][q] = matrix[q][p] = 0;
    turn(&matrix[other][p], &matrix[other][q], cosine, sine);
    matrix[p][other] = matrix[other][p];
    matrix[q][other] = matrix[other][q];
    for (int row = 0; row < 3; row++) turn(&vectors[p][row], &vectors[q][row], cosine, sine);
    return true;
}

static void put_direction(double to[3], const double vector[3])
{
    int largest = 0;
    for (int row = 1; row < 3; row++)
        if (fabs(vector[row]) > fabs(vector[largest])) largest = row;
    /* Adding 0 leaves no negative zero. */
    for (int row = 0; row < 3; row++) to[row] = copysign(1, vector[largest]) * vector[row] + 0.0;
}

static void find_axes(const vp_shape_space *space, const vp_measured *measured, vp_shape *shape)
{
    double matrix[3][3], vectors[3][3];
    find_covariance(space, measured, matrix);
    for (int i = 0; i < 9; i++) vectors[i / 3][i % 3] = space->basis[i / 3][i % 3];
    bool moved = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && moved; sweep++) {
        moved = rotate(matrix, vectors, 0, 1);
        moved |= rotate(matrix, vectors, 0, 2);
        moved |= rotate(matrix, vectors, 1, 2);
    }
    /* Rounding alone can give a flat object this much. */
    const double noise = 8 * DBL_EPSILON * (matrix[0][0] + matrix[1][1] + matrix[2][2]);
    for (int i = 0; i < space->dimensions; i++) {
        int rank = 0;
        for (int j = 0; j < space->dimensions; j++)
            rank += j < i ? matrix[j][j] >= matrix[i][i] : matrix[j][j] > matrix[i][i];
        /* Along its diameter d, a ball in n dimensions has the variance d^2 / (4n + 8). */
        shape->lengths[rank] =
            matrix[i][i] > noise ? sqrt((4 * space->dimensions + 8) * matrix[i][i]) : 0;
        put_direction(shape->directions[rank], vectors[i]);
    }
}

vp_shape vp_shape_of(const vp_shape_space *space, const vp_measured *measured)
{
    const vp_info *info = space->info;
    const double count = (double)measured->object.count;
    vp_shape shape = {count * space->pixel_volume};
    double offset[3];
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = (double)measured->sums[axis] / count * info->spacing[axis];
    for (size_t row = 0; row < 3; row++)
        shape.centroid[row] = info->origin[row] + vp_dot(&info->direction[3 * row], offset);
    find_axes(space, measured, &shape);
    return shape;
}
