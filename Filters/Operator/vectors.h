/* Images as vectors: sums and inner products that leave them on their devices. */
#ifndef VP_FILTERS_OPERATOR_VECTORS_H
#define VP_FILTERS_OPERATOR_VECTORS_H

#include <voxpipe/filter.h>

/* An image is `count` vectors, and each array of numbers below has that many: either 1, or one for
 * each component of each time point. After a failure, which stays in `status`, calls do nothing. */
typedef struct vp_vectors {
    size_t count;
    vp_status status;
    vp_filter *first, *second, *combine, *measure;
} vp_vectors;

/* Adds its steps to `pipeline`, which owns them. The images that it makes are of `type`, and on the
 * grid of `like`. */
vp_vectors vp_vectors_make(vp_pipeline *pipeline, vp_image *like, vp_type type, size_t count);
void vp_vectors_set_device(vp_vectors *vectors, const char *devices);

/* Releases *result, and makes it `factors` times `a`, plus `b` unless that is NULL. */
void vp_vectors_combine(vp_vectors *vectors, vp_image **result, const double *factors, vp_image *a,
                        vp_image *b);
/* The same for any point kernel that needs no arguments. */
void vp_vectors_map(vp_vectors *vectors, vp_image **result, const vp_engine_kernel *kernel,
                    vp_image *a, vp_image *b);
void vp_vectors_dot(vp_vectors *vectors, double *products, vp_image *a, vp_image *b);
/* The greatest magnitudes, leaving out NaNs. */
void vp_vectors_peak(vp_vectors *vectors, double *peaks, vp_image *a);
/* Lets go of the last operands and result, and holds `like` in their place. */
void vp_vectors_forget(vp_vectors *vectors, vp_image *like);

#endif
