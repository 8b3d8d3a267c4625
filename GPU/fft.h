/* Fourier transforms on a device. Filters use Filters/Fourier/transform.h, which serves the host
 * too. */
#ifndef VP_GPU_FFT_H
#define VP_GPU_FFT_H

#include <voxpipe/opencl.h>

/* A packed array of complex numbers, x fastest, and the axes along which it is transformed. */
typedef struct vp_fft_shape {
    vp_type type;    /* f32 or f64 */
    int64_t size[4]; /* the last counts separate arrays */
    bool along[3];
    /* A row holds size[0] real numbers and then two unused ones, or the first size[0] / 2 + 1
     * frequencies. This needs `along[0]` and an even size[0] of at least 4. */
    bool real;
} vp_fft_shape;

/* The complex numbers that a row has room for. */
static inline int64_t vp_fft_width(const vp_fft_shape *shape)
{
    return shape->real ? shape->size[0] / 2 + 1 : shape->size[0];
}

static inline size_t vp_fft_bytes(const vp_fft_shape *shape)
{
    const int64_t *size = shape->size;
    return (size_t)(2 * vp_fft_width(shape) * size[1] * size[2] * size[3]) *
           vp_type_size(shape->type);
}

/* Queues a transform in place, after the job's earlier kernels. Neither direction is scaled. */
vp_status vp_fft_on_device(vp_job *job, const vp_fft_shape *shape, bool inverse, vp_scratch *data);
/* The same into another array, for a shape with a line to transform. Real rows have nothing to
 * spare in `from`, and go only forwards. This inverse is divided by the number of samples that it
 * combines. */
vp_status vp_fft_between_on_device(vp_job *job, const vp_fft_shape *shape, bool inverse,
                                   vp_scratch *to, vp_scratch *from);

#endif
