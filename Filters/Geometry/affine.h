/* Affine maps of space. */
#ifndef VP_FILTERS_GEOMETRY_AFFINE_H
#define VP_FILTERS_GEOMETRY_AFFINE_H

#include <voxpipe/filter.h>

/* A point p goes to matrix * p + offset. A 2D map leaves z alone. */
typedef struct vp_affine {
    double matrix[3][3], offset[3];
} vp_affine;

vp_affine vp_affine_scaling(double x, double y, double z);
#define VP_AFFINE_IDENTITY vp_affine_scaling(1, 1, 1)
/* About an axis, by the right-hand rule. */
vp_affine vp_affine_rotation(int axis, double radians);
/* From pixel coordinates to physical ones. */
vp_affine vp_affine_of_grid(const vp_info *grid);

/* The map that applies `inner` and then `outer`. */
vp_affine vp_affine_after(vp_affine outer, vp_affine inner);
/* False if the map is singular, or too nearly so. */
bool vp_affine_invert(vp_affine *map);
/* From physical coordinates in mm to pixel ones. A grid without a unit is in mm. */
vp_status vp_affine_from_mm(const vp_info *grid, vp_affine *map);

/* transform.c: to the form of vp_get_transform(). */
void vp_affine_to_rows(vp_affine map, double matrix[12]);
/* vp_get_transform() for points in `unit`. That of a step which makes an image is converted from
 * the image's unit; any other has none, and is taken as it is. */
vp_status vp_affine_get(vp_filter *filter, const char *parameter, vp_unit unit, vp_affine *map);

/* transform_file.c: reads an ITK text transform file, as one map. `stamp` is for
 * vp_path_is_unchanged(). */
struct stat;
vp_status vp_affine_read(const char *path, vp_affine *map, struct stat *stamp);

#endif
