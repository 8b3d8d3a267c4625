/* Finds the angle that each view stands for, and which lines were measured twice. */
#include "orbit.h"

#include "Core/error.h"
#include "Core/vector.h"
#include "Filters/hypot.h"

#include <stdlib.h>

static const double DEGREE = M_PI / 180;

typedef struct bearing {
    double angle;
    int64_t view;
} bearing;

/* ---- Angles ---- */

/* Distinct directions, in order round a circle of `period`. */
typedef struct ring {
    bearing *bearings;
    int64_t count;
    double period;
    int64_t start;        /* the bearing after the widest gap */
    double widest, usual; /* that gap, and the next widest */
} ring;

static int by_angle(const void *first, const void *second)
{
    const bearing *a = first, *b = second;
    return a->angle != b->angle ? (a->angle > b->angle) - (a->angle < b->angle)
                                : (a->view > b->view) - (a->view < b->view);
}

static double gap_before(const ring *all, int64_t i)
{
    i %= all->count;
    return all->bearings[i].angle - all->bearings[(i + all->count - 1) % all->count].angle +
           (i == 0 ? all->period : 0);
}

static ring make_ring(bearing *bearings, int64_t count, double period)
{
    for (int64_t i = 0; i < count; i++)
        bearings[i].angle -= period * floor(bearings[i].angle / period);
    qsort(bearings, (size_t)count, sizeof *bearings, by_angle);
    ring all = {bearings, count, period};
    for (int64_t i = 0; i < count; i++) {
        const double gap = gap_before(&all, i);
        all.usual = fmax(all.usual, fmin(gap, all.widest));
        if (gap > all.widest) all.widest = gap, all.start = i;
    }
    return all;
}

/* Whether the scan has ends, and not merely a step that is longer than the others. */
static bool has_gap(const ring *all, double least_degrees)
{
    return all->usual > 0 && all->widest > fmax(2.5 * all->usual, least_degrees * DEGREE);
}

/* Each direction stands for half of the way to its neighbours, and its views share that. The ends
 * of an open arc reach as far outwards as inwards. Returns the arc. */
static double share_angles(const ring *all, bool is_open, double total, vp_ct_stop *stops)
{
    const double same = 1e-6;
    const int64_t end = all->start + all->count;
    double turned = 0;
    for (int64_t first = all->start, next; first < end; first = next) {
        double within = 0;
        for (next = first + 1; next < end && gap_before(all, next) < same; next++)
            within += gap_before(all, next);
        double before = gap_before(all, first), after = gap_before(all, next);
        if (is_open && first == all->start) before = after;
        if (is_open && next == end) after = before;
        const double share = before / 2 + within + after / 2;
        for (int64_t i = first; i < next; i++) {
            vp_ct_stop *stop = &stops[all->bearings[i % all->count].view];
            stop->weight *= share / (double)(next - first) * total / all->period;
            stop->turned = turned + before / 2;
        }
        turned += share;
    }
    return turned;
}

/* ---- Rays ---- */

/* The axis is z, unless the detector's rows say otherwise. The frame is right-handed. */
static void find_frame(const vp_ct_scan *scan, double frame[3][3])
{
    double rows[3] = {0, 0, 0};
    for (int64_t v = 0; v < scan->count; v++)
        for (int i = 0; i < 3; i++) rows[i] += scan->views[v].row[i] / vp_norm(scan->views[v].row);
    const double length = vp_norm(rows);
    const bool is_z = fabs(rows[2]) > 0.7 * length || length < 0.9 * (double)scan->count;
    for (int i = 0; i < 3; i++) frame[2][i] = is_z ? i == 2 : rows[i] / length;
    vp_cross(fabs(frame[2][1]) < 0.9 ? (double[]){0, 1, 0} : (double[]){1, 0, 0}, frame[2],
             frame[0]);
    const double across = vp_norm(frame[0]);
    for (int i = 0; i < 3; i++) frame[0][i] /= across;
    vp_cross(frame[2], frame[0], frame[1]);
}

/* Where a view is: a cone's source, or the direction from which parallel rays come. */
typedef struct place {
    double angle, radius, height;
    bool is_level; /* its detector's rows run round the axis more than along it */
} place;

static place describe_view(const vp_ct_scan *scan, int64_t v, double frame[3][3], vp_ct_stop *stop)
{
    const vp_ct_view *view = &scan->views[v];
    const double back = scan->is_cone ? 1 : -1, *axis = frame[2];
    const double x = back * vp_dot(view->source, frame[0]),
                 y = back * vp_dot(view->source, frame[1]);
    place at = {atan2(x, -y), vp_hypot(x, y), vp_dot(view->source, axis)};
    double ahead[3], aside[3];
    for (int i = 0; i < 3; i++)
        ahead[i] = cos(at.angle) * frame[1][i] - sin(at.angle) * frame[0][i];
    vp_cross(ahead, axis, aside);

    const vp_ct_rays rays = vp_ct_view_rays(scan, v);
    for (int k = 0; k < 3; k++) {
        stop->ahead[k] = vp_dot(rays.direction[k], ahead);
        stop->aside[k] = scan->is_cone ? vp_dot(rays.direction[k], aside)
                                       : vp_dot(rays.point[k], aside) * at.radius;
        stop->up[k] = vp_dot(rays.direction[k], axis);
    }
    /* The ramp sees a cone's pixel without its rise, and a parallel one as the rays do. */
    const double pitch = vp_norm(rays.point[1]), across = fabs(vp_dot(rays.point[1], aside));
    const double level = scan->is_cone ? vp_hypot(across, vp_dot(rays.point[1], ahead)) : across;
    at.is_level = level > 0.7 * pitch;
    stop->weight = 1 / (at.is_level ? level : pitch);
    if (scan->is_cone) {
        /* Backprojection measures depth along the detector's normal, not towards the axis. */
        double normal[3];
        vp_cross(view->column, view->row, normal);
        stop->weight *= at.radius * vp_norm(normal) / fabs(vp_dot(normal, view->source));
    }
    return at;
}

static void narrow_limits(const vp_ct_scan *scan, const vp_ct_stop *stop, vp_ct_orbit *orbit)
{
    for (int top = -1; top <= 1; top += 2) {
        double ends[2];
        for (int k = 0; k < 2; k++) {
            const double corner[3] = {1, (k - 0.5) * (double)(scan->columns - 1),
                                      top * (double)(scan->rows - 1) / 2};
            ends[k] = vp_dot(stop->aside, corner) / vp_dot(stop->ahead, corner);
        }
        orbit->least = fmax(orbit->least, fmin(ends[0], ends[1]));
        orbit->most = fmin(orbit->most, fmax(ends[0], ends[1]));
    }
}

static void describe_views(const vp_ct_scan *scan, bearing *bearings, vp_ct_orbit *orbit)
{
    const vp_info millimetres = vp_info_make(VP_F32, 1, 1, 1);
    double frame[3][3], matrix[3][4];
    find_frame(scan, frame);
    const place first = describe_view(scan, 0, frame, orbit->stops);
    for (int64_t v = 0; v < scan->count; v++) {
        const place at = describe_view(scan, v, frame, &orbit->stops[v]);
        bearings[v] = (bearing){at.angle, v};
        orbit->is_circle &= at.is_level && fabs(at.radius - first.radius) < 0.05 * first.radius &&
                            fabs(at.height - first.height) < 0.02 * first.radius;
        narrow_limits(scan, &orbit->stops[v], orbit);
        vp_ct_matrix(scan, v, &millimetres, matrix);
        for (int k = 0; k < 2; k++) orbit->center[k] += matrix[k][3] / (double)scan->count;
    }
    /* Rounding must not decide how many pixels something is. */
    for (int k = 0; k < 2; k++) orbit->center[k] = round(orbit->center[k] * 1024) / 1024;
}

vp_status vp_ct_orbit_make(const vp_ct_scan *scan, vp_ct_orbit *orbit)
{
    *orbit = (vp_ct_orbit){.least = -INFINITY, .most = INFINITY, .is_circle = true};
    orbit->stops = calloc((size_t)scan->count, sizeof *orbit->stops);
    bearing *bearings = calloc((size_t)scan->count, sizeof *bearings);
    if (!orbit->stops || !bearings) {
        free(bearings);
        return vp_fail_memory();
    }
    describe_views(scan, bearings, orbit);

    ring all = make_ring(bearings, scan->count, 2 * M_PI);
    const double off = fabs(orbit->center[0] - (double)(scan->columns - 1) / 2);
    orbit->goes_round = !has_gap(&all, 30);
    /* A small gap is better filled from the other side, if the detector sees the other side. */
    const bool is_whole =
        orbit->goes_round && (!has_gap(&all, 5) || off > (double)scan->columns / 10);
    if (is_whole && off >= 1) {
        orbit->sharing = VP_CT_SHARE_OFFSET;
        orbit->arc = share_angles(&all, false, 2 * M_PI, orbit->stops);
    } else if (scan->is_cone) {
        orbit->sharing = is_whole ? VP_CT_SHARE_BY_VIEW : VP_CT_SHARE_SHORT;
        orbit->arc = share_angles(&all, !is_whole, is_whole ? M_PI : 2 * M_PI, orbit->stops);
    } else {
        /* Opposite views of a parallel beam are the same view. */
        all = make_ring(bearings, scan->count, M_PI);
        orbit->arc = share_angles(&all, has_gap(&all, 10), M_PI, orbit->stops);
    }
    free(bearings);
    return VP_OK;
}
