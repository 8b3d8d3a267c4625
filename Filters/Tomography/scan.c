/* Reads a scan from a filter's settings. */
#include "scan.h"

#include "Core/Files/file.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/text.h"
#include "Core/vector.h"
#include "scan_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double DEGREE = M_PI / 180;

vp_status vp_ct_get_mm(const vp_filter *filter, const char *parameter, size_t count, double *mm)
{
    const size_t given = vp_get_numbers(filter, parameter, NULL, 0);
    if (given == 0) return VP_OK;
    if (given > count)
        return vp_fail(VP_ERR_ARGUMENT, "%s=%s has %zu values, but takes at most %zu", parameter,
                       vp_get_text(filter, parameter), given, count);
    vp_info info = vp_info_make(VP_F32, 1, 1, 1);
    info.unit = VP_UNIT_MM;
    memcpy(info.spacing, mm, count * sizeof *mm);
    const vp_status status = vp_get_spacing(filter, parameter, &info);
    memcpy(mm, info.spacing, count * sizeof *mm);
    for (size_t i = 0; i < count && status == VP_OK; i++)
        if (!(mm[i] >= 1e-9 && mm[i] <= 1e12))
            return vp_fail(VP_ERR_ARGUMENT, "%s=%s is not between 1e-9 and 1e12 mm", parameter,
                           vp_get_text(filter, parameter));
    return status;
}

static double number_or(const vp_filter *filter, const char *parameter, double otherwise)
{
    return vp_has(filter, parameter) ? vp_get_number(filter, parameter) : otherwise;
}

static bool is_cone(const vp_filter *filter)
{
    return vp_get_number(filter, "geometry") == 1;
}

/* ---- The circular scan ---- */

vp_status vp_ct_scan_distances(const vp_filter *filter, double pixel, vp_ct_scan *scan)
{
    const bool has_sod = vp_has(filter, "sod"), has_sdd = vp_has(filter, "sdd");
    if (!is_cone(filter))
        return has_sod || has_sdd
                   ? vp_fail(VP_ERR_ARGUMENT, "%s is for geometry=cone, but the beam is parallel",
                             has_sod ? "sod" : "sdd")
                   : VP_OK;
    if (!has_sod || !has_sdd)
        return vp_fail(VP_ERR_ARGUMENT, "geometry=cone needs sod and sdd, the distances from the "
                                        "source to the axis and to the detector");
    scan->sod = scan->sdd = pixel;
    vp_status status = vp_ct_get_mm(filter, "sod", 1, &scan->sod);
    if (status == VP_OK) status = vp_ct_get_mm(filter, "sdd", 1, &scan->sdd);
    if (status == VP_OK && scan->sdd < scan->sod)
        return vp_fail(VP_ERR_ARGUMENT,
                       "sdd is %g mm and sod is %g mm, which puts the detector before the axis: "
                       "both are measured from the source",
                       scan->sdd, scan->sod);
    return status;
}

static vp_status read_center(const vp_filter *filter, vp_ct_scan *scan)
{
    const char *text = vp_get_text(filter, "center"), *end = NULL;
    scan->center = (double)(scan->columns - 1) / 2;
    scan->center_row = number_or(filter, "center_row", (double)(scan->rows - 1) / 2);
    scan->center_is_auto = text && strcasecmp(text, "auto") == 0;
    if (!text || scan->center_is_auto) return VP_OK;
    scan->center = vp_text_to_number(text, &end);
    if (end == text || (*end && strcmp(end, "px") != 0) || !(fabs(scan->center) <= 1e9))
        return vp_fail(VP_ERR_ARGUMENT, "center=%s is neither a column, such as 511.5, nor auto",
                       text);
    return VP_OK;
}

static vp_status read_angles(const vp_filter *filter, vp_ct_scan *scan)
{
    const char *path = vp_get_text(filter, "angles");
    if (!path) {
        const double arc = number_or(filter, "arc", scan->is_cone ? 360 : 180);
        if (arc == 0) return vp_fail(VP_ERR_ARGUMENT, "arc=0 gives every view the same angle");
        for (int64_t view = 0; view < scan->count; view++)
            scan->angles[view] = arc * (double)view / (double)scan->count * DEGREE;
        return VP_OK;
    }
    if (vp_has(filter, "arc")) return vp_fail(VP_ERR_ARGUMENT, "give arc or angles, not both");
    const vp_status status = vp_ct_file_read(path, scan->count, 1, scan->angles, &scan->stamp);
    if (status != VP_OK) return vp_blame_file(status, "cannot read the angles", path);
    for (int64_t view = 0; view < scan->count; view++) scan->angles[view] *= DEGREE;
    return VP_OK;
}

static void warn_of_radians(const vp_filter *filter, const vp_ct_scan *scan)
{
    double least = INFINITY, most = -INFINITY;
    for (int64_t view = 0; view < scan->count; view++) {
        least = fmin(least, scan->angles[view] / DEGREE);
        most = fmax(most, scan->angles[view] / DEGREE);
    }
    /* Up to two turns. A part leaves the warning to its whole. */
    if (most > least && most - least <= 4 * M_PI && !vp_filter_whole(filter))
        vp_warn(filter,
                "the angles span only %.3g degrees; if they are radians, multiply them by 57.29578",
                most - least);
}

static void place_views(vp_ct_scan *scan, const double pixel[2])
{
    const double across = (double)(scan->columns - 1) / 2 - scan->center,
                 up = (double)(scan->rows - 1) / 2 - scan->center_row;
    const double level = cos(scan->tilt), rise = sin(scan->tilt);
    for (int64_t v = 0; v < scan->count; v++) {
        const double c = cos(scan->angles[v]), s = sin(scan->angles[v]);
        const double x[3] = {c, s, 0}, y[3] = {-s, c, 0}, z[3] = {0, 0, 1};
        vp_ct_view *view = &scan->views[v];
        for (int i = 0; i < 3; i++) {
            view->source[i] = scan->is_cone ? -scan->sod * y[i] : y[i];
            view->column[i] = pixel[0] * (level * x[i] + rise * z[i]);
            view->row[i] = pixel[1] * (level * z[i] - rise * x[i]);
            view->middle[i] =
                (scan->sdd - scan->sod) * y[i] + across * view->column[i] + up * view->row[i];
        }
    }
}

static vp_status read_circle(const vp_filter *filter, const vp_info *stack, vp_ct_scan *scan)
{
    const double mm = vp_unit_factor(stack->unit, VP_UNIT_MM);
    double pixel[2] = {stack->spacing[0] * mm, stack->spacing[1] * mm};
    scan->tilt = number_or(filter, "tilt", 0) * DEGREE;
    scan->angles = calloc((size_t)scan->count, sizeof *scan->angles);
    if (!scan->angles) return vp_fail_memory();
    vp_status status = vp_ct_get_mm(filter, "pixel", 2, pixel);
    if (status == VP_OK) status = vp_ct_scan_distances(filter, pixel[0], scan);
    if (status == VP_OK) status = read_center(filter, scan);
    if (status == VP_OK) status = read_angles(filter, scan);
    if (status != VP_OK) return status;
    warn_of_radians(filter, scan);
    /* A cone's shape depends on the pixel, and a wrong one only blurs the volume. */
    if (scan->is_cone && !vp_filter_whole(filter) && !strstr(vp_get_text(filter, "sdd"), "px"))
        vp_ct_warn_of_pixel(filter, stack);
    place_views(scan, pixel);
    return VP_OK;
}

vp_status vp_ct_scan_centered(const vp_ct_scan *scan, double center, vp_ct_scan *moved)
{
    const size_t count = (size_t)scan->count;
    *moved = *scan;
    moved->center = center;
    moved->center_is_auto = false;
    moved->views = calloc(count, sizeof *moved->views);
    moved->angles = calloc(count, sizeof *moved->angles);
    if (!moved->views || !moved->angles) return vp_fail_memory();
    if (!scan->angles || !isfinite(center))
        return vp_fail(VP_ERR_ARGUMENT, "the axis cannot be moved to column %g", center);
    memcpy(moved->angles, scan->angles, count * sizeof *moved->angles);
    place_views(moved, (double[]){vp_norm(scan->views->column), vp_norm(scan->views->row)});
    return VP_OK;
}

/* ---- Vectors from a file ---- */

static vp_status check_view(const vp_filter *filter, bool is_cone, vp_ct_view *view)
{
    const double length = vp_norm(view->source);
    if (!vp_has(filter, "geometry") && fabs(length - 1) > 0.01)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the first vector has length %g: give geometry=cone if it is a source, or "
                       "geometry=parallel if it is a direction",
                       length);
    double normal[3], ray[3];
    vp_cross(view->column, view->row, normal);
    if (!(vp_norm(normal) > 1e-6 * vp_norm(view->column) * vp_norm(view->row)))
        return vp_fail(VP_ERR_FORMAT, "the steps to the next column and row do not span a plane");
    for (int i = 0; i < 3; i++) {
        if (!is_cone) view->source[i] /= length;
        ray[i] = is_cone ? view->middle[i] - view->source[i] : view->source[i];
    }
    if (!(fabs(vp_dot(normal, ray)) > 1e-6 * vp_norm(normal) * vp_norm(ray)))
        return vp_fail(VP_ERR_FORMAT, "the rays do not cross the detector's plane");
    if (is_cone && !(vp_dot(normal, view->source) / vp_dot(normal, ray) < 0))
        return vp_fail(VP_ERR_FORMAT, "the origin is not in front of the source");
    return VP_OK;
}

static vp_status read_vectors(const vp_filter *filter, const char *path, vp_ct_scan *scan)
{
    static const char *const circular[] = {"arc",   "angles", "sod",        "sdd",
                                           "pixel", "center", "center_row", "tilt"};
    for (size_t i = 0; i < VP_COUNT(circular); i++)
        if (vp_has(filter, circular[i]))
            return vp_fail(VP_ERR_ARGUMENT, "vectors describes the whole scan, so leave out %s",
                           circular[i]);
    _Static_assert(sizeof(vp_ct_view) == 12 * sizeof(double), "a view is a record of the file");
    vp_status status = vp_ct_file_read(path, scan->count, 12, (double *)scan->views, &scan->stamp);
    for (int64_t view = 0; view < scan->count && status == VP_OK; view++) {
        status = check_view(filter, scan->is_cone, &scan->views[view]);
        if (status != VP_OK) vp_fail(status, "in view %" PRId64 ", %s", view, vp_last_error());
    }
    return vp_blame_file(status, "cannot read the vectors", path);
}

/* ---- Either kind ---- */

vp_status vp_ct_scan_read(const vp_filter *filter, const vp_info *stack, vp_ct_scan *scan)
{
    *scan = (vp_ct_scan){is_cone(filter), stack->size[0], stack->size[1], stack->size[2]};
    scan->views = calloc((size_t)scan->count, sizeof *scan->views);
    if (!scan->views) return vp_fail_memory();
    const char *path = vp_get_text(filter, "vectors");
    return path ? read_vectors(filter, path, scan) : read_circle(filter, stack, scan);
}

void vp_ct_scan_clear(vp_ct_scan *scan)
{
    free(scan->views);
    free(scan->angles);
    *scan = (vp_ct_scan){0};
}

void vp_ct_clear_state(vp_filter *filter)
{
    vp_ct_scan_clear(vp_filter_state(filter));
}

bool vp_ct_file_changed(const vp_filter *filter)
{
    const vp_ct_scan *scan = vp_filter_state(filter);
    const char *path = vp_get_text(filter, vp_has(filter, "vectors") ? "vectors" : "angles");
    return path && !vp_path_is_unchanged(path, &scan->stamp);
}
