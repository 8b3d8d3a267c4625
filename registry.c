/* The one place that hands Core its back end, filters and formats. */
#include "Core/device.h"
#include "GPU/backend.h"
#include "IO/format.h"

const vp_backend *const vp_builtin_backend = &vp_opencl_backend;

/* DICOM is tried first, since its preamble may be another format's header. */
const vp_format *const vp_formats[] = {
    &vp_format_dicom, &vp_format_tiff, &vp_format_png, &vp_format_nifti,
    &vp_format_nrrd,  &vp_format_meta, &vp_format_raw, NULL};

extern const vp_filter_class vp_phantom_class, vp_constant_class, vp_noise_class,
    vp_statistics_class, vp_compare_class, vp_inner_product_class, vp_cast_class, vp_copy_class,
    vp_add_class, vp_subtract_class, vp_multiply_class, vp_divide_class, vp_minimum_class,
    vp_maximum_class, vp_expr_class, vp_threshold_class, vp_gaussian_class, vp_mean_class,
    vp_median_class, vp_convolve_class, vp_blur_class, vp_sharpen_class,
    vp_gradient_magnitude_class, vp_laplacian_class, vp_anisotropic_diffusion_class, vp_crop_class,
    vp_kernel_class, vp_prefix_sum_class, vp_poisson_class;

/* In the order in which they are listed to users. */
const vp_filter_class *const vp_builtin_filters[] = {
    &vp_read_class,
    &vp_write_class,
    &vp_phantom_class,
    &vp_constant_class,
    &vp_noise_class,
    &vp_statistics_class,
    &vp_compare_class,
    &vp_inner_product_class,
    &vp_cast_class,
    &vp_copy_class,
    &vp_add_class,
    &vp_subtract_class,
    &vp_multiply_class,
    &vp_divide_class,
    &vp_minimum_class,
    &vp_maximum_class,
    &vp_expr_class,
    &vp_threshold_class,
    &vp_gaussian_class,
    &vp_mean_class,
    &vp_median_class,
    &vp_convolve_class,
    &vp_blur_class,
    &vp_sharpen_class,
    &vp_gradient_magnitude_class,
    &vp_laplacian_class,
    &vp_anisotropic_diffusion_class,
    &vp_crop_class,
    &vp_prefix_sum_class,
    &vp_poisson_class,
    &vp_kernel_class,
};
const size_t vp_builtin_filter_count = sizeof vp_builtin_filters / sizeof(vp_filter_class *);
