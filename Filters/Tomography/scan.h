/* The one model of a CT scan: four vectors for each view, in mm, in the volume's physical space.
 * The circular scan is only a way to make them. Documentation/tomography.md has the conventions. */
#ifndef VP_FILTERS_TOMOGRAPHY_SCAN_H
#define VP_FILTERS_TOMOGRAPHY_SCAN_H

#include "scan_parameters.h"

#include <sys/stat.h>

typedef struct vp_ct_view {
    double source[3];         /* for a parallel beam, the rays' direction, of length 1 */
    double middle[3];         /* of the detector: column (columns - 1) / 2 and row (rows - 1) / 2 */
    double column[3], row[3]; /* from a pixel to the next */
} vp_ct_view;

typedef struct vp_ct_scan {
    bool is_cone;
    int64_t columns, rows, count;
    vp_ct_view *views;
    struct stat stamp; /* of the file of angles or vectors */
    /* These are NULL and 0 if the vectors came from a file. */
    double *angles;            /* radians */
    double sod, sdd, tilt;     /* mm, mm and radians */
    double center, center_row; /* the middle column while `center_is_auto` */
    bool center_is_auto;
} vp_ct_scan;

/* ---- From a filter's settings ---- */

/* For `inform`. `stack` is the projections: column, row, view. Its spacing is the default pixel.
 * Clear the scan after a failure too. */
vp_status vp_ct_scan_read(const vp_filter *filter, const vp_info *stack, vp_ct_scan *scan);
void vp_ct_scan_clear(vp_ct_scan *scan);
/* Sets only `sod` and `sdd`, for a cone. The suffix px multiplies `pixel`, which is in mm. */
vp_status vp_ct_scan_distances(const vp_filter *filter, double pixel, vp_ct_scan *scan);
/* Replaces `count` lengths in mm if the parameter is set. The suffix px multiplies them. */
vp_status vp_ct_get_mm(const vp_filter *filter, const char *parameter, size_t count, double *mm);
/* The `changed` and `clear` hooks of a filter whose state begins with its scan. The first tells
 * whether the file of angles or vectors is no longer the one that was read. */
bool vp_ct_file_changed(const vp_filter *filter);
void vp_ct_clear_state(vp_filter *filter);

/* ---- The grids ---- */

/* Sets the size, spacing, origin, direction and unit of the volume that the settings ask for. */
vp_status vp_ct_volume(const vp_filter *filter, const vp_ct_scan *scan, vp_info *volume);
/* For `inform` in a filter that makes projections: sets the size and geometry of `stack`, and
 * reads the scan. By default the detector has the pixels of `volume`, magnified, which may be in
 * any unit. It refuses center=auto. Clear the scan after a failure too. */
vp_status vp_ct_stack(const vp_filter *filter, const vp_info *volume, vp_info *stack,
                      vp_ct_scan *scan);

/* ---- A 2D input, which is a sinogram of column and view ---- */

/* For `inform`: the filter's first input as a stack. A sinogram becomes one of a single row. */
vp_info vp_ct_input_stack(const vp_filter *filter);
/* Inside `expand`: the step that gives that stack. */
vp_filter *vp_ct_part_stack(vp_filter *whole);
/* For `inform` in a filter that takes a 2D input as one view. */
void vp_ct_warn_of_sinogram(const vp_filter *filter);

/* ---- Likely mistakes, for a whole filter that reconstructs ---- */

/* If neither the stack nor the setting `pixel` gives a size. */
void vp_ct_warn_of_pixel(const vp_filter *filter, const vp_info *stack);
/* For `inform`: has the input a pixel size, and is it attenuation? */
void vp_ct_warn_of_input(const vp_filter *filter);
/* Once center=auto has found `center`. */
void vp_ct_warn_of_offset(const vp_filter *filter, const vp_ct_scan *scan, double center);

/* ---- center=auto ----
 * The axis is known only once data flows. It reaches the parts that need it as an image of one f64
 * pixel, on an input with its own grid. Requests must allow for any column of the detector. */

#define VP_CT_AXIS_PARAMETER                                                                       \
    {                                                                                              \
        "axis", VP_PARAMETER_INPUT, NULL, "the column that center=auto found",                     \
            VP_PARAMETER_OWN_GRID                                                                  \
    }

/* Inside `expand`: a part that makes that image from `stack`, which holds attenuation, and
 * publishes `center` and `confidence`. It asks for only a few rows. */
vp_filter *vp_ct_part_center(vp_filter *whole, vp_filter *stack);
/* For `generate`: the pixel of such an input. */
vp_status vp_ct_read_axis(vp_job *job, int input, double *center);
/* A copy of a circular scan with the axis at another column. Clear it afterwards. */
vp_status vp_ct_scan_centered(const vp_ct_scan *scan, double center, vp_ct_scan *moved);

/* ---- Projecting ---- */

/* Voxel (x, y, z) of `volume` lands on column p[0] / p[2] and row p[1] / p[2], where p is `matrix`
 * times (x, y, z, 1). p[2] is 1 for a parallel beam. For a cone it is the voxel's distance from the
 * source along the detector's normal, over that of the origin.
 *
 * Backprojection is the sum over the views of the interpolated value over p[2] squared. Every other
 * weight, the angle that a view stands for included, is the ramp filter's. */
void vp_ct_matrix(const vp_ct_scan *scan, int64_t view, const vp_info *volume, double matrix[3][4]);
/* The part of the stack on which a region of the volume lands, with a margin for interpolation.
 * It has every view, the region's time points, and at least one pixel even if all of it misses. */
vp_region vp_ct_shadow(const vp_ct_scan *scan, const vp_info *volume, const vp_region *region);

/* The line through a pixel, as a point and a direction that are both linear in the pixel's place:
 * each is [0] + [1] * (column - (columns - 1) / 2) + [2] * (row - (rows - 1) / 2). The point is in
 * the plane through the origin that is parallel to the detector, so single precision is enough. The
 * direction leads away from the source, and its length is only about 1. */
typedef struct vp_ct_rays {
    double point[3][3], direction[3][3];
} vp_ct_rays;
vp_ct_rays vp_ct_view_rays(const vp_ct_scan *scan, int64_t view);

#endif
