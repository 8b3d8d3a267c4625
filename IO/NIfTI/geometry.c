/* Between NIfTI's sform and qform, which are in RAS, and an image's geometry. */
#include "Core/geometry.h"
#include "IO/NIfTI/header.h"
#include "IO/space.h"

#include <string.h>

enum { LENGTH_BITS = 7, METRES = 1, MILLIMETRES = 2, MICRONS = 3 };
enum { TIME_BITS = 56, SECONDS = 8, MILLISECONDS = 16, MICROSECONDS = 24 };
enum { SCANNER_COORDINATES = 1 };

static void swap_ras_and_lps(vp_info *info)
{
    vp_mirror_space(info, 0);
    vp_mirror_space(info, 1);
}

/* ---- Reading ---- */

/* Gives the first long axis that has no usable spacing, or -1. */
static int take_spacing(const vp_nifti_header *header, vp_info *info)
{
    int lacking = -1;
    for (int axis = 2; axis >= 0; axis--) {
        if (isnormal(header->pixdim[axis + 1]))
            info->spacing[axis] = fabs(header->pixdim[axis + 1]);
        else if (info->size[axis] > 1)
            lacking = axis;
    }
    return lacking;
}

static void take_qform(const vp_nifti_header *header, vp_info *info)
{
    /* The real part is implied, and rounding may leave nothing for it in a half turn. */
    double squares = vp_dot(header->quatern, header->quatern);
    bool half_turn = 1 - squares < 1e-7;
    double a = half_turn ? 0 : sqrt(1 - squares), v[3];
    for (int i = 0; i < 3; i++) v[i] = header->quatern[i] / (half_turn ? sqrt(squares) : 1);
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        info->direction[3 * i + i] = 1 - 2 * (v[j] * v[j] + v[k] * v[k]);
        info->direction[3 * i + j] = 2 * (v[i] * v[j] - a * v[k]) + 0.0;
        info->direction[3 * j + i] = 2 * (v[i] * v[j] + a * v[k]) + 0.0;
        info->origin[i] = header->qoffset[i];
    }
    if (header->pixdim[0] < 0) info->spacing[2] = -info->spacing[2];
    vp_absorb_signs(info);
    swap_ras_and_lps(info);
}

static vp_status take_sform(const vp_nifti_header *header, vp_info *info)
{
    for (int axis = 0; axis < 3; axis++) {
        const double step[] = {header->srow[axis], header->srow[4 + axis], header->srow[8 + axis]};
        info->origin[axis] = header->srow[4 * axis + 3];
        vp_status status = VP_OK;
        if (axis == 2 && info->size[2] == 1 && vp_dot(step, step) == 0)
            vp_complete_axes(info, 2);
        else
            status = vp_set_axis(info, axis, step);
        if (status != VP_OK) return status;
    }
    swap_ras_and_lps(info);
    return VP_OK;
}

/* Near a half turn, a quaternion of floats is good to only 1e-3. */
static bool forms_agree(const vp_info *sform, const vp_info *qform)
{
    bool agree = true;
    for (int i = 0; i < 9; i++) agree &= fabs(sform->direction[i] - qform->direction[i]) < 5e-3;
    for (int i = 0; i < 3; i++)
        agree &= fabs(sform->origin[i] - qform->origin[i]) < 0.1 * sform->spacing[0] &&
                 fabs(sform->spacing[i] - qform->spacing[i]) < 1e-3 * sform->spacing[i];
    return agree;
}

static void take_units(const vp_nifti_header *header, vp_info *info)
{
    static const vp_unit lengths[LENGTH_BITS + 1] = {
        [METRES] = VP_UNIT_M, [MILLIMETRES] = VP_UNIT_MM, [MICRONS] = VP_UNIT_UM};
    int units = (int)header->xyzt_units, time = units & TIME_BITS;
    info->unit = lengths[units & LENGTH_BITS];
    /* A picture's time is what orders a series of them. */
    if (header->dim[0] < 4 && info->size[2] > 1) return;
    double per_second = time == MILLISECONDS ? 1e3 : time == MICROSECONDS ? 1e6 : 1;
    if (header->dim[0] >= 4 && isnormal(header->pixdim[4] / per_second))
        info->spacing[3] = fabs(header->pixdim[4]) / per_second;
    if (isfinite(header->toffset)) info->origin[3] = header->toffset / per_second;
}

vp_status vp_nifti_get_geometry(const vp_nifti_header *header, const vp_file *file,
                                vp_inspection *found)
{
    vp_info *info = &found->info;
    take_units(header, info);
    int lacking = take_spacing(header, info);
    if (header->sform_code > 0) {
        vp_info by_qform = *info;
        take_qform(header, &by_qform);
        vp_status status = take_sform(header, info);
        if (status == VP_OK && header->qform_code > 0 && !forms_agree(info, &by_qform))
            vp_warn_once(found->warned, "\"%s\": its sform and qform differ; the sform is used",
                         file->path);
        return status;
    }
    if (lacking >= 0)
        vp_warn_once(found->warned, "\"%s\" has no spacing along %c; 1 is used", file->path,
                     "xyz"[lacking]);
    if (header->qform_code > 0)
        take_qform(header, info);
    else
        vp_warn_once(
            found->warned,
            "\"%s\" has neither sform nor qform, so left and right are not known; its axes are "
            "taken to be LPS",
            file->path);
    return VP_OK;
}

/* ---- Writing ---- */

bool vp_nifti_is_sheared(const vp_info *info)
{
    return vp_shear(info) > 1e-3;
}

/* Four times the quaternion's outer product can be read off a rotation. Its row with the largest
 * diagonal entry is the best conditioned multiple of the quaternion. */
static void find_quaternion(const double r[9], double imaginary[3])
{
    const double outer[4][4] = {{1 + r[0] + r[4] + r[8], r[7] - r[5], r[2] - r[6], r[3] - r[1]},
                                {r[7] - r[5], 1 + r[0] - r[4] - r[8], r[1] + r[3], r[2] + r[6]},
                                {r[2] - r[6], r[1] + r[3], 1 - r[0] + r[4] - r[8], r[5] + r[7]},
                                {r[3] - r[1], r[2] + r[6], r[5] + r[7], 1 - r[0] - r[4] + r[8]}};
    int best = 0;
    for (int i = 1; i < 4; i++)
        if (outer[i][i] > outer[best][best]) best = i;
    const double *q = outer[best];
    double length = sqrt(q[0] * q[0] + vp_dot(q + 1, q + 1));
    for (int i = 0; i < 3; i++) imaginary[i] = q[i + 1] / (q[0] < 0 ? -length : length) + 0.0;
}

static void set_qform(const vp_info *ras, vp_nifti_header *header)
{
    double x[3], y[3], z[3], normal[3], rotation[9];
    vp_axis_direction(ras, 0, x);
    vp_axis_direction(ras, 1, y);
    vp_axis_direction(ras, 2, z);
    vp_cross(x, y, normal);
    header->pixdim[0] = vp_dot(normal, z) < 0 ? -1 : 1;
    memcpy(rotation, ras->direction, sizeof rotation);
    for (int row = 0; row < 3; row++) rotation[3 * row + 2] *= header->pixdim[0];
    find_quaternion(rotation, header->quatern);
    memcpy(header->qoffset, ras->origin, sizeof header->qoffset);
    header->qform_code = SCANNER_COORDINATES;
}

void vp_nifti_set_geometry(const vp_info *info, vp_nifti_header *header)
{
    vp_info ras = *info;
    swap_ras_and_lps(&ras);
    if (info->unit != VP_UNIT_NONE) {
        bool small = info->unit <= VP_UNIT_UM, metres = info->unit == VP_UNIT_M;
        vp_convert_lengths(&ras, small ? VP_UNIT_UM : metres ? VP_UNIT_M : VP_UNIT_MM);
        header->xyzt_units = small ? MICRONS : metres ? METRES : MILLIMETRES;
    }
    header->xyzt_units += SECONDS;
    header->toffset = ras.origin[3];
    header->pixdim[0] = 1;
    for (int axis = 0; axis < 7; axis++)
        header->pixdim[axis + 1] = axis < 4 ? ras.spacing[axis] : 1;
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            header->srow[4 * row + axis] = ras.direction[3 * row + axis] * ras.spacing[axis];
        header->srow[4 * row + 3] = ras.origin[row];
    }
    header->sform_code = SCANNER_COORDINATES;
    /* A qform is a rotation, so for a shear it would tell some readers a wrong geometry. */
    if (!vp_nifti_is_sheared(info)) set_qform(&ras, header);
}
