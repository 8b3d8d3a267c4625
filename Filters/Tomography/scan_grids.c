/* The grids at either end of a scan: the volume that a detector sees, and the detector that sees a
 * volume. */
#include "scan.h"

#include "Core/geometry.h"
#include "Core/vector.h"
#include "orbit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* How many pixels, centred on `center`, hold the `count` that there are. An axis that is nearly in
 * the middle was meant to be there. */
static double pixels_around(double center, int64_t count)
{
    const double off = fabs(center - (double)(count - 1) / 2);
    return (double)count + (off > (double)count / 10 && off < (double)count ? 2 * ceil(off) : 0);
}

static void set_plain_grid(vp_info *info, const double size[3], const double spacing[3])
{
    const vp_info plain = vp_info_make(VP_F32, 1, 1, 1);
    memcpy(info->direction, plain.direction, sizeof info->direction);
    info->unit = VP_UNIT_MM;
    for (int axis = 0; axis < 3; axis++) {
        info->size[axis] = (int64_t)size[axis];
        info->spacing[axis] = spacing[axis];
        info->origin[axis] = 0;
    }
}

vp_status vp_ct_volume(const vp_filter *filter, const vp_ct_scan *scan, vp_info *volume)
{
    vp_ct_orbit orbit;
    vp_status status = vp_ct_orbit_make(scan, &orbit);
    free(orbit.stops);
    if (status != VP_OK) return status;
    const vp_ct_rays rays = vp_ct_view_rays(scan, 0);
    const double wide =
        orbit.goes_round ? pixels_around(orbit.center[0], scan->columns) : (double)scan->columns;
    const double pitch[3] = {vp_norm(rays.point[1]), vp_norm(rays.point[1]),
                             vp_norm(rays.point[2])};
    double size[4] = {wide, wide, pixels_around(orbit.center[1], scan->rows), 1};
    double spacing[3] = {pitch[0], pitch[1], pitch[2]};
    status = vp_ct_get_mm(filter, "spacing", 3, spacing);
    if (status != VP_OK) return status;
    for (int axis = 0; axis < 3; axis++)
        size[axis] = fmax(1, ceil(size[axis] * pitch[axis] / spacing[axis] - 1e-3));
    if (scan->rows == 1) size[2] = 1;

    const size_t given = vp_get_numbers(filter, "size", size, 4);
    if (size[3] != 1)
        return vp_fail(VP_ERR_ARGUMENT, "size=%s has %zu values, but takes at most 3",
                       vp_get_text(filter, "size"), given);
    if (given < 3 && scan->angles && !vp_filter_whole(filter) &&
        fabs(orbit.center[1] - (double)(scan->rows - 1) / 2) >= (double)scan->rows)
        vp_warn(filter,
                "the plane z = 0 is at row %g, so the volume may miss the detector's %" PRId64
                " rows: check center_row, or give size=x,y,z",
                orbit.center[1], scan->rows);
    if (given == 1) size[1] = size[0];
    if (given == 1 || given == 2) size[2] = given == 1 && scan->rows > 1 ? size[0] : 1;
    if (fmax(fmax(size[0], size[1]), size[2]) > INT32_MAX)
        return vp_fail(VP_ERR_ARGUMENT, "at a spacing of %g mm the volume is %g voxels wide",
                       spacing[0], size[0]);
    set_plain_grid(volume, size, spacing);
    for (int axis = 0; axis < 3; axis++)
        volume->origin[axis] = (1 - size[axis]) / 2 * spacing[axis];
    return VP_OK;
}

/* A volume's width and height, and its voxels', in mm: across the axis of rotation and along it. */
typedef struct silhouette {
    double extent[2], voxel[2];
    bool is_level_slice;
} silhouette;

static silhouette silhouette_of(const vp_info *volume)
{
    const double mm = vp_unit_factor(volume->unit, VP_UNIT_MM), *rise = volume->direction + 6;
    int upright = 2;
    for (int axis = 0; axis < 2; axis++)
        if (fabs(rise[axis]) > fabs(rise[upright])) upright = axis;
    silhouette seen = {.voxel = {INFINITY, mm * volume->spacing[upright]}};
    for (int axis = 0; axis < 3; axis++) {
        const double length = mm * (double)volume->size[axis] * volume->spacing[axis];
        seen.extent[1] += fabs(rise[axis]) * length;
        if (axis == upright) continue;
        seen.extent[0] = fmax(seen.extent[0], length);
        seen.voxel[0] = fmin(seen.voxel[0], mm * volume->spacing[axis]);
    }
    seen.is_level_slice = seen.extent[1] < 1.001 * seen.voxel[1];
    return seen;
}

vp_status vp_ct_stack(const vp_filter *filter, const vp_info *volume, vp_info *stack,
                      vp_ct_scan *scan)
{
    *scan = (vp_ct_scan){0};
    const silhouette seen = silhouette_of(volume);
    double pixel[3] = {seen.voxel[0], seen.voxel[1], 1}, size[3];
    vp_status status = VP_OK;
    if (!vp_has(filter, "vectors")) status = vp_ct_scan_distances(filter, pixel[0], scan);
    const double magnification = scan->sod > 0 ? scan->sdd / scan->sod : 1;
    for (int k = 0; k < 2; k++) pixel[k] *= magnification;
    if (status == VP_OK) status = vp_ct_get_mm(filter, "pixel", 2, pixel);
    if (status != VP_OK) return status;
    for (int k = 0; k < 2; k++)
        size[k] = fmin(fmax(1, ceil(seen.extent[k] * magnification / pixel[k] - 1e-3)), INT32_MAX);
    if (seen.is_level_slice) size[1] = 1;

    const size_t given = vp_get_numbers(filter, "detector", size, 2);
    if (given > 2)
        return vp_fail(VP_ERR_ARGUMENT, "detector=%s has %zu values: give columns,rows",
                       vp_get_text(filter, "detector"), given);
    if (given == 1 && !seen.is_level_slice) size[1] = size[0];
    size[2] = vp_get_number(filter, "views");
    /* The setting `pixel` is applied again, so it starts from the same default. */
    set_plain_grid(stack, size,
                   (double[]){seen.voxel[0] * magnification, seen.voxel[1] * magnification, 1});
    status = vp_ct_scan_read(filter, stack, scan);
    if (status != VP_OK) return status;
    if (scan->center_is_auto)
        return vp_fail(VP_ERR_ARGUMENT, "center=auto needs projections to look at: give a column");
    stack->spacing[0] = scan->angles ? pixel[0] : vp_norm(scan->views->column);
    stack->spacing[1] = scan->angles ? pixel[1] : vp_norm(scan->views->row);
    return VP_OK;
}
