/* Parallel skeletons: patterns such as map and reduce, filled in with a function in OpenCL C.
 * Documentation/skeletons.md is their manual.
 *
 * Each call adds a filter to its input's pipeline, so vectors and matrices are images, nothing runs
 * before an update, and errors are reported as for any constructor. They need OpenCL.
 *
 * `source` is a text whose last function is the one to apply. Its first parameters are given below.
 * Any further ones become the filter's own, under the same names: set a scalar with vp_set_number()
 * and a `__global const T *`, which sees a whole image, with vp_set_input(). An element is a
 * scalar, a vector such as float4, or a struct of up to 64 bytes; the last two are one pixel's
 * components. */
#ifndef VOXPIPE_SKELETON_H
#define VOXPIPE_SKELETON_H

#include <voxpipe/voxpipe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* R f(A element) */
VP_API vp_filter *vp_map(vp_filter *input, const char *source);
/* R f(long index), or R f(int2 place) or int3, over x by y by z elements that are never stored. */
VP_API vp_filter *vp_map_index(vp_pipeline *pipeline, int64_t x, int64_t y, int64_t z,
                               const char *source);
/* R f(A element, B other) */
VP_API vp_filter *vp_zip(vp_filter *input, vp_filter *with, const char *source);

/* T f(T earlier, T later), which need only be associative; the order is memory order. The result
 * is one pixel and, if T is a scalar, the number "value". A map or zip before it takes no pass of
 * its own, unless it is kept. */
VP_API vp_filter *vp_reduce(vp_filter *input, const char *source);
/* The same function. Each element of the result is the reduction up to and including its own. */
VP_API vp_filter *vp_scan(vp_filter *input, const char *source);

/* R f(vp_site at), which reads vp_neighbour(at, dx, dy, dz) within `radius`. The parameters
 * "before" and "after" set each direction's extent, and "border" and "border_value" the padding. */
VP_API vp_filter *vp_map_overlap(vp_filter *input, int radius, const char *source);
/* The same, applied `iterations` times. */
VP_API vp_filter *vp_stencil(vp_filter *input, int radius, int iterations, const char *source);
/* Each iteration applies up to 8 functions in turn; `sources` ends with NULL. Unless `settled` is
 * NULL, it is `bool f(T before, T after)`, and the iterations stop once the last function's change
 * satisfies it everywhere. The number "iterations" says how many there were. */
VP_API vp_filter *vp_stencil_sequence(vp_filter *input, int radius, int iterations,
                                      const char *const sources[], const char *settled);

/* R f(vp_line row, vp_line column), for each row of `input` and each column of `with`. It reads
 * vp_element(line, k) for k below vp_length(line). */
VP_API vp_filter *vp_allpairs(vp_filter *input, vp_filter *with, const char *source);
/* The much faster form that zips each row and column, and reduces the outcome. */
VP_API vp_filter *vp_allpairs_zip_reduce(vp_filter *input, vp_filter *with, const char *zip,
                                         const char *reduce);

/* ---- Distributions ---- */

typedef enum vp_distribution {
    VP_DISTRIBUTION_SINGLE = 0, /* all on the first device; skeletons after it run only there */
    VP_DISTRIBUTION_COPY = 1,   /* all on every device */
    VP_DISTRIBUTION_BLOCK = 2,  /* a part on each */
    VP_DISTRIBUTION_OVERLAP = 3 /* the same with a halo, of the parameter "radius" */
} vp_distribution;

/* Keeps its input's image on the devices in that way, and passes it on. Changing the parameter
 * "distribution" moves the data at the next update. Without this, each skeleton moves what it
 * needs. */
VP_API vp_filter *vp_distribute(vp_filter *input, vp_distribution distribution);

/* From copy to block. Each device gets a copy of `initial`, and `void f(A element, __global T
 * *copy)` changes it for each element of the device's block of `input`; vp_atomic_add() helps. The
 * result is the copies combined by `T f(T earlier, T later)`, in blocks. */
VP_API vp_filter *vp_map_into(vp_filter *input, vp_filter *initial, const char *source,
                              const char *combine);

#ifdef __cplusplus
}
#endif

#endif
