/* A scan in the coordinates of a volume's voxels, and what part of each the other needs. */
#include "projector.h"

#include "Core/checked.h"
#include "Core/vector.h"
#include "Filters/Geometry/affine.h"
#include "Filters/hypot.h"

#include <inttypes.h>
#include <stdlib.h>

/* Beyond these a float no longer places a sample to a small part of a voxel. */
enum { LONGEST_AXIS = 1 << 15, FARTHEST_VOXELS = 1 << 20 };
/* An error in a place, in voxels, that counts as none. */
static const double NEGLIGIBLE = 1e-6;

/* Takes the rays to voxels, with a direction of about one voxel, and returns its length in mm. */
static double to_voxels(const vp_affine *map, vp_ct_rays *rays)
{
    const vp_ct_rays given = *rays;
    double middle[3];
    for (int i = 0; i < 3; i++) middle[i] = vp_dot(map->matrix[i], given.direction[0]);
    const double scale = 1 / vp_norm(middle);
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++) {
            rays->point[k][i] =
                vp_dot(map->matrix[i], given.point[k]) + (k == 0 ? map->offset[i] : 0);
            rays->direction[k][i] = vp_dot(map->matrix[i], given.direction[k]) * scale;
        }
    }
    return scale;
}

/* A corner of the box within which a sample has a weight for some voxel of the region. */
static void corner_of(const vp_region *voxels, int corner, double place[3])
{
    for (int axis = 0; axis < 3; axis++)
        place[axis] =
            (double)(voxels->index[axis] + (corner >> axis & 1 ? voxels->size[axis] : -1));
}

/* False if the volume reaches behind the source. */
static bool set_depths(const vp_info *volume, const vp_ct_rays *rays, double matrix[3][4],
                       vp_beam *beam)
{
    const vp_region whole = vp_info_region(volume);
    double normal[3], least = INFINITY, most = -INFINITY;
    vp_cross(rays->point[1], rays->point[2], normal);
    for (int corner = 0; corner < 8; corner++) {
        double place[3];
        corner_of(&whole, corner, place);
        if (!(vp_dot(matrix[2], place) + matrix[2][3] > 1e-3)) return false;
        const double depth = (vp_dot(normal, place) - vp_dot(normal, rays->point[0])) /
                             vp_dot(normal, rays->direction[0]);
        least = fmin(least, depth);
        most = fmax(most, depth);
    }
    beam->entrance = (float)least;
    beam->exit = (float)most;
    return true;
}

/* The most by which an entry of a table differs from the middle pixel's. */
static double spread(const double table[3][3], int axis, const float middle[2])
{
    return fabs(table[1][axis]) * middle[0] + fabs(table[2][axis]) * middle[1];
}

/* No ray's x or y is less than its mean along the middle ray's, whose weights add up to 1. */
static bool may_be_steep(const vp_ct_rays *rays, const float middle[2])
{
    const double(*direction)[3] = rays->direction;
    double along[3];
    for (int k = 0; k < 3; k++)
        along[k] = direction[k][0] * direction[0][0] + direction[k][1] * direction[0][1];
    const double level = (along[0] - fabs(along[1]) * middle[0] - fabs(along[2]) * middle[1]) /
                         (fabs(direction[0][0]) + fabs(direction[0][1]));
    return !(fabs(direction[0][2]) + spread(direction, 2, middle) < 0.99 * level);
}

static int kind_of(const vp_ct_rays *rays, const vp_beam *beam, const vp_ray_bundle *bundle)
{
    const double depth = fmaxf(fabsf(beam->entrance), fabsf(beam->exit)), rows = bundle->middle[1];
    double lean = 0;
    for (int axis = 0; axis < 2; axis++)
        lean += (fabs(rays->point[2][axis]) + depth * fabs(rays->direction[2][axis])) * rows;
    if (bundle->is_steep || lean > NEGLIGIBLE) return VP_RAYS_ANY;
    const double off =
        fabs(rays->point[0][2] - rows - bundle->shift) +
        fabs(rays->point[1][2]) * bundle->middle[0] + fabs(rays->point[2][2] - 1) * rows +
        depth * (fabs(rays->direction[0][2]) + spread(rays->direction, 2, bundle->middle));
    if (off <= NEGLIGIBLE) return VP_RAYS_LEVEL;
    /* The step from a lone row to the next may be anything, but its rise is divided by. */
    const double sideways = vp_hypot(rays->point[2][0], rays->point[2][1]);
    return sideways < NEGLIGIBLE * fabs(rays->point[2][2]) ? VP_RAYS_UPRIGHT : VP_RAYS_ANY;
}

static vp_status add_view(vp_projector *projector, const vp_ct_scan *scan, const vp_affine *from_mm,
                          int64_t view)
{
    vp_ray_bundle *bundle = &projector->bundle;
    vp_beam *beam = &projector->beams[view];
    const vp_ct_rays physical = vp_ct_view_rays(scan, view);
    vp_ct_rays rays = physical;
    const double scale = to_voxels(from_mm, &rays);
    double matrix[3][4], farthest = 0;
    vp_ct_matrix(scan, view, &projector->volume, matrix);
    if (!set_depths(&projector->volume, &rays, matrix, beam))
        return vp_fail(VP_ERR_ARGUMENT,
                       "in view %" PRId64 " the volume reaches behind the source: make it smaller, "
                       "or check its spacing and the source's distance",
                       view);
    for (int k = 0; k < 3; k++) {
        const double(*points)[3] = ((const vp_ct_rays *)&rays)->point;
        farthest = fmax(farthest, fabs(points[0][k]) + spread(points, k, bundle->middle));
        for (int i = 0; i < 3; i++) {
            beam->point[k][i] = (float)rays.point[k][i];
            beam->direction[k][i] = (float)rays.direction[k][i];
            beam->direction_mm[k][i] = (float)(physical.direction[k][i] * scale);
        }
        for (int i = 0; i < 4; i++)
            beam->matrix[k][i] =
                (float)(matrix[k][i] - (k < 2 ? bundle->middle[k] * matrix[2][i] : 0));
    }
    if (!(farthest <= FARTHEST_VOXELS))
        return vp_fail(VP_ERR_ARGUMENT,
                       "in view %" PRId64 " rays pass %.3g voxels from the volume: check its "
                       "spacing and origin, and the detector's pixel",
                       view, farthest);
    bundle->slack = fmaxf(bundle->slack, (float)(2e-6 * farthest));
    bundle->is_steep |= may_be_steep(&rays, bundle->middle);
    if (view == 0) bundle->shift = (int)lround(rays.point[0][2] - bundle->middle[1]);
    bundle->kind = (int)vp_most(bundle->kind, kind_of(&rays, beam, bundle));
    return VP_OK;
}

vp_status vp_projector_init(vp_projector *projector, const vp_ct_scan *scan, const vp_info *volume,
                            const vp_info *stack, int row_axis)
{
    *projector = (vp_projector){*volume, *stack, row_axis, 3 - row_axis};
    const int64_t *size = volume->size;
    const int64_t longest =
        vp_most(vp_most(vp_most(size[0], size[1]), size[2]), vp_most(scan->columns, scan->rows));
    if (longest > LONGEST_AXIS)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "the volume or the detector is %" PRId64
                       " pixels across, and the limit is %d",
                       longest, LONGEST_AXIS);
    projector->bundle =
        (vp_ray_bundle){{(float)(scan->columns - 1) / 2, (float)(scan->rows - 1) / 2},
                        1e-3F + 2e-6F * (float)longest};
    projector->beams = calloc((size_t)scan->count, sizeof *projector->beams);
    if (!projector->beams)
        return vp_fail(VP_ERR_MEMORY, "no memory for %" PRId64 " views", scan->count);
    vp_affine from_mm;
    vp_status status = vp_affine_from_mm(volume, &from_mm);
    for (int64_t view = 0; view < scan->count && status == VP_OK; view++)
        status = add_view(projector, scan, &from_mm, view);
    return status;
}

void vp_projector_clear(vp_projector *projector)
{
    free(projector->beams);
    projector->beams = NULL;
}

/* The whole numbers from `least` to `most`, as far as they are below `count`. */
static vp_range covered(double least, double most, int64_t count)
{
    const double from = fmin(fmax(ceil(least), 0), (double)count);
    return (vp_range){(int64_t)from, (int64_t)fmin(fmax(floor(most) + 1, from), (double)count)};
}

vp_range vp_projector_slices(const vp_projector *projector, const vp_region *rays)
{
    const vp_ray_bundle *bundle = &projector->bundle;
    const vp_range columns = vp_range_of(rays, 0), rows = vp_range_of(rays, projector->row_axis),
                   views = vp_range_of(rays, projector->view_axis);
    if (bundle->kind == VP_RAYS_LEVEL)
        return (vp_range){rows.from + bundle->shift, rows.to + bundle->shift};
    float least = INFINITY, most = -INFINITY;
    for (int64_t view = views.from; view < views.to; view++) {
        const vp_beam *beam = &projector->beams[view];
        for (int corner = 0; corner < 8; corner++) {
            const float column =
                            (float)(corner & 1 ? columns.to - 1 : columns.from) - bundle->middle[0],
                        row = (float)(corner & 2 ? rows.to - 1 : rows.from) - bundle->middle[1];
            const float z = vp_beam_entry(beam->point, 2, column, row) +
                            (corner & 4 ? beam->exit : beam->entrance) *
                                vp_beam_entry(beam->direction, 2, column, row);
            least = z < least ? z : least;
            most = z > most ? z : most;
        }
    }
    const double reach = 1 + 2.0 * bundle->slack;
    return covered(least - reach, most + reach, projector->volume.size[2]);
}

void vp_projector_shadow(const vp_projector *projector, int64_t view, const vp_region *voxels,
                         vp_range shadow[2])
{
    const vp_ray_bundle *bundle = &projector->bundle;
    const float(*matrix)[4] = ((const vp_beam *)projector->beams)[view].matrix;
    double least[2] = {INFINITY, INFINITY}, most[2] = {-INFINITY, -INFINITY};
    for (int corner = 0; corner < 8; corner++) {
        double place[3], p[3];
        corner_of(voxels, corner, place);
        for (int i = 0; i < 3; i++) place[i] += corner >> i & 1 ? bundle->slack : -bundle->slack;
        for (int k = 0; k < 3; k++)
            p[k] = matrix[k][0] * place[0] + matrix[k][1] * place[1] + matrix[k][2] * place[2] +
                   matrix[k][3];
        for (int k = 0; k < 2; k++) {
            const double low = p[2] > 0 ? p[k] / p[2] : -INFINITY, high = p[2] > 0 ? low : INFINITY;
            least[k] = low < least[k] ? low : least[k];
            most[k] = high > most[k] ? high : most[k];
        }
    }
    for (int k = 0; k < 2; k++)
        shadow[k] = covered(least[k] + bundle->middle[k] - bundle->slack,
                            most[k] + bundle->middle[k] + bundle->slack,
                            projector->stack.size[k == 0 ? 0 : projector->row_axis]);
}

vp_range vp_projector_rows(const vp_projector *projector, const vp_region *voxels)
{
    const vp_range slices = vp_range_of(voxels, 2);
    if (projector->bundle.kind == VP_RAYS_LEVEL)
        return (vp_range){slices.from - projector->bundle.shift,
                          slices.to - projector->bundle.shift};
    vp_range rows = {0, 0};
    for (int64_t view = 0; view < projector->stack.size[projector->view_axis]; view++) {
        vp_range shadow[2];
        vp_projector_shadow(projector, view, voxels, shadow);
        if (shadow[1].to == shadow[1].from) continue;
        rows.from = rows.to > 0 ? vp_least(rows.from, shadow[1].from) : shadow[1].from;
        rows.to = vp_most(rows.to, shadow[1].to);
    }
    return rows;
}
