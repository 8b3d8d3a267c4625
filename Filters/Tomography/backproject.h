/* Voxel-driven backprojection, as scan.h defines it. Outside the detector the value is zero, and it
 * falls to that linearly over the pixel beyond the last. */
#ifndef VP_FILTERS_TOMOGRAPHY_BACKPROJECT_H
#define VP_FILTERS_TOMOGRAPHY_BACKPROJECT_H

#include "backproject_form.h"
#include "scan.h"
#include <stdatomic.h>

#define VP_BACKPROJECT_NAMES "precision interpolation"

/* clang-format off */
#define VP_BACKPROJECT_PARAMETERS                                                                  \
    {"precision", VP_PARAMETER_CHOICE, "float",                                                    \
     "half stores the volume and a GPU's projections as f16; sums are in float", 0, 0, 0,              \
     "float|half"},                                                                                \
    {"interpolation", VP_PARAMETER_CHOICE, "exact",                                                \
     "hardware uses a GPU's texture units, whose weights have 8 bits", 0, 0, 0, "exact|hardware"}
/* clang-format on */

/* What `inform` has made sure of: the whole volume is in front of every source, where p[2] of
 * vp_ct_matrix() is at least 0.01. The job's first input is the stack, of any type, and at least
 * vp_ct_shadow() of the region is there. Its components and time points are the volume's, and
 * each is backprojected on its own. The output is f16 if `is_half`, and otherwise f32. */
typedef struct vp_backprojection {
    const vp_ct_scan *scan;
    const vp_info *volume;
    bool is_half, is_hardware;
    atomic_bool *overflows; /* is set if a finite sum is too large for f16 */
} vp_backprojection;

/* In pixels. A place that is this near to a row is on it, and so small a slope is none. */
#define VP_CT_NEGLIGIBLE 1e-6

/* vp_ct_matrix() for voxels that count from the volume's middle, without its negligible slopes.
 * Returns the simplest form that the view has. */
vp_ct_form vp_backprojection_matrix(const vp_backprojection *what, int64_t view,
                                    double matrix[3][4]);

vp_status vp_backproject_on_host(vp_job *job, const vp_backprojection *what,
                                 const vp_region *region);
vp_status vp_backproject_on_device(vp_job *job, const vp_backprojection *what,
                                   const vp_region *region);

/* For vp_part_new(): `backproject` with a further input, `axis`, which center=auto needs. It is the
 * image of one pixel that scan.h describes, and may otherwise be left unconnected. Give the part
 * VP_CT_SCAN_NAMES, VP_CT_VOLUME_NAMES and VP_BACKPROJECT_NAMES. */
extern const vp_filter_class vp_backproject_part_class;

#endif
