/* The scene is a few soft-edged ellipsoids, without any symmetry. */
#include "scene.h"

#include <voxpipe/kernel/types.h>
/* This needs the types first. */
#include <voxpipe/kernel/random.h>

static const struct {
    double centre[3], radii[3], value;
} ellipsoids[] = {
    {{0, 0, 0}, {27, 21, 17}, 70}, {{-12, 5, 2}, {8, 11, 7}, 90}, {{13, -7, -3}, {9, 5, 8}, 130},
    {{8, 11, 4}, {5, 5, 9}, -50},  {{-4, -12, 1}, {6, 4, 5}, 50}, {{2, 0, -10}, {10, 7, 4}, 60},
};

static double scene_at(const double point[3])
{
    double total = 0;
    for (int i = 0; i < ROWS(ellipsoids); i++) {
        double squared = 0;
        for (int a = 0; a < 3; a++) {
            const double along = (point[a] - ellipsoids[i].centre[a]) / ellipsoids[i].radii[a];
            squared += along * along;
        }
        const double depth_mm = (1 - sqrt(squared)) * ellipsoids[i].radii[2];
        total += ellipsoids[i].value * (0.5 + 0.5 * depth_mm / sqrt(1 + depth_mm * depth_mm));
    }
    return total;
}

static void turn(const double degrees[3], double point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double angle = degrees[axis] * M_PI / 180, u = point[(axis + 1) % 3],
                     v = point[(axis + 2) % 3];
        point[(axis + 1) % 3] = u * cos(angle) - v * sin(angle);
        point[(axis + 2) % 3] = u * sin(angle) + v * cos(angle);
    }
}

static void move(const motion *moved, double point[3])
{
    for (int a = 0; a < 3; a++) point[a] *= 1 + moved->stretch[a];
    turn(moved->degrees, point);
    for (int a = 0; a < 3; a++) point[a] += moved->shift_mm[a];
}

static void place_mm(const vp_info *info, const double index[3], double point[3])
{
    for (int row = 0; row < 3; row++) {
        point[row] = info->origin[row];
        for (int a = 0; a < 3; a++)
            point[row] += info->direction[3 * row + a] * info->spacing[a] * index[a];
        if (info->unit == VP_UNIT_UM) point[row] /= 1000;
    }
}

static vp_info grid_of(const view *how)
{
    vp_info info =
        vp_info_make(how->type ? how->type : VP_F32, how->size[0], how->size[1], how->size[2]);
    const double per_mm = how->in_um ? 1000 : 1;
    info.components = how->components ? how->components : 1;
    info.unit = how->in_um ? VP_UNIT_UM : VP_UNIT_MM;
    for (int a = 0; a < 3; a++) info.origin[a] = how->centre_mm[a] * per_mm;
    for (int a = 0; a < 3; a++) {
        double along[3] = {0};
        along[a] = a == 0 && how->mirrored ? -1 : 1;
        turn(how->degrees, along);
        info.spacing[a] = how->spacing_mm[a] * per_mm;
        for (int row = 0; row < 3; row++) {
            info.direction[3 * row + a] = along[row];
            info.origin[row] -= along[row] * info.spacing[a] * (how->size[a] - 1) / 2;
        }
    }
    return info;
}

vp_image *add_view(vp_pipeline *pipeline, const char *name, const view *how, const motion *moved)
{
    const vp_info info = grid_of(how);
    vp_image *image = vp_image_new(&info);
    uint64_t counter = 0;
    int failures = 0;
    for (int i = 0; i < how->size[0] * how->size[1] * how->size[2]; i++) {
        const int x = i % how->size[0], y = i / how->size[0] % how->size[1],
                  z = i / how->size[0] / how->size[1];
        double point[3];
        place_mm(&info, (double[]){x, y, z}, point);
        if (moved) move(moved, point);
        double value = scene_at(point);
        if (how->contrast == INVERTED) value = 1000 - 3 * value;
        if (how->contrast == FOLDED) value = 220 - 2 * fabs(value - 90);
        for (int c = 0; c < info.components; c++) {
            const double noise =
                how->noise * (2 * vp_random_uniform((uint64_t)*name, counter++) - 1);
            failures += vp_image_set_pixel(image, x, y, z, 0, c, value + noise) != VP_OK;
        }
    }
    ck_assert_int_eq(failures, 0);
    assert_ok(vp_set(vp_input(pipeline, image), "name", name));
    vp_image_release(image);
    return image;
}

double scene_at_pixel(const vp_info *info, int x, int y, int z)
{
    double point[3];
    place_mm(info, (double[]){x, y, z}, point);
    return scene_at(point);
}

double misalignment_mm(vp_filter *step, const motion *moved, bool is_flat)
{
    double matrix[12], worst = 0;
    assert_ok(vp_result_transform(step, matrix));
    for (int corner = 0; corner < 8; corner++) {
        const double from[3] = {corner & 1 ? 20 : -20, corner & 2 ? 16 : -16,
                                is_flat      ? 0
                                : corner & 4 ? 12
                                             : -12};
        double to[3];
        const double *row = matrix;
        for (int a = 0; a < 3; a++, row += 4)
            to[a] = row[0] * from[0] + row[1] * from[1] + row[2] * from[2] + row[3];
        move(moved, to);
        const double gap = hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);
        if (!(gap <= worst)) worst = gap;
    }
    return worst;
}
