/* The voxels that osem reconstructs. */
#include "volume.h"

#include "Core/geometry.h"
#include "Filters/Geometry/affine.h"

/* A float then places a ray to a thousandth of a voxel or so. */
enum { MOST_VOXELS = 1 << 14, DEFAULT_WIDTH = 128 };

static vp_status from_sensitivity(const vp_filter *filter, const vp_info *given, vp_info *volume)
{
    if (vp_has(filter, "size") || vp_has(filter, "spacing"))
        return vp_fail(VP_ERR_ARGUMENT,
                       "the result has the sensitivity's grid, so leave out size and spacing");
    if (given->components != 1 || given->size[3] != 1)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the sensitivity must have one component and one time point, but it is %s "
                       "with %d",
                       vp_size_text(given->size).text, given->components);
    *volume = *given;
    volume->type = VP_F32;
    return VP_OK;
}

vp_status vp_osem_volume(const vp_filter *filter, const vp_list_header *header, vp_info *volume)
{
    const vp_info *given = vp_filter_input_info(filter, 1);
    if (given) return from_sensitivity(filter, given, volume);
    if (header->radius_mm == 0)
        return vp_fail(VP_ERR_ARGUMENT, "\"%s\" describes no scanner, so sensitivity= is needed",
                       vp_get_text(filter, "events"));
    double size[3] = {DEFAULT_WIDTH, DEFAULT_WIDTH, 1};
    size_t sizes = vp_get_numbers(filter, "size", size, 3);
    if (sizes > 3) return vp_fail(VP_ERR_ARGUMENT, "size takes up to three values, for x,y,z");
    if (sizes == 1) size[1] = size[2] = size[0];
    const double extent[3] = {2 * header->radius_mm, 2 * header->radius_mm, header->length_mm};
    *volume = vp_info_make(VP_F32, 2, 2, sizes == 2 ? 1 : 2);
    volume->unit = VP_UNIT_MM;
    for (int axis = 0; axis < 3; axis++)
        volume->spacing[axis] =
            axis == 2 && size[2] == 1 && sizes > 0 ? extent[2] : extent[0] / fmax(size[0], size[1]);
    vp_status status =
        vp_has(filter, "spacing") ? vp_get_spacing(filter, "spacing", volume) : VP_OK;
    for (int axis = 0; axis < 3; axis++) {
        if (sizes == 0)
            size[axis] = fmin(fmax(1, ceil(extent[axis] / volume->spacing[axis] - 1e-6)), 0x1p31);
        volume->size[axis] = (int64_t)size[axis];
        volume->origin[axis] = (1 - size[axis]) / 2 * volume->spacing[axis];
    }
    return status;
}

vp_status vp_osem_grid(const vp_info *volume, pet_grid *grid)
{
    vp_affine map;
    const vp_status status = vp_affine_from_mm(volume, &map);
    if (status != VP_OK) return status;
    for (int axis = 0; axis < 3; axis++) {
        if (volume->size[axis] > MOST_VOXELS)
            return vp_fail(VP_ERR_ARGUMENT,
                           "the volume is %s, but may have %d voxels along an axis",
                           vp_size_text(volume->size).text, MOST_VOXELS);
        for (int i = 0; i < 3; i++) grid->to_voxels[axis][i] = (float)map.matrix[axis][i];
        grid->to_voxels[axis][3] = (float)(map.offset[axis] + 0.5);
        grid->size[axis] = (int)volume->size[axis];
    }
    return VP_OK;
}
