/* Where voxels land on the detector, and where a pixel's ray runs. */
#include "scan.h"

#include "Core/geometry.h"
#include "Core/vector.h"

/* The same as vp_ct_matrix(), for a point in mm. */
static void physical_matrix(const vp_ct_scan *scan, const vp_ct_view *view, double matrix[3][4])
{
    double ray[3], normal[3], duals[2][3];
    for (int i = 0; i < 3; i++)
        ray[i] = scan->is_cone ? view->middle[i] - view->source[i] : view->source[i];
    /* These take a vector apart into steps along the columns, the rows and the middle ray. */
    vp_cross(view->row, ray, duals[0]);
    vp_cross(ray, view->column, duals[1]);
    vp_cross(view->column, view->row, normal);
    const double *from = scan->is_cone ? view->source : view->middle;
    const double scale = scan->is_cone ? -vp_dot(normal, from) : vp_dot(normal, ray);
    const double middles[2] = {(double)(scan->columns - 1) / 2, (double)(scan->rows - 1) / 2};
    for (int i = 0; i < 3; i++) matrix[2][i] = scan->is_cone ? normal[i] / scale : 0;
    matrix[2][3] = 1;
    for (int k = 0; k < 2; k++) {
        for (int i = 0; i < 3; i++) matrix[k][i] = duals[k][i] / scale + middles[k] * matrix[2][i];
        matrix[k][3] = middles[k] - vp_dot(duals[k], from) / scale;
    }
}

void vp_ct_matrix(const vp_ct_scan *scan, int64_t view, const vp_info *volume, double matrix[3][4])
{
    double physical[3][4];
    physical_matrix(scan, &scan->views[view], physical);
    const double mm = vp_unit_factor(volume->unit, VP_UNIT_MM), *turn = volume->direction;
    for (int k = 0; k < 3; k++) {
        for (int axis = 0; axis < 3; axis++) {
            const double along[3] = {turn[axis], turn[3 + axis], turn[6 + axis]};
            matrix[k][axis] = vp_dot(physical[k], along) * volume->spacing[axis] * mm;
        }
        matrix[k][3] = vp_dot(physical[k], volume->origin) * mm + physical[k][3];
    }
}

vp_region vp_ct_shadow(const vp_ct_scan *scan, const vp_info *volume, const vp_region *region)
{
    vp_region shadow = {{0, 0, 0, region->index[3]},
                        {scan->columns, scan->rows, scan->count, region->size[3]}};
    double least[2] = {INFINITY, INFINITY}, most[2] = {-INFINITY, -INFINITY};
    for (int64_t view = 0; view < scan->count; view++) {
        double matrix[3][4];
        vp_ct_matrix(scan, view, volume, matrix);
        for (int corner = 0; corner < 8; corner++) {
            double voxel[3], p[3];
            for (int axis = 0; axis < 3; axis++)
                voxel[axis] = (double)(region->index[axis] +
                                       (corner >> axis & 1 ? region->size[axis] - 1 : 0));
            for (int k = 0; k < 3; k++) p[k] = vp_dot(matrix[k], voxel) + matrix[k][3];
            if (!(p[2] > 0)) return shadow; /* the region reaches behind the source */
            for (int k = 0; k < 2; k++) {
                const double place = p[k] / p[2];
                least[k] = place < least[k] ? place : least[k];
                most[k] = place > most[k] ? place : most[k];
            }
        }
    }
    /* More than single precision can move a place by. */
    const double slack = 1.0 / 16;
    for (int k = scan->center_is_auto ? 1 : 0; k < 2; k++) {
        const double end = (double)(shadow.size[k] - 1);
        const double first = fmin(fmax(floor(least[k] - slack), 0), end);
        const double last = fmin(fmax(floor(most[k] + slack) + 1, first), end);
        shadow.index[k] = (int64_t)first;
        shadow.size[k] = (int64_t)(last - first) + 1;
    }
    return shadow;
}

vp_ct_rays vp_ct_view_rays(const vp_ct_scan *scan, int64_t view)
{
    const vp_ct_view *own = &scan->views[view];
    double normal[3];
    vp_cross(own->column, own->row, normal);
    const double source = vp_dot(normal, own->source), middle = vp_dot(normal, own->middle);
    vp_ct_rays rays = {0};
    if (!scan->is_cone) {
        for (int i = 0; i < 3; i++) {
            rays.point[0][i] = own->middle[i] - own->source[i] * (middle / source);
            rays.point[1][i] = own->column[i];
            rays.point[2][i] = own->row[i];
            rays.direction[0][i] = own->source[i];
        }
        return rays;
    }
    const double shrink = source / (source - middle),
                 reach = fabs(middle - source) / vp_norm(normal);
    for (int i = 0; i < 3; i++) {
        const double steps[3] = {own->middle[i] - own->source[i], own->column[i], own->row[i]};
        for (int k = 0; k < 3; k++) {
            rays.point[k][i] = steps[k] * shrink + (k == 0 ? own->source[i] : 0);
            rays.direction[k][i] = steps[k] / reach;
        }
    }
    return rays;
}
