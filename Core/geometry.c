/* Pixel types, units and grids. */
#include "Core/geometry.h"

#include "Core/checked.h"
#include "Core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    size_t bytes;
} types[VP_TYPE_COUNT] = {
    [VP_U8] = {"u8", 1},   [VP_I8] = {"i8", 1},   [VP_U16] = {"u16", 2}, [VP_I16] = {"i16", 2},
    [VP_U32] = {"u32", 4}, [VP_I32] = {"i32", 4}, [VP_U64] = {"u64", 8}, [VP_I64] = {"i64", 8},
    [VP_F16] = {"f16", 2}, [VP_F32] = {"f32", 4}, [VP_F64] = {"f64", 8},
};

const char *vp_type_name(vp_type type)
{
    return (size_t)type < VP_COUNT(types) ? types[type].name : NULL;
}

size_t vp_type_size(vp_type type)
{
    return (size_t)type < VP_COUNT(types) ? types[type].bytes : 0;
}

bool vp_type_fits_float(vp_type type)
{
    return type == VP_F32 || vp_type_size(type) <= 2;
}

static const struct {
    double angstroms;     /* whole numbers, so that ratios are correctly rounded */
    const char *names[7]; /* the first is ours; long ones may also take a plural s */
} units[] = {
    [VP_UNIT_NONE] = {0, {""}},
    [VP_UNIT_ANGSTROM] = {1, {"angstrom", "\u00c5", "\u212b"}},
    [VP_UNIT_NM] = {1e1, {"nm", "nanometer", "nanometre"}},
    [VP_UNIT_UM] = {1e4, {"um", "\u00b5m", "\u03bcm", "micron", "micrometer", "micrometre"}},
    [VP_UNIT_MM] = {1e7, {"mm", "millimeter", "millimetre"}},
    [VP_UNIT_CM] = {1e8, {"cm", "centimeter", "centimetre"}},
    [VP_UNIT_M] = {1e10, {"m", "meter", "metre"}},
    [VP_UNIT_INCH] = {254e6, {"inch", "in", "inches"}},
};

const char *vp_unit_name(vp_unit unit)
{
    return (size_t)unit < VP_COUNT(units) ? units[unit].names[0] : NULL;
}

bool vp_unit_from_name(const char *name, vp_unit *unit)
{
    for (size_t u = VP_UNIT_NONE + 1; u < VP_COUNT(units); u++) {
        for (const char *const *known = units[u].names; *known; known++) {
            size_t length = strlen(*known);
            if (strncasecmp(name, *known, length) != 0) continue;
            if (name[length] && (length < 5 || strcasecmp(name + length, "s") != 0)) continue;
            *unit = (vp_unit)u;
            return true;
        }
    }
    return false;
}

double vp_unit_factor(vp_unit from, vp_unit to)
{
    if (from == VP_UNIT_NONE || to == VP_UNIT_NONE) return 1;
    return units[from].angstroms / units[to].angstroms;
}

static vp_status check_geometry(const vp_info *info)
{
    if (!vp_unit_name(info->unit)) return vp_fail(VP_ERR_ARGUMENT, "%d is not a unit", info->unit);
    for (int axis = 0; axis < 4; axis++) {
        if (!(info->spacing[axis] > 0) || !isfinite(info->spacing[axis]))
            return vp_fail(VP_ERR_ARGUMENT, "the spacing along %c is %g, but must be above 0",
                           "xyzt"[axis], info -> spacing[axis]);
        if (!isfinite(info->origin[axis]))
            return vp_fail(VP_ERR_ARGUMENT, "the origin's %c is not finite", "xyzt"[axis]);
    }
    const double *d = info->direction;
    double determinant = d[0] * (d[4] * d[8] - d[5] * d[7]) - d[1] * (d[3] * d[8] - d[5] * d[6]) +
                         d[2] * (d[3] * d[7] - d[4] * d[6]);
    if (!isfinite(determinant) || determinant == 0)
        return vp_fail(VP_ERR_ARGUMENT, "the direction matrix is singular or not finite");
    return VP_OK;
}

vp_status vp_info_check(const vp_info *info)
{
    if (!vp_type_name(info->type))
        return vp_fail(VP_ERR_ARGUMENT, "%d is not a pixel type", info->type);
    if (info->components < 1 || info->components > VP_MAX_COMPONENTS)
        return vp_fail(VP_ERR_ARGUMENT, "%d components: an image has from 1 to %d",
                       info->components, VP_MAX_COMPONENTS);
    /* Counted for the widest type, with room to spare, so that no later cast can overflow. */
    size_t bytes = 16 * sizeof(double) * (size_t)info->components;
    for (int axis = 0; axis < 4; axis++) {
        if (info->size[axis] < 1)
            return vp_fail(VP_ERR_ARGUMENT,
                           "the size along %c is %" PRId64 ", but must be at least 1", "xyzt"[axis],
                           info -> size[axis]);
        if (!vp_size_mul(bytes, (size_t)info->size[axis], &bytes))
            return vp_fail(
                VP_ERR_ARGUMENT,
                "an image of %s pixels is too large to address: it must have under 2^57 samples",
                vp_size_text(info->size).text);
    }
    return check_geometry(info);
}

size_t vp_info_pixel_bytes(const vp_info *info)
{
    return vp_type_size(info->type) * (size_t)info->components;
}

vp_region vp_info_region(const vp_info *info)
{
    vp_region region = {0};
    memcpy(region.size, info->size, sizeof region.size);
    return region;
}

static void locate(const vp_info *info, const int64_t index[3], double point[3])
{
    for (int row = 0; row < 3; row++) {
        point[row] = info->origin[row];
        for (int axis = 0; axis < 3; axis++)
            point[row] +=
                info->direction[3 * row + axis] * info->spacing[axis] * (double)index[axis];
    }
}

vp_info vp_info_crop(const vp_info *info, const vp_region *region)
{
    vp_info part = *info;
    memcpy(part.size, region->size, sizeof part.size);
    locate(info, region->index, part.origin);
    part.origin[3] += info->spacing[3] * (double)region->index[3];
    return part;
}

bool vp_info_same_grid(const vp_info *a, const vp_info *b)
{
    if (memcmp(a->size, b->size, sizeof a->size) != 0) return false;
    double factor = vp_unit_factor(b->unit, a->unit);
    double pixel = fmin(a->spacing[0], fmin(a->spacing[1], a->spacing[2]));
    /* Both maps are affine, so they are furthest apart at a corner. */
    for (int corner = 0; corner < 8; corner++) {
        int64_t index[3];
        double in_a[3], in_b[3];
        for (int axis = 0; axis < 3; axis++)
            index[axis] = corner >> axis & 1 ? a->size[axis] - 1 : 0;
        locate(a, index, in_a);
        locate(b, index, in_b);
        for (int axis = 0; axis < 3; axis++)
            if (!(fabs(in_a[axis] - factor * in_b[axis]) <= 1e-3 * pixel)) return false;
    }
    return true;
}

vp_long_text vp_size_text(const int64_t size[4])
{
    vp_long_text out;
    int axes = size[3] != 1 ? 4 : size[2] != 1 ? 3 : 2, length = 0;
    for (int axis = 0; axis < axes; axis++)
        length += snprintf(out.text + length, sizeof out.text - (size_t)length, "%s%" PRId64,
                           axis ? "x" : "", size[axis]);
    return out;
}

vp_long_text vp_grid_text(const vp_info *info)
{
    vp_long_text out = vp_size_text(info->size);
    const double *s = info->spacing, *o = info->origin, *d = info->direction;
    size_t length = strlen(out.text);
    vp_snprintf(
        out.text + length, sizeof out.text - length,
        ", spacing %.8g,%.8g,%.8g%s, origin %.8g,%.8g,%.8g, direction %g,%g,%g,%g,%g,%g,%g,%g,%g",
        s[0], s[1], s[2], vp_unit_name(info->unit), o[0], o[1], o[2], d[0], d[1], d[2], d[3], d[4],
        d[5], d[6], d[7], d[8]);
    return out;
}
