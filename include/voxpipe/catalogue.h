/* The constructors of the built-in filters; voxpipe.h includes this.
 *
 * Each takes the input, or the pipeline for a source, and then the main parameters. The others
 * are set by name with vp_set(); `voxpipe help FILTER` lists them. The pipeline owns the result.
 * On failure a constructor records why on the pipeline and returns NULL. Lengths are in the
 * image's own unit and radii in pixels. */
#ifndef VOXPIPE_CATALOGUE_H
#define VOXPIPE_CATALOGUE_H

#include <voxpipe/voxpipe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sources, sinks and measurements. Give a 2D source a `z` of 1. */
VP_API vp_filter *vp_read(vp_pipeline *pipeline, const char *path);
/* What the file says beyond its pixels and geometry, once vp_update_info() or an update has read
 * its header: the key of entry `index`, or NULL past the last. The first is "format". `value` may
 * be NULL. Both texts are UTF-8, and last until the pipeline's next update. */
VP_API const char *vp_read_metadata(const vp_filter *read, size_t index, const char **value);
VP_API vp_filter *vp_write(vp_filter *input, const char *path);
VP_API vp_filter *vp_phantom(vp_pipeline *pipeline, int64_t x, int64_t y, int64_t z);
VP_API vp_filter *vp_constant(vp_pipeline *pipeline, int64_t x, int64_t y, int64_t z, double value);
VP_API vp_filter *vp_noise(vp_filter *input, double sigma);
VP_API vp_filter *vp_statistics(vp_filter *input);
VP_API vp_filter *vp_compare(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_inner_product(vp_filter *input, vp_filter *with);

/* Point filters. */
VP_API vp_filter *vp_cast(vp_filter *input, vp_type type);
VP_API vp_filter *vp_copy(vp_filter *input);
VP_API vp_filter *vp_add(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_add_value(vp_filter *input, double value);
VP_API vp_filter *vp_subtract(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_subtract_value(vp_filter *input, double value);
VP_API vp_filter *vp_multiply(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_multiply_value(vp_filter *input, double value);
VP_API vp_filter *vp_divide(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_divide_value(vp_filter *input, double value);
VP_API vp_filter *vp_minimum(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_minimum_value(vp_filter *input, double value);
VP_API vp_filter *vp_maximum(vp_filter *input, vp_filter *with);
VP_API vp_filter *vp_maximum_value(vp_filter *input, double value);
VP_API vp_filter *vp_expr(vp_filter *input, const char *expression);
VP_API vp_filter *vp_threshold(vp_filter *input, double lower, double upper);

/* Neighbourhood filters. */
VP_API vp_filter *vp_gaussian(vp_filter *input, double sigma);
VP_API vp_filter *vp_mean(vp_filter *input, int radius);
VP_API vp_filter *vp_median(vp_filter *input, int radius);
VP_API vp_filter *vp_convolve(vp_filter *input, vp_filter *kernel);
VP_API vp_filter *vp_blur(vp_filter *input, int width);
VP_API vp_filter *vp_sharpen(vp_filter *input, int width);
VP_API vp_filter *vp_gradient_magnitude(vp_filter *input);
VP_API vp_filter *vp_laplacian(vp_filter *input);
VP_API vp_filter *vp_anisotropic_diffusion(vp_filter *input, int iterations);

/* Geometry. A NULL `size` takes all the rest. */
VP_API vp_filter *vp_crop(vp_filter *input, const int64_t index[3], const int64_t size[3]);

/* Whole-image operators. `axis` is from 0 for x to 3 for time. */
VP_API vp_filter *vp_prefix_sum(vp_filter *input, int axis);
VP_API vp_filter *vp_poisson(vp_filter *input, double weight);

/* Your own kernel, from a file. */
VP_API vp_filter *vp_kernel(vp_filter *input, const char *path);

#ifdef __cplusplus
}
#endif

#endif
