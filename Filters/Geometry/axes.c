/* Parameters that name axes or give a number for each, and the origin of a grid that has moved. */
#include "axes.h"

#include <ctype.h>
#include <string.h>

vp_status vp_axes_get_list(const vp_filter *filter, const char *name, const int64_t size[4],
                           int64_t list[4])
{
    double values[4];
    size_t count = vp_get_numbers(filter, name, values, 4);
    if (count > 4)
        return vp_fail(VP_ERR_ARGUMENT, "%s=%s has %zu values, but there are only x, y, z and time",
                       name, vp_get_text(filter, name), count);
    for (size_t axis = 0; axis < 4; axis++)
        if (count == 1 ? axis < 3 && size[axis] > 1 : axis < count)
            list[axis] = (int64_t)values[count == 1 ? 0 : axis];
    return VP_OK;
}

void vp_axes_set_list(vp_filter *filter, const char *name, const int64_t list[3])
{
    if (list)
        vp_set_numbers(filter, name, (double[]){(double)list[0], (double)list[1], (double)list[2]},
                       3);
}

int vp_axes_parse(const char *text, const char *letters, int axes[4])
{
    int count = 0;
    for (unsigned seen = 0; *(text += strspn(text, ", ")); text++) {
        const char *found = strchr(letters, tolower((unsigned char)*text));
        if (!found) return 0;
        int axis = (int)(found - letters) % 4;
        if (seen & 1U << axis) return 0;
        seen |= 1U << axis;
        axes[count++] = axis;
    }
    return count;
}

void vp_axes_move_origin(vp_info *info, int axis, double pixel)
{
    if (axis == 3) info->origin[3] += info->spacing[3] * pixel;
    for (int row = 0; row < 3 && axis < 3; row++)
        info->origin[row] += info->direction[3 * row + axis] * info->spacing[axis] * pixel;
}
