/* Turning the lengths and times in a TIFF file into spacing. */
#include "Core/geometry.h"
#include "IO/TIFF/header.h"
#include "IO/space.h"

void vp_tiff_apply_resolution(vp_tiff_header *header)
{
    const double *density = header->resolution.density;
    vp_unit unit = header->resolution.unit;
    if (unit == VP_UNIT_NONE || density[0] == 0 || density[1] == 0) return;
    double inch = vp_unit_factor(VP_UNIT_INCH, unit);
    if (vp_is_display_density(density[0] * inch) && vp_is_display_density(density[1] * inch))
        return;
    for (int axis = 0; axis < 2; axis++)
        header->info.spacing[axis] = vp_unit_factor(unit, VP_UNIT_MM) / density[axis];
    header->info.unit = VP_UNIT_MM;
}

void vp_tiff_apply_lengths(vp_warnings *warned, const vp_file *file, const double lengths[3],
                           const char *const units[3], vp_info *info)
{
    const char *unknown = NULL;
    for (int axis = 0; axis < 3; axis++) {
        if (!isnormal(lengths[axis]) || lengths[axis] < 0) continue;
        vp_unit unit = VP_UNIT_NONE;
        if (!vp_unit_from_name(units[axis], &unit) && !vp_means_no_unit(units[axis]))
            unknown = units[axis];
        if (info->unit == VP_UNIT_NONE) info->unit = unit;
        info->spacing[axis] = lengths[axis] * vp_unit_factor(unit, info->unit);
    }
    if (unknown) vp_drop_unknown_unit(warned, file, unknown, info);
}

void vp_tiff_apply_time_step(vp_warnings *warned, const vp_file *file, double step,
                             const char *unit, vp_info *info)
{
    double seconds = step * vp_seconds_in(unit);
    if (isnormal(seconds) && seconds > 0) info->spacing[3] = seconds;
    if (step > 0 && vp_seconds_in(unit) == 0)
        vp_warn_once(warned,
                     "\"%s\": the unit of time \"%s\" is not known, so the step of %g is read as 1",
                     file->path, unit, step);
}
