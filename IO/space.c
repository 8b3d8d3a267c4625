/* Between a file's vectors in space and an image's spacing and direction. */
#include "IO/space.h"

#include "Core/checked.h"
#include "Core/geometry.h"

#include <string.h>
#include <strings.h>

void vp_axis_direction(const vp_info *info, int axis, double direction[3])
{
    for (int row = 0; row < 3; row++) direction[row] = info->direction[3 * row + axis];
}

/* Adding 0 keeps -0 out of what users see. */
static double set_direction(vp_info *info, int axis, const double along[3])
{
    double length = sqrt(vp_dot(along, along));
    for (int row = 0; row < 3; row++) info->direction[3 * row + axis] = along[row] / length + 0.0;
    return length;
}

vp_status vp_set_axis(vp_info *info, int axis, const double step[3])
{
    info->spacing[axis] = set_direction(info, axis, step);
    if (isnormal(info->spacing[axis])) return VP_OK;
    return vp_fail(VP_ERR_FORMAT, "its geometry is damaged: the step along %c is %g,%g,%g",
                   "xyz"[axis], step[0], step[1], step[2]);
}

void vp_complete_axes(vp_info *info, int known)
{
    double x[3], y[3], z[3];
    vp_axis_direction(info, 0, x);
    vp_axis_direction(info, 1, y);
    if (known < 2) {
        vp_cross(fabs(x[2]) < 0.9 ? (double[]){0, 0, 1} : (double[]){0, 1, 0}, x, y);
        set_direction(info, 1, y);
    }
    vp_cross(x, y, z);
    set_direction(info, 2, z);
}

void vp_absorb_signs(vp_info *info)
{
    for (int axis = 0; axis < 3; axis++) {
        if (!(info->spacing[axis] < 0)) continue;
        info->spacing[axis] = -info->spacing[axis];
        for (int row = 0; row < 3; row++)
            info->direction[3 * row + axis] = 0 - info->direction[3 * row + axis];
    }
}

void vp_mirror_space(vp_info *info, int coordinate)
{
    info->origin[coordinate] = 0 - info->origin[coordinate];
    for (int axis = 0; axis < 3; axis++)
        info->direction[3 * coordinate + axis] = 0 - info->direction[3 * coordinate + axis];
}

int vp_axes_needed(const vp_info *info)
{
    const double *d = info->direction;
    if (info->size[3] > 1) return 4;
    bool flat = info->size[2] == 1 && info->spacing[2] == 1 && info->origin[2] == 0 && d[2] == 0 &&
                d[5] == 0 && d[6] == 0 && d[7] == 0 && d[8] == 1;
    return flat ? 2 : 3;
}

double vp_shear(const vp_info *info)
{
    double most = 0, a[3], b[3];
    for (int axis = 0; axis < 3; axis++) {
        vp_axis_direction(info, axis, a);
        vp_axis_direction(info, (axis + 1) % 3, b);
        most = fmax(most, fabs(vp_dot(a, b)) / sqrt(vp_dot(a, a) * vp_dot(b, b)));
    }
    return most;
}

void vp_convert_lengths(vp_info *info, vp_unit unit)
{
    double factor = vp_unit_factor(info->unit, unit);
    for (int axis = 0; axis < 3; axis++) {
        info->spacing[axis] *= factor;
        info->origin[axis] *= factor;
    }
    info->unit = unit;
}

double vp_seconds_in(const char *unit)
{
    /* The letter case of a symbol matters: "Ms" is no millisecond. Words may have a plural. */
    static const struct {
        double seconds;
        const char *symbols[3], *words[3];
    } units[] = {
        {1, {"", "s"}, {"sec", "second"}},
        {1e-3, {"ms"}, {"msec", "millisec", "millisecond"}},
        {1e-6, {"us", "\u00b5s", "\u03bcs"}, {"usec", "\u00b5sec", "microsecond"}},
        {1e-9, {"ns"}, {"nsec", "nanosecond"}},
        {1e-12, {"ps"}, {"psec", "picosecond"}},
        {60, {NULL}, {"min", "minute"}},
        {3600, {"h"}, {"hr", "hour"}},
        {86400, {"d"}, {"day"}},
    };
    for (size_t i = 0; i < VP_COUNT(units); i++) {
        for (size_t k = 0; k < VP_COUNT(units[i].words); k++) {
            const char *symbol = units[i].symbols[k], *word = units[i].words[k];
            if (symbol && strcmp(unit, symbol) == 0) return units[i].seconds;
            if (!word || strncasecmp(unit, word, strlen(word)) != 0) continue;
            const char *rest = unit + strlen(word);
            if (!*rest || strcasecmp(rest, "s") == 0) return units[i].seconds;
        }
    }
    return 0;
}
