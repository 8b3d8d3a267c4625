/* The one place that hands Core its back end, filters and formats. */
#include "Core/device.h"
#include "Core/ranks.h"
#include "GPU/backend.h"
#include "IO/format.h"

const vp_backend *const vp_builtin_backend = &vp_opencl_backend;

/* DICOM is tried first, since its preamble may be another format's header. */
const vp_format *const vp_formats[] = {
    &vp_format_dicom, &vp_format_tiff, &vp_format_png, &vp_format_nifti,
    &vp_format_nrrd,  &vp_format_meta, &vp_format_raw, NULL};

extern const vp_filter_class vp_custom_kernel_class;
static const vp_filter_class *const files[] = {&vp_read_class, &vp_write_class, NULL};
static const vp_filter_class *const custom[] = {&vp_custom_kernel_class, NULL};

extern const vp_filter_class *const vp_source_family[];
extern const vp_filter_class *const vp_measure_family[];
extern const vp_filter_class *const vp_point_family[];
extern const vp_filter_class *const vp_smoothing_family[];
extern const vp_filter_class *const vp_rank_family[];
extern const vp_filter_class *const vp_morphology_family[];
extern const vp_filter_class *const vp_edge_family[];
extern const vp_filter_class *const vp_diffusion_family[];
extern const vp_filter_class *const vp_fourier_family[];
extern const vp_filter_class *const vp_geometry_family[];
extern const vp_filter_class *const vp_operator_family[];
extern const vp_filter_class *const vp_label_family[];
extern const vp_filter_class *const vp_distance_family[];
extern const vp_filter_class *const vp_watershed_family[];
extern const vp_filter_class *const vp_objects_family[];
extern const vp_filter_class *const vp_level_set_family[];
extern const vp_filter_class *const vp_registration_family[];
extern const vp_filter_class *const vp_demons_family[];
extern const vp_filter_class *const vp_emission_family[];
extern const vp_filter_class *const vp_projection_family[];
extern const vp_filter_class *const vp_tomography_family[];
extern const vp_filter_class *const vp_iterative_family[];

/* In the order in which they are listed to users. */
/* clang-format off */
const vp_filter_class *const *const vp_builtin_families[] = {
    files,
    vp_source_family,
    vp_measure_family,
    vp_point_family,
    vp_smoothing_family,
    vp_rank_family,
    vp_morphology_family,
    vp_edge_family,
    vp_diffusion_family,
    vp_fourier_family,
    vp_geometry_family,
    vp_operator_family,
    vp_label_family,
    vp_distance_family,
    vp_watershed_family,
    vp_objects_family,
    vp_level_set_family,
    vp_registration_family,
    vp_demons_family,
    vp_projection_family,
    vp_tomography_family,
    vp_iterative_family,
    vp_emission_family,
    custom,
    NULL,
};
/* clang-format on */

extern const vp_filter_class vp_statistics_class, vp_histogram_class, vp_compare_class,
    vp_inner_product_class, vp_normalize_class, vp_rescale_class, vp_otsu_class,
    vp_anisotropic_diffusion_class, vp_curvature_flow_class, vp_richardson_lucy_class,
    vp_label_class, vp_fbp_class, vp_find_center_class;

/* Their passes learn only from totals and tallies, or they see to the other ranks themselves. The
 * last two have a small global part, which each rank runs. */
const vp_filter_class *const vp_divisible_filters[] = {
    &vp_write_class,
    &vp_statistics_class,
    &vp_histogram_class,
    &vp_compare_class,
    &vp_inner_product_class,
    &vp_normalize_class,
    &vp_rescale_class,
    &vp_otsu_class,
    &vp_anisotropic_diffusion_class,
    &vp_curvature_flow_class,
    &vp_richardson_lucy_class,
    &vp_label_class,
    &vp_fbp_class,
    &vp_find_center_class,
    NULL,
};
