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

#include <voxpipe/catalogue/diffusion.h>
#include <voxpipe/catalogue/edge.h>
#include <voxpipe/catalogue/emission.h>
#include <voxpipe/catalogue/fourier.h>
#include <voxpipe/catalogue/geometry.h>
#include <voxpipe/catalogue/iterative.h>
#include <voxpipe/catalogue/measure.h>
#include <voxpipe/catalogue/morphology.h>
#include <voxpipe/catalogue/operator.h>
#include <voxpipe/catalogue/point.h>
#include <voxpipe/catalogue/projection.h>
#include <voxpipe/catalogue/rank.h>
#include <voxpipe/catalogue/registration.h>
#include <voxpipe/catalogue/segmentation.h>
#include <voxpipe/catalogue/smoothing.h>
#include <voxpipe/catalogue/source.h>
#include <voxpipe/catalogue/tomography.h>

/* Files. */
VP_API vp_filter *vp_read(vp_pipeline *pipeline, const char *path);
/* What the file says beyond its pixels and geometry, once vp_update_info() or an update has read
 * its header: the key of entry `index`, or NULL past the last. The first is "format". `value` may
 * be NULL. Both texts are UTF-8, and last until the pipeline's next update. */
VP_API const char *vp_read_metadata(const vp_filter *read, size_t index, const char **value);
VP_API vp_filter *vp_write(vp_filter *input, const char *path);

/* Your own kernel, from a file. */
VP_API vp_filter *vp_kernel(vp_filter *input, const char *path);

#ifdef __cplusplus
}
#endif

#endif
