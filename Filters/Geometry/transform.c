/* The value of a VP_PARAMETER_TRANSFORM, from a file or another step. */
#include "affine.h"

#include "Core/Files/file.h"
#include "Core/geometry.h"
#include "Core/pipeline.h"

#include <string.h>

static const char *path_of(const vp_filter *filter)
{
    const vp_parameter *parameter = vp_filter_class_transform(filter->descriptor);
    return parameter && !filter->transform_source ? vp_get_text(filter, parameter->name) : NULL;
}

static bool file_has_changed(const vp_filter *filter)
{
    return path_of(filter) && !vp_path_is_unchanged(path_of(filter), &filter->transform_stamp);
}

static vp_affine of_rows(const double matrix[12])
{
    vp_affine map;
    for (size_t row = 0; row < 3; row++) {
        memcpy(map.matrix[row], matrix + 4 * row, sizeof map.matrix[row]);
        map.offset[row] = matrix[4 * row + 3];
    }
    return map;
}

void vp_affine_to_rows(vp_affine map, double matrix[12])
{
    for (size_t row = 0; row < 3; row++) {
        memcpy(matrix + 4 * row, map.matrix[row], sizeof map.matrix[row]);
        matrix[4 * row + 3] = map.offset[row];
    }
}

vp_status vp_get_transform(vp_filter *filter, const char *parameter, double matrix[12])
{
    if (!filter || !parameter || !matrix) return vp_fail_null();
    const vp_parameter *own = vp_filter_class_transform(filter->descriptor);
    if (!own || strcmp(own->name, parameter) != 0)
        return vp_fail(VP_ERR_ARGUMENT, "it has no transform called '%s'", parameter);
    vp_affine map = VP_AFFINE_IDENTITY;
    vp_status status = VP_OK;
    if (path_of(filter)) {
        status = vp_affine_read(path_of(filter), &map, &filter->transform_stamp);
        filter->transform_has_changed = file_has_changed;
    } else if (filter->transform_source && !vp_filter_awaits_transform(filter)) {
        map = of_rows(vp_filter_publisher(filter->transform_source)->transform);
    }
    if (status == VP_OK) vp_affine_to_rows(map, matrix);
    return status;
}

vp_status vp_affine_get(vp_filter *filter, const char *parameter, vp_unit unit, vp_affine *map)
{
    double matrix[12] = {0};
    const vp_status status = vp_get_transform(filter, parameter, matrix);
    *map = of_rows(matrix);
    const vp_filter *source = filter->transform_source;
    for (int row = 0; source && !vp_filter_passes_on(source) && row < 3; row++)
        map->offset[row] *= vp_unit_factor(source->info.unit, unit);
    return status;
}
