/* The size and spacing parameters that generated sources share. */
#include "Filters/Source/grid.h"

#include "Core/builtin.h"

vp_status vp_grid_inform(const vp_filter *filter, vp_info *info)
{
    double size[4] = {1, 1, 1, 1};
    if (vp_get_numbers(filter, "size", size, 4) == 1) size[1] = size[2] = size[0];
    for (int axis = 0; axis < 4; axis++) info->size[axis] = (int64_t)size[axis];
    return vp_get_spacing(filter, "spacing", info);
}

vp_filter *vp_grid_source(vp_pipeline *pipeline, const char *filter, int64_t x, int64_t y,
                          int64_t z)
{
    vp_filter *source = vp_builtin_new(pipeline, filter);
    vp_set_numbers(source, "size", (double[]){(double)x, (double)y, (double)z}, 3);
    return source;
}
